"""Patches made from known atoms."""

import numpy as np

from pictree._core.patches import ArrayPatches, offsets_of
from pictree._samplers.dictionary.sampler import PatchSampler, SweepInfo
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.usage_prior import draw_usage


def planted(n_atoms=12, dim=24, per_patch=2.5, count=3000, noise=0.02, positive=False, seed=0):
    """The atoms, the codes and the patches."""
    rng = np.random.default_rng(seed)
    atoms = rng.standard_normal((n_atoms, dim))
    atoms = np.abs(atoms) if positive else atoms
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    codes = (rng.random((count, n_atoms)) < per_patch / n_atoms) * rng.uniform(0.5, 1.5, (count, n_atoms))
    return atoms, codes, (codes @ atoms + noise * rng.standard_normal((count, dim))).astype(np.float32)


def pictures_of(values, seed=0):
    """The rows as pictures of 1 to 60 patches."""
    offsets = offsets_of(np.random.default_rng(seed).integers(1, 61, len(values)))
    return ArrayPatches(values, np.append(offsets[offsets < len(values)], len(values)))


def run_sweeps(sampler: PatchSampler, info: SweepInfo, sweeps: range) -> SweepInfo:
    """Under five nodes, among which the patches wander."""
    count = sampler.patches.offsets[-1]
    for sweep in sweeps:
        rng = np.random.default_rng(sweep)
        log_on, log_off = draw_usage(np.tile(info.used, (5, 1)), np.full(5, count), sampler.settings, rng)
        info = sampler.sweep(sweep, log_on - log_off, rng.integers(5, size=count))
    return info


def assert_same_bits(one: dict, other: dict) -> None:
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_array_equal(one[name], other[name], err_msg=name)


QUICK = DictionarySettings(n_atoms=16, warm_up_batches=10)
