"""Draws straight from the factor model, written apart from the sampler, and statistics that tell draws apart."""

import numpy as np

from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State

ROWS, FEATURES = 3, 2


def tiny(noise="isotropic", **changes) -> FactorSettings:
    """Priors with light tails and weak data, under which the chain mixes fast."""
    priors = {"alpha_prior": (6.0, 5.0), "strength_prior": (4.0, 3.0), "noise_prior": (4.0, 6.0)}
    tuning = {"noise_floor": 0.0, "birth_probability": 0.4, "birth_boost": 2.0}
    return FactorSettings(noise=noise, **(priors | tuning | changes))


def draw_data(state: State, rng) -> np.ndarray:
    mean = state.offset + state.strengths @ state.loadings
    return mean + rng.standard_normal(mean.shape) / np.sqrt(state.noise)


def draw_joint(settings: FactorSettings, rng) -> tuple[State, np.ndarray]:
    def gamma(prior, size=None):
        return rng.gamma(prior[0], 1 / prior[1], size)

    alpha = gamma(settings.alpha_prior)
    present = np.zeros((ROWS, 0), bool)
    for row in range(ROWS):  # the buffet
        present[row] = rng.random(present.shape[1]) < present.sum(axis=0) / (row + 1)
        new = np.zeros((ROWS, rng.poisson(alpha / (row + 1))), bool)
        new[row] = True
        present = np.hstack([present, new])
    count = present.shape[1]
    precisions = gamma(settings.strength_prior, count)
    noise = gamma(
        settings.noise_prior, {"isotropic": (1, 1), "feature": (1, FEATURES), "sample": (ROWS, 1)}[settings.noise]
    )
    while (noise * settings.noise_floor > 1).any():
        noise = gamma(settings.noise_prior, noise.shape)
    state = State(
        strengths=present * rng.standard_normal(present.shape) / np.sqrt(precisions),
        loadings=rng.standard_normal((count, FEATURES)),
        precisions=precisions,
        offset=rng.standard_normal(FEATURES) * settings.fit_offset,
        noise=noise,
        alpha=alpha,
        labels=np.full(count, -1),
    )
    return state, draw_data(state, rng)


def measure(state: State, data: np.ndarray) -> dict[str, float]:
    counts = (state.strengths != 0).sum(axis=0)
    signal = state.strengths @ state.loadings
    errors = (data - state.offset - signal) ** 2 * state.noise
    return {
        "attributes": len(counts),
        "own": (counts == 1).sum(),
        "ones": counts.sum(),
        "full": (counts == ROWS).sum(),
        "alpha": np.log(state.alpha),
        "precisions": np.log(state.precisions).sum(),
        "strengths": np.log1p((state.strengths**2 * state.precisions).sum()),
        "loadings": np.log1p((state.loadings**2).sum()),
        "signal": np.log1p((signal**2).sum()),
        "offset": np.log1p((state.offset**2).sum()),
        "noise": np.log(state.noise).mean(),
        "error": np.log(errors.sum()),
        "first error": np.log1p(errors[0, 0]),
    }
