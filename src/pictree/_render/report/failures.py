"""What the page shows of a classifier's predictions, once `evaluate` has been given some."""

from typing import Any

import numpy as np

from pictree._analysis.slices.failures import PREDICTION, Evaluation
from pictree._core.run import Run
from pictree._records.columns import Column
from pictree._records.contents import Contents
from pictree._render.tables.slices import slice_cells

_EXAMPLES = 10


def failure_payload(contents: Contents, run: Run) -> dict[str, Any]:
    """`mistake` is each picture's index into `mistakes`, or -1 where its prediction is not known to be wrong."""
    if PREDICTION not in contents.pictures.columns:
        return {"evaluated": 0, "failures": [], "mistakes": [], "mistake": np.zeros(0, np.int32)}
    evaluation = Evaluation.of(contents)
    wrong = evaluation.rows[evaluation.wrong]
    texts: list[str | None] = [None] * len(contents.pictures)
    for row, (label, prediction) in zip(wrong.tolist(), evaluation.mistakes(wrong), strict=True):
        texts[row] = f"{label} taken for {prediction}"
    mistakes = Column.of_texts(texts)
    failures = [
        {
            **dict(zip(("kind", "id", "name"), slice_cells(contents, failure.where), strict=True)),
            "sign": failure.where.sign,
            "pictures": failure.pictures,
            "errors": len(failure.wrong),
            "elsewhere": failure.rate_elsewhere,
            "examples": failure.examples(_EXAMPLES).tolist(),
        }
        for failure in evaluation.failures(contents)
    ]
    return {
        "evaluated": len(evaluation.rows),
        "failures": failures,
        "mistakes": mistakes.texts,
        "mistake": mistakes.values,
    }
