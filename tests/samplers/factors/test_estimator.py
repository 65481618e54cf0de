import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.utils.estimator_checks import parametrize_with_checks

from pictree import InfiniteSparseFactorAnalysis, PictreeError
from pictree._samplers.factors import start
from pictree._samplers.factors.coding import Coder
from tests.samplers.factors.planted import plant


def fitted(data, **options):
    return InfiniteSparseFactorAnalysis(random_state=0, **options).fit(data)


@pytest.fixture(scope="module")
def known():
    planted = plant(rows=500)
    return planted, fitted(planted.data[:400])


@parametrize_with_checks([InfiniteSparseFactorAnalysis(n_sweeps=6)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "gaussian", "rows": 300, "features": 30, "share": 0.3, "noise": 0.5},
        {"kind": "gaussian", "rows": 200, "features": 300, "share": 0.1, "noise": 0.1},
        {"kind": "positive", "share": 0.15},
        {"kind": "signed", "share": 0.3, "noise": 1.0},
        {"kind": "binary", "noise": 0.0},
        {"kind": "gaussian", "share": np.linspace(0.05, 0.6, 10)},
    ],
)
def test_defaults_recover_planted_attributes(options):
    planted = plant(seed=1, **options)
    model = fitted(planted.data)
    assert abs(model.n_components_ - 10) <= 1
    assert planted.worst_cosine(model.components_) >= 0.95


@pytest.mark.parametrize(("noise", "shape"), [("feature", (40,)), ("sample", (400, 1))])
def test_uneven_noise_is_recovered(noise, shape):
    deviation = np.random.default_rng(0).uniform(0.2, 1.2, shape)
    planted = plant(noise=deviation)
    model = fitted(planted.data, noise=noise)
    assert abs(model.n_components_ - 10) <= 1
    assert planted.worst_cosine(model.components_) >= 0.95
    assert np.corrcoef(np.sqrt(model.noise_variance_), deviation.ravel())[0, 1] > 0.9
    assert model.score(planted.data) > fitted(planted.data, n_sweeps=20).score(planted.data)


def test_births_alone_find_attributes():
    planted = plant(rows=100, features=12, count=2, share=0.3)
    assert planted.worst_cosine(fitted(planted.data, init="empty", n_sweeps=600).components_) >= 0.95


def test_a_start_on_some_rows_carries_over_to_all(monkeypatch):
    monkeypatch.setattr(start, "MOST_ROWS", 300)
    planted = plant(rows=1200)
    model = fitted(planted.data, n_sweeps=20)
    assert model.n_components_ == 10
    assert planted.worst_cosine(model.components_) >= 0.99


@pytest.mark.parametrize("shape", [(300, 30), (50, 200)])
def test_noise_has_no_attributes(shape):
    data = np.random.default_rng(0).standard_normal(shape)
    model = fitted(data)
    assert model.transform(data).shape == (len(data), 0)
    assert model.noise_variance_ == pytest.approx(1, abs=0.1)
    assert model.inverse_transform(model.transform(data)).shape == shape


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_units_and_origin_do_not_matter(known, scale):
    planted, model = known
    other = fitted(scale * (planted.data[:400] + 50))
    assert other.n_components_ == model.n_components_
    assert planted.worst_cosine(other.components_) > 0.99
    assert other.noise_variance_ / scale**2 == pytest.approx(0.09, rel=0.1)


def test_new_rows_get_their_planted_strengths(known):
    planted, model = known
    data, truth = planted.data[400:], planted.strengths[400:]
    strengths = model.transform(data)
    matched = strengths[:, planted.cosines(model.components_).argmax(axis=1)]
    assert (matched[np.abs(truth) > 0.4] != 0).mean() > 0.99
    assert (matched[truth == 0] == 0).mean() > 0.98
    np.testing.assert_array_equal(model.presence_proba(data) > 0.5, strengths != 0)
    assert np.std(model.inverse_transform(strengths) - truth @ planted.loadings) < 0.15
    np.testing.assert_allclose([model.transform(row[None])[0] for row in data[:20]], strengths[:20], atol=1e-9)


def test_score_is_a_close_lower_bound_of_the_enumerated_density():
    rng = np.random.default_rng(0)
    variances, shares, noise = np.array([1.0, 2.0, 0.5]), np.array([0.2, 0.5, 0.1]), rng.uniform(0.1, 0.3, 30)
    coder = Coder(rng.standard_normal((3, 30)), variances, shares, rng.standard_normal(30), noise, np.ones(1))
    strengths = rng.standard_normal((50, 3)) * (rng.random((50, 3)) < shares)
    data = coder.offset + strengths @ coder.loadings + np.sqrt(noise) * rng.standard_normal((50, 30))
    terms = []
    for on in map(np.array, itertools.product([0, 1], repeat=3)):
        covariance = coder.loadings.T * (on * variances) @ coder.loadings + np.diag(noise)
        prior = np.log(np.where(on, shares, 1 - shares)).sum()
        terms.append(prior + multivariate_normal(coder.offset, covariance).logpdf(data))
    slack = logsumexp(terms, axis=0) - coder.encode(data).bound
    assert slack.min() > -1e-9
    assert slack.mean() < 0.05


def test_threads_do_not_change_the_result():
    data = plant(rows=2500, features=12, count=3).data
    one, three = (fitted(data, n_sweeps=6, n_jobs=jobs) for jobs in (1, 3))
    np.testing.assert_array_equal(one.components_, three.components_)
    np.testing.assert_array_equal(one.transform(data), three.transform(data))


@pytest.mark.parametrize("noise", ["isotropic", "feature", "sample"])
def test_constant_columns_and_tiny_inputs(noise):
    planted = plant(rows=150, features=20, count=3)
    data = np.insert(planted.data, 4, 0.1, axis=1)
    model = fitted(data, noise=noise, n_sweeps=20)
    assert planted.worst_cosine(np.delete(model.components_, 4, axis=1)) > 0.95
    np.testing.assert_array_equal(model.inverse_transform(model.transform(data))[:, 4], 0.1)
    for tiny in (data[:1], data[:2], np.ones((9, 4))):
        model = fitted(tiny, noise=noise)
        assert model.n_components_ == 0
        assert np.isfinite(model.score(tiny))


def test_mistakes_get_plain_messages(known):
    data = known[0].data.copy()
    with pytest.raises(PictreeError, match="noise must be one of isotropic"):
        fitted(data, noise="white")
    with pytest.raises(PictreeError, match="birth_probability must be"):
        fitted(data, birth_probability=1.0)
    with pytest.raises(PictreeError, match="strengths of 10 attributes, not 40"):
        known[1].inverse_transform(data)
    data[7, 2] = np.nan
    with pytest.raises(PictreeError, match="NaN or infinite values, first in row 7"):
        fitted(data)
