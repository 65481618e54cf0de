"""The pictures as labelling sees them: vectors, and the links between neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pictree._core.neighbours import nearest
from pictree._core.space import Space, unit_rows
from pictree._records.tree import Tree

_NEIGHBOURS = 12


@dataclass(frozen=True)
class Graph:
    vectors: np.ndarray  # (pictures, dimensions) float32
    neighbours: np.ndarray  # (pictures, some) int32: nearest first, or -1

    @classmethod
    def of(cls, tree: Tree) -> "Graph":
        return cls(tree.geometry.vectors.astype(np.float32), tree.neighbours)

    @classmethod
    def learn(cls, descriptors: np.ndarray, jobs: int) -> "Graph":
        """For a model without a tree."""
        vectors = Space.learn(descriptors).embed(descriptors)
        return cls(vectors, nearest(vectors, _NEIGHBOURS, jobs)[0])

    def smoothed(self, steps: int) -> np.ndarray:
        """Unit rows, each moved half way to the mean of its neighbours `steps` times. Nearer ones count for more."""
        count = len(self.vectors)
        rows, ranks = np.nonzero(self.neighbours >= 0)
        weights = (1 / (1 + ranks)).astype(np.float32)
        links = sparse.csr_array((weights, (rows, self.neighbours[rows, ranks])), shape=(count, count))
        links = links + links.T
        mean = sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1e-9)) @ links
        vectors = self.vectors
        for _ in range(steps):
            vectors = (vectors + mean @ vectors) / 2
        return unit_rows(vectors)

    def agreement(self, around: np.ndarray, own: np.ndarray) -> np.ndarray:
        """For each picture, the share of its neighbours whose value in `around` is its own value in `own`."""
        there = self.neighbours >= 0
        return ((around[self.neighbours] == own[:, None]) & there).sum(axis=1) / np.maximum(there.sum(axis=1), 1)
