"""How the user's corrections steer a new fit: each picture belongs to the zone of one kept node."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pictree._records.constraints import Constraints
from pictree._records.shape import Shape
from pictree._subjects.metric import membership, smooth

_PIN = 25.0  # a pinned picture's say in where its neighbours start; that of a free picture is 1
_SPREADING_STEPS = 6


@dataclass(frozen=True)
class Zones:
    """The tree of the kept nodes. No leaf holds pictures of two zones, and a pinned picture never leaves its own."""

    parent: np.ndarray  # (kept,)
    zone: np.ndarray  # (pictures,): the kept node in which each starts
    is_pinned: np.ndarray  # (pictures,)

    @classmethod
    def none(cls, pictures: int) -> "Zones":
        return cls(np.array([-1]), np.zeros(pictures, np.int64), np.zeros(pictures, bool))

    @classmethod
    def of(cls, constraints: Constraints, graph: sparse.csr_array) -> "Zones":
        """A picture starts where it is now, unless pinned pictures near it say otherwise."""
        pinned = constraints.pinned
        is_pinned = pinned >= 0
        now = np.where(is_pinned, pinned, 0 if constraints.current is None else constraints.current)
        # A kept node without pins of its own may not be there in the end, so its pictures count for the next one up.
        stands_for = np.arange(len(constraints.parent))
        for node in np.setdiff1d(stands_for[1:], pinned):
            stands_for[node] = stands_for[constraints.parent[node]]
        nodes, column = np.unique(stands_for[now], return_inverse=True)
        votes = np.zeros((len(now), len(nodes)), np.float32)
        votes[np.arange(len(now)), column] = np.where(is_pinned, _PIN, 1.0)
        spread = nodes[smooth(votes, graph, _SPREADING_STEPS).argmax(axis=1)]
        return cls(constraints.parent, np.where(is_pinned, pinned, spread), is_pinned)

    def of_groups(self, group: np.ndarray) -> np.ndarray:
        """The zone of each group of pictures: that of its pinned ones, or else that in which most of them started."""
        say = sparse.diags_array(1.0 + len(group) * self.is_pinned)
        return np.ravel((membership(group) @ say @ membership(self.zone).T).argmax(axis=1))

    def rows_in(self, shape: Shape, leaves: np.ndarray, zone: np.ndarray) -> np.ndarray:
        """For each kept node, the lowest row of `shape` that holds all its `leaves`, whose zones are `zone`; or -1."""
        paths, rows = shape.paths(), np.full(len(self.parent), -1)
        for node, own in enumerate(Shape(self.parent, zone).members()):
            if len(own):
                ways = paths[leaves[own]]
                rows[node] = ways[0][(ways == ways[0]).all(axis=0)].max()
        rows[0] = 0
        return rows


def with_own_rows(shape: Shape, rows: np.ndarray) -> tuple[Shape, np.ndarray, np.ndarray]:
    """Where kept nodes share a row, give each later one a new row under it, which takes all that the row held.

    Returns the new shape and rows, and the earlier row of each node.
    """
    parent, leaf, rows, earlier = shape.parent, shape.leaf, rows.copy(), np.arange(len(shape.parent))
    for node in np.flatnonzero(rows >= 0):
        if (row := rows[node]) in rows[:node]:
            parent, earlier = np.insert(parent + (parent >= row), row + 1, row), np.insert(earlier, row, earlier[row])
            leaf = leaf + (leaf >= row)
            rows += (rows > row) | ((rows == row) & (np.arange(len(rows)) >= node))
    return Shape(parent, leaf), rows, earlier
