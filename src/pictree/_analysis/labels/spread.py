"""Spreading labels by kernel ridge regression on smoothed vectors, with the chance that each is right."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from pictree._analysis.labels.graph import Graph
from pictree._analysis.logistic import fit_logistic
from pictree._analysis.ridge import fit_ridge, similarities
from pictree._core.space import unit_rows
from pictree._core.threads import blocks, serial_blas

_STEPS = 6
_OWN_LOOK = 0.6  # the weight of a picture's own vector beside the smoothed one
_PENALTY = 0.1
_PENALTY_WITH_NAMES = 1.2  # the names are mostly right, and an odd picture's label should not undo that
# The log odds of being right: a constant, then weights of the best score, of the share of neighbours that agree, and of
# the root of the lead over the second score. Measured on five labelled sets; each collection's own labels refine them.
_USUAL_WEIGHTS = np.array([-2.8, 2.95, 1.33, 2.64])
_TRUST_IN_USUAL = 8.0
_SUREST = 0.999  # so that 1 always means a label that was given
# The highest probability at some degrees of familiarity. Few pictures of a class that nobody named get past the third.
_CEILING = ([0, 0.32, 0.72, 0.8], [0, 0.6, 0.8, _SUREST])
_TRUST_IN_OTHER_CLASSES = 12  # pictures


class Spread(NamedTuple):
    classes: np.ndarray
    chances: np.ndarray  # that the class is right; 1 where it was given
    familiarity: np.ndarray  # about 1 for a picture as like its class's examples as their neighbours are; 0 if unlike


def spread(graph: Graph, given: np.ndarray, prior: np.ndarray | None = None) -> Spread:
    """A class for every picture. `given` has class numbers, and -1 where there is none.

    A `prior` has each picture's score for each class before any label, which the labels then correct.
    """
    own, known = unit_rows(graph.vectors), given >= 0
    vectors = np.hstack([graph.smoothed(_STEPS), _OWN_LOOK * own])
    vectors /= np.hypot(1, _OWN_LOOK).astype(np.float32)
    best, (top, lead, alone) = np.empty(len(given), np.int32), np.empty((3, len(given)))
    shares, fits = None, np.ones((len(given), 1), np.float32)
    if prior is not None:  # which class, and whether any, are corrected apart, or a label would only swell its class
        fits = prior.sum(axis=1, keepdims=True)
        shares = prior / np.maximum(fits, 1e-30)
        fits = np.concatenate([part for _, part in held_out_scores(vectors, np.minimum(given, 0), _PENALTY, fits)])
    for rows, scores in held_out_scores(vectors, given, _PENALTY if prior is None else _PENALTY_WITH_NAMES, shares):
        scores = scores * np.clip(fits[rows], 1e-3, 1)
        second, top[rows] = np.partition(np.pad(scores, ((0, 0), (0, 1))), -2, axis=1)[:, -2:].T
        best[rows], lead[rows] = scores.argmax(axis=1), top[rows] - second
    evidence = np.column_stack([np.ones(len(given)), top, graph.agreement(best, best), np.sqrt(lead)])
    with serial_blas():
        weights = fit_logistic(evidence[known], (best == given)[known], _USUAL_WEIGHTS, _TRUST_IN_USUAL)
        chances = expit(evidence @ weights)

    # Smoothing draws a stranger towards whatever is nearest, and the labels say nothing of classes that have none.
    # So a picture must also be like its class by itself. A newcomer's neighbours may be far away, and do not count.
    for rows, scores in held_out_scores(own, given, _PENALTY, prior):
        alone[rows] = np.take_along_axis(scores, best[rows, None], axis=1)[:, 0]
    familiarity = alone / _usual(alone, graph, given, best)
    around = graph.neighbour_mean @ (top / _usual(top, graph, given, best))
    familiarity[: graph.members] = (familiarity + around)[: graph.members] / 2
    chances = np.minimum(chances, np.interp(familiarity, *_CEILING))
    return Spread(np.where(known, given, best), np.where(known, 1.0, chances), familiarity)


def _usual(scores: np.ndarray, graph: Graph, given: np.ndarray, best: np.ndarray) -> np.ndarray:
    """For each picture, the mean score of those that lie next to an example of its class and got that class."""
    near = graph.neighbours[given >= 0]
    near = near[(near >= 0) & (best[near] == given[given >= 0, None])]
    overall, classes = scores[near].mean() if len(near) else 1.0, best.max() + 1
    sums = np.bincount(best[near], scores[near], classes) + _TRUST_IN_OTHER_CLASSES * overall
    return np.maximum(sums / (np.bincount(best[near], minlength=classes) + _TRUST_IN_OTHER_CLASSES), 0.05)[best]


def held_out_scores(
    vectors: np.ndarray, given: np.ndarray, penalty: float, prior: np.ndarray | None = None
) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of pictures with a score for each class, near 1 for a sure one. A picture's own label has no say."""
    known = np.flatnonzero(given >= 0)
    shape = len(given), given.max() + 1 if prior is None else prior.shape[1]
    targets = sparse.csr_array((np.ones(len(known), np.float32), (known, given[known])), shape=shape)
    if prior is not None:
        if not len(known):
            yield slice(None), prior
            return
        targets = targets - sparse.csr_array(prior * (given >= 0)[:, None])
    ridge = fit_ridge(vectors[known], targets[known], penalty, np.random.default_rng(0))
    anchors, leverage = vectors[known[ridge.anchors]], np.zeros((len(given), 1), np.float32)
    leverage[known, 0] = ridge.leverage
    with serial_blas():
        for rows in blocks(len(given), 4096):
            scores = similarities(vectors[rows], anchors) @ ridge.coefficients
            scores = (scores - leverage[rows] * targets[rows].toarray()) / (1 - leverage[rows])
            yield rows, scores if prior is None else scores + prior[rows]
