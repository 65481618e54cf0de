"""From links between pairs to groups of copies, each with its best first."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pictree._analysis.audit.stated import marked_for_removal, split_ranks
from pictree._analysis.identity.pixels import first_copies
from pictree._io.datasets.folders import SPLITS
from pictree._records.audit import Flaw, Inspection, Relation, Turn, keys_of, places_in
from pictree._records.contents import Contents

COPIES = (Relation.COPY, Relation.SAME)


@dataclass(frozen=True)
class Links:
    """An inspection's links between the rows that a model has now. Of exact copies, the first stands for all."""

    keys: np.ndarray  # (pictures,)
    first: np.ndarray  # (pictures,): the first row with the same pixels
    pairs: np.ndarray  # (links, 2) rows, closest first
    relations: np.ndarray
    likeness: np.ndarray
    flaws: np.ndarray
    turns: np.ndarray

    @classmethod
    def of(cls, contents: Contents, found: Inspection, jobs: int) -> "Links":
        keys, first = keys_of(contents.pictures.digests), first_copies(contents.pictures, jobs)
        known, rows = np.unique(keys, return_index=True)
        pairs = np.append(first[rows], -1)[places_in(known, found.pairs)]
        order = np.argsort(-found.likeness, kind="stable")
        order = order[((pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1]))[order]]
        pairs, relations, flaws, turns = pairs[order], found.relations[order], found.flaws[order], found.turns[order]
        # From a tripod, two shots can be as alike as copies, and only their times tell them apart. A copy may have
        # had its time zone changed, which is by quarters of an hour.
        gaps = np.abs(np.diff(values_of(contents, "taken")[pairs], axis=1)[:, 0])
        shots = (gaps % 900 > 0) & (flaws < Flaw.FRAMED).all(axis=1) & (turns == 0) & np.isin(relations, COPIES)
        return cls(
            keys, first, pairs, np.where(shots, Relation.OVERLAP, relations), found.likeness[order], flaws, turns
        )

    def of_kinds(self, *relations: Relation) -> np.ndarray:
        """(links, 2): the pairs that are related so."""
        return self.pairs[np.isin(self.relations, relations)]


class CopyGroup(NamedTuple):
    rows: list[int]  # from best to worst
    likeness: list[float]
    reasons: list[str]  # how each differs from the first


def copy_groups(contents: Contents, links: Links, holds: Callable[[int], int] = lambda row: 0) -> list[CopyGroup]:
    """In the order of their first rows. `holds` counts what a row has beside its pixels.

    A copy that is marked for removal is never the best, unless all are.
    """
    copies = np.flatnonzero(np.isin(links.relations, COPIES))
    # Two crops of one picture may well differ from each other. Two whole pictures that do are not copies.
    crops = links.pairs[copies][links.flaws[copies] & Flaw.CROPPED > 0]
    different = ~np.isin(links.relations, COPIES) & ~np.isin(links.pairs, crops).any(axis=1)
    leader = _leaders(links.pairs[copies].tolist(), links.pairs[different].tolist())
    flaws: dict[int, int] = defaultdict(int)
    between: dict[tuple[int, int], tuple[int, int]] = {}
    closest: dict[int, int] = {}
    for link, pair in zip(copies.tolist(), links.pairs[copies].tolist(), strict=True):
        if leader[pair[0]] == leader[pair[1]]:
            for side, row in enumerate(pair):
                flaws[row] |= int(links.flaws[link, side])
                between[row, pair[1 - side]] = link, side
                closest.setdefault(row, link)
    members = defaultdict(list)
    repeated = np.bincount(links.first)[links.first] > 1
    for row in np.flatnonzero(repeated | np.isin(links.first, list(closest))).tolist():
        members[leader.get(int(links.first[row]), int(links.first[row]))].append(row)
    pictures, first, unwanted = contents.pictures, links.first.tolist(), marked_for_removal(contents)
    ranks = split_ranks(contents) % (len(SPLITS) + 1)

    def worth(row: int) -> tuple[int, ...]:
        """Lower is better. A difference in compression that hardly shows counts for less than a date or a keyword."""
        return row in unwanted, flaws[first[row]] // Flaw.MUCH_MORE_COMPRESSED, ranks[row]

    def in_order(rows: list[int]) -> list[int]:
        """Among copies of one worth. `holds` opens their files, so it is asked only here."""
        if len(rows) > 1:
            rows.sort(key=lambda row: (-holds(row), flaws[first[row]], len(pictures.files[row])))
        return rows

    def differences(row: int, keep: int) -> tuple[float, str]:
        if first[row] == first[keep]:
            return 1.0, "the same file" if pictures.digests[row] == pictures.digests[keep] else "the same pixels"
        link, side = between.get((first[row], first[keep]), (None, 0))
        if link is None:
            return float(links.likeness[closest[first[row]]]), _in_words(Flaw(flaws[first[row]]))
        found = [*Turn(int(links.turns[link])), *Flaw(int(links.flaws[link, side]))]
        return float(links.likeness[link]), _in_words(found, links.relations[link] == Relation.SAME)

    groups = []
    for group in members.values():
        rows = [row for _, equals in groupby(sorted(group, key=worth), worth) for row in in_order([*equals])]
        likeness, reasons = zip(*(differences(row, rows[0]) for row in rows[1:]), strict=True)
        groups.append(CopyGroup(rows, [1.0, *likeness], ["", *reasons]))
    return groups


def connected(count: int, pairs: np.ndarray) -> np.ndarray:
    """A number for each of `count` rows, which it shares with all that a chain of `pairs` leads to."""
    graph = sparse.coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def best_copies(count: int, copies: list[CopyGroup]) -> np.ndarray:
    """For each of `count` rows, the best of its copies, which may be itself."""
    best = np.arange(count)
    for group in copies:
        best[group.rows] = group.rows[0]
    return best


def values_of(contents: Contents, name: str) -> np.ndarray:
    """A column as numbers, with NaN where it is not known."""
    column = contents.pictures.columns.get(name)
    return np.full(len(contents.pictures), np.nan) if column is None else np.where(column.known, column.values, np.nan)


def _leaders(copies: list[list[int]], different: list[list[int]]) -> dict[int, int]:
    """Join `copies` in their order, but never two pictures known to be `different`: a blurred copy may fit both."""
    leader = {row: row for pair in copies for row in pair}
    groups = {row: {row} for row in leader}
    others = defaultdict(set)
    for one, other in different:
        others[one].add(other)
        others[other].add(one)
    for pair in copies:
        small, large = sorted((leader[row] for row in pair), key=lambda row: len(groups[row]))
        if small != large and all(others[row].isdisjoint(groups[large]) for row in groups[small]):
            leader.update(dict.fromkeys(groups[small], large))
            groups[large] |= groups.pop(small)
    return leader


def _in_words(differences: Iterable[Flaw | Turn], is_same: bool = False) -> str:
    words = ", ".join(str(one.name).lower().replace("_", " ") for one in differences)
    return words or ("saved again" if is_same else "another version")
