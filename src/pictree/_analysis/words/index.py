"""All that is known of a model's pictures in words. The command searches this, and the report is given it."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, hstack

from pictree._analysis.lexicon import PLACE_COLUMNS, index_words, likely_uses
from pictree._analysis.membership import membership
from pictree._analysis.words.score import probability, stored_matches
from pictree._analysis.words.seeing import semantics_of
from pictree._analysis.words.terms import terms_of
from pictree._records.contents import Contents

FOUND = 0.5  # the score from which a picture is a match
INFERRED = 1 - 2**-20  # the greatest score of what nobody has stated, which has 1
WORD, FACT, TERM = range(3)  # the kinds of text: the user's own; a date or a place; the vocabulary's

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_YEARS = range(1900, 2100)


@dataclass(frozen=True)
class Index:
    texts: list[str]
    kinds: list[int]
    scores: csc_array  # (pictures, texts) in 0..1. A term has only its matches.


def picture_index(contents: Contents) -> Index:
    """The words that pictures were given or would be, when and where they were taken, and last the model's terms."""
    count, columns = len(contents.pictures), contents.pictures.columns
    words, uses = index_words(contents.pictures.words)
    parts = [(words, WORD, uses.maximum(likely_uses(contents.tagger, words, count).minimum(INFERRED)))]
    for column in (columns[name] for name in PLACE_COLUMNS if name in columns):
        parts.append((column.texts, FACT, _one_each(column.values, len(column.texts))))
    if (taken := columns.get("taken")) and taken.known.any():
        months = np.nan_to_num(taken.values).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
        years = np.where(taken.known, months // 12 + 1970 - _YEARS.start, -1)
        parts.append((list(map(str, _YEARS)), FACT, _one_each(years, len(_YEARS))))
        parts.append((_MONTHS, FACT, _one_each(np.where(taken.known, months % 12, -1), 12)))
    if contents.semantics is not None:
        semantics = semantics_of(contents)
        terms, matches = terms_of(semantics), stored_matches(semantics)
        matches.data = np.minimum(probability(matches.data), INFERRED)
        parts.append(
            (["" if hide else text for text, hide in zip(terms.texts, terms.is_heading, strict=True)], TERM, matches)
        )
    return Index(
        [text for texts, _, _ in parts for text in texts],
        [kind for texts, kind, _ in parts for _ in texts],
        hstack([csc_array(scores, dtype=np.float32) for _, _, scores in parts], format="csc"),
    )


def with_own_names(index: Index, contents: Contents) -> Index:
    """A name that the user gave to a node finds its pictures. The texts of `index` stay the last."""
    names = enumerate(contents.node_names)
    named = {node: name.text for node, name in names if node and name and name.source == "user"}
    if contents.tree is None or not named:
        return index
    scores = hstack([membership(contents.tree.shape)[list(named)].T, index.scores], format="csc")
    return Index([*named.values(), *index.texts], [WORD] * len(named) + index.kinds, scores)


def in_file_names(files: list[str], text: str) -> np.ndarray:
    """(pictures,) bool. The text must not begin or end inside a word, so "cat" finds "cats/1" but not "vacation"."""
    text = text.strip().lower()
    before = "(?<![a-z])" * ("a" <= text[:1] <= "z") + r"(?<!\d)" * text[:1].isdigit()
    after = "s?(?![a-z])" * ("a" <= text[-1:] <= "z") + r"(?!\d)" * text[-1:].isdigit()
    pattern = re.compile(before + re.escape(text) + after)
    return np.array([text in file and pattern.search(file) is not None for file in map(str.lower, files)])


def _one_each(texts: np.ndarray, count: int) -> csc_array:
    """From the text of each picture, which has none where that is out of range."""
    rows = np.flatnonzero((texts >= 0) & (texts < count))
    return csc_array((np.ones(len(rows), np.float32), (rows, texts[rows])), shape=(len(texts), count))
