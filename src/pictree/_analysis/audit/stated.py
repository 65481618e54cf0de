"""What the user has said of the pictures, which the audit checks or obeys: labels, splits and marks."""

from typing import NamedTuple

import numpy as np

from pictree._analysis.labels.given import given_labels
from pictree._core.text import fold
from pictree._io.datasets.folders import SPLITS, class_folders, split_of
from pictree._records.columns import Column
from pictree._records.contents import Contents
from pictree._records.edits import latest_texts

MARKS = ("keep", "remove", "relabel")
_MOSTLY = 0.7


class Mark(NamedTuple):
    action: str  # one of MARKS
    label: str = ""  # the new one

    @classmethod
    def of(cls, text: str) -> "Mark":
        """From its form in the history, such as `remove` or `relabel:dog`."""
        action, _, label = text.partition(":")
        return cls(action.strip().lower(), label.strip())

    def __str__(self) -> str:
        return f"{self.action}:{self.label}" if self.label else self.action


def classes_of(contents: Contents) -> Column:
    """Each picture's one label: the one given, or else its folder if that is a word, or else its only word."""
    pictures, given = contents.pictures, given_labels(contents)
    if not any(pictures.words):
        return given
    # Where many pictures have several words or none, words are tags, and one that stands alone is no class.
    alone = sum(len(words) == 1 for words in pictures.words) >= _MOSTLY * len(pictures)
    spellings = {fold(text): text for text in given.texts}
    folded = {word: fold(word) for word in set().union(*pictures.words)}

    def from_words(folder: str, words: list[str]) -> str | None:
        if len(words) > 1 or not alone:
            words = [word for word in words if folded[word] == fold(folder)]
        return spellings.get(folded[words[0]], words[0]) if words else None

    rows = zip(given.cells(), class_folders(pictures.files), pictures.words, strict=True)
    return Column.of_texts([str(text) if text else from_words(folder, words) for text, folder, words in rows])


def split_ranks(contents: Contents) -> np.ndarray:
    """Each picture's index in `SPLITS`, or -1 where it is in none of them."""
    splits = contents.pictures.columns.get("split")
    if splits is None:
        return np.full(len(contents.pictures), -1)
    return np.array([*(SPLITS.index(one) if one else -1 for one in map(split_of, splits.texts)), -1])[splits.values]


def marks_of(contents: Contents) -> dict[int, Mark]:
    """By row."""
    said = latest_texts(contents.history, "mark")
    rows = contents.pictures.rows_of(list(said)).tolist()
    return {row: Mark.of(mark) for row, mark in zip(rows, said.values(), strict=True) if row >= 0}


def marked_for_removal(contents: Contents) -> set[int]:
    return {row for row, mark in marks_of(contents).items() if mark.action == "remove"}
