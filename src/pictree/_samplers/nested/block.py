"""The block of the model "tree given the codes".

Its target is the joint distribution of paths, levels, sticks, usage probabilities, word distributions, alpha and gamma,
with each patch's likelihood raised to its picture's power. Only paths, levels, alpha and gamma are kept between
moves: each move begins by drawing the rest from its conditional, which also prunes the nodes that fell empty.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pictree._core.threads import blocks, in_order
from pictree._samplers.nested import retrospective
from pictree._samplers.nested.collapsed import CollapsedTree, Target
from pictree._samplers.nested.evidence import Evidence, Observed, add_up, gather, predict_block, score_block
from pictree._samplers.nested.levels import draw_mixes, move_levels
from pictree._samplers.nested.node_moves import NodeMoves
from pictree._samplers.nested.picture_move import move_pictures
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.table import Prior, Table, draw_rows, draw_sticks, lay_out, places_of

_PICTURES = 128  # in one piece of parallel work
_NODES = 64
_MOST_NODE_MOVES = 400  # in a sweep, which otherwise tries one for each picture
_PASSES = 40  # the node moves of a sweep read each patch about this often at most


class TreeBlock:
    """`usage_prior` is the Beta prior of one usage probability. Set `places`, `levels` and the codes before a move."""

    def __init__(
        self, offsets: np.ndarray, atoms: int, usage_prior: tuple[float, float], settings: PublishedSettings, jobs: int
    ) -> None:
        self.offsets, self.atoms, self.settings, self.jobs = np.asarray(offsets, np.int64), atoms, settings, jobs
        self.usage_prior = usage_prior
        self.keep_places = settings.moves == "printed"
        self.power = np.minimum(1.0, (settings.patch_count or np.inf) / np.diff(self.offsets))
        self.places = np.zeros((len(self.power), 1), np.int64)  # see `lay_out`
        self.levels = np.zeros(self.offsets[-1], np.uint8)
        self.alpha, self.gamma = settings.first_concentrations
        self._codes = np.zeros(len(self.levels) + 1, np.int64), np.zeros(0, np.int32)
        self.observe_words([])

    def observe_codes(self, codes: sparse.csr_array) -> None:
        """(patches, atoms). Each stored entry is a use of the atom."""
        self._codes = codes.indptr.astype(np.int64), codes.indices.astype(np.int32)

    def observe_words(self, vocabularies: Sequence[tuple[sparse.csr_array, float]]) -> None:
        """For each vocabulary, its counts, (pictures, words), and the Dirichlet weight of one word."""
        vocabularies = [(counts, eta) for counts, eta in vocabularies if counts.shape[1]]
        sizes = [counts.shape[1] for counts, _ in vocabularies]
        weights = [*self.usage_prior, *(eta for _, eta in vocabularies)]
        self._counts = np.repeat(np.array(weights, np.float64), [self.atoms, 1, *sizes])
        self._bounds = np.cumsum([self.atoms + 1, *sizes], dtype=np.int64)
        parts = [counts for counts, _ in vocabularies] or [sparse.csr_array((len(self.power), 0))]
        words = sparse.csr_array(parts[0] if len(parts) == 1 else sparse.hstack(parts), dtype=np.float64, copy=True)
        words.sum_duplicates()
        columns = (words.indices + self._bounds[0]).astype(np.int32)
        self._words = words.indptr.astype(np.int64), columns, words.data

    @property
    def observed(self) -> Observed:
        return Observed(self.offsets, self.power, *self._codes, *self._words)

    @property
    def prior(self) -> Prior:
        return Prior(self._counts, self._bounds, float(self.gamma))

    def draw_tree(self, rng: np.random.Generator) -> tuple[Table, np.ndarray, Evidence]:
        """Draw the sticks, gamma and each node's parameters, given the paths and levels."""
        nodes, paths = lay_out(self.places, self.keep_places, _key(rng))
        drawn = draw_sticks(nodes, self.keep_places, self.gamma)
        self.gamma = self.settings.gamma or draw_concentration(self.settings.gamma_prior, *drawn, rng)
        evidence, prior = gather(self.observed, self.levels, paths, self.atoms), self.prior
        seen = np.zeros((len(nodes), len(self._counts)))
        add_up(evidence, paths, seen)
        table = Table(nodes, np.empty(seen.shape, np.float32), np.array([len(nodes)], np.int64))
        parts = blocks(len(nodes), _NODES)
        list(in_order(lambda part: draw_rows(table, seen, prior, part.start, part.stop), parts, self._jobs(parts)))
        return table, paths, evidence

    def draw_mixes(self, rng: np.random.Generator) -> tuple[np.ndarray, tuple[int, float]]:
        """Each picture's level sticks, and what alpha's conditional needs of them: see `levels.draw_mixes`."""
        sticks = np.zeros((*self.places.shape, 2))
        return sticks, draw_mixes(
            self.offsets, self.levels, float(self.alpha), self.settings.deepest, _key(rng), sticks
        )

    def move_levels(self, rng: np.random.Generator) -> None:
        """Draw each picture's mix of levels, alpha, and each patch's level."""
        table, paths, _ = self.draw_tree(rng)
        deepest, (sticks, drawn) = self.settings.deepest, self.draw_mixes(rng)
        self.alpha = self.settings.alpha or draw_concentration(self.settings.alpha_prior, *drawn, rng)
        observed, prior, key = self.observed, self.prior, _key(rng)

        def move(part: slice) -> np.ndarray:
            places = np.full((part.stop - part.start, deepest + 1), -1, np.int64)
            move_levels(observed, table, prior, paths, sticks, self.alpha, key, part.start, self.levels, places)
            return places[:, : np.count_nonzero(places.max(axis=0) >= 0)].copy()

        parts = blocks(len(paths), _PICTURES)
        moved = list(in_order(move, parts, self._jobs(parts)))
        self.places = np.full((len(paths), max(places.shape[1] for places in moved)), -1, np.int64)
        for part, places in zip(parts, moved, strict=True):
            self.places[part, : places.shape[1]] = places

    def move_paths(self, rng: np.random.Generator) -> tuple[Table, np.ndarray, int]:
        """The printed move of each picture's path. Returns the tree, the paths in it, and how many of them changed."""
        table, paths, evidence = self.draw_tree(rng)
        prior, key, before = self.prior, _key(rng), paths.copy()
        by_column = np.ascontiguousarray(table.rows.T)
        tiers = np.searchsorted(table.nodes["depth"], np.arange(paths.shape[1] + 1)).astype(np.int64)
        move = retrospective.move_paths

        def score(part: slice) -> tuple[int, np.ndarray, np.ndarray]:
            count = part.stop - part.start
            own, unborn = np.zeros((count, by_column.shape[1])), np.zeros((count, len(tiers)))
            score_block(evidence, part.start, by_column, tiers, own)
            predict_block(evidence, part.start, prior, unborn)
            return part.start, own, unborn

        parts = blocks(len(paths), _PICTURES)
        for first, own, unborn in in_order(score, parts, self._jobs(parts)):
            done = move(evidence, table, prior, paths, key, first, own, unborn)
            while done < len(own):
                table = table.doubled()
                done += move(evidence, table, prior, paths, key, first + done, own[done:], unborn[done:])
        self.places = places_of(table.nodes, paths)
        return table, paths, int(np.count_nonzero((paths != before).any(axis=1)))

    def collapse(self) -> CollapsedTree:
        target = Target(self.observed, self.prior, float(self.alpha), self.settings.deepest)
        return CollapsedTree(target, lay_out(self.places, keep_places=False)[1], self.levels)

    def move_collapsed(self, rng: np.random.Generator) -> tuple[int, int]:
        """Move whole nodes, then each path with its levels. Returns how many moves of each kind changed the tree."""
        tree, tries = self.collapse(), min(len(self.power), _MOST_NODE_MOVES)
        moves = NodeMoves(tree, rng, _PASSES * len(self.levels) / tries)
        accepted = sum(moves.any() for _ in range(tries)), move_pictures(tree, rng)
        paths, self.levels = tree.counts.paths, tree.counts.levels
        self.places = np.ascontiguousarray(paths[:, paths.max(axis=0) >= 0])  # which have no order among siblings
        return accepted

    def log_joint(self) -> float:
        """Of the paths, levels, codes in use, words, alpha and gamma, with children in no order."""
        total, settings = self.collapse().log_joint, self.settings
        for value, fixed, (shape, rate) in (
            (self.alpha, settings.alpha, settings.alpha_prior),
            (self.gamma, settings.gamma, settings.gamma_prior),
        ):
            total += 0.0 if fixed else (shape - 1.0) * math.log(value) - rate * value
        return total

    def _jobs(self, parts: Sequence[slice]) -> int:
        return min(self.jobs, len(parts))


def draw_concentration(prior: tuple[float, float], sticks: int, log_left: float, rng: np.random.Generator) -> float:
    """The `c` of `sticks` Beta(1, c) draws, given the sum of the logs of one minus each."""
    return max(float(rng.standard_gamma(prior[0] + sticks)) / (prior[1] - log_left), 1e-100)


def _key(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
