"""The factor sampler as a chain for the shared driver, with the running sums behind its summary."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, fields

import numpy as np
from scipy import sparse

from pictree._samplers.driver import named, unnamed
from pictree._samplers.factors.coding import Coder
from pictree._samplers.factors.conditionals import draw_noise
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.start import evidence, first_state
from pictree._samplers.factors.state import State
from pictree._samplers.factors.sweep import log_prior, redraw_missing, sweep
from pictree._samplers.streams import generator

NOISE_LEVELS = 7


@dataclass(frozen=True)
class FactorDraw:
    """One draw of every variable. The attributes are this draw's own."""

    strengths: sparse.csr_array  # X (rows, K); Z is where it is not 0
    loadings: np.ndarray  # G (K, features)
    precisions: np.ndarray  # lambda (K,)
    offset: np.ndarray  # (features,)
    noise_variance: np.ndarray  # psi, of a shape that broadcasts to the data's
    alpha: float


class FactorChain:
    """`data` is centred and scaled to a mean variance of 1, with guesses where it is `missing`.

    The chain begins at `first` if that is given.
    """

    def __init__(
        self,
        data: np.ndarray,
        settings: FactorSettings,
        seed: int,
        jobs: int,
        missing: np.ndarray | None,
        first: State | None,
        keep_draws: bool,
    ) -> None:
        self.data, self.settings, self.seed, self.jobs = data if missing is None else data.copy(), settings, seed, jobs
        self.missing, self.first, self.keep_draws = missing, first, keep_draws
        self.now = State.empty(len(data), data.shape[1], settings.noise)
        self.sums: dict[str, np.ndarray] = {}
        self.draws: list[FactorDraw] = []

    def start(self) -> None:
        rng = generator(self.seed, "factor start")
        if self.first is None:
            self.now = first_state(self.data, self.settings, rng, self.jobs)
        else:
            self.now = deepcopy(self.first)
            draw_noise(self.now, self.data, self.settings, rng, self.jobs)

    def step(self, index: int) -> Mapping[str, float]:
        now, rng = self.now, generator(self.seed, "factors", index)
        row = sweep(now, self.data, self.settings, rng, self.jobs)
        if self.missing is not None:
            row["log_likelihood"] = redraw_missing(now, self.data, self.missing, rng)
        if index >= self.settings.n_skipped:
            self._record()
        if self.keep_draws and index in self.settings.kept:
            variables = now.loadings.copy(), now.precisions.copy(), now.offset.copy(), 1 / now.noise, now.alpha
            self.draws.append(FactorDraw(sparse.csr_array(now.strengths), *variables))
        return row | {"log_joint": row["log_likelihood"] + log_prior(now, self.settings)}

    def _record(self) -> None:
        """Add the state to the sums. An attribute's label is its row there, and a dead attribute's row is dropped."""
        now = self.now
        size = np.sqrt((now.loadings**2).mean(axis=1))
        own = {
            "sweeps": np.ones(len(size)),
            "loadings": now.loadings / size[:, None],
            "variances": size**2 / now.precisions,
            "counts": now.counts().astype(np.float64),
        }
        common = {"all_sweeps": np.ones(1), "offset": now.offset.copy(), "noise": 1 / now.noise}
        if self.sums:
            known = now.labels >= 0
            for name, value in own.items():
                value[known] += self.sums[name][now.labels[known]]
            for name, value in common.items():
                value += self.sums[name]
        self.sums = own | common
        now.labels = np.arange(len(size))

    def mean_noise(self) -> np.ndarray:
        """The posterior mean of each noise variance."""
        return (self.sums["noise"] / self.sums["all_sweeps"]).ravel()

    def summary(self) -> Coder:
        """Posterior means, for the attributes that pay their way and that rows shared through most recorded sweeps."""
        sums, sweeps = self.sums, self.sums["all_sweeps"][0]
        lasting = (sums["sweeps"] > sweeps / 2) & (sums["counts"] >= 2 * sums["sweeps"])
        lasting &= evidence(self.now, self.data) > 0
        lives = sums["sweeps"][lasting]
        noise = self.mean_noise()
        by_feature, levels = np.ones(self.data.shape[1]), np.ones(1)
        if self.settings.noise == "sample":
            levels = np.quantile(noise, (np.arange(NOISE_LEVELS) + 0.5) / NOISE_LEVELS)
        else:
            by_feature *= noise
        return Coder(
            loadings=sums["loadings"][lasting] / lives[:, None],
            variances=sums["variances"][lasting] / lives,
            shares=sums["counts"][lasting] / lives / (len(self.data) + 1),
            offset=sums["offset"] / sweeps,
            noise=by_feature,
            noise_levels=levels,
        )

    def state(self) -> Mapping[str, np.ndarray]:
        now = {field.name: np.asarray(getattr(self.now, field.name)) for field in fields(State)}
        return now | named("sum", self.sums)

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        arrays = {field.name: np.array(state[field.name]) for field in fields(State) if field.name != "alpha"}
        self.now = State(alpha=float(state["alpha"]), **arrays)
        self.sums = unnamed("sum", state)
