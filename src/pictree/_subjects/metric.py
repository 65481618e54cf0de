"""The tree's own measure of distance, learned from how neighbouring pictures differ."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform

from pictree._core.neighbours import nearest
from pictree._core.space import Space, principal_axes, spread_rows
from pictree._core.threads import blocks, by_rows

NEIGHBOURS = 12
_SAMPLE = 6000
_DIMENSIONS = 256
_GUIDE_DIMENSIONS = 96  # of the half-whitened space in which the first neighbours are found
_ROUNDS = (8, 2), (12, 10)  # neighbours, and steps of smoothing; the second round has better neighbours to go by
_ENOUGH = 1000  # pictures for the second round, which among fewer would smooth whole kinds away
_STRANGER = 1.6  # times the squared distance to a picture's furthest neighbour, beyond which edges to it fade
_WILD = 8.0  # times the usual distance from the centre
_RIDGE = 0.1  # times the mean variance of the differences, so that quiet directions are not blown up


def learn_metric(descriptors: np.ndarray, jobs: int) -> Space:
    """Whiten the differences between neighbours, which are mostly pose, light and noise, so that subjects stand out."""
    sample = _without_wild_rows(descriptors[spread_rows(len(descriptors), _SAMPLE)].astype(np.float64))
    centre = sample.mean(axis=0)
    axes, variances = principal_axes(sample - centre, min(_DIMENSIONS, max(2, len(sample) * 2 // 3)))
    if not len(variances):
        return Space(centre.astype(np.float32), np.zeros((len(centre), 1), np.float32))
    scores = (sample - centre) @ axes
    guide = even_lengths(_unit_scale(scores[:, :_GUIDE_DIMENSIONS] / variances[:_GUIDE_DIMENSIONS] ** 0.25))
    points = even_lengths(_unit_scale(scores))
    for neighbours, steps in _ROUNDS[: 1 + (len(sample) >= _ENOUGH)]:
        graph = neighbour_graph(*neighbours_of(guide.astype(np.float32), neighbours, jobs))
        differences = points - smooth(points.astype(np.float32), graph, steps)
        within, turn = np.linalg.eigh(differences.T @ differences)
        turn /= np.sqrt(np.maximum(within, 0) + _RIDGE * within.mean() + 1e-12)
        turn /= _root_mean_square(scores @ turn)
        axes, scores = axes @ turn, scores @ turn
        guide = points = even_lengths(scores)
    return Space(centre.astype(np.float32), axes.astype(np.float32))


def measure(space: Space, descriptors: np.ndarray) -> np.ndarray:
    """Float32 rows of about length 1, to be compared by Euclidean distance."""
    vectors = space.project(descriptors)
    for part in blocks(len(vectors), 4096):
        rows = vectors[part].astype(np.float64)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        # A wild row stays the furthest out, yet not so far that it would outweigh the rest of its node.
        vectors[part] = even_lengths(rows) * (3 - 2 * _WILD / np.maximum(lengths, _WILD))
    return vectors


def _without_wild_rows(sample: np.ndarray) -> np.ndarray:
    """Leave out the few rows that lie so far from the rest that they alone would set the scale."""
    lengths = np.linalg.norm(sample - np.median(sample, axis=0), axis=1)
    usual = np.quantile(lengths, 0.95, method="lower")
    return sample[lengths <= _WILD * usual] if usual > 0 else sample


def _root_mean_square(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.square(vectors).sum() / len(vectors)))


def _unit_scale(vectors: np.ndarray) -> np.ndarray:
    return vectors / _root_mean_square(vectors)


def direction_weight(dimensions: int) -> float:
    """From 0 to 1. Among many dimensions a vector's direction says the most; among few, its length matters too."""
    return min(1.0, dimensions / 48) ** 2


def even_lengths(vectors: np.ndarray) -> np.ndarray:
    """Draw lengths towards 1."""
    strength = 0.85 * direction_weight(vectors.shape[1])
    return vectors / np.sqrt(strength * np.einsum("ij,ij->i", vectors, vectors) + 1 - strength)[:, None]


