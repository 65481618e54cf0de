"""`pictree place`."""

from typing import Annotated, Literal

from pictree._cli import options as o
from pictree._cli.terminal import opened, print_table, working


def place(
    model: o.ModelFolder,
    images: o.Images = None,
    what: Annotated[
        Literal["pictures", "regions"], o.option("--what", "pictures, or regions: a row for each patch.", "TABLE")
    ] = "pictures",
    format: o.Format = "table",
    to: o.To = None,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Find the paths of new pictures, and their labels if the model has some. The model stays as it is."""
    from pictree._app.place import place
    from pictree._app.sources import Source

    with working(quiet, jobs, device, scheduler) as run:
        print_table(place(opened(model), Source(images, embeddings), weights, run, what), format, to)
