"""Rounds of moves on the tree, and the update of its ladder."""

import math

import numpy as np

from pictree._sampling.streams import open_stream
from pictree._tree.shape import moves, state
from pictree._tree.shape.moves import Heat
from pictree._tree.shape.target import Evidence, Rules, Shape

P = dict(bal=3.0, tries=(1.0, 0.75, 0.4, 0.5))
EXACT, CLIMB = Heat(), Heat(1e6, 0.0)
_LADDER_BALANCE = 3.0


def first_ladder(max_depth: int) -> np.ndarray:
    return np.arange(max_depth) / max_depth


class ShapeSampler:
    """Holds a tree for as long as the evidence stays the same. The ladder in `rules` changes in place."""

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
            accepted[move] = self.move(move, math.ceil(P["tries"][move] * pictures), rng, heat)
        return accepted

    def move_ladder(self, rng: np.random.Generator) -> None:
        """A random-walk Metropolis step on each rung. The gaps between rungs have a symmetric Dirichlet prior."""
        ladder, before = self.rules.ladder, self.score
        for rung in range(1, len(ladder)):
            low, old, high = ladder[rung - 1], ladder[rung], ladder[rung + 1] if rung + 1 < len(ladder) else 1.0
            new = old + (high - low) * rng.normal() * 10 ** rng.uniform(-1.5, -0.5)
            if not low < new < high:
                continue
            prior = (P["bal"] - 1) * math.log((new - low) * (high - new) / ((old - low) * (high - old)))
            ladder[rung] = new
            after = state.rescore(self.state, self.evidence, self.rules)
            if math.log(rng.random()) < after - before + prior:
                before = after
            else:
                ladder[rung] = old
        state.rescore(self.state, self.evidence, self.rules)
