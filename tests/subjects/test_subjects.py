"""Subjects, stability, probabilities, rare groups and outliers."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._io.store.migration.subjects import with_subjects
from pictree._records.shape import Shape
from pictree._subjects.fit import fit_tree
from pictree._subjects.place import place
from pictree._subjects.settings import TreeSettings
from pictree._subjects.stability import stability_of
from tests.subjects.planted import fit_rows, planted_vectors


def clouds(sizes, centres, seed=0):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return centres[groups] + np.random.default_rng(seed).normal(size=(len(groups), centres.shape[1])), groups


def subjects_of(tree):
    return tree.subjects()[tree.pictures.node]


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


@pytest.mark.parametrize("block", [2400, 60])
def test_real_groups_are_stable_and_arbitrary_halves_are_not(monkeypatch, block):
    monkeypatch.setattr("pictree._subjects.stability._BLOCK", block)
    rows, groups = clouds([30, 30, 30, 30, 20], np.eye(16)[[0, 0, 1, 2, 3]] * 12)
    shape = Shape(np.array([-1, 0, 0, 0, 1, 1, 2, 2]), np.array([4, 5, 3, 6, 7])[groups])
    stability = stability_of(shape, (rows / 10).astype(np.float32), 0, 1)
    assert stability[[0, 1, 3, 6, 7]].min() > 0.95 and stability[[4, 5]].max() < 0.7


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

    def agreement(**options):
        settings = TreeSettings.of(n_components=16, n_sweeps=2, **options)
        tree = fit_tree(ArrayPatches.of(list(patches.astype(np.float32))), descriptors, None, settings, 0, Run())
        return adjusted_mutual_info_score(groups, subjects_of(tree))

    assert agreement() > agreement(patch_count=0) + 0.05
