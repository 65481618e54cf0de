"""The tree with its sticks, mixes, usage probabilities and word distributions integrated out.

What is left is each picture's path and each patch's level. Every move that changes them goes through `relocate`, which
works out the change in the log joint, so a move only has to say what it proposes and how likely the way back is.
"""

import math
from typing import NamedTuple

import numpy as np

from pictree._samplers.jit import int64, kernel

TOTALS = np.dtype(
    [
        ("parent", np.int64),
        ("depth", np.int64),
        ("through", np.int64),  # pictures at the node or below; a row with none is free
        ("onward", np.int64),  # those of them that go on to a child
        ("fit", np.float64),  # the log marginal likelihood of the node's patches and words
        ("stale", np.bool_),  # whether `fit` is out of date
    ],
    align=True,
)


class Observed(NamedTuple):
    """What the tree is conditioned on."""

    offsets: np.ndarray  # (pictures + 1,) int64 into patches
    power: np.ndarray  # (pictures,) float64: on the likelihood of each patch
    code_starts: np.ndarray  # (patches + 1,) int64 into code_atoms
    code_atoms: np.ndarray  # int32
    word_starts: np.ndarray  # (pictures + 1,) int64 into the next two
    word_columns: np.ndarray  # int32
    word_counts: np.ndarray  # float64


class Prior(NamedTuple):
    """A node has a column for each atom, one for its patches, and one for each word."""

    counts: np.ndarray  # (columns,) float64: Beta's first parameter for each atom, its second, Dirichlet's for words
    bounds: np.ndarray  # (vocabularies + 1,) int64: the columns of each vocabulary; the first is atoms + 1
    gamma: float


class Target(NamedTuple):
    """All that the moves hold fixed."""

    observed: Observed
    prior: Prior
    alpha: float
    deepest: int


class Counts(NamedTuple):
    paths: np.ndarray  # (pictures, any width) int64 rows of `nodes`, root first, padded with -1
    levels: np.ndarray  # (patches,) uint8
    nodes: np.ndarray  # (capacity,) TOTALS
    seen: np.ndarray  # (capacity, columns) float64: uses of each atom, patches, words


class Change(NamedTuple):
    """New paths for some pictures, and new levels for all their patches in order."""

    pictures: np.ndarray
    paths: np.ndarray
    levels: np.ndarray


@kernel
def log_marginal(seen: np.ndarray, prior: Prior) -> float:
    """Beta-Bernoulli for each atom, and Dirichlet-multinomial for each vocabulary."""
    atoms = prior.bounds[0] - 1
    a, b, patches = prior.counts[0], prior.counts[atoms], seen[atoms]
    total = atoms * (math.lgamma(b + patches) - math.lgamma(a + b + patches) + math.lgamma(a + b) - math.lgamma(b))
    unused = math.lgamma(a) + math.lgamma(b + patches)
    for atom in range(atoms):
        if seen[atom] != 0.0:
            total += math.lgamma(a + seen[atom]) + math.lgamma(b + patches - seen[atom]) - unused
    for vocabulary in range(len(prior.bounds) - 1):
        first, stop = prior.bounds[vocabulary], prior.bounds[vocabulary + 1]
        eta, words = prior.counts[first], 0.0
        for word in range(first, stop):
            if seen[word] != 0.0:
                total += math.lgamma(eta + seen[word]) - math.lgamma(eta)
                words += seen[word]
        total += math.lgamma(eta * (stop - first)) - math.lgamma(eta * (stop - first) + words)
    return total


@kernel
def _count_picture(target: Target, counts: Counts, picture: int, sign: int, at_level: np.ndarray) -> float:
    """Add the picture's path and words to the counts, or take them out. Returns the change in the log prior."""
    observed, nodes, path = target.observed, counts.nodes, counts.paths[picture]
    alpha, gamma = target.alpha, target.prior.gamma
    below, total, level = observed.offsets[picture + 1] - observed.offsets[picture], 0.0, 0
    for patch in range(observed.offsets[picture], observed.offsets[picture + 1]):
        at_level[counts.levels[patch]] += 1
    while below > 0:
        node, here = nodes[path[level]], at_level[level]
        below -= here
        at_level[level] = 0
        if level < target.deepest:
            total += math.lgamma(1.0 + here) + math.lgamma(alpha + below) - math.lgamma(1.0 + here + alpha + below)
            total += math.log(alpha)
        if level > 0:
            above = nodes[path[level - 1]]
            others, onward = node["through"] + min(sign, 0), above["onward"] + min(sign, 0)
            total += math.log((others if others > 0 else gamma) / (onward + gamma))
            above["onward"] += sign
            node["parent"], node["depth"] = path[level - 1], level
        node["through"] += sign
        level += 1
    for word in range(observed.word_starts[picture], observed.word_starts[picture + 1]):
        counts.seen[path[level - 1], observed.word_columns[word]] += sign * observed.word_counts[word]
        nodes[path[level - 1]]["stale"] = True
    return sign * total


