"""Every picture's label and its probability, from all that the user has said."""

from dataclasses import replace

import numpy as np

from pictree._analysis.audit.stated import classes_of
from pictree._analysis.labels.given import given_labels, named_classes
from pictree._analysis.labels.graph import Graph
from pictree._analysis.labels.spread import spread
from pictree._core.text import fold
from pictree._records.columns import Column
from pictree._records.contents import Contents

LABEL_COLUMNS = ("label", "label_probability")
_STRANGE = 0.15  # a familiarity; while half of all pictures have less, the labelling has only begun


def known_classes(contents: Contents) -> list[str]:
    """Those of the labels that were given, of `--names`, and of the folders or words that stand for classes."""
    texts = [*classes_of(contents).texts, *named_classes(contents).values()]
    return sorted({fold(text): text for text in texts}.values(), key=fold)


def label_columns(contents: Contents, graph: Graph) -> dict[str, Column]:
    """`LABEL_COLUMNS` for the pictures of `graph`, which are the model's and any newcomers. Empty without labels."""
    given = given_labels(contents).take(np.where(contents.kept(), np.arange(graph.members), -1))
    given = Column.of_texts([*given.cells(), *[None] * graph.newcomers])  # type: ignore[list-item]
    if not given.texts:
        return {}
    classes, chances, familiarity = spread(graph, given.values)
    if len(given.texts) == 1 or np.median(familiarity[: graph.members]) < _STRANGE:
        classes = np.where(chances < 0.5, -1, classes)
    return {"label": replace(given, values=classes), "label_probability": Column.of_numbers(chances.round(4))}
