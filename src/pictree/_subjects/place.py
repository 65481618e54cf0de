"""Put pictures in a fitted tree, which stays as it is.

A picture goes to one of its neighbours' nodes: the likelier the nearer the node's centre, and the more of its
neighbours end there. The two weights are those that best predict where each fitted picture is from all the others.
"""

from dataclasses import dataclass

import numpy as np

from pictree._core.run import Run
from pictree._core.space import spread_rows
from pictree._core.threads import by_rows
from pictree._records.copies import originals_of
from pictree._records.tree import Geometry, Placement, Tree
from pictree._subjects.metric import NEIGHBOURS, measure, neighbours_of
from pictree._subjects.probability import subject_chances

_NEAREST = 4
_BLOCK = 256


def shown_neighbours(indices: np.ndarray) -> np.ndarray:
    """The first `NEIGHBOURS` columns, padded with -1."""
    shown = np.full((len(indices), NEIGHBOURS), -1, np.int32)
    shown[:, : indices.shape[1]] = indices[:, :NEIGHBOURS]
    return shown


def spacing_of(squares: np.ndarray) -> np.ndarray:
    return squares[:, :_NEAREST].mean(axis=1, dtype=np.float32) if squares.size else np.zeros(len(squares), np.float32)


def typicality(vectors: np.ndarray, centres: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """1 at the centre of the node, and a half at the usual distance between neighbours."""
    usual = max(float(np.median(spacing)), 1e-12)
    return (usual / (usual + np.square(vectors - centres).sum(axis=1))).astype(np.float32)


def is_outlier(own: np.ndarray, neighbours: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Whether a picture is far from its `neighbours`, both for the collection and for that part of it."""
    if len(spacing) < 2 * _NEAREST:
        return np.zeros(len(own), bool)
    middle, upper = np.quantile(spacing, [0.5, 0.75])
    # The fewer the dimensions, the more the distances to neighbours vary by chance.
    times = max(1.4, ((upper + 1e-12) / (middle + 1e-12)) ** 3)
    return (own > upper + 1.5 * (upper - middle)) & (own > times * spacing[neighbours].mean(axis=1) + 1e-9)


def learn_weights(vectors: np.ndarray, neighbours: np.ndarray, node: np.ndarray, centres: np.ndarray) -> np.ndarray:
    sample = spread_rows(len(vectors), 1000)
    candidates = node[neighbours[sample, :NEIGHBOURS]]
    own = candidates == node[sample, None]
    if not own.any():
        return np.ones(2)
    distances, votes = _clues_left_out(vectors[sample], candidates, own, centres, np.bincount(node))
    found = own.any(axis=1)
    distances, votes, own = distances[found], votes[found], own[found]
    usual = max(float(np.median(distances)), 1e-12)
    tried = [np.array([near / usual, voted]) for near in (1, 2, 4, 8, 16, 32) for voted in (0.5, 1, 2, 4)]
    return max(tried, key=lambda weights: np.log((_chances(distances, votes, weights) * own).max(axis=1) + 1e-3).sum())


def left_out_probabilities(
    tree: Tree, vectors: np.ndarray, neighbours: np.ndarray, node: np.ndarray, jobs: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """For some of the tree's own pictures, the chances of their `node` and of its subject, were they left out of it."""
    known, subjects, neighbours = tree.geometry, tree.subjects(), neighbours[:, :NEIGHBOURS]
    sizes = np.bincount(tree.pictures.node[known.distinct], minlength=len(tree.parent))

    def within_subject(part: slice) -> np.ndarray:
        candidates = tree.pictures.node[neighbours[part]]
        clues = _clues_left_out(vectors[part], candidates, candidates == node[part, None], known.node_centres, sizes)
        return _within_subject(_chances(*clues, known.weights), candidates, node[part], subjects).astype(np.float32)

    within = by_rows(within_subject, len(node), _BLOCK, jobs) if neighbours.size else np.float32(1)
    of_subject = subject_chances(tree, vectors, neighbours, node, fitted=True, jobs=jobs)
    return within * of_subject, of_subject


def _within_subject(chances: np.ndarray, candidates: np.ndarray, node: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """The chance of each picture's `node`, given its subject."""
    own = (chances * (candidates == node[:, None])).sum(axis=1)
    rivals = (chances * ((subjects[candidates] == subjects[node, None]) & (candidates != node[:, None]))).sum(axis=1)
    return np.maximum((own + 1e-12) / (own + rivals + 1e-12), 0.01)


def _clues_left_out(
    vectors: np.ndarray, candidates: np.ndarray, own: np.ndarray, centres: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`_clues` for fitted pictures, each taken out of the centre of its `own` node."""
    distances, votes = _clues(vectors, candidates, centres)
    return distances * np.where(own, sizes[candidates] / np.maximum(sizes[candidates] - 1, 1), 1) ** 2, votes


def _clues(vectors: np.ndarray, candidates: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate node, its squared distance and its votes; 0 votes where it has been listed before."""
    offsets = centres[candidates]
    offsets -= vectors[:, None]
    distances = np.einsum("ijk,ijk->ij", offsets, offsets)
    same = candidates[:, :, None] == candidates[:, None]
    votes = same @ (1 / np.arange(1, candidates.shape[1] + 1))
    return distances, np.where(np.tril(same, -1).any(axis=2), 0.0, votes)


def _chances(distances: np.ndarray, votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        logs = weights[1] * np.log(votes) - weights[0] * distances
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)


def likeliest(
    vectors: np.ndarray, candidates: np.ndarray, centres: np.ndarray, weights: np.ndarray, jobs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Of each row's `candidates`, which are the nodes of its neighbours, the likeliest, and the chance of each."""
    chances = by_rows(
        lambda part: _chances(*_clues(vectors[part], candidates[part], centres), weights), len(vectors), _BLOCK, jobs
    )
    return candidates[np.arange(len(vectors)), chances.argmax(axis=1)], chances


@dataclass(frozen=True)
class Measured:
    """New pictures beside the fitted ones."""

    vectors: np.ndarray
    neighbours: np.ndarray  # fitted pictures, nearest first
    squares: np.ndarray
    copy_of: np.ndarray  # the fitted picture with the same descriptor, or -1


def measure_new(known: Geometry, fitted_descriptors: np.ndarray, descriptors: np.ndarray, run: Run) -> Measured:
    descriptors = descriptors.astype(fitted_descriptors.dtype, copy=False)
    vectors = measure(known.space, descriptors)
    found, squares = neighbours_of(known.vectors[known.distinct].astype(np.float32), NEIGHBOURS, run.jobs, vectors)
    neighbours = known.distinct[found]
    # Not from the neighbours: an approximate search may miss a copy, and the metric may not tell near copies apart.
    return Measured(vectors, neighbours, squares, originals_of(descriptors, fitted_descriptors))


def assign(tree: Tree, seen: Measured) -> Placement:
    known, candidates = tree.geometry, tree.pictures.node[seen.neighbours]
    node, chances = likeliest(seen.vectors, candidates, known.node_centres, known.weights, 1)
    probability = _within_subject(chances, candidates, node, tree.subjects()).astype(np.float32)
    of_subject = subject_chances(tree, seen.vectors, seen.neighbours, node, fitted=False)
    placed = Placement(
        node,
        probability * of_subject,
        typicality(seen.vectors, known.node_centres[node], known.spacing),
        is_outlier(spacing_of(seen.squares), seen.neighbours, known.spacing),
        of_subject,
    )
    copies = seen.copy_of >= 0
    for name, column in vars(placed).items():
        column[copies] = getattr(tree.pictures, name)[seen.copy_of[copies]]
    return placed


def place(tree: Tree, fitted_descriptors: np.ndarray, descriptors: np.ndarray, run: Run) -> Placement:
    """Where pictures belong. One that was fitted gets its fitted place."""
    return assign(tree, measure_new(tree.geometry, fitted_descriptors, descriptors, run))
