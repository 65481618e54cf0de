"""Neighbours that look past a ground which pictures of all kinds share.

A descriptor of the whole picture is led by whatever fills most of it. So a rough tree of a sample is built first, the
patches that all of its branches share are set aside, and the rest give each picture a second descriptor.
"""

import numpy as np

from pictree._core.patches import Patches, SomePatches, map_pictures
from pictree._core.space import spread_rows, unit_rows
from pictree._records.shape import Shape
from pictree._subjects.hierarchy import rough_tree
from pictree._subjects.metric import NEIGHBOURS, graph_of, learn_metric, measure, membership, neighbours_of
from pictree._subjects.survey import Survey

_SAMPLE = 1000  # pictures
_CONCENTRATION = 16.0  # of the von Mises-Fisher distribution around an atom
_OWNING = 2.0  # a node owns an atom if it holds this many times as many such patches as all other pictures do
_STANDARD_ERRORS = 2.0  # by which that must hold, so that one or two pictures settle nothing


def focused_neighbours(survey: Survey, patches: Patches, atoms: np.ndarray, jobs: int) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours by both descriptors. The second weighs the more, the less it is just the mean patch."""
    count = len(survey.vectors)
    if patches.offsets[-1] == count:  # a picture without parts has no ground
        return survey.neighbours
    sample = spread_rows(count, _SAMPLE)
    some, vectors = SomePatches.of(patches, sample), survey.vectors[sample]
    shown = map_pictures(lambda values, offsets, _: _means(_likeness(values, atoms), offsets), some, jobs)
    owned = _owned(np.concatenate(shown), rough_tree(vectors, graph_of(*neighbours_of(vectors, NEIGHBOURS, jobs))))

    def subject_means(values: np.ndarray, offsets: np.ndarray, _: slice) -> np.ndarray:
        weights = np.square(_likeness(values, atoms) @ owned)[:, None] + 1e-4
        return _means(weights * values, offsets) / _means(weights, offsets)

    second = np.concatenate(map_pictures(subject_means, patches, jobs))
    plain = np.concatenate(map_pictures(lambda values, offsets, _: _means(values, offsets), some, jobs))
    one, other = (rows - rows.mean(axis=0, dtype=np.float64) for rows in (second[sample], plain))
    spread = np.square(one).sum() * np.square(other).sum()
    weight = np.float32(1 - (one * other).sum() ** 2 / spread if spread else 0)
    both = np.hstack([survey.vectors, weight * measure(learn_metric(second, jobs), second)])
    both /= np.hypot(1, weight)
    return neighbours_of(both, survey.neighbours[0].shape[1], jobs)


def _likeness(patches: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """(patches, atoms): how a patch is shared among the atoms."""
    likeness: np.ndarray = unit_rows(patches) @ (_CONCENTRATION * atoms.T)
    np.exp(likeness, out=likeness)
    likeness *= 1 / (likeness @ np.ones((len(atoms), 1), likeness.dtype))
    return likeness


def _means(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Of each picture's rows."""
    return np.add.reduceat(values, offsets[:-1]) / np.diff(offsets)[:, None].astype(values.dtype)


def _owned(shares: np.ndarray, shape: Shape) -> np.ndarray:
    """(atoms,): 1 for those that belong to a branch, given each picture's `shares` of them, and else 0."""
    ends = membership(shape.leaf, len(shape.parent))
    sums, squares, sizes = shape.totals(ends @ shares), shape.totals(ends @ shares**2), shape.sizes()[:, None]
    mean, above = sums / sizes, np.maximum(shape.parent, 0)
    least = mean - _STANDARD_ERRORS * np.sqrt(np.maximum(squares / sizes - mean**2, 0) / np.maximum(sizes - 1, 1))
    elsewhere = (sums[0] - sums) / np.maximum(sizes[0] - sizes, 1) * sizes[0] / sizes
    siblings = (sums[above] - sums) / np.maximum(sizes[above] - sizes, 1)
    is_owned = (least > _OWNING * np.maximum(elsewhere, siblings)) & (sizes > 2) & (sizes < sizes[above])
    return np.asarray(is_owned.any(axis=0), np.float32)
