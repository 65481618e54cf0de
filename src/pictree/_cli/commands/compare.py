"""`pictree compare`."""

from pictree._cli import options as o
from pictree._cli.terminal import opened, print_table, working


def compare(
    model: o.ModelFolder,
    images: o.Images = None,
    format: o.Format = "table",
    to: o.To = None,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Say what is new, what has grown and what has shrunk in a batch of pictures, leaving the model as it is."""
    from pictree._app.compare import compare
    from pictree._app.sources import Source

    with working(quiet, jobs, device, scheduler) as run:
        print_table(compare(opened(model), Source(images, embeddings), weights, run), format, to)
