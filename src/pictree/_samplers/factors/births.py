"""Metropolis-Hastings births and deaths of the attributes that one row alone has.

Given the shared attributes, the rows' own attributes are independent, so all rows move at once.
"""

import numpy as np
from scipy.special import gammaln

from pictree._core.threads import blocks
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State
from pictree._samplers.factors.strengths import BLOCK_ROWS


def log_poisson(count: np.ndarray, rate: float) -> np.ndarray:
    return count * np.log(rate) - rate - gammaln(count + 1)


def log_proposal(count: np.ndarray, rate: float, settings: FactorSettings) -> np.ndarray:
    """log J(count), where the prior is Poisson(rate)."""
    p = settings.birth_probability
    spread = np.log1p(-p) + log_poisson(count, settings.birth_boost * rate)
    return np.where(count == 1, np.logaddexp(spread, np.log(p) if p else -np.inf), spread)


def replace_own(state: State, data: np.ndarray, settings: FactorSettings, rng: np.random.Generator) -> int:
    """Offer each row a new set of own attributes in place of its present one. Returns the number born."""
    size, rate = len(data), state.alpha / len(data)
    own = np.flatnonzero(state.counts() == 1)
    owners, which = np.nonzero(state.strengths[:, own])
    own = own[which]
    old_count = np.bincount(owners, minlength=size)
    old_energy = np.bincount(owners, state.strengths[owners, own] ** 2, size)

    new_count = rng.poisson(settings.birth_boost * rate, size)
    new_count[rng.random(size) < settings.birth_probability] = 1
    parents = np.repeat(np.arange(size), new_count)
    precisions = rng.gamma(settings.strength_prior[0], 1 / settings.strength_prior[1], len(parents))
    strengths = rng.standard_normal(len(parents)) / np.sqrt(precisions)
    new_energy = np.bincount(parents, strengths**2, size)

    shared = state.loadings.copy()
    shared[own] = 0.0

    def left_over(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' residuals without their own attributes, and their noise variances."""
        variance = 1 / (state.noise[rows] if len(state.noise) > 1 else state.noise)
        return data[rows] - state.offset - state.strengths[rows] @ shared, variance

    possible = np.arange(max(old_count.max(), new_count.max()) + 1)
    weight = log_poisson(possible, rate) - log_proposal(possible, rate, settings)
    log_ratio = weight[new_count] - weight[old_count]
    moving = np.flatnonzero(old_count + new_count)
    for part in blocks(len(moving), BLOCK_ROWS):
        rows = moving[part]
        residual, variance = left_over(rows)
        old, new = variance + old_energy[rows, None], variance + new_energy[rows, None]
        log_ratio[rows] += 0.5 * (np.log(old / new) + residual**2 * (1 / old - 1 / new)).sum(axis=1)
    accepted = -rng.standard_exponential(size) < log_ratio

    survivors = np.ones(len(shared), bool)
    survivors[own[accepted[owners]]] = False
    born = accepted[parents]
    parents, strengths = parents[born], strengths[born]
    rows, family = np.unique(parents, return_inverse=True)
    loadings = _draw_new_loadings(*left_over(rows), family, strengths, rng)
    state.keep(survivors)
    state.add((np.arange(size)[:, None] == parents) * strengths, loadings, precisions[born])
    return len(parents)


def _draw_new_loadings(
    residual: np.ndarray, variance: np.ndarray, family: np.ndarray, strengths: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Attribute `k` belongs to row `family[k]`. A prior draw, moved by what it misses, is a posterior draw."""
    loadings = rng.standard_normal((len(family), residual.shape[1]))
    missed = residual - np.sqrt(variance) * rng.standard_normal(residual.shape)
    np.subtract.at(missed, family, strengths[:, None] * loadings)
    missed /= variance + np.bincount(family, strengths**2)[:, None]
    return loadings + strengths[:, None] * missed[family]
