"""`place`: the paths and labels of new pictures. The model is unchanged."""

import numpy as np

from pictree._analysis.labels.columns import label_columns
from pictree._analysis.labels.given import named_classes
from pictree._analysis.labels.graph import Graph
from pictree._analysis.words.seeing import see_new, semantics_of
from pictree._app.regions import placed_regions
from pictree._app.sources import Source, seen_through
from pictree._core.checks import PathLike, one_of
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._records.columns import Column
from pictree._records.contents import Contents, tree_of
from pictree._records.pictures import Pictures
from pictree._render.tables.table import Table
from pictree._render.tables.tree import placement_table
from pictree._subjects.place import Measured, assign, measure_new


def place(contents: Contents, source: Source, weights: PathLike | None, run: Run, what: str = "pictures") -> Table:
    one_of("The table", what, ("pictures", "regions"))
    tree = tree_of(contents)
    extracted = seen_through(contents.view, source, weights, run)
    seen = measure_new(tree.geometry, contents.view.descriptors, extracted.descriptors, run)
    placement = assign(tree, seen)
    if what == "regions":
        return placed_regions(contents, extracted, placement.node, run)
    files = [picture.file for picture in extracted.found]
    return placement_table(tree, files, placement, contents.node_names, _labels(contents, seen, extracted, run))


def _labels(contents: Contents, seen: Measured, extracted: Extracted, run: Run) -> dict[str, Column]:
    """A picture's label does not depend on the others that come with it. One that the model has gets its own."""
    if "label" not in contents.pictures.columns:
        return {}
    newcomers = None
    if named_classes(contents) and contents.semantics:
        try:
            newcomers = see_new(semantics_of(contents), _as_pictures(extracted), run)
        except PictreeError as error:
            run.progress.warn(f"There are no labels, since classes from --names need the naming network. {error}")
            return {}
    graph = Graph.of(tree_of(contents)).with_newcomers(seen.vectors, seen.neighbours)
    rows = np.where(seen.copy_of >= 0, seen.copy_of, graph.members + np.arange(graph.newcomers))
    return {name: column.take(rows) for name, column in label_columns(contents, graph, newcomers).items()}


def _as_pictures(extracted: Extracted) -> Pictures:
    """With only what it takes to look at them."""
    if not all(extracted.on_disk):
        raise PictreeError("Give the pictures as well as their vectors.")
    found = extracted.found
    return Pictures(
        files=[picture.file for picture in found],
        folders=[str(picture.folder) for picture in found],
        folder=np.arange(len(found)),
        relative=[picture.relative for picture in found],
        digests=list(extracted.digests),
        sizes=extracted.sizes,
        words=[[] for _ in found],
        thumbnails=extracted.thumbnails,
        skipped=[],
    )