@kernel
def relocate(target: Target, counts: Counts, change: Change) -> float:
    """Exchange the state with `change`, so that a second call undoes the first. Returns the rise in the log joint.

    A picture that has no path yet is only added.
    """
    observed, nodes, seen = target.observed, counts.nodes, counts.seen
    at_level, atoms = np.zeros(counts.paths.shape[1], np.int64), target.prior.bounds[0] - 1
    gain, entry = 0.0, 0
    for row, picture in enumerate(change.pictures):
        old, new, power = counts.paths[picture], change.paths[row], observed.power[picture]
        if old[0] >= 0:
            gain += _count_picture(target, counts, picture, int64(-1), at_level)
        for patch in range(observed.offsets[picture], observed.offsets[picture + 1]):
            left, joined = old[counts.levels[patch]], new[change.levels[entry]]
            counts.levels[patch], change.levels[entry] = change.levels[entry], counts.levels[patch]
            entry += 1
            if left != joined:
                for node, weight in ((left, -power), (joined, power)):
                    if node >= 0:
                        nodes[node]["stale"] = True
                        seen[node, atoms] += weight
                        for use in range(observed.code_starts[patch], observed.code_starts[patch + 1]):
                            seen[node, observed.code_atoms[use]] += weight
        for level in range(len(old)):
            old[level], new[level] = new[level], old[level]
        gain += _count_picture(target, counts, picture, int64(1), at_level)
    for node in range(len(nodes)):
        if nodes[node]["stale"]:
            fit = log_marginal(seen[node], target.prior)
            gain += fit - nodes[node]["fit"]
            nodes[node]["fit"], nodes[node]["stale"] = fit, False
    return gain


class CollapsedTree:
    """`paths` numbers the nodes from 0, the root, and ends at each picture's deepest patch. `levels` is copied."""

    def __init__(self, target: Target, paths: np.ndarray, levels: np.ndarray) -> None:
        self.target, size = target, paths.max() + 1
        nodes, seen = np.zeros(size, TOTALS), np.zeros((size, len(target.prior.counts)))
        self.counts = Counts(np.full_like(paths, -1), np.zeros_like(levels), nodes, seen)
        # Of these paths and levels, the codes in use and the words, given alpha and gamma.
        self.first_log_joint = self.apply(Change(np.arange(len(paths)), paths.copy(), levels.copy()))

    def apply(self, change: Change) -> float:
        return relocate(self.target, self.counts, change)

    def living(self) -> np.ndarray:
        """The nodes that hold a picture, the root first."""
        return np.flatnonzero(self.counts.nodes["through"])

    def children(self, node: int) -> np.ndarray:
        living = self.living()[1:]
        return living[self.counts.nodes["parent"][living] == node]

    def members(self, node: int) -> np.ndarray:
        return np.flatnonzero(self.counts.paths[:, self.counts.nodes["depth"][node]] == node)

    def patches_of(self, pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The patches of `pictures`, and the place of each one's picture among them."""
        offsets = self.target.observed.offsets
        sizes = offsets[pictures + 1] - offsets[pictures]
        owner = np.repeat(np.arange(len(pictures)), sizes)
        return np.arange(len(owner)) + (offsets[pictures + 1] - np.cumsum(sizes))[owner], owner

    def free_node(self) -> int:
        _, _, nodes, seen = self.counts
        if nodes["through"].all():
            nodes, seen = (np.concatenate([part, np.zeros_like(part)], dtype=part.dtype) for part in (nodes, seen))
            self.counts = self.counts._replace(nodes=nodes, seen=seen)
        return int(nodes["through"].argmin())

    def widen(self, width: int) -> None:
        """Make room for paths of `width` nodes."""
        paths = self.counts.paths
        if width > paths.shape[1]:
            padding = np.full((len(paths), width - paths.shape[1]), -1)
            self.counts = self.counts._replace(paths=np.hstack([paths, padding]))

    def make_room_below(self) -> None:
        """Leave every path room for one more node."""
        if self.counts.paths[:, -1].max() >= 0:
            self.widen(self.counts.paths.shape[1] + 1)
