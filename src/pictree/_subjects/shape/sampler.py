"""Rounds of moves on the tree, and the update of its scales."""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from pictree._records.shape import Shape
from pictree._samplers.streams import open_stream
from pictree._subjects.shape import moves, state
from pictree._subjects.shape.moves import Heat
from pictree._subjects.shape.target import Evidence, Rules

EXACT, CLIMB = Heat(), Heat(1e6, 0.0)
USUAL_GAP = 0.45  # between the log variances of two levels
GAP_SHAPE = 15.0  # of the gaps' Gamma prior; under a vaguer one, levels close up and lose their meaning
_FIRST_GAP = 0.3
_TRIES = 1.0, 0.75, 0.4, 0.5  # of each of `moves.MOVES` in a round, for each picture


def first_scales(max_depth: int, channels: int) -> np.ndarray:
    return np.concatenate([-_FIRST_GAP * np.arange(max_depth), np.zeros(channels), [1.0]])


def scales_log_prior(scales: np.ndarray, max_depth: int) -> float:
    """The gaps between levels are Gamma; the top level and the entries after the levels are standard Normal."""
    entries = scales.tolist()  # NumPy would take several times as long over so few
    gaps = [above - below for above, below in pairwise(entries[:max_depth])]
    if min(gaps, default=1) <= 0:
        return -math.inf
    normal = sum(entry * entry for entry in (entries[0], *entries[max_depth:]))
    return float((GAP_SHAPE - 1) * math.log(math.prod(gaps)) - GAP_SHAPE * sum(gaps) / USUAL_GAP - normal / 2)


@cache
def _directions(entries: int, levels: int) -> np.ndarray:
    """Each entry of the scales alone, and each level with all those below it."""
    return np.vstack([np.eye(entries), np.pad(np.triu(np.ones((levels - 1, levels))), ((0, 0), (0, entries - levels)))])


class ShapeSampler:
    """Holds a tree for as long as the evidence stays the same. The scales in `rules` change in place."""

    def __init__(self, shape: Shape, evidence: Evidence, rules: Rules) -> None:
        self.evidence, self.rules = evidence, rules
        self.state = state.build(shape, evidence, rules)

    @property
    def shape(self) -> Shape:
        return state.shape_of(self.state)

    @property
    def score(self) -> float:
        return float(self.state.numbers[self.state.links[0, state.CHILD], state.SCORE])

    def move(self, move: int, times: int, rng: np.random.Generator, heat: Heat = EXACT) -> int:
        stream = open_stream(int(rng.integers(2**63)), 0)
        return moves.attempt(self.state, self.evidence, self.rules, heat, stream, move, times)

    def round(self, rng: np.random.Generator, node_moves: bool, heat: Heat = EXACT) -> np.ndarray:
        """Offer every picture a move, try as many moves on nodes, and return how many of each kind were accepted."""
        pictures, accepted = len(self.state.leaf), np.zeros(len(moves.MOVES), np.int64)
        for move in range(len(moves.MOVES) if node_moves else 1):
            accepted[move] = self.move(move, math.ceil(_TRIES[move] * pictures), rng, heat)
        return accepted

    def move_scales(self, rng: np.random.Generator, heat: Heat = EXACT) -> None:
        """A random-walk Metropolis step in each direction."""
        height = self.height()
        for direction in _directions(len(self.rules.scales), self.rules.max_depth):
            step = direction * rng.normal() * 10 ** rng.uniform(-1.7, -0.3)
            height = self._try_scales(step, height, math.log(rng.random()) / heat.target)
        self.height()

    def climb_scales(self) -> None:
        """Move the scales to about their best. Not a draw: for comparing trees, each at its best."""
        scales, levels = self.rules.scales, self.rules.max_depth
        # The entries for levels and channels that are not there go straight to the mode of their prior.
        used = min(levels, int(self.state.links[self.state.links[0, state.CHILD], state.HEIGHT]) + 1)
        scales[used:levels] = scales[used - 1] - USUAL_GAP * (1 - 1 / GAP_SHAPE) * np.arange(1, levels - used + 1)
        scales[levels + len(self.evidence.power) : -1] = 0
        directions = _directions(len(scales), levels)
        first = directions.argmax(axis=1)
        directions = directions[(first < used) | (first >= levels)]
        height = self.height()
        for size in (0.5, 0.3, 0.15, 0.05):
            for direction in directions:
                before, height = height, self._try_scales(size * direction, height, 0.0)
                if height == before:
                    height = self._try_scales(-size * direction, height, 0.0)
        self.height()

    def height(self) -> float:
        """The log target with the scales' prior. It brings the nodes' scores up to date with the scales."""
        prior = scales_log_prior(self.rules.scales, self.rules.max_depth)
        return prior + state.rescore(self.state, self.evidence, self.rules) if prior > -math.inf else prior

    def _try_scales(self, step: np.ndarray, height: float, least_gain: float) -> float:
        """Take a step if it gains enough. The nodes' scores are stale until `height` is called again."""
        scales = self.rules.scales
        before = scales.copy()
        scales += step
        reached = self.height()
        if reached - height > least_gain:
            return reached
        scales[:] = before
        return height
