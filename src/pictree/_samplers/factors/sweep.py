"""One exact sweep of the factor sampler."""

import numpy as np
from scipy.special import digamma, gammaln

from pictree._samplers.factors import births, conditionals, strengths
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State


def refresh(state: State, data: np.ndarray, settings: FactorSettings, rng: np.random.Generator, jobs: int) -> float:
    """Every update that keeps the number of attributes. Returns the log-likelihood."""
    strengths.draw_shared(state, data, rng, jobs)
    conditionals.draw_loadings(state, data, settings, rng, jobs)
    conditionals.draw_precisions(state, settings, rng)
    conditionals.draw_scales(state, settings, rng)
    return conditionals.draw_noise(state, data, settings, rng, jobs)


def sweep(
    state: State, data: np.ndarray, settings: FactorSettings, rng: np.random.Generator, jobs: int = 1
) -> dict[str, float]:
    """Update every variable once, and return a row of the trace."""
    conditionals.draw_alpha(state, settings, rng)
    born = births.replace_own(state, data, settings, rng)
    log_likelihood = refresh(state, data, settings, rng, jobs)
    return {
        "log_likelihood": log_likelihood,
        "attributes": len(state.loadings),
        "attributes_per_row": np.count_nonzero(state.strengths) / len(data),
        "noise": float((1 / state.noise).mean()),
        "alpha": state.alpha,
        "births": born,
    }


def log_prior(state: State, settings: FactorSettings) -> float:
    """The log joint without the likelihood, up to a constant. The attributes have no order."""

    def log_gamma(values: np.ndarray | float, prior: tuple[float, float]) -> float:
        shape, rate = prior
        return np.sum(shape * np.log(rate) - gammaln(shape) + (shape - 1) * np.log(values) - rate * values)

    rows, counts = len(state.strengths), state.counts()
    buffet = len(counts) * np.log(state.alpha) - state.alpha * (digamma(rows + 1) + np.euler_gamma)
    buffet += np.sum(gammaln(rows - counts + 1) + gammaln(counts) - gammaln(rows + 1))
    energy = np.einsum("nk,nk->k", state.strengths, state.strengths)
    normals = np.sum(counts * np.log(state.precisions / (2 * np.pi)) - state.precisions * energy)
    normals -= np.sum(state.loadings**2 + np.log(2 * np.pi)) + settings.fit_offset * np.sum(state.offset**2)
    gammas = log_gamma(state.precisions, settings.strength_prior) + log_gamma(state.noise, settings.noise_prior)
    return float(
        buffet + 0.5 * normals + gammas + (0 if settings.alpha else log_gamma(state.alpha, settings.alpha_prior))
    )


def redraw_missing(state: State, data: np.ndarray, missing: np.ndarray, rng: np.random.Generator) -> float:
    """Draw the `missing` entries of `data` given all else. Returns the log-likelihood of the others."""
    residual, precision = state.residual(data), np.broadcast_to(state.noise, data.shape)
    data[missing] += rng.normal(0.0, precision[missing] ** -0.5) - residual[missing]
    return 0.5 * float(np.sum(np.log(precision / (2 * np.pi)) - precision * residual**2, where=~missing))
