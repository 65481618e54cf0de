"""The sampler under the user's constraints: exactly the allowed trees, and corrections that teach."""

import numpy as np
import pytest

from pictree._records.constraints import Constraints
from pictree._subjects.shape.sampler import ShapeSampler
from tests.exactness import AGREES, DIFFERS, frequency_gap
from tests.subjects.planted import fit_rows, planted_vectors
from tests.subjects.reference import all_trees, honours, log_target, shape_of, some_evidence
from tests.subjects.test_exactness import RIGHT, draws_of, rules_of

# Kept node 2 lies inside 1, which has a picture of its own. With leaves of two, only a pinned picture may be alone.
NESTED = Constraints(np.array([-1, 0, 1, 0]), np.array([2, 2, 1, 3, -1]))
PAIRS = Constraints(np.array([-1, 0, 0]), np.array([1, 1, 2, -1, -1]))


def draws_and_targets(constraints, rules, told):
    """The draws of a chain that is `told` some constraints, and the log target of each tree under `constraints`."""
    evidence = some_evidence(5)._replace(pinned=told.pinned, kept=np.column_stack([told.parent, told.shape.sizes()]))
    trees = [tree for tree in all_trees((0, 1, 2, 3, 4), 3, 4, 1) if honours(tree, constraints)]
    targets = {tree: target for tree in trees if (target := log_target(tree, evidence, rules)) > -np.inf}
    start = max((tree for tree in targets if honours(tree, told)), key=targets.get)
    shapes = ShapeSampler(shape_of(start), evidence, rules)
    return draws_of(shapes, lambda rng: [shapes.move(move, 150, rng, RIGHT) for move in range(4)], 2500), targets


@pytest.mark.parametrize(("constraints", "min_leaf"), [(NESTED, 1), (PAIRS, 2)])
def test_the_moves_match_every_tree_that_honours_the_constraints(constraints, min_leaf):
    draws, targets = draws_and_targets(constraints, rules_of(min_leaf=min_leaf), constraints)
    assert set(draws) <= set(targets)
    assert (gap := frequency_gap(draws, targets)).sigmas < AGREES, gap


def test_control_a_chain_that_is_not_told_of_the_nesting_fails():
    draws, targets = draws_and_targets(NESTED, rules_of(), Constraints(np.array([-1, 0, 0, 0]), NESTED.pinned))
    assert frequency_gap(draws, dict.fromkeys(draws, max(targets.values()) - 20) | targets).sigmas > DIFFERS


@pytest.mark.parametrize("seed", range(6))
def test_a_fit_honours_constraints_that_go_against_the_data(seed):
    rng = np.random.default_rng(seed)
    rows = np.concatenate(planted_vectors([20, 20, 20], seed)[0])
    rows[1:4] = rows[0]
    kept = rng.choice([2, 5, 20])
    parent = np.array([-1, *(rng.integers(node) * (seed % 3 > 0) for node in range(1, kept))])
    pinned = np.where(rng.random(60) < rng.choice([0.1, 0.5, 1]), rng.integers(seed % 2, kept, 60), -1)
    constraints = Constraints(parent, pinned, None, rng.integers(kept, size=60) if seed > 2 else None)
    tree = fit_rows(rows, constraints, max_depth=2 + seed, n_sweeps=2)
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
