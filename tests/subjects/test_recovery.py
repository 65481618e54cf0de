"""Planted trees come back, and data without groups gives none."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from pictree import NestedDictionaryLearning
from pictree._records.shape import tidy
from pictree._subjects import chain
from tests.subjects.planted import UNEVEN, planted_patches, planted_vectors

WIDE = [[40, 40], [30, 30, 30], 60, [[25, 25], [25, 25, 25]], [50, 20]]


def fit(images, words=None, **options):
    return NestedDictionaryLearning(random_state=0, **options).fit(images, words)


def agreement(found, planted):
    """The adjusted Rand index at the top level and at the leaves."""
    return tuple(
        adjusted_rand_score([str(path[:depth]) for path in planted], [str(path[:depth]) for path in found])
        for depth in (1, None)
    )


def scrambled(vectors, rules, rng):
    """Three branches of three leaves, filled at random."""
    return tidy(np.array([-1, 0, 0, 0, *np.repeat([1, 2, 3], 3)]), rng.integers(4, 13, len(vectors)))


def one_leaf(vectors, rules, rng):
    return tidy(np.array([-1]), np.zeros(len(vectors), np.int64))


@pytest.mark.parametrize(
    ("plant", "tree"), [(planted_patches, UNEVEN), (planted_patches, WIDE), (planted_vectors, WIDE)]
)
def test_an_uneven_tree_is_recovered(plant, tree):
    images, paths = plant(tree, features=64)
    assert min(agreement(fit(images).paths_, paths)) >= 0.9


@pytest.mark.parametrize("start", [scrambled, one_leaf])
def test_it_is_recovered_from_a_wrong_start_and_only_by_moves_on_nodes(monkeypatch, start):
    monkeypatch.setattr(chain, "ward_start", start)
    images, paths = planted_patches(UNEVEN, features=64)
    assert max(agreement(fit(images, n_sweeps=0).paths_, paths)) < 0.05
    assert min(agreement(fit(images, node_moves=False).paths_, paths)) < 0.8
    assert min(agreement(fit(images).paths_, paths)) >= 0.9


def test_it_is_recovered_from_the_published_start():
    images, paths = planted_patches(WIDE, features=64)
    assert min(agreement(fit(images, start="kmeans", n_sweeps=0).paths_, paths)) < 0.9
    assert min(agreement(fit(images, start="kmeans").paths_, paths)) >= 0.9


def test_a_few_pictures_with_long_descriptors_of_their_own_keep_their_groups():
    images, paths = planted_vectors([8, 8, 8, 8], features=300, noise=1.0)
    patches = np.random.default_rng(0).normal(size=(32, 20, 64))
    found = NestedDictionaryLearning(random_state=0).fit(patches, descriptors=np.concatenate(images)).paths_
    assert agreement(found, paths)[1] == 1


NO_GROUPS = {
    "one node's patches": lambda rng: planted_patches(400)[0],
    "noise": lambda rng: rng.normal(size=(300, 16, 24)),
    "one round cloud": lambda rng: rng.normal(size=(600, 1, 64)),
    "one long cloud": lambda rng: rng.normal(size=(600, 1, 64)) / np.sqrt(np.arange(1, 65)),
}


@pytest.mark.parametrize("kind", NO_GROUPS)
def test_data_without_groups_gives_one_leaf(kind):
    assert len(set(fit(NO_GROUPS[kind](np.random.default_rng(0))).paths_)) == 1


def test_a_large_curved_sheet_has_no_gaps_but_stays_divided():
    rng = np.random.default_rng(0)
    sheet = np.sin(rng.random((800, 2)) @ rng.normal(0, 4, (2, 40)) + rng.uniform(0, 7, 40))
    assert np.bincount(fit((sheet + rng.normal(0, 0.05, sheet.shape))[:, None]).labels_).max() < 200


def test_it_is_the_split_test_that_keeps_neighbours_from_inventing_groups():
    images = NO_GROUPS["one long cloud"](np.random.default_rng(0))
    assert len(set(fit(images, split_test=False).paths_)) > 10


def test_words_divide_what_looks_alike():
    images, paths = planted_vectors([80, 80])
    truth = [(*path, index % 2) for index, path in enumerate(paths)]
    words = [[f"group {group}", f"kind {kind}"] for group, kind in truth]
    assert agreement(fit(images).paths_, truth)[1] < 0.6
    assert agreement(fit(images, words).paths_, truth)[1] > 0.9


def test_words_on_some_pictures_divide_groups_that_shade_into_each_other():
    images, paths = planted_vectors([[80, 80], [80, 80]], shrink=0.1)
    words = [[f"group {path[0]}", f"kind {path}"] if index % 2 else [] for index, path in enumerate(paths)]
    assert agreement(fit(images).paths_, paths)[1] < 0.6
    assert agreement(fit(images, words).paths_, paths)[1] > 0.7
