"""Draws that NumPy lacks."""

import numpy as np
from scipy.special import gammainc, gammaincinv


def log_beta(a: np.ndarray, b: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The logs of Beta(a, b) draws and of one minus each, which stay finite however small a parameter is."""
    # A Gamma(shape) draw is Gamma(shape + 1) U^(1 / shape).
    on, off = (np.log(rng.standard_gamma(shape + 1.0)) - rng.standard_exponential(a.shape) / shape for shape in (a, b))
    return -np.logaddexp(0.0, off - on), -np.logaddexp(0.0, on - off)


def gamma_below(shape: float, rates: np.ndarray, most: float, rng: np.random.Generator) -> np.ndarray:
    """One Gamma(shape, rate) draw for each rate, given that it is at most `most`."""
    drawn = rng.standard_gamma(shape, len(rates))
    limits = rates * most
    over = np.flatnonzero(drawn > limits)
    if len(over):
        mass = gammainc(shape, limits[over])
        drawn[over] = gammaincinv(shape, mass * rng.random(len(over)))
        # Far below the mode the mass underflows; there the tangent to the log-density is a tight envelope.
        far = over[(mass < 1e-9) & (limits[over] < shape - 1)]
        while len(far):
            step = rng.standard_exponential(len(far)) / (shape - 1 - limits[far])
            drawn[far] = limits[far] * (1 - step)
            with np.errstate(invalid="ignore", divide="ignore"):
                accepted = -rng.standard_exponential(len(far)) < (shape - 1) * (np.log1p(-step) + step)
            far = far[~accepted]
    return drawn / rates
