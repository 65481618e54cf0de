"""`select`: the pictures that are most worth labelling next."""

from collections.abc import Sequence

import numpy as np

from pictree._analysis.labels.given import given_labels
from pictree._analysis.labels.graph import Graph
from pictree._analysis.labels.select import select_pictures
from pictree._core.checks import whole_number
from pictree._core.run import Run
from pictree._records.contents import Contents, tree_of
from pictree._render.tables.table import Answers, Table

_LEAST_DOUBT = 0.1  # a sure label may still hide a class that nobody has named yet


def selected(contents: Contents, count: int, run: Run, passed: Sequence[int] = ()) -> np.ndarray:
    """The rows of up to `count` pictures that have no given label, best first, other than the rows `passed` over."""
    count = whole_number("The count", count, 1)
    chances = contents.pictures.columns.get("label_probability")
    doubt = np.ones(len(contents.pictures)) if chances is None else 1 - np.nan_to_num(chances.values)
    done = given_labels(contents).known
    done[list(passed)] = True
    return select_pictures(Graph.of(tree_of(contents)), count, done, doubt + _LEAST_DOUBT, run.jobs)


def select(contents: Contents, count: int, run: Run) -> Table:
    """A sheet to fill in and hand to `label`. `guess` is the label that the picture has been spread so far."""
    pictures, rows = contents.pictures, selected(contents, count, run)
    guesses = pictures.columns["label"].take(rows).cells() if "label" in pictures.columns else [None] * len(rows)
    sheet = [(pictures.files[row], None, guess) for row, guess in zip(rows.tolist(), guesses, strict=True)]
    return Table(("file", "label", "guess"), sheet, answers=Answers("label", _ever_given(contents)))


def _ever_given(contents: Contents) -> set[tuple[str, str]]:
    file_of = dict(zip(contents.pictures.ids.tolist(), contents.pictures.files, strict=True))
    edits = (edit for edit in contents.history if edit.kind == "label")
    pairs = (pair for edit in edits for pair in zip(edit.pictures, edit.texts, strict=True))
    return {(file_of[picture], text) for picture, text in pairs if picture in file_of}
