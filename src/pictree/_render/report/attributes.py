"""What the page shows of the attributes."""

from typing import Any

import numpy as np

from pictree._analysis.attributes.crossing import crossings
from pictree._analysis.attributes.describe import best_crops, tied_words
from pictree._analysis.attributes.shortcuts import shortcuts
from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._render import summary
from pictree._render.drawing import draw_descriptor
from pictree._render.report.nodes import WORDS, named
from pictree._render.report.packing import image_url

_CROPS = 10
_MOST_SHORTCUTS = 100
_MOST_EXCEPTIONS = 10


def attribute_payload(contents: Contents, run: Run) -> dict[str, Any]:
    tree, attributes = contents.tree, contents.attributes
    if attributes is None:
        return {"attributes": [], "strengths": np.zeros(0, np.int8), "shortcuts": []}
    settings, ids = (contents.attribute_view or contents.view).settings, tree.ids.tolist() if tree else []
    words = tied_words(attributes, contents.pictures.words, WORDS)
    described = {
        k: {
            **named(summary.attribute_label(contents, k), summary.name_at(contents.attribute_names, k)),
            "words": words[k],
            "drawing": None if attributes.heat else image_url(draw_descriptor(settings, attributes.components[k])),
            "crops": [[picture, *np.round(box, 3).tolist()] for picture, box in best_crops(contents, k, _CROPS)],
            "rank": rank,
            "subjects": [ids[node] for node in one.subjects],
            "repeats": one.repeats and ids[one.repeats],
        }
        for rank, one in enumerate(crossings(contents))
        for k in [one.attribute]
    }
    found = [{**vars(one), "exceptions": one.exceptions[:_MOST_EXCEPTIONS]} for one in shortcuts(contents)]
    chances = attributes.probabilities
    return {
        "attributes": [described[k] for k in sorted(described)],
        "strengths": _quantised(attributes.strengths),
        "attributePercents": np.rint(100 * chances * (chances >= 0.5)).T.astype(np.uint8),
        "shortcuts": found[:_MOST_SHORTCUTS],
    }


def _quantised(strengths: np.ndarray) -> np.ndarray:
    """(attributes, pictures) in -127..127 of each attribute's strongest, 0 only where it is absent."""
    rows = np.zeros(strengths.shape[::-1], dtype=np.int8)
    for row, column in zip(rows, strengths.T, strict=True):
        row[:] = np.sign(column) * np.ceil(127 * (np.abs(column) / (np.abs(column).max() or 1)))
    return rows
