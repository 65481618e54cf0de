"""Everything that a model holds. Records are frozen, and made of plain arrays and JSON values only."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from pictree._core.errors import PictreeError
from pictree._records import axes
from pictree._records.attributes import Attributes
from pictree._records.audit import Inspection
from pictree._records.columns import Column
from pictree._records.edits import Edit, dropped_ids, spoken_nodes
from pictree._records.features import View
from pictree._records.names import Name
from pictree._records.pictures import Missing, Pictures
from pictree._records.semantics import Semantics
from pictree._records.tagger import Tagger
from pictree._records.tree import Tree


@dataclass(frozen=True)
class Contents:
    pictures: Pictures
    view: View  # behind the tree, tagging and search
    tree: Tree | None = None
    attributes: Attributes | None = None
    attribute_view: View | None = None  # only where the attributes use other features than `view`
    tagger: Tagger | None = None
    semantics: Semantics | None = None  # left by `name`
    node_names: list[Name | None] = field(default_factory=list)  # one for each node, or empty
    attribute_names: list[Name | None] = field(default_factory=list)  # one for each attribute, or empty
    history: list[Edit] = field(default_factory=list)  # oldest first
    inspection: Inspection | None = None  # may lack the newest pictures; see `inspected`
    class_vectors: dict[str, np.ndarray] = field(default_factory=dict)  # of each class named in `label --names`
    missing: Annotated[Missing | None, axes.Per("missing")] = None

    def take(self, rows: np.ndarray) -> "Contents":
        """The model with only these pictures, in this order."""
        return axes.take(self, axes.PICTURES, rows, len(self.pictures))

    def kept(self) -> np.ndarray:
        """(pictures,) bool: those that the user has not dropped."""
        return ~np.isin(self.pictures.ids, dropped_ids(self.history))

    def kept_words(self) -> list[list[str]]:
        """Each picture's words, and none for a dropped one. Whatever is learned from words is learned from these."""
        return [words if kept else [] for words, kept in zip(self.pictures.words, self.kept().tolist(), strict=True)]

    def visible(self) -> "Contents":
        """The model as every table and page shows it. A dropped picture stays stored only so that `undo` works."""
        kept = self.kept()
        if kept.all():
            return self
        shown = self.take(np.flatnonzero(kept))
        return replace(shown, pictures=shown.pictures.tidied())

    def known_pictures(self) -> Pictures:
        """The model's pictures, and then the missing ones."""
        return self.pictures.join(self.missing.pictures) if self.missing else self.pictures.whole()

    def lasting_nodes(self) -> set[int]:
        """The ids of the nodes that stay when empty: those made or named, and the homes of missing pictures."""
        return spoken_nodes(self.history, ("new", "rename")) | set(self.missing.homes.tolist() if self.missing else ())

    def with_columns(self, **columns: Column) -> "Contents":
        return replace(self, pictures=replace(self.pictures, columns={**self.pictures.columns, **columns}))

    def check(self) -> None:
        """Raise `Damage` unless the parts fit together."""
        nodes = axes.need_shape("tree.parent", self.tree.parent, None)[0] if self.tree else 0
        axes.check(self, {axes.PICTURES: len(self.pictures), axes.NODES: nodes, "missing": len(self.missing or ())})
        axes.need(len(self.node_names) in (0, nodes), "node_names does not have one entry for each node")
        self.pictures.check()
        if self.missing:
            self.missing.check(self.pictures.next_id)
        width = self.view.check()
        if self.tree:
            self.tree.check()
        if self.attributes:
            found = self.attributes.check(self.attribute_view.check() if self.attribute_view else width)
            axes.need(len(self.attribute_names) in (0, found), "attribute_names does not fit the attributes")
        if self.tagger:
            self.tagger.check(width)
        if self.semantics:
            self.semantics.check()


def tree_of(contents: Contents) -> Tree:
    if contents.tree is None:
        raise PictreeError("This model has attributes but no tree. Give it one with: pictree fit IMAGES -o MODEL")
    return contents.tree


def attributes_of(contents: Contents) -> Attributes:
    if contents.attributes is None:
        raise PictreeError("This model has no attributes. Infer them with: pictree attributes IMAGES -o MODEL")
    return contents.attributes
