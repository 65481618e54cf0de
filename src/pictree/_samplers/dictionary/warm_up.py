"""A dictionary for the exact sweeps to start from, learned on small batches.

Full sweeps move atoms slowly and cannot leave a poor arrangement. Here batches are coded greedily, and the atoms take a
least-squares step after each. Every few batches a review drops the atoms that others can stand in for and tries new
ones. The dictionary grows from a few atoms while the price of using one falls, so simple data stay simply described.
Patches have a mean square near 1.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from pictree._core.threads import blocks, in_order
from pictree._samplers.dictionary.codes import Moments
from pictree._samplers.dictionary.pursuit import price_of, pursue
from pictree._samplers.dictionary.review import Trial, missing_atoms, sheared_atoms
from pictree._samplers.dictionary.settings import DictionarySettings

_BATCH = 2048
_PART = 512  # patches in one piece of a review; a piece of learning is twice that
_REVIEW_EVERY = 5
_FIRST_ATOMS = 8
_SPARSITY = 5.0  # atoms per patch, where the settings name no number
_SAMPLING_ALLOWANCE = 1.8  # sampled codes hold weak atoms too, so need more noise to be as sparse as greedy ones
_LEAST_NOISE = 1e-7  # float32 resolves no less

# Stages, as shares of the batches.
_EAGER = 0.35  # until here atoms come cheap: a few short patches would otherwise pass for noise, and stay so
_ROOMY = 0.5  # until here the dictionary may be well over its size
_GROWING = 0.7  # until here new atoms are tried
_PRUNING = 0.85  # until here atoms are dropped


class Start(NamedTuple):
    atoms: np.ndarray  # (at most K, P) float32, of unit length
    price: float  # the squared error that an atom must remove from a patch
    floor: float  # the least noise variance


def warm_up(
    pool: np.ndarray,
    settings: DictionarySettings,
    floor: float,
    rng: np.random.Generator,
    jobs: int,
    advance: Callable[[int], None],
    atoms: np.ndarray | None = None,
) -> Start:
    """With `atoms` to begin from, the first half of the batches is left out."""
    learner = _Learner(pool, settings, floor, rng, jobs)
    skipped = 0 if atoms is None else int(_ROOMY * settings.warm_up_batches)
    if atoms is not None:
        learner.take(atoms)
        advance(skipped)
    for step in range(skipped + 1, settings.warm_up_batches + 1):
        progress = step / settings.warm_up_batches
        learner.learn(progress)
        if step % _REVIEW_EVERY == 0 and learner.wants_review(progress):
            learner.review(progress)
        advance(1)
    while len(learner.atoms) > settings.n_components:
        learner.review(1.0)
    return Start(learner.atoms, learner.price, floor if settings.atoms_per_patch is None else learner.sparse_floor())


class _Learner:
    atoms: np.ndarray
    gram: np.ndarray
    inertia: np.ndarray  # W'W of earlier batches, fading; 0 until growth has ended

    def __init__(
        self, pool: np.ndarray, settings: DictionarySettings, floor: float, rng: np.random.Generator, jobs: int
    ) -> None:
        self.pool, self.n_atoms, self.floor, self.rng = pool, settings.n_components, floor, rng
        self.dim = pool.shape[1]
        self.jobs = jobs if len(pool) >= _BATCH else 1
        self.sparsity = settings.atoms_per_patch or _SPARSITY
        self.least_price = price_of(max(floor, _LEAST_NOISE), self.dim)
        self.price = max(0.05 * self.dim, self.least_price)
        self.at_noise = False  # whether codes reach down to the noise within the sparsity allowed
        self.queue = np.empty(0, np.int64)
        first = _FIRST_ATOMS if settings.warm_up_batches >= 10 * _REVIEW_EVERY else self.n_atoms
        self.take(pool[rng.integers(len(pool), size=first)])

    def learn(self, progress: float) -> None:
        """Code one batch, move the atoms, and set the next price."""
        batch = self._batch()

        def code(rows: slice) -> Moments:
            codes = self._code(batch[rows], self.price)
            return Moments.of(codes, batch[rows] - codes @ self.atoms)

        moments = reduce(Moments.plus, in_order(code, blocks(len(batch), 2 * _PART), self.jobs))
        # Late on, earlier batches weigh against the step, which averages their noise away.
        inertia = moments.code_code + 0.8 * self.inertia
        damped = inertia + np.diag(0.02 * inertia.diagonal() + self.price)
        _, step, _ = lapack.dposv(damped, moments.code_residual, lower=True)
        self.take(self.atoms + step)
        if progress > _GROWING:
            self.inertia = inertia

        used = moments.n_weights
        noise = moments.squared_error / max(batch.size - used, 1)
        above_noise = price_of(noise, self.dim)
        if progress < _EAGER:
            above_noise = min(above_noise, 0.4 * self.dim * noise)
        crowding = used / len(batch) / min(self.sparsity, max(self.dim / 3, 1.0))
        lowest, sparse_enough = max(above_noise, self.least_price), self.price * min(max(crowding, 0.9), 2.0)
        self.price = float(max(lowest, sparse_enough))
        self.at_noise = crowding < 0.9 or sparse_enough < lowest

    def wants_review(self, progress: float) -> bool:
        spare_atoms = self.at_noise or len(self.atoms) > self.n_atoms
        return progress <= _GROWING or (progress <= _PRUNING and spare_atoms)

    def review(self, progress: float) -> None:
        """Drop the atoms that do not pay for themselves, and while there is time, bring in new ones."""
        batch, atoms = self._batch(), self.atoms

        def attempt(rows: slice) -> Trial:
            return Trial.of(batch[rows] @ atoms.T, self.gram, self.price)

        trial = reduce(Trial.plus, in_order(attempt, blocks(len(batch), _PART), self.jobs))
        # Describing an atom takes about this many prices, once for the whole pool.
        cost = (0.6 * self.dim + 2.0) * len(batch) / len(self.pool)
        values = trial.loss / self.price - cost - (trial.shortcuts() if self.at_noise else 0.0)
        spare = max(32 - self.n_atoms // 4, 0) * min(max((_GROWING - progress) / (_GROWING - _ROOMY), 0.0), 1.0)
        room = self.n_atoms + int(spare)
        self.take(atoms[trial.survivors(values, room)])
        if not self.at_noise:
            self._look_deeper(batch[:128])
        if progress <= _GROWING:
            self._grow(batch, room + max(4, self.n_atoms // 8))

    def sparse_floor(self) -> float:
        """The noise variance at which patches use as many atoms as the sparsity allows."""
        sample = self._batch()[:_PART]

        def sparsity_at(price: float) -> float:
            return float(self._code(sample, price).nnz) / len(sample)

        low, high = self.least_price, 4.0 * self.price
        present = sparsity_at(self.price)
        truly_sparse = present > 0.5 * self.sparsity and sparsity_at(2.0 * self.price) > 0.85 * present
        if truly_sparse or sparsity_at(low) <= self.sparsity:
            return self.floor
        for _ in range(10):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if sparsity_at(middle) > self.sparsity else (low, middle)
        return max(_SAMPLING_ALLOWANCE * high / price_of(1.0, self.dim), self.floor)

    def _look_deeper(self, sample: np.ndarray) -> None:
        """Allow more atoms per patch if a few more make the error collapse: the data are sparse, only less so."""
        sizes, errors = [], []
        for price in (self.price, self.price / 12):
            codes = self._code(sample, price)
            sizes.append((codes.nnz + 1) / len(sample))
            errors.append(np.square(sample - codes @ self.atoms).sum())
        if errors[1] * sizes[1] ** 3 < errors[0] * sizes[0] ** 3 and sizes[1] < min(self.dim / 3, 20):
            self.sparsity = max(self.sparsity, 1.1 * sizes[1])

    def _grow(self, batch: np.ndarray, most: int) -> None:
        count = min(max(_FIRST_ATOMS, len(self.atoms) // 2), most - len(self.atoms))
        if count > 0:
            batch = batch[: 2 * _PART]
            codes = self._code(batch, self.price)
            sheared = sheared_atoms(codes, self.atoms)[: max(count, 16)]
            residuals = batch - codes @ self.atoms
            missing = missing_atoms(residuals, codes, self.atoms, max(count - len(sheared), 4), self.rng)
            self.take(np.concatenate([self.atoms, sheared, missing]))

    def _batch(self) -> np.ndarray:
        if len(self.queue) < _BATCH:
            self.queue = self.rng.permutation(len(self.pool))
        rows, self.queue = self.queue[:_BATCH], self.queue[_BATCH:]
        return self.pool.take(rows, axis=0)

    def _code(self, patches: np.ndarray, price: float) -> sparse.csr_array:
        return pursue(patches @ self.atoms.T, self.gram, price)

    def take(self, directions: np.ndarray) -> None:
        """Make these the atoms. A row of zeros gets a random direction."""
        directions = directions.astype(np.float64)
        empty = ~directions.any(axis=1)
        directions[empty] = self.rng.standard_normal((empty.sum(), self.dim))
        self.atoms = np.ascontiguousarray(directions / np.linalg.norm(directions, axis=1)[:, None], np.float32)
        self.gram = self.atoms @ self.atoms.T
        self.inertia = np.zeros(())
