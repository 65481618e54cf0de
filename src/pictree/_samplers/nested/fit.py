"""Fit the published model to patches and words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pictree._core.run import Run
from pictree._records.shape import Shape
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.driver import Trace
from pictree._samplers.nested.chain import Problem, PublishedChain
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.summary import consensus, count_usage, homes_of, mean_usage
from pictree._samplers.parallel_chains import best_chain, chain_seeds, drive_chains, share_of

__all__ = ["Problem", "PublishedFit", "fit_nested"]


@dataclass(frozen=True)
class PublishedFit:
    """The summary of the chain with the highest log joint. `probability` counts the draws of all chains."""

    shape: Shape  # pictures may also end at inner nodes
    probability: np.ndarray
    codes: sparse.csr_array
    levels: np.ndarray
    usage: np.ndarray
    atoms: np.ndarray
    noise: float
    trace: Trace
    burn_in: int
    chain_traces: Trace  # (chains, sweeps); empty if there was only one chain
    chains: list[PublishedChain]
    best: int

    @property
    def for_tagging(self) -> dict[str, float]:
        """What a stored model needs, besides its atoms and usage, to tag by `psi`."""
        chain = self.chains[self.best]
        return {"eta": float(chain.settings.eta), "weight_variance": float(chain.sampler.weight_variance)}


def fit_nested(
    problem: Problem,
    settings: PublishedSettings,
    seed: int,
    run: Run,
    keep_draws: bool = False,
    earlier: Sequence[Mapping[str, np.ndarray]] = (),
) -> PublishedFit:
    """`keep_draws`, and an `earlier` state for each chain, are as `PublishedChain` takes them."""
    settings, chains = settings.for_patches(int(problem.patches.offsets[-1])), []
    for index, chain_seed in enumerate(chain_seeds(seed, settings.n_chains)):
        sampler = PatchSampler(problem.patches, settings.dictionary(), chain_seed, share_of(run, settings.n_chains))
        chains.append(PublishedChain(sampler, problem, settings, keep_draws, earlier[index] if earlier else None))
    traces = drive_chains(chains, settings.kept[-1] + 1, run, "tree", "Inferring the tree")
    best, trace = best_chain(traces, settings.warm_up)
    chain, offsets, codes = chains[best], problem.patches.offsets, chains[best].sampler.codes()

    others = [groups for other in chains if other is not chain for groups in other.groups]
    shape, probability = consensus(chain.groups, others)
    levels = np.minimum(chain.current_groups()[1], np.repeat(shape.depths()[shape.leaf], np.diff(offsets)))
    usage = mean_usage(*count_usage(homes_of(shape, offsets, levels), len(shape.parent), codes), settings.usage_prior)
    found = codes, levels, usage, chain.sampler.atoms, chain.sampler.noise
    return PublishedFit(
        shape, probability, *found, trace, settings.warm_up, traces if len(chains) > 1 else {}, chains, best
    )
