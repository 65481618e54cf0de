"""The level of each patch: which node on its picture's path explains it.

As in the published model, a patch takes a level from its picture's own mix of levels, and then its look from the node
at that level. A look is one of a few hundred prototypes here, because sparse codes also record what the rest of the
picture shows, which draws a shared ground down to the subject. The root uses the prototypes as the whole collection
does, and any other node uses only those that belong to its branch. docs/regions.md has the model.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from pictree._core.neighbours import spherical_k_means
from pictree._core.patches import Patches, map_pictures
from pictree._core.space import spread_rows, unit_rows
from pictree._core.threads import serial_blas
from pictree._records.blobs import Blobs
from pictree._records.copies import row_keys
from pictree._records.regions import CERTAIN, NAT, PER_PATCH, Regions
from pictree._records.shape import Shape
from pictree._samplers.patch_factors.pooling import pooled

_MOST_PROTOTYPES = 256
_PATCHES_PER_PROTOTYPE = 64  # in the sample that they are learned from
_K_MEANS_ROUNDS = 10
_NOVEL_COSINE = 0.6  # added pictures bring their own prototypes where no earlier one is this near
_CONCENTRATION = 16.0  # of the von Mises-Fisher distribution around a prototype
_POOLING = 6.0  # how closely patches of one picture must agree to be averaged
_OWNING = 2.0  # a node uses a prototype if it holds this many times as many such patches as all other pictures do
_STANDARD_ERRORS = 2.0  # by which that must hold, so that one or two pictures settle nothing
_STRAY = 0.05  # the share of a node's patches that may look like anything
_PATCH_COUNT = 4.0  # a picture's patches are far from independent, and count as this many towards its mix
_MIX_ROUNDS = 4


def learn_looks(patches: Patches, seed: int, jobs: int = 1) -> Regions:
    """The prototypes and each picture's histogram, which need no tree. Pictures of one patch each get neither."""
    none = Blobs.of([])
    if patches.offsets[-1] == len(patches.offsets) - 1:
        return Regions(none)
    empty = Regions(none, none, none, np.zeros((0, patches.dim), np.float32), np.zeros((0, 0), np.float16))
    return _with_looks(empty, patches, seed, jobs)


def infer_regions(patches: Patches, shape: Shape, seed: int, jobs: int = 1, looks: Regions | None = None) -> Regions:
    """The regions of the pictures of a tree. `looks` are those of `learn_looks`, if they are at hand."""
    looks = looks or learn_looks(patches, seed, jobs)
    if looks.prototypes is None:  # a picture without parts stays at the root
        return Regions(Blobs(np.zeros(len(shape.leaf), np.uint8), patches.offsets))
    return _with_levels(looks, patches, shape, jobs)


def extend_regions(regions: Regions, patches: Patches, shape: Shape, seed: int, jobs: int = 1) -> Regions:
    """`regions` with more pictures. `shape` has the earlier pictures and then these, and may have new nodes."""
    if regions.prototypes is None:
        return Regions(regions.levels.join(Blobs.of([b""] * (len(patches.offsets) - 1))))
    return _with_levels(_with_looks(regions, patches, seed, jobs), patches, shape, jobs)


def _with_looks(regions: Regions, patches: Patches, seed: int, jobs: int) -> Regions:
    assert regions.prototypes is not None and regions.histograms is not None
    with serial_blas():
        learned = _learn_prototypes(patches, seed, jobs)
        novel = learned[(learned @ regions.prototypes.T).max(axis=1, initial=0) < _NOVEL_COSINE]
    prototypes = np.concatenate([regions.prototypes, novel])[: 2 * _MOST_PROTOTYPES]

    def histograms(values: np.ndarray, offsets: np.ndarray, _: slice) -> np.ndarray:
        return _picture_means(_likeness(values, prototypes), offsets).astype(np.float16)

    widened = np.pad(regions.histograms, ((0, 0), (0, len(prototypes) - len(regions.prototypes))))
    shown = np.concatenate([widened, *map_pictures(histograms, patches, jobs)])
    return replace(regions, prototypes=prototypes, histograms=shown)


def _with_levels(regions: Regions, patches: Patches, shape: Shape, jobs: int) -> Regions:
    added = place_regions(regions, shape, patches, shape.leaf[len(regions.levels) :], jobs)
    known = {name: getattr(regions, name) for name in PER_PATCH}
    return replace(regions, **{name: own.join(getattr(added, name)) for name, own in known.items() if own is not None})


def place_regions(regions: Regions, shape: Shape, patches: Patches, nodes: np.ndarray, jobs: int = 1) -> Regions:
    """The regions of pictures that end at `nodes` of the tree that `regions` belongs to."""
    prototypes = regions.prototypes
    assert prototypes is not None and regions.histograms is not None
    rates, paths = _rates(regions.histograms, shape), shape.paths()[nodes]

    def bytes_of(values: np.ndarray, offsets: np.ndarray, pictures: slice) -> np.ndarray:
        on_path = paths[pictures] >= 0
        own = rates[:, paths[pictures]] * on_path[:, :, None]
        sizes, weighed = np.diff(offsets), []
        for first, last in pairwise([0, *np.flatnonzero(np.diff(sizes)) + 1, len(sizes)]):  # runs of one size
            stack = pooled(values[offsets[first] : offsets[last]].reshape(last - first, sizes[first], -1), _POOLING)
            likeness = _likeness(stack.reshape(-1, patches.dim), prototypes).reshape(*stack.shape[:2], -1)
            weighed.append((likeness @ own[:, first:last].mT).reshape(3, -1, paths.shape[1]))
        likelihood, inside, outside = np.concatenate(weighed, axis=1)
        posterior = _level_posterior(likelihood, offsets, own[0].any(axis=2))
        # First whether a patch is the root's, so that several levels that share the doubt do not lose it to the root.
        at_root = posterior[:, :1] >= 0.5
        level = np.where(at_root == (np.arange(paths.shape[1]) == 0), posterior, -1).argmax(axis=1)
        evidence = np.log(np.maximum(inside / (outside + 1e-9), 1))[:, 1:].sum(axis=1)
        evidence /= np.repeat(np.maximum(on_path.sum(axis=1) - 1, 1), np.diff(offsets))
        scaled = [level, CERTAIN * posterior[np.arange(len(level)), level], np.minimum(NAT * evidence, 255)]
        return np.rint(scaled).astype(np.uint8)

    levels, probabilities, evidence = np.concatenate(map_pictures(bytes_of, patches, jobs), axis=1)
    return Regions(
        Blobs(levels, patches.offsets), Blobs(probabilities, patches.offsets), Blobs(evidence, patches.offsets)
    )


