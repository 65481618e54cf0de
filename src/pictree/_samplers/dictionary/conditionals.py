"""The draws that need only sums over all patches: the whole dictionary, the two precisions, and the scales."""

import math

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from pictree._samplers.dictionary.codes import Moments, uses
from pictree._samplers.distributions import gamma_below


def draw_atoms(
    atoms: np.ndarray, moments: Moments, noise_precision: float, rng: np.random.Generator, dim: int
) -> np.ndarray:
    """Draw all atoms at once. Each column is Normal, with precision A = gamma_e W'W + P I and mean gamma_e A^-1 W'X.

    It is worked out as a step from the present `atoms`, which needs only the small and accurate W'R. They may be
    only some of the `dim` columns.
    """
    n_atoms = len(atoms)
    precision = noise_precision * moments.code_code
    # The relative term is below float32's resolution. It keeps the factor real when nearly noiseless data swamp P.
    precision.flat[:: n_atoms + 1] = precision.diagonal() * (1.0 + 1e-11) + dim
    factor, _ = lapack.dpotrf(precision, lower=True)
    pull = noise_precision * moments.code_residual - np.float64(dim) * atoms
    half, _ = lapack.dtrtrs(factor, pull, lower=True)
    step, _ = lapack.dtrtrs(factor, half + rng.standard_normal(atoms.shape), lower=True, trans=1)
    return np.ascontiguousarray(atoms + step, dtype=np.float32)


def draw_precision(
    count: float, squares: float, shape: float, rate: float, rng: np.random.Generator, most: float = math.inf
) -> float:
    """Of `count` Normal values whose squares sum to `squares`, under a Gamma(shape, rate) prior cut off at `most`."""
    return max(gamma_below(shape + 0.5 * count, np.array([rate + 0.5 * squares]), most, rng).item(), 1e-100)


def rescaled(
    atoms: np.ndarray, codes: sparse.csr_array, precision: float, shape: float, rate: float, rng: np.random.Generator
) -> tuple[np.ndarray, sparse.csr_array, float]:
    """Move each atom in use against its weights, then all of them against the weights' Gamma(shape, rate) precision.

    The patches cannot see an atom grow while its weights shrink, and Gibbs steps on the two in turn only creep that
    way. Each move draws a factor from the joint density times the Jacobian of the change, in `d log factor`.
    """
    counts, dim = uses(codes), atoms.shape[1]
    used, factors, codes = counts > 0, np.ones(len(atoms), np.float32), codes.copy()
    lengths = dim * np.square(atoms[used], dtype=np.float64).sum(axis=1)
    weights = precision * np.bincount(codes.indices, np.square(codes.data, dtype=np.float64), len(atoms))[used]
    each = draw_squared_factors(0.5 * (dim - counts[used]), lengths, weights, rng)
    common = rng.standard_gamma(shape + 0.5 * dim * len(each)) / (rate * precision + 0.5 * lengths @ each)
    factors[used] = np.sqrt(each * common)
    codes.data /= factors[codes.indices]
    return atoms * factors[:, None], codes, float(precision * common)


def draw_squared_factors(power: np.ndarray, a: np.ndarray, b: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Metropolis steps from u = 1, in log u, on the density `u^power exp(-(a u + b / u) / 2)`.

    The width of a step follows the curvature at the mode, which the move itself does not change.
    """
    width, log_u = 2.4 * (power**2 + a * b) ** -0.25, np.zeros(len(a))

    def log_density(x: np.ndarray) -> np.ndarray:
        return power * x - 0.5 * (a * np.exp(x) + b * np.exp(-x))

    for _ in range(4):
        proposed = log_u + np.minimum(width, 2.0) * rng.standard_normal(len(a))
        taken = log_density(proposed) - log_density(log_u) > -rng.standard_exponential(len(a))
        log_u = np.where(taken, proposed, log_u)
    return np.exp(log_u)
