"""Several chains of one sampler, a sweep at a time on threads, under one progress bar and one checkpoint."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from pictree._core.run import Run
from pictree._core.threads import in_order
from pictree._samplers.driver import Chain, drive, named, unnamed
from pictree._samplers.settings import ChainSettings
from pictree._samplers.streams import generator

C = TypeVar("C", bound=Chain)


class Chains(Generic[C]):
    """`make` takes a chain's number, its seed and its share of `run`. The first is the same however many there are."""

    def __init__(self, make: Callable[[int, int, Run], C], settings: ChainSettings, seed: int, run: Run) -> None:
        count, self._settings, self._run = settings.n_chains, settings, run
        seeds = [seed, *(int(generator(seed, "chain", index).integers(2**31)) for index in range(1, count))]
        self.each = [make(index, own, replace(run, jobs=max(1, run.jobs // count))) for index, own in enumerate(seeds)]

    def run(self, name: str, label: str) -> tuple[int, dict[str, np.ndarray]]:
        """Returns which chain has the highest mean log joint after burn-in, and the traces as (chains, sweeps)."""
        skipped, flat = self._settings.n_skipped, drive(self, self._settings.n_sweeps, self._run, name, label)
        own = [unnamed(index, flat) for index in range(len(self.each))]
        traces = {column: np.stack([trace[column] for trace in own]) for column in own[0]}
        return int(traces["log_joint"][:, skipped:].mean(axis=1).argmax()), traces

    def start(self) -> None:
        for chain in self.each:
            chain.start()

    def step(self, sweep: int) -> dict[str, float]:
        rows = in_order(lambda chain: chain.step(sweep), self.each, min(self._run.jobs, len(self.each)))
        return {name: value for index, row in enumerate(rows) for name, value in named(index, row).items()}

    def state(self) -> dict[str, np.ndarray]:
        return {name: value for index, own in enumerate(self.each) for name, value in named(index, own.state()).items()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        for index, chain in enumerate(self.each):
            chain.restore(unnamed(index, state))
