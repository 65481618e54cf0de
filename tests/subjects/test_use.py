"""Explaining, placing and adding pictures."""

import numpy as np
import pytest

from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._subjects.grow import grow
from pictree._subjects.place import place
from tests.subjects.planted import planted_patches

IMAGES, PATHS = planted_patches([[40, 40], [40, 40], 40, 30, 30], features=32, patches=48, use=0.7)
KNOWN = [index for index, path in enumerate(PATHS) if path[0] < 3]
FITTED, FAMILIAR, NOVEL = KNOWN[:160], KNOWN[160:], [index for index, path in enumerate(PATHS) if path[0] >= 3]


def arrays(indices):
    images = [IMAGES[index] for index in indices]
    return ArrayPatches.of(images), np.array([image.mean(axis=0) for image in images], np.float32)


@pytest.fixture(scope="module")
def tree():
    return fit_tree(*arrays(FITTED), None, TreeSettings.of(), 0, Run())


def grown(tree, indices):
    return grow(tree, arrays(FITTED)[1], *arrays(indices), None, 0, Run())


def test_a_nodes_atoms_are_shown_by_its_own_pictures(tree):
    for members, examples in zip(tree.shape.members(), tree.dictionary.examples, strict=True):
        assert set(examples[0, :, 0]) <= set(members)
    first, second = tree.shape.children()[0][:2]
    assert not set(tree.dictionary.marking[first, :3]) & set(tree.dictionary.marking[second, :3])


def test_pictures_from_elsewhere_are_outliers_and_familiar_ones_are_not(tree):
    familiar, novel = (place(tree, arrays(FITTED)[1], arrays(new)[1], Run()) for new in (FAMILIAR, NOVEL))
    assert familiar.outlier.mean() < 0.2 and novel.outlier.mean() > 0.8
    assert np.median(familiar.typicality) > np.median(novel.typicality)


def test_familiar_pictures_open_no_branch(tree):
    np.testing.assert_array_equal(grown(tree, FAMILIAR).parent, tree.parent)


def test_novel_pictures_open_a_branch_each_and_nothing_else_changes(tree):
    after, nodes = grown(tree, NOVEL + FAMILIAR + FITTED[:3]), len(tree.parent)
    np.testing.assert_array_equal(after.parent[:nodes], tree.parent)
    old, novel, familiar, copies = np.split(after.pictures.node, np.cumsum([160, len(NOVEL), len(FAMILIAR)]))
    np.testing.assert_array_equal(old, tree.pictures.node)
    np.testing.assert_array_equal(copies, old[:3])
    assert (novel >= nodes).mean() > 0.9 and (familiar < nodes).all()
    groups = {(node, PATHS[index]) for node, index in zip(novel, NOVEL, strict=True) if node >= nodes}
    assert len(groups) == len({node for node, _ in groups})
    assert len(after.dictionary.usage) == len(after.dictionary.marking) == len(after.parent)
    for node in range(nodes, len(after.parent)):
        assert set(after.dictionary.examples[node, 0, :, 0]) - {-1} <= set(after.shape.members()[node])
