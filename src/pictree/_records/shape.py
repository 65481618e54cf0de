"""A tree in plain form, and the one way to walk it."""

from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    """A tree in plain form. The root is node 0 and parents come first; `leaf` is the node where each picture ends."""

    parent: np.ndarray  # (nodes,) int64, -1 for the root
    leaf: np.ndarray  # (pictures,) int64

    def depths(self) -> np.ndarray:
        depths = [0]
        for parent in self.parent[1:].tolist():
            depths.append(depths[parent] + 1)
        return np.array(depths, np.int64)

    def path(self, node: int) -> tuple[int, ...]:
        """The nodes from the root's child down to `node`."""
        path = []
        while node > 0:
            path.append(int(node))
            node = self.parent[node]
        return tuple(reversed(path))

    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parent]
        for node, parent in enumerate(self.parent[1:].tolist(), 1):
            children[parent].append(node)
        return children

    def below(self, node: int) -> np.ndarray:
        """(nodes,) bool: `node` and all that descend from it."""
        return (self.paths() == node).any(axis=1)

    def lowest(self, marked: np.ndarray) -> np.ndarray:
        """For each node, the lowest at it or above for which the (nodes,) bool `marked` is true, or -1."""
        paths = self.paths()
        return np.where(marked[paths], paths, -1).max(axis=1)

    def members(self) -> list[np.ndarray]:
        """For each node, the pictures at it or below, in increasing order."""
        paths = self.paths()[self.leaf]
        pictures, levels = np.nonzero(paths >= 0)
        nodes = paths[pictures, levels]
        ends = np.cumsum(np.bincount(nodes, minlength=len(self.parent)))
        return np.split(pictures[np.argsort(nodes, kind="stable")], ends[:-1])

    def sizes(self) -> np.ndarray:
        return self.totals(np.bincount(self.leaf, minlength=len(self.parent)))

    def totals(self, own: np.ndarray) -> np.ndarray:
        """Each node's row of `own` plus those of all nodes below it."""
        totals = own.copy()
        for node in range(len(self.parent) - 1, 0, -1):
            totals[self.parent[node]] += totals[node]
        return totals

    def paths(self) -> np.ndarray:
        """(nodes, deepest + 1): the way from the root to each node, padded with -1."""
        depths = self.depths()
        paths = np.full((len(self.parent), depths.max() + 1), -1, np.int32)
        for depth in range(paths.shape[1]):
            level = np.flatnonzero(depths == depth)
            paths[level] = paths[self.parent[level]]
            paths[level, depth] = level
        return paths
