"""The first paths and levels."""

import warnings

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.threads import serial_blas
from pictree._records.shape import Shape

_ROOT_CHILDREN = 4
_LEAF_PICTURES = 10  # about what the posterior favours on real patches
_DEEPEST_START = 8  # each picture is scored at every node, so the nodes must not keep growing with the pictures


def usual_depth(pictures: int) -> int:
    """The deepest start whose leaves hold enough pictures on average, but at least 1."""
    return min(max((pictures // (_ROOT_CHILDREN * _LEAF_PICTURES)).bit_length(), 1), _DEEPEST_START)


def nested_k_means(
    descriptors: np.ndarray, depth: int, rng: np.random.Generator, branching: tuple[int, ...] = (4, 2)
) -> Shape:
    """Down to `depth`, with `branching` children a node at each level; its last number holds for all deeper ones.

    A node whose pictures are all alike is not split.
    """
    k_means = library("sklearn.cluster").KMeans
    parent, node = [-1], np.zeros(len(descriptors), np.int64)
    tier = [(0, np.arange(len(descriptors)))]
    with serial_blas(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # fewer distinct pictures than clusters
        for level in range(depth):
            above, tier = tier, []
            for split, members in above:
                clusters = min(branching[min(level, len(branching) - 1)], len(members))
                means = k_means(clusters, n_init=3, random_state=rng.integers(2**31), copy_x=False)
                labels = means.fit(descriptors[members].astype(np.float32, copy=False)).labels_
                if labels.min() == labels.max():
                    continue
                for label in np.unique(labels):
                    tier.append((len(parent), members[labels == label]))
                    node[tier[-1][1]] = len(parent)
                    parent.append(split)
    return Shape(np.array(parent), node)


def first_places(parent: np.ndarray, node: np.ndarray, deepest: int) -> np.ndarray:
    """A tree as `lay_out` takes it, cut at `deepest`. Larger children come first in the stick order."""
    later = np.arange(1, len(parent))
    if not len(parent) or parent[0] != -1 or not ((parent[1:] >= 0) & (parent[1:] < later)).all():
        raise PictreeError("In a starting tree, node 0 must be the root and each parent must come before its children.")
    if node.min() < 0 or node.max() >= len(parent):
        raise PictreeError("The starting tree puts a picture in a node that it does not have.")
    paths = Shape(parent, node).paths()[node, : deepest + 1]
    paths = paths[:, paths.max(axis=0) >= 0]
    sizes = np.bincount(paths[paths >= 0], minlength=len(parent))
    order = np.lexsort((-sizes, parent))
    place = np.empty(len(parent), np.int64)
    place[order] = np.arange(len(parent)) - np.searchsorted(parent[order], parent[order])
    return np.ascontiguousarray(np.where(paths >= 0, place[paths], -1))


def first_levels(places: np.ndarray, offsets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spread each picture's patches evenly along its path, at random, with one for certain at its end."""
    lengths, sizes = (places >= 0).sum(axis=1), np.diff(offsets)
    levels = rng.integers(np.repeat(lengths, sizes)).astype(np.uint8)
    levels[offsets[:-1] + rng.integers(sizes)] = lengths - 1
    return levels
