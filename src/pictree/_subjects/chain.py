"""The default sampler: the tree given the codes, which `code_block` draws given the tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pictree._core.space import spread_rows, unit_rows
from pictree._records.constraints import Constraints
from pictree._records.shape import Shape
from pictree._samplers.streams import generator
from pictree._subjects import channels
from pictree._subjects.code_block import CodeBlock
from pictree._subjects.metric import smooth
from pictree._subjects.observed import Observed
from pictree._subjects.settings import DETAILS, USUAL_DEPTH, TreeSettings
from pictree._subjects.shape import constrained
from pictree._subjects.shape.levels import drop_weak_levels
from pictree._subjects.shape.moves import MOVES
from pictree._subjects.shape.sampler import ShapeSampler, first_scales
from pictree._subjects.shape.start import k_means_start, ward_start
from pictree._subjects.shape.summary import summarise
from pictree._subjects.shape.target import Evidence, Rules
from pictree._subjects.stability import stability_of
from pictree._subjects.subjects import choose_subjects

MOST_CHILDREN = 12
CHANNELS = 3
_SWEEPS = 3, 9  # the fewest and the most, by default
_SWEEP_WORK = 90_000  # pictures times sweeps; the moves gain the less over their start, the more pictures there are
_WORK = 6000  # pictures times rounds, in a sweep
_CODE_EVERY = 3  # sweeps; the codes cost several times what the tree's moves do, and change the tree little


@dataclass(frozen=True)
class Summary:
    """The tree to show."""

    shape: Shape
    is_subject: np.ndarray
    stability: np.ndarray
    kept: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # each kept node's row, or -1


class TreeChain:
    """A `driver.Chain`. Without `codes`, the tree rests on descriptors and words alone."""

    def __init__(
        self,
        observed: Observed,
        codes: CodeBlock | None,
        settings: TreeSettings,
        seed: int,
        constraints: Constraints | None = None,
    ) -> None:
        self.observed, self.codes, self.settings, self.seed = observed, codes, settings, seed
        self.constraints = constraints
        self._axes = channels.usage_axes(codes.counts.roots()) if codes else np.zeros((0, 0))
        self._evidence: Evidence | None = None  # while the codes stay the same
        usual = int(np.clip(_SWEEP_WORK // len(observed.vectors), *_SWEEPS))
        self.sweeps = usual if settings.n_sweeps is None else settings.n_sweeps
        self.burn_in = (self.sweeps + 2) // 6
        self._set_depth(settings.max_depth or USUAL_DEPTH)
        if constraints:
            self._homes = constrained.spread_pins(constraints, observed.graph)

    def _set_depth(self, depth: int) -> None:
        self.rules = Rules(first_scales(depth, CHANNELS), depth, MOST_CHILDREN, DETAILS[self.settings.detail].min_leaf)

    def start(self) -> None:
        rng = generator(self.seed, "tree start")
        vectors = unit_rows(smooth(self._joined(self._channels()), self.observed.linked, 4))
        if self.constraints:
            self.shape = constrained.constrained_start(vectors, self.constraints, self._homes, self.rules, rng)
            self._set_depth(max(self.rules.max_depth, int(self.shape.depths().max())))
        else:
            self.shape = (ward_start if self.settings.start == "graph" else k_means_start)(vectors, self.rules, rng)

    def step(self, sweep: int) -> dict[str, float]:
        rng = generator(self.seed, "tree", sweep)
        shapes = self._shape_sampler()
        if sweep == 0:
            shapes = self._settled(shapes, rng)
        accepted = self._run(shapes, self._rounds, rng)
        self.shape = shapes.shape
        if self.codes and sweep % _CODE_EVERY == 0:
            self.codes.begin(sweep, self.shape, generator(self.seed, "usage", sweep))
            self._evidence = None
        return {
            **(self.codes.counts.trace if self.codes else {}),
            "nodes": len(self.shape.parent),
            "tree_log_target": shapes.score,
            "moved": accepted[0] / len(self.shape.leaf),
            "node_moves": accepted[1:].sum(),
        }

    def state(self) -> dict[str, np.ndarray]:
        state = {"parent": self.shape.parent, "leaf": self.shape.leaf, "scales": self.rules.scales.copy()}
        return state | (self.codes.state() if self.codes else {})

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.shape = Shape(np.array(state["parent"]), np.array(state["leaf"]))
        self._set_depth(len(state["scales"]) - CHANNELS - 1)
        self.rules.scales[:] = state["scales"]
        if self.codes:
            self.codes.restore(state)

    def summary(self, jobs: int) -> Summary:
        shape, points, kept = self.shape, self._joined(self._channels(smoothed=False)), np.zeros(0, np.int64)
        if self.sweeps:
            rng = generator(self.seed, "tree summary")
            shape = summarise(
                self._shape_sampler(), points, self.observed, self.settings, self._zones, self._rounds, rng
            )
        required = None
        if self.constraints:
            shape, kept = constrained.with_own_rows(shape, constrained.kept_rows(shape, self.constraints, self._homes))
            if self.constraints.is_subject is not None:
                required = kept[self.constraints.is_subject & (kept >= 0)]
        resolution = DETAILS[self.settings.detail].resolution
        is_subject = choose_subjects(shape, self.observed.vectors, self.observed.graph, resolution, required)
        points /= np.sqrt(np.square(points[spread_rows(len(points), 1000)]).sum(axis=1).mean()) or 1
        return Summary(shape, is_subject, stability_of(shape, points, self.seed, jobs), kept)

    def _zones(self, shape: Shape) -> np.ndarray:
        if not self.constraints:
            return np.zeros(len(shape.leaf), np.int64)
        return constrained.zones_of(shape, constrained.kept_rows(shape, self.constraints, self._homes))

    @cached_property
    def _rounds(self) -> int:
        """A small collection has few moves to a round, so it gets more rounds."""
        return int(np.clip(round(_WORK / len(self.shape.leaf)), 1, 12))

    def _run(self, shapes: ShapeSampler, rounds: int, rng: np.random.Generator) -> np.ndarray:
        """Returns how many moves of each kind were accepted."""
        accepted = np.zeros(len(MOVES), np.int64)
        for done in range(rounds):
            if done % 3 == 0:
                shapes.move_scales(rng)
            accepted += shapes.round(rng, self.settings.node_moves)
        return accepted

    def _settled(self, shapes: ShapeSampler, rng: np.random.Generator) -> ShapeSampler:
        """Burn in on the first codes. It is cheap, and they have not yet adapted to the start's nodes."""
        shapes.climb_scales()
        for stretch in (2, 1):
            self._run(shapes, stretch * self._rounds, rng)
            if self.settings.node_moves:
                shapes = drop_weak_levels(shapes)
        self.rules = shapes.rules
        return shapes

    def _channels(self, smoothed: bool = True) -> list[channels.Channel]:
        found = self.observed.channels(smoothed)
        if self.codes and self.settings.patch_count != 0:
            roots, patches = self.codes.counts.roots(), self.codes.counts.patches.sum(axis=1)
            noise = DETAILS[self.settings.detail].noise
            found.append(channels.usage_channel(roots, self._axes, patches, self.settings.patch_count, noise))
        return found or [channels.blank_channel(len(self.observed.vectors))]

    @staticmethod
    def _joined(found: list[channels.Channel]) -> np.ndarray:
        return np.concatenate([channel.scaled() for channel in found], axis=1)

    def _shape_sampler(self) -> ShapeSampler:
        evidence = self._evidence = self._evidence or channels.evidence_of(self._channels(), self.observed.linked)
        if self.constraints:
            kept = np.column_stack([self.constraints.parent, self.constraints.shape.sizes()]).astype(np.int64)
            evidence = evidence._replace(pinned=self.constraints.pinned.astype(np.int64), kept=kept)
        return ShapeSampler(self.shape, evidence, self.rules)
