"""The sampler of the flat dictionary: the patch sampler under a tree of one node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.dictionary.masked import MaskedSampler
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.dictionary.scales import move_scales
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.usage_prior import beta_parameters, draw_usage
from pictree._samplers.driver import Trace
from pictree._samplers.parallel_chains import best_chain, chain_seeds, drive_chains, share_of
from pictree._samplers.streams import generator


class FlatChain:
    """A `driver.Chain` that averages the atoms over the sweeps from `burn_in` on, and keeps the draws of `kept`.

    It may start from an `earlier` state: from all of it, or from its atoms if that is all that it holds.
    """

    def __init__(
        self,
        sampler: PatchSampler,
        burn_in: int = 0,
        kept: range = range(0),
        earlier: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.sampler, self.burn_in, self.kept, self.earlier = sampler, burn_in, kept, earlier or {}
        self.draws: list[FittedDictionary] = []
        self._sweeps_before = int(self.earlier.get("sweeps_done", 0))
        self._patches = int(sampler.patches.offsets[-1])
        self._nodes = np.zeros(self._patches, np.int32)
        self._used = np.zeros(len(sampler.atoms), np.int64)
        self._atom_sums = np.zeros(sampler.atoms.shape)

    def start(self) -> None:
        if self._sweeps_before:
            self.restore(self.earlier)
            self._atom_sums[:] = 0.0
        else:
            self._used = self.sampler.start(self.earlier.get("atoms")).used

    def step(self, sweep: int) -> dict[str, float]:
        sampler, number = self.sampler, self._sweeps_before + sweep
        rng = generator(sampler.seed, "flat usage", number)
        log_on, log_off = draw_usage(self._used[None], np.array([self._patches]), sampler.settings, rng)
        if sampler.settings.atoms_per_patch is None:  # whoever sets it wants atoms quickly, not the posterior
            move_scales(sampler, rng)
        info = sampler.sweep(number, log_on - log_off, self._nodes)
        self._used = info.used
        if sweep >= self.burn_in:
            self._atom_sums += self._used[:, None] * sampler.atoms.astype(np.float64)
        if sweep in self.kept:
            self.draws.append(FittedDictionary(sampler.atoms, np.exp(log_on[0]), info.noise, sampler.weight_variance))
        a, b = beta_parameters(sampler.settings)
        log_uses = np.sum(betaln(a + self._used, b + self._patches - self._used) - betaln(a, b))
        return {
            "log_likelihood": info.log_likelihood,
            "log_joint": info.log_likelihood + info.log_prior + log_uses,
            "nodes": 1,
            "atoms": info.atoms_in_use,
            "noise": info.noise,
            "atoms_per_patch": self._used.sum() / self._patches,
        }

    def state(self) -> dict[str, np.ndarray]:
        return {**self.sampler.state(), "atom_sums": self._atom_sums.copy()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.sampler.restore(state)
        self._used = np.bincount(state["code_indices"], minlength=len(self._used))
        self._atom_sums = np.array(state.get("atom_sums", np.zeros_like(self._atom_sums)))

    def lengths(self) -> np.ndarray:
        """Of the last sweep's atoms, in the order of `summary`."""
        return np.linalg.norm(self.sampler.atoms, axis=1)[np.argsort(-self._used, kind="stable")]

    def summary(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean atoms at unit length, and the share of patches using each in the last sweep; most used first."""
        atoms = np.where(self._atom_sums.any(axis=1, keepdims=True), self._atom_sums, self.sampler.atoms)
        order = np.argsort(-self._used, kind="stable")
        return atoms[order] / np.linalg.norm(atoms[order], axis=1)[:, None], self._used[order] / self._patches


@dataclass(frozen=True)
class FlatFit:
    atoms: np.ndarray  # these two are the `summary` of the best chain
    usage: np.ndarray
    dictionary: FittedDictionary  # the atoms in use, at the model's own scale
    traces: Trace  # (chains, sweeps)
    best: int
    draws: list[list[FittedDictionary]]
    states: list[dict[str, np.ndarray]]  # from which each chain can go on


def fit_flat(
    patches: ArrayPatches,
    missing: np.ndarray,
    settings: DictionarySettings,
    burn_in: int,
    kept: range,
    earlier: Sequence[Mapping[str, np.ndarray]],
    seed: int,
    run: Run,
) -> FlatFit:
    """Run a chain for each of the `earlier` states, which may be empty, until the last of the `kept` sweeps."""
    masked, sweeps, chains = missing.any(), kept[-1] + 1, []
    for state, chain_seed in zip(earlier, chain_seeds(seed, len(earlier)), strict=True):
        common = settings, chain_seed, share_of(run, len(earlier))
        sampler = MaskedSampler(patches, missing, *common) if masked else PatchSampler(patches, *common)
        chains.append(FlatChain(sampler, burn_in, kept, state))
    traces = drive_chains(chains, sweeps, run, "dictionary", "Sampling the dictionary")
    states = [each.state() | {"sweeps_done": each.earlier.get("sweeps_done", np.array(0)) + sweeps} for each in chains]
    best, trace = best_chain(traces, burn_in)
    chain, (atoms, usage) = chains[best], chains[best].summary()
    in_use, rows = usage > 0, len(missing)
    scaled, noise = (atoms * chain.lengths()[:, None])[in_use], float(trace["noise"][burn_in:].mean())
    dictionary = FittedDictionary(scaled, usage[in_use] * rows / (rows + 1), noise, chain.sampler.weight_variance)
    return FlatFit(atoms, usage, dictionary, traces, best, [each.draws for each in chains], states)
