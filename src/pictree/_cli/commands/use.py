"""The commands that answer from a model, and leave it as it is."""

from typing import Annotated, Literal

from pictree._cli import options as o
from pictree._cli.terminal import opened, print_outline


def show(
    *,
    model: o.ModelFolder,
    node: Annotated[int, o.option("--node", "Start at this node.", "ID", min=0)] = 0,
    depth: Annotated[int | None, o.option("--depth", "Show every node down this many levels.", "N", min=0)] = None,
    rows: o.Rows,
) -> None:
    """Print the tree with ids, names and sizes, and the attributes. By default only the largest nodes are opened."""
    from pictree._app.export import shown_table

    contents = opened(model)
    if rows.format == "table" and rows.to is None:
        print_outline(contents, node, depth)
    else:
        with o.working(quiet=True) as run:
            rows.print(shown_table(contents, node, depth, run))


def place(
    *,
    model: o.ModelFolder,
    source: o.NewPictures,
    what: Annotated[
        Literal["pictures", "regions"], o.option("--what", "pictures, or regions: a row for each patch.", "TABLE")
    ] = "pictures",
    rows: o.Rows,
    weights: o.Weights = None,
    run: o.OnCluster,
) -> None:
    """Find the paths of new pictures, and their labels if the model has some. The model stays as it is."""
    from pictree._app.place import place

    rows.print(place(opened(model), source, weights, run, what))


def tag(
    *,
    model: o.ModelFolder,
    source: o.NewPictures,
    top: Annotated[int, o.option("--top", "The most probable words to list for each picture.", "N", min=1)] = 5,
    favour_rare: Annotated[bool, o.option("--favour-rare", "Prefer rare words to likelier common ones.")] = False,
    method: Annotated[
        Literal["blend", "psi"], o.option("--method", "psi tags as the tree paper does; it needs the published preset.")
    ] = "blend",
    rows: o.Rows,
    weights: o.Weights = None,
    run: o.OnCluster,
) -> None:
    """Suggest words for new pictures, or for the model's own if none is given."""
    from pictree._app.tag import tag

    rows.print(tag(opened(model), source, top, weights, run, favour_rare, method))


def score(
    *,
    model: o.ModelFolder,
    source: o.NewPictures,
    rows: o.Rows,
    probabilities: Annotated[bool, o.option("--probabilities", "Give probabilities in place of strengths.")] = False,
    weights: o.Weights = None,
    run: o.OnCluster,
) -> None:
    """Give the strength of each attribute in new pictures."""
    from pictree._app.score import score

    rows.print(score(opened(model), source, weights, run, probabilities))


def search(
    *,
    model: o.ModelFolder,
    text: Annotated[
        str | None, o.option("--text", "Any text, your words, a year, a month or a place. A comma means and.", "WORDS")
    ] = None,
    image: Annotated[str | None, o.option("--image", "An example: a file, or a picture of the model.", "FILE")] = None,
    top: Annotated[int | None, o.option("--top", "List the N best pictures, matches or not.", "N", min=1)] = None,
    every: Annotated[bool, o.option("--all", "List every match, and not only the first 20.")] = False,
    rows: o.Rows,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    run: o.OnDevice,
) -> None:
    """Find pictures by any text or by an example. A score of 0.5 or more is a match."""
    from pictree._app.search import search_for

    rows.print(search_for(opened(model), text, image, top, every, embeddings, weights, run))


def compare(
    *, model: o.ModelFolder, source: o.NewPictures, rows: o.Rows, weights: o.Weights = None, run: o.OnCluster
) -> None:
    """Say what is new, what has grown and what has shrunk in a batch of pictures, leaving the model as it is."""
    from pictree._app.compare import compare

    rows.print(compare(opened(model), source, weights, run))


def select(
    *,
    model: o.ModelFolder,
    count: Annotated[int, o.option("--count", "How many pictures to list.", "N", min=1)] = 50,
    rows: o.Rows,
    run: o.OnThreads,
) -> None:
    """List the pictures that are most worth labelling next, best first."""
    from pictree._app.select import select

    rows.print(select(opened(model), count, run))
