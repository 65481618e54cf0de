"""The regions of a tree's own pictures, and of placed ones."""

import math
from dataclasses import replace

import numpy as np

from pictree._analysis.regions.evidence import explain
from pictree._analysis.regions.signatures import Signatures, learn_directions, summarise
from pictree._core.patches import Patches, map_pictures
from pictree._core.run import Run
from pictree._features.extract import finest
from pictree._records.blobs import Blobs
from pictree._records.features import View
from pictree._records.patch_layout import grid_regions
from pictree._records.regions import Regions
from pictree._records.tree import Tree


def with_regions(tree: Tree, view: View, raw: Patches, patches: Patches, layouts: Blobs, run: Run) -> Tree:
    """`tree` with the regions of its last pictures: all of them after a fit, and the new ones after an addition.

    `raw` are the patches of those pictures, `patches` the same after the view's projection, and `layouts` their places.
    """
    nodes = tree.pictures.node[-len(layouts) :]
    if len(nodes) == len(tree.pictures.node):
        if raw.offsets[-1] == len(nodes):  # a picture of one vector has no parts
            return replace(tree, regions=None)
        scales, salience = learn_directions(patches, view)
        none = Blobs.of([])
        known = Regions(none, none, none, none, np.zeros((0, len(scales)), np.float16), scales, salience)
    elif tree.regions is None:
        return tree
    else:
        known = tree.regions
    own = summarise(patches, known.scales, run.jobs)
    signatures = Signatures.of(np.concatenate([known.summaries, own]), tree.shape)
    found = _regions(known, signatures, tree, view, raw, layouts, nodes, own, run)
    return replace(tree, regions=known.join(replace(found, summaries=own)))


def placed_regions(tree: Tree, view: View, raw: Patches, layouts: Blobs, nodes: np.ndarray, run: Run) -> Regions:
    """For pictures that are not in `tree`, and would end at `nodes`."""
    assert tree.regions is not None
    signatures = Signatures.of(tree.regions.summaries, tree.shape)
    return _regions(tree.regions, signatures, tree, view, raw, layouts, nodes, None, run)


def _regions(
    known: Regions,
    signatures: Signatures,
    tree: Tree,
    view: View,
    raw: Patches,
    layouts: Blobs,
    nodes: np.ndarray,
    own: np.ndarray | None,
    run: Run,
) -> Regions:
    """`known` with the blobs of other pictures. `own` are their summaries, if they count in the signatures."""
    tokens, projection = finest(raw), view.projection
    assert projection is not None
    if tokens.offsets[-1] > raw.offsets[-1]:
        across = math.isqrt(tokens.offsets[1])
        layouts = Blobs.of([grid_regions(across, across)] * len(nodes))
    paths, subjects = tree.shape.paths(), tree.shape.depths()[tree.subjects()]

    def of_block(values: np.ndarray, offsets: np.ndarray, pictures: slice) -> np.ndarray:
        found = []
        for row, patches in enumerate(np.split(projection.apply(values), offsets[1:-1]), pictures.start):
            path = paths[nodes[row]]
            along = signatures.along(path[path >= 0], None if own is None else own[row])
            found.append(explain(patches, layouts[row], along, subjects[nodes[row]], known.scales, known.salience))
        advance(len(found))
        return np.hstack(found)

    with run.progress.task("Finding regions", len(nodes)) as advance:
        rows = np.hstack(map_pictures(of_block, tokens, run.jobs))
    levels, probabilities, evidence = (Blobs(row, tokens.offsets) for row in rows)
    return replace(known, layouts=layouts, levels=levels, probabilities=probabilities, evidence=evidence)
