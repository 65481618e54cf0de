"""The block of the model "codes, atoms and precisions given the tree"."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from scipy import sparse

from pictree._core.errors import PictreeError
from pictree._core.patches import Patches
from pictree._core.run import Run
from pictree._core.threads import in_order
from pictree._samplers.dictionary import shards
from pictree._samplers.dictionary.codes import Codes, Moments, residuals_of, stack
from pictree._samplers.dictionary.conditionals import draw_atoms, draw_precision
from pictree._samplers.dictionary.gibbs import Coder, draw_codes
from pictree._samplers.dictionary.pursuit import pursue
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.warm_up import warm_up
from pictree._samplers.streams import generator

T = TypeVar("T")

_POOL_VALUES = 2**24  # the warm-up draws its batches from a sample of patches that holds at most this many numbers
_NEVER = -1e9  # stands in for the log of 0, so that differences of logs stay finite


@dataclass(frozen=True)
class SweepInfo:
    used: np.ndarray  # (K,) how many patches use each atom
    log_likelihood: float  # of the patches, given the codes, atoms and noise
    log_prior: float  # of the atoms, the weights in use and both precisions, up to a constant
    noise: float  # variance

    @property
    def atoms_in_use(self) -> int:
        return int(np.count_nonzero(self.used))


class PatchSampler:
    """Holds the codes, the atoms and both precisions, and redraws them given each patch's node.

    Inside, patches are scaled by a power of two to a mean square near 1. What goes in or out is in the data's units.
    """

    def __init__(self, patches: Patches, settings: DictionarySettings, seed: int, run: Run) -> None:
        self.patches, self.settings, self.seed, self.run = patches, settings, seed, run
        self.atoms = np.zeros((settings.n_atoms, patches.dim), np.float32)
        self._codes = Codes.room(patches.offsets[-1], 0)
        self._noise_precision = self._weight_precision = 1.0
        self._raised_floor = 0.0
        self._values = int(patches.offsets[-1]) * patches.dim  # how many numbers are observed
        self._shards = shards.cut(patches.offsets)

    @cached_property
    def mean_square(self) -> float:
        if self.settings.mean_square is not None:
            return self.settings.mean_square
        total = sum(self._by_shard(lambda _, values: float(np.einsum("ij,ij->", values, values, dtype=np.float64))))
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

    def start(self, atoms: np.ndarray | None = None) -> SweepInfo:
        """Learn a dictionary on small batches, from `atoms` if given, and code every patch greedily."""
        rng = generator(self.seed, "dictionary start")
        self._raised_floor = 0.0
        with self.run.progress.task("Learning atoms", self.settings.warm_up_batches) as advance:
            found = warm_up(self._pool(rng), self.settings, self._floor, rng, self.run.jobs, advance, atoms)
        spare = rng.standard_normal((self.settings.n_atoms - len(found.atoms), self.patches.dim))
        self.atoms = np.concatenate([found.atoms, spare / math.sqrt(self.patches.dim)], dtype=np.float32)
        self._raised_floor = found.floor
        gram = found.atoms @ found.atoms.T
        total = self._code_all(lambda patches, _: pursue(patches @ found.atoms.T, gram, found.price)[0])
        return self._draw_precisions(total, rng)

    def sweep(self, sweep: int, logits: np.ndarray, nodes: np.ndarray) -> SweepInfo:
        """Redraw the codes, the precisions and the atoms. Patch `i` has the prior log odds `logits[nodes[i]]`."""
        known = len(nodes) == self.patches.offsets[-1] and 0 <= nodes.min() <= nodes.max() < len(logits)
        if not known or logits.shape[1] != len(self.atoms):
            raise ValueError("The prior's shapes do not match each other or the patches.")
        rng = generator(self.seed, "dictionary", sweep)
        coder, key = Coder.of(self.atoms, self._noise_precision, self._weight_precision), int(rng.integers(2**63))
        log_odds, nodes = coder.log_odds(np.clip(logits, _NEVER, -_NEVER)), np.ascontiguousarray(nodes, np.int32)

        def code(patches: np.ndarray, rows: slice) -> Codes:
            old = self._codes.rows(rows.start, rows.stop)
            return draw_codes(
                residuals_of(patches, old, self.atoms), old, nodes[rows], log_odds, coder, key, rows.start
            )

        total = self._code_all(code)
        info = self._draw_precisions(total, rng)
        self.atoms = draw_atoms(self.atoms, total, self._noise_precision, rng, self.patches.dim)
        return info

    def codes(self) -> sparse.csr_array:
        """(patches, K) float32."""
        codes = stack([self._codes], self.settings.n_atoms)
        codes.data /= np.float32(self._scale)
        return codes

    def state(self) -> dict[str, np.ndarray]:
        codes = self.codes()
        return {
            "atoms": self.atoms.copy(),
            "code_indptr": codes.indptr,
            "code_indices": codes.indices.astype(np.uint16),
            "code_data": codes.data,
            "noise_precision": np.array(self._noise_precision * self._scale**2),
            "weight_precision": np.array(self._weight_precision * self._scale**2),
            "raised_floor": np.array(self._raised_floor / self._scale**2),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up a `state()`. The codes are CSR with sorted indices, and `raised_floor` is optional."""
        codes = Codes(
            np.array(state["code_indptr"], np.int64),
            np.array(state["code_indices"], np.uint16),
            np.multiply(state["code_data"], self._scale, dtype=np.float32),
        )
        if (
            state["atoms"].shape != self.atoms.shape
            or len(codes.starts) - 1 != self.patches.offsets[-1]
            or not codes.starts[-1] == len(codes.atoms) == len(codes.weights)
            or codes.atoms.max(initial=0) >= len(self.atoms)
        ):
            raise PictreeError("The saved state of the dictionary does not belong to these patches and settings.")
        self.atoms = np.array(state["atoms"], np.float32, order="C")
        self._noise_precision = float(state["noise_precision"]) / self._scale**2
        self._weight_precision = float(state["weight_precision"]) / self._scale**2
        self._raised_floor = float(state.get("raised_floor", 0.0)) * self._scale**2
        self._codes = codes

    def _by_shard(self, work: Callable[[shards.Shard, np.ndarray], T]) -> Iterator[T]:
        """`work` on each shard and its patches, on threads, with the results in order."""

        def read_and_work(shard: shards.Shard) -> T:
            return work(shard, self.patches.read(shard.pictures.start, shard.pictures.stop))

        return in_order(read_and_work, self._shards, min(self.run.jobs, len(self._shards)))

    def _code_all(self, code: shards.Coding) -> Moments:
        """Replace every patch's code."""
        scale, parts, total = np.float32(self._scale), [], Moments.zero(*self.atoms.shape)
        for codes, sums in self._by_shard(partial(shards.code_shard, scale=scale, atoms=self.atoms, code=code)):
            parts.append(codes)
            total.merge(sums)
        self._codes = Codes.joined(parts)
        return total

    def _pool(self, rng: np.random.Generator) -> np.ndarray:
        """An even sample of the patches, in the sampler's units."""
        count, scale = int(self.patches.offsets[-1]), np.float32(self._scale)
        taken = np.zeros(count, bool)
        taken[rng.choice(count, min(count, math.ceil(_POOL_VALUES * count / self._values)), replace=False)] = True
        return np.concatenate(list(self._by_shard(lambda shard, values: values[taken[shard.patches]] * scale)))

    def _log_prior(self, total: Moments) -> float:
        settings, noise, weight = self.settings, self._noise_precision, self._weight_precision
        weights = total.used.sum() * math.log(2.0 / (math.pi * self.weight_variance)) - weight * total.code_code.trace()
        return float(
            0.5 * (weights - self.patches.dim * np.square(self.atoms, dtype=np.float64).sum())
            + (settings.noise_shape - 1.0) * math.log(noise)
            + (settings.weight_shape - 1.0) * math.log(weight)
            - self._unit * (settings.noise_rate * noise + settings.weight_rate * weight)
        )

    def _draw_precisions(self, total: Moments, rng: np.random.Generator) -> SweepInfo:
        settings = self.settings
        most = 1.0 / self._floor if self._floor else math.inf
        self._noise_precision = draw_precision(
            self._values, total.squared_error, settings.noise_shape, settings.noise_rate * self._unit, rng, most
        )
        self._weight_precision = draw_precision(
            total.used.sum(), total.code_code.trace(), settings.weight_shape, settings.weight_rate * self._unit, rng
        )
        misfit = self._noise_precision * total.squared_error
        log_likelihood = -0.5 * (self._values * math.log(2.0 * math.pi * self.noise) + misfit)
        return SweepInfo(total.used, log_likelihood, self._log_prior(total), self.noise)
