"""`edit` and `rename`: what the user says about the tree. Each returns the model with one more entry in its history.

Nodes are given by their ids and pictures by their rows. Names and labels follow later, in `refresh`.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._analysis.editing.rearrange import (
    Arrangement,
    made_certain,
    rearranged,
    stability_renewed,
    without_empty_nodes,
)
from pictree._analysis.editing.similar import halves, likely_followers
from pictree._analysis.editing.undo import changes, restored
from pictree._core.checks import PathLike, counted, whole_number
from pictree._core.errors import PictreeError
from pictree._core.text import fold
from pictree._records.contents import Contents, attributes_of, tree_of
from pictree._records.edits import Before, Edit, NodeState, placed_ids
from pictree._records.names import Name
from pictree._render.summary import name_at
from pictree._render.tables.table import Table

LONGEST_NAME = 200
REFRESHED_UP_TO = 10_000  # pictures; a larger model takes too long to name and report after each edit

Rows = Sequence[int] | np.ndarray


def rows_of_files(contents: Contents, files: PathLike | Sequence[PathLike]) -> list[int]:
    """The pictures that the user means: by the `file` column, or else by where they are on the disk."""
    pictures = contents.pictures
    known = {file: row for row, file in enumerate(pictures.files)}

    def row_of(file: PathLike) -> int:
        if not isinstance(file, str | os.PathLike):
            raise PictreeError(f"A picture is given by its `file` in the model's tables, not as {file!r}.")
        path = Path(file)
        if (row := known.get(str(file), known.get(path.as_posix().replace("\\", "/")))) is not None:
            return row
        places = {path.parent.resolve() / path.name, path.resolve()}
        endings = tuple(place.name for place in places)
        rows = [
            row for row, at in enumerate(pictures.relative) if at.endswith(endings) and pictures.location(row) in places
        ]
        rows = rows or [row for name, row in known.items() if fold(name) == fold(path.as_posix())]
        if len(rows) != 1:
            raise PictreeError(f"The model has no picture {file}. `pictree export` lists them in its `file` column.")
        return rows[0]

    return [row_of(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]


def move(contents: Contents, node: int, rows: Rows) -> Contents:
    """Put pictures in a node. For one that is there already, this says that it is to stay."""
    node, chosen = _known(contents, node), _chosen(contents, rows)
    plan = Arrangement.of(tree_of(contents))
    plan.ends[chosen] = node
    summary = f"Moved {counted(len(chosen), 'picture')} to {_called(contents, node)}"
    edit = Edit("move", summary, node, pictures=contents.pictures.ids[chosen].tolist())
    return _recorded(contents, made_certain(rearranged(contents, plan), chosen), edit)


def new_node(
    contents: Contents, parent: int, name: str | None = None, rows: Rows = (), made: int | None = None
) -> Contents:
    """`made` is the id that the node had before an `undo`."""
    parent, text, node = _known(contents, parent), _name_text(name), _free_id(contents, made)
    chosen = _chosen(contents, rows) if len(rows) else np.zeros(0, np.int64)
    plan = Arrangement.of(tree_of(contents))
    plan.parents[node], plan.ends[chosen] = parent, node
    grown = made_certain(rearranged(contents, plan), chosen)
    grown = _named(grown, tree_of(grown).row_of(node), Name(text, "user") if text else None, attribute=False)
    summary = f"Made {_called(grown, node)} in {_called(contents, parent)}, with {counted(len(chosen), 'picture')}"
    return _recorded(
        contents, grown, Edit("new", summary, node, [parent], contents.pictures.ids[chosen].tolist(), [text])
    )


def merge(contents: Contents, node: int, others: Sequence[int]) -> Contents:
    """Hand the pictures and children of `others` to `node`, and remove them."""
    tree, node = tree_of(contents), _known(contents, node)
    others = list(dict.fromkeys(_known(contents, other) for other in others))
    plan = Arrangement.of(tree)
    if not others:
        raise PictreeError(f"Name at least one node to merge into node {node}.")
    for other in others:
        if plan.is_below(node, other):
            cause = "itself" if other == node else f"node {node}, which is inside it"
            raise PictreeError(f"Node {other} cannot be merged into {cause}.")
    if any(other in plan.in_subject and not plan.is_below(other, node) for other in others):
        plan.in_subject.add(node)
    for other in others:
        plan.dissolve(other, node)
    merged = rearranged(contents, plan)
    row, names = tree_of(merged).row_of(node), contents.node_names
    own = [name for one in (node, *others) if (name := name_at(names, tree.row_of(one))) and name.source == "user"]
    merged = _named(merged, row, own[0], attribute=False) if own else merged
    summary = f"Merged {', '.join(_called(contents, other) for other in others)} into {_called(contents, node)}"
    return _recorded(contents, merged, Edit("merge", summary, node, others, _member_ids(merged, node)))


def split(contents: Contents, node: int, made: int | None = None) -> Contents:
    """Replace a node by its children, or a leaf by the two halves that its pictures fall into.

    `made` is the first id that its new parts had before an `undo`.
    """
    tree, node, first = tree_of(contents), _known(contents, node), _free_id(contents, made)
    plan = Arrangement.of(tree)
    parts = [child for child, parent in plan.parents.items() if parent == node]
    own, home = np.flatnonzero(plan.ends == node), max(plan.parents[node], 0)
    chances = np.ones(len(own), np.float32)
    if parts and node == 0:
        raise PictreeError("The root cannot be split: its parts are the top of the tree already.")
    if not parts:
        found = halves(tree.geometry.vectors[own].astype(np.float32)) if len(own) > 1 else None
        if found is None or len(set(found[0][contents.kept()[own]])) < 2:
            raise PictreeError(f"Node {node} cannot be split, as nothing tells its pictures apart.")
        parts, chances = [first, first + 1], found[1]
        plan.ends[own] = first + found[0]
    elif len(own):  # pictures of its own become a part
        parts.append(first)
        plan.ends[own] = first
    plan.parents.update(dict.fromkeys(parts, home))
    if node:
        del plan.parents[node]
    plan.in_subject.discard(node)
    result = rearranged(contents, plan)
    tree_of(result).pictures.probability[own] *= chances
    summary = f"Split {_called(contents, node)} into nodes {', '.join(map(str, parts))}"
    return _recorded(contents, result, Edit("split", summary, node, parts))


def move_node(contents: Contents, node: int, parent: int) -> Contents:
    node, parent = _known(contents, node), _known(contents, parent)
    plan = Arrangement.of(tree_of(contents))
    if plan.is_below(parent, node):
        cause = "itself" if node == parent else f"node {parent}, which is inside it"
        raise PictreeError(f"Node {node} cannot go into {cause}.")
    plan.parents[node] = parent
    edit = Edit("move-node", f"Moved {_called(contents, node)} into {_called(contents, parent)}", node, [parent])
    return _recorded(contents, rearranged(contents, plan), edit)


def drop(contents: Contents, rows: Rows) -> Contents:
    """Take pictures out of the model. `add`, `sync` and `refit` leave them out too."""
    chosen = _chosen(contents, rows)
    if len(chosen) == contents.kept().sum():
        raise PictreeError("That would drop every picture of the model.")
    edit = Edit("drop", f"Dropped {counted(len(chosen), 'picture')}", pictures=contents.pictures.ids[chosen].tolist())
    return _recorded(contents, contents, edit)


def rename(contents: Contents, number: int, text: str | None, attribute: bool = False) -> Contents:
    """Give a node or an attribute the user's own name. An empty name makes way for the automatic one."""
    kind = "attribute" if attribute else "node"
    if attribute and whole_number("The attribute's id", number, 0) >= attributes_of(contents).strengths.shape[1]:
        raise PictreeError(f"There is no attribute {number}. `pictree show` lists the ids.")
    row, text = int(number) if attribute else tree_of(contents).row_of(number), _name_text(text)
    summary = f'Named {kind} {number} "{text}"' if text else f"Took back the name of {kind} {number}"
    names = contents.attribute_names if attribute else contents.node_names
    before = Before([NodeState(int(number), None, name_at(names, row))])
    edit = Edit("rename-attribute" if attribute else "rename", summary, int(number), texts=[text], before=before)
    named = _named(contents, row, Name(text, "user") if text else None, attribute)
    return replace(named, history=[*contents.history, edit])


