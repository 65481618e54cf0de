"""Missing entries, scores, samples, chains and warm starts of the flat dictionary."""

import numpy as np
import pytest

from pictree import BetaProcessDictionaryLearning
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._samplers.dictionary import masked
from pictree._samplers.dictionary.settings import DictionarySettings
from tests.exactness import AGREES, DIFFERS, geweke
from tests.samplers.dictionary.planted import planted, set_variables, variables_of

ATOMS, CODES, ROWS = planted(n_atoms=6, dim=24, per_patch=1.5, count=1200, noise=0.05)
MISSING = np.random.default_rng(0).random(ROWS.shape) < 0.5


def model(**options):
    usual = {"n_components": 12, "warm_up_batches": 50, "atoms_per_patch": None, "random_state": 0, "n_jobs": 1}
    return BetaProcessDictionaryLearning(**usual | options)


def test_atoms_noise_and_missing_entries_are_found_through_a_mask():
    holed = np.where(MISSING, np.nan, ROWS)
    fitted = model(max_iter=20).fit(holed, mask=MISSING)
    assert (ATOMS @ fitted.components_.T).max(axis=1).min() > 0.97
    assert fitted.noise_variance_**0.5 == pytest.approx(0.05, rel=0.1)
    filled = fitted.reconstruct(holed, mask=MISSING)
    assert np.std((filled - CODES @ ATOMS)[MISSING]) < 0.05
    assert np.std(fitted.inverse_transform(fitted.transform(holed, mask=MISSING)) - CODES @ ATOMS) < 0.06
    np.testing.assert_allclose(fitted.reconstruct(np.ma.masked_array(ROWS, MISSING)[5:9]), filled[5:9], atol=1e-6)


def geweke_with_a_mask(sweeps):
    missing, usage = np.array([[0, 1, 1], [0, 0, 1], [1, 0, 0], [1, 1, 1]], bool), np.array([[0.3, 0.6]])
    settings = DictionarySettings(n_components=2, noise_floor=0.0, noise_prior=(6.0, 3.0), weight_prior=(6.0, 6.0))
    patches = ArrayPatches(1.0 * ~missing, np.array([0, 4]))  # whose mean square is the unit of the priors
    sampler = masked.MaskedSampler(patches, missing, settings, 0, Run(jobs=1))

    def with_rows(codes, atoms, noise, weight, rng):
        return codes, atoms, noise, weight, rng.normal(codes @ atoms, noise**-0.5) * ~missing

    def draw(rng):
        noise, weight = rng.gamma(6.0) / 3.0, rng.gamma(6.0) / 6.0
        codes = (rng.random((4, 2)) < usage) * np.abs(rng.normal(0, weight**-0.5, (4, 2)))
        return with_rows(codes, rng.normal(0, 3**-0.5, (2, 3)), noise, weight, rng)

    def step(state, sweep, rng):
        patches.values[:] = state[4]
        if not sweep:
            set_variables(sampler, *state[:4])
        sampler.sweep(np.log(usage / (1 - usage)), np.zeros(4, int))
        return with_rows(*variables_of(sampler), rng)

    def measure(state):
        codes, atoms, noise, weight, rows = state
        sizes = {"codes": np.linalg.norm(codes), "atoms": np.linalg.norm(atoms), "rows": np.linalg.norm(rows)}
        return sizes | {"on": np.mean(codes > 0), "noise": np.log(noise), "weight": np.log(weight)}

    return geweke(draw, step, measure, sweeps).sigmas


def test_geweke_with_a_mask():
    assert geweke_with_a_mask(900) < AGREES


def test_control_atoms_whose_prior_is_that_of_a_single_feature(monkeypatch):
    right = masked.draw_atoms
    monkeypatch.setattr(masked, "draw_atoms", lambda *arguments: right(*arguments[:-1], 1))
    assert geweke_with_a_mask(200) > DIFFERS


def test_scores_samples_and_draws_are_in_the_units_of_the_data():
    fitted, larger = (model(n_chains=2, thin=2).fit(scale * ROWS[:1000]) for scale in (1, 4))
    new = ROWS[1000:]
    assert fitted.score(new) > fitted.score(new[:, ::-1]) + 10
    assert larger.score(4 * new) == pytest.approx(fitted.score(new) - 24 * np.log(4), abs=0.01)
    rows, codes = larger.sample(2000, random_state=0)
    assert np.var(rows - larger.inverse_transform(codes)) == pytest.approx(larger.noise_variance_, rel=0.1)
    assert np.mean(rows**2) == pytest.approx(16 * np.mean(ROWS**2), rel=0.25)
    assert [len(chain) for chain in larger.draws_] == [3, 3] and larger.traces().posterior["log_joint"].shape == (2, 5)
    assert larger.draws_[1][-1].noise == pytest.approx(0.04, rel=0.1)
    rows, codes, atoms = model(a0=12).sample_prior(500, n_features=8, random_state=0)
    assert np.var(rows - codes @ atoms) == pytest.approx(0.01, rel=0.1) and 0.2 < np.mean(codes > 0) < 0.8


def test_a_warm_start_goes_on_with_the_chain_or_from_the_atoms():
    halves = model(max_iter=3, warm_start=True).fit(ROWS[:600]).fit(ROWS[:600])
    np.testing.assert_array_equal(halves.trace_["log_joint"], model(max_iter=6).fit(ROWS[:600]).trace_["log_joint"][3:])
    halves.set_params(warm_up_batches=0, max_iter=1).fit(ROWS[600:])
    assert (ATOMS @ halves.components_.T).max(axis=1).min() > 0.99
