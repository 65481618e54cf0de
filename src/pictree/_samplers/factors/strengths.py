"""The Gibbs update of Z and X for the attributes that a row shares with another."""

import math

import numpy as np

from pictree._core.threads import blocks, in_order
from pictree._samplers.factors.state import State
from pictree._samplers.jit import lean_kernel
from pictree._samplers.streams import normal, uniform

BLOCK_ROWS = 1024


def prior_odds(rows: int) -> np.ndarray:
    """The odds of having an attribute, indexed by how many other rows have it."""
    others = np.arange(rows)
    return others / (rows - others)


def draw_shared(state: State, data: np.ndarray, rng: np.random.Generator, jobs: int = 1) -> None:
    """Threads project blocks of rows onto G. The draws themselves are serial, as each reads the others' counts."""
    if not len(state.loadings):
        return
    by_row, by_feature = state.noise_parts()
    order = rng.permutation(len(state.loadings))
    stream = rng.integers(2**64, size=1, dtype=np.uint64)
    weighted = state.loadings * by_feature
    gram, shift = weighted @ state.loadings.T, weighted @ state.offset
    counts, odds = state.counts(), prior_odds(len(data))
    parts = blocks(len(data), BLOCK_ROWS)

    def project(part: slice) -> np.ndarray:
        return data[part] @ weighted.T - shift - state.strengths[part] @ gram

    for part, residual in zip(parts, in_order(project, parts, min(jobs, len(parts))), strict=True):
        own = state.strengths[part], residual, by_row[part]
        _draw_rows(*own, gram, state.precisions, counts, odds, order, stream)


@lean_kernel
def _draw_rows(
    strengths: np.ndarray,  # (rows, K), redrawn
    residuals: np.ndarray,  # (rows, K): G Psi^-1 times each row's residual, kept up to date
    by_row: np.ndarray,  # (rows,) each row's factor on Psi^-1
    gram: np.ndarray,  # (K, K): G Psi^-1 G'
    precisions: np.ndarray,  # (K,)
    counts: np.ndarray,  # (K,) over all rows, kept up to date
    odds: np.ndarray,  # (N,)
    order: np.ndarray,  # (K,)
    stream: np.ndarray,
) -> None:
    for row in range(len(strengths)):
        for k in order:
            old = strengths[row, k]
            others = counts[k] - (1 if old != 0.0 else 0)
            if others == 0:
                continue
            variance = 1.0 / (by_row[row] * gram[k, k] + precisions[k])
            pull = by_row[row] * (residuals[row, k] + old * gram[k, k])
            chance = odds[others] * math.sqrt(precisions[k] * variance) * math.exp(0.5 * pull * pull * variance)
            new = 0.0
            counts[k] = others
            if uniform(stream) * (1.0 + chance) > 1.0:
                new = pull * variance + math.sqrt(variance) * normal(stream)
                counts[k] += 1
            if new != old:
                strengths[row, k] = new
                for j in range(len(gram)):
                    residuals[row, j] -= (new - old) * gram[k, j]
