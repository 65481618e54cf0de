"""Missing entries, draws, chains, samples and warm starts of the factor model."""

import numpy as np
import pytest
from scipy import stats

from pictree import InfiniteSparseFactorAnalysis, PictreeError
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State
from pictree._samplers.factors.sweep import redraw_missing
from tests.exactness import AGREES, DIFFERS, mean_gap
from tests.samplers.factors.planted import plant

PLANTED = plant(rows=200, features=30, count=4)
CLEAN = PLANTED.strengths @ PLANTED.loadings
MISSING = np.random.default_rng(0).random(CLEAN.shape) < 0.4


def model(**options):
    return InfiniteSparseFactorAnalysis(**{"n_sweeps": 30, "random_state": 0, "n_jobs": 1, **options})


def test_attributes_noise_and_missing_entries_are_found_through_a_mask():
    holed = np.where(MISSING, np.nan, PLANTED.data)
    fitted = model(n_sweeps=100).fit(holed, mask=MISSING)  # the guesses start it with attributes that have to die
    assert fitted.n_components_ == 4 and PLANTED.worst_cosine(fitted.components_) > 0.95
    assert fitted.noise_variance_**0.5 == pytest.approx(0.3, rel=0.1)
    filled = fitted.reconstruct(np.ma.masked_invalid(holed))
    assert np.std((filled - CLEAN)[MISSING]) < 0.2
    with pytest.raises(PictreeError, match="mask must be booleans"):
        fitted.transform(holed, mask=MISSING[:5])


@pytest.mark.parametrize(("variance", "exact"), [(0.25, True), (0.5, False)], ids=["right", "control"])
def test_missing_entries_follow_their_conditional(variance, exact):
    state, rng = State.empty(2, 2, "isotropic"), np.random.default_rng(0)
    state.add(np.array([[2.0], [0.0]]), np.array([[1.5, -1.0]]), np.ones(1))
    state.noise[:], data, missing, rows = 1 / variance, np.ones((2, 2)), np.eye(2, dtype=bool), []
    for _ in range(2000):
        log_likelihood = redraw_missing(state, data, missing, rng)
        rows.append({"mean": data[0, 0], "square": data[1, 1] ** 2, "observed": data[0, 1]})
    sigmas = mean_gap(rows, {"mean": 3.0, "square": 0.25, "observed": 1.0}).sigmas
    assert sigmas < AGREES if exact else sigmas > DIFFERS
    assert log_likelihood == pytest.approx(stats.norm.logpdf(1, [-2, 0], variance**0.5).sum())


def test_chains_keep_draws_in_the_units_of_the_data():
    data = 10 * PLANTED.data + 5
    fitted = model(n_chains=2, burn_in=10, thin=5, alpha=2.0).fit(data)
    assert [len(chain) for chain in fitted.draws_] == [4, 4] and set(fitted.trace_["alpha"]) == {2.0}
    draw = fitted.draws_[1][-1]
    assert np.var(data - draw.strengths @ draw.loadings - draw.offset) == pytest.approx(draw.noise_variance.item(), 0.1)
    log_joint = np.asarray(fitted.traces().posterior["log_joint"])
    assert log_joint.shape == (2, 20) and log_joint.mean(axis=1).max() == fitted.trace_["log_joint"][10:].mean()
    rows, strengths = fitted.sample(2000, random_state=0)
    assert np.var(rows - fitted.inverse_transform(strengths)) == pytest.approx(fitted.noise_variance_, 0.1)
    assert rows.var(axis=0).mean() == pytest.approx(data.var(axis=0).mean(), 0.2)


def test_a_warm_start_keeps_the_attributes_that_a_cold_one_has_yet_to_find():
    warm = model(warm_start=True).fit(PLANTED.data[:120]).set_params(init="empty", n_sweeps=2).fit(PLANTED.data)
    cold = model(init="empty", n_sweeps=2).fit(PLANTED.data)
    assert PLANTED.worst_cosine(warm.components_) > 0.95 > PLANTED.worst_cosine(cold.components_)


def test_samples_from_the_prior_are_an_indian_buffet():
    drawn = [model(alpha=2.0).sample_prior(4, n_features=1, random_state=seed)[1] != 0 for seed in range(1000)]
    rows = [{"all": z.shape[1], "last": z[3].sum(), "shared": (z[1] & z[3]).sum()} for z in drawn]
    assert mean_gap(rows, {"all": 2 * (1 + 1 / 2 + 1 / 3 + 1 / 4), "last": 2, "shared": 1}).sigmas < AGREES


def test_priors_are_read_from_text():
    changed = FactorSettings().with_priors(["noise=feature", "alpha-prior = 2,3", "fit_offset=false"])
    assert changed == FactorSettings(noise="feature", alpha_prior=(2, 3), fit_offset=False)
    for text, message in {"alpha": "NAME=VALUE", "beta=1": "Choose from", "alpha=much": "above 0"}.items():
        with pytest.raises(PictreeError, match=message):
            FactorSettings().with_priors([text])
