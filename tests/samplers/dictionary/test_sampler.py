from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from pictree._core.errors import PictreeError
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.dictionary.settings import DictionarySettings
from tests.samplers.dictionary.planted import QUICK, assert_same_bits, pictures_of, planted, run_sweeps

PATCHES = pictures_of(planted(count=14_000)[2])


def fitted(patches=PATCHES, settings=QUICK, seed=0, jobs=1, sweeps=3):
    sampler = PatchSampler(patches, settings, seed, Run(jobs=jobs))
    sampler.start()
    return sampler, run_sweeps(sampler, sweeps)


def test_one_seed_gives_one_result_on_any_number_of_threads():
    one, many, other = fitted()[0], fitted(jobs=3)[0], fitted(seed=1)[0]
    assert_same_bits(one.state(), many.state())
    assert not np.array_equal(one.atoms, other.atoms)


def test_a_restored_sampler_goes_on_as_the_first_would():
    first, _ = fitted(
        ArrayPatches(PATCHES.values * np.float32(37.3), PATCHES.offsets), replace(QUICK, atoms_per_patch=1)
    )
    assert first.floor > 10 * QUICK.noise_floor
    second = PatchSampler(first.patches, first.settings, 0, Run(jobs=2))
    second.restore(first.state())
    for sampler in (first, second):
        run_sweeps(sampler, 2)
    assert_same_bits(first.state(), second.state())


def test_the_log_likelihood_is_in_the_units_of_the_data():
    sampler, _ = fitted(ArrayPatches(PATCHES.values * 1000, PATCHES.offsets), sweeps=0)
    atoms, row = sampler.atoms, run_sweeps(sampler, 1)
    residuals = sampler.patches.values - sampler.codes_in_units() @ atoms
    expected = stats.norm.logpdf(residuals.astype(float), scale=row["noise"] ** 0.5).sum()
    assert row["log_likelihood"] == pytest.approx(expected, rel=1e-5)


def test_each_patch_takes_the_prior_of_its_node():
    sampler, nodes = fitted(sweeps=0)[0], np.random.default_rng(0).integers(4, size=len(PATCHES.values))
    allowed = np.arange(QUICK.n_components) % 4 == np.arange(4)[:, None]
    sampler.sweep(np.where(allowed, 0.0, -np.inf), nodes)
    rows, atoms = sampler.codes.nonzero()
    assert len(rows) > 1000 and allowed[nodes[rows], atoms].all()


def test_a_prior_that_does_not_fit_is_refused_before_a_kernel_sees_it():
    sampler, nodes = fitted(sweeps=0)[0], np.zeros(len(PATCHES.values), int)
    for wrong in (nodes + 1, nodes - 1, nodes[1:]):
        with pytest.raises(ValueError, match="shapes"):
            sampler.sweep(np.zeros((1, QUICK.n_components)), wrong)
    with pytest.raises(PictreeError, match="does not belong"):
        PatchSampler(pictures_of(PATCHES.values[:50]), QUICK, 0, Run()).restore(sampler.state())


@pytest.mark.parametrize("power", [-100, 100])
def test_scaling_the_data_scales_the_codes_and_nothing_else(power):
    plain, scaled = fitted()[0], fitted(ArrayPatches(np.ldexp(PATCHES.values, power), PATCHES.offsets))[0]
    np.testing.assert_array_equal(plain.atoms, scaled.atoms)
    np.testing.assert_array_equal(np.ldexp(plain.codes_in_units().data, power), scaled.codes_in_units().data)


def test_the_floor_is_a_share_of_the_mean_square():
    settings = DictionarySettings(n_components=16, noise_floor=0.2, atoms_per_patch=None, warm_up_batches=50)
    _, row = fitted(ArrayPatches(PATCHES.values * 7, PATCHES.offsets), settings)
    assert 1 <= row["noise"] / (0.2 * np.mean((PATCHES.values * 7.0) ** 2)) < 1.01


def test_atoms_per_patch_keeps_the_codes_of_dense_data_sparse():
    rng = np.random.default_rng(0)
    dense = (rng.standard_normal((3000, 30)) * 0.85 ** np.arange(30)).astype(np.float32)
    limited, free = (
        fitted(
            pictures_of(dense), DictionarySettings(n_components=40, atoms_per_patch=limit, warm_up_batches=50), sweeps=6
        )[0]
        for limit in (2, None)
    )
    assert 1.5 < limited.codes.nnz / len(dense) < 3.5 < 5 < free.codes.nnz / len(dense)
    assert limited.noise > 3 * free.noise


@pytest.mark.parametrize("floor", [0.0, 1e-4])
@pytest.mark.parametrize(
    ("values", "n_atoms"),
    [
        (PATCHES.values[:200], 1),
        (PATCHES.values[:200, :1], 8),
        (PATCHES.values[:1], 8),
        (PATCHES.values[:1, :1], 1),
        (np.zeros((50, 4), np.float32), 8),
        (np.ones((50, 4), np.float32), 8),
        (np.concatenate([np.zeros((50, 24), np.float32), 1e6 * PATCHES.values[:2]]), 8),
    ],
    ids=["one atom", "one feature", "one patch", "one number", "zeros", "copies", "mostly zeros"],
)
def test_degenerate_patches_give_a_finite_fit(values, n_atoms, floor):
    patches = ArrayPatches(values, np.arange(len(values) + 1))
    sampler, row = fitted(
        patches, DictionarySettings(n_components=n_atoms, noise_floor=floor, warm_up_batches=50), sweeps=10
    )
    assert np.isfinite(row["log_likelihood"]) and row["noise"] > 0
    assert all(np.isfinite(array).all() for array in sampler.state().values())
    assert (sampler.codes.data > 0).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_patches_that_are_not_numbers_get_a_plain_error(bad):
    values = PATCHES.values[:100].copy()
    values[7, 3] = bad
    with pytest.raises(PictreeError, match="NaN or infinite"):
        fitted(pictures_of(values))


def test_patches_are_read_a_block_at_a_time():
    class Watched(ArrayPatches):
        def read(self, start, stop):
            sizes.append(self.offsets[stop] - self.offsets[start])
            return super().read(start, stop)

    sizes = []
    fitted(Watched(PATCHES.values, PATCHES.offsets))
    assert max(sizes) < len(PATCHES.values) / 3
