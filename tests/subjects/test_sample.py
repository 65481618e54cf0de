"""Collections too large to be sampled whole."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._records.constraints import Constraints
from pictree._subjects import sample
from pictree._subjects.fit import fit_tree
from pictree._subjects.settings import DETAILS, TreeSettings
from tests.subjects.test_subjects import clouds

ROWS, GROUPS = clouds([1200, 1000, 800, 12], 14 * np.eye(4, 24))


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setitem(DETAILS, "normal", DETAILS["normal"]._replace(sample=300))


def fit(per_picture=1, jobs=1, constraints=None):
    rows = ROWS.astype(np.float32)
    noise = np.random.default_rng(1).normal(size=(len(rows) * per_picture, 24)).astype(np.float32)
    patches = ArrayPatches(rows.repeat(per_picture, axis=0) + noise, per_picture * np.arange(len(rows) + 1))
    settings = TreeSettings.of(n_components=8, n_sweeps=2)
    return fit_tree(patches, rows, None, settings, 0, Run(jobs), constraints=constraints)


def test_every_picture_is_placed_and_a_rare_group_keeps_its_leaf():
    tree = fit()
    tree.check()
    assert adjusted_rand_score(GROUPS, tree.pictures.node) == 1
    assert (GROUPS[tree.neighbours[:, 0]] == GROUPS).all() and tree.pictures.probability.min() > 0.5
    assert np.array_equal(tree.pictures.probability, fit(jobs=2).pictures.probability)


def test_control_a_sample_drawn_at_random_alone_loses_the_rare_group(monkeypatch):
    monkeypatch.setattr(sample, "_FOR_RARE", 0)
    assert adjusted_rand_score(GROUPS, fit().pictures.node) < 1


def test_all_patches_get_regions_and_an_atoms_examples_are_from_its_node():
    tree = fit(per_picture=3)
    assert len(tree.regions.levels.data) == 3 * len(ROWS)
    for members, examples in zip(tree.shape.members(), tree.dictionary.examples[..., 0], strict=True):
        assert np.isin(examples[examples >= 0], members).all()
    assert tree.dictionary.examples[..., 0].max() > 300


def test_every_pinned_picture_stays_in_its_node():
    pinned = np.full(len(ROWS), -1)
    pinned[:5], pinned[1200:1205] = 1, 1
    pinned[5:10] = 2
    tree = fit(constraints=Constraints(np.array([-1, 0, 0]), pinned))
    for kept in (1, 2):
        inside = tree.shape.members()[tree.row_of(kept)]
        assert np.array_equal(np.intersect1d(inside, np.flatnonzero(pinned >= 0)), np.flatnonzero(pinned == kept))
