"""What the page knows of labels."""

from typing import Any

import numpy as np

from pictree._analysis.labels.columns import known_classes
from pictree._core.run import Run
from pictree._records.contents import Contents


def label_columns(contents: Contents) -> dict[str, np.ndarray]:
    """Each picture's label as an index, or -1, and its probability in thousandths: 1000 only if the user gave it."""
    columns, count = contents.pictures.columns, len(contents.pictures)
    if "label_probability" not in columns:
        return {"label": np.full(count, -1, np.int32), "labelProbability": np.zeros(count, np.uint16)}
    return {
        "label": columns["label"].values.astype(np.int32),
        "labelProbability": (1000 * np.nan_to_num(columns["label_probability"].values)).astype(np.uint16),
    }


def label_payload(contents: Contents, run: Run) -> dict[str, Any]:
    labels = contents.pictures.columns.get("label")
    return {"labels": labels.texts if labels else [], "classNames": known_classes(contents), **label_columns(contents)}
