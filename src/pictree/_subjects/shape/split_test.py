"""A split has to earn its place on the pictures' own vectors, which no neighbour has touched.

Smoothing over neighbours makes clumps out of pure noise, and the target, which takes noise to be the same in all
directions, slices a group that is long in one. There is a test for each.
"""

import heapq

import numpy as np
from scipy import sparse

from pictree._core.space import spread_rows
from pictree._records.shape import Shape, tidy
from pictree._subjects.observed import Observed
from pictree._subjects.shape.clouds import has_clumps, is_round
from pictree._subjects.subjects import edge_shares

_GAP = 3.3  # standard deviations; the two halves of one Normal are 2.65 apart, and those of a uniform 3.46
_APART = 0.6  # the least such share of a rare group, which may be too small to hold all its neighbours
_TAIL = 2.3  # standard deviations: the gap that is asked for allows for a tail this far out
_RARE_GAP = 4.3  # a few strays from the large group, which the chain tends to leave in a rare one, narrow its gap
_PARTNERS = 3
_GAP_SAMPLE = 160


def collapse_round(shape: Shape, points: np.ndarray, observed: Observed, zones: np.ndarray) -> Shape:
    """Make a leaf of each node whose descriptors are round, unless the other channels tell its children apart.

    A rare group hardly shows in the variance of a large node, so those that stand apart from the rest are spared.
    """
    paths, depths, members = shape.paths(), shape.depths(), shape.members()
    children, leaf = shape.children(), shape.leaf.copy()
    inside, volume = edge_shares(shape, observed.graph)
    descriptors, others = np.hsplit(points, [observed.vectors.shape[1] if observed.descriptor else 0])
    pending = [0]
    for node in pending:
        pictures = members[node]
        if not children[node] or not (
            np.ptp(zones[pictures]) == 0
            and _gain(others[pictures], paths[leaf[pictures], depths[node] + 1]) < 0.5
            and is_round(descriptors[pictures[spread_rows(len(pictures), 1000)]])
            and not has_clumps(observed.descriptors, pictures)
        ):
            pending += children[node]
            continue
        below, merged = list(children[node]), []
        for part in below:
            is_rare_island = inside[part] >= _APART * volume[part] and 2 * len(members[part]) < len(pictures)
            if is_rare_island and _gap(descriptors, members[part], np.setdiff1d(pictures, members[part])) > _RARE_GAP:
                pending.append(part)
            else:
                below += children[part]
                merged += [] if children[part] else [part]
        for part in merged:
            leaf[members[part]] = merged[0]
    return tidy(shape.parent, leaf)


def _gain(points: np.ndarray, groups: np.ndarray) -> float:
    """In nats a picture, of giving each group its own mean."""
    centre = points.mean(axis=0)
    parts = (points[groups == group] for group in np.unique(groups))
    return sum(len(part) * float(np.square(part.mean(axis=0) - centre).sum()) for part in parts) / (2 * len(points))


def separation(one: np.ndarray, other: np.ndarray) -> float:
    """The distance between two groups' means in standard deviations along it, each row left out of its own group."""
    sides = []
    for own, rest in ((one, other), (other, one)):
        own_mean, rest_mean = own.mean(axis=0), rest.mean(axis=0)
        centred = own - (own_mean + rest_mean) / 2
        towards = own_mean - rest_mean - (own - own_mean) / max(len(own) - 1, 1)
        sides.append(np.einsum("ij,ij->i", centred + (own - own_mean) / (2 * max(len(own) - 1, 1)), towards))
    variance = sum(side.var() * len(side) for side in sides) / max(len(one) + len(other) - 2, 1)
    return float((sides[0].mean() + sides[1].mean()) / np.sqrt(variance + 1e-30))


def _gap(vectors: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """The separation of two sets of rows, less what a small one gains by being cut from the far tail of a large one."""
    tail = np.sqrt(2 * np.log((len(one) + len(other)) / min(len(one), len(other))))
    found = separation(*(vectors[side[spread_rows(len(side), _GAP_SAMPLE)]] for side in (one, other)))
    return found - max(0.0, tail - _TAIL)


def _gap_with_words(vectors: np.ndarray, one: np.ndarray, other: np.ndarray, has_words: np.ndarray) -> float:
    """Pictures without words lie between any two sets of words, so those with words are also tried alone."""
    worded = one[has_words[one]], other[has_words[other]]
    is_mixed = min(map(len, worded)) >= 4 and sum(map(len, worded)) < len(one) + len(other)
    return max(_gap(vectors, one, other), _gap(vectors, *worded) if is_mixed else -np.inf)


def gapless_groups(
    shape: Shape, vectors: np.ndarray, graph: sparse.csr_array, has_words: np.ndarray, least: float = _GAP
) -> list[np.ndarray]:
    """Merge neighbouring leaves, the least separated first, until all stand `least` standard deviations apart.

    Returns the pictures of each set of leaves that has merged, those of the leaf that took the others in first.
    """
    nodes, pictures = len(shape.parent), len(shape.leaf)
    belongs = sparse.csr_array((np.ones(pictures), (shape.leaf, np.arange(pictures))), shape=(nodes, pictures))
    between = (belongs @ graph @ belongs.T).tolil()
    leaves = np.unique(shape.leaf).tolist()
    members = {leaf: belongs.indices[belongs.indptr[leaf] : belongs.indptr[leaf + 1]] for leaf in leaves}
    touching = {leaf: dict(zip(between.rows[leaf], between.data[leaf], strict=True)) for leaf in leaves}
    for leaf in leaves:
        touching[leaf].pop(leaf, None)
    # A large leaf is measured again only once it has grown by a tenth, which keeps the work linear.
    grown = {leaf: pictures.tolist() for leaf, pictures in members.items()}
    pairs: list[tuple[float, int, int, int]] = []
    measured: set[tuple[int, int, int]] = set()

    def offer(leaf: int) -> None:
        for other in heapq.nlargest(_PARTNERS, touching[leaf], key=touching[leaf].__getitem__):
            pair = min(leaf, other), max(leaf, other), len(members[leaf]) + len(members[other])
            if pair not in measured:
                measured.add(pair)
                if (gap := _gap_with_words(vectors, members[leaf], members[other], has_words)) < least:
                    heapq.heappush(pairs, (gap, *pair))

    count = 0
    while count != len(members):
        count = len(members)
        for leaf in members:
            offer(leaf)
        while pairs:
            _, one, other, size = heapq.heappop(pairs)
            if one in members and other in members and len(members[one]) + len(members[other]) == size:
                small, large = sorted((one, other), key=lambda leaf: len(members[leaf]))
                grown[large] += grown.pop(small)
                del members[small]
                for third, weight in touching.pop(small).items():
                    del touching[third][small]
                    if third != large:
                        touching[large][third] = touching[third][large] = touching[large].get(third, 0.0) + weight
                if len(grown[large]) > 1.1 * len(members[large]) or len(grown[large]) < 500:
                    members[large] = np.array(grown[large])
                    offer(large)
    return [np.array(pictures) for leaf, pictures in grown.items() if shape.leaf[pictures[-1]] != leaf]
