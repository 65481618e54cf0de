"""The estimator's contract: what it takes, what it gives back, and what it refuses."""

import statistics

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from pictree import NestedDictionaryLearning, PictreeError
from tests.odd_collections import odd_collections
from tests.subjects.planted import planted_patches

IMAGES, PATHS = planted_patches([[15, 12], 18, [10, 14, 11]], features=32, patches=30)


def model(**options):
    return NestedDictionaryLearning(**{"random_state": 0, "n_components": 48, "n_sweeps": 6, **options})


def test_the_results_fit_together_and_depend_on_neither_threads_nor_labels():
    one, two = model(n_jobs=1).fit(IMAGES), make_pipeline(model(n_jobs=2)).fit(IMAGES, [str(p) for p in PATHS])[0]
    assert one.paths_ == two.paths_
    for name in ("components_", "usage_", "probabilities_"):
        np.testing.assert_array_equal(getattr(one, name), getattr(two, name))
    assert one.components_.shape == (48, 32) and one.usage_.shape == (len(one.parents_), 48)
    assert all(len(one.trace_[name]) == 6 for name in ("log_likelihood", "nodes", "atoms", "noise"))
    assert ((one.probabilities_ > 0) & (one.probabilities_ <= 1)).all()
    for path, levels in zip(one.paths_, one.levels_, strict=True):
        assert [one.parents_[node] for node in path] == [0, *path][:-1]
        assert len(levels) == 30 and levels.max() <= len(path)
    assert not np.array_equal(one.components_, clone(one).set_params(random_state=1).fit(IMAGES).components_)


def test_predict_tells_apart_kinds_that_have_one_mean_patch():
    rng, kinds = np.random.default_rng(0), np.arange(50) % 2
    directions = np.array([[np.eye(12)[2 * kind], -np.eye(12)[2 * kind]] * 8 for kind in kinds])
    images = directions + rng.normal(0, 0.05, directions.shape)
    tree = model(n_components=12, n_sweeps=30).fit(images[:30])
    usual = [statistics.mode(tree.paths_[kind::2]) for kind in (0, 1)]
    assert usual[0] != usual[1] and tree.predict(images[30:]) == usual * 10
    np.testing.assert_allclose(tree.predict_proba(images[30:]).sum(axis=1), 1)


@odd_collections
def test_odd_collections_are_placed_whole(images):
    tree = model(n_sweeps=4).fit(images, words=[["word"]] * len(images))
    assert len(tree.paths_) == len(images) and np.isfinite(tree.components_).all()
    assert set(tree.predict(images[:3])) <= set(tree.paths_)


@pytest.mark.parametrize(
    ("images", "arguments", "options", "message"),
    [
        ([], {}, {}, "no images"),
        ([np.ones((2, 3)), np.ones((2, 4))], {}, {}, "Image 1 has 4 features"),
        ([np.ones((2, 3)), np.ones((0, 3))], {}, {}, "image 1 must be a 2-D array"),
        ([np.ones((2, 3)), np.full((2, 3), np.nan)], {}, {}, "image 1 hold NaN"),
        (np.ones((5, 3)), {}, {}, "SubjectTree"),
        (IMAGES, {"words": [["a"]]}, {}, "1 lists of words for 80"),
        (IMAGES, {"descriptors": np.ones((3, 2))}, {}, "descriptors for 3 images"),
        (IMAGES, {"words": ["a dog"] * 80}, {}, "not one string"),
        (IMAGES, {"y": [["dog"]] * 80}, {}, "as words="),
        (IMAGES, {}, {"n_components": "published"}, "n_components must be"),
        (IMAGES, {}, {"max_depth": -1}, "max_depth must be"),
        (IMAGES, {}, {"n_sweeps": 0}, "sweeps must be"),
    ],
)
def test_mistakes_are_named(images, arguments, options, message):
    with pytest.raises(PictreeError, match=message):
        model(**options).fit(images, **arguments)