def undo(contents: Contents) -> Contents:
    if not contents.history:
        raise PictreeError("There is nothing to undo.")
    *history, edit = contents.history
    contents = replace(contents, history=history)
    if edit.kind in ("rename", "rename-attribute"):
        attribute, name = edit.kind != "rename", edit.before.nodes[0].name if edit.before.nodes else None
        ids = np.arange(len(contents.attribute_names)) if attribute else tree_of(contents).ids
        rows = np.flatnonzero(ids == edit.node)
        return _named(contents, int(rows[0]), name, attribute) if len(rows) else contents
    return restored(contents, edit.before) if edit.before != Before() else contents


def redo(contents: Contents, undone: Edit) -> Contents:
    """Make again the edit that `undo` has just taken back. The nodes that it made get their ids back."""
    node, rows = undone.node or 0, contents.pictures.rows_of(undone.pictures)
    match undone.kind:
        case "move":
            return move(contents, node, rows[rows >= 0])
        case "new":
            return new_node(contents, undone.others[0], undone.texts[0], rows[rows >= 0], made=node)
        case "merge":
            return merge(contents, node, undone.others)
        case "split":
            made = [state.node for state in undone.before.nodes if state.parent is None]
            return split(contents, node, min(made, default=None))
        case "move-node":
            return move_node(contents, node, undone.others[0])
        case "drop":
            return drop(contents, rows[rows >= 0])
        case "rename" | "rename-attribute":
            return rename(contents, node, undone.texts[0], attribute=undone.kind != "rename")
    return replace(contents, history=[*contents.history, undone])


