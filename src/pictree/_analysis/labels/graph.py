"""The pictures as labelling sees them: vectors, and the links between neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pictree._core.neighbours import nearest
from pictree._core.space import Space, unit_rows
from pictree._core.threads import blocks
from pictree._records.tree import Tree

_NEIGHBOURS = 12
_COLUMNS = 64  # smoothed together


@dataclass(frozen=True)
class Graph:
    vectors: np.ndarray  # (pictures, dimensions) float32
    neighbours: np.ndarray  # (pictures, some) int32: nearest first, or -1
    nodes: np.ndarray | None = None  # where each ends in the tree
    newcomers: int = 0  # the last pictures, which follow their neighbours but have no say in anything

    @classmethod
    def of(cls, tree: Tree) -> "Graph":
        return cls(tree.geometry.vectors.astype(np.float32), tree.neighbours, tree.pictures.node)

    @classmethod
    def learn(cls, descriptors: np.ndarray, jobs: int) -> "Graph":
        """For a model without a tree."""
        vectors = Space.learn(descriptors).embed(descriptors)
        return cls(vectors, nearest(vectors, _NEIGHBOURS, jobs)[0])

    def with_newcomers(self, vectors: np.ndarray, neighbours: np.ndarray) -> "Graph":
        padded = np.full((len(vectors), self.neighbours.shape[1]), -1, np.int32)
        padded[:, : neighbours.shape[1]] = neighbours[:, : padded.shape[1]]
        return Graph(np.vstack([self.vectors, vectors]), np.vstack([self.neighbours, padded]), self.nodes, len(vectors))

    @property
    def members(self) -> int:
        """The number of pictures before the newcomers."""
        return len(self.vectors) - self.newcomers

    @cached_property
    def neighbour_mean(self) -> sparse.csr_array:
        """The matrix that takes a mean over each picture's neighbours. Nearer ones count for more."""
        count = len(self.vectors)
        rows, ranks = np.nonzero(self.neighbours >= 0)
        weights = (1 / (1 + ranks)).astype(np.float32)
        links = sparse.csr_array((weights, (rows, self.neighbours[rows, ranks])), shape=(count, count))
        links = links + links.T @ sparse.diags_array((np.arange(count) < self.members).astype(np.float32))
        return sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1e-9)) @ links

    def smooth(self, values: np.ndarray, steps: int) -> np.ndarray:
        """Each picture's row, moved half way to the mean of its neighbours' rows `steps` times."""
        (order, walk), smooth = self._walk, np.empty_like(values)
        for columns in blocks(values.shape[1], _COLUMNS):
            part = values[order, columns]
            for _ in range(steps):
                part = walk @ part
            smooth[order, columns] = part
        return smooth

    @cached_property
    def _walk(self) -> tuple[np.ndarray, sparse.csr_array]:
        """One step, for the pictures in an order that keeps neighbours together, and so in the processor's cache."""
        order = np.arange(len(self.vectors))
        if self.nodes is not None:
            order[: self.members] = np.argsort(self.nodes, kind="stable")
        walk = (self.neighbour_mean + sparse.eye_array(len(order))) / 2
        return order, walk.astype(np.float32)[order][:, order]

    def smoothed(self, steps: int) -> np.ndarray:
        return unit_rows(self.smooth(self.vectors, steps))

    def agreement(self, around: np.ndarray, own: np.ndarray) -> np.ndarray:
        """For each picture, the share of its neighbours whose value in `around` is its own value in `own`."""
        there = self.neighbours >= 0
        return ((around[self.neighbours] == own[:, None]) & there).sum(axis=1) / np.maximum(there.sum(axis=1), 1)
