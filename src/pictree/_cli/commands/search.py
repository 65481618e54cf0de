"""`pictree search`."""

from typing import Annotated

from pictree._cli import options as o
from pictree._cli.terminal import opened, print_table, working


def search(
    model: o.ModelFolder,
    text: Annotated[
        str | None, o.option("--text", "Any text, your words, a year, a month or a place. A comma means and.", "WORDS")
    ] = None,
    image: Annotated[str | None, o.option("--image", "An example: a file, or a picture of the model.", "FILE")] = None,
    top: Annotated[int | None, o.option("--top", "List the N best pictures, matches or not.", "N", min=1)] = None,
    every: Annotated[bool, o.option("--all", "List every match, and not only the first 20.")] = False,
    format: o.Format = "table",
    to: o.To = None,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
) -> None:
    """Find pictures by any text or by an example. A score of 0.5 or more is a match."""
    from pictree._app.search import search_for

    with working(quiet, jobs, device) as run:
        print_table(search_for(opened(model), text, image, top, every, embeddings, weights, run), format, to)
