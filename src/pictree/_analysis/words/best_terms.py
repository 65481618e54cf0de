"""Choosing a picture's keywords: its best terms, each of which must say something that the earlier ones do not."""

import numpy as np

from pictree._analysis.words.score import probability
from pictree._analysis.words.terms import Terms
from pictree._records.semantics import KEYWORDS

_CANDIDATES = 40
_SYNONYM = 0.65  # the likeness to an earlier keyword from which a term is left out
_BORROWED = 1.0  # times that likeness, which is taken off its score: "urinal" fits any picture of a toilet somewhat
_RARER = 0.6  # times a rare term's prior, which counts again here, since the best of thousands is often luck


def choose_keywords(terms: Terms, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Semantics.keywords` and their probabilities, from `term_scores`."""
    scores = np.where(terms.is_filler, -np.inf, scores + _RARER * np.minimum(terms.priors, 0))
    count, pictures = min(_CANDIDATES, scores.shape[1]), np.arange(len(scores))
    candidates = np.sort(np.argpartition(scores, -count, axis=1)[:, -count:], axis=1)
    scores, units = np.take_along_axis(scores, candidates, axis=1), terms.units[candidates]
    likeness, said = units @ units.transpose(0, 2, 1), np.zeros_like(scores)
    chosen, found = np.empty((len(scores), KEYWORDS), np.int32), np.empty((len(scores), KEYWORDS), np.float32)
    for place in range(KEYWORDS):
        left = np.where(said > _SYNONYM, -np.inf, scores - _BORROWED * said)
        best = left.argmax(axis=1)
        chosen[:, place], found[:, place] = candidates[pictures, best], left[pictures, best]
        said = np.maximum(said, likeness[pictures, best])
        said[pictures, best] = 1
    return np.where(np.isfinite(found), chosen, -1), probability(found)
