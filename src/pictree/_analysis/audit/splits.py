"""Splits: what one of them lacks, and a new one without leaks."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pictree._io.datasets.folders import SPLITS

_FEWEST = 5
_BY_CHANCE = 0.02  # that a random split would have none of a group, below which that is told


class Gap(NamedTuple):
    group: int
    split: str  # that has none of it
    expected: float  # pictures, at the split's share
    rows: list[int]


def gaps(ranks: np.ndarray, groups: np.ndarray) -> Iterator[Gap]:
    """The groups, numbered from 0 or -1 for none, of which a split has no picture although it should have some."""
    known = (ranks >= 0) & (groups >= 0)
    if not known.any():
        return
    counts = np.zeros((groups.max() + 1, len(SPLITS)), np.int64)
    np.add.at(counts, (groups[known], ranks[known]), 1)
    sizes, shares = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / known.sum()
    lacking = (counts == 0) & (sizes >= _FEWEST) & ((1 - shares) ** sizes < _BY_CHANCE)
    for group, split in np.argwhere(lacking).tolist():
        rows = np.flatnonzero(known & (groups == group)).tolist()
        yield Gap(group, SPLITS[split], len(rows) * float(shares[split]), rows)


def new_split(family: np.ndarray, strata: np.ndarray, shares: Mapping[str, float], seed: int) -> list[str]:
    """A split for each picture. A family stays together, and each stratum is shared out as evenly as that allows."""
    _, first, inverse, sizes = np.unique(family, return_index=True, return_inverse=True, return_counts=True)
    names, wanted = list(shares), [share / sum(shares.values()) for share in shares.values()]
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, strata[first]))
    # What a split is owed carries over from one stratum to the next, so that small ones add up too.
    owed, chosen, stratum = [0.0] * len(names), np.zeros(len(sizes), np.int64), None
    totals = np.bincount(strata[first] + 1, sizes)
    for one, own, size in zip(order.tolist(), strata[first][order].tolist(), sizes[order].tolist(), strict=True):
        if own != stratum:
            owed, stratum = [debt + share * totals[own + 1] for debt, share in zip(owed, wanted, strict=True)], own
        chosen[one] = split = max(range(len(names)), key=owed.__getitem__)
        owed[split] -= size
    return [names[split] for split in chosen[inverse].tolist()]
