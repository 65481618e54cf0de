"""Leaks: what a validation or test picture shows that a picture of an earlier split shows too."""

from collections.abc import Container, Iterator

import numpy as np

from pictree._analysis.audit.finding import LOOK, REMOVE, Finding
from pictree._analysis.audit.groups import CopyGroup, Links, best_copies, connected
from pictree._io.datasets.folders import SPLITS
from pictree._records.audit import Relation

_SHARED = {
    Relation.OVERLAP: "much of it is the same as a picture in {}",
    Relation.TILE: "it overlaps a picture in {}, as tiles of one image do",
    Relation.ALTERED: "it differs only slightly from a picture in {}",
}


def leaks(
    ranks: np.ndarray, copies: list[CopyGroup], links: Links, classes: np.ndarray, redundant: Container[int]
) -> Iterator[Finding]:
    """`ranks` index `SPLITS`. Two pictures that differ in a small part, and in class, differ in what matters."""
    earliest = ranks % (len(SPLITS) + 1)  # a picture in no split comes last
    versions, best = {group.rows[0]: group.rows for group in copies}, best_copies(len(ranks), copies).tolist()
    sources = {own: min(rows, key=earliest.__getitem__) for own, rows in versions.items()}
    for group in copies:
        source = sources[group.rows[0]]
        for row, likeness, reason in zip(*group, strict=True):
            if 0 <= ranks[source] < ranks[row]:
                split = SPLITS[ranks[source]]
                told = f"a copy is in {split}" + (f" ({reason})" if source == group.rows[0] else "")
                likeness = group.likeness[group.rows.index(source)] if row == group.rows[0] else likeness
                yield Finding(row, "leak", likeness, source, REMOVE if row in redundant else f"move to {split}", told)
    closest: dict[tuple[int, int, int], tuple[int, int]] = {}  # one link of a kind to each split says it all
    for link in np.flatnonzero(np.isin(links.relations, list(_SHARED))).tolist():
        relation, pair = int(links.relations[link]), [best[row] for row in links.pairs[link]]
        for own, other in (pair, pair[::-1]):
            source = sources.get(other, other)
            kind = classes[source] if relation == Relation.ALTERED else -2
            closest.setdefault((own, ranks[source], kind), (source, link))
    for (own, rank, _), (source, link) in closest.items():
        relation, likeness = Relation(links.relations[link]), 0.9 * float(links.likeness[link])
        for row in versions.get(own, [own]):
            if 0 <= rank < ranks[row] and (relation != Relation.ALTERED or classes[row] == classes[source]):
                advice = LOOK if relation == Relation.ALTERED else f"move to {SPLITS[rank]}"
                yield Finding(row, "leak", likeness, source, advice, _SHARED[relation].format(SPLITS[rank]))


def without_leaks(ranks: np.ndarray, copies: list[CopyGroup], links: Links) -> np.ndarray:
    """The ranks once all that shares pixels, also by way of others, is in the earliest of its splits.

    A picture that is left out must have the rank -1.
    """
    best = best_copies(len(ranks), copies)
    pairs = best[links.of_kinds(Relation.OVERLAP, Relation.TILE)]
    joined = connected(len(ranks), pairs[np.isin(pairs, best[ranks >= 0]).all(axis=1)])[best]
    earliest = np.full(len(ranks), len(SPLITS))
    np.minimum.at(earliest, joined[ranks >= 0], ranks[ranks >= 0])
    return np.where(ranks >= 0, earliest[joined], -1)
