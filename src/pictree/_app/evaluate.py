"""`evaluate`: where a classifier goes wrong. Its predictions stay in the model, so that its report can show that."""

from typing import Any

from pictree._analysis.audit.stated import classes_of
from pictree._analysis.slices.failures import PREDICTION, SURE, TRUE_LABEL, Evaluation
from pictree._app.label_sources import read_predictions
from pictree._core.checks import counted
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._io.matching import a_few
from pictree._records.columns import Column
from pictree._records.contents import Contents
from pictree._render.tables.slices import failures_table
from pictree._render.tables.table import Table


def evaluate(
    contents: Contents,
    table: Any,
    file_column: str | None,
    prediction_column: str | None,
    label_column: str | None,
    run: Run,
) -> tuple[Contents, Table]:
    """`contents` with these predictions in place of any earlier ones, and the failures."""
    read = read_predictions(contents.pictures, table, file_column, prediction_column, label_column, run)
    predicted, true = (Column.of_texts([texts.get(row) for row in range(len(contents.pictures))]) for texts in read)
    contents = contents.with_columns(**{PREDICTION: predicted, TRUE_LABEL: true})
    visible = contents.visible()
    evaluation = Evaluation.of(visible)
    _check(evaluation)
    failures, wrong = failures_table(visible, evaluation), evaluation.wrong
    if left_out := int(evaluation.predictions.known.sum()) - len(wrong):
        run.progress.say(f"Left out {counted(left_out, 'picture')} with a prediction but no label.")
    if not true.texts and (guessed := int((~classes_of(visible).known[evaluation.rows]).sum())):
        run.progress.say(f"{guessed:,} of the labels were not given but spread, with a probability of {SURE} or more.")
    told = f"Wrong: {int(wrong.sum()):,} of {counted(len(wrong), 'prediction')} ({wrong.mean():.1%})."
    run.progress.say(
        told + " No node or attribute has far more than its share." * bool(wrong.any() and not len(failures))
    )
    return contents, failures


def with_predictions_of(evaluated: Contents, contents: Contents) -> Contents:
    """For a model that may have changed since it was `evaluated`."""
    rows, columns = evaluated.pictures.rows_of(contents.pictures.ids), evaluated.pictures.columns
    return contents.with_columns(**{name: columns[name].take(rows) for name in (PREDICTION, TRUE_LABEL)})


def _check(evaluation: Evaluation) -> None:
    if not len(evaluation.rows):
        raise PictreeError(
            "None of these pictures has a label to hold its prediction against.\n"
            "Give the table a `label` column, name another with --label-column, or use `pictree label` first."
        )
    said, due = evaluation.predictions.texts, evaluation.labels.texts
    if set(map(fold, said)).isdisjoint(map(fold, due)):
        raise PictreeError(
            f"The predictions ({a_few(said)}) and the labels ({a_few(due)}) have no class in common.\n"
            "Write both in the same way, or choose other columns with --prediction-column and --label-column."
        )