def subject_descriptors(regions: Regions, shape: Shape, patches: Patches, jobs: int = 1) -> np.ndarray:
    """(pictures, patch features): the mean of each picture's patches, without those that all branches share.

    A patch counts if any node below the root would use it, so a picture in the wrong branch keeps its subject.
    """
    prototypes = regions.prototypes
    assert prototypes is not None and regions.histograms is not None
    owned = (_rates(regions.histograms, shape)[0, 1:] > 1).any(axis=0).astype(np.float32)

    def means(values: np.ndarray, offsets: np.ndarray, _: slice) -> np.ndarray:
        weights = np.square(_likeness(values, prototypes) @ owned)[:, None] + 1e-4
        return _picture_means(weights * values, offsets) / _picture_means(weights, offsets)

    return np.concatenate(map_pictures(means, patches, jobs))


def _learn_prototypes(patches: Patches, seed: int, jobs: int) -> np.ndarray:
    """Spherical k-means on a sample."""
    rng, wanted = np.random.default_rng(seed), _MOST_PROTOTYPES * _PATCHES_PER_PROTOTYPE
    pictures = spread_rows(len(patches.offsets) - 1, wanted // 8)
    each = -(-wanted // len(pictures))
    drawn = [rng.permutation(patches.read(picture, picture + 1))[:each].copy() for picture in pictures]
    sample = unit_rows(rng.permutation(np.concatenate(drawn))[:wanted])
    return spherical_k_means(sample, max(2, len(sample) // _PATCHES_PER_PROTOTYPE), _K_MEANS_ROUNDS, jobs)


def _likeness(patches: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """(patches, prototypes): how a patch is shared among the prototypes."""
    likeness: np.ndarray = unit_rows(patches) @ (_CONCENTRATION * prototypes.T)
    np.exp(likeness, out=likeness)
    likeness *= 1 / (likeness @ np.ones((len(prototypes), 1), likeness.dtype))
    return likeness


def _picture_means(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    counts = np.diff(offsets)
    weights = np.repeat(1 / counts, counts).astype(values.dtype)
    return sparse.csr_array((weights, np.arange(len(values)), offsets)) @ values


def _rates(histograms: np.ndarray, shape: Shape) -> np.ndarray:
    """(3, nodes, prototypes), as multiples of each prototype's share in the whole collection.

    First comes how often the node uses it, all zeros for a node that uses none. Then how often, at least, the node's
    pictures show it, and how often all other pictures do. Exact copies count once.
    """
    distinct = np.unique(row_keys(histograms), return_index=True)[1]
    shares, count = histograms[distinct].astype(np.float32), len(distinct)
    ends = sparse.csr_array(
        (np.ones(count, np.float32), (shape.leaf[distinct], np.arange(count))), (len(shape.parent), count)
    )
    sizes, sums, squares = (shape.totals(own) for own in (ends.sum(axis=1)[:, None], ends @ shares, ends @ shares**2))
    mean, above = sums / np.maximum(sizes, 1), np.maximum(shape.parent, 0)
    error = np.sqrt(np.maximum(squares / np.maximum(sizes, 1) - mean**2, 0) / np.maximum(sizes - 1, 1))
    least = np.where(sizes > 2, mean - _STANDARD_ERRORS * error, 0)
    elsewhere = (sums[0] - sums) / np.maximum(count - sizes, 1)
    siblings = (sums[above] - sums) / np.maximum(sizes[above] - sizes, 1)

    shared = np.maximum(_OWNING * elsewhere * count / np.maximum(sizes, 1), _OWNING * siblings)
    usage = np.maximum(least - shared, 0) * (sizes < sizes[above])
    totals, overall = usage.sum(axis=1, keepdims=True), mean[0] + 1e-9
    usage = (1 - _STRAY) * usage / np.maximum(totals, 1e-20) + _STRAY * (totals > 0) * overall
    usage[0] = overall
    return (np.stack([usage, np.maximum(least, 0), elsewhere + overall / count]) / overall).astype(np.float32)


def _level_posterior(likelihood: np.ndarray, offsets: np.ndarray, in_use: np.ndarray) -> np.ndarray:
    """(patches, levels), by expectation-maximisation of each picture's mix of the levels that are `in_use` for it.

    The mix has a Dirichlet prior of weight 1 on the root, and 1 on the other levels together.
    """
    prior = in_use / np.maximum(in_use.sum(axis=1, keepdims=True) - 1, 1)
    prior[:, 0] = 1.0
    mix = prior
    for _ in range(_MIX_ROUNDS):
        posterior: np.ndarray = likelihood * np.repeat(mix, np.diff(offsets), axis=0)
        posterior /= posterior.sum(axis=1, keepdims=True)
        mix = prior + _PATCH_COUNT * _picture_means(posterior, offsets)
    return posterior
