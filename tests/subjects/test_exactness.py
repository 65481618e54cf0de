"""Each move on the tree against its target, and the whole block by enumeration and by Geweke's test."""

from functools import cache

import numpy as np
import pytest

from pictree._subjects.code_block import draw_log_mix
from pictree._subjects.shape import sampler
from pictree._subjects.shape.moves import LEVEL, PICTURE, REGRAFT, SPLIT_MERGE, Heat
from pictree._subjects.shape.sampler import ShapeSampler
from pictree._subjects.shape.state import PARENT
from pictree._subjects.shape.target import Rules
from tests.exactness import AGREES, DIFFERS, frequency_gap, geweke, mean_gap
from tests.subjects import reference
from tests.subjects.reference import all_trees, log_target, shape_of, some_evidence, tree_of

RIGHT = Heat(leaf_effort=2.0, node_effort=3.0)  # low, so that the thinning of moves on large nodes is tested too
NO_PROPOSAL_RATIO = RIGHT._replace(proposal=0.0)


def rules_of(max_depth=3, max_children=4, min_leaf=1, edge_reward=1.0):
    scales = np.array([*(0.2 - 0.7 * np.arange(max_depth)), 0.3, -0.2, 0.1])
    return Rules(scales, max_depth, max_children, min_leaf, 2.0, edge_reward, 0.2)


def inner(*children):
    return frozenset((child,) if isinstance(child, int) else child for child in children)


def draws_of(shapes, step, count):
    rng, seen, draws = np.random.default_rng(0), {}, []
    for _ in range(count):
        step(rng)
        raw = shapes.state.links[:, PARENT].tobytes(), shapes.state.leaf.tobytes()
        if raw not in seen:
            seen[raw] = tree_of(shapes.shape)
        draws.append(seen[raw])
    return draws


# The move, its start, the evidence, the rules, and how many trees that move alone can reach.
CASES = {
    "picture": (PICTURE, inner((0, 1), inner(2, (3, 4))), some_evidence(5), rules_of(), 75),
    "split and merge leaves": (SPLIT_MERGE, (0, 1, 2, 3), some_evidence(4, linked=0.8), rules_of(), 58),
    # Where every edge inside a leaf is heavily punished, leaves never merge.
    "split and merge inner nodes": (
        SPLIT_MERGE,
        inner(0, inner(1, 2, 3, 4, 5, 6)),
        some_evidence(7, linked=1.0),
        rules_of(max_children=6, edge_reward=-1000.0),
        41,
    ),
    "add and remove a level": (LEVEL, inner(0, 1, 2, (3, 4)), some_evidence(5), rules_of(), 26),
    "regraft": (REGRAFT, inner(0, 1, 2, (3, 4)), some_evidence(5, seed=1), rules_of(), 26),
}


def move_gap(case, heat):
    move, start, evidence, rules, _ = CASES[case]
    shapes = ShapeSampler(shape_of(start), evidence, rules)
    draws = draws_of(shapes, lambda rng: shapes.move(move, 70, rng, heat), 20_000)
    return len(set(draws)), frequency_gap(draws, {tree: log_target(tree, evidence, rules) for tree in set(draws)})


@pytest.mark.parametrize("case", CASES)
def test_a_move_keeps_its_target(case):
    reached, gap = move_gap(case, RIGHT)
    assert reached == CASES[case][-1]
    assert gap.sigmas < AGREES, gap


@pytest.mark.parametrize("case", CASES)
def test_control_a_move_without_its_proposal_ratio_fails(case):
    assert move_gap(case, NO_PROPOSAL_RATIO)[1].sigmas > DIFFERS


def rounds_gap(pictures, rules, heat):
    evidence, everyone = some_evidence(pictures), tuple(range(pictures))
    shapes = ShapeSampler(shape_of(everyone), evidence, rules)
    draws = draws_of(shapes, lambda rng: [shapes.move(move, 4 * pictures, rng, heat) for move in range(4)], 15_000)
    trees = all_trees(everyone, rules.max_depth, rules.max_children, rules.min_leaf)
    return frequency_gap(draws, {tree: log_target(tree, evidence, rules) for tree in trees})


