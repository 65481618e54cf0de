"""`SubjectTree`, and the same tree as a model has it."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from pictree import PictreeError, SubjectTree
from pictree._core.run import Run
from pictree._samplers import driver
from tests.checkpoints import Interrupting
from tests.odd_collections import odd_collections
from tests.subjects.planted import clouds, fit_images, paths_of, planted_patches, planted_vectors

IMAGES = planted_patches([[30, 24], 36, [20, 28, 22]], features=32, patches=30)[0]
ROWS, GROUPS = clouds([90, 60, 30], 9 * np.eye(3, 20))
# Groups within groups that shade into each other, as real pictures do.
BLURRED = np.vstack(planted_vectors([[[20] * 3] * 2] * 5, features=80, step=0.5, shrink=0.8, noise=1.0)[0])


def fit(rows, **options):
    return SubjectTree(random_state=0, **options).fit(rows)


def test_it_passes_scikit_learns_checks():
    check_estimator(SubjectTree(n_jobs=1), on_skip=None)


def test_it_stands_in_for_hdbscan_in_a_pipeline():
    pipeline = make_pipeline(PCA(5), SubjectTree(random_state=0))
    assert pipeline.fit_predict(ROWS).tolist() == GROUPS.tolist()
    tree = pipeline[-1]
    assert [path[-1] for path in tree.paths_] == tree.subject_nodes_[tree.labels_].tolist()
    assert tree.probabilities_.min() > 0.5 and tree.probabilities_.max() <= 1 and tree.stability().min() > 0.9
    assert pipeline.predict(clouds([90, 60, 30], 9 * np.eye(3, 20), seed=1)[0]).tolist() == GROUPS.tolist()


@pytest.mark.parametrize(
    "rows", [ROWS * 1e-30, ROWS * 1e30, ROWS + 1e10, ROWS.astype(np.float16), (9 * ROWS).astype(int)]
)
def test_the_scale_and_type_of_the_rows_do_not_matter(rows):
    assert adjusted_rand_score(GROUPS, fit(rows).labels_) == 1


def test_a_fitted_row_gets_its_fitted_subject():
    tree = fit(BLURRED)
    np.testing.assert_array_equal(tree.predict(BLURRED), tree.labels_)


@pytest.mark.parametrize("max_depth", [8, 1, 2])
def test_the_shown_tree_keeps_to_its_limits(max_depth):
    tree = fit(BLURRED, max_depth=max_depth)
    leaves = [path[-1] for path in tree.paths_]
    widths, sizes = np.bincount(tree.parents_[1:], minlength=len(tree.parents_)), np.bincount(leaves)
    assert max(map(len, tree.paths_)) <= max_depth
    assert 1 not in widths and widths.max() <= 12 and not widths[leaves].any()
    assert sizes[sizes > 0].min() >= 4 and np.median(sizes[sizes > 0]) >= 6


def test_detail_steers_the_number_of_leaves():
    coarse, normal, fine = (len(set(fit(BLURRED, detail=detail).paths_)) for detail in ("coarse", "normal", "fine"))
    assert coarse < normal < fine


@pytest.mark.parametrize(
    ("options", "words", "message"),
    [
        ({"detail": "best"}, None, "detail must be one of"),
        ({"max_depth": 0}, None, "max_depth must be"),
        ({}, [["a"]], "each of the 180 rows"),
        ({}, ["a dog"] * 180, "one list of words"),
    ],
)
def test_mistakes_are_named(options, words, message):
    with pytest.raises(PictreeError, match=message):
        SubjectTree(**options).fit(ROWS, words=words)


def test_a_fit_is_the_same_on_one_and_two_threads():
    one, two = (fit_images(IMAGES, run=Run(jobs)) for jobs in (1, 2))
    for part in ("pictures", "dictionary", "geometry"):
        np.testing.assert_equal(vars(getattr(one, part)), vars(getattr(two, part)))
    np.testing.assert_array_equal(one.stability, two.stability)


def test_exact_copies_share_a_place_and_change_nothing():
    plain, copied = paths_of(fit_images(IMAGES)), paths_of(fit_images([*IMAGES, *[IMAGES[3]] * 50]))
    assert copied == plain + [plain[3]] * 50


@odd_collections
def test_odd_collections_are_placed_whole(images):
    tree = fit_images(images, [["word"]] * len(images))
    tree.check()
    assert len(tree.pictures.node) == len(images)
    assert all(np.isfinite(part).all() for part in (tree.dictionary.atoms, tree.stability, tree.pictures.probability))


def test_a_resumed_fit_ends_the_same(monkeypatch):
    monkeypatch.setattr(driver, "CHECKPOINT_SECONDS", -1.0)
    run = Run(1, checkpoints=Interrupting(2))
    with pytest.raises(KeyboardInterrupt):
        fit_images(BLURRED[:, None], run=run)
    resumed, unbroken = fit_images(BLURRED[:, None], run=run), fit_images(BLURRED[:, None])
    np.testing.assert_equal(vars(resumed.pictures), vars(unbroken.pictures))
    np.testing.assert_equal(resumed.sampling.trace, unbroken.sampling.trace)
