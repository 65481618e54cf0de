"""Sorting pictures into classes of which only the names are known."""

import numpy as np
from scipy.special import softmax

from pictree._analysis.labels.graph import Graph
from pictree._core.threads import serial_blas

_CENTRING = 0.5  # of a name's mean score. Some names score high on everything, but so does that of a common class.
_NAME_WEIGHT = 2.0  # log odds for each unit of a name's score
_LOOK_WEIGHT = 7.0  # and of likeness to the pictures that a class has so far
_ROUNDS = 6
_DOUBT = 2.0  # pictures that are like nothing, with which every class starts


def memberships(graph: Graph, scores: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """(pictures, names) in 0..1, from each name's score for each picture and the chance that it `fits` at all.

    The names make a first sorting. Then each class draws in what looks like its pictures, which mends the names' slips.
    """
    own = slice(graph.members)
    by_name, by_look = _NAME_WEIGHT * (scores - _CENTRING * scores[own].mean(axis=0)), np.zeros(1, np.float32)
    vectors, fits = graph.smoothed(2), np.maximum(fits, graph.smooth(fits, 2))
    with serial_blas():
        for _ in range(_ROUNDS):
            shares = graph.smooth(softmax(by_name + by_look, axis=1), 1)
            weights = shares[own] * np.sqrt(fits[own])
            by_look = vectors @ (_LOOK_WEIGHT * vectors[own].T @ weights / (weights.sum(axis=0) + _DOUBT))
    return np.asarray(shares * (shares * fits).sum(axis=1, keepdims=True), np.float32)
