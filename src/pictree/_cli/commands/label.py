"""The commands that take a table of labels or of predictions."""

from typing import Annotated

import typer

from pictree._cli import options as o
from pictree._cli.terminal import changed, opened_whole
from pictree._core.errors import PictreeError

_LABELS = "A table with the columns file and label, for some of the pictures."
_PREDICTIONS = "A table with the columns file and prediction, and label unless the model has the labels."
_NAMES = 'Sort into classes by their names alone: "cat,dog,receipt", or a file with one on each line.'


def label(
    *,
    model: o.ModelFolder,
    table: Annotated[str | None, typer.Argument(metavar="TABLE", help=_LABELS, show_default=False)] = None,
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
    run: o.OnDevice,
) -> None:
    """Take labels for some pictures, or only the names of the classes, and label all the rest."""
    from pictree._app.label import progress_of
    from pictree._app.label_sources import LabelSource, label_from

    source = LabelSource(table, names, file_column, label_column, folder_words, unsorted, text, node, files or ())
    run.progress.say(progress_of(changed(model, lambda old: label_from(old, source, run), run).visible()))


def evaluate(
    *,
    model: o.ModelFolder,
    table: Annotated[str, typer.Argument(metavar="TABLE", help=_PREDICTIONS, show_default=False)],
    file_column: Annotated[str | None, o.option("--file-column", "The table's column of files.", "NAME")] = None,
    prediction_column: Annotated[
        str | None, o.option("--prediction-column", "The table's column of predictions.", "NAME")
    ] = None,
    label_column: Annotated[
        str | None, o.option("--label-column", "The table's column of true labels.", "NAME")
    ] = None,
    rows: o.Rows,
    run: o.OnThreads,
) -> None:
    """List the nodes and attributes in which a classifier errs far more than elsewhere, worst first.

    The predictions are kept in MODEL, whose report then shows these failures with their pictures.
    """
    from pictree._app.evaluate import evaluate, with_predictions_of

    evaluated, failures = evaluate(opened_whole(model), table, file_column, prediction_column, label_column, run)
    try:
        changed(model, lambda now: with_predictions_of(evaluated, now), run)
    except (OSError, PictreeError):
        run.progress.warn(f"Cannot write to {model}, so its report lacks these findings.")
    rows.print(failures)
