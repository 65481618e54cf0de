"""Where a classifier goes wrong, from the predictions that `evaluate` has left in a model."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pictree._analysis.audit.stated import classes_of
from pictree._analysis.slices.search import Slice, unusual_slices
from pictree._core.space import spread_rows
from pictree._core.text import fold
from pictree._records.columns import Column
from pictree._records.contents import Contents
from pictree._records.shape import Shape

PREDICTION, TRUE_LABEL = "prediction", "true_label"  # the names of their columns
SURE = 0.9  # the least probability of a spread label that is taken for true
_LEAST_ODDS = 2.5  # of an error in a failure, over those elsewhere


@dataclass(frozen=True)
class Failure:
    where: Slice
    pictures: int  # in it that have both a prediction and a label
    wrong: np.ndarray  # their rows, where the two differ; the commonest mistakes first
    rate_elsewhere: float

    def examples(self, count: int) -> np.ndarray:
        """From all its kinds of mistake, as the commonest alone may hide what they share. That one still leads."""
        return self.wrong[spread_rows(len(self.wrong), count)]


@dataclass(frozen=True)
class Evaluation:
    predictions: Column
    labels: Column
    rows: np.ndarray  # the pictures that have both
    wrong: np.ndarray  # for each of those

    @classmethod
    def of(cls, contents: Contents) -> "Evaluation":
        predictions, labels = contents.pictures.columns[PREDICTION], true_labels(contents)
        rows = np.flatnonzero(predictions.known & labels.known)
        numbers: dict[str, int] = {}
        said, due = (
            np.array([numbers.setdefault(fold(text), len(numbers)) for text in column.texts], int)[column.values[rows]]
            for column in (predictions, labels)
        )
        return cls(predictions, labels, rows, said != due)

    def mistakes(self, rows: np.ndarray) -> list[tuple[str, str]]:
        """The label and the prediction of each of these pictures."""
        return [
            (self.labels.texts[self.labels.values[row]], self.predictions.texts[self.predictions.values[row]])
            for row in rows
        ]

    def failures(self, contents: Contents) -> list[Failure]:
        """The one that accounts for most errors first."""
        rows, wrong, tree = self.rows, self.wrong, contents.tree
        shape = Shape(tree.parent, tree.pictures.node[rows]) if tree else None
        strengths = contents.attributes.strengths[rows] if contents.attributes else np.zeros((len(rows), 0))
        found = []
        for where in unusual_slices(shape, strengths, wrong, _LEAST_ODDS):
            errors = rows[np.sort(where.members[wrong[where.members]])]
            mistakes = self.mistakes(errors)
            rank = {mistake: place for place, (mistake, _) in enumerate(Counter(mistakes).most_common())}
            errors = errors[np.argsort([rank[mistake] for mistake in mistakes], kind="stable")]
            elsewhere = (wrong.sum() - len(errors)) / (len(rows) - len(where.members))
            found.append(Failure(where, len(where.members), errors, float(elsewhere)))
        return found


def true_labels(contents: Contents) -> Column:
    """Those that came with the predictions; or else the model's own, and spread ones where they are sure."""
    columns = contents.pictures.columns
    if TRUE_LABEL in columns and columns[TRUE_LABEL].known.any():
        return columns[TRUE_LABEL]
    stated = classes_of(contents)
    if "label" not in columns:
        return stated
    spread = zip(columns["label"].cells(), columns["label_probability"].values.tolist(), strict=True)
    sure = (text if chance >= SURE else None for text, chance in spread)
    return Column.of_texts([str(own or guess or "") for own, guess in zip(stated.cells(), sure, strict=True)])
