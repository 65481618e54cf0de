import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from pictree import NestedDictionaryLearning, PictreeError
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._samplers import driver
from pictree._subjects.fit import fit_tree
from pictree._subjects.settings import TreeSettings
from pictree._subjects.shape import start
from tests.checkpoints import Interrupting
from tests.subjects.planted import planted_patches, planted_vectors

IMAGES, PATHS = planted_patches([[30, 24], 36, [20, 28, 22]], features=32, patches=30)
PRESETS = ["default", "published"]


def fit(images=IMAGES, words=None, **options):
    return NestedDictionaryLearning(**{"random_state": 0, "n_components": 64, **options}).fit(images, words)


def blurred(count=600):
    """Groups within groups that shade into each other, as real pictures do."""
    return planted_vectors([[[count // 30] * 3] * 2] * 5, features=80, step=0.5, shrink=0.8, noise=1.0)[0]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_results_fit_together_and_are_the_same_on_one_and_two_threads(preset):
    one, two = (fit(preset=preset, n_sweeps=6, n_jobs=jobs) for jobs in (1, 2))
    assert one.paths_ == two.paths_
    for name in ("components_", "usage_", "probabilities_"):
        np.testing.assert_array_equal(getattr(one, name), getattr(two, name))
    assert one.components_.shape == (64, 32) and one.usage_.shape == (len(one.parents_), 64)
    assert all(len(one.trace_[name]) == 6 for name in ("log_likelihood", "nodes", "atoms", "noise"))
    assert ((one.probabilities_ > 0) & (one.probabilities_ <= 1)).all()
    for path, levels in zip(one.paths_, one.levels_, strict=True):
        assert [one.parents_[node] for node in path] == [0, *path][:-1]
        assert len(levels) == 30 and levels.max() <= len(path)
    assert not np.array_equal(one.components_, clone(one).set_params(random_state=1).fit(IMAGES).components_)


@pytest.mark.parametrize("max_depth", [None, 1, 2])
def test_the_shown_tree_keeps_to_its_limits(max_depth):
    tree = fit(blurred(), max_depth=max_depth)
    widths, sizes = np.bincount(tree.parents_[1:], minlength=len(tree.parents_)), np.bincount(tree.labels_)
    assert max(map(len, tree.paths_)) <= (max_depth or 8)
    assert 1 not in widths and widths.max() <= 12 and not widths[tree.labels_].any()
    assert sizes[sizes > 0].min() >= 4 and np.median(sizes[sizes > 0]) >= 6


def test_detail_steers_the_number_of_leaves():
    coarse, normal, fine = (len(set(fit(blurred(), detail=detail).paths_)) for detail in ("coarse", "normal", "fine"))
    assert coarse < normal < fine


def test_misplaced_pictures_are_the_less_sure():
    images, paths = planted_vectors([30] * 10, features=80, step=0.5, noise=1.0)
    tree, truth = fit(images), np.array(paths)[:, 0]
    misplaced = truth != [np.bincount(truth[tree.labels_ == leaf]).argmax() for leaf in tree.labels_]
    assert roc_auc_score(misplaced, -tree.probabilities_) > 0.8


def test_a_start_made_on_samples_finds_the_same_groups(monkeypatch):
    monkeypatch.setattr(start, "_EXACT", 100)
    images, paths = planted_vectors([[60, 60], [60, 60, 60], 100])
    assert len(set(zip(fit(images).paths_, paths, strict=True))) == 6


def test_exact_copies_share_a_place_and_change_nothing():
    plain, copied = fit(), fit([*IMAGES, *[IMAGES[3]] * 50])
    assert copied.paths_ == plain.paths_ + [plain.paths_[3]] * 50
    np.testing.assert_array_equal(copied.levels_[-1], plain.levels_[3])


def test_predict_gives_fitted_paths_back_and_new_images_their_groups():
    tree = fit(IMAGES[:130])
    path_of = dict(zip(PATHS, tree.paths_, strict=False))
    assert tree.predict(IMAGES[:130]) == tree.paths_
    assert np.mean([path_of[true] == path for true, path in zip(PATHS, tree.predict(IMAGES), strict=True)][130:]) > 0.9


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    "images",
    [
        IMAGES[:1],
        IMAGES[:2],
        [IMAGES[0]] * 9,
        np.zeros((9, 4, 3)),
        np.arange(9.0).reshape(9, 1, 1),
        [image[: 1 + index] for index, image in enumerate(IMAGES[:20])],
        [image * 1e12 for image in IMAGES[:20]],
    ],
    ids=["one", "two", "copies", "zeros", "one number", "ragged", "huge"],
)
def test_odd_collections_are_placed_whole(images, preset):
    tree = fit(images, [["word"]] * len(images), preset=preset, n_sweeps=4)
    assert len(tree.paths_) == len(images) and np.isfinite(tree.components_).all()
    assert tree.predict(images) == tree.paths_


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([],), {}, "no images"),
        (([np.ones((2, 3)), np.ones((2, 4))],), {}, "Image 1 has 4 features"),
        (([np.ones((2, 3)), np.ones((0, 3))],), {}, "image 1 must be a 2-D array"),
        (([np.ones((2, 3)), np.full((2, 3), np.nan)],), {}, "image 1 hold NaN"),
        ((IMAGES, [["a"]]), {}, "1 lists of words for 160"),
        ((IMAGES, ["a dog"] * 160), {}, "not one string"),
        ((IMAGES,), {"preset": "best"}, "default or published"),
        ((IMAGES,), {"max_depth": 0}, "max_depth must be"),
        ((IMAGES,), {"patch_count": -1}, "patch_count must be"),
    ],
)
def test_mistakes_are_named(arguments, options, message):
    with pytest.raises(PictreeError, match=message):
        fit(*arguments, **options)


@pytest.mark.parametrize("stop", [1, 3, 6])
def test_a_resumed_fit_ends_the_same(monkeypatch, stop):
    def tree(checkpoints):
        descriptors = np.array([image.mean(axis=0) for image in IMAGES])
        settings = TreeSettings.of(n_components=64, n_sweeps=6)
        return fit_tree(ArrayPatches.of(IMAGES), descriptors, None, settings, 0, Run(checkpoints=checkpoints))

    monkeypatch.setattr(driver, "CHECKPOINT_SECONDS", -1.0)
    memory = Interrupting(stop)
    with pytest.raises(KeyboardInterrupt):
        tree(memory)
    resumed, unbroken = tree(memory), tree(None)
    np.testing.assert_equal(vars(resumed.pictures), vars(unbroken.pictures))
    np.testing.assert_equal([resumed.atoms, resumed.trace], [unbroken.atoms, unbroken.trace])
