"""Merge leaves that have no gap between them.

The target takes noise to be the same in all directions, so it slices a group that is long in some direction. Slices of
one bell-shaped cloud lie about 2.7 of their own standard deviations apart, and slices of an even one 3.5.
"""

import heapq

import numpy as np
from scipy import sparse

from pictree._geometry.space import spread_rows
from pictree._tree.shape.target import Shape, tidy

P = dict(gap=3.3)
_PARTNERS = 3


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


def merge_gapless(shape: Shape, vectors: np.ndarray, ties: sparse.csr_array) -> Shape:
    """Merge neighbouring leaves, the least separated first, until all stand apart. The smaller joins the larger."""
    nodes, pictures = len(shape.parent), len(shape.leaf)
    belongs = sparse.csr_array((np.ones(pictures), (shape.leaf, np.arange(pictures))), shape=(nodes, pictures))
    between = (belongs @ ties @ belongs.T).tolil()
    members = {leaf: belongs.indices[belongs.indptr[leaf] : belongs.indptr[leaf + 1]] for leaf in np.unique(shape.leaf)}
    touching = {leaf: dict(zip(between.rows[leaf], between.data[leaf], strict=True)) for leaf in members}
    for leaf in members:
        touching[leaf].pop(leaf, None)
    pairs: list[tuple[float, int, int, int]] = []

    def offer(leaf: int) -> None:
        for other in heapq.nlargest(_PARTNERS, touching[leaf], key=touching[leaf].__getitem__):
            offer_pair(leaf, other)

    def offer_pair(leaf: int, other: int) -> None:
        size = len(members[leaf]) + len(members[other])
        stride = size // 400 + 1
        gap = separation(
            *(
                vectors[side[spread_rows(len(side), max(len(side) // stride, 8))]]
                for side in (members[leaf], members[other])
            )
        )
        if gap < P["gap"]:
            heapq.heappush(pairs, (gap, leaf, other, size))

    merged = True
    while merged:
        merged = False
        for leaf in members:
            offer(leaf)
        while pairs:
            _, large, small, size = heapq.heappop(pairs)
            if large not in members or small not in members or len(members[large]) + len(members[small]) != size:
                continue
            if len(members[large]) < len(members[small]):
                large, small = small, large
            members[large] = np.concatenate([members[large], members.pop(small)])
            for other, weight in touching.pop(small).items():
                del touching[other][small]
                if other != large:
                    touching[large][other] = touching[other][large] = touching[large].get(other, 0.0) + weight
            offer(large)
            merged = True
    leaf_of = shape.leaf.copy()
    for leaf, found in members.items():
        leaf_of[found] = leaf
    return tidy(shape.parent, leaf_of)
