"""`pictree evaluate`."""

from typing import Annotated

import typer

from pictree._cli import options as o
from pictree._cli.terminal import opened_whole, print_table, working
from pictree._core.errors import PictreeError

_TABLE = "A table with the columns file and prediction, and label unless the model has the labels."


def evaluate(
    model: o.ModelFolder,
    table: Annotated[str, typer.Argument(metavar="TABLE", help=_TABLE, show_default=False)],
    file_column: Annotated[str | None, o.option("--file-column", "The table's column of files.", "NAME")] = None,
    prediction_column: Annotated[
        str | None, o.option("--prediction-column", "The table's column of predictions.", "NAME")
    ] = None,
    label_column: Annotated[
        str | None, o.option("--label-column", "The table's column of true labels.", "NAME")
    ] = None,
    format: o.Format = "table",
    to: o.To = None,
    jobs: o.Jobs = None,
    quiet: o.Quiet = False,
) -> None:
    """List the nodes and attributes in which a classifier errs far more than elsewhere, worst first.

    The predictions are kept in MODEL, whose report then shows these failures with their pictures.
    """
    from pictree._app import storing
    from pictree._app.evaluate import evaluate, with_predictions_of
    from pictree._core.checks import as_path

    with working(quiet, jobs) as run:
        evaluated, failures = evaluate(opened_whole(model), table, file_column, prediction_column, label_column, run)
        try:
            storing.change(as_path(model), lambda now: with_predictions_of(evaluated, now), run)
        except (OSError, PictreeError):
            run.progress.warn(f"Cannot write to {model}, so its report lacks these findings.")
        print_table(failures, format, to)
