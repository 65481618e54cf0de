"""What the page knows of each picture: its file, its size and its words."""

from pathlib import Path
from typing import Any

import numpy as np

from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._render import summary
from pictree._render.report.packing import CHUNK
from pictree._render.report.thumbnails import shared_tables

_SUGGESTIONS = 6
_LEAST_SUGGESTED = 0.1


def file_payload(contents: Contents, run: Run) -> dict[str, Any]:
    pictures = contents.pictures
    return {
        "title": summary.title(contents),
        "chunk": CHUNK,
        "hasThumbnails": len(pictures.thumbnails.data) > 0,
        "thumbnailTables": shared_tables(),
        "files": pictures.files,
        "ids": pictures.ids.astype(np.int32),
        "folders": [Path(folder).absolute().as_uri().rstrip("/") for folder in pictures.folders],
        "folder": pictures.folder.astype(np.int32),
        "relative": {i: path for i, path in enumerate(pictures.relative) if path and path != pictures.files[i]},
        "sizes": pictures.sizes.astype(np.int32),
        "order": summary.typical_order(contents).astype(np.int32),
    }


def word_payload(contents: Contents, run: Run) -> dict[str, Any]:
    """The vocabulary, and each picture's own and suggested words as runs of indices into it."""
    words, tagger, index = contents.pictures.words, contents.tagger, dict[str, int]()
    own = np.array([index.setdefault(word, len(index)) for row in words for word in dict.fromkeys(row)], np.int32)
    counts = np.array([len(set(row)) for row in words], np.int32)
    likely, chances = np.zeros((len(words), 0), np.int32), np.zeros((len(words), 0))
    if tagger is not None:
        numbers = np.array([index.setdefault(word, len(index)) for word in tagger.vocabulary], np.int32)
        likely, chances = numbers[tagger.likely_words[:, :_SUGGESTIONS]], tagger.likely_probability[:, :_SUGGESTIONS]
    first = np.arange(len(words)) * len(index)  # so that a number stands for a picture and a word
    shown = (chances >= _LEAST_SUGGESTED) & ~np.isin(first[:, None] + likely, np.repeat(first, counts) + own)
    return {
        "vocabulary": list(index),
        "ownWords": own,
        "ownCounts": counts,
        "suggestedWords": likely[shown],
        "suggestedPercent": np.rint(100 * chances[shown]).astype(np.uint8),
        "suggestedCounts": shown.sum(axis=1).astype(np.uint8),
    }
