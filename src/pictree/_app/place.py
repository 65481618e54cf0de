"""`place`: the paths of new pictures. The model is unchanged."""

from pictree._app.regions import placed_regions
from pictree._app.sources import Source, seen_through
from pictree._core.checks import PathLike, one_of
from pictree._core.run import Run
from pictree._records.contents import Contents, tree_of
from pictree._render.tables.table import Table
from pictree._render.tables.tree import placement_table
from pictree._subjects.place import place as place_rows


def place(contents: Contents, source: Source, weights: PathLike | None, run: Run, what: str = "pictures") -> Table:
    one_of("The table", what, ("pictures", "regions"))
    tree = tree_of(contents)
    extracted = seen_through(contents.view, source, weights, run)
    placement = place_rows(tree, contents.view.descriptors, extracted.descriptors, run)
    if what == "regions":
        return placed_regions(contents, extracted, placement.node, run)
    return placement_table(tree, [picture.file for picture in extracted.found], placement, contents.node_names)
