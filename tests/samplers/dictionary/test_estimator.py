import pickle
import threading

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import parametrize_with_checks

from pictree import BetaProcessDictionaryLearning, PictreeError
from pictree._samplers.dictionary.encode import encode
from tests.samplers.dictionary.planted import planted

ATOMS, CODES, X = planted()


@pytest.fixture(scope="module")
def model():
    return BetaProcessDictionaryLearning(random_state=0).fit(X)


@parametrize_with_checks([BetaProcessDictionaryLearning(6, max_iter=3, warm_up_batches=10)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("n_components", "data"),
    [
        (256, {"n_atoms": 30, "dim": 20}),
        (256, {"n_atoms": 20, "dim": 10, "per_patch": 2}),
        (256, {"n_atoms": 16, "dim": 36, "positive": True, "noise": 0.01}),
        (256, {"n_atoms": 32, "dim": 80, "per_patch": 8}),
        (12, {"n_atoms": 12, "dim": 24}),
    ],
    ids=["overcomplete", "short", "alike", "less sparse", "no spare atoms"],
)
def test_planted_atoms_their_number_and_the_noise_are_recovered(n_components, data):
    atoms, _, patches = planted(**data)
    model = BetaProcessDictionaryLearning(n_components, random_state=0).fit(patches)
    assert (atoms @ model.components_[: model.n_components_].T).max(axis=1).min() > 0.99
    assert np.count_nonzero(model.usage_ > 0.005) == len(atoms)
    assert model.n_components_ <= 1.5 * len(atoms)
    assert model.noise_variance_**0.5 == pytest.approx(data.get("noise", 0.02), rel=0.25)


def test_transform_recovers_the_planted_codes(model):
    codes = model.transform(X)
    matched = codes[:, (ATOMS @ model.components_.T).argmax(axis=1)]
    assert codes.min() == 0 and not codes[:, model.n_components_ :].any()
    assert np.mean((matched > 0) == (CODES > 0)) > 0.995
    assert np.abs(matched - CODES).mean() < 0.01
    assert np.std(model.inverse_transform(codes) - X) < 0.021
    np.testing.assert_allclose(model.inverse_transform(sparse.csr_array(codes)), codes @ model.components_, atol=1e-5)


def test_a_code_does_not_depend_on_its_batch(model):
    rows = np.random.default_rng(0).permutation(len(X))[:40]
    one_by_one = np.concatenate([model.transform(X[[row]]) for row in rows])
    np.testing.assert_array_equal(model.transform(X)[rows], one_by_one)


def test_the_trace_has_a_row_per_sweep(model):
    assert {"log_likelihood", "nodes", "atoms", "noise"} <= model.trace_.keys()
    assert all(column.shape == (model.max_iter,) for column in model.trace_.values())
    assert len(set(model.trace_["log_likelihood"])) == model.max_iter
    assert model.usage_.sum() == pytest.approx(model.trace_["atoms_per_patch"][-1])
    assert (np.diff(model.usage_) <= 0).all()


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_scales_beyond_float32_work(scale):
    patches = X[:1000].astype(np.float64) * scale
    model = BetaProcessDictionaryLearning(20, random_state=0).fit(patches)
    assert np.std((model.inverse_transform(model.transform(patches)) - patches) / scale) < 0.021
    assert model.noise_variance_**0.5 / scale == pytest.approx(0.02, rel=0.1)


def test_real_pictures_are_coded_better_than_by_as_many_principal_components():
    digits = load_digits().data
    seen, unseen = digits[:1500], digits[1500:]
    model = BetaProcessDictionaryLearning(64, random_state=0).fit(seen)
    codes = model.transform(unseen)
    axes = np.linalg.svd(seen, full_matrices=False)[2][: 2 + round(np.count_nonzero(codes) / len(codes))]
    assert np.std(model.inverse_transform(codes) - unseen) < 0.85 * np.std(unseen @ axes.T @ axes - unseen)


def test_all_zero_rows_get_empty_codes():
    assert not BetaProcessDictionaryLearning(4, random_state=0).fit_transform(np.zeros((20, 5))).any()


@pytest.mark.parametrize(
    "setting",
    [{"n_components": 0}, {"n_components": 2.5}, {"max_iter": 0}, {"noise_floor": -1}, {"a0": "1"}, {"b0": np.nan}],
)
def test_bad_settings_get_a_plain_error(setting):
    with pytest.raises(PictreeError, match="must be"):
        BetaProcessDictionaryLearning(**setting).fit(X)


def test_encode_gives_least_squares_weights_for_atoms_of_any_length():
    rng = np.random.default_rng(0)
    atoms = rng.standard_normal((40, 13)) * rng.uniform(0.1, 10, (40, 1))
    atoms[3], atoms[5] = 0, atoms[4]
    patches = rng.standard_normal((50, 13))
    codes = encode(atoms, patches, noise=0.02).toarray()
    assert codes.min() == 0 and not codes[:, 3].any() and not (codes[:, 4] * codes[:, 5]).any()
    for code, patch in zip(codes, patches, strict=True):
        assert np.count_nonzero(code) >= 3
        np.testing.assert_allclose(code[code > 0], np.linalg.lstsq(atoms[code > 0].T, patch)[0], rtol=1e-3)


def test_a_client_that_cannot_be_copied_survives_cloning_and_stays_out_of_pickles():
    client, rows = threading.Lock(), planted(count=50)[2]
    twin = clone(BetaProcessDictionaryLearning(4, max_iter=1, warm_up_batches=0, client=client))
    assert twin.client is client
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(twin.fit(rows))).components_, twin.components_)
