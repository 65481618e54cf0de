"""Each move of the tree block, on fixed codes, against every state's probability."""

from dataclasses import replace

import numpy as np
import pytest

from pictree._samplers.nested.block import TreeBlock
from tests.exactness import AGREES, DIFFERS, frequency_gap
from tests.samplers.nested.reference import Toy, block_of, padded, shape_of, state_of, unpadded

DRAWS = 4000

THREE = Toy(
    codes=[[[1, 0], [1, 0], [0, 1]], [[1, 0], [1, 1]], [[0, 1], [0, 0]]],
    vocabularies=[([[2, 0, 0], [2, 0, 0], [0, 1, 1]], 0.4), ([[1, 0], [0, 0], [1, 0]], 0.3)],
    usage_prior=(0.3, 0.7),
)
WIDE = replace(THREE, gamma=5.0, patch_count=0.6)
ONE_LEVEL = ((1, 1, 1), (1, 1), (1, 0))
TWO_LEVELS = ((2, 1, 2), (1, 2), (1, 1))
TWO = Toy(codes=[[[1, 0], [0, 1]], [[1, 0]]], vocabularies=[([[3, 0], [0, 3]], 0.3)], alpha=0.8)


def sample(toy, levels, move, moves="printed", draws=DRAWS):
    """The states (paths, levels) that `move(tree, rng)` visits."""
    tree, rng, states = block_of(toy, levels, moves), np.random.default_rng(0), []
    for _ in range(draws):
        move(tree, rng)
        states.append(state_of(tree.places, tree.levels, tree.offsets))
    return states


def gap_in_places(states, toy, choices_of_levels, places):
    """The space is infinite, so compare within the part where no place reaches `places`."""
    exact = toy.enumerate(choices_of_levels, places)
    inside = [state for state in states if state in exact]
    assert len(inside) > len(states) / 10
    return frequency_gap(inside, exact).sigmas


def gap_in_shapes(states, toy, choices_of_levels):
    exact = toy.enumerate(choices_of_levels)
    listed = {levels for _, levels in exact}
    return frequency_gap([(shape_of(paths), levels) for paths, levels in states if levels in listed], exact).sigmas


@pytest.mark.parametrize(
    ("toy", "levels", "places"),
    [(WIDE, ONE_LEVEL, 12), (THREE, TWO_LEVELS, 3)],
    ids=["one level, tempered", "two levels"],
)
def test_retrospective_path_move(toy, levels, places):
    states = sample(toy, levels, TreeBlock.move_paths)
    assert gap_in_places(states, toy, [levels], places) < AGREES
    assert gap_in_shapes(states, toy, [levels]) < AGREES


def test_control_path_move_that_renumbers_places():
    def move(tree, rng):
        tree.places = padded(shape_of(unpadded(tree.places)))
        tree.move_paths(rng)

    assert gap_in_shapes(sample(WIDE, ONE_LEVEL, move), WIDE, [ONE_LEVEL]) > DIFFERS


@pytest.mark.parametrize(
    ("toy", "moves"),
    [(TWO, "printed"), (replace(TWO, max_depth=2, patch_count=0.8), "printed"), (TWO, "mixing")],
    ids=["unbounded", "capped and tempered", "unordered children"],
)
def test_level_move(toy, moves):
    states = sample(toy, ((0, 0), (0,)), TreeBlock.move_levels, moves)
    deepest = max(max(map(len, paths)) for paths, _ in states)
    assert deepest > 5 if toy.max_depth is None else deepest == toy.max_depth
    assert gap_in_shapes(states, toy, toy.all_levels(2)) < AGREES
    if moves == "printed":
        assert gap_in_places(states, toy, toy.all_levels(2), places=2) < AGREES


def test_control_level_move_without_the_words():
    states = sample(replace(TWO, vocabularies=[]), ((0, 0), (0,)), TreeBlock.move_levels, draws=2000)
    assert gap_in_shapes(states, TWO, TWO.all_levels(2)) > DIFFERS
