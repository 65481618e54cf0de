"""Patches made from known atoms."""

import numpy as np
from scipy import sparse

from pictree._core.patches import ArrayPatches, offsets_of
from pictree._samplers.dictionary.codes import uses
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.distributions import log_beta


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


def run_sweeps(sampler, sweeps):
    """Under five nodes, among which the patches wander. Returns the last row of the trace."""
    (a, b), count, row = sampler.settings.usage_prior, sampler.n_patches, None
    for _ in range(sweeps):
        rng, used = np.random.default_rng(sampler.sweeps_done), np.tile(uses(sampler.codes), (5, 1))
        log_on, log_off = log_beta(a + used, b + count - used, rng)
        row = sampler.sweep(log_on - log_off, rng.integers(5, size=count))
    return row


def set_variables(sampler, codes, atoms, noise_precision, weight_precision):
    """From values in the data's units."""
    sampler.codes, sampler.atoms = sparse.csr_array(codes * sampler.scale, dtype=np.float32), atoms.astype(np.float32)
    sampler.noise_precision, sampler.weight_precision = np.divide([noise_precision, weight_precision], sampler.scale**2)


def variables_of(sampler):
    return sampler.codes.toarray() / sampler.scale, sampler.atoms, 1 / sampler.noise, 1 / sampler.weight_variance


def assert_same_bits(one: dict, other: dict) -> None:
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_array_equal(one[name], other[name], err_msg=name)


QUICK = DictionarySettings(n_components=16, warm_up_batches=10)
