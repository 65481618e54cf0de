"""`pictree label`."""

from typing import Annotated

import typer

from pictree._cli import options as o
from pictree._cli.terminal import working

_TABLE = "A table with the columns file and label, for some of the pictures."
_NAMES = 'Sort into classes by their names alone: "cat,dog,receipt", or a file with one on each line.'


def label(
    model: o.ModelFolder,
    table: Annotated[str | None, typer.Argument(metavar="TABLE", help=_TABLE, show_default=False)] = None,
    names: Annotated[str | None, o.option("--names", _NAMES, "NAMES")] = None,
    file_column: Annotated[str | None, o.option("--file-column", "The table's column of files.", "NAME")] = None,
    label_column: Annotated[
        str | None, o.option("--label-column --words-column", "The table's column of labels.", "NAME")
    ] = None,
    folder_words: Annotated[bool, o.option("--folder-words", "Take each picture's folder as its label.")] = False,
    unsorted: Annotated[str | None, o.option("--unsorted", "With that: a folder that is no class.", "NAME")] = None,
    node: Annotated[int | None, o.option("--node", "Label all pictures of this node.", "ID", min=0)] = None,
    files: Annotated[list[str] | None, o.option("--file", "Label this picture; may be repeated.", "FILE")] = None,
    text: Annotated[str | None, o.option("--as", 'The label for --node or --file; "" takes it back.', "LABEL")] = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
) -> None:
    """Take labels for some pictures, or only the names of the classes, and label all the rest."""
    from pictree._app import storing
    from pictree._app.label import progress_of
    from pictree._app.label_names import labelling
    from pictree._core.checks import as_path

    change = labelling(names, table, file_column, label_column, folder_words, unsorted, text, node, tuple(files or ()))
    with working(quiet, jobs, device) as run:
        stored = storing.change(as_path(model), lambda old: change(old, run), run)
        run.progress.say(progress_of(stored.contents.visible()))
