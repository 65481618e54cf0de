"""The regions of a model's own pictures, and of placed ones, as tables."""

import numpy as np

from pictree._analysis.regions import find
from pictree._app.stored_patches import stored_patches
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._features.projection import projected
from pictree._records.contents import Contents, tree_of
from pictree._records.tree import Tree
from pictree._render.tables.regions import regions_table
from pictree._render.tables.table import Table


def own_regions(contents: Contents, run: Run) -> Table:
    tree = _tree_with_regions(contents, run)
    assert tree.regions is not None
    return regions_table(tree, contents.pictures.files, tree.pictures.node, tree.regions)


def placed_regions(contents: Contents, extracted: Extracted, nodes: np.ndarray, run: Run) -> Table:
    """The regions of the pictures `extracted`, which were placed at `nodes`."""
    tree = _tree_with_regions(contents, run)
    regions = find.placed_regions(tree, contents.view, extracted.patches, extracted.regions, nodes, run)
    return regions_table(tree, [picture.file for picture in extracted.found], nodes, regions)


def _tree_with_regions(contents: Contents, run: Run) -> Tree:
    tree, view = tree_of(contents), contents.view
    if tree.regions is None or view.projection is None:
        raise PictreeError("This model was fitted on one vector for each picture, so its pictures have no regions.")
    if all(map(tree.regions.are_known, range(len(contents.pictures)))):
        return tree
    if view.settings.kind == "embeddings":
        raise PictreeError("This model holds no regions. Get them with: pictree refit MODEL --embeddings FILE")
    run.progress.say("This model holds no regions, so they are worked out now. `pictree refit` stores them.")
    raw = stored_patches(contents, None, None, run)
    with projected(raw, view.projection, run) as patches:
        return find.with_regions(tree, view, raw, patches, view.regions, run)
