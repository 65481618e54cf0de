"""What a tree fit leaves behind."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._core.space import Space
from pictree._records.axes import (
    PER_NODE,
    PER_PICTURE,
    PICTURES,
    TO_NODES,
    TO_PICTURES,
    To,
    need,
    need_indices,
)
from pictree._records.node_atoms import NodeAtoms
from pictree._records.regions import Regions
from pictree._records.sampling import Sampling
from pictree._records.shape import Shape

STABLE = 0.6  # below this stability, a node is as likely to be gone as not once a tenth of the pictures change
_LACKING: Any = None  # in a model of format version 1, until its migration has worked it out


@dataclass(frozen=True)
class Placement:
    """Where some pictures stand in a tree."""

    node: Annotated[np.ndarray, PER_PICTURE, TO_NODES]  # int32: the node where each ends
    probability: Annotated[np.ndarray, PER_PICTURE]  # float32: of ending there
    typicality: Annotated[np.ndarray, PER_PICTURE]  # float32 in 0..1, higher if more like the others of its node
    outlier: Annotated[np.ndarray, PER_PICTURE]  # bool: fits nowhere
    subject_probability: Annotated[np.ndarray, PER_PICTURE] = _LACKING  # float32: of being of its subject's kind


@dataclass(frozen=True)
class Geometry:
    """Where the pictures and nodes lie in the tree's own measure of distance, which is what places new pictures."""

    centre: np.ndarray  # of the `Space` that `vectors` lie in
    axes: np.ndarray
    vectors: Annotated[np.ndarray, PER_PICTURE]  # (pictures, dimensions) float16
    distinct: Annotated[np.ndarray, To(PICTURES, listing=True)]  # the pictures that are not a copy of an earlier one
    spacing: Annotated[np.ndarray, PER_PICTURE]  # the mean squared distance to the nearest few
    node_centres: Annotated[np.ndarray, PER_NODE]  # float32: the mean vector of the pictures that end at each node
    weights: np.ndarray  # (2,): of the distance from a centre, and of the neighbours' votes

    @property
    def space(self) -> Space:
        return Space(self.centre, self.axes)


@dataclass(frozen=True)
class Tree:
    """A fitted tree. The root is row 0, and a parent comes before its children.

    Code knows a node by its row, which edits change. Users know it by `ids[row]`, which stays and is never used again.
    """

    parent: Annotated[np.ndarray, PER_NODE, TO_NODES]  # int32, -1 for the root
    pictures: Placement
    neighbours: Annotated[np.ndarray, PER_PICTURE, TO_PICTURES]  # (pictures, 12) int32: nearest first, or -1
    geometry: Geometry
    dictionary: NodeAtoms
    sampling: Sampling
    regions: Regions | None = None  # None for pictures of one vector each
    # The subjects are a cut: a picture's path passes through one.
    is_subject: Annotated[np.ndarray, PER_NODE] = _LACKING  # bool
    stability: Annotated[np.ndarray, PER_NODE] = _LACKING  # float32 in 0..1
    ids: Annotated[np.ndarray, PER_NODE] = field(default_factory=lambda: np.zeros(0, np.int64))  # by default the rows
    next_id: int = 0

    def __post_init__(self) -> None:
        """Nodes that have been appended without an id get the next ones."""
        if (missing := len(self.parent) - len(self.ids)) > 0:
            object.__setattr__(self, "ids", np.concatenate([self.ids, self.next_id + np.arange(missing)]))
            object.__setattr__(self, "next_id", self.next_id + missing)

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.parent, self.pictures.node)

    def path(self, node: int) -> tuple[int, ...]:
        """The ids from the root's child down to the node in row `node`."""
        return tuple(int(self.ids[step]) for step in self.shape.path(node))

    def row_of(self, node_id: int) -> int:
        """The row of the node that the user means by `node_id`."""
        rows = np.flatnonzero(self.ids == min(whole_number("The node's id", node_id, 0), self.next_id))
        if not len(rows):
            raise PictreeError(f"There is no node {node_id}. `pictree show` lists the ids.")
        return int(rows[0])

    def subjects(self) -> np.ndarray:
        """For each node, the row of the subject at it or above. A node above the cut stands for itself."""
        rows = np.arange(len(self.parent))
        subjects = self.shape.lowest(self.is_subject)
        return np.where(subjects >= 0, subjects, rows)

    def check(self) -> None:
        nodes = len(self.parent)
        ordered = nodes > 0 and (self.parent < np.arange(nodes)).all() and (self.parent[1:] >= 0).all()
        need(ordered, "tree.parent is not a tree with each parent before its children")
        need_indices("tree.pictures.node", self.pictures.node, 0, nodes)
        need_indices("tree.ids", self.ids, 0, self.next_id)
        need(len(np.unique(self.ids)) == nodes, "tree.ids repeats an id")
        self.dictionary.check(nodes)
        if self.sampling.draws:
            self.sampling.draws.check()
