"""How sure it is that a picture belongs to its subject."""

import numpy as np

from pictree._core.threads import by_rows
from pictree._records.tree import Tree

_SHARPNESS = 5.0  # the odds of two subjects are the inverse ratio of their squared distances, to this power


def subject_chances(
    tree: Tree, vectors: np.ndarray, neighbours: np.ndarray, node: np.ndarray, fitted: bool, jobs: int = 1
) -> np.ndarray:
    """For pictures that end at `node` and have the tree's pictures `neighbours`, with -1 for none.

    A picture is first moved half way towards its neighbours, which takes out much of what is peculiar to it. If the
    pictures are `fitted` ones, each is left out of the centre of its own subject.
    """
    known = tree.geometry
    ends = np.bincount(tree.pictures.node[known.distinct], minlength=len(tree.parent))
    rows, subject = np.unique(tree.subjects(), return_inverse=True)
    sizes = np.bincount(subject, ends)
    centres = np.zeros((len(rows), vectors.shape[1]))
    np.add.at(centres, subject, known.node_centres * ends[:, None])
    centres /= np.maximum(sizes, 1)[:, None]
    lengths = np.where(sizes > 0, np.square(centres).sum(axis=1), np.inf)

    def chances(part: slice) -> np.ndarray:
        own, itself = subject[node[part]], vectors[part].astype(np.float64)
        weights = (neighbours[part] >= 0) / np.arange(1, neighbours.shape[1] + 1, dtype=np.float32)
        around = (weights[:, None] @ known.vectors[neighbours[part]].astype(np.float32))[:, 0]
        points = (itself + (around + 1e-9 * itself) / (weights.sum(axis=1, keepdims=True) + 1e-9)) / 2
        squares = np.square(points).sum(axis=1)[:, None] - 2 * points @ centres.T + lengths
        home = centres[own] + fitted * (centres[own] - itself) / np.maximum(sizes[own] - 1, 1)[:, None]
        to_home = np.square(points - home).sum(axis=1) + 1e-9
        squares[np.arange(len(own)), own] = np.inf
        return 1 / (1 + ((to_home[:, None] / np.maximum(squares, 1e-9)) ** _SHARPNESS).sum(axis=1))

    return by_rows(chances, len(node), 256, jobs).astype(np.float32)
