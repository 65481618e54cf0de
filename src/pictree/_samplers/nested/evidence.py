"""What each picture shows at each level of its path, in the columns of a node's row, and its likelihood there."""

import math
from typing import NamedTuple

import numpy as np

from pictree._samplers.jit import kernel
from pictree._samplers.nested.table import Prior, Table


class Observed(NamedTuple):
    """What the tree is conditioned on."""

    offsets: np.ndarray  # (pictures + 1,) int64 into patches
    power: np.ndarray  # (pictures,) float64: on the likelihood of each patch
    code_starts: np.ndarray  # (patches + 1,) int64 into code_atoms
    code_atoms: np.ndarray  # int32
    word_starts: np.ndarray  # (pictures + 1,) int64 into the next two
    word_columns: np.ndarray  # int32, increasing for each picture
    word_counts: np.ndarray  # float64


class Evidence(NamedTuple):
    """A sparse row for each picture and level: uses of each atom, patches, and at the last level words."""

    starts: np.ndarray  # (pictures, levels + 1) int64 into the next two
    columns: np.ndarray  # int32, increasing in each row
    values: np.ndarray  # float64
    depth: np.ndarray  # (pictures,) int64


def gather(observed: Observed, levels: np.ndarray, paths: np.ndarray, atoms: int) -> Evidence:
    most = len(observed.code_atoms) + paths.size + len(observed.word_columns)
    starts = np.empty((len(paths), paths.shape[1] + 1), np.int64)
    evidence = Evidence(starts, np.empty(most, np.int32), np.empty(most), (paths >= 0).sum(axis=1, dtype=np.int64) - 1)
    _gather(observed, levels, np.zeros((paths.shape[1], atoms + 1), np.int32), evidence)
    return evidence


@kernel
def _gather(observed: Observed, levels: np.ndarray, counts: np.ndarray, evidence: Evidence) -> None:
    starts, columns, values, depth = evidence
    code_starts, code_atoms = observed.code_starts, observed.code_atoms
    filled = 0
    for picture in range(len(depth)):
        for patch in range(observed.offsets[picture], observed.offsets[picture + 1]):
            counts[levels[patch], -1] += 1
            for use in range(code_starts[patch], code_starts[patch + 1]):
                counts[levels[patch], code_atoms[use]] += 1
        for level in range(depth[picture] + 1):
            starts[picture, level] = filled
            for column in range(counts.shape[1]):
                if counts[level, column]:
                    columns[filled], values[filled] = column, observed.power[picture] * counts[level, column]
                    counts[level, column] = 0
                    filled += 1
        for word in range(observed.word_starts[picture], observed.word_starts[picture + 1]):
            columns[filled], values[filled] = observed.word_columns[word], observed.word_counts[word]
            filled += 1
        for level in range(depth[picture] + 1, starts.shape[1]):
            starts[picture, level] = filled


@kernel
def add_row(evidence: Evidence, picture: int, level: int, seen: np.ndarray) -> None:
    for entry in range(evidence.starts[picture, level], evidence.starts[picture, level + 1]):
        seen[evidence.columns[entry]] += evidence.values[entry]


@kernel
def add_up(evidence: Evidence, paths: np.ndarray, seen: np.ndarray) -> None:
    """Add each picture's evidence to `seen`, (nodes, columns), along its path."""
    for picture in range(len(paths)):
        for level in range(evidence.depth[picture] + 1):
            add_row(evidence, picture, level, seen[paths[picture, level]])


@kernel
def score_node(evidence: Evidence, picture: int, table: Table, node: int) -> float:
    """The log likelihood of what the picture shows at the node's depth, were its path to pass there."""
    level, total = table.nodes[node]["depth"], 0.0
    if level <= evidence.depth[picture]:
        for entry in range(evidence.starts[picture, level], evidence.starts[picture, level + 1]):
            total += evidence.values[entry] * table.rows[node, evidence.columns[entry]]
    return total


@kernel
def score_block(evidence: Evidence, first: int, by_column: np.ndarray, tiers: np.ndarray, own: np.ndarray) -> None:
    """`score_node` for the pictures from `first` on and all nodes, added to `own`, (pictures, nodes).

    `by_column` is the nodes' rows transposed, and the nodes of a depth run from its entry in `tiers` to the next.
    """
    starts, columns, values, depth = evidence
    for row in range(len(own)):
        picture = first + row
        for level in range(depth[picture] + 1):
            totals = own[row, tiers[level] : tiers[level + 1]]
            for entry in range(starts[picture, level], starts[picture, level + 1]):
                value, parameters = values[entry], by_column[columns[entry], tiers[level] : tiers[level + 1]]
                for node in range(len(totals)):
                    totals[node] += value * parameters[node]


@kernel
def predict_block(evidence: Evidence, first: int, prior: Prior, unborn: np.ndarray) -> None:
    """Set `unborn`, (pictures, levels + 1) and zero so far, to the prior predictive of all from each level down."""
    starts, columns, values, depth = evidence
    counts, bounds = prior.counts, prior.bounds
    atoms = bounds[0] - 1
    a, b = counts[0], counts[atoms]
    for row in range(len(unborn)):
        picture = first + row
        for level in range(depth[picture], -1, -1):
            entry, stop = starts[picture, level], starts[picture, level + 1]
            patches = 0.0
            for other in range(entry, stop):
                if columns[other] == atoms:
                    patches = values[other]
            total = math.lgamma(b + patches) - math.lgamma(a + b + patches) + math.lgamma(a + b) - math.lgamma(b)
            total *= atoms
            unused = math.lgamma(a) + math.lgamma(b + patches)
            while entry < stop and columns[entry] <= atoms:
                if columns[entry] < atoms:
                    total += math.lgamma(a + values[entry]) + math.lgamma(b + patches - values[entry]) - unused
                entry += 1
            for vocabulary in range(len(bounds) - 1):
                eta, words = counts[bounds[vocabulary]], 0.0
                while entry < stop and columns[entry] < bounds[vocabulary + 1]:
                    total += math.lgamma(eta + values[entry]) - math.lgamma(eta)
                    words += values[entry]
                    entry += 1
                weight = eta * (bounds[vocabulary + 1] - bounds[vocabulary])
                total += math.lgamma(weight) - math.lgamma(weight + words)
            unborn[row, level] = total + unborn[row, level + 1]
