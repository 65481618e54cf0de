"""The sampler of the flat dictionary: the patch sampler under a tree of one node."""

from collections.abc import Mapping

import numpy as np
from scipy.special import betaln

from pictree._samplers.dictionary.codes import uses
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.distributions import log_beta
from pictree._samplers.streams import generator


class FlatChain:
    """A `driver.Chain` that keeps draws and averages the atoms. It may start from an `earlier` state or from atoms."""

    def __init__(
        self,
        sampler: PatchSampler,
        earlier: Mapping[str, np.ndarray] | None = None,
        first_atoms: np.ndarray | None = None,
    ) -> None:
        self.sampler, self.earlier, self.first_atoms = sampler, earlier, first_atoms
        self.draws: list[FittedDictionary] = []
        self._atom_sums = np.zeros(sampler.atoms.shape)

    def start(self) -> None:
        if self.earlier:
            self.sampler.restore(self.earlier)
        else:
            self.sampler.start(self.first_atoms)

    def step(self, sweep: int) -> dict[str, float]:
        sampler, settings, patches = self.sampler, self.sampler.settings, self.sampler.n_patches
        rng, (a, b) = generator(sampler.seed, "flat usage", sampler.sweeps_done), settings.usage_prior
        used = uses(sampler.codes)
        log_on, log_off = log_beta(a + used, b + patches - used, rng)
        if settings.atoms_per_patch is None:  # whoever sets it wants atoms quickly, not the posterior
            sampler.move_scales(rng)
        row = sampler.sweep((log_on - log_off)[None], np.zeros(patches, np.int32))

        used = uses(sampler.codes)
        if sweep >= settings.n_skipped:
            self._atom_sums += used[:, None] * sampler.atoms.astype(np.float64)
        if sweep in settings.kept:
            self.draws.append(FittedDictionary(sampler.atoms, np.exp(log_on), sampler.noise, sampler.weight_variance))
        row["log_joint"] += np.sum(betaln(a + used, b + patches - used) - betaln(a, b))
        return row | {"nodes": 1, "atoms_per_patch": used.sum() / patches}

    def state(self) -> dict[str, np.ndarray]:
        return {**self.sampler.state(), "atom_sums": self._atom_sums.copy()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.sampler.restore(state)
        self._atom_sums = state["atom_sums"].copy()

    def summary(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean atoms at unit length, and their lengths and uses in the last sweep; the most used first."""
        last, used = self.sampler.atoms, uses(self.sampler.codes)
        order = np.argsort(-used, kind="stable")
        atoms = np.where(self._atom_sums.any(axis=1, keepdims=True), self._atom_sums, last)[order]
        return atoms / np.linalg.norm(atoms, axis=1)[:, None], np.linalg.norm(last[order], axis=1), used[order]
