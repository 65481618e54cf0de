"""Choosing a picture's keywords: its best terms, each of which must say something that the earlier ones do not.

A keyword is the best of thousands, so it needs more evidence than a text that someone has asked for.
"""

import numpy as np
from scipy.special import expit

from pictree._analysis.words.terms import Terms
from pictree._records.semantics import KEYWORDS

_CANDIDATES = 40
_SYNONYM = 0.65  # the likeness to an earlier keyword from which a term is left out
# A keyword's log odds, fitted on about 400 model-labelled ones of everyday photographs, are its score less:
_DOUBT = 1.1
_RARE = 0.7, 1.7  # for a term that is not an everyday one: if it is the picture's best, and if it is 1 or more behind
_BORROWED = 2.0  # times its likeness to an earlier keyword: "urinal" fits any picture of a toilet somewhat
_OUTDONE = 1.45  # times the lead of the best other thing of its sort, as of "bus" over "tram"
_WEAK, _WEAKER = 2.5, 1.5  # times what its score lacks of the first


def choose_keywords(terms: Terms, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Semantics.keywords` and their probabilities, from `term_scores`."""
    count, pictures = min(_CANDIDATES, scores.shape[1]), np.arange(len(scores))
    worth = np.where(terms.is_filler, -np.inf, scores + terms.priors.clip(max=0))
    candidates = np.sort(np.argpartition(worth, -count, axis=1)[:, -count:], axis=1)
    scores, units = np.take_along_axis(scores, candidates, axis=1), terms.units[candidates]
    lead = np.where(terms.are_rivals(candidates), scores[:, None, :] - scores[:, :, None], 0).max(axis=2).clip(min=0)
    rarity = np.interp(scores.max(axis=1, keepdims=True) - scores, (0, 1), _RARE) * (terms.priors[candidates] < 0)
    odds = scores - _DOUBT - rarity - _OUTDONE * lead
    odds = np.where(terms.is_filler[candidates], -np.inf, odds - _WEAKER * np.maximum(_WEAK - scores, 0))

    likeness, said = units @ units.transpose(0, 2, 1), np.zeros_like(scores)
    chosen, found = np.empty((len(scores), KEYWORDS), np.int32), np.empty((len(scores), KEYWORDS), np.float32)
    for place in range(KEYWORDS):
        left = np.where(said > _SYNONYM, -np.inf, odds - _BORROWED * said)
        best = left.argmax(axis=1)
        chosen[:, place], found[:, place] = candidates[pictures, best], left[pictures, best]
        said = np.maximum(said, likeness[pictures, best])
        said[pictures, best] = 1
    return np.where(np.isfinite(found), chosen, -1), expit(found)
