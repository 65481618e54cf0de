"""Fit the published model to patches and words."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pictree._core.run import Run
from pictree._core.space import Space
from pictree._records.shape import Shape
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.driver import Trace
from pictree._samplers.nested.chain import Problem, PublishedChain
from pictree._samplers.nested.settings import USUAL_SWEEPS, PublishedSettings
from pictree._samplers.nested.summary import consensus, homes_of, mean_usage
from pictree._samplers.parallel_chains import best_chain, chain_seeds, drive_chains, share_of
from pictree._subjects.settings import TreeSettings

__all__ = ["Problem", "PublishedFit", "fit_published"]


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


def fit_published(
    problem: Problem,
    settings: TreeSettings,
    seed: int,
    run: Run,
    keep: str = "groups",
    earlier: Sequence[Mapping[str, np.ndarray]] = (),
) -> PublishedFit:
    """`keep`, and an `earlier` state for each chain, are as `PublishedChain` takes them."""
    own = replace(
        settings.published or PublishedSettings(),
        sweeps=settings.n_sweeps or USUAL_SWEEPS,
        max_depth=settings.max_depth,
        patch_count=settings.patch_count,
    )
    embedded = Space.learn(problem.descriptors).embed(problem.descriptors)
    problem = replace(problem, descriptors=embedded, neighbours=problem.neighbours[:, : settings.n_neighbours])
    dictionary, chains = own.dictionary(settings.n_components), []
    with ExitStack() as samplers:
        for index, chain_seed in enumerate(chain_seeds(seed, own.n_chains)):
            sampler = PatchSampler(problem.patches, dictionary, chain_seed, share_of(run, own.n_chains))
            state = earlier[index] if earlier else None
            chains.append(PublishedChain(samplers.enter_context(sampler), problem, own, keep, state))
        traces = drive_chains(chains, own.sweeps, run, "tree", "Inferring the tree")
        best, trace = best_chain(traces, own.warm_up)
        chain, offsets = chains[best], problem.patches.offsets
        codes = chain.sampler.codes()
        if keep != "groups":
            for each in chains:
                each.earlier = each.state()  # a cluster's workers let go of the codes when the sampler closes

    others = [groups for other in chains if other is not chain for groups in other.groups]
    shape, probability = consensus(chain.groups, others)
    levels = np.minimum(chain.current_groups()[1], np.repeat(shape.depths()[shape.leaf], np.diff(offsets)))
    usage = mean_usage(homes_of(shape, offsets, levels), len(shape.parent), codes, chain.tree.usage_prior)
    found = codes, levels, usage, chain.sampler.atoms, chain.sampler.noise
    return PublishedFit(shape, probability, *found, trace, own.warm_up, traces if len(chains) > 1 else {}, chains, best)
