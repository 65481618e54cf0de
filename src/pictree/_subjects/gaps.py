"""A split has to earn its place on the pictures' own vectors, which no neighbour has touched.

Smoothing over neighbours makes clumps out of pure noise, and any grouping slices a cloud. So clumps are merged until
there is a gap between all that are left, and what then stands alone is asked whether it is just a cloud.
"""

import heapq
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pictree._core.neighbours import groups_of, nearest
from pictree._core.space import spread_rows, unit_rows
from pictree._core.threads import in_order
from pictree._subjects.metric import membership
from pictree._subjects.observed import Observed

_GAP = 3.25  # standard deviations; the two halves of a Normal cloud are 2.65 apart
_FEW = 18  # pictures; a smaller group's gaps are doubted by the share of its edges that leave it
_TAIL = 2.3  # standard deviations: the gap that is asked for allows for a tail this far out
_PARTNERS = 3  # the most closely linked groups with which each is compared
_GAP_SAMPLE = 128
_ISLAND = 0.6  # the share of its edges that a group on its own keeps inside
_CLOUD_SAMPLE = 600
_LUCKY_GAP = 4.5  # standard deviations more, over the root of the pictures on the smaller side
_CLOSER = 0.25  # standard deviations, by which neighbours may be more alike than in a Normal cloud
_BY_CHANCE = 2.6  # and more, over the root of the pictures


def without_clouds(clump: np.ndarray, zone: np.ndarray, observed: Observed, seed: int, jobs: int) -> np.ndarray:
    """`clump`, with one clump for each set of them that stands alone and in which nothing is worth telling apart.

    Those that blend into their surroundings stay: there, clumps are the only handle on a crowded region.
    """
    group, edges = gapless_groups(clump, zone, observed, _GAP, doubting=True), observed.graph.tocoo()
    inside = np.bincount(group[edges.row], edges.data * (group[edges.row] == group[edges.col]), len(zone))
    is_island = inside >= _ISLAND * np.bincount(group[edges.row], edges.data, len(zone))
    asked = [pictures for label, pictures in groups_of(group) if is_island[label] and np.ptp(clump[pictures])]

    def is_cloud(pictures: np.ndarray) -> bool:
        rng = np.random.default_rng([seed, pictures[0]])
        sample = rng.permutation(pictures)[:_CLOUD_SAMPLE]
        return not _has_halves(observed.points[sample]) and _is_like_normal(observed.descriptors[sample], rng)

    clouds = [group[pictures[0]] for pictures in compress(asked, in_order(is_cloud, asked, jobs))]
    return np.where(np.isin(group, clouds), group, clump)


def _has_halves(points: np.ndarray) -> bool:
    """Whether there is a gap along their main direction, which merging may have bridged by way of a mixed clump."""
    centred, count = points - points.mean(axis=0), len(points)
    along = centred @ centred[0]
    for _ in range(12):
        along = centred @ unit_rows(along @ centred)
    along, below = np.sort(along), np.arange(1, count)
    apart = -np.cumsum(along)[:-1] * count / (below * (count - below))  # the means on the two sides of each place
    between = apart**2 * below * (count - below) / count
    best = between.argmax()
    deviation = np.sqrt(max(along @ along - between[best], 0) / count)
    return bool(apart[best] > (_GAP + _LUCKY_GAP / np.sqrt(min(below[best], count - below[best]))) * deviation)


