"""The network's names for the nodes of a tree.

A name is the term, or the list of two or three, that is true of most of a node's pictures and of few others. It goes to
the node that it fits best. Other nodes add what sets them apart.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pictree._analysis.words.score import main_subjects, mean_scores
from pictree._analysis.words.terms import terms_of
from pictree._core.space import spread_rows
from pictree._core.text import fold
from pictree._records.names import LONGEST, SHOWN, Candidate, Name
from pictree._records.semantics import Semantics
from pictree._records.shape import Shape
from pictree._records.tree import Tree

_WEIGHED, _SAMPLE = 14, 128  # terms and pictures of each node
# Every list of up to three of the terms, filled up with its last.
_LISTS = np.array([(*few, *few[-1:] * 2)[:3] for count in (1, 2, 3) for few in combinations(range(_WEIGHED), count)])
_IS_NEW = np.diff(_LISTS, prepend=-1) > 0
# Factors on a name's merit:
_PER_TERM = 0.78  # for each after the first
_ONE_WORD = 0.75  # for a list that one broader term would say, as "vehicles" does "airplanes, boats"
_PER_LEVEL = 0.97  # so that what fits a parent and its child about equally goes to the parent
_RARE, _BREADTH = 0.1, 0.04  # taken off for a rare term, and for each factor of e in the everyday terms under a term
_FOREIGN = 0.6  # for a term under another top heading than the kind of the whole collection
_SECOND_BEST, _LAST_RESORT = 0.85, 0.5  # from which another name stands in for one that is taken: gladly, or at all
# Shares of a node's pictures:
_TRUE = 0.5  # that a name must describe, or it is a guess
_LEAST_PART = 0.15  # that each term of a list must add, or half that of the commonest term
_NEARLY_ALL = 0.7  # from which a child may have its parent's name, and a term is the kind of the whole collection
# Mean scores of a detail:
_POSSIBLE, _LIKELY = 1.2, 1.8  # from which it is used, and from which it is not a guess
_CLEAR = 0.3  # its lead over the rest of the parent, under which it is a guess too
_SYNONYM = 0.7  # the likeness from which two terms say the same
_PLACES = {"as", "in", "on", "at", "by", "from", "with", "among", "under", "held", "indoors", "outdoors"}


class _Choice(NamedTuple):
    terms: list[int]
    share: float
    merit: float
    is_broader: bool = False  # than the node's best


def name_by_terms(semantics: Semantics, tree: Tree, given: dict[int, Name]) -> dict[int, Name]:
    """For the nodes with pictures that are not among the `given`; and for the root, if all are of one kind."""
    shape, namer = tree.shape, _Namer(semantics, tree.shape)
    holders = {fold(name.text): node for node, name in given.items()}
    names = {0: Name(namer.text(namer.kind), "machine")} if namer.kind else {}
    depths, is_broad = shape.depths(), shape.lowest(tree.is_subject) < 0
    nodes = [node for node in range(1, len(depths)) if namer.sizes[node] and node not in given]
    weighed = {node: namer.weigh(node, is_broad[node]) for node in nodes}
    for node in sorted(weighed, key=lambda node: -weighed[node][0][0].merit * _PER_LEVEL ** depths[node]):
        choices, candidates = weighed[node]
        if is_broad[node] and fold(namer.text(choices[0].terms)) in holders:  # a heading is worth saying only once
            choices, candidates = namer.weigh(node, False)
        is_most = namer.sizes[node] > _NEARLY_ALL * namer.sizes[shape.parent[node]]
        best = namer.text(choices[0].terms)
        free = (
            (text, guess)
            for text, guess in _offers(namer, shape, node, choices, holders.get(fold(best)))
            if text and (fold(text) not in holders or (is_most and holders[fold(text)] == shape.parent[node]))
        )
        text, guess = next(free, (best or namer.text(namer.kind), choices[0].share < _TRUE))
        holders[fold(text)] = node
        names[node] = Name(text, "machine", bool(guess), candidates)
    return names


def _offers(
    namer: "_Namer", shape: Shape, node: int, choices: list[_Choice], twin: int | None
) -> Iterator[tuple[str, bool]]:
    """Names for a node in order of preference, and whether each is a guess. The `twin` has taken the first."""
    best = choices[0]
    is_above = twin is not None and node in shape.path(twin)  # only then may a broader term stand in
    for choice in (best, *(choice for choice in choices[1:] if choice.is_broader == is_above)):
        if choice.merit >= _SECOND_BEST * best.merit or choice.share >= _TRUE or best.share < _TRUE:
            yield namer.text(choice.terms), choice.share < _TRUE
    if best.share >= _TRUE and not is_above:  # a doubtful detail is worth having only to tell siblings apart
        must_differ = twin is None or shape.parent[twin] == shape.parent[node]
        yield from ((text, guess) for text, guess in namer.detailed(node, best.terms) if must_differ or not guess)


class _Namer:
    def __init__(self, semantics: Semantics, shape: Shape) -> None:
        self._semantics, self._parent, self._members = semantics, shape.parent, shape.members()
        self._terms = terms = terms_of(semantics)
        self.sizes = np.array([len(members) for members in self._members])
        self._shows = main_subjects(semantics)
        self._totals = self._shows.sum(axis=0)
        everyday = (terms.priors >= 0).astype(np.float32) @ terms.above
        self._worth = 1 - _RARE * (terms.priors < 0) - _BREADTH * np.log(np.maximum(everyday, 1))
        self._is_general = self._totals >= _NEARLY_ALL * self.sizes[0]  # what all the pictures are is said only once
        self._can_name = ~(terms.is_look | terms.is_filler)
        kinds = np.flatnonzero(self._is_general & self._can_name)
        self.kind = [int(kinds[(self._totals * self._worth)[kinds].argmax()])] if len(kinds) else []
        # Among views from above, a striped square is more likely a field than a textile.
        self._is_foreign = (terms.paths[:, :1] != terms.paths[self.kind, 0]).any(axis=1)
        self._worth[self._is_foreign] *= _FOREIGN

    def weigh(self, node: int, is_broad: bool) -> tuple[list[_Choice], list[Candidate]]:
        """Its best names, best first. One without terms leaves the name to a detail.

        A node that `is_broad` lies above the subjects, where a heading that is true of it says more than a list.
        """
        shows, size = self._shows[self._members[node]], self.sizes[node]
        counts = shows.sum(axis=0)
        merits = _merit(counts / size, (self._totals - counts) / size) * self._worth
        merits *= (self._can_name | (is_broad & self._terms.is_broad & (counts >= _TRUE * size))) & ~self._is_general
        best = np.argsort(-merits, kind="stable")[: min(_WEIGHED, np.count_nonzero(merits))]
        candidates = [Candidate.of(self._terms.texts[t], "machine", counts[t] / size, merits[t]) for t in best[:SHOWN]]
        choices = self._lists(shows[spread_rows(size, _SAMPLE)][:, best].toarray(), best, counts[best] / size, size)
        if not choices or self._is_foreign[choices[0].terms].all():
            means = mean_scores(self._semantics, self._sample(node))
            means[~self._can_name | self._is_general | self._is_foreign] = -np.inf
            if not self.kind or means.max() >= _LIKELY:
                return [_Choice([int(means.argmax())], 0, 0)], candidates
        if self.kind and not (choices and choices[0].share >= _TRUE):
            return [_Choice([], 1, 0)], candidates
        return choices, candidates

    def _lists(self, shows: np.ndarray, terms: np.ndarray, shares: np.ndarray, size: int) -> list[_Choice]:
        possible = _LISTS[:, 2] < len(terms)
        lists, is_new = _LISTS[possible], _IS_NEW[possible]
        shown, places = np.vstack([shows.T, np.zeros(len(shows), np.float32)]), np.where(is_new, lists, -1).T
        by_pair = np.maximum(shown[:, None], shown)
        covered, parts = np.maximum(by_pair[*places[:2]], shown[places[2]]).mean(axis=1), shares[lists] * is_new
        outside = (self._totals[terms][lists] * is_new / size - parts).sum(axis=1)
        worth = (self._worth[terms][lists] * parts).sum(axis=1) / parts.sum(axis=1)
        merits = _merit(covered, outside) * worth * _PER_TERM ** (is_new.sum(axis=1) - 1)
        least = max(min(_LEAST_PART, shares.max(initial=0) / 2), 1.2 / size)  # and more than one picture
        added = covered - by_pair.mean(axis=2)[places[[1, 0, 0]], places[[2, 2, 1]]]  # by each term, to the other two
        merits[is_new[:, 1] & (is_new.T & (added < least)).any(axis=0)] = 0
        above = self._terms.above[terms][:, terms].toarray() > np.eye(len(terms))
        merits[is_new[:, 1] & above[lists].all(axis=1).any(axis=1)] *= _ONE_WORD
        texts, units = np.array([self._terms.texts[term] for term in terms], str), self._terms.units[terms]
        same = ((units @ units.T > _SYNONYM) | (texts[:, None] == texts)) > np.eye(len(terms))
        merits[(above | same)[lists[:, :, None], lists[:, None, :]].any(axis=(1, 2))] = 0
        choices: list[_Choice] = []
        for at in np.argsort(-merits, kind="stable")[: np.count_nonzero(merits)].tolist():
            if choices and merits[at] < _LAST_RESORT * choices[0].merit:
                break
            listed = sorted(lists[at, is_new[at]], key=lambda place: -shares[place])
            best = np.isin(terms, choices[0].terms if choices else [])
            is_broader = bool(choices and (above | np.eye(len(terms), dtype=bool))[best][:, listed].any(axis=1).all())
            if len(listed) == 1 or len(self.text(terms[listed].tolist(), 999)) <= LONGEST:
                choices.append(_Choice(terms[listed].tolist(), covered[at], merits[at], is_broader))
        return choices

    def detailed(self, node: int, head: list[int]) -> list[tuple[str, bool]]:
        """`head` with each thing that sets the node apart from the rest of its parent, and whether that is a guess."""
        terms, members = self._terms, self._members[node]
        is_true = self._shows[members].sum(axis=0) >= _TRUE * len(members)
        is_said = (terms.above[head].sum(axis=0) > 0) | self._is_general | terms.is_filler
        options = np.flatnonzero((terms.is_look | is_true) & ~is_said)
        options = options[(terms.units[options] @ terms.units[head].T).max(axis=1, initial=0) < _SYNONYM]
        others = np.setdiff1d(self._members[self._parent[node]], members, assume_unique=True)
        inside = mean_scores(self._semantics, self._sample(node), options)
        others = others[spread_rows(len(others), _SAMPLE)] if len(others) else members[:1]
        lead = inside - mean_scores(self._semantics, others, options)
        found = []
        for at in np.argsort(-lead - inside / 2, kind="stable")[:SHOWN].tolist():
            term = options[at]
            is_place = terms.is_look[term] and terms.texts[term].split()[0] in _PLACES
            text = (" " if is_place else ", ").join(filter(None, (self.text(head), terms.plurals[term])))
            if len(text) <= LONGEST and lead[at] > 0 and inside[at] >= _POSSIBLE:
                found.append((text, bool(lead[at] < _CLEAR or not (is_true[term] or inside[at] >= _LIKELY))))
        return sorted(found, key=lambda detail: detail[1])

    def text(self, terms: list[int], longest: int = LONGEST) -> str:
        return ", ".join(self._terms.plurals[term] for term in terms)[:longest].strip()

    def _sample(self, node: int) -> np.ndarray:
        return self._members[node][spread_rows(self.sizes[node], _SAMPLE)]


def _merit(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Of a name that is true of these numbers of pictures, as shares of the node's: its F1, favouring its truth."""
    return 2 * inside / (1 + inside + outside) * np.sqrt(inside)
