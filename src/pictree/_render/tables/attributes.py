"""A model's attributes as tables."""

from collections.abc import Sequence

import numpy as np

from pictree._analysis.attributes.crossing import crossings
from pictree._analysis.attributes.describe import shares, strongest, tied_words
from pictree._analysis.attributes.score import Scores
from pictree._analysis.attributes.shortcuts import shortcuts
from pictree._core.errors import PictreeError
from pictree._records.attributes import Attributes
from pictree._records.contents import Contents, attributes_of
from pictree._render.names import NAME_COLUMNS, mark, name_cells, padded
from pictree._render.tables.table import Table

_WORDS = 5
_EXAMPLES = 3


def attributes_table(contents: Contents, probabilities: bool = False) -> Table:
    return scores_table(contents, contents.pictures.files, attributes_of(contents), probabilities)


def scores_table(contents: Contents, files: Sequence[str], scores: Attributes | Scores, probabilities: bool) -> Table:
    """`file`, then one column for each attribute, headed by its id and name. A strength is 0 only where absent."""
    strengths = scores.probabilities.astype(np.float64).round(3) if probabilities else scores.strengths
    names = padded(contents.attribute_names, strengths.shape[1])
    header = [f"attribute {k}: {name.text}{mark(name)}" if name else f"attribute {k}" for k, name in enumerate(names)]
    rows = [
        (file, *(float(f"{value:.5g}") if value else 0.0 for value in row.tolist()))
        for file, row in zip(files, strengths, strict=True)
    ]
    return Table(("file", *header), rows)


def attribute_list_table(contents: Contents) -> Table:
    """One row per attribute, by id. `rank` puts those that cross subjects first."""
    attributes, files = attributes_of(contents), contents.pictures.files
    names = padded(contents.attribute_names, len(attributes.components))
    ids = contents.tree.ids.tolist() if contents.tree else []
    words, portions = tied_words(attributes, contents.pictures.words, _WORDS), shares(attributes).round(4).tolist()
    rows = []
    for rank, crossing in enumerate(crossings(contents), 1):
        k = crossing.attribute
        ends = ([files[picture] for picture in strongest(attributes, k, sign, _EXAMPLES)] for sign in (1, -1))
        subjects = [ids[node] for node in crossing.subjects]
        repeats = ids[crossing.repeats] if crossing.repeats else None
        rows.append((k, portions[k], *name_cells(names[k]), words[k], *ends, rank, subjects, repeats))
    columns = ("attribute", "share", *NAME_COLUMNS, "words", "positive", "negative", "rank", "subjects", "repeats")
    return Table(columns, sorted(rows))


def shortcuts_table(contents: Contents) -> Table:
    names, files = padded(contents.attribute_names, len(attributes_of(contents).components)), contents.pictures.files
    if "label" not in contents.pictures.columns and not any(contents.pictures.words):
        raise PictreeError(
            "A shortcut ties a label to an attribute, and this model has no labels or words.\n"
            "Give it labels with: pictree label MODEL TABLE"
        )
    rows = []
    for one in shortcuts(contents):
        figures = one.pictures, round(one.share, 4), round(one.share_elsewhere, 4)
        exceptions = [files[picture] for picture in one.exceptions]
        rows.append((one.label, one.attribute, *name_cells(names[one.attribute]), *figures, exceptions))
    return Table(("label", "attribute", *NAME_COLUMNS, "pictures", "share", "share_elsewhere", "exceptions"), rows)
