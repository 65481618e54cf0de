"""The first state of the chain. Births alone find about one attribute in many sweeps; this finds dozens at once.

The principal axes that stand above the noise are rotated to sparse strengths. Rounds of growth then add what the
residual still holds, and drop what does not pay for its row of G. None of this has to be exact.
"""

import numpy as np
from scipy.special import expit

from pictree._core.threads import blocks
from pictree._samplers.factors import conditionals
from pictree._samplers.factors.axes import sparse_axes
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State
from pictree._samplers.factors.strengths import BLOCK_ROWS, draw_shared
from pictree._samplers.factors.sweep import refresh

MOST_ROWS = 5000
ROUNDS = 6
COOLING_SWEEPS = 30
ROUND_SWEEPS = 8


def first_state(data: np.ndarray, settings: FactorSettings, rng: np.random.Generator, jobs: int) -> State:
    if settings.init == "empty":
        state = State.empty(len(data), data.shape[1], settings.noise)
        conditionals.draw_noise(state, data, settings, rng, jobs)
        return state
    if len(data) <= MOST_ROWS:
        return _grown(data, settings, rng, jobs)
    chosen = np.sort(rng.choice(len(data), MOST_ROWS, replace=False))
    return _spread(_grown(data[chosen], settings, rng, jobs), chosen, data, rng, jobs)


def _grown(data: np.ndarray, settings: FactorSettings, rng: np.random.Generator, jobs: int) -> State:
    data = data.astype(np.float64, copy=False)
    state, weakest = sparse_axes(data, settings, rng)
    # At low noise Gibbs hardly turns an attribute, so the noise starts high and cools.
    noise = float(np.median(1 / state.noise))
    for floor in np.geomspace(max(weakest, noise), noise, COOLING_SWEEPS):
        state.noise = np.minimum(state.noise, 1 / floor)
        refresh(state, data, settings, rng, jobs)
    for round_ in range(ROUNDS + 1):
        changed = _prune(state, data)
        if round_ < ROUNDS:
            changed += _grow(state, data, rng)
        if not changed:
            break
        for _ in range(ROUND_SWEEPS):
            refresh(state, data, settings, rng, jobs)
    return state


def _spread(state: State, chosen: np.ndarray, data: np.ndarray, rng: np.random.Generator, jobs: int) -> State:
    """Carry a state of the rows `chosen` over to all rows, each from its least-squares strengths."""
    weighted = state.loadings * state.noise_parts()[1] * np.median(state.noise_parts()[0])
    precision = weighted @ state.loadings.T + np.diag(state.precisions)
    solver = np.linalg.solve(precision, weighted).T
    strengths = (data @ solver.astype(data.dtype) - state.offset @ solver).astype(np.float64)
    strengths[strengths**2 * np.diag(precision) < 4.0] = 0.0
    strengths[chosen] = state.strengths
    state.strengths = strengths
    if len(state.noise) > 1:
        state.noise = np.full((len(data), 1), np.median(state.noise))
    for _ in range(ROUND_SWEEPS):
        draw_shared(state, data, rng, jobs)
    return state


def _fit_alone(
    pull: np.ndarray, weight: np.ndarray, precisions: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each row's log-odds, and the mean and variance of its strength, for attributes taken one at a time.

    `pull` is `g' Psi^-1 e` and `weight` is `g' Psi^-1 g`, both (N, K). Last comes the log-likelihood that each gains.
    """
    variance = 1 / (weight + precisions)
    log_odds = np.log(shares / (1 - shares)) + 0.5 * (np.log(precisions * variance) + pull**2 * variance)
    gain = np.logaddexp(0.0, log_odds).sum(axis=0) + len(pull) * np.log1p(-shares)
    return log_odds, pull * variance, variance, gain


def _cost(energy: np.ndarray, loadings: np.ndarray, by_feature: np.ndarray) -> np.ndarray:
    """What an attribute has to gain to pay for its row of G, at its best scale, given `energy = x' Psi^-1 x`."""
    size = (loadings**2).mean(axis=1)
    return 0.5 * (1 + np.log1p((energy * size)[:, None] * by_feature)).sum(axis=1)


def evidence(state: State, data: np.ndarray) -> np.ndarray:
    """(K,) roughly the log-odds of the state against the same state without each attribute."""
    by_row, by_feature = state.noise_parts()
    weighted = state.loadings * by_feature
    shares, gain = state.counts() / (len(data) + 1), np.zeros(len(weighted))
    best_row = np.zeros(len(weighted))
    for part in blocks(len(data), BLOCK_ROWS):
        weight = by_row[part, None] * (weighted * state.loadings).sum(axis=1)
        pull = by_row[part, None] * (state.residual(data, part) @ weighted.T) + weight * state.strengths[part]
        log_odds, _, _, gained = _fit_alone(pull, weight, state.precisions, shares)
        gain += gained
        best_row = np.maximum(best_row, log_odds.max(axis=0))
    if len(state.noise) > 1:  # one row's own noise and an attribute that only it has are the same thing
        gain -= best_row
    return gain - _cost(by_row @ state.strengths**2, state.loadings, by_feature)


def _prune(state: State, data: np.ndarray) -> int:
    wanted = (evidence(state, data) > 0) & (state.counts() > 1)
    state.keep(wanted)
    return int((~wanted).sum())


def _grow(state: State, data: np.ndarray, rng: np.random.Generator) -> int:
    """Fit candidates to the residual, each alone and from one badly explained row, and add those that pay."""
    by_row, by_feature = state.noise_parts()
    residual = state.residual(data) * np.sqrt(by_feature)
    misfit = by_row * (residual**2).sum(axis=1) + 1e-12
    count = min(len(data), 16 + len(state.loadings) // 2)
    directions = residual[rng.choice(len(data), count, replace=False, p=misfit**2 / (misfit**2).sum())]
    shares, precisions = np.full(count, 0.05), np.full(count, 0.1 * np.median(by_row))
    weight = by_row[:, None]
    for _ in range(12):
        found = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300)
        log_odds, mean, variance, gain = _fit_alone(weight * (residual @ found.T), weight, precisions, shares)
        present = expit(log_odds)
        shares = (present.sum(axis=0) + 0.5) / (len(data) + 1)
        precisions = (present.sum(axis=0) + 1e-9) / ((present * (mean**2 + variance)).sum(axis=0) + 1e-9)
        directions = (weight * present * mean).T @ residual
    strengths = np.where(log_odds > 0, mean, 0.0)
    loadings = found / np.sqrt(by_feature)
    gain -= _cost(by_row @ (present * mean**2), loadings, by_feature)
    chosen: list[int] = []
    for k in np.argsort(-gain):
        if gain[k] > 0 and np.count_nonzero(strengths[:, k]) > 1 and (np.abs(found[chosen] @ found[k]) < 0.3).all():
            chosen.append(k)
    size = np.sqrt((loadings[chosen] ** 2).mean(axis=1))
    state.add(strengths[:, chosen] * size, loadings[chosen] / size[:, None], precisions[chosen] / size**2)
    return len(chosen)
