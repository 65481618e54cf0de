"""A fit under the user's constraints honours them, and corrections teach."""

import numpy as np
import pytest

from pictree._records.constraints import Constraints
from tests.subjects.planted import fit_rows, planted_vectors


@pytest.mark.parametrize("seed", range(12))
def test_a_fit_honours_constraints_that_go_against_the_data(seed):
    rng = np.random.default_rng(seed)
    rows = np.concatenate(planted_vectors([20, 20, 20], seed)[0])
    rows[1:4] = rows[0]
    kept = rng.choice([2, 5, 20])
    parent = np.array([-1, *(rng.integers(node) * (seed % 3 > 0) for node in range(1, kept))])
    pinned = np.where(rng.random(60) < rng.choice([0.1, 0.5, 1]), rng.integers(seed % 2, kept, 60), -1)
    constraints = Constraints(parent, pinned, None, rng.integers(kept, size=60) if seed > 2 else None)
    tree = fit_rows(rows, constraints, max_depth=1 + seed % 6, n_sweeps=2)
    tree.check()
    members, is_pinned = tree.shape.members(), pinned >= 0
    for node, own in enumerate(constraints.shape.members()):
        if len(own):
            held = members[tree.row_of(node)]
            np.testing.assert_array_equal(held[is_pinned[held]], np.flatnonzero(is_pinned)[own])
            assert node == 0 or parent[node] in (0, *tree.path(tree.row_of(node))[:-1])


def test_similar_pictures_follow_those_that_were_moved():
    images, paths = planted_vectors([[30, 30], 30, 30], step=1.5)
    current = np.array([{0: 1, 1: 2, 2: 3}[path[0]] for path in paths])
    pinned = np.where(np.arange(120) % 30 < 3, current, -1)
    pinned[30:33] = 2
    constraints = Constraints(np.array([-1, 0, 0, 0]), pinned, np.array([False, True, True, True]), current)
    tree = fit_rows(np.concatenate(images), constraints)
    assert tree.ids[tree.subjects()[tree.pictures.node]].tolist() == [1] * 30 + [2] * 60 + [3] * 30
