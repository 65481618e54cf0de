"""The commands that read a model: show, export, place, tag, score and search."""

from typing import Annotated, Literal

from pictree._cli import options as o
from pictree._cli.terminal import opened, output, print_outline, print_table, working
from pictree._errors import PictreeError

What = Literal[
    "pictures",
    "nodes",
    "tree",
    "attributes",
    "attribute-summary",
    "outliers",
    "near-copies",
    "doubtful-tags",
    "skipped",
]
_WHAT = (
    "pictures (the default), nodes, tree (nested JSON), attributes, attribute-summary, outliers, near-copies, "
    "doubtful-tags or skipped."
)


def show(
    model: o.ModelFolder,
    node: Annotated[int, o.option("--node", "Start at this node.", "ID", min=0)] = 0,
    depth: Annotated[int | None, o.option("--depth", "Show only this many levels.", "N", min=0)] = None,
    format: o.Format = "table",
) -> None:
    """Print the tree with ids, names and sizes, and the attributes."""
    from pictree._model.listing import shown_table

    contents = opened(model)
    if format == "table":
        print_outline(contents, node, depth)
    else:
        with working(quiet=True) as run:
            print_table(shown_table(contents, node, depth, run), format)


def export(
    model: o.ModelFolder,
    what: Annotated[What | None, o.option("--what", _WHAT, "TABLE")] = None,
    format: Annotated[
        Literal["table", "csv", "json"] | None, o.option("--format", "How to write the rows; a table by default.")
    ] = None,
    folders: Annotated[str | None, o.option("--folders", "Build the tree here as folders of links.", "DIR")] = None,
    copy: Annotated[bool, o.option("--copy", "With --folders: copies in place of links.")] = False,
    xmp: Annotated[str | None, o.option("--xmp", "Write XMP sidecars with paths and tags here.", "DIR")] = None,
    overwrite: o.Overwrite = False,
    jobs: o.Jobs = None,
    quiet: o.Quiet = False,
) -> None:
    """Write a table to standard output, or the tree as folders or XMP sidecars."""
    from pictree._model.checks import as_path
    from pictree._model.listing import listing
    from pictree._model.parts import tree_of

    files = folders is not None or xmp is not None
    if copy and folders is None:
        raise PictreeError("--copy goes with --folders DIR.")
    if files and (what or format):
        raise PictreeError("--what and --format are for tables; they do not go with --folders or --xmp.")
    if what == "tree" and format not in (None, "json"):
        raise PictreeError("The nested tree comes only as JSON. For rows, use --what nodes.")
    contents = opened(model, quick=what != "near-copies")
    with working(quiet, jobs) as run:
        if not files and what != "tree":
            print_table(listing(contents, what or "pictures", run), format or "table")
            return
        tree_of(contents)
        if what == "tree":
            from pictree._exports.table import json_text
            from pictree._exports.tables import tree_json

            with output(data=True) as stream:
                print(json_text(tree_json(contents), indent=1), file=stream)
        if folders is not None:
            from pictree._exports.folders import export_folders

            export_folders(contents, as_path(folders), copy, overwrite, run)
        if xmp is not None:
            from pictree._exports.xmp import export_xmp

            export_xmp(contents, as_path(xmp), overwrite, run)


def place(
    model: o.ModelFolder,
    images: o.Images = None,
    format: o.Format = "table",
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Find the paths of new pictures, leaving the model as it is."""
    from pictree._model.queries import place
    from pictree._model.reading import Source

    with working(quiet, jobs, device, scheduler) as run:
        print_table(place(opened(model), Source(images, embeddings), weights, run), format)


def tag(
    model: o.ModelFolder,
    images: o.Images = None,
    top: Annotated[int, o.option("--top", "Words for each picture.", "N", min=1)] = 5,
    format: o.Format = "table",
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Suggest words for new pictures, or for the model's own if none is given."""
    from pictree._model.queries import tag
    from pictree._model.reading import Source

    with working(quiet, jobs, device, scheduler) as run:
        print_table(tag(opened(model), Source(images, embeddings), top, weights, run), format)


def score(
    model: o.ModelFolder,
    images: o.Images = None,
    format: o.Format = "table",
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Give the strength of each attribute in new pictures."""
    from pictree._model.queries import score
    from pictree._model.reading import Source

    with working(quiet, jobs, device, scheduler) as run:
        print_table(score(opened(model), Source(images, embeddings), weights, run), format)


def search(
    model: o.ModelFolder,
    text: Annotated[str | None, o.option("--text", "Known words, or any text after `pictree name`.", "WORDS")] = None,
    image: Annotated[str | None, o.option("--image", "An example: a file, or a picture of the model.", "FILE")] = None,
    top: Annotated[int, o.option("--top", "How many pictures to list.", "N", min=1)] = 20,
    format: o.Format = "table",
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
) -> None:
    """Rank the model's pictures by words or by an example picture."""
    from pictree._model.queries import search

    with working(quiet, jobs, device) as run:
        print_table(search(opened(model), text, image, top, embeddings, weights, run), format)
