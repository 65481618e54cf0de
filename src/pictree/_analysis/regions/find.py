"""The regions of a tree's own pictures, and of placed ones."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from pictree._analysis.regions.evidence import explain
from pictree._analysis.regions.signatures import Signatures, learn_directions, summarise
from pictree._core.patches import Patches
from pictree._core.run import Run
from pictree._core.threads import in_order, serial_blas
from pictree._features.extract import finest
from pictree._records.blobs import Blobs
from pictree._records.features import View
from pictree._records.patch_layout import grid_regions
from pictree._records.regions import Regions
from pictree._records.tree import Tree

_BATCH_PATCHES = 2048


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
    paths, subjects = tree.shape.paths()[nodes], tree.shape.depths()[tree.subjects()[nodes]]
    axes = np.ascontiguousarray(projection.axes[: len(known.scales)].T * np.float32(projection.scale))

    def of_batch(rows: list[int]) -> np.ndarray:
        # One picture at a time, so that its raw patches stay in the processor's cache.
        patches = np.stack([tokens.read(row, row + 1) @ axes for row in rows]) - projection.mean @ axes
        along = signatures.along(paths[rows], None if own is None else own[rows])
        found = explain(patches, layouts[rows[0]], along, subjects[rows], known.scales, known.salience)
        advance(len(rows))
        return found.reshape(3, -1)

    with run.progress.task("Finding regions", len(nodes)) as advance, serial_blas():
        rows = np.hstack(list(in_order(of_batch, _batches(layouts, np.diff(tokens.offsets)), run.jobs)))
    levels, probabilities, evidence = (Blobs(row, tokens.offsets) for row in rows)
    return replace(known, layouts=layouts, levels=levels, probabilities=probabilities, evidence=evidence)


def _batches(layouts: Blobs, counts: np.ndarray) -> Iterator[list[int]]:
    """Consecutive pictures whose patches lie alike."""
    kinds = list(zip(layouts, counts.tolist(), strict=True))
    for (_, count), alike in groupby(range(len(kinds)), kinds.__getitem__):
        while rows := list(islice(alike, 1 + _BATCH_PATCHES // count)):
            yield rows
