"""The regions of a model's own pictures, and of placed ones."""

import numpy as np

from pictree._app.stored_patches import stored_patches
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._features.projection import projected
from pictree._records.contents import Contents, tree_of
from pictree._records.regions import Regions
from pictree._render.tables.regions import regions_table
from pictree._render.tables.table import Table
from pictree._subjects.regions import infer_regions, place_regions


def own_regions(contents: Contents, run: Run) -> Table:
    tree, regions = tree_of(contents), _regions_of(contents, run)
    return regions_table(tree, contents.pictures.files, tree.pictures.node, contents.view.regions, regions)


def placed_regions(contents: Contents, extracted: Extracted, nodes: np.ndarray, run: Run) -> Table:
    """The regions of the pictures `extracted`, which were placed at `nodes`."""
    tree, known = tree_of(contents), _regions_of(contents, run)
    assert contents.view.projection is not None
    with projected(extracted.patches, contents.view.projection, run) as patches:
        regions = place_regions(known, tree.shape, patches, nodes, run.jobs)
    return regions_table(tree, [picture.file for picture in extracted.found], nodes, extracted.regions, regions)


def _regions_of(contents: Contents, run: Run) -> Regions:
    """A tree from release 1 gets its regions here, in memory."""
    tree, projection = tree_of(contents), contents.view.projection
    if tree.regions.prototypes is not None:
        return tree.regions
    if projection is None or np.diff(tree.regions.levels.offsets).max() <= 1:
        raise PictreeError("This model was fitted on one vector for each picture, so its pictures have no regions.")
    if contents.view.settings.kind == "embeddings":
        raise PictreeError("This model is from before regions. Get them with: pictree refit MODEL --embeddings FILE")
    run.progress.say("This model is from before regions, so they are worked out now. `pictree refit` stores them.")
    with projected(stored_patches(contents, None, None, run), projection, run) as patches:
        return infer_regions(patches, tree.shape, 0, run.jobs)
