"""The block of the model "codes, atoms and precisions given the tree"."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy import sparse

from pictree._core.errors import PictreeError
from pictree._core.patches import Patches
from pictree._core.run import Run
from pictree._core.threads import in_order
from pictree._samplers.dictionary.codes import Moments, uses
from pictree._samplers.dictionary.conditionals import draw_atoms, draw_precision, rescaled
from pictree._samplers.dictionary.gibbs import Coder
from pictree._samplers.dictionary.pursuit import pursue
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.warm_up import warm_up
from pictree._samplers.streams import generator

T = TypeVar("T")

_BLOCK = 4096  # patches, to the end of a picture. They are read and coded together, so all need not fit in memory
_POOL_VALUES = 2**24  # the warm-up draws its batches from a sample of patches that holds at most this many numbers


class PatchSampler:
    """Holds the codes, the atoms and both precisions, and redraws them given each patch's node.

    They are those of the patches times `scale`, a power of two that brings their mean square near 1. The variances and
    the trace are in the data's own units.
    """

    def __init__(
        self, patches: Patches, settings: DictionarySettings, seed: int, run: Run, mean_square: float | None = None
    ) -> None:
        self.patches, self.settings, self.seed, self.run = patches, settings, seed, run
        self.n_patches = int(patches.offsets[-1])
        self.n_values = self.n_patches * patches.dim  # how many numbers are observed
        mean_square = mean_square or sum(self._by_block(_sum_of_squares)) / self.n_values or 1.0
        if not math.isfinite(mean_square):
            raise PictreeError("The patches hold NaN or infinite values, or values too large to square.")
        self.scale = np.float64(2.0) ** round(-0.5 * math.log2(mean_square))
        self._unit = mean_square * self.scale**2

        self.atoms = np.zeros((settings.n_components, patches.dim), np.float32)
        self.codes = sparse.csr_array((self.n_patches, settings.n_components), dtype=np.float32)
        self.noise_precision = self.weight_precision = 1.0
        self.floor = float(settings.noise_floor * self._unit)  # the least noise variance, which the warm-up may raise
        self.sweeps_done = 0

    @property
    def noise(self) -> float:
        """The variance of the noise."""
        return float(1.0 / (self.noise_precision * self.scale**2))

    @property
    def weight_variance(self) -> float:
        """Of the Normal whose positive half the weights follow."""
        return float(1.0 / (self.weight_precision * self.scale**2))

    def codes_in_units(self) -> sparse.csr_array:
        """Those of the patches as they were given."""
        return (self.codes / self.scale).astype(np.float32)

    def start(self, atoms: np.ndarray | None = None) -> None:
        """Learn a dictionary on small batches, from `atoms` if given, and code every patch greedily."""
        rng, settings, dim = generator(self.seed, "dictionary start"), self.settings, self.patches.dim
        in_pool = np.zeros(self.n_patches, bool)
        in_pool[rng.choice(self.n_patches, min(self.n_patches, math.ceil(_POOL_VALUES / dim)), replace=False)] = True
        pool = np.concatenate(list(self._by_block(lambda values, rows: self._scaled(values[in_pool[rows]]))))
        with self.run.progress.task("Learning atoms", settings.warm_up_batches) as advance:
            found, price, self.floor = warm_up(pool, settings, self.floor, rng, self.run.jobs, advance, atoms)
        self.atoms = np.vstack([found, rng.normal(0.0, dim**-0.5, self.atoms[len(found) :].shape)], dtype=np.float32)
        tried = np.pad(found, ((0, len(self.atoms) - len(found)), (0, 0)))
        gram = tried @ tried.T
        self._draw_precisions(self._code_all(lambda patches, _: pursue(patches @ tried.T, gram, price)), rng)

    def sweep(self, logits: np.ndarray, nodes: np.ndarray) -> dict[str, float]:
        """Redraw the codes, the precisions and the atoms. Patch `i` has the prior log odds `logits[nodes[i]]`.

        Returns its part of the trace, in which the log joint lacks the prior of which atoms are in use.
        """
        known = len(nodes) == self.n_patches and 0 <= nodes.min() <= nodes.max() < len(logits)
        if not known or logits.shape[1] != len(self.atoms):
            raise ValueError("The prior's shapes do not match each other or the patches.")
        rng = generator(self.seed, "dictionary", self.sweeps_done)
        total = self._draw_codes(logits, nodes, rng)
        self._draw_precisions(total, rng)
        row = self._trace(total)
        self._draw_atoms(total, rng)
        self.sweeps_done += 1
        return row

    def move_scales(self, rng: np.random.Generator) -> None:
        shape, rate = self.settings.weight_prior
        moved = rescaled(self.atoms, self.codes, self.weight_precision, shape, rate * self._unit, rng)
        self.atoms, self.codes, self.weight_precision = moved

    def state(self) -> dict[str, np.ndarray]:
        numbers = np.array([self.noise_precision, self.weight_precision, self.floor, self.sweeps_done])
        codes = {"weights": self.codes.data, "indices": self.codes.indices, "starts": self.codes.indptr}
        return {"atoms": self.atoms, "numbers": numbers, **codes}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        if state["atoms"].shape != self.atoms.shape or len(state["starts"]) != self.n_patches + 1:
            raise PictreeError("The saved state of the dictionary does not belong to these patches and settings.")
        self.atoms = state["atoms"]
        self.codes = sparse.csr_array((state["weights"], state["indices"], state["starts"]), self.codes.shape)
        self.codes.check_format()
        self.noise_precision, self.weight_precision, floor, done = state["numbers"].tolist()
        self.floor, self.sweeps_done = max(self.floor, floor), int(done)

    def _draw_codes(self, logits: np.ndarray, nodes: np.ndarray, rng: np.random.Generator) -> Moments:
        coder = Coder.of(self.atoms, self.noise_precision, self.weight_precision, logits)
        key, nodes = int(rng.integers(2**63)), nodes.astype(np.int32)
        return self._code_all(lambda patches, rows: coder.draw(patches, self.codes[rows], nodes[rows], key, rows.start))

    def _draw_precisions(self, total: Moments, rng: np.random.Generator) -> None:
        (shape, rate), most = self.settings.noise_prior, 1.0 / self.floor if self.floor else math.inf
        self.noise_precision = draw_precision(self.n_values, total.squared_error, shape, rate * self._unit, rng, most)
        shape, rate = self.settings.weight_prior
        self.weight_precision = draw_precision(total.n_weights, total.code_code.trace(), shape, rate * self._unit, rng)

    def _draw_atoms(self, total: Moments, rng: np.random.Generator) -> None:
        self.atoms = draw_atoms(self.atoms, total, self.noise_precision, rng, self.patches.dim)

    def _trace(self, total: Moments) -> dict[str, float]:
        noise, weight, settings = self.noise_precision, self.weight_precision, self.settings
        likelihood = -0.5 * (self.n_values * math.log(2.0 * math.pi * self.noise) + noise * total.squared_error)
        weights = total.n_weights * math.log(2.0 / (math.pi * self.weight_variance)) - weight * total.code_code.trace()
        prior = 0.5 * (weights - self.patches.dim * np.square(self.atoms, dtype=np.float64).sum())
        for precision, (shape, rate) in (noise, settings.noise_prior), (weight, settings.weight_prior):
            prior += (shape - 1.0) * math.log(precision) - self._unit * rate * precision
        atoms = np.count_nonzero(uses(self.codes))
        return {"log_likelihood": likelihood, "log_joint": likelihood + prior, "atoms": atoms, "noise": self.noise}

    def _code_all(self, code: Callable[[np.ndarray, slice], sparse.csr_array]) -> Moments:
        """Replace every patch's code. `code` takes some patches, and which of all the patches they are."""

        def code_and_sum(values: np.ndarray, rows: slice) -> tuple[sparse.csr_array, Moments]:
            codes = code(patches := self._scaled(values), rows)
            return codes, Moments.of(codes, self._residuals(patches, codes, rows))

        results = self._by_block(code_and_sum)
        *parts, total = next(results)
        for codes, sums in results:
            parts.append(codes)
            total = total.plus(sums)
        self.codes = sparse.vstack(parts, format="csr")
        return total

    def _residuals(self, patches: np.ndarray, codes: sparse.csr_array, rows: slice) -> np.ndarray:
        return np.asarray(patches - codes @ self.atoms)

    def _by_block(self, work: Callable[[np.ndarray, slice], T]) -> Iterator[T]:
        """`work` on each block's patches and their rows, in order. The blocks depend on the data alone."""
        offsets = self.patches.offsets
        edges = np.union1d(np.searchsorted(offsets, np.arange(0, offsets[-1], _BLOCK)), [len(offsets) - 1]).tolist()

        def read_and_work(pictures: tuple[int, int]) -> T:
            return work(self.patches.read(*pictures), slice(*offsets[list(pictures)].tolist()))

        return in_order(read_and_work, pairwise(edges), min(self.run.jobs, len(edges) - 1))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        wide_enough = values.dtype if self.scale < np.finfo(np.float32).max else np.float64
        return np.multiply(values, self.scale, dtype=wide_enough, order="C").astype(np.float32, copy=False)


def _sum_of_squares(values: np.ndarray, _: slice) -> float:
    return float(np.einsum("ij,ij->", values, values, dtype=np.float64))
