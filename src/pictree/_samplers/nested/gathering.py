"""Parents for the small siblings that the posterior makes of one kind of picture.

The model takes a picture's patches as independent, so it gains by dividing a kind among many nodes that stand side by
side. No cut of such a tree gives the kinds. The nodes that are added here are no part of the model, and hold no patch.
"""

from dataclasses import replace

import numpy as np

from pictree._records.shape import Shape
from pictree._samplers.nested.fit import PublishedFit
from pictree._samplers.nested.summary import count_usage, homes_of, mean_usage


def gathered(fit: PublishedFit, is_cut: np.ndarray, kinds: np.ndarray) -> tuple[PublishedFit, np.ndarray]:
    """Put the siblings of a cut under a new parent where they have the same commonest of the pictures' `kinds`.

    Returns the fit with those nodes, and the cut in which they stand for their children.
    """
    chain = fit.best
    shape, is_cut, rows = gather_siblings(fit.shape, is_cut, kinds, chain.settings.deepest)
    homes = rows[homes_of(fit.shape, chain.tree.offsets, fit.levels)]
    on, patches = count_usage(homes, len(shape.parent), chain.sampler.codes)
    is_new = ~np.isin(np.arange(len(patches)), rows)  # these are described by the patches below them
    on[is_new], patches[is_new] = shape.totals(on)[is_new], shape.totals(patches)[is_new]
    usage = mean_usage(on, patches, chain.settings.usage_prior)
    return replace(fit, shape=shape, levels=shape.depths()[homes].astype(np.uint8), usage=usage), is_cut


def gather_siblings(
    shape: Shape, is_cut: np.ndarray, kinds: np.ndarray, max_depth: int
) -> tuple[Shape, np.ndarray, np.ndarray]:
    """The new tree, its cut, and the row in it of each old node. A branch that is `max_depth` deep stays in place."""
    members, paths = shape.members(), shape.paths()
    is_movable = is_cut & ~np.isin(np.arange(len(paths)), paths[shape.depths() >= max_depth])
    families: dict[tuple[int, int], list[int]] = {}
    for node in np.flatnonzero(is_movable).tolist():
        families.setdefault((shape.parent[node], int(np.bincount(kinds[members[node]]).argmax())), []).append(node)

    parent, cut, order = shape.parent.copy(), is_cut.copy(), np.arange(len(paths), dtype=np.float64)
    for (above, _), siblings in families.items():
        if len(siblings) > 1:
            parent[siblings], cut[siblings] = len(parent), False
            parent, cut, order = np.append(parent, above), np.append(cut, True), np.append(order, siblings[0] - 0.5)
    by_row = np.argsort(order)
    rows = np.argsort(by_row)
    return Shape(np.append(-1, rows[parent[by_row[1:]]]), rows[shape.leaf]), cut[by_row], rows[: len(paths)]
