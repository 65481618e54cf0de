"""A model's vocabulary, ready to be scored, and the measure that turns any text's vector into a direction."""

import re

import numpy as np
from scipy.sparse import csr_array, eye_array

from pictree._analysis.words.shipped import everyday_terms, shipped_nonsense, shipped_vectors, vectors_of
from pictree._core.space import unit_rows
from pictree._core.threads import serial_blas
from pictree._records.semantics import Semantics
from pictree._records.shape import Shape

_LOOKS, _MEDIA = "look {of a picture}", "medium {of a picture}"  # headings: a drawing of a dog in snow has both
_HINT = re.compile(r"(?<=\S) \{.*\}$")  # as in "crane {bird}", for the network alone
# Headings that say too little of one picture or subject. They can be searched for, but are never a keyword.
# The first can name a group of several subjects, in this form.
_BROAD = {term: f"{term}s" for term in ("object", "household item", "road vehicle", "room", "indoor scene")}
_BROAD |= {term: term for term in ("natural scenery", "open country", "city and buildings")}
_FILLERS = {
    *(*_BROAD, _LOOKS, _MEDIA, "photograph", "activity", "pastime", "chores", "gathering", "inland water", "material"),
    *("part of a building", "workplace", "public interior", "transport infrastructure", "street furniture"),
    *("bathroom fitting", "surface", "part of the body", "scientific image"),
}
# The network says how much likelier a text is for this picture than for any, so what is common needs less evidence.
# These priors are in standard scores. People are in so many photographs that captions seldom say so.
RARE = -0.7
_PEOPLE = {"person": 1.2, "people": 1.2, "man": 1.2, "woman": 1.2, "child": 0.6}
_SORT = 400  # terms under a heading such as "vehicle", up to which they are of one sort
_SYNONYM = 0.55, 0.8  # the likeness to a term over which a text comes to share its prior
_FAMILIAR, _STRANGE = 0.5, 4.0  # a text less like every term than this has a prior that much lower for each unit


class Terms:
    """A text's product with a picture is taken along its `direction`, and its `prior` is then added."""

    def __init__(self, semantics: Semantics) -> None:
        terms, is_published = semantics.vocabulary.terms, semantics.background is None
        built_in = list(shipped_vectors())
        background = np.array(list(shipped_vectors().values()) if is_published else semantics.background, np.float32)
        self._centre = background.mean(axis=0)
        self._nonsense = unit_rows(shipped_nonsense() - self._centre) if is_published else 0 * self._centre
        self.background = self.directions = self.directions_of(background)
        if semantics.term_vectors is not None:
            self.directions = self.directions_of(semantics.term_vectors)
        elif terms != built_in:
            self.directions = self.directions_of(vectors_of(terms, self._centre))
        self._known, self._known_priors = (
            unit_rows(background - self._centre),
            _priors(built_in) if is_published else None,
        )

        self.vocabulary, self.units = semantics.vocabulary, unit_rows(self.directions)
        self.texts = [_HINT.sub("", term) for term in terms]
        self.above = _closure(semantics.vocabulary.parent, semantics.vocabulary.links)  # a row: itself and all broader
        is_built_in = _LOOKS in terms  # the user's own terms are all equally likely, and are left as they were written
        plurals = everyday_terms() | _BROAD if is_built_in else {}
        self.priors = _priors(terms) if is_built_in else np.zeros(len(terms), np.float32)
        self.plurals = [plurals.get(term) or text for term, text in zip(terms, self.texts, strict=True)]
        self.is_heading = np.isin(terms, [_LOOKS, _MEDIA])
        self.is_filler = np.isin(terms, list(_FILLERS)) & is_built_in
        self.is_broad = np.isin(terms, list(_BROAD))
        self.is_look = self.above @ np.isin(terms, [_LOOKS]) > 0
        self.is_subject = self.above @ self.is_heading == 0  # neither a look nor a medium
        self.family = np.full(len(terms), -1)  # for a rare term, the everyday one of which it is a kind
        for term, parent in enumerate(semantics.vocabulary.parent):
            if parent >= 0 and self.priors[term] < 0:
                self.family[term] = parent if self.priors[parent] >= 0 else self.family[parent]
        # (terms, depths): the way down to each term, padded with -2
        self.paths = Shape(np.array([-2, *semantics.vocabulary.parent]) + 1, self.family).paths()[1:, 1:] - 1
        self._depths = (self.paths >= 0).sum(axis=1) - 1
        is_sort = (self.above.sum(axis=0)[self.paths] <= _SORT) & (self.paths >= 0)
        self._sorts = np.where(is_sort.any(axis=1), self.paths[np.arange(len(terms)), is_sort.argmax(axis=1)], -1)

    def are_rivals(self, terms: np.ndarray) -> np.ndarray:
        """For each pair along the last axis: whether they are things of one sort, and neither is under the other."""
        one, other = terms[..., :, None], terms[..., None, :]
        is_under = self.paths[one, self._depths[other]] == other
        return (self._sorts[one] == self._sorts[other]) & ~is_under & ~np.swapaxes(is_under, -1, -2)

    def directions_of(self, vectors: np.ndarray) -> np.ndarray:
        """A text that means nothing fits every picture a little, so a text's leaning to nonsense is turned around."""
        centred = vectors.astype(np.float32) - self._centre
        return centred - 2 * np.maximum((centred * self._nonsense).sum(axis=1, keepdims=True), 0) * self._nonsense

    def priors_of(self, vectors: np.ndarray) -> np.ndarray:
        """For any texts, from the built-in term that is most like each."""
        if self._known_priors is None:
            return np.zeros(len(vectors), np.float32)
        with serial_blas():
            likeness = unit_rows(vectors - self._centre) @ self._known.T
        nearest, best = self._known_priors[likeness.argmax(axis=1)], likeness.max(axis=1)
        shared = np.interp(best, _SYNONYM, (0, 1))
        return (RARE + shared * (nearest - RARE) - _STRANGE * np.maximum(_FAMILIAR - best, 0)).astype(np.float32)


_last: list[Terms] = []


def terms_of(semantics: Semantics) -> Terms:
    """They take a tenth of a second to prepare, so those of the last model are kept."""
    _last[:] = found = [terms for terms in _last if terms.vocabulary is semantics.vocabulary] or [Terms(semantics)]
    return found[0]


def _priors(terms: list[str]) -> np.ndarray:
    return np.array([_PEOPLE.get(term, 0 if term in everyday_terms() else RARE) for term in terms], np.float32)


def _closure(parent: list[int], links: list[tuple[int, int]]) -> csr_array:
    pairs = np.array([*((term, above) for term, above in enumerate(parent) if above >= 0), *links], int).reshape(-1, 2)
    above = csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(parent), len(parent)))
    above = above + eye_array(len(parent), dtype=bool)
    while (further := above @ above).nnz > above.nnz:
        above = further
    return csr_array(above, dtype=np.float32)
