"""The semantics of format versions 1 to 3, which held vectors for only the pictures that the network had seen."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pictree._io.store.files import ARRAYS, read_array
from pictree._records.axes import Damage, need_indices, need_shape
from pictree._records.contents import Contents
from pictree._records.semantics import Semantics, Vocabulary, as_bytes, blank_rows


@dataclass(frozen=True)
class _Earlier:
    """Its other fields were worked out from these."""

    weights: str | None
    embedded: np.ndarray
    vectors: np.ndarray
    terms: list[str]
    term_parent: np.ndarray
    term_vectors: np.ndarray | None
    background: np.ndarray | None
    term_links: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int32))
    over_words: bool = False


def with_semantics(contents: Contents, document: Any, folder: Path) -> Contents:
    """The pictures are left to be estimated and scored, as any new ones are. The names stay until the model changes."""
    if document is None:
        return contents
    try:
        old = msgspec.convert(document, _Earlier, dec_hook=lambda _, name: read_array(folder / ARRAYS, str(name)))
    except msgspec.ValidationError as error:
        raise Damage(f"semantics is invalid ({error})") from None
    need_indices("semantics.embedded", old.embedded, -1, len(contents.pictures))
    need_shape("semantics.term_links", old.term_links, None, 2)
    width = need_shape("semantics.vectors", old.vectors, len(old.embedded), None)[1]
    rows, left = blank_rows(len(contents.pictures), width), old.embedded >= 0
    rows["vectors"][old.embedded[left]], rows["seen"][old.embedded[left]] = as_bytes(old.vectors[left]), True
    vocabulary = Vocabulary(old.terms, old.term_parent.tolist(), [*map(tuple, old.term_links.tolist())])
    background = old.background if old.weights else None  # version 1 also stored that of the pinned download
    semantics = Semantics(old.weights, vocabulary, old.term_vectors, background, old.over_words, **rows)
    return replace(contents, semantics=semantics)
