"""How a tree was sampled."""

from dataclasses import dataclass, field

import numpy as np

from pictree._core.errors import PictreeError
from pictree._records.draws import Draws


@dataclass(frozen=True)
class Sampling:
    settings: dict[str, bool | int | float | str | None]
    trace: dict[str, np.ndarray]  # per sweep: log_likelihood, nodes, atoms, noise and more
    burn_in: int  # sweeps at the start of the trace that the summary leaves out
    chain_traces: dict[str, np.ndarray] = field(default_factory=dict)  # (chains, sweeps), if there were several chains
    draws: Draws | None = None  # of the published preset

    def kept_draws(self) -> Draws:
        if self.draws is None:
            raise PictreeError("This tree has no draws. A new `pictree fit --preset published` keeps them.")
        return self.draws
