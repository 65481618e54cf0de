"""What the user has said, kept apart from what was inferred. Nodes and pictures appear by their ids."""

from dataclasses import dataclass, field
from typing import Literal

from pictree._records.names import Name

Kind = Literal[
    "move", "merge", "split", "new", "move-node", "drop", "rename", "rename-attribute", "label", "classes", "mark"
]


@dataclass(frozen=True)
class NodeState:
    """A node as it was before an edit."""

    node: int
    parent: int | None  # None if the edit made it
    name: Name | None = None
    values: dict[str, list[float]] = field(default_factory=dict)  # its rows of those arrays of the tree that changed


@dataclass(frozen=True)
class Before:
    """All that `undo` has to put back."""

    nodes: list[NodeState] = field(default_factory=list)
    pictures: list[int] = field(default_factory=list)
    picture_nodes: list[int] = field(default_factory=list)
    picture_values: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Edit:
    kind: Kind
    summary: str  # one line for the history
    node: int | None = None  # the node, or the attribute, that the edit is about
    others: list[int] = field(default_factory=list)  # the nodes merged into it, its parts, or its new parent
    pictures: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # the name, or a label or mark for each picture; "" takes one back
    before: Before = field(default_factory=Before)
    from_folders: bool = False  # the labels are the names of folders, and `sync` keeps them so
    unsorted: str | None = None  # with that, the name of a folder that is no class
    renamed: list[str] = field(default_factory=list)  # a class that a label edit renames, and its new name


def latest_texts(history: list[Edit], kind: Kind) -> dict[int, str]:
    """The label, or the audit's mark, that each picture was given last, by the picture's id."""
    said = {
        picture: text
        for edit in history
        if edit.kind == kind
        for picture, text in zip(edit.pictures, edit.texts, strict=True)
    }
    return {picture: text for picture, text in said.items() if text}


def dropped_ids(history: list[Edit]) -> list[int]:
    return [picture for edit in history if edit.kind == "drop" for picture in edit.pictures]


def placed_ids(history: list[Edit]) -> list[int]:
    """The pictures that the user has put in a node."""
    return [picture for edit in history if edit.kind in ("move", "new") for picture in edit.pictures]


def spoken_nodes(history: list[Edit], kinds: tuple[Kind, ...]) -> set[int]:
    """The nodes that edits of these kinds were about. Some may be gone."""
    return {edit.node for edit in history if edit.kind in kinds and edit.node is not None}


def edited_nodes(history: list[Edit]) -> set[int]:
    """The nodes that the user has made, named, changed or put something in. Some may be gone."""
    nodes = spoken_nodes(history, ("move", "merge", "new", "move-node"))
    named = {edit.node: any(edit.texts) for edit in history if edit.kind == "rename" and edit.node is not None}
    nodes |= {node for node, has_name in named.items() if has_name}
    return nodes | {other for edit in history if edit.kind in ("split", "new", "move-node") for other in edit.others}
