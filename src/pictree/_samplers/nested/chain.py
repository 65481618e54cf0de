"""The whole published sampler: the tree given the codes, then the codes and atoms given the tree."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pictree._core.patches import Patches
from pictree._core.run import Run
from pictree._records.shape import Shape
from pictree._samplers.dictionary.codes import uses
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.driver import named, unnamed
from pictree._samplers.nested import start
from pictree._samplers.nested.block import TreeBlock
from pictree._samplers.nested.draw import Draw, draw_variables
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.summary import groups_of
from pictree._samplers.nested.table import lay_out
from pictree._samplers.streams import generator

NEIGHBOUR_ETA = 0.05  # the Dirichlet weight of each neighbour word

# Annealing takes the first part of burn-in. In its own first part the paths stay, while the patches find their levels.
_ANNEALING, _SETTLING = 0.8, 0.2
_FIRST_PASSES = 8  # of the level move, before the first codes are sampled
_FIRST_ALPHA, _FIRST_GAMMA = 0.03, 2.0  # as multiples of their prior means: a shallow and wide tree
_OPENNESS = 0.1  # while annealing, a node uses each atom at least this often, as a share of the whole tree's use
_MANY_PATCHES = 40  # in a picture. With fewer, alpha is held less far down, or it would pull them all to the root


@dataclass(frozen=True)
class Problem:
    """What the published model is fitted to."""

    patches: Patches
    descriptors: np.ndarray | None = None  # a row a picture, only for the start
    neighbours: np.ndarray | None = None  # (pictures, any number), nearest first, for `n_neighbours`
    words: sparse.csr_array | None = None  # (pictures, vocabulary) counts
    first_tree: Shape | None = None  # replaces the usual start
    first_atoms: np.ndarray | None = None  # replace the dictionary's warm-up

    def vocabularies(self, n_neighbours: int, eta: float) -> list[tuple[sparse.csr_array, float]]:
        """The counts of each vocabulary, and the Dirichlet weight of one of its words."""
        found = [] if self.words is None else [(self.words, eta)]
        if self.neighbours is not None and (nearest := self.neighbours[:, :n_neighbours]).size:
            count, each = nearest.shape
            entries = np.ones(nearest.size, np.int32), nearest.ravel(), np.arange(count + 1) * each
            found.append((sparse.csr_array(entries, (count, count)), NEIGHBOUR_ETA))
        return found


class PublishedChain:
    """A `driver.Chain`, which goes on from an `earlier` state if there is one.

    It always keeps the groups of its draws. With `keep_draws` it keeps every variable of them as well, but the codes
    of the last alone.
    """

    def __init__(
        self,
        problem: Problem,
        settings: PublishedSettings,
        seed: int,
        run: Run,
        keep_draws: bool = False,
        earlier: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.problem, self.settings, self.keep_draws, self.earlier = problem, settings, keep_draws, earlier
        self.sampler = PatchSampler(problem.patches, settings, seed, run)
        self.tree = TreeBlock(problem.patches.offsets, settings, run.jobs)
        self.tree.observe_words(problem.vocabularies(settings.n_neighbours, settings.eta))
        self.groups: list[Shape] = []
        self.draws: list[Draw] = []

    def start(self) -> None:
        if self.earlier is not None:
            self.restore(self.earlier)
            self.groups = []
            return
        tree, rng = self.tree, generator(self.sampler.seed, "published start")
        self.sampler.start(self.problem.first_atoms)
        tree.places = start.first_places(self.problem.first_tree or self._usual_start(rng), self.settings.deepest)
        tree.levels = start.first_levels(tree.places, tree.offsets, rng)

    def step(self, sweep: int) -> dict[str, float]:
        tree, sampler = self.tree, self.sampler
        rng, progress = generator(sampler.seed, "published", sampler.sweeps_done), self._annealing(sweep)
        tree.settings = self._annealed(progress)
        tree.observe_codes(sampler.codes)
        for _ in range(_FIRST_PASSES if progress == 0.0 else 1):
            tree.move_levels(rng)
        node_moves = moved = 0
        if self.settings.moves == "printed":
            table, paths, moved = tree.move_paths(rng)
        else:
            if progress >= _SETTLING:
                node_moves, moved = tree.move_collapsed(rng)
            sampler.move_scales(rng)
            table, paths = tree.draw_tree(rng)

        homes = paths[np.repeat(np.arange(len(paths)), np.diff(tree.offsets)), tree.levels]
        logits = table.rows[:, : tree.atoms]
        row = sampler.sweep(logits if progress >= 1.0 else _open_to_all_atoms(logits, sampler.codes), homes)
        tree.settings = self.settings
        tree.observe_codes(sampler.codes)
        if sweep in self.settings.kept:
            self._record(sweep == self.settings.n_sweeps - 1)
        return row | {
            "log_joint": row["log_joint"] + tree.log_joint(),
            "nodes": len(np.unique(paths[paths >= 0])),
            "depth": paths.shape[1] - 1,
            "alpha": tree.alpha,
            "gamma": tree.gamma,
            "moved": moved / len(paths),
            "node_moves": node_moves,
        }

    def current_groups(self) -> tuple[Shape, np.ndarray]:
        """See `groups_of`."""
        parent, paths = lay_out(self.tree.places)
        return groups_of(Shape(parent, paths.max(axis=1)), self.tree.offsets, self.tree.levels)

    def state(self) -> dict[str, np.ndarray]:
        tree = self.tree
        return {
            **named("dictionary", self.sampler.state()),
            "places": tree.places.copy(),
            "levels": tree.levels.copy(),
            "concentrations": np.array([tree.alpha, tree.gamma]),
            "draw_parents": np.concatenate([np.zeros(0, np.int64), *(parent for parent, _ in self.groups)]),
            "draw_nodes": np.array([node for _, node in self.groups], np.int64),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        tree = self.tree
        self.sampler.restore(unnamed("dictionary", state))
        tree.places, tree.levels = np.array(state["places"], np.int64, order="C"), np.array(state["levels"], np.uint8)
        alpha, gamma = state["concentrations"].tolist()
        tree.alpha, tree.gamma = self.settings.alpha or alpha, self.settings.gamma or gamma
        parents = np.split(state["draw_parents"], np.flatnonzero(state["draw_parents"] < 0))[1:]
        self.groups = list(map(Shape, parents, state["draw_nodes"]))

    def _usual_start(self, rng: np.random.Generator) -> Shape:
        """Nested k-means for the printed moves, which cannot grow a tree, and a few broad groups for the others."""
        settings, patches, descriptors = self.settings, self.problem.patches, self.problem.descriptors
        if settings.moves == "mixing" and settings.start_depth is None and settings.start_branching is None:
            vectors = start.likeness_vectors(self.sampler.codes, patches.offsets, descriptors, self.sampler.run.jobs)
            return start.broad_groups(vectors, int(patches.offsets[-1]), rng)
        if descriptors is None:
            descriptors = np.stack([patches.read(row, row + 1).mean(axis=0) for row in range(len(self.tree.places))])
        depth = start.usual_depth(len(descriptors)) if settings.start_depth is None else settings.start_depth
        branching = settings.start_branching or start.PRINTED_BRANCHING
        return start.nested_k_means(start.embedded(descriptors), min(depth, settings.deepest), rng, branching)

    def _annealing(self, sweep: int) -> float:
        """How far the annealing has come. From 1 on, the chain's target is the posterior."""
        length = int(_ANNEALING * self.settings.n_skipped)
        wanted = self.settings.anneal and self.settings.moves == "mixing" and self.earlier is None
        return sweep / length if wanted and sweep < length else 1.0

    def _annealed(self, progress: float) -> PublishedSettings:
        if progress >= 1.0:
            return self.settings
        (alpha, gamma), left = self.settings.first_concentrations, 1.0 - progress**3
        pull = min(len(self.tree.levels) / len(self.tree.places) / _MANY_PATCHES, 1.0)
        return replace(self.settings, alpha=alpha * _FIRST_ALPHA ** (pull * left), gamma=gamma * _FIRST_GAMMA**left)

    def _record(self, last: bool) -> None:
        self.groups.append(self.current_groups()[0])
        if self.keep_draws:
            rng, words = generator(self.sampler.seed, "published draw", self.sampler.sweeps_done), self.problem.words
            self.draws.append(
                draw_variables(self.tree, self.sampler, 0 if words is None else words.shape[1], last, rng)
            )


def _open_to_all_atoms(logits: np.ndarray, codes: sparse.csr_array) -> np.ndarray:
    """A node's chance of an atom that it has not used is all but 0, so it would keep those of its start for ever."""
    usage = (uses(codes) + 1) / codes.shape[0]
    return np.maximum(logits, np.log(_OPENNESS * usage))
