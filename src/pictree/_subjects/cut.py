"""The subjects: the cut through a tree that a person would call its kinds of picture.

A good cut keeps neighbours together, which modularity measures. Its resolution is set by the whole collection, though,
so it joins small kinds that stand beside large ones. Each subject is therefore judged again by its own pictures alone.
"""

import numpy as np
from scipy import sparse

from pictree._core.neighbours import nearest
from pictree._core.space import unit_rows
from pictree._records.shape import Shape
from pictree._subjects.metric import centres_of, direction_weight

_RESOLUTIONS = np.geomspace(0.21, 6.8, 21)
_LIKENESS_POWER = 5  # on the cosine between two leaves
_LIKE_LEAVES = 100
_LEAK = 14.0  # nats, the price of a picture whose neighbours are all in other subjects
_MANY = 48  # dimensions; among fewer, even a slice of one kind keeps most of its edges, so the price is higher
_LOCAL_LIKENESS = 0.1  # the share of that price which goes by likeness and not by neighbours
_CLEARLY = 0.3  # nats a picture, which the parts of a subject must gain
_LEAST_SHARE = 1 / 1500  # of the collection, in the average part; less is a burst or an occasion, and not a kind


def choose_subjects(
    shape: Shape, vectors: np.ndarray, graph: sparse.csr_array, resolution: float, required: np.ndarray | None = None
) -> np.ndarray:
    """(nodes,) bool. A higher `resolution` gives more subjects, and the `required` rows are always chosen.

    Neighbours alone would part a large kind wherever it has a clump, so the likeness of whole leaves counts too.
    """
    direction = direction_weight(vectors.shape[1])
    by_edges, by_likeness = _shares(shape, _edges_between(shape, graph)), _shares(shape, _likeness(shape, vectors))

    # No one resolution suits every collection, so the nodes that stay in the best cut for the longest are taken.
    inside, volume = by_edges + direction / 2 * (by_likeness - by_edges)
    modularity = inside[:, None] - resolution * _RESOLUTIONS * volume[:, None] ** 2
    lasting = _best_cut(shape, modularity)[0].mean(axis=1) * volume
    is_subject = _best_cut(shape, lasting)[0]

    # Parts gain the information in knowing a picture's part, and pay for the edges between them. Neither depends on
    # the size of the collection, so this cut differs by branch.
    inside, volume = by_edges + direction * _LOCAL_LIKENESS * (by_likeness - by_edges)
    price = _LEAK / resolution * np.sqrt(max(_MANY / vectors.shape[1], 1))
    worth = price * inside - volume * np.log(volume + 1e-12)
    best = _best_cut(shape, worth)[1]
    parts = np.ones(len(worth))  # in each node's best cut
    for node, children in reversed(list(enumerate(shape.children()))):
        parts[node] = parts[children].sum() if best[node] > worth[node] else 1
    is_subject &= (best - worth <= _CLEARLY * volume) | (volume * resolution < _LEAST_SHARE * parts)
    is_open = shape.totals(is_subject.astype(np.int64)) == 0
    return as_cut(shape, is_subject | (is_open & (best <= worth)), required)


def as_cut(shape: Shape, marked: np.ndarray, required: np.ndarray | None = None) -> np.ndarray:
    """The `required` rows, and on every other path the highest `marked` node that leaves room for them, or its leaf."""
    rows = np.arange(len(marked))
    is_required = np.isin(rows, [] if required is None else required)
    is_whole = (marked | ~np.isin(rows, shape.parent) | is_required) & (
        shape.totals(is_required.astype(np.int64)) <= is_required
    )
    return _highest(shape, is_whole)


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


def _shares(shape: Shape, weights: sparse.csr_array) -> np.ndarray:
    """(2, nodes): the weight that lies inside each node, and the weight that touches it."""
    nodes, between = len(shape.parent), weights.tocoo()
    inside, one, other, weight = np.zeros(nodes), between.row, between.col, between.data
    for level in shape.paths().T:
        shared = (level[one] == level[other]) & (level[one] >= 0)
        one, other, weight = one[shared], other[shared], weight[shared]
        inside += np.bincount(level[one], weight, nodes)
    return np.stack([inside, shape.totals(np.bincount(between.row, between.data, nodes))])


def _best_cut(shape: Shape, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cut whose nodes are `worth` most together, and the most that each branch is worth. Each column is one try."""
    best, below = worth.copy(), np.zeros(worth.shape)
    is_inner = np.isin(np.arange(len(worth)), shape.parent)
    for node in range(len(worth) - 1, -1, -1):
        if is_inner[node]:
            best[node] = np.maximum(worth[node], below[node])
        if node:
            below[shape.parent[node]] += best[node]
    return _highest(shape, best <= worth), best


def _highest(shape: Shape, marked: np.ndarray) -> np.ndarray:
    """The `marked` nodes that have none above them."""
    covered = np.zeros(marked.shape, bool)
    for node, parent in enumerate(shape.parent[1:].tolist(), 1):
        covered[node] = covered[parent] | marked[parent]
    return marked & ~covered
