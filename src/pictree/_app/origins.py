"""Noting how pictures were read, so that `sync` can tell what has changed and read more in the same way."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._analysis.identity.folders import sidecar_stamps
from pictree._app.sources import Source
from pictree._core.checks import absolute, as_path
from pictree._io.pictures.discover import Found
from pictree._records.pictures import Origin, Pictures


def with_origins(pictures: Pictures, found: list[Found], source: Source) -> Pictures:
    """`found` has an entry for each of `pictures`."""
    given = source.images if isinstance(source.images, list | tuple) else [source.images]
    named = {as_path(path).resolve() for path in given if isinstance(path, str | os.PathLike)}
    words = absolute(source.words) if isinstance(source.words, str | os.PathLike) else None
    origins = [
        Origin(Path(folder) in named, words, source.folder_words, source.file_column, source.words_column)
        for folder in pictures.folders
    ]
    stamps = np.array([(file.size, file.modified) for file in found], np.int64).reshape(-1, 2)
    sidecars = np.array(sidecar_stamps(found), np.int64) if pictures.folders else None
    return replace(pictures, origins=origins, stamps=stamps, sidecars=sidecars)


def source_of(origin: Origin) -> Source:
    source = Source(folder_words=origin.folder_words, partial=True)
    if origin.words is None or not Path(origin.words).exists():
        return source
    return replace(source, words=origin.words, file_column=origin.file_column, words_column=origin.words_column)
