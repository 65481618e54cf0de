"""Whether a sampler draws from the distribution that it should, in standard errors of its Monte Carlo noise.

    assert frequency_gap(draws, log_joint).sigmas < AGREES          # the sampler
    assert frequency_gap(wrong_draws, log_joint).sigmas > DIFFERS   # its control

Errors allow for autocorrelation, but only up to a point: a chain that hardly moves fails rather than hiding behind
wide error bars.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

State = TypeVar("State")
Statistics = Mapping[str, float]

AGREES = 4.5  # a right sampler exceeds it about once in 150,000 comparisons
DIFFERS = 6.0

_FEWEST_EFFECTIVE_DRAWS = 50
_FEWEST_EXPECTED = 100  # rarer states are pooled, so that a count is close to Normal


@dataclass(frozen=True)
class Gap:
    """The largest of several differences between what was drawn and what was expected."""

    sigmas: float
    where: str
    drawn: float
    expected: float


def autocorrelation_time(series: np.ndarray) -> float:
    """How many draws are worth one independent draw, by Geyer's initial monotone sequence."""
    count = len(series)
    centred = series - series.mean()
    if not centred.any():
        return 1.0
    covariance = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * count)) ** 2)[: count - count % 2]
    pairs = np.minimum.accumulate(covariance[0::2] + covariance[1::2])
    time = 2 * pairs[pairs > 0].sum() / covariance[0] - 1
    return float(max(1.0, min(time, count / _FEWEST_EFFECTIVE_DRAWS)))


def frequency_gap(draws: Sequence[Hashable], log_joint: Mapping[Hashable, float]) -> Gap:
    """Compare a chain's states with every state's unnormalised log probability, drawn or not."""
    counts = Counter(draws)
    for state, count in counts.items():
        if log_joint.get(state, -np.inf) == -np.inf:
            return Gap(np.inf, f"impossible state {state!r}", count / len(draws), 0.0)
    states = sorted(log_joint, key=log_joint.__getitem__)
    logs = np.array([log_joint[state] for state in states])
    probability = np.exp(logs - np.logaddexp.reduce(logs))
    pools = _pools(probability * len(draws))
    if pools[-1] == 0:
        raise ValueError("Too few draws, or too few likely states, to compare frequencies.")
    pool_of = dict(zip(states, pools, strict=True))
    drawn = np.array([pool_of[state] for state in draws])
    gaps = []
    for pool, expected in enumerate(np.bincount(pools, probability)):
        hits = (drawn == pool).astype(float)
        error = 0.5 * np.sqrt(autocorrelation_time(hits) / len(draws))  # of the arcsine of a frequency's root
        sigmas = abs(np.arcsin(np.sqrt(hits.mean())) - np.arcsin(np.sqrt(expected))) / error
        members = np.flatnonzero(pools == pool)
        where = repr(states[members[-1]]) + (f" and {len(members) - 1} rarer" if len(members) > 1 else "")
        gaps.append(Gap(float(sigmas), where, float(hits.mean()), float(expected)))
    return _largest(gaps)


def mean_gap(chain: Sequence[Statistics], expected: Statistics) -> Gap:
    """Compare the means of a chain's statistics with their known expectations."""
    gaps = []
    for name, value in expected.items():
        series = _column(chain, name)
        gaps.append(_gap(name, series.mean(), value, series.var() * autocorrelation_time(series) / len(series)))
    return _largest(gaps)


def moment_gap(chain: Sequence[Statistics], independent: Sequence[Statistics]) -> Gap:
    """Compare the means and second moments of a chain's statistics with those of independent draws.

    Statistics should have light tails: take logs of precisions and cap counts.
    """
    gaps = []
    for name in independent[0]:
        drawn, expected = _column(chain, name), _column(independent, name)
        centre = expected.mean()
        moments = {name: (drawn, expected), f"{name}, second moment": ((drawn - centre) ** 2, (expected - centre) ** 2)}
        for where, (ours, theirs) in moments.items():
            # The independent draws' variance is the better estimate, and a chain that runs away cannot inflate it.
            spread = theirs.var() or ours.var()
            variance = spread * (autocorrelation_time(ours) / len(ours) + 1 / len(theirs))
            gaps.append(_gap(where, ours.mean(), theirs.mean(), variance))
    return _largest(gaps)


def geweke(
    draw: Callable[[np.random.Generator], State],
    step: Callable[[State, int, np.random.Generator], State],
    measure: Callable[[State], Statistics],
    sweeps: int,
    seed: int = 0,
) -> Gap:
    """Geweke's joint-distribution test.

    `draw(rng)` gives parameters and data straight from the model. `step(state, sweep, rng)` runs one sweep of the
    sampler and then redraws the data given the parameters; it may work in place, and returns the state.
    """
    rng = np.random.default_rng(seed)
    independent = [measure(draw(rng)) for _ in range(sweeps)]
    state = draw(rng)
    chain = []
    for sweep in range(sweeps):
        state = step(state, sweep, rng)
        chain.append(measure(state))
    return moment_gap(chain, independent)


def _pools(expected: np.ndarray) -> np.ndarray:
    """Number runs of states, given rarest first, so that each run is expected often enough."""
    pools = np.empty(len(expected), dtype=int)
    pool, filled = 0, 0.0
    for index, count in enumerate(expected):
        if filled >= _FEWEST_EXPECTED:
            pool, filled = pool + 1, 0.0
        pools[index] = pool
        filled += count
    return np.minimum(pools, max(pool - 1, 0)) if filled < _FEWEST_EXPECTED else pools


def _column(rows: Sequence[Statistics], name: str) -> np.ndarray:
    column = np.array([row[name] for row in rows], dtype=float)
    if not np.isfinite(column).all():
        raise ValueError(f"The statistic {name!r} is not always finite.")
    return column


def _gap(where: str, drawn: float, expected: float, variance: float) -> Gap:
    if variance == 0:
        sigmas = 0.0 if np.isclose(drawn, expected) else np.inf
    else:
        sigmas = abs(drawn - expected) / np.sqrt(variance)
    return Gap(float(sigmas), where, float(drawn), float(expected))


def _largest(gaps: Sequence[Gap]) -> Gap:
    return max(gaps, key=lambda gap: gap.sigmas)
