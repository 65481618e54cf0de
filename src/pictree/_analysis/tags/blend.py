"""From evidence to a calibrated probability: logistic regression on held-out predictions."""

import numpy as np
from scipy.special import expit

from pictree._analysis.logistic import fit_logistic
from pictree._analysis.tags.evidence import Evidence

# Where the weights start, and stay when there are too few examples to learn from. In the order of `terms`.
USUAL = np.array([-2.2, 5.0, 0.0, 1.0, 1.0, -0.5, 0.8, 1.0, 0.1, 0.1, 1.0, 2.0])
_PULL = 1.0


def terms(evidence: Evidence) -> np.ndarray:
    """The regression's inputs, along a new last axis. Hinges let it bend the linear model's scale."""
    linear = np.clip(evidence.linear, -0.1, 1.2)
    rarity = 1 / np.sqrt(np.maximum(evidence.count, 1))
    columns = [
        np.ones_like(linear),
        linear,
        *(np.minimum(linear, knot) for knot in (0.03, 0.1, 0.25, 0.6)),
        np.log(evidence.vote + 0.01),
        evidence.vote,
        np.log(evidence.node + 0.002),
        -np.log(1.02 - evidence.node),
        rarity,
        rarity * linear,
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def probability(evidence: Evidence, weights: np.ndarray) -> np.ndarray:
    return expit(terms(evidence) @ weights).astype(np.float32)


def learn_weights(inputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return fit_logistic(inputs, truth, USUAL, _PULL)