@pytest.mark.parametrize(("pictures", "rules"), [(5, rules_of()), (5, rules_of(2, 3)), (7, rules_of(2, 3, 2))])
def test_all_moves_together_match_every_tree_within_the_limits(pictures, rules):
    assert (gap := rounds_gap(pictures, rules, RIGHT)).sigmas < AGREES, gap


def test_control_all_moves_on_a_flattened_target_fail():
    assert rounds_gap(5, rules_of(), RIGHT._replace(target=0.6)).sigmas > DIFFERS


def test_the_running_score_stays_that_of_the_tree():
    evidence, rules, rng = some_evidence(40, linked=0.1), rules_of(4, 5, 2), np.random.default_rng(0)
    shapes, offsets, accepted = ShapeSampler(shape_of(tuple(range(40))), evidence, rules), [], 0
    for _ in range(150):
        shapes.move_scales(rng)
        accepted += shapes.round(rng, node_moves=True)
        offsets.append(shapes.score - log_target(tree_of(shapes.shape), evidence, rules))
    assert accepted.min() > 10
    assert np.ptp(offsets) < 1e-5


def geweke_gap(tree_heat, scales_heat):
    base, rules = some_evidence(4, linked=0.8, power=(1.0, 1.0)), rules_of(2, 3)
    trees = all_trees((0, 1, 2, 3), 2, 3, 1)
    chances = np.exp([reference.log_prior(tree, reference.edge_matrix(base), rules) for tree in trees])
    shape = cache(shape_of)

    def with_data(tree, scales, rng):
        values = np.zeros((4, 3), np.float32)
        for channel, columns in enumerate((slice(0, 2), slice(2, 3))):
            known, matrix = reference.covariance(tree, base, rules._replace(scales=scales), channel)
            values[known, columns] = np.linalg.cholesky(matrix) @ rng.normal(size=values[known, columns].shape)
        return tree, scales, values

    def draw(rng):
        top, gap = rng.normal(), rng.gamma(sampler.GAP_SHAPE, sampler.USUAL_GAP / sampler.GAP_SHAPE)
        tree = trees[rng.choice(len(trees), p=chances / chances.sum())]
        return with_data(tree, np.array([top, top - gap, *rng.normal(size=3)]), rng)

    def step(state, sweep, rng):
        tree, scales, values = state
        shapes = ShapeSampler(shape(tree), base._replace(values=values), rules._replace(scales=scales.copy()))
        for _ in range(3):
            shapes.move_scales(rng, scales_heat)
        for move in range(4):
            shapes.move(move, 12, rng, tree_heat)
        return with_data(tree_of(shapes.shape), shapes.rules.scales, rng)

    def measure(state):
        tree, scales, values = state
        depths = [depth for node, depth in reference.nodes(tree) if reference.is_leaf(node)]
        return {
            "leaves": len(depths),
            "depth": max(depths),
            "top level": scales[0],
            "gap": scales[0] - scales[1],
            "first factor": scales[2],
            "second factor": scales[3],
            "share": scales[4],
            "spread": np.log(values[:, :2].var(axis=0).sum()),
        }

    return geweke(draw, step, measure, 2500)


def test_geweke_of_the_tree_and_its_scales():
    assert (gap := geweke_gap(RIGHT, RIGHT)).sigmas < AGREES, gap


@pytest.mark.parametrize("heats", [(NO_PROPOSAL_RATIO, RIGHT), (RIGHT, Heat(target=0.4))], ids=["tree", "scales"])
def test_control_geweke_with_a_wrong_move_fails(heats):
    assert geweke_gap(*heats).sigmas > DIFFERS


def test_a_mix_of_levels_has_its_posterior_moments_and_the_control_does_not():
    counts, on_path = np.tile([3.0, 0.0, 1.0, 0.0], (4000, 1)), np.tile([True, True, True, False], (4000, 1))
    expected = {"first": 4 / 7, "second": 1 / 7, "first squared": 4 * 5 / (7 * 8), "off the path": 0.0}

    def gap(counts):
        mixes = np.exp(draw_log_mix(counts, on_path, np.random.default_rng(0)))
        rows = [dict(zip(expected, (mix[0], mix[1], mix[0] ** 2, mix[3]), strict=True)) for mix in mixes]
        return mean_gap(rows, expected).sigmas

    assert gap(counts) < AGREES
    assert gap(counts + 1) > DIFFERS
