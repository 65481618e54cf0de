"""What the page's search looks through: each known text, and the pictures that the command would find by it."""

from dataclasses import replace
from typing import Any

import numpy as np

from pictree._analysis.words.index import FOUND, picture_index
from pictree._analysis.words.seeing import seen_note, semantics_of
from pictree._analysis.words.stems import RULES
from pictree._core.run import Run
from pictree._records.contents import Contents

_LEVELS = 16  # of a score, as few as will put pictures in order, since a report may hold millions


def search_payload(contents: Contents, run: Run) -> dict[str, Any]:
    """The names of nodes are not among the texts, as an edit can change them while the page is open."""
    semantics = contents.semantics and semantics_of(contents, run.jobs)
    index = picture_index(replace(contents, semantics=semantics))
    found = index.scores * (index.scores >= FOUND)
    found.eliminate_zeros()
    found.sort_indices()
    keywords = semantics.keywords if semantics else np.zeros((0, 0), np.int32)
    chances = semantics.keyword_probability if semantics else np.zeros(0)
    about = {"texts": index.texts, "kinds": index.kinds, "named": bool(semantics), "note": seen_note(contents)}
    return {
        "search": {**RULES, **about, "keywords": keywords.shape[1]},
        "searchStarts": found.indptr.astype(np.int32),
        "searchSteps": np.diff(found.indices, prepend=0).astype(np.int32),  # from row to row, which compresses well
        "searchLevels": np.where(found.data < 1, found.data * 2 * _LEVELS, 255).astype(np.uint8),
        "keywordTerms": keywords.ravel(),
        "keywordPercent": np.floor(100 * chances.ravel().astype(np.float32)).astype(np.uint8),
    }
