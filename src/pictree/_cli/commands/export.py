"""`pictree export`."""

from typing import Annotated, Literal, get_args

from pictree._cli import options as o
from pictree._cli.terminal import opened_whole, output, print_table
from pictree._core.errors import PictreeError

What = Literal[
    "pictures",
    "nodes",
    "tree",
    "keywords",
    "attributes",
    "attribute-summary",
    "attribute-probabilities",
    "shortcuts",
    "draws",
    "regions",
    "embeddings",
    "outliers",
    "near-copies",
    "doubtful-tags",
    "skipped",
    "dropped",
    "history",
    "followers",
]
_WHAT = f"One of: {', '.join(get_args(What))}. The default is pictures, and tree is nested JSON."


def export(
    *,
    model: o.ModelFolder,
    what: Annotated[What | None, o.option("--what", _WHAT, "TABLE")] = None,
    format: Annotated[
        Literal["table", "csv", "json"] | None, o.option("--format", "How to write the rows; a table by default.")
    ] = None,
    to: o.To = None,
    folders: Annotated[str | None, o.option("--folders", "Build the tree here as folders of links.", "DIR")] = None,
    classes: Annotated[str | None, o.option("--classes", "Build a folder of links for each label.", "DIR")] = None,
    least: Annotated[float, o.option("--min-probability", "With --classes: leave out less sure labels.", "P")] = 0.0,
    copy: Annotated[bool, o.option("--copy", "With --folders or --classes: copies in place of links.")] = False,
    xmp: Annotated[str | None, o.option("--xmp", "Write XMP sidecars with paths and tags here.", "DIR")] = None,
    subjects: Annotated[bool, o.option("--subjects", "With --folders or --xmp: stop at the subjects.")] = False,
    guesses: Annotated[bool, o.option("--guesses", "With --xmp: also write names that are guesses.")] = False,
    withdraw: Annotated[bool, o.option("--withdraw", "With --xmp: take pictree's keywords out again.")] = False,
    overwrite: o.Overwrite = False,
    run: o.OnThreads,
) -> None:
    """Write a table to standard output, or the tree as folders or XMP sidecars."""
    files = folders is not None or classes is not None or xmp is not None
    if copy and folders is None and classes is None:
        raise PictreeError("--copy goes with --folders DIR or --classes DIR.")
    if least and classes is None:
        raise PictreeError("--min-probability goes with --classes DIR.")
    if (guesses or withdraw) and xmp is None:
        raise PictreeError(f"--{'guesses' if guesses else 'withdraw'} goes with --xmp DIR.")
    if subjects and not files:
        raise PictreeError("--subjects goes with --folders DIR or --xmp DIR.")
    if files and (what or format or to):
        raise PictreeError("--what, --format and --to are for tables; they do not go with --folders or --xmp.")
    if what == "tree" and (format not in (None, "json") or (to and not to.lower().endswith(".json"))):
        raise PictreeError("The nested tree comes only as JSON. For rows, use --what nodes.")
    contents = opened_whole(model, quick=not files and what != "near-copies")
    if files:
        from pictree._app.sync import up_to_date
        from pictree._render.exports.folders import export_classes, export_folders
        from pictree._render.exports.xmp import export_xmp

        contents = up_to_date(contents, run)  # so that no file gets what was said of another picture
        if folders is not None:
            export_folders(contents, folders, copy, overwrite, run, subjects)
        if classes is not None:
            export_classes(contents, classes, least, copy, run)
        if xmp is not None:
            export_xmp(contents, xmp, overwrite, run, guesses, subjects, withdraw)
        return
    from pictree._app.export import listing, nested_tree, write_nested_tree

    if what != "tree":
        print_table(listing(contents, what or "pictures", run), format or "table", to, overwrite)
    elif to is not None:
        write_nested_tree(contents, to, overwrite)
    else:
        with output(data=True) as stream:
            stream.write(nested_tree(contents))
