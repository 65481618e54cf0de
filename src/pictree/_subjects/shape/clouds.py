"""Whether some pictures are just a cloud, in which a search would find groups although there are none."""

import numpy as np
from scipy import sparse

from pictree._core.neighbours import nearest
from pictree._core.space import principal_axes, spread_rows, unit_rows
from pictree._subjects.observed import Observed

_EDGE = 1.2  # the margin on the Marchenko-Pastur edge
_ISLAND = 0.85  # the share of its edges that an island keeps inside
_FEW_DIRECTIONS = 20  # with more, a small island's leaves differ by more than a gap can show
_CLOUD = 0.78  # Normal and uniform clouds have a closeness near 1, and large sheets of real pictures one below 0.7
_CLUMPED = 1.35  # times the triangles of shuffled data; clouds have 0.7 to 1.2


def is_round(points: np.ndarray) -> bool:
    """Whether no direction has more variance than round noise would give it."""
    if points.shape[1] < 8:  # too few for one direction to stand out
        return False
    centred = points.astype(np.float64)
    centred -= centred.mean(axis=0)
    rows, columns = centred.shape
    sums = np.linalg.eigvalsh(centred @ centred.T if rows < columns else centred.T @ centred)
    edge = sums.sum() / columns * (1 + np.sqrt(columns / max(rows - 1, 1))) ** 2
    return bool(sums[-1] <= _EDGE * edge)


def is_cloud(pictures: np.ndarray, vectors: np.ndarray, observed: Observed) -> bool:
    """Whether pictures with no gap among them are a plain cloud on their own, in which nothing is worth telling apart.

    Those that blend into their surroundings are not: there, leaves are the only handle on a crowded region. Nor is a
    large curved sheet.
    """
    leaving = observed.graph[pictures]
    if leaving[:, pictures].sum() < _ISLAND * leaving.sum() or has_clumps(observed.descriptors, pictures):
        return False
    points = vectors[pictures[spread_rows(len(pictures), 1000)]]
    if is_round(points):
        return True
    is_simple = 2 * len(pictures) > len(vectors) or _directions(points) < _FEW_DIRECTIONS
    return is_simple and (len(pictures) < 200 or _closeness(points) > _CLOUD)


def _closeness(points: np.ndarray) -> float:
    """The usual squared distance to the nearest other point, over that in a Normal cloud of the same covariance."""
    centred = points.astype(np.float64)
    centred -= centred.mean(axis=0)
    deviations = np.sqrt(principal_axes(centred, centred.shape[1])[1])
    normal = np.random.default_rng(0).standard_normal((len(centred), len(deviations))) * deviations

    def usual(cloud: np.ndarray) -> float:
        products = cloud @ cloud.T
        squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
        return float(np.median(np.partition(squares, 1, axis=1)[:, 1]))

    return usual(centred) / (usual(normal) + 1e-300)


def _directions(points: np.ndarray) -> float:
    """How many directions of equal variance the points' variation amounts to."""
    centred = points[spread_rows(len(points), 300)].astype(np.float64)
    centred -= centred.mean(axis=0)
    products = centred @ centred.T
    total = products.trace()
    np.fill_diagonal(products, 0)  # lengths would count as shared directions when the points are few
    return float(total**2 / (np.square(products).sum() + 1e-300))


def has_clumps(descriptors: np.ndarray, pictures: np.ndarray) -> bool:
    """Whether neighbours share more neighbours than they do once each principal component has been shuffled.

    Many groups that touch can be round and gapless as a whole. This takes the descriptors as they were given, since
    the learned metric makes slight clumps of its own.
    """
    if len(pictures) < 100:
        return False
    centred = descriptors[pictures[spread_rows(len(pictures), 600)]].astype(np.float64)
    centred -= np.median(centred, axis=0)
    centred = unit_rows(centred)
    centred -= centred.mean(axis=0)
    scores = centred @ principal_axes(centred, 128)[0]
    if scores.shape[1] < 8:  # among few dimensions the gaps show it
        return False
    return _triangles(scores) > _CLUMPED * _triangles(np.random.default_rng(0).permuted(scores, axis=0))


def _triangles(points: np.ndarray) -> float:
    """The share of the paths of two steps in the neighbour graph whose ends are neighbours too."""
    indices = nearest(unit_rows(points), 10, 1)[0]
    graph = sparse.csr_array(
        (np.ones(indices.size), indices.ravel(), np.arange(len(points) + 1) * 10), (len(points),) * 2
    )
    graph = graph.maximum(graph.T)
    paths = graph @ graph
    return float(paths.multiply(graph).sum() / paths.sum())
