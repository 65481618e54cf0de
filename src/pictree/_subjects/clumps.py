"""Clumps: small groups of pictures that are surely of one kind, from which the leaves are made."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from pictree._core.neighbours import cells_of, groups_of
from pictree._core.threads import by_rows, in_order
from pictree._subjects.constraints import Zones
from pictree._subjects.metric import centres_of, lifted, membership, pair_squares
from pictree._subjects.observed import Observed
from pictree._subjects.settings import Detail

_WHOLE = 2500  # pictures; linkage is quadratic, so more are first divided into cells
_CELL = 400  # pictures in a cell, on average
_FEW_CLUMPS = 40  # up to this many, clumps are as small as they may be; beyond, twice that
_COUNTED_DIMENSIONS = 64  # a descriptor's dimensions are far from independent, so they count as this many at most
_SMOOTHED_NOISE = 0.7  # the share of a picture's noise that is taken to outlast the smoothing
_EDGE = 2.0  # nats, for an edge of weight 1 that stays inside a clump
_FORBIDDEN = 1e9  # nats


def first_clumps(smoothed: np.ndarray, zone: np.ndarray, detail: Detail, jobs: int, whole: int = _WHOLE) -> np.ndarray:
    """Each picture's clump, by Ward's linkage within each zone and cell, cut at one height."""
    count = len(smoothed)
    cell = cells_of(lifted(smoothed)[0], count // _CELL, jobs) if count > whole else np.zeros(count, np.int64)
    cells = [
        part for _, rows in groups_of(zone * count + cell) for part in np.array_split(rows, -(-len(rows) // _WHOLE))
    ]
    linked = [rows for rows in cells if len(rows) > 1]
    merges = list(in_order(lambda rows: linkage(np.sqrt(pair_squares(smoothed[rows])), "ward"), linked, jobs))
    heights = np.sort(np.concatenate([[0], *(own[:, 2] for own in merges)]))[::-1]
    wanted = min(max(count // (2 * detail.min_leaf), min(count // detail.min_leaf, _FEW_CLUMPS)), detail.most_clumps)
    height = heights[max(wanted - len(cells), 0)]
    clump = np.arange(count)
    for rows, own in zip(linked, merges, strict=True):
        clump[rows] = rows[_cut(own, height, detail.min_leaf)]
    return np.unique(clump, return_inverse=True)[1]


def _cut(merges: np.ndarray, height: float, least: int) -> list[int]:
    """Each row's group, from 0, once the `merges` above `height` are undone that leave `least` rows on both sides."""
    rows, groups = len(merges) + 1, 0
    sizes, group = [1] * rows + merges[:, 3].tolist(), [0] * (2 * rows - 1)
    for cluster, (one, other, own_height, _) in reversed(list(enumerate(merges.tolist(), rows))):
        small, large = sorted((int(one), int(other)), key=sizes.__getitem__)
        group[small] = group[large] = group[cluster]
        if own_height > height and sizes[small] >= least:
            group[small] = groups = groups + 1
    return group[:rows]


def moved(
    clump: np.ndarray, observed: Observed, zones: Zones, min_leaf: int, jobs: int, rows: np.ndarray | None = None
) -> np.ndarray:
    """For each picture, or those in `rows`, the best of its own and its neighbours' clumps, once it is taken out.

    A clump is the better the nearer its centre, the larger it is, and the more of the picture's edges it holds. One
    that is too small is left if there is any other.
    """
    points, belongs, sizes = observed.smoothed, membership(clump), np.bincount(clump)
    centres, zone = centres_of(points, clump, len(sizes)), zones.of_groups(clump)
    is_small = (sizes < min_leaf) & (belongs @ zones.is_pinned == 0)
    usual = max(float(np.median(observed.spacing)), 1e-6)
    noise = _SMOOTHED_NOISE * np.clip(observed.spacing, usual / 3, usual * 3)
    precision = min(points.shape[1], _COUNTED_DIMENSIONS) / noise
    rows = np.arange(len(clump)) if rows is None else rows
    edges = (observed.graph[rows] @ belongs.T + 1e-9 * belongs.T.tocsr()[rows]).tocsr()

    def best(part: slice) -> np.ndarray:
        starts = edges.indptr[part.start : part.stop + 1]
        picture, to = np.repeat(rows[part], np.diff(starts)), edges.indices[starts[0] : starts[-1]]
        others = sizes[to] - (clump[picture] == to)
        offsets = centres[to]
        offsets -= points[picture]
        squares = np.einsum("ij,ij->i", offsets, offsets) * np.square(sizes[to] / np.maximum(others, 1))
        worth = _EDGE * edges.data[starts[0] : starts[-1]] + np.log(others + 1e-9)
        worth -= precision[picture] * squares * others / (others + 1)
        worth -= _FORBIDDEN * (is_small[to] + 2 * (zones.is_pinned[picture] & (zone[to] != zones.zone[picture])))
        return to[np.lexsort((-worth, picture))][starts[:-1] - starts[0]]

    return by_rows(best, len(rows), 256, jobs)


def settled(clump: np.ndarray, observed: Observed, zones: Zones, min_leaf: int, jobs: int) -> np.ndarray:
    """`clump` without the clumps that the last moves have left too small."""
    clump, rows = clump.copy(), np.flatnonzero(np.bincount(clump)[clump] < min_leaf)
    clump[rows] = moved(clump, observed, zones, min_leaf, jobs, rows)
    return clump


@dataclass
class ClumpSweeps:
    """A `driver.Chain` in which every picture moves to its best clump at once. Nothing in it is random."""

    observed: Observed
    zones: Zones
    detail: Detail
    jobs: int

    def start(self) -> None:
        self.clump = first_clumps(self.observed.smoothed, self.zones.zone, self.detail, self.jobs)

    def step(self, sweep: int) -> dict[str, float]:
        before, self.clump = self.clump, moved(self.clump, self.observed, self.zones, self.detail.min_leaf, self.jobs)
        points, sizes = self.observed.smoothed, np.bincount(self.clump)
        between = sizes @ np.square(centres_of(points, self.clump, len(sizes))).sum(axis=1)
        variance = max((np.einsum("ij,ij->i", points, points).sum(dtype=float) - between) / points.size, 1e-12)
        return {
            "log_likelihood": -points.size / 2 * np.log(2 * np.pi * np.e * variance),  # of Normal clumps of one spread
            "nodes": np.count_nonzero(sizes),
            "moved": float(np.mean(self.clump != before)),
        }

    def state(self) -> dict[str, np.ndarray]:
        return {"clump": self.clump}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.clump = np.array(state["clump"])
