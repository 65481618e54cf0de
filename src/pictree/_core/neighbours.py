"""Nearest neighbours among unit vectors: exact while that is quick, then within the nearest cells of a k-means.

Both are matrix products on fixed blocks, so they use every core and still give one result. A graph index can be built
the same way twice only on one thread, and that takes three times as long as these on one.
"""

import numpy as np
from scipy import sparse

from pictree._core.space import spread_rows, unit_rows
from pictree._core.threads import blocks, in_order, serial_blas

EXACT_PAIRS = 10**8
_EXACT_QUERIES = 4096  # making the cells costs about as much as this many exact queries
_BLOCK_PAIRS = 1 << 20
_FOLD = 16
_CELL = 0.5  # rows in a cell, times the root of all rows
_PROBES = 16  # cells in which a query looks
_QUERIES = 1 << 16  # searched together


def nearest(vectors: np.ndarray, k: int, jobs: int, queries: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the indices of up to `k` rows of `vectors`, nearest first, and their cosines.

    Without `queries` the rows are their own queries, and none is its own neighbour.
    """
    own = queries is None
    queries = vectors if queries is None else queries
    found = min(k + own, len(vectors))
    if found == 0 or len(queries) == 0:
        return np.empty((len(queries), 0), np.int32), np.empty((len(queries), 0), np.float32)
    exact = min(len(queries), len(vectors)) <= _EXACT_QUERIES or len(queries) * len(vectors) <= EXACT_PAIRS
    with serial_blas():
        indices, cosines = (_exact if exact else _approximate)(vectors, queries, found, jobs)
    if own:
        itself = indices == np.arange(len(indices))[:, None]
        itself[~itself.any(axis=1), -1] = True
        shape = len(indices), found - 1
        indices, cosines = indices[~itself].reshape(shape), cosines[~itself].reshape(shape)
    return indices.astype(np.int32, copy=False), cosines.astype(np.float32, copy=False)


def _exact(vectors: np.ndarray, queries: np.ndarray, k: int, jobs: int) -> tuple[np.ndarray, np.ndarray]:
    def search(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        return _highest(queries[rows] @ vectors.T, k)

    parts = blocks(len(queries), max(128, _BLOCK_PAIRS // len(vectors)))
    indices, cosines = zip(*in_order(search, parts, jobs if len(parts) > 1 else 1), strict=True)
    return np.concatenate(indices), np.concatenate(cosines)


def _highest(values: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns of each row's `k` highest values, highest first, and those values."""
    rows, width = values.shape
    if k == 1:
        return values.argmax(axis=1)[:, None].astype(np.int32), values.max(axis=1, keepdims=True)
    columns, step = np.broadcast_to(np.arange(width, dtype=np.int32), values.shape), width // _FOLD
    if step > 3 * k:  # they lie in the k sets of columns with the highest maxima, which are far quicker to find
        sets = np.argpartition(values[:, : step * _FOLD].reshape(rows, _FOLD, step).max(axis=1), -k, axis=1)[:, -k:]
        within = sets[:, :, None].astype(np.int32) + np.arange(0, step * _FOLD, step, dtype=np.int32)
        columns = np.hstack([within.reshape(rows, k * _FOLD), columns[:, step * _FOLD :]])
        values = np.take_along_axis(values, columns, axis=1)
    best = np.argpartition(values, -k, axis=1)[:, -k:]
    columns, values = np.take_along_axis(columns, best, axis=1), np.take_along_axis(values, best, axis=1)
    order = np.lexsort((columns, -values))
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(values, order, axis=1)


def _approximate(vectors: np.ndarray, queries: np.ndarray, k: int, jobs: int) -> tuple[np.ndarray, np.ndarray]:
    cells = round(np.sqrt(len(vectors)) / _CELL)
    centres = spherical_k_means(vectors[spread_rows(len(vectors), 24 * cells)], cells, 4, jobs)
    probed = _exact(centres, queries, min(_PROBES, cells), jobs)[0]
    home = probed[:, 0] if queries is vectors else _exact(centres, vectors, 1, jobs)[0][:, 0]
    members = dict(groups_of(home))
    indices, cosines = np.empty((len(queries), k), np.int32), np.empty((len(queries), k), np.float32)

    def search(rows: np.ndarray) -> None:
        indices[rows], cosines[rows] = _in_cells(vectors, members, queries[rows], probed[rows], k)

    # Queries that lie together look in the same cells, which makes for large products.
    order = np.argsort(probed[:, 0], kind="stable")
    list(in_order(search, [order[part] for part in blocks(len(order), min(_QUERIES, -(-len(order) // 8)))], jobs))
    if len(short := np.flatnonzero(indices[:, -1] < 0)):
        indices[short], cosines[short] = _exact(vectors, queries[short], k, jobs)
    return indices, cosines


def _in_cells(
    vectors: np.ndarray, members: dict[int, np.ndarray], queries: np.ndarray, probed: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The best of the cells that each query has `probed`, padded with -1."""
    indices, cosines = np.full((len(queries), k), -1, np.int32), np.full((len(queries), k), -np.inf, np.float32)
    for cells in (probed[:, :1], probed[:, 1:]):  # what the nearest cell holds spares most of the sorting in the others
        for cell, asking in groups_of(cells.ravel()):
            if cell not in members:
                continue
            own = vectors[members[cell]]
            for part in blocks(len(asking), max(16, _BLOCK_PAIRS // len(own))):
                rows = asking[part] // cells.shape[1]
                found = queries[rows] @ own.T
                better = np.flatnonzero(found.max(axis=1) > cosines[rows, -1])
                rows = rows[better]
                best, cosines[rows] = _highest(np.hstack([cosines[rows], found[better]]), k)
                earlier = np.take_along_axis(indices[rows], np.minimum(best, k - 1), axis=1)
                indices[rows] = np.where(best < k, earlier, members[cell][np.maximum(best - k, 0)])
    return indices, cosines


def groups_of(labels: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each label that occurs, with its places."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    return list(zip(found.tolist(), np.split(order, starts[1:]), strict=False))


def cells_of(units: np.ndarray, count: int, jobs: int) -> np.ndarray:
    """For each row, one of up to `count` cells of rows that lie together."""
    centres = spherical_k_means(units[spread_rows(len(units), 24 * count)], count, 4, jobs)
    return _exact(centres, units, 1, jobs)[0][:, 0]


def spherical_k_means(units: np.ndarray, count: int, rounds: int, jobs: int) -> np.ndarray:
    """Up to `count` centres of length 1, started from evenly spaced rows."""
    centres, rows = units[spread_rows(len(units), count)], np.arange(len(units))
    for _ in range(rounds):
        chosen = _exact(centres, units, 1, jobs)[0][:, 0]
        belongs = sparse.csr_array((np.ones(len(units), units.dtype), (chosen, rows)), (len(centres), len(units)))
        centres = unit_rows(belongs @ units + 1e-6 * centres)  # which keeps one that no row chooses
    return centres
