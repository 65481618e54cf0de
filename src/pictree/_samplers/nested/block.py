"""The block of the model "tree given the codes".

Its target is the joint distribution of paths, levels, sticks, usage probabilities, word distributions, alpha and gamma,
with each patch's likelihood raised to its picture's power. Only paths, levels, alpha and gamma are kept between
moves: each move begins by drawing the rest from its conditional, which also prunes the nodes that fell empty.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pictree._core.threads import by_rows
from pictree._samplers.nested import retrospective
from pictree._samplers.nested.collapsed import CollapsedTree, Observed, Prior, Target
from pictree._samplers.nested.levels import draw_mixes, move_levels
from pictree._samplers.nested.node_moves import NodeMoves
from pictree._samplers.nested.picture_move import move_pictures
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.table import Table, draw_nodes, draw_rows, lay_out

_PICTURES = 128  # in one piece of parallel work
_NODES = 64
_MOST_NODE_MOVES = 400  # in a sweep, which otherwise tries one for each picture
_PASSES = 40  # the node moves of a sweep read each patch about this often at most


class TreeBlock:
    """Set `places`, `levels` and the codes before a move."""

    def __init__(self, offsets: np.ndarray, settings: PublishedSettings, jobs: int) -> None:
        self.offsets, self.atoms, self.settings, self.jobs = offsets, settings.n_components, settings, jobs
        self.keep_places = settings.moves == "printed"
        self.power = np.minimum(1.0, (settings.patch_count or np.inf) / np.diff(self.offsets))
        self.places = np.zeros((len(self.power), 1), np.int64)  # see `lay_out`
        self.levels = np.zeros(self.offsets[-1], np.uint8)
        self.alpha, self.gamma = settings.first_concentrations
        self.observe_words([])

    def observe_codes(self, codes: sparse.csr_array) -> None:
        """(patches, atoms). Each stored entry is a use of the atom."""
        self._codes = codes.indptr.astype(np.int64), codes.indices.astype(np.int32, copy=False)

    def observe_words(self, vocabularies: Sequence[tuple[sparse.csr_array, float]]) -> None:
        """For each vocabulary, its counts, (pictures, words), and the Dirichlet weight of one word."""
        vocabularies = [(counts, eta) for counts, eta in vocabularies if counts.shape[1]]
        sizes = [counts.shape[1] for counts, _ in vocabularies]
        weights = [*self.settings.usage_prior, *(eta for _, eta in vocabularies)]
        self._counts = np.repeat(np.array(weights, np.float64), [self.atoms, 1, *sizes])
        self._bounds = np.cumsum([self.atoms + 1, *sizes], dtype=np.int64)
        of_patches = sparse.csr_array((len(self.power), self.atoms + 1))
        words = sparse.hstack([of_patches, *(counts for counts, _ in vocabularies)], "csr", np.float64)
        words.sum_duplicates()
        self._words = words.indptr.astype(np.int64), words.indices.astype(np.int32), words.data

    @property
    def target(self) -> Target:
        observed = Observed(self.offsets, self.power, *self._codes, *self._words)
        prior = Prior(self._counts, self._bounds, float(self.gamma))
        return Target(observed, prior, float(self.alpha), self.settings.deepest)

    def draw_tree(self, rng: np.random.Generator) -> tuple[Table, np.ndarray]:
        """Draw the sticks, gamma and each node's parameters, given the paths and levels. Also returns the paths."""
        parent, paths = lay_out(self.places, self.keep_places)
        nodes = draw_nodes(parent, paths, self.keep_places, self.gamma, rng)
        log_left = nodes["log_rest"][1:][nodes["next"][1:] < 0].sum()
        self.gamma = self.settings.gamma or draw_concentration(self.settings.gamma_prior, len(nodes) - 1, log_left, rng)
        target = self.target
        seen = CollapsedTree(target, paths, self.levels).counts.seen

        def draw(part: slice) -> np.ndarray:
            draw_rows(nodes[part], seen[part], target.prior, rows := np.empty(seen[part].shape, np.float32))
            return rows

        return Table(nodes, by_rows(draw, len(nodes), _NODES, self.jobs)), paths

    def move_levels(self, rng: np.random.Generator) -> None:
        """Draw each picture's mix of levels, alpha, and each patch's level."""
        (table, paths), settings = self.draw_tree(rng), self.settings
        sticks = draw_mixes(self.offsets, self.levels, self.alpha, settings.deepest, rng)
        left = sticks[1][np.isfinite(sticks[1])]
        self.alpha = settings.alpha or draw_concentration(settings.alpha_prior, len(left), left.sum(), rng)
        target, key = self.target, int(rng.integers(2**63))

        def move(part: slice) -> np.ndarray:
            places = np.full((part.stop - part.start, settings.deepest + 1), -1, np.int32)
            move_levels(target, table, paths, sticks, key, part.start, self.levels, places)
            return places

        self._set_places(by_rows(move, len(paths), _PICTURES, self.jobs))

    def move_paths(self, rng: np.random.Generator) -> tuple[Table, np.ndarray, int]:
        """The printed move of each picture's path. Returns the tree, the paths in it, and how many of them changed."""
        table, paths = self.draw_tree(rng)
        key, before, done, size = int(rng.integers(2**63)), paths.copy(), 0, len(table.nodes)
        while done < len(paths):
            table = Table(*(np.concatenate([part, np.zeros_like(part)]) for part in table))
            done, size = retrospective.move_paths(self.target, table, size, paths, self.levels, key, done)
        self._set_places(np.where(paths >= 0, table.nodes["place"][paths], -1))
        return Table(table.nodes[:size], table.rows[:size]), paths, int((paths != before).any(axis=1).sum())

    def collapse(self) -> CollapsedTree:
        return CollapsedTree(self.target, lay_out(self.places)[1], self.levels)

    def move_collapsed(self, rng: np.random.Generator) -> tuple[int, int]:
        """Move whole nodes, then each path with its levels. Returns how many moves of each kind changed the tree."""
        tree, tries = self.collapse(), min(len(self.power), _MOST_NODE_MOVES)
        moves = NodeMoves(tree, rng, _PASSES * len(self.levels) / tries)
        accepted = sum(moves.any() for _ in range(tries)), move_pictures(tree, rng)
        self.levels = tree.counts.levels
        self._set_places(tree.counts.paths)  # which have no order among siblings
        return accepted

    def log_joint(self) -> float:
        """Of the paths, levels, codes in use, words, alpha and gamma, with children in no order."""
        total, settings = self.collapse().first_log_joint, self.settings
        for value, fixed, (shape, rate) in (
            (self.alpha, settings.alpha, settings.alpha_prior),
            (self.gamma, settings.gamma, settings.gamma_prior),
        ):
            total += 0.0 if fixed else (shape - 1.0) * math.log(value) - rate * value
        return total

    def _set_places(self, places: np.ndarray) -> None:
        self.places = np.ascontiguousarray(places[:, places.max(axis=0) >= 0], np.int64)


def draw_concentration(prior: tuple[float, float], sticks: int, log_left: float, rng: np.random.Generator) -> float:
    """The `c` of `sticks` Beta(1, c) draws, given the sum of the logs of one minus each."""
    return max(float(rng.standard_gamma(prior[0] + sticks)) / (prior[1] - log_left), 1e-100)
