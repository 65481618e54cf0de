"""One tree of groups from many draws.

A draw also has nodes that say nothing about which pictures belong together. The mix of levels has a long tail, so
there are deep nodes with a patch or two, and a node with varied patches becomes a chain of nodes. These are folded
into their parents. The last draw then gives the shape, since the atoms belong to it. Nodes have no names that last
from draw to draw, so a node of another draw counts as the one with which it shares most pictures.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pictree._records.shape import Shape

_LEAST_PATCHES = 0.1  # of its pictures' patches, a group holds this share at it or below
_MOST_PICTURES = 0.75  # an only child with this share of its parent's pictures is the same group


def occupied(parent: np.ndarray, paths: np.ndarray) -> tuple[Shape, np.ndarray]:
    """The tree without the nodes that no path passes through, in the same order, and the nodes that are kept."""
    kept = np.bincount(paths[paths >= 0], minlength=len(parent)) > 0
    return _only(parent, paths.max(axis=1), kept), np.flatnonzero(kept)


def homes_of(shape: Shape, offsets: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The node of each patch."""
    return shape.paths()[np.repeat(shape.leaf, np.diff(offsets)), levels]


def groups_of(shape: Shape, offsets: np.ndarray, levels: np.ndarray) -> tuple[Shape, np.ndarray]:
    """A draw with only the nodes that divide the pictures, and each patch's level in that tree."""
    parent, homes, sizes = shape.parent, homes_of(shape, offsets, levels), shape.sizes()
    held = shape.totals(np.bincount(homes, minlength=len(parent)))
    kept = held >= _LEAST_PATCHES * shape.totals(np.bincount(shape.leaf, np.diff(offsets), len(parent)))
    kept &= (sizes > 1) | (parent <= 0)
    for node, above in enumerate(parent.tolist()[1:], 1):
        kept[node] &= kept[above]
    only_child = np.bincount(parent[1:][kept[1:]], minlength=len(parent))[parent] == 1
    kept[1:] &= ~(only_child & (sizes >= _MOST_PICTURES * sizes[parent]))[1:]
    groups = _only(parent, shape.leaf, kept)
    return groups, groups.depths()[_nearest(parent, kept)[homes]].astype(np.uint8)


def consensus(draws: Sequence[Shape], others: Sequence[Shape] = ()) -> tuple[Shape, np.ndarray]:
    """Each picture goes to the node of the last draw where it ended most often in `draws`.

    Also returns the share of all draws in which it ended there, those of `others` chains included.
    """
    last = draws[-1]
    votes = np.stack([_matches(draw, last)[draw.leaf] for draw in (*reversed(draws), *others)])
    node, most = last.leaf.copy(), np.zeros(len(last.leaf), np.int64)
    for vote in votes[: len(draws)]:  # the latest first, so that it wins a tie
        agreeing = (votes[: len(draws)] == vote).sum(axis=0)
        node, most = np.where(agreeing > most, vote, node), np.maximum(agreeing, most)
    return occupied(last.parent, last.paths()[node])[0], (votes == node).mean(axis=0).astype(np.float32)


def count_usage(homes: np.ndarray, nodes: int, codes: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """How many of each node's patches use each atom, and how many patches it has."""
    atoms = codes.shape[1]
    uses = np.repeat(homes.astype(np.int64) * atoms, np.diff(codes.indptr)) + codes.indices
    return np.bincount(uses, minlength=nodes * atoms).reshape(nodes, atoms), np.bincount(homes, minlength=nodes)


def mean_usage(on: np.ndarray, patches: np.ndarray, prior: tuple[float, float]) -> np.ndarray:
    """(nodes, atoms) float32: the posterior mean of each usage probability, from `count_usage`."""
    return ((prior[0] + on) / (sum(prior) + patches[:, None])).astype(np.float32)


def _nearest(parent: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """For each node, the first kept one on the way up from it, by its number among the kept."""
    index = np.cumsum(kept) - 1
    for node in np.flatnonzero(~kept):
        index[node] = index[parent[node]]
    return index


def _only(parent: np.ndarray, leaf: np.ndarray, kept: np.ndarray) -> Shape:
    index = _nearest(parent, kept)
    return Shape(np.append(-1, index[parent[kept][1:]]), index[leaf])


def _membership(shape: Shape) -> sparse.csr_array:
    paths = shape.paths()[shape.leaf]
    pictures, levels = np.nonzero(paths >= 0)
    return sparse.csr_array((np.ones(len(pictures)), (paths[pictures, levels], pictures)))


def _matches(shape: Shape, reference: Shape) -> np.ndarray:
    """For each node, the node of `reference` with which it shares over half of their pictures, or else its parent's."""
    shared = (_membership(shape) @ _membership(reference).T).tocoo()
    shared.data /= shape.sizes()[shared.row] + reference.sizes()[shared.col] - shared.data
    best, alike = np.ravel(shared.argmax(axis=1)), shared.max(axis=1).toarray().ravel() > 0.5
    return best[alike][_nearest(shape.parent, alike)]
