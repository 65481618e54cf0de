"""The subjects: the cut through a tree that a person would call its kinds of picture.

For a given resolution, the cut with the highest modularity is found in one pass from the leaves up. No one resolution
suits both a few large kinds and many small ones, so a wide range is tried, and the subjects are the nodes that stay in
the best cut for most of it.
"""

import numpy as np
from scipy import sparse

from pictree._core.neighbours import nearest
from pictree._core.space import unit_rows
from pictree._records.shape import Shape
from pictree._subjects.metric import centres_of, direction_weight

_RESOLUTIONS = np.geomspace(0.25, 8, 21)
_LIKENESS_POWER = 5  # on the cosine between two leaves
_LIKE_LEAVES = 100


def choose_subjects(
    shape: Shape, vectors: np.ndarray, graph: sparse.csr_array, resolution: float, required: np.ndarray | None = None
) -> np.ndarray:
    """(nodes,) bool. `resolution` multiplies the range that is tried, and the `required` rows are always chosen.

    Neighbours alone would part a large kind wherever it has a clump, so the likeness of whole leaves counts too.
    """
    mix = direction_weight(vectors.shape[1]) / 2
    inside, volume = _shares(shape, (1 - mix) * _edges_between(shape, graph) + mix * _likeness(shape, vectors))
    modularity = inside[:, None] - resolution * _RESOLUTIONS * volume[:, None] ** 2
    worth = _best_cuts(shape, modularity).mean(axis=1) * volume
    if required is not None:
        worth[required] += 2  # more than any other cut is worth in all
    return _best_cuts(shape, worth[:, None])[:, 0]


def edge_shares(shape: Shape, graph: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the share of the graph's weight that lies inside it, and the share that touches it."""
    return _shares(shape, _edges_between(shape, graph))


def _edges_between(shape: Shape, graph: sparse.csr_array) -> sparse.csr_array:
    """(nodes, nodes), adding up to 1: the weight of the edges between the pictures that end at each pair of nodes."""
    nodes, edges = len(shape.parent), graph.tocoo()
    weights = edges.data / (edges.data.sum() or 1.0)
    return sparse.csr_array((weights, (shape.leaf[edges.row], shape.leaf[edges.col])), (nodes, nodes))


def _likeness(shape: Shape, vectors: np.ndarray) -> sparse.csr_array:
    """The same if each picture shared its weight among all pictures, by how alike their leaves' centres are."""
    nodes, (leaves, sizes) = len(shape.parent), np.unique(shape.leaf, return_counts=True)
    centres = unit_rows(centres_of(vectors, shape.leaf, nodes)[leaves])
    others, cosines = nearest(centres, _LIKE_LEAVES, 1, centres)
    weights = (np.maximum(cosines, 0) ** _LIKENESS_POWER + 1e-12) * sizes[others]
    weights *= (sizes / sizes.sum() / weights.sum(axis=1))[:, None]
    given = sparse.csr_array(
        (weights.ravel(), (leaves.repeat(others.shape[1]), leaves[others.ravel()])), (nodes, nodes)
    )
    return (given + given.T) / 2


def _shares(shape: Shape, weights: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    nodes, between = len(shape.parent), weights.tocoo()
    inside = np.zeros(nodes)
    for level in shape.paths().T:
        shared = (level[between.row] == level[between.col]) & (level[between.row] >= 0)
        inside += np.bincount(level[between.row[shared]], between.data[shared], nodes)
    return inside, shape.totals(np.bincount(between.row, between.data, nodes))


def _best_cuts(shape: Shape, worth: np.ndarray) -> np.ndarray:
    """For each column of `worth`, which has a row for each node, the cut whose nodes are worth most together."""
    is_leaf = np.bincount(shape.parent[1:], minlength=len(worth)) == 0
    below, whole = np.zeros(worth.shape), np.zeros(worth.shape, bool)
    for node in range(len(worth) - 1, -1, -1):
        whole[node] = is_leaf[node] | (worth[node] >= below[node])
        if node:
            below[shape.parent[node]] += np.where(whole[node], worth[node], below[node])
    covered = np.zeros(worth.shape, bool)
    for node in range(1, len(worth)):
        covered[node] = covered[shape.parent[node]] | whole[shape.parent[node]]
    return whole & ~covered
