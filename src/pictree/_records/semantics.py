"""What the naming network leaves in a model, so that names can follow edits and any text can be searched."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from pictree._records.axes import PER_PICTURE, need, need_indices, need_shape
from pictree._records.blobs import Blobs

MATCH = np.dtype([("term", "<u2"), ("score", "<f2")])
KEYWORDS = 8  # for each picture


@dataclass(frozen=True)
class Vocabulary:
    terms: list[str] = field(default_factory=list)
    parent: list[int] = field(default_factory=list)  # comes before its children; -1 at the top
    links: list[tuple[int, int]] = field(default_factory=list)  # a term, and a further broader term


@dataclass(frozen=True)
class Semantics:
    """Pictures and terms in one space. A picture whose `scale` is 0 has yet to be scored; see `semantics_of`."""

    weights: str | None  # the folder of the network, or None for the pinned download
    vocabulary: Vocabulary
    term_vectors: np.ndarray | None  # (terms, width) float16, unit rows; None where they come with the package
    background: np.ndarray | None  # the same of the built-in terms, against which every text is measured
    over_words: bool  # whether the terms are to name the groups in place of the user's words
    vectors: Annotated[np.ndarray, PER_PICTURE]  # (pictures, width) int8: a direction, of any length
    seen: Annotated[np.ndarray, PER_PICTURE]  # bool: the vector is the network's, and not an estimate
    scale: Annotated[np.ndarray, PER_PICTURE]  # float32: from a product with the vector to a standard score
    bar: Annotated[np.ndarray, PER_PICTURE]  # float32: taken off each of the picture's scores
    matches: Annotated[Blobs, PER_PICTURE]  # an array of `MATCH`: the terms that the picture shows
    keywords: Annotated[np.ndarray, PER_PICTURE]  # (pictures, KEYWORDS) int32: terms, best first, or -1
    keyword_probability: Annotated[np.ndarray, PER_PICTURE]  # (pictures, KEYWORDS) float16

    def check(self) -> None:
        width, terms = need_shape("semantics.vectors", self.vectors, None, None)[1], len(self.vocabulary.terms)
        if self.term_vectors is not None:
            need_shape("semantics.term_vectors", self.term_vectors, terms, width)
        if self.background is not None:
            need_shape("semantics.background", self.background, None, width)
        need(len(self.vocabulary.parent) == terms > 0, "semantics.vocabulary does not have a parent for each term")
        need_indices("semantics.vocabulary.parent", np.array(self.vocabulary.parent), -1, terms)
        need_indices("semantics.vocabulary.links", np.array(self.vocabulary.links, int), 0, terms)
        need(not (self.matches.offsets % MATCH.itemsize).any(), "semantics.matches is cut inside a match")
        need_indices("semantics.matches", self.matches.joined().view(MATCH)["term"], 0, terms)
        need_indices("semantics.keywords", self.keywords, -1, terms)
        need_shape("semantics.keyword_probability", self.keyword_probability, *self.keywords.shape)


def blank_rows(pictures: int, width: int) -> dict[str, Any]:
    """The fields of `Semantics` for pictures of which nothing is known."""
    return {
        "vectors": np.zeros((pictures, width), np.int8),
        "seen": np.zeros(pictures, bool),
        "scale": np.zeros(pictures, np.float32),
        "bar": np.zeros(pictures, np.float32),
        "matches": Blobs.of([b""] * pictures),
        "keywords": np.full((pictures, KEYWORDS), -1, np.int32),
        "keyword_probability": np.zeros((pictures, KEYWORDS), np.float16),
    }


def as_bytes(vectors: np.ndarray) -> np.ndarray:
    """Rows for `Semantics.vectors`. They are a quarter as large as floats, and several times quicker to search."""
    rows = vectors.astype(np.float32)
    return np.round(rows * (127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-30))).astype(np.int8)
