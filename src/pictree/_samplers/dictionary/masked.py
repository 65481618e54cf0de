"""The flat dictionary's sampler for rows with missing entries, which are integrated out."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.special import expit

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._core.threads import blocks, in_order
from pictree._samplers.dictionary.codes import Moments
from pictree._samplers.dictionary.conditionals import draw_atoms
from pictree._samplers.dictionary.fitted import BLOCK_ROWS, FittedDictionary
from pictree._samplers.dictionary.rows import sample_rows, start_rows
from pictree._samplers.dictionary.sampler import PatchSampler, SweepInfo
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.factors.fill import filled
from pictree._samplers.streams import generator


class MaskedSampler(PatchSampler):
    """For a tree of one node. `patches` holds 0 where `missing` is true."""

    def __init__(
        self, patches: ArrayPatches, missing: np.ndarray, settings: DictionarySettings, seed: int, run: Run
    ) -> None:
        super().__init__(patches, settings, seed, run)
        self._rows, self._missing = patches.values, missing
        self._values = int(np.count_nonzero(~missing))
        self._weights = sparse.csr_array((len(missing), settings.n_atoms), dtype=np.float32)

    def start(self, atoms: np.ndarray | None = None) -> SweepInfo:
        """Warm up on rows whose gaps are filled in, and then code each row from what it really has."""
        rng = generator(self.seed, "masked start")
        whole = ArrayPatches(filled(self._rows, self._missing, rng, noisy=False), self.patches.offsets)
        first = PatchSampler(whole, self.settings, self.seed, self.run)
        used = first.start(atoms).used
        self.restore(first.state())
        self._noise_precision *= self._values / self._missing.size  # the guesses have no noise
        usage = (used + 1.0 / len(used)) / (len(self._rows) + 1.0)
        self._weights = sparse.csr_array(self._weights.shape, dtype=np.float32)
        return self._recode(usage, None, rng)

    def sweep(self, sweep: int, logits: np.ndarray, nodes: np.ndarray) -> SweepInfo:
        rng = generator(self.seed, "dictionary", sweep)
        usage = np.clip(expit(logits[0]), 1e-300, 1.0 - 1e-16)
        return self._recode(usage, rng.integers(2**63, size=len(self._rows)), rng)

    def codes(self) -> sparse.csr_array:
        return self._weights

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        super().restore(state)
        self._weights = super().codes()

    def _recode(self, usage: np.ndarray, keys: np.ndarray | None, rng: np.random.Generator) -> SweepInfo:
        """Redraw the codes from the streams of `keys`, or find them greedily; then the precisions and the atoms."""
        dictionary, unit = FittedDictionary(self.atoms, usage, self.noise, self.weight_variance), math.sqrt(self.noise)

        def code(part: slice) -> sparse.csr_array:
            problem = dictionary.problem(self._rows[part], self._missing[part])
            weights = self._weights[part].toarray() / np.float32(unit)
            if keys is None:
                start_rows(*problem, weights)
            else:
                sample_rows(*problem, keys[part], 1, weights, np.zeros_like(weights))
            return sparse.csr_array(weights * np.float32(unit))

        parts = list(in_order(code, blocks(len(self._rows), BLOCK_ROWS), self.run.jobs))
        self._weights = sparse.vstack(parts, format="csr")
        scaled = self._weights.astype(np.float64) * self._scale
        residuals = np.where(self._missing, 0.0, self._rows * self._scale - scaled @ self.atoms)
        used = np.bincount(scaled.indices, minlength=len(self.atoms))
        total = Moments((scaled.T @ scaled).toarray(), np.zeros(0), float(np.square(residuals).sum()), used)
        drawn = self._draw_precisions(total, rng)
        if keys is not None:
            self.atoms = self._draw_atoms(scaled, residuals, used, rng)
        return drawn

    def _draw_atoms(
        self, codes: sparse.csr_array, residuals: np.ndarray, used: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Each feature's column has a conditional of its own, from the rows that have that feature."""
        pulls, columns = codes.T @ residuals, []
        for feature, lacking in enumerate(self._missing.T):
            own = codes[~lacking]
            moments = Moments((own.T @ own).toarray(), pulls[:, [feature]], 0.0, used)
            columns.append(draw_atoms(self.atoms[:, [feature]], moments, self._noise_precision, rng, self.patches.dim))
        return np.hstack(columns)
