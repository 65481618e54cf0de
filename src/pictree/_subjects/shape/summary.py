"""From a chain to the one tree that is shown."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from pictree._records.shape import Shape, tidy
from pictree._subjects.observed import Observed
from pictree._subjects.settings import DETAILS, TreeSettings
from pictree._subjects.shape.clouds import is_cloud
from pictree._subjects.shape.levels import arrange
from pictree._subjects.shape.moves import PICTURE
from pictree._subjects.shape.sampler import CLIMB, ShapeSampler
from pictree._subjects.shape.split_test import collapse_round, gapless_groups
from pictree._subjects.subjects import choose_subjects


def summarise(
    shapes: ShapeSampler,
    points: np.ndarray,
    observed: Observed,
    settings: TreeSettings,
    zones_of: Callable[[Shape], np.ndarray],
    rounds: int,
    rng: np.random.Generator,
) -> Shape:
    """Climb from the last draw to a mode, then take out the splits for which there is no evidence.

    `points` are the unsmoothed channels side by side. Pictures of different zones never come to share a leaf.
    """
    for _ in range(2 * rounds):
        shapes.round(rng, settings.node_moves, CLIMB)
    shape, graph = shapes.shape, observed.graph
    if settings.split_test:
        shape = collapse_round(shape, points, observed, zones_of(shape))
        detail, has_words = DETAILS[settings.detail], observed.has_words()
        if detail.gap:
            groups = gapless_groups(shape, points, _within(graph, zones_of(shape)), has_words)
            shape = _merged(shape, [pictures for pictures in groups if is_cloud(pictures, points, observed)])
            subjects = shape.lowest(choose_subjects(shape, observed.vectors, graph, detail.resolution))[shape.leaf]
            inside = _within(_within(graph, zones_of(shape)), subjects)
            shape = _merged(shape, gapless_groups(shape, points, inside, has_words, detail.gap))
        shapes = ShapeSampler(shape, shapes.evidence, shapes.rules)
        shapes.move(PICTURE, 3 * len(points), rng, CLIMB)  # for those whose leaf went the wrong way
        shape = shapes.shape
    if not settings.node_moves:
        return shape
    # With the leaves settled, levels that their fragments had taken up are free again.
    return arrange(shape, shapes.evidence, shapes.rules, rng)


def _within(graph: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
    edges = graph.tocoo()
    inside = groups[edges.row] == groups[edges.col]
    return sparse.csr_array((edges.data[inside], (edges.row[inside], edges.col[inside])), graph.shape)


def _merged(shape: Shape, groups: list[np.ndarray]) -> Shape:
    """Each group goes to the leaf of its first picture."""
    leaf = shape.leaf.copy()
    for pictures in groups:
        leaf[pictures] = leaf[pictures[0]]
    return tidy(shape.parent, leaf)