def membership(group: np.ndarray, groups: int | None = None) -> sparse.csr_array:
    """(groups, pictures): ones where a picture is in a group."""
    shape = groups or int(group.max()) + 1, len(group)
    return sparse.csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group)))), shape)


def centres_of(vectors: np.ndarray, node: np.ndarray, nodes: int) -> np.ndarray:
    """The mean of the vectors that end at each node."""
    weights = (1 / np.bincount(node, minlength=nodes)[node]).astype(np.float32)
    return sparse.csr_array((weights, (node, np.arange(len(node)))), (nodes, len(node))) @ vectors


def neighbours_of(
    vectors: np.ndarray, k: int, jobs: int, queries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest rows, and its squared distances from them."""
    units, scales = lifted(vectors)
    query_units, query_scales = (None, scales) if queries is None else lifted(queries)
    indices, cosines = nearest(units, k, jobs, query_units)
    return indices, np.maximum(2 - 2 * cosines, 0) * query_scales[:, None] * scales[indices]


def lifted(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Stereographic projection onto a sphere, which keeps neighbourhoods and lets dot products find them."""
    scales = (np.einsum("ij,ij->i", vectors, vectors) + 1) / 2
    units = np.column_stack([vectors, scales - 1])
    units /= scales[:, None]
    return units, scales


def pair_squares(vectors: np.ndarray) -> np.ndarray:
    """The squared distance of each pair of rows, in SciPy's condensed form, by one matrix product."""
    centred = vectors - vectors.mean(axis=0)
    squares = centred @ centred.T
    halves = squares.diagonal() / 2
    squares -= halves
    squares -= halves[:, None]
    return np.maximum(-2 * squareform(squares, checks=False), 0, dtype=np.float64)


def graph_of(indices: np.ndarray, squares: np.ndarray) -> sparse.csr_array:
    """The `neighbour_graph` on which a tree rests."""
    count = min(NEIGHBOURS, max(4, len(indices) // 6))  # or a few pictures would all be neighbours
    return neighbour_graph(indices[:, :count], squares[:, :count])


def neighbour_graph(indices: np.ndarray, squares: np.ndarray) -> sparse.csr_array:
    """A symmetric graph to which each picture gives a weight of 1, most of it to its nearest neighbours."""
    count, k = indices.shape
    if k == 0:
        return sparse.csr_array((count, count))
    beyond = np.sqrt(squares) - np.sqrt(squares.min(axis=1, keepdims=True))
    low, high = np.zeros((count, 1)), 4 * beyond.max(axis=1, keepdims=True) + 1e-12
    for _ in range(16):  # the width at which the neighbours add up to log2(k) times the nearest
        width = (low + high) / 2
        weights = np.exp(-beyond / width)
        wide = weights.sum(axis=1, keepdims=True) > np.log2(k + 1)
        low, high = np.where(wide, low, width), np.where(wide, width, high)
    # A small, tight group draws the edges of strangers, whom it would not count among its own neighbours.
    weights *= np.minimum(_STRANGER * (squares.max(axis=1)[indices] + 1e-6) / (squares + 1e-6), 1) ** 4
    weights /= weights.sum(axis=1, keepdims=True) + 1e-300
    given = sparse.csr_array((weights.ravel() + 1e-9, indices.ravel(), np.arange(count + 1) * k), shape=(count, count))
    return (given + given.T).tocsr()


def smooth(vectors: np.ndarray, graph: sparse.csr_array, steps: int, jobs: int = 1) -> np.ndarray:
    """Move each row half way to the mean of its neighbours, `steps` times."""
    degrees = graph.sum(axis=1)
    stays = sparse.diags_array(np.where(degrees > 0, 0.5, 1))
    walk = (sparse.diags_array(0.5 / np.maximum(degrees, 1e-12)) @ graph + stays).astype(vectors.dtype).tocsr()
    for _ in range(steps):
        vectors = _product(walk, vectors, jobs)
    return vectors


def _product(matrix: sparse.csr_array, vectors: np.ndarray, jobs: int) -> np.ndarray:
    return by_rows(lambda part: matrix[part] @ vectors, len(vectors), 8192, jobs)
