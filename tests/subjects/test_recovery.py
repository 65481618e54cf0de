"""Planted trees come back, and data without groups gives none."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from pictree import SubjectTree
from pictree._subjects import clumps, infer
from tests.subjects.planted import UNEVEN, clouds, fit_images, paths_of, planted_patches, planted_vectors

WIDE = [[40, 40], [30, 30, 30], 60, [[25, 25], [25, 25, 25]], [50, 20]]


def paths(rows, words=None, **options):
    return SubjectTree(random_state=0, n_jobs=1, **options).fit(np.vstack(rows), words=words).paths_


def agreement(found, planted):
    """The adjusted Rand index at the top level and at the leaves."""
    return tuple(
        adjusted_rand_score([str(path[:depth]) for path in planted], [str(path[:depth]) for path in found])
        for depth in (1, None)
    )


@pytest.mark.parametrize(
    ("plant", "tree"), [(planted_patches, UNEVEN), (planted_patches, WIDE), (planted_vectors, WIDE)]
)
def test_an_uneven_tree_is_recovered(plant, tree):
    images, planted = plant(tree, features=64)
    assert min(agreement(paths_of(fit_images(images)), planted)) >= 0.9


def test_a_few_pictures_with_long_descriptors_keep_their_groups():
    images, planted = planted_vectors([8, 8, 8, 8], features=300, noise=1.0)
    assert agreement(paths(images), planted)[1] == 1


@pytest.mark.parametrize(("groups", "size"), [(2, 5), (6, 6), (12, 5)])
def test_a_handful_of_pictures_keep_their_small_groups(groups, size):
    rows, planted = clouds([size] * groups, np.random.default_rng(0).normal(0, 3, (groups, 16)), seed=1)
    assert agreement(paths(rows), planted[:, None])[1] == 1


def test_a_collection_that_is_first_divided_into_cells_keeps_its_groups_and_a_rare_one(monkeypatch):
    monkeypatch.setattr(clumps.first_clumps, "__defaults__", (500,))
    rows, groups = clouds([700, 500, 400, 10], 14 * np.eye(4, 24))
    assert agreement(paths(rows), groups[:, None])[1] == 1


@pytest.mark.parametrize("seed", range(3))
def test_images_of_one_nodes_patches_give_one_leaf(seed):
    assert len(fit_images(planted_patches(300, seed)[0]).parent) == 1


NO_GROUPS = {
    "round": lambda rng: rng.normal(size=(600, 64)),
    "long": lambda rng: rng.normal(size=(600, 64)) / np.sqrt(np.arange(1, 65)),
    "wider than it is many": lambda rng: rng.normal(size=(200, 384)),
    "flat": lambda rng: rng.normal(size=(600, 2)),
    "uniform": lambda rng: rng.random((600, 3)),
    "heavy-tailed": lambda rng: rng.standard_t(5, (500, 20)),
}


@pytest.mark.parametrize("kind", NO_GROUPS)
def test_a_cloud_gives_one_leaf(kind):
    assert set(paths(NO_GROUPS[kind](np.random.default_rng(0)))) == {()}


def test_control_without_the_test_of_clouds_neighbours_invent_groups(monkeypatch):
    monkeypatch.setattr(infer, "without_clouds", lambda clump, *_: clump)
    assert len(set(paths(NO_GROUPS["long"](np.random.default_rng(0))))) > 10


def test_a_large_curved_sheet_has_no_gaps_but_stays_divided():
    rng = np.random.default_rng(0)
    sheet = np.sin(rng.random((800, 2)) @ rng.normal(0, 4, (2, 40)) + rng.uniform(0, 7, 40))
    assert np.bincount([path[-1] for path in paths(sheet + rng.normal(0, 0.05, sheet.shape))]).max() < 200


def test_words_divide_what_looks_alike():
    images, planted = planted_vectors([80, 80])
    truth = [(*path, index % 2) for index, path in enumerate(planted)]
    words = [[f"group {group}", f"kind {kind}"] for group, kind in truth]
    assert agreement(paths(images), truth)[1] < 0.6
    assert agreement(paths(images, words), truth)[1] > 0.9


def test_a_word_that_cuts_across_the_groups_divides_only_their_leaves():
    images, planted = planted_vectors([100] * 4, features=100, step=0.2)
    found = paths(images, [[["sketch"], ["photo"]][index % 2] for index in range(len(planted))])
    assert agreement(found, planted)[0] > 0.9


def test_words_on_some_pictures_divide_groups_that_shade_into_each_other():
    images, planted = planted_vectors([[80, 80], [80, 80]], shrink=0.1)
    words = [[f"group {path[0]}", f"kind {path}"] if index % 2 else [] for index, path in enumerate(planted)]
    assert agreement(paths(images), planted)[1] < 0.6
    assert agreement(paths(images, words), planted)[1] > 0.7
