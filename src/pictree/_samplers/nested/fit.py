"""Fit the published model to patches and words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pictree._core.run import Run
from pictree._records.shape import Shape
from pictree._samplers.chains import Chains
from pictree._samplers.driver import Trace
from pictree._samplers.nested.chain import Problem, PublishedChain
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.summary import consensus, count_usage, homes_of, mean_usage


@dataclass(frozen=True)
class PublishedFit:
    """The summary of the `best` chain, which has the highest log joint. `probability` counts the draws of all."""

    shape: Shape  # pictures may also end at inner nodes
    probability: np.ndarray
    levels: np.ndarray
    usage: np.ndarray
    trace: Trace
    chain_traces: Trace  # (chains, sweeps)
    chains: list[PublishedChain]
    best: PublishedChain


def fit_nested(
    problem: Problem,
    settings: PublishedSettings,
    seed: int,
    run: Run,
    keep_draws: bool = False,
    earlier: Sequence[Mapping[str, np.ndarray] | None] = (),
) -> PublishedFit:
    """`keep_draws`, and an `earlier` state for each chain, are as `PublishedChain` takes them."""

    def make(index: int, seed: int, run: Run) -> PublishedChain:
        return PublishedChain(problem, settings, seed, run, keep_draws, earlier[index] if earlier else None)

    chains = Chains(make, settings, seed, run)
    index, traces = chains.run("tree", "Inferring the tree")
    best, offsets = chains.each[index], problem.patches.offsets

    others = [groups for other in chains.each if other is not best for groups in other.groups]
    shape, probability = consensus(best.groups, others)
    levels = np.minimum(best.current_groups()[1], np.repeat(shape.depths()[shape.leaf], np.diff(offsets)))
    counts = count_usage(homes_of(shape, offsets, levels), len(shape.parent), best.sampler.codes)
    usage, trace = mean_usage(*counts, settings.usage_prior), {name: values[index] for name, values in traces.items()}
    return PublishedFit(shape, probability, levels, usage, trace, traces, chains.each, best)
