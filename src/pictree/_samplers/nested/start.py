"""The first paths and levels."""

import warnings

import numpy as np
from scipy import sparse

from pictree._core.libraries import library
from pictree._core.neighbours import nearest
from pictree._core.space import Space, unit_rows
from pictree._core.threads import serial_blas
from pictree._records.shape import Shape

PRINTED_BRANCHING = 4, 2
_LEAF_PICTURES = 10  # about what the posterior favours on real patches
_DEEPEST_START = 8  # each picture is scored at every node, so the nodes must not keep growing with the pictures
_NEIGHBOURS, _SMOOTHING_STEPS = 10, 4


def embedded(descriptors: np.ndarray) -> np.ndarray:
    return Space.learn(descriptors).embed(descriptors)


def likeness_vectors(
    codes: sparse.csr_array, offsets: np.ndarray, descriptors: np.ndarray | None, jobs: int
) -> np.ndarray:
    """Unit rows that are near where two pictures use the same atoms and, if there are any, have like descriptors.

    Each is averaged with its neighbours, which draws a kind together even where it is far from round.
    """
    count = len(offsets) - 1
    owners = sparse.csr_array((np.ones(offsets[-1], np.float32), np.arange(offsets[-1]), offsets))
    views = np.sqrt((owners @ codes).toarray()), descriptors
    vectors = unit_rows(np.hstack([embedded(view) for view in views if view is not None]))
    others = np.column_stack([np.arange(count), nearest(vectors, min(_NEIGHBOURS, count // 6), jobs)[0]])
    links = sparse.csr_array((np.ones(others.size, np.float32), others.ravel(), np.arange(count + 1) * others.shape[1]))
    for _ in range(_SMOOTHING_STEPS):
        vectors = unit_rows((links + links.T) @ vectors)
    return vectors


def broad_groups(vectors: np.ndarray, patches: int, rng: np.random.Generator) -> Shape:
    """One level, of fewer nodes than the `patches` can support.

    The chain readily splits a node and deepens the tree, but seldom does the reverse.
    """
    return nested_k_means(vectors, 1, rng, (round(max(len(vectors) ** (1 / 3), patches**0.5 / 10)),))


def usual_depth(pictures: int) -> int:
    """The deepest start whose leaves hold enough pictures on average, but at least 1."""
    return min(max((pictures // (PRINTED_BRANCHING[0] * _LEAF_PICTURES)).bit_length(), 1), _DEEPEST_START)


def nested_k_means(
    descriptors: np.ndarray, depth: int, rng: np.random.Generator, branching: tuple[int, ...] = PRINTED_BRANCHING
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


def first_places(shape: Shape, deepest: int) -> np.ndarray:
    """A tree as `lay_out` takes it, cut at `deepest`. Larger children come first in the stick order."""
    parent, paths = shape.parent, shape.paths()[shape.leaf, : deepest + 1]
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
