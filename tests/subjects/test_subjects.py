"""Subjects, stability, probabilities, rare groups and outliers."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

from pictree import SubjectTree
from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._io.store.migration.subjects import with_subjects
from pictree._records.shape import Shape
from pictree._records.tree import STABLE
from pictree._subjects import cut
from pictree._subjects.metric import centres_of, graph_of, neighbours_of
from pictree._subjects.place import place
from pictree._subjects.probability import subject_chances
from pictree._subjects.stability import stability_of, with_stability
from tests.subjects.planted import clouds, fit_rows, planted_vectors, subjects_of


@pytest.fixture(scope="module")
def touching():
    """Eight groups, some of whose rows lie nearer to another."""
    centres = np.random.default_rng(1).normal(0, 0.58, (8, 64))
    rows, groups = clouds([40] * 8, centres)
    return fit_rows(rows), rows.astype(np.float32), groups, centres


def test_the_subjects_are_a_cut_that_finds_the_groups(touching):
    tree, _, groups, _ = touching
    paths = tree.shape.paths()[tree.pictures.node]
    assert ((tree.is_subject[paths] & (paths >= 0)).sum(axis=1) == 1).all()
    assert adjusted_mutual_info_score(groups, subjects_of(tree)) > 0.75


def test_misplaced_pictures_are_less_sure_of_their_subject_fitted_or_new(touching):
    tree, rows, groups, centres = touching
    usual = {subject: np.bincount(groups[subjects_of(tree) == subject]).argmax() for subject in set(subjects_of(tree))}
    for placed in (tree.pictures, place(tree, rows, clouds([40] * 8, centres, seed=2)[0], Run())):
        right = groups == [usual[subject] for subject in tree.subjects()[placed.node]]
        assert roc_auc_score(right, placed.subject_probability) > 0.8
        assert (placed.probability <= placed.subject_probability).all()


def test_the_probability_is_high_among_twins_of_one_kind_and_low_in_a_subject_of_many():
    centres = np.random.default_rng(0).normal(0, 2, (12, 64))
    rows, groups = clouds([200] + [20] * 11, centres)
    tree = fit_rows(rows)
    # The large kind is dealt out to two subjects, and eight small kinds are put in one.
    node = np.select([groups == 0, groups < 9], [1 + np.arange(len(rows)) % 2, 3], groups - 5)
    vectors = tree.geometry.vectors.astype(np.float32)
    tree = replace(
        tree,
        parent=np.array([-1] + [0] * 6),
        is_subject=np.arange(7) > 0,
        pictures=replace(tree.pictures, node=node),
        geometry=replace(tree.geometry, node_centres=centres_of(vectors, node, 7)),
    )
    chances = subject_chances(tree, vectors, tree.neighbours, node, fitted=True)
    assert np.median(chances[groups > 8]) > 0.95 and np.median(chances[groups == 0]) > 0.75
    assert np.median(chances[node == 3]) < np.median(chances[groups == 0])


def test_a_tree_without_subjects_gets_the_same_ones(touching):
    tree = touching[0]
    older = replace(tree, is_subject=None, stability=None, pictures=replace(tree.pictures, subject_probability=None))
    again = with_subjects(older)
    np.testing.assert_array_equal(again.is_subject, tree.is_subject)
    np.testing.assert_allclose(again.pictures.subject_probability, tree.pictures.subject_probability, atol=0.01)


def test_detail_moves_the_cut():
    rows = np.concatenate(planted_vectors([[[14] * 2] * 3] * 3, features=64, shrink=0.55)[0])
    coarse, normal, fine = (
        fit_rows(rows, detail=one, n_sweeps=2).is_subject.sum() for one in ("coarse", "normal", "fine")
    )
    assert coarse < normal < fine


def test_small_kinds_that_resemble_each_other_stay_apart_beside_large_ones(monkeypatch):
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 5, (4, 64))[[0, 1, 2, *[3] * 20]] + rng.normal(0, 1.5, (23, 64))
    rows, groups = clouds([300] * 3 + [12] * 20, centres)
    assert adjusted_mutual_info_score(groups, SubjectTree(random_state=0).fit_predict(rows)) > 0.98
    monkeypatch.setattr(cut, "_LEAST_SHARE", 0.02)  # as if they were bursts in a far larger collection
    assert adjusted_mutual_info_score(groups, SubjectTree(random_state=0).fit_predict(rows)) < 0.9


def test_real_groups_are_stable_and_arbitrary_halves_are_not():
    rows, groups = clouds([30, 30, 30, 30, 20], np.eye(16)[[0, 0, 1, 2, 3]] * 12)
    shape = Shape(np.array([-1, 0, 0, 0, 1, 1, 2, 2]), np.array([4, 5, 3, 6, 7])[groups])
    points = (rows / 10).astype(np.float32)
    stability = stability_of(shape, points, graph_of(*neighbours_of(points, 12, 1)), 0, 1)
    assert stability[[0, 1, 3, 6, 7]].min() > 0.95 and stability[[4, 5]].max() < STABLE


def test_stability_follows_a_merge_of_groups_that_do_not_belong_together():
    images, paths = planted_vectors([[30, 30], [30, 30]], features=64, shrink=0.5)
    tree = fit_rows(np.concatenate(images))
    one, other, third = (tree.pictures.node[paths.index(path)] for path in ((0, 0), (1, 0), (0, 1)))
    assert with_stability(tree, np.array([one, third])).stability[[one, third]].min() > 0.9
    node = np.where(tree.pictures.node == other, one, tree.pictures.node)
    merged = with_stability(replace(tree, pictures=replace(tree.pictures, node=node)), np.array([one]))
    assert merged.stability[one] < STABLE < merged.stability[third] and tree.stability[one] > 0.9


@pytest.mark.parametrize("features", [2, 64])
def test_rare_groups_get_leaves_and_are_subjects(features):
    rows, groups = clouds([1500, 25, 15], 16 * np.eye(3, features, -1))
    tree = fit_rows(rows, n_sweeps=2)
    assert adjusted_mutual_info_score(groups, tree.pictures.node) > 0.9 and tree.is_subject.sum() == 3


def test_a_wild_row_is_the_top_outlier_and_harms_no_other():
    rows, groups = clouds([50] * 4, 8 * np.eye(4, 32))
    rows[7, 3] = 1e6
    placed = fit_rows(rows, n_sweeps=2).pictures
    assert placed.outlier[7] and placed.typicality.argmin() == 7
    assert adjusted_mutual_info_score(groups, placed.node) > 0.95


@pytest.mark.parametrize("features", [2, 8])
def test_a_clean_cloud_is_one_subject_with_hardly_an_outlier(features):
    tree = fit_rows(np.random.default_rng(0).normal(size=(800, features)), n_sweeps=2)
    assert tree.is_subject.sum() == 1 and tree.pictures.outlier.mean() <= 0.01


def test_patches_find_small_subjects_that_the_descriptors_blur():
    rng = np.random.default_rng(0)
    groups, kinds, ground = np.arange(200) % 5, rng.normal(size=(5, 32)), rng.normal(size=(6, 32))
    patches = rng.normal(0, 0.4, (200, 24, 32))
    patches[:, :4] += kinds[groups, None]
    patches[:, 4:] += ground[rng.integers(6, size=(200, 20))]
    descriptors = (rng.normal(0, 0.4, (5, 64))[groups] + rng.normal(size=(200, 64))).astype(np.float32)

    tree = fit_tree(ArrayPatches.of(list(patches)), descriptors, None, TreeSettings.of(), 0, Run())
    by_descriptors = adjusted_mutual_info_score(groups, subjects_of(fit_rows(descriptors)))
    assert adjusted_mutual_info_score(groups, subjects_of(tree)) > by_descriptors + 0.05
