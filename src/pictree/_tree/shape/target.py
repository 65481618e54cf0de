"""The distribution over trees that the moves leave invariant. docs/tree-model.md states it in full.

    log target = prior of the shape + ties between neighbours + sum over channels of power * log likelihood

In each channel a node's mean is drawn around its parent's, and a picture's vector around its leaf's mean. The means
are integrated out, so a move on a whole subtree is judged without first having to adapt them.
"""

from typing import NamedTuple

import numpy as np


class Evidence(NamedTuple):
    """What is known of the pictures. Channels (descriptor, atom usage, words) lie side by side in `values`."""

    values: np.ndarray  # (pictures, dimensions) float32
    bounds: np.ndarray  # (channels + 1,) int64: channel c has columns bounds[c] to bounds[c + 1]
    precision: np.ndarray  # (pictures, channels) float64 of a picture around its leaf's mean; 0 where it has no vector
    spread: np.ndarray  # (channels,) float64: about the variance, per dimension, of the leaves' means
    power: np.ndarray  # (channels,) float64
    tie_offsets: np.ndarray  # the symmetric neighbour graph in CSR form: int64,
    tie_ends: np.ndarray  # int64
    tie_weights: np.ndarray  # and float64


class Rules(NamedTuple):
    """The prior."""

    # The only part that is sampled. First the rungs, one for each depth above the last, falling: the log variance, in
    # units of `Evidence.spread`, of a deepest leaf's mean around its ancestor's at that depth. Then a log factor on all
    # of them for each channel. Last, half the logit of the share of the remaining variance that a shallower leaf takes.
    ladder: np.ndarray
    max_depth: int
    max_children: int
    min_leaf: int
    balance: float = 2.0  # Dirichlet concentration of each child's share of its parent's pictures
    leaf_tie: float = 3.0  # reward in nats for a tie of weight 1 that stays inside a leaf
    node_cost: float = 0.0  # in nats, of each inner node; only the summary sets it


class Shape(NamedTuple):
    """A tree in plain form. The root is node 0, parents come before children, and pictures stand in leaves."""

    parent: np.ndarray  # (nodes,) int64, -1 for the root
    leaf: np.ndarray  # (pictures,) int64

    def depths(self) -> np.ndarray:
        depths = np.zeros(len(self.parent), np.int64)
        for node in range(1, len(self.parent)):
            depths[node] = depths[self.parent[node]] + 1
        return depths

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
        for node, depth in enumerate(depths):
            paths[node, :depth] = paths[self.parent[node], :depth]
            paths[node, depth] = node
        return paths


def tidy(parent: np.ndarray, leaf: np.ndarray) -> Shape:
    """The one `Shape` of a tree numbered anyhow: without empty nodes and only children, by level, large first."""
    children: dict[int, list[int]] = {}
    size: dict[int, int] = {}
    first: dict[int, int] = {}
    above = parent.tolist()
    ends, firsts, counts = (column.tolist() for column in np.unique(leaf, return_index=True, return_counts=True))
    for node, picture, count in zip(ends, firsts, counts, strict=True):
        while node >= 0:
            if node not in size:
                children.setdefault(above[node], []).append(node)
            size[node] = size.get(node, 0) + count
            first[node] = min(first.get(node, picture), picture)
            node = above[node]
    queue = [(children[-1][0], -1)]
    renamed = np.full(len(parent), -1, np.int64)
    for index, (node, _) in enumerate(queue):
        while len(children.get(node, ())) == 1 and size[children[node][0]] == size[node]:
            node = children[node][0]
        renamed[node] = index
        queue += [(child, index) for child in sorted(children.get(node, ()), key=lambda c: (-size[c], first[c]))]
    return Shape(np.array([up for _, up in queue], np.int64), renamed[leaf])
