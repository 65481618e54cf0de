"""Subjects pasted over shared grounds, in patches whose levels are known."""

import numpy as np
import pytest

from pictree._core.patches import ArrayPatches
from pictree._records.blobs import Blobs
from pictree._records.regions import CERTAIN, Regions
from pictree._records.shape import Shape
from pictree._subjects.regions import extend_regions, infer_regions, place_regions, subject_descriptors

PARENT = np.array([-1, 0, 0, 0, 1, 1])
PATCHES, FEATURES = 36, 24
LOOKS = np.random.default_rng(0).normal(size=(len(PARENT) + 1, 2, FEATURES))  # two for each node, and for a new one


def collages(leaves, seed=0, parent=PARENT):
    """Each picture has one of the root's two grounds, and 15% to 60% of its patches from the nodes below."""
    rng = np.random.default_rng(seed)
    shape = Shape(parent, np.repeat(leaves, 30))
    paths, depths = shape.paths()[shape.leaf], shape.depths()[shape.leaf, None]
    size = (len(paths), PATCHES)
    levels = (rng.random(size) < rng.uniform(0.15, 0.6, depths.shape)) * rng.integers(1, depths + 1, size)
    look = np.where(levels, rng.integers(2, size=size), rng.integers(2, size=depths.shape))
    values = LOOKS[np.take_along_axis(paths, levels, axis=1), look] + rng.normal(0, 0.6, (*size, FEATURES))
    return values, shape, levels


def levels_of(regions):
    return regions.levels.data.reshape(-1, PATCHES)


def overlap(found, true):
    return (((found > 0) & (true > 0)).sum(axis=1) / ((found > 0) | (true > 0)).sum(axis=1)).mean()


VALUES, SHAPE, LEVELS = collages([2, 3, 4, 5])


@pytest.fixture(scope="module")
def regions():
    return infer_regions(ArrayPatches.of(VALUES), SHAPE, 0)


def test_each_patch_gets_the_level_that_it_came_from(regions):
    found = levels_of(regions)
    assert overlap(found, LEVELS) > 0.9 and (found == LEVELS).mean() > 0.9
    assert np.corrcoef((found > 0).mean(axis=1), (LEVELS > 0).mean(axis=1))[0, 1] > 0.9
    assert regions.probabilities.data.mean() > 0.8 * CERTAIN
    evidence = regions.evidence.data.reshape(LEVELS.shape)
    assert np.median(evidence[LEVELS > 0]) > 5 * max(np.median(evidence[LEVELS == 0]), 1)


def test_control_with_patches_shuffled_among_the_pictures_the_overlap_is_gone():
    order = np.random.default_rng(0).permutation(LEVELS.size)
    shuffled = VALUES.reshape(-1, FEATURES)[order].reshape(VALUES.shape)
    found = levels_of(infer_regions(ArrayPatches.of(shuffled), SHAPE, 0))
    assert overlap(found, LEVELS.ravel()[order].reshape(LEVELS.shape)) < 0.05


def test_noise_stays_at_the_root():
    noise = np.random.default_rng(0).normal(size=VALUES.shape)
    assert not levels_of(infer_regions(ArrayPatches.of(noise), SHAPE, 0)).any()


def test_placed_pictures_are_explained_as_fitted_ones_are(regions):
    again = place_regions(regions, SHAPE, ArrayPatches.of(VALUES[50:60]), SHAPE.leaf[50:60], jobs=2)
    np.testing.assert_array_equal(levels_of(again), levels_of(regions)[50:60])
    values, shape, levels = collages([2, 5], seed=1)
    assert overlap(levels_of(place_regions(regions, SHAPE, ArrayPatches.of(values), shape.leaf)), levels) > 0.9


def test_added_pictures_get_regions_and_earlier_ones_keep_theirs(regions):
    values, added, levels = collages([3, 6], seed=2, parent=np.append(PARENT, 0))
    grown = extend_regions(regions, ArrayPatches.of(values), Shape(added.parent, np.append(SHAPE.leaf, added.leaf)), 0)
    earlier, familiar, novel = np.split(levels_of(grown), [len(LEVELS), len(LEVELS) + 30])
    np.testing.assert_array_equal(earlier, levels_of(regions))
    assert overlap(familiar, levels[:30]) > 0.9
    assert overlap(novel, levels[30:]) > 0.9


def test_pictures_added_to_a_model_without_prototypes_have_no_levels():
    old = Regions(Blobs.of([bytes(PATCHES)] * 118))
    assert list(map(len, extend_regions(old, ArrayPatches.of(VALUES[118:]), SHAPE, 0).levels))[117:] == [PATCHES, 0, 0]


def test_subject_descriptors_leave_the_ground_out_even_in_the_wrong_branch(regions):
    def purity(vectors):
        distances = np.square(vectors[:, None] - vectors).sum(axis=2)
        return (SHAPE.leaf[np.argsort(distances, axis=1)[:, 1:21]] == SHAPE.leaf[:, None]).mean(axis=1)

    wrong = Shape(PARENT, np.append([3, 3], SHAPE.leaf[2:]))
    found = purity(subject_descriptors(regions, wrong, ArrayPatches.of(VALUES)))
    assert found.mean() > 0.9 > 0.75 > purity(VALUES.mean(axis=1)).mean()
    assert found[:2].min() > 0.9
