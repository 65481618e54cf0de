"""Each move of the collapsed tree, on fixed codes, against every state's probability."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pictree._samplers.nested import picture_move
from pictree._samplers.nested.division import Division
from pictree._samplers.nested.node_moves import NodeMoves
from tests.exactness import AGREES, DIFFERS, frequency_gap
from tests.samplers.nested.reference import Toy, block_of, shape_of, state_of

THREE = Toy(
    codes=[[[1, 0], [0, 1]], [[1, 0]], [[0, 1]]],
    vocabularies=[([[2, 0], [1, 0], [0, 1]], 0.4)],
    usage_prior=(0.3, 0.7),
    alpha=2.0,
    max_depth=2,
)
FOUR = Toy(
    codes=[[[1, 0], [0, 1]], [[1, 0], [1, 1]], [[0, 1], [0, 1]], [[1, 1]]], vocabularies=[], gamma=1.5, max_depth=2
)
FOUR_LEVELS = ((1, 2), (1, 2), (2, 1), (2,))


def states_after(toy, paths, levels, step, draws):
    tree = block_of(toy, levels, paths=paths).collapse()
    rng, states = np.random.default_rng(0), []
    for _ in range(draws):
        step(tree, rng)
        paths, levels = state_of(tree.counts.paths, tree.counts.levels, tree.target.observed.offsets)
        states.append((shape_of(paths), levels))
    return states


def either(*names, budget=np.inf):
    def step(tree, rng):
        for _ in range(2):
            getattr(NodeMoves(tree, rng, budget), names[rng.integers(len(names))])()

    return step


@cache
def exact(name):
    toy = {"three": THREE, "tempered": replace(THREE, patch_count=0.8)}.get(name)
    return toy.enumerate(toy.all_levels(2)) if toy else FOUR.enumerate([FOUR_LEVELS])


def nodes_in(paths):
    return len({path[:depth] for path in paths for depth in range(len(path) + 1)})


def summary_gap(states, log_joint, summary):
    """Compare a coarser view of the states, for which a short chain is enough to tell."""
    pooled = {}
    for state, value in log_joint.items():
        pooled[summary(state)] = np.logaddexp(pooled.get(summary(state), -np.inf), value)
    return frequency_gap([summary(state) for state in states], pooled).sigmas


def gap(states, log_joint):
    views = (
        lambda state: nodes_in(state[0]),
        lambda state: sum(map(len, state[0])),
        lambda state: sum(map(sum, state[1])),
    )
    varying = [view for view in views if len(set(map(view, log_joint))) > 1]
    return max(frequency_gap(states, log_joint).sigmas, *(summary_gap(states, log_joint, view) for view in varying))


def where(toy, wanted):
    """The log joint of the states that are `wanted`."""
    return {state: value for state, value in toy.enumerate(toy.all_levels(2)).items() if wanted(*state)}


def without_proposal_ratio(monkeypatch):
    settle = NodeMoves._settle
    monkeypatch.setattr(NodeMoves, "_settle", lambda self, change, gain, _: settle(self, change, gain, 0.0))


@pytest.mark.parametrize("name", ["three", "tempered"])
def test_log_joint_of_every_state(name):
    toy = THREE if name == "three" else replace(THREE, patch_count=0.8)
    for (paths, levels), expected in list(exact(name).items())[::7]:
        assert block_of(toy, levels, paths=paths).log_joint() == pytest.approx(expected)


def split_and_merge_gap(draws):
    states = states_after(FOUR, None, FOUR_LEVELS, either("split", "merge", budget=5), draws)
    return gap(states, exact("four"))


def test_split_and_merge():
    assert split_and_merge_gap(2000) < AGREES


def test_control_split_and_merge_without_the_chance_of_the_division(monkeypatch):
    monkeypatch.setattr(Division, "log_chance", lambda *_: 0.0)
    assert split_and_merge_gap(1500) > DIFFERS


def insert_and_contract_gap(draws):
    return gap(states_after(THREE, None, ((0, 0), (0,), (0,)), either("insert", "contract"), draws), exact("three"))


def test_insert_and_contract():
    assert insert_and_contract_gap(3000) < AGREES


def test_control_insert_and_contract_without_the_proposal_ratio(monkeypatch):
    without_proposal_ratio(monkeypatch)
    assert insert_and_contract_gap(1000) > DIFFERS


def lower_and_lift_gap(draws):
    """Three nodes below the root, at each of which one picture ends."""
    toy = replace(THREE, codes=[[[1, 0], [0, 1]], [[1, 0], [1, 1]], [[0, 1]]], vocabularies=[])
    states = states_after(toy, ((0,), (1,), (2,)), ((0, 1), (0, 1), (1,)), either("lower", "lift"), draws)

    def reachable(paths, levels):
        only_last_at_end = all(own.index(max(own)) == len(own) - 1 for own in levels)
        return only_last_at_end and nodes_in(paths) == 4 and len(set(paths) - {()}) == 3

    return gap(states, where(toy, reachable))


def test_lower_and_lift():
    assert lower_and_lift_gap(3000) < AGREES


def test_control_lower_and_lift_without_the_proposal_ratio(monkeypatch):
    without_proposal_ratio(monkeypatch)
    assert lower_and_lift_gap(4000) > DIFFERS


def swap_gap(draws):
    """Three patches of one picture at three levels, in any order, and a second picture that goes with the first."""
    toy = replace(THREE, codes=[[[1, 0], [1, 0], [1, 0], [0, 1], [1, 1]], [[1, 0]]], vocabularies=[], alpha=0.5)
    orders = [(0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)]
    states = [(((0, 0), (0,) * a), ((a, a, a, b, c), (a,))) for a, b, c in orders]
    log_joint = {state: toy.log_joint(*state) for state in states}
    return frequency_gap(states_after(toy, *states[0], either("swap"), draws), log_joint).sigmas


def test_swap():
    assert swap_gap(2000) < AGREES


def test_control_swap_that_is_always_accepted(monkeypatch):
    monkeypatch.setattr(NodeMoves, "_settle", lambda *_: True)
    assert swap_gap(1000) > DIFFERS


def swap_and_merge_gap(draws):
    """Two pictures are on two branches, or share the upper node after one of them has been swapped."""
    toy = replace(FOUR, codes=[[[1, 0], [0, 1]], [[1, 0], [1, 1]]])
    apart, together, down, up = ((0, 0), (1, 0)), ((0, 0), (0, 1)), (1, 2), (2, 1)
    states = [(apart, (down, down)), (apart, (up, up)), (together, (down, up)), (together, (up, down))]
    drawn = states_after(toy, *states[0], either("split_and_swap", "swap_and_merge"), draws)
    return gap(drawn, {state: toy.log_joint(*state) for state in states})


def test_swap_and_merge():
    assert swap_and_merge_gap(2000) < AGREES


def test_control_swap_and_merge_without_the_chance_of_the_division(monkeypatch):
    monkeypatch.setattr(Division, "log_chance", lambda *_: 0.0)
    assert swap_and_merge_gap(1500) > DIFFERS


def picture_move_gap(draws):
    """The move keeps the number of nodes, so compare among the trees that have three."""
    toy = replace(THREE, codes=[[[1, 0], [0, 1]], [[1, 0], [1, 1]], [[0, 1]]], patch_count=1.6)
    states = states_after(toy, ((0, 0), (0,), (0,)), ((1, 2), (0, 1), (1,)), picture_move.move_pictures, draws)
    return gap(states, where(toy, lambda paths, _: nodes_in(paths) == 3))


def test_path_with_its_levels():
    assert picture_move_gap(6000) < AGREES


def test_control_path_with_its_levels_without_the_chance_of_the_rank(monkeypatch):
    monkeypatch.setattr(picture_move, "_move", picture_move._move.py_func)
    monkeypatch.setattr(picture_move, "log_rank_chance", lambda *_: 0.0)
    assert picture_move_gap(1500) > DIFFERS
