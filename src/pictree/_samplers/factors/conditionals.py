"""The conjugate updates: G with the offset, the noise, lambda, each attribute's scale, and alpha."""

import numpy as np
from scipy.special import digamma

from pictree._core.threads import blocks, in_order
from pictree._samplers.distributions import gamma_below
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State
from pictree._samplers.factors.strengths import BLOCK_ROWS


def draw_loadings(
    state: State, data: np.ndarray, settings: FactorSettings, rng: np.random.Generator, jobs: int = 1
) -> None:
    """The offset is the row of G of an attribute that every row has at strength 1."""
    by_row, by_feature = state.noise_parts()
    count = len(state.loadings)
    width = count + settings.fit_offset
    parts = blocks(len(data), BLOCK_ROWS)

    def products(part: slice) -> tuple[np.ndarray, np.ndarray]:
        design = np.ones((part.stop - part.start, width))
        design[:, :count] = state.strengths[part]
        weighted = design.T * by_row[part] if len(state.noise) > 1 else design.T
        return weighted @ design, weighted @ data[part]

    gram, cross = np.zeros((width, width)), np.zeros((width, data.shape[1]))
    for part_gram, part_cross in in_order(products, parts, min(jobs, len(parts))):
        gram += part_gram
        cross += part_cross
    # One basis makes the precision of every column diagonal, whatever that column's noise.
    spectrum, basis = np.linalg.eigh(gram)
    precision = np.maximum(spectrum, 0.0)[:, None] * by_feature + 1.0
    drawn = basis @ ((basis.T @ cross * by_feature + np.sqrt(precision) * rng.standard_normal(cross.shape)) / precision)
    state.loadings = drawn[:count]
    if settings.fit_offset:
        state.offset = drawn[count]


def draw_noise(
    state: State, data: np.ndarray, settings: FactorSettings, rng: np.random.Generator, jobs: int = 1
) -> float:
    """Returns the log-likelihood of the data under the new noise."""
    parts = blocks(len(data), BLOCK_ROWS)
    sums = "ij,ij->i" if settings.noise == "sample" else "ij,ij->j"

    def squares(part: slice) -> np.ndarray:
        residual = state.residual(data, part)
        return np.einsum(sums, residual, residual)

    pieces = list(in_order(squares, parts, min(jobs, len(parts))))
    errors = np.concatenate(pieces) if settings.noise == "sample" else np.sum(pieces, axis=0)
    if settings.noise == "isotropic":
        errors = errors.sum(keepdims=True)
    entries = data.size / len(errors)
    shape, rate = settings.noise_prior
    most = 1 / settings.noise_floor if settings.noise_floor else np.inf
    precision = gamma_below(shape + entries / 2, rate + errors / 2, most, rng)
    state.noise = precision.reshape(state.noise.shape)
    return 0.5 * float((entries * np.log(precision / (2 * np.pi)) - precision * errors).sum())


def draw_precisions(state: State, settings: FactorSettings, rng: np.random.Generator) -> None:
    shape, rate = settings.strength_prior
    energy = np.einsum("nk,nk->k", state.strengths, state.strengths)
    state.precisions = rng.standard_gamma(shape + state.counts() / 2) / (rate + energy / 2)


def draw_scales(state: State, settings: FactorSettings, rng: np.random.Generator) -> None:
    """Gibbs along `(g, x, lambda) -> (s g, x / s, s^2 lambda)`, which leaves the likelihood as it is."""
    shape, rate = settings.strength_prior
    squared = rng.standard_gamma(shape + state.loadings.shape[1] / 2, len(state.loadings))
    squared /= (state.loadings**2).sum(axis=1) / 2 + rate * state.precisions
    scale = np.sqrt(squared)
    state.loadings = state.loadings * scale[:, None]
    state.strengths /= scale
    state.precisions = state.precisions * squared


def draw_alpha(state: State, settings: FactorSettings, rng: np.random.Generator) -> None:
    shape, rate = settings.alpha_prior
    harmonic = digamma(len(state.strengths) + 1) + np.euler_gamma
    state.alpha = settings.alpha or float(rng.standard_gamma(shape + len(state.loadings)) / (rate + harmonic))
