"""Tables that give one label, or one prediction, for each of some pictures."""

import re
from collections.abc import Sequence
from typing import Any

from pictree._core.text import clean
from pictree._io.matching import Matcher
from pictree._io.tables.table import cell_at, key_of, text_of
from pictree._io.words.cells import cell_words
from pictree._io.words.columns import Sheet, choose_word_columns, flag_of, no_column, read_sheet
from pictree._io.words.listing import faults_named, open_listing
from pictree._io.words.text import split_tags, unquoted, without_markup

Pairs = list[tuple[str, str]]  # each name as it is written, with its label

_WHOLE_NUMBER = re.compile(r"\d+\.0+|\d(?:\.\d+)?[eE]\+0\d")  # a class, as pandas and NumPy write floats
_GAPS = ("", "NaN", "nan", "#N/A", "<NA>")  # but a class may be called None
_LABELS = (
    *("label", "labelname", "class", "classname", "category", "truelabel", "trueclass", "ytrue", "true", "truth"),
    *("groundtruth", "gt", "actual", "target", "labelid", "classid", "categoryid"),
)
_PREDICTIONS = (
    *("prediction", "predictions", "predicted", "predictedlabel", "predictedclass", "pred", "preds", "predlabel"),
    *("predclass", "ypred", "yhat"),
)


def read_labels(
    given: Any,
    file_column: str | None = None,
    column: str | None = None,
    option: str = "--label-column",
    matcher: Matcher | None = None,
) -> Pairs:
    """A cell is one label, commas and all, and an empty one is none. `column` is what the user gave with `option`.

    `given` is the path of a table, a data frame or a mapping. A list, or a row of 0 and 1, gives a pair for each label.
    """
    with faults_named(given):
        sheet = read_sheet(open_listing(given), file_column, matcher, option)
        if not sheet.rows:
            return []
        header, titled = sheet.table.header, _titled(sheet, _LABELS)
        splitters, flags, open_ended = choose_word_columns(
            sheet, column or (header[titled[0]] if titled else ""), option
        )
        if flags and not splitters:
            marked = ((cells, at) for _, cells in sheet.rows for at in flags if flag_of(cell_at(cells, at)) == 1)
            return [(sheet.name(cells), header[at]) for cells, at in marked]
        if not splitters or (not header and len(splitters) > 1):
            raise no_column(sheet.table, option)
        at = next(iter(splitters))
        if open_ended:
            sheet.join_tails([at], ", ")
        return _pairs(sheet, at)


def read_predictions(
    given: Any, file_column: str | None, prediction_column: str | None, label_column: str | None, matcher: Matcher
) -> tuple[Pairs, Pairs]:
    """A classifier's predictions, and the true labels if the table has them."""
    with faults_named(given):
        sheet = read_sheet(open_listing(given), file_column, matcher, "--prediction-column")
        if not sheet.rows:
            return [], []
        table = sheet.table
        predicted = [table.column(prediction_column, "--prediction-column")] if prediction_column else []
        predicted = predicted or (_titled(sheet, _PREDICTIONS) if table.header else sheet.others)
        if not predicted or (len(predicted) > 1 and not table.header):
            raise no_column(table, "--prediction-column")
        true = [table.column(label_column, "--label-column")] if label_column else _titled(sheet, _LABELS)
        true = [at for at in true if at != predicted[0]]
        if table.header and table.unit == "line":
            sheet.join_tails([predicted[0], *true[:1]], ", ")
        classes = table.classes.get(true[0], []) if true else []
        return _pairs(sheet, predicted[0], classes), _pairs(sheet, true[0]) if true else []


def _titled(sheet: Sheet, titles: Sequence[str]) -> list[int]:
    keys = [key_of(title) for title in sheet.table.header]
    return [keys.index(title) for title in titles if title in keys and keys.index(title) != sheet.named]


def _pairs(sheet: Sheet, column: int, classes: Sequence[str] = ()) -> Pairs:
    """A number stands for the one of `classes` that has it."""
    names = {str(number): name for number, name in enumerate(classes) if str(number) not in classes}
    rows = sheet.each(lambda cells: (sheet.name(cells), _labels(cell_at(cells, column))))
    return [(name, names.get(label, label)) for name, labels in rows for label in labels]


def _labels(cell: Any) -> list[str]:
    text = text_of(cell)
    if isinstance(cell, list | tuple | dict) or text.startswith(('{"', '[{"')):
        return cell_words(cell, split_tags)
    label = unquoted(clean(without_markup(text)))
    if _WHOLE_NUMBER.fullmatch(label) and float(label).is_integer():
        return [text_of(float(label))]
    return [] if label in _GAPS else [label]
