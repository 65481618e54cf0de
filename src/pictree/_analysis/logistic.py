"""Turning evidence into a probability, with weights that a collection's own examples refine."""

import numpy as np
from scipy.special import expit


def fit_logistic(inputs: np.ndarray, truth: np.ndarray, usual: np.ndarray, pull: float) -> np.ndarray:
    """The posterior mode of the weights, under a Normal prior of precision `pull` around the `usual` ones."""
    inputs = inputs.astype(np.float64)

    def cost(weights: np.ndarray) -> float:
        odds = inputs @ weights
        return float(np.logaddexp(0, odds).sum() - odds[truth].sum() + pull / 2 * np.square(weights - usual).sum())

    weights, now = usual, cost(usual)
    for _ in range(50):  # damped Newton steps
        chance = expit(inputs @ weights)
        slope = inputs.T @ (chance - truth) + pull * (weights - usual)
        curvature = (inputs.T * (chance * (1 - chance))) @ inputs + pull * np.eye(len(weights))
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-3:
            break
        while (lower := cost(weights - step)) > now:
            step /= 2
        weights, now = weights - step, lower
    return weights
