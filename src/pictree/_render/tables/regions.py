"""The regions of pictures as a table."""

from collections.abc import Sequence

import numpy as np

from pictree._records.patch_layout import patch_centres
from pictree._records.regions import CERTAIN, Regions
from pictree._records.tree import Tree
from pictree._render.tables.table import Table


def regions_table(tree: Tree, files: Sequence[str], nodes: np.ndarray, regions: Regions) -> Table:
    """One row per patch of the pictures `files`, which end at `nodes`. A patch of unknown place has no x and y."""
    paths = [tree.ids[[0, *tree.shape.path(node)]] for node in range(len(tree.parent))]
    rows: list[tuple[object, ...]] = []
    for picture, (file, node) in enumerate(zip(files, nodes.tolist(), strict=True)):
        depths = np.minimum(np.frombuffer(regions.levels[picture], np.uint8), len(paths[node]) - 1)
        unknown, centres = [None] * len(depths), patch_centres(regions.layouts[picture])
        places = (unknown, unknown) if centres is None else centres.round(4).T.tolist()
        measures = (
            (np.frombuffer(own[picture], np.uint8) / CERTAIN).round(3).tolist()
            for own in (regions.probabilities, regions.evidence)
        )
        columns = [file] * len(depths), *places, paths[node][depths].tolist(), depths.tolist(), *measures
        rows += zip(*columns, strict=True)
    return Table(("file", "x", "y", "node", "depth", "probability", "evidence"), rows)
