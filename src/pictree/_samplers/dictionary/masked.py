"""The flat dictionary's sampler for rows with missing entries, which are integrated out."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._samplers.dictionary.codes import Moments, squares, uses
from pictree._samplers.dictionary.conditionals import draw_atoms
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.dictionary.rows import sample_rows, start_rows
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.fill import filled
from pictree._samplers.streams import generator


class MaskedSampler(PatchSampler):
    """For a tree of one node. `patches` holds 0 where `missing` is true."""

    def __init__(
        self, patches: ArrayPatches, missing: np.ndarray, settings: DictionarySettings, seed: int, run: Run
    ) -> None:
        observed = int(np.count_nonzero(~missing))
        super().__init__(patches, settings, seed, run, np.square(patches.values, dtype=np.float64).sum() / observed)
        self._rows, self._missing, self.n_values = patches.values, missing, observed

    def start(self, atoms: np.ndarray | None = None) -> None:
        """Warm up on rows whose gaps are filled in, and then code each row from what it really has."""
        rng = generator(self.seed, "masked start")
        whole = ArrayPatches(filled(self._rows * self.scale, self._missing, rng, noisy=False), self.patches.offsets)
        first = PatchSampler(whole, self.settings, self.seed, self.run, self._unit)
        first.start(atoms)
        self.atoms, self.weight_precision, self.floor = first.atoms, first.weight_precision, first.floor
        self.noise_precision = first.noise_precision * self.n_values / self._missing.size  # the guesses have no noise
        usage = (uses(first.codes) + 1.0 / len(self.atoms)) / (self.n_patches + 1.0)
        self._draw_precisions(self._recode(usage, None), rng)

    def _draw_codes(self, logits: np.ndarray, nodes: np.ndarray, rng: np.random.Generator) -> Moments:
        return self._recode(np.clip(expit(logits[0]), 1e-300, 1.0 - 1e-16), rng.integers(2**63, size=self.n_patches))

    def _recode(self, usage: np.ndarray, keys: np.ndarray | None) -> Moments:
        """Redraw the codes from the streams of `keys`, or find them greedily."""
        dictionary = FittedDictionary(self.atoms, usage, 1.0 / self.noise_precision, 1.0 / self.weight_precision)
        unit = np.float32(dictionary.noise**0.5)

        def code(patches: np.ndarray, rows: slice) -> sparse.csr_array:
            problem, weights = dictionary.problem(patches, self._missing[rows]), self.codes[rows].toarray() / unit
            if keys is None:
                start_rows(*problem, weights)
            else:
                sample_rows(*problem, keys[rows], 1, weights, np.zeros_like(weights))
            return sparse.csr_array(weights * unit)

        return self._code_all(code)

    def _residuals(self, patches: np.ndarray, codes: sparse.csr_array, rows: slice) -> np.ndarray:
        return super()._residuals(patches, codes, rows) * ~self._missing[rows]

    def _draw_atoms(self, total: Moments, rng: np.random.Generator) -> None:
        """Each feature's column has a conditional of its own, from the rows that have that feature."""
        columns = []
        for feature, lacking in enumerate(self._missing.T):
            own = Moments(squares(self.codes[~lacking]), total.code_residual[:, [feature]], 0.0, 0)
            columns.append(draw_atoms(self.atoms[:, [feature]], own, self.noise_precision, rng, self.patches.dim))
        self.atoms = np.hstack(columns)
