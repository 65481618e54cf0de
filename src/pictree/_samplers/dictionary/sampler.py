"""The block of the model "codes, atoms and precisions given the tree"."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pictree._core.errors import PictreeError
from pictree._core.patches import Patches
from pictree._core.run import Run
from pictree._core.threads import serial_blas
from pictree._samplers.dictionary import shards
from pictree._samplers.dictionary.codes import Codes, Moments, Tally, stack
from pictree._samplers.dictionary.conditionals import draw_atoms, draw_precision
from pictree._samplers.dictionary.gibbs import Coder
from pictree._samplers.dictionary.remote import RemoteShards
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.warm_up import warm_up
from pictree._samplers.streams import generator

__all__ = ["DictionarySettings", "NodePrior", "PatchSampler", "Usage"]

_POOL_VALUES = 2**24  # the warm-up draws its batches from a sample of patches that holds at most this many numbers
_NEVER = -1e9  # stands in for the log of 0, so that differences of logs stay finite


@dataclass(frozen=True)
class NodePrior:
    """The tree as the patches see it. With neither `log_mix` nor `levels`, patches keep the levels they have."""

    log_on: np.ndarray  # (nodes, K) log pi
    log_off: np.ndarray  # (nodes, K) log(1 - pi)
    paths: np.ndarray  # (pictures, L) nodes, root first, padded with -1
    log_mix: np.ndarray | None = None  # (pictures, L): each patch's level is first redrawn, given its code
    levels: np.ndarray | None = None  # (patches,): taken as given


@dataclass(frozen=True)
class Usage:
    """The patches as the tree sees them."""

    counts: sparse.csr_array  # (pictures * L, K) int32: patches of that picture and level that use the atom
    patches: np.ndarray  # (pictures, L) int64
    log_likelihood: float  # of the patches, given the codes, atoms and noise
    log_prior: float  # of the atoms, the weights in use and both precisions, up to a constant
    noise: float  # variance
    atoms_in_use: int


class PatchSampler:
    """Holds the codes, the atoms and both precisions, and redraws them given a `NodePrior`.

    Inside, patches are scaled by a power of two to a mean square near 1. What goes in or out is in the data's units.
    """

    def __init__(self, patches: Patches, settings: DictionarySettings, seed: int, run: Run) -> None:
        self.patches, self.settings, self.seed, self.run = patches, settings, seed, run
        self.atoms = np.zeros((settings.n_atoms, patches.dim), np.float32)
        self._noise_precision = self._weight_precision = 1.0
        self._raised_floor = 0.0
        self._values = int(patches.offsets[-1]) * patches.dim  # how many numbers are observed
        self._cuts = shards.cut(patches.offsets)
        self._exits = ExitStack()
        self._shards: shards.Shards
        if run.client is None:
            self._shards = shards.LocalShards(patches, self._cuts, run.jobs)
        else:
            self._shards = RemoteShards(patches, self._cuts, run.client)

    def __enter__(self) -> PatchSampler:
        self._exits.enter_context(serial_blas())
        self._exits.callback(self._shards.close)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @cached_property
    def mean_square(self) -> float:
        if self.settings.mean_square is not None:
            return self.settings.mean_square
        total = sum(self._shards.apply(shards.sum_squares, None))
        if not math.isfinite(total):
            raise PictreeError("The patches hold NaN or infinite values.")
        return total / self._values or 1.0

    @property
    def noise(self) -> float:
        """The variance of the noise."""
        return 1.0 / (self._noise_precision * self._scale**2)

    @property
    def weight_variance(self) -> float:
        """Of the Normal whose positive half the weights follow."""
        return 1.0 / (self._weight_precision * self._scale**2)

    @cached_property
    def _scale(self) -> float:
        return 2.0 ** min(max(round(-0.5 * math.log2(self.mean_square)), -126), 126)

    @property
    def _unit(self) -> float:
        return self.mean_square * self._scale**2

    @property
    def _floor(self) -> float:
        return max(self.settings.noise_floor * self._unit, self._raised_floor)

    def start(self, atoms: np.ndarray | None = None) -> Usage:
        """Learn a dictionary on small batches, from `atoms` if given, and code every patch greedily, at level 0."""
        rng = generator(self.seed, "dictionary start")
        self._raised_floor = 0.0
        with self.run.progress.task("Learning atoms", self.settings.warm_up_batches) as advance:
            found = warm_up(self._pool(rng), self.settings, self._floor, rng, self.run.jobs, advance, atoms)
        spare = rng.standard_normal((self.settings.n_atoms - len(found.atoms), self.patches.dim))
        self.atoms = np.concatenate([found.atoms, spare / math.sqrt(self.patches.dim)], dtype=np.float32)
        self._raised_floor = found.floor
        greedy = shards.Greedy(np.float32(self._scale), self.atoms, len(found.atoms), found.price)
        return self._absorb(self._shards.apply(shards.first_codes, greedy), rng, atoms=False)

    def sweep(self, sweep: int, prior: NodePrior) -> Usage:
        """Redraw the levels if asked, then the codes, the precisions and the atoms."""
        rng = generator(self.seed, "dictionary", sweep)
        coder = Coder.of(self.atoms, self._noise_precision, self._weight_precision)
        common = shards.Sweep(np.float32(self._scale), coder, *rng.integers(2**63, size=2).tolist())
        return self._absorb(self._shards.apply(shards.sweep_codes, common, self._branches(prior)), rng, atoms=True)

    def codes(self) -> sparse.csr_array:
        """(patches, K) float32."""
        codes = stack([held.codes for held in self._shards.fetch()], self.settings.n_atoms)
        codes.data /= np.float32(self._scale)
        return codes

    def levels(self) -> np.ndarray:
        """(patches,) uint8."""
        return np.concatenate([held.levels for held in self._shards.fetch()])

    def state(self) -> dict[str, np.ndarray]:
        codes = self.codes()
        return {
            "atoms": self.atoms.copy(),
            "code_indptr": codes.indptr,
            "code_indices": codes.indices.astype(np.uint16),
            "code_data": codes.data,
            "levels": self.levels(),
            "noise_precision": np.array(self._noise_precision * self._scale**2),
            "weight_precision": np.array(self._weight_precision * self._scale**2),
            "raised_floor": np.array(self._raised_floor / self._scale**2),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state()`. The codes are CSR with sorted indices; `levels` and `raised_floor` are optional."""
        codes = Codes(
            np.array(state["code_indptr"], np.int64),
            np.array(state["code_indices"], np.uint16),
            np.multiply(state["code_data"], self._scale, dtype=np.float32),
        )
        count = self.patches.offsets[-1]
        levels = np.array(state["levels"], np.uint8) if "levels" in state else np.zeros(count, np.uint8)
        if (
            state["atoms"].shape != self.atoms.shape
            or not len(codes.starts) - 1 == len(levels) == count
            or not codes.starts[-1] == len(codes.atoms) == len(codes.weights)
            or codes.atoms.max(initial=0) >= len(self.atoms)
        ):
            raise PictreeError("The saved state of the dictionary does not belong to these patches and settings.")
        self.atoms = np.array(state["atoms"], np.float32, order="C")
        self._noise_precision = float(state["noise_precision"]) / self._scale**2
        self._weight_precision = float(state["weight_precision"]) / self._scale**2
        self._raised_floor = float(state.get("raised_floor", 0.0)) * self._scale**2
        rows = [cut.patches for cut in self._cuts]
        self._shards.put(shards.ShardState(codes.rows(part.start, part.stop), levels[part]) for part in rows)

    def _pool(self, rng: np.random.Generator) -> np.ndarray:
        """An even sample of the patches, in the sampler's units."""
        share = min(1.0, _POOL_VALUES / self._values)
        sizes = [cut.offsets[-1] for cut in self._cuts]
        rows = [np.sort(rng.permutation(size)[: math.ceil(share * size)]) for size in sizes]
        ends = np.cumsum([len(own) for own in rows])
        pool = np.empty((ends[-1], self.patches.dim), np.float32)
        scale = np.float32(self._scale)  # which may take a pass over the shards, and two passes cannot overlap
        taken = self._shards.apply(shards.take_rows, None, rows.__getitem__)
        for part, values in zip(np.split(pool, ends[:-1]), taken, strict=True):
            np.multiply(values, scale, out=part)
        return pool

    def _branches(self, prior: NodePrior) -> shards.Own:
        """Cut a copy of the prior into the parts that the shards need."""
        paths = np.array(prior.paths, np.int32, order="C")
        log_off = np.maximum(prior.log_off, _NEVER, dtype=np.float64, order="C")
        logits, log_none = np.maximum(prior.log_on, _NEVER, dtype=np.float64, order="C") - log_off, log_off.sum(axis=1)
        log_mix = None if prior.log_mix is None else np.array(prior.log_mix, np.float64, order="C")
        levels = None if prior.levels is None else np.array(prior.levels, np.uint8)
        if (
            logits.shape[1] != len(self.atoms)
            or len(paths) != len(self.patches.offsets) - 1
            or paths.shape[1] > 256
            or paths[:, 0].min() < 0
            or paths.max() >= len(logits)
            or (log_mix is not None and log_mix.shape != paths.shape)
            or (levels is not None and len(levels) != self.patches.offsets[-1])
        ):
            raise ValueError("The prior's shapes do not match each other or the patches.")

        def part(index: int) -> shards.Branches:
            if len(self._cuts) == 1:
                return shards.Branches(logits, log_none, paths, log_mix, levels)
            pictures, patches, _ = self._cuts[index]
            own = paths[pictures]
            nodes = np.unique(own[own >= 0])
            return shards.Branches(
                logits[nodes],
                log_none[nodes],
                np.where(own < 0, -1, np.searchsorted(nodes, own)).astype(np.int32),
                None if log_mix is None else log_mix[pictures],
                None if levels is None else levels[patches],
            )

        return part

    def _log_prior(self, total: Moments) -> float:
        settings, noise, weight = self.settings, self._noise_precision, self._weight_precision
        weights = total.used.sum() * math.log(2.0 / (math.pi * self.weight_variance)) - weight * total.code_code.trace()
        return float(
            0.5 * (weights - self.patches.dim * np.square(self.atoms, dtype=np.float64).sum())
            + (settings.noise_shape - 1.0) * math.log(noise)
            + (settings.weight_shape - 1.0) * math.log(weight)
            - self._unit * (settings.noise_rate * noise + settings.weight_rate * weight)
        )

    def _absorb(self, replies: Iterable[tuple[Moments, Tally]], rng: np.random.Generator, atoms: bool) -> Usage:
        """Sum the shards' replies in order, and draw what depends on the sums."""
        settings, counts, patches = self.settings, [], []
        total = None
        for moments, tally in replies:
            total = moments if total is None else total.merge(moments)
            counts.append(tally.counts)
            patches.append(tally.patches)
        assert total is not None

        most = 1.0 / self._floor if self._floor else math.inf
        self._noise_precision = draw_precision(
            self._values, total.squared_error, settings.noise_shape, settings.noise_rate * self._unit, rng, most
        )
        self._weight_precision = draw_precision(
            total.used.sum(), total.code_code.trace(), settings.weight_shape, settings.weight_rate * self._unit, rng
        )
        log_prior = self._log_prior(total)
        if atoms:
            self.atoms = draw_atoms(self.atoms, total, self._noise_precision, rng, self.patches.dim)
        misfit = self._noise_precision * total.squared_error
        return Usage(
            counts=stack(counts, settings.n_atoms),
            patches=np.concatenate(patches),
            log_likelihood=-0.5 * (self._values * math.log(2.0 * math.pi * self.noise) + misfit),
            log_prior=log_prior,
            noise=self.noise,
            atoms_in_use=int(np.count_nonzero(total.used)),
        )
