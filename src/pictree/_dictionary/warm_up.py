"""A dictionary for the exact sweeps to start from, learned on small batches."""

from typing import NamedTuple

import numpy as np

from pictree._dictionary.codes import Moments, residuals_of
from pictree._dictionary.encode import PRICE
from pictree._dictionary.pursuit import pursue
from pictree._dictionary.settings import DictionarySettings


class Start(NamedTuple):
    atoms: np.ndarray  # (at most K, P) float32, of unit length
    price: float  # the squared error that an atom must remove from a patch
    floor: float  # the least noise variance


def warm_up(pool: np.ndarray, settings: DictionarySettings, floor: float, rng: np.random.Generator, jobs: int) -> Start:
    atoms = pool[rng.integers(len(pool), size=settings.n_atoms)] + 0.01 * rng.standard_normal(
        (settings.n_atoms, pool.shape[1]), "f4"
    )
    noise = 0.5
    for _ in range(settings.warm_up_batches // 4):
        atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
        batch = pool[rng.integers(len(pool), size=2048)]
        codes, _ = pursue(batch @ atoms.T, atoms @ atoms.T, np.full(len(batch), PRICE * noise), 6)
        moments = Moments.of(residuals_of(batch, codes, atoms), codes, len(atoms))
        atoms += moments.code_residual / (moments.code_code.diagonal()[:, None] + 1)
        noise = max(moments.squared_error / batch.size, floor)
    return Start(
        atoms / np.linalg.norm(atoms, axis=1, keepdims=True),
        PRICE * noise,
        max(floor, noise) if settings.atoms_per_patch else floor,
    )
