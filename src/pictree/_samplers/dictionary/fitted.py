"""What a fitted dictionary says of any rows, whole or with entries missing. A row's result depends on it alone."""

import math
import zlib
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from pictree._samplers.dictionary.rows import bound_rows, sample_rows, start_rows


@dataclass(frozen=True)
class FittedDictionary:
    atoms: np.ndarray  # (K, P) at the model's own scale
    usage: np.ndarray  # (K,) the probability that a row uses each, strictly between 0 and 1
    noise: float  # variance
    weight_variance: float

    def problem(
        self, rows: np.ndarray, missing: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
        """The first five arguments of the kernels in `rows`, in units of the noise."""
        scaled = np.ascontiguousarray(rows, np.float64) / math.sqrt(self.noise)
        atoms, spread = np.ascontiguousarray(self.atoms, np.float64), float(self.weight_variance / self.noise)
        return scaled, np.array(missing, order="C"), atoms, logit(self.usage.astype(np.float64)), spread

    def mean_field(self, rows: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The expected weights, the probability that each is in use, and each row's evidence lower bound.

        The bound lacks the expected log prior of which atoms are in use.
        """
        problem = self.problem(rows, missing)
        weights, presence = np.zeros((2, len(rows), len(self.atoms)), np.float32)
        bound = np.empty(len(rows))
        start_rows(*problem, weights)
        bound_rows(*problem, weights, presence, bound)
        bound -= 0.5 * (~missing).sum(axis=1) * math.log(2.0 * math.pi * self.noise)
        return weights * np.float64(math.sqrt(self.noise)), presence, bound

    def log_density(self, rows: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """A lower bound on the log density of the entries that each row has."""
        _, presence, bound = self.mean_field(rows, missing)
        return bound + (presence * logit(self.usage)).sum(axis=1) + np.log1p(-self.usage).sum()

    def codes(self, rows: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """The weights of the atoms that are more likely in use than not."""
        weights, presence, _ = self.mean_field(rows, missing)
        return np.where(presence > 0.5, weights / np.maximum(presence, 0.5), 0.0)

    def posterior_mean(self, rows: np.ndarray, missing: np.ndarray, sweeps: int) -> np.ndarray:
        """Each row without its noise, by Gibbs sampling from a stream that its own entries open."""
        problem = self.problem(np.where(missing, 0.0, rows), missing)
        keys = np.array([zlib.crc32(row.tobytes()) for row in problem[0]], np.int64)
        weights, means = np.zeros((2, len(rows), len(self.atoms)), np.float32)
        start_rows(*problem, weights)
        sample_rows(*problem, keys, sweeps, weights, means)
        return means @ problem[2] * math.sqrt(self.noise)

    def draw_rows(self, usage: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """New rows and their codes, given each row's chance of using each atom."""
        codes = (rng.random(usage.shape) < usage) * np.abs(rng.normal(0.0, self.weight_variance**0.5, usage.shape))
        return rng.normal(codes @ self.atoms, math.sqrt(self.noise)), codes
