"""The chance that a picture is of the kind that its subject stands for.

It is a logistic function of five clues, none of which needs labels. Their weights were fitted once, to collections
whose kinds are known. `python -m benchmarks subjects` fits them again, and tries them on each collection left out.
"""

import numpy as np

from pictree._core.space import spread_rows
from pictree._core.threads import by_rows
from pictree._records.tree import Tree

WEIGHTS = np.array([1.94, -1.45, 0.99, 11.1, -1.66, -5.51])  # of the clues, and then a constant
_AROUND = 8  # neighbours
_MOST_RIVALS = 80  # more subjects than this make no one of them harder to tell from the rest


def subject_chances(
    tree: Tree, vectors: np.ndarray, neighbours: np.ndarray, node: np.ndarray, fitted: bool, jobs: int = 1
) -> np.ndarray:
    """For pictures that end at `node` and have the tree's pictures `neighbours`, with -1 for none.

    If the pictures are `fitted` ones, each is left out of the centre of its own subject.
    """
    if np.ptp(tree.subjects()[tree.pictures.node]) == 0:
        return np.ones(len(node), np.float32)
    log_odds = clues(tree, vectors, neighbours, node, fitted, jobs) @ WEIGHTS[:-1] + WEIGHTS[-1]
    return (1 / (1 + np.exp(-log_odds))).astype(np.float32)


def clues(
    tree: Tree, vectors: np.ndarray, neighbours: np.ndarray, node: np.ndarray, fitted: bool, jobs: int = 1
) -> np.ndarray:
    """(pictures, 5), in a tree of two subjects or more.

    1. How much nearer the picture is to its subject than to the next two, so that one twin subject counts for little.
    2. How wide the subject is beside the distance between its neighbours, since a wide one mixes kinds.
    3. The share of the subject that the picture's leaf holds.
    4. The share of the collection's neighbours that are in one subject, which says how clear its kinds are.
    5. The number of subjects.
    """
    known = tree.geometry
    ends = tree.pictures.node[known.distinct]
    subject = np.unique(tree.subjects(), return_inverse=True)[1]
    counts, sizes = np.bincount(ends, minlength=len(subject)), np.bincount(subject[ends], minlength=subject.max() + 1)
    centres = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(centres, subject, known.node_centres * counts[:, None])
    centres = (centres / np.maximum(sizes, 1)[:, None]).astype(np.float32)
    lengths = np.where(sizes > 0, np.square(centres).sum(axis=1), np.inf)

    def margins(part: slice) -> np.ndarray:
        own, itself = subject[node[part]], vectors[part]
        # Half way towards its neighbours, a picture has lost much of what is peculiar to it.
        weights = _by_rank(neighbours[part, :_AROUND])
        around = (weights[:, None] @ known.vectors[neighbours[part, :_AROUND]].astype(np.float32))[:, 0]
        points = itself + (around - itself * weights.sum(axis=1, keepdims=True)) / 2
        squares = np.square(points).sum(axis=1)[:, None] - 2 * points @ centres.T + lengths
        home = centres[own] + fitted * (centres[own] - itself) / np.maximum(sizes[own] - 1, 1)[:, None]
        squares[np.arange(len(own)), own] = np.inf
        rivals = np.partition(squares, 1, axis=1)[:, :2]
        ratios = np.maximum(rivals, 1e-9) / (np.square(points - home).sum(axis=1, keepdims=True) + 1e-9)
        return np.clip(np.log(np.where(np.isfinite(ratios), ratios, ratios[:, :1])), -1, 3).mean(axis=1)

    def from_centre(part: slice) -> np.ndarray:
        return np.square(known.vectors[known.distinct[part]] - centres[subject[ends[part]]]).sum(axis=1)

    variance = np.bincount(subject[ends], by_rows(from_centre, len(ends), 1024, jobs), len(sizes))
    spacing = np.bincount(subject[ends], known.spacing[known.distinct], len(sizes))
    width = np.log(np.maximum(variance * sizes / np.maximum(sizes - 1, 1) / (spacing + 1e-9), 0.5))

    sample = known.distinct[spread_rows(len(ends), 20_000)]
    agrees = subject[tree.pictures.node[tree.neighbours[sample]]] == subject[tree.pictures.node[sample], None]
    clearness = (agrees * _by_rank(tree.neighbours[sample])).sum(axis=1).mean()

    found = [
        by_rows(margins, len(node), 256, jobs),
        width[subject[node]],
        counts[node] / np.maximum(sizes[subject[node]], 1),
        clearness,
        np.log(min(int(np.count_nonzero(sizes)), _MOST_RIVALS)),
    ]
    return np.column_stack(np.broadcast_arrays(*found))


def _by_rank(neighbours: np.ndarray) -> np.ndarray:
    """Weights that fall with a neighbour's rank, and add up to 1 where there is any."""
    weights = (neighbours >= 0) / np.arange(1, neighbours.shape[1] + 1, dtype=np.float32)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-9))