def _is_like_normal(descriptors: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether neighbours are no more alike than they would be in a Normal cloud with the same covariance.

    Many groups that touch, or a curved sheet, have no gaps but fail this. It takes the descriptors as they were given,
    since the learned measure makes slight clumps of its own. Turning the phases of a Fourier transform across the rows
    mixes them into such a cloud, and leaves their covariance exactly as it was.
    """
    rows = descriptors.astype(np.float32)
    rows -= rows[np.abs(rows).max(axis=1).argsort()[: len(rows) * 19 // 20]].mean(axis=0)  # without any wild ones
    lengths = np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-30)
    rows /= np.maximum(lengths, np.quantile(lengths, 0.95, method="lower"))
    rows -= rows.mean(axis=0)
    waves = np.fft.rfft(rows, axis=0)
    waves *= np.exp(2j * np.pi * rng.random((len(waves), 1)))
    own, normal = (
        nearest(unit_rows(points), 3, 1)[1].mean(axis=1) for points in (rows, np.fft.irfft(waves, len(rows), axis=0))
    )
    return bool(own.mean() - normal.mean() <= (_CLOSER + _BY_CHANCE / np.sqrt(len(rows))) * normal.std() + 1e-6)


class _Sample(NamedTuple):
    """Some pictures of a group."""

    size: int  # of the whole group
    points: np.ndarray
    centre: np.ndarray
    at_home: np.ndarray  # each one's squared distance from the centre of the others, less its squared length

    @classmethod
    def of(cls, points: np.ndarray, pictures: np.ndarray) -> "_Sample":
        own = points[pictures[spread_rows(len(pictures), _GAP_SAMPLE)]]
        centre = own.mean(axis=0)
        offsets = (own - centre) * np.float32(len(own) / max(len(own) - 1, 1))
        return cls(len(pictures), own, centre, np.einsum("ij,ij->i", offsets - own, offsets + own))

    def gap(self, other: "_Sample") -> float:
        """The distance between the groups, in standard deviations along it, with each picture left out of its own.

        What a small group gains by being cut from the far tail of a large one is taken off.
        """
        means, squares = 0.0, 1e-30
        for own, rest in ((self, other), (other, self)):
            margins = rest.centre @ rest.centre - 2 * (own.points @ rest.centre) - own.at_home
            mean = margins.sum() / len(margins)
            means, squares = means + mean, squares + (margins - mean) @ (margins - mean)
        tail = np.sqrt(2 * np.log((self.size + other.size) / min(self.size, other.size)))
        return float(means / np.sqrt(squares / max(len(self.points) + len(other.points) - 2, 1)) - max(tail - _TAIL, 0))


class _Group(NamedTuple):
    pictures: np.ndarray
    samples: list[_Sample]  # of all; then, since those without words lie between any two sets of words, of the others

    @classmethod
    def of(cls, pictures: np.ndarray, observed: Observed) -> "_Group":
        worded = pictures[observed.has_words[pictures]]
        parts = [pictures, worded] if len(worded) >= 4 else [pictures]
        return cls(pictures, [_Sample.of(observed.points, part) for part in parts])


def gapless_groups(
    leaf: np.ndarray, zone: np.ndarray, observed: Observed, least: float, doubting: bool = False
) -> np.ndarray:
    """Merge linked leaves of one `zone`, the least separated first, until all stand `least` standard deviations apart.

    `zone` has a row for each leaf. Returns each picture's leaf, where the larger of two takes the other in.
    Among many dimensions a few pictures of any cloud seem to stand apart, but their neighbours lie elsewhere, and
    `doubting` allows for that.
    """
    groups = {label: _Group.of(pictures, observed) for label, pictures in groups_of(leaf)}
    belongs = membership(leaf)
    between = sparse.coo_array(belongs @ observed.graph @ belongs.T)
    touching: dict[int, dict[int, float]] = {label: {} for label in groups}
    for one, other, weight in zip(between.row.tolist(), between.col.tolist(), between.data.tolist(), strict=True):
        if one != other and zone[one] == zone[other]:
            touching[one][other] = weight
    volume = between.sum(axis=1)
    leaving = volume - between.diagonal()
    pairs: list[tuple[float, int, int, int]] = []
    measured: set[tuple[int, int, int]] = set()

    def size_of(one: int, other: int) -> int:
        return len(groups[one].pictures) + len(groups[other].pictures)

    def doubt(one: int) -> float:
        size = len(groups[one].pictures)
        return float(leaving[one] / volume[one] * min(_FEW / size, 1) + 1 / size)

    def offer(one: int) -> None:
        for other in heapq.nlargest(_PARTNERS, touching[one], key=touching[one].__getitem__):
            if (pair := (min(one, other), max(one, other), size_of(one, other))) not in measured:
                measured.add(pair)
                gap = max(map(_Sample.gap, groups[one].samples, groups[other].samples))
                gap *= 1 - doubting * max(doubt(one), doubt(other))
                if gap < least:
                    heapq.heappush(pairs, (gap, *pair))

    def merge(small: int, large: int) -> None:
        groups[large] = _Group.of(np.concatenate([groups[large].pictures, groups.pop(small).pictures]), observed)
        volume[large] += volume[small]
        leaving[large] += leaving[small] - 2 * touching[large][small]
        for third, weight in touching.pop(small).items():
            del touching[third][small]
            if third != large:
                touching[large][third] = touching[third][large] = touching[large].get(third, 0.0) + weight
        offer(large)

    count = 0
    while count != len(groups):
        count = len(groups)
        for label in groups:
            offer(label)
        while pairs:
            _, one, other, size = heapq.heappop(pairs)
            if one in groups and other in groups and size_of(one, other) == size:
                merge(*sorted((one, other), key=lambda label: len(groups[label].pictures)))
    merged = leaf.copy()
    for label, group in groups.items():
        merged[group.pictures] = label
    return merged