def followers(contents: Contents) -> Table:
    """If the last edit moved pictures, those that should probably go the same way, the likeliest first."""
    edit, rows = contents.history[-1] if contents.history else None, []
    if edit and edit.kind in ("move", "new") and edit.node in tree_of(contents).ids:
        tree, pictures = tree_of(contents), contents.pictures
        moved = pictures.rows_of(edit.pictures)
        free = contents.kept() & ~np.isin(pictures.ids, placed_ids(contents.history))
        found, shares = likely_followers(tree, tree.row_of(edit.node or 0), moved[moved >= 0], free)
        rows = [
            (pictures.files[row], round(share, 3), edit.node) for row, share in zip(found, shares.tolist(), strict=True)
        ]
    return Table(("file", "score", "node"), rows)


def _recorded(old: Contents, new: Contents, edit: Edit) -> Contents:
    """`new` with `edit` in its history, and without the nodes that have become empty unless the user spoke of them."""
    new = replace(new, history=[*old.history, edit])
    if old.tree is None:
        return new
    new = stability_renewed(old.tree, without_empty_nodes(new, new.lasting_nodes()))
    return (
        new if new.tree is old.tree else replace(new, history=[*old.history, replace(edit, before=changes(old, new))])
    )


def _known(contents: Contents, node: int) -> int:
    return int(tree_of(contents).ids[tree_of(contents).row_of(node)])


def _free_id(contents: Contents, earlier: int | None) -> int:
    if earlier is not None and earlier in tree_of(contents).ids:
        raise PictreeError("That edit has not been taken back, so it cannot be made again.")
    return tree_of(contents).next_id if earlier is None else earlier


def _called(contents: Contents, node: int) -> str:
    name = name_at(contents.node_names, tree_of(contents).row_of(node))
    return f"node {node} ({name.text})" if name else f"node {node}"


def _chosen(contents: Contents, rows: Rows) -> np.ndarray:
    chosen = np.unique(np.asarray(rows, np.int64))
    if not len(chosen):
        raise PictreeError("No pictures were given.")
    if len(gone := chosen[~contents.kept()[chosen]]):
        raise PictreeError(f"{contents.pictures.files[gone[0]]} has been dropped from the model.")
    return chosen


def _member_ids(contents: Contents, node: int) -> list[int]:
    tree = tree_of(contents)
    return list(contents.pictures.ids[tree.shape.below(tree.row_of(node))[tree.pictures.node]].tolist())


def _name_text(text: str | None) -> str:
    if text is not None and not isinstance(text, str):
        raise PictreeError(f"A name is text, not {text!r}.")
    text = " ".join((text or "").encode(errors="replace").decode().split())
    if len(text) > LONGEST_NAME:
        raise PictreeError(f"A name can have {LONGEST_NAME} characters at most; this one has {len(text)}.")
    return text


def _named(contents: Contents, row: int, name: Name | None, attribute: bool) -> Contents:
    count = attributes_of(contents).strengths.shape[1] if attribute else len(tree_of(contents).ids)
    names = list(contents.attribute_names if attribute else contents.node_names) or [None] * count
    names[row] = name
    return replace(contents, attribute_names=names) if attribute else replace(contents, node_names=names)
