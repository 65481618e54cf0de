"""`pictree show`."""

from typing import Annotated

from pictree._cli import options as o
from pictree._cli.terminal import opened, print_outline, print_table, working


def show(
    model: o.ModelFolder,
    node: Annotated[int, o.option("--node", "Start at this node.", "ID", min=0)] = 0,
    depth: Annotated[int | None, o.option("--depth", "Show every node down this many levels.", "N", min=0)] = None,
    format: o.Format = "table",
    to: o.To = None,
) -> None:
    """Print the tree with ids, names and sizes, and the attributes. By default only the largest nodes are opened."""
    from pictree._app.export import shown_table

    contents = opened(model)
    if format == "table" and to is None:
        print_outline(contents, node, depth)
    else:
        with working(quiet=True) as run:
            print_table(shown_table(contents, node, depth, run), format, to)
