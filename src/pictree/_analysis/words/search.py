"""Scores for the pictures of a model, by words or by example. From `FOUND` on, a picture is a match."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from pictree._analysis.words.index import FOUND, INFERRED, in_file_names, picture_index, with_own_names
from pictree._analysis.words.query import Phrase, Phrases
from pictree._analysis.words.score import along, embed_texts, probability, standard_scores
from pictree._analysis.words.seeing import semantics_of
from pictree._analysis.words.stems import words_of
from pictree._analysis.words.terms import terms_of
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.space import Space, unit_rows
from pictree._records.contents import Contents

_FEW = 32
_FILE_LIKE = re.compile(r"\S*[\d_./]\S*")


class TextSearch:
    """What all the searches of one model share."""

    def __init__(self, contents: Contents, jobs: int = 1) -> None:
        self.files, self._semantics = contents.pictures.files, contents.semantics and semantics_of(contents, jobs)
        self._index = with_own_names(picture_index(replace(contents, semantics=self._semantics)), contents)
        self._phrases = Phrases(self._index.texts, self._index.kinds)

    def scores(self, text: str, run: Run, weights: str | None = None) -> np.ndarray:
        """(pictures,) float32. A picture's score is that of the phrase which it fits least."""
        if not text.strip():
            raise PictreeError("The search text is empty.")
        phrases, is_known = self._phrases.parse(text)
        filed = in_file_names(self.files, text).astype(np.float32)
        if not phrases or (not is_known and filed.any() and _FILE_LIKE.fullmatch(text.strip())):
            return filed
        if self._semantics is None and not is_known and not filed.any():
            self._tell_unknown(phrases, run)
        if is_known or self._semantics is None:
            return np.maximum(filed, np.min([self._of_phrase(phrase) for phrase in phrases], axis=0))

        stated = [phrase for phrase in phrases if self._phrases.is_stated(phrase)]
        gone = {word for phrase in stated for word in phrase.words}
        rest = " ".join(word for word in re.split(r"[\s,]+", text) if gone.isdisjoint(words_of(word))) if gone else text
        semantics = replace(self._semantics, weights=weights or self._semantics.weights)
        seen = probability(standard_scores(semantics, embed_texts(semantics, [rest], run))[:, 0])
        return np.maximum(filed, np.min([np.minimum(seen, INFERRED), *map(self._of_phrase, stated)], axis=0))

    def _of_phrase(self, phrase: Phrase) -> np.ndarray:
        if not phrase.texts:
            return np.zeros(len(self.files), np.float32)
        scores = self._index.scores[:, phrase.texts].max(axis=1).toarray().ravel()
        if self._semantics is None:
            return scores
        # The index has a term's matches. The other pictures get their order from its vector.
        terms = terms_of(self._semantics)
        own = np.array(phrase.texts) - (len(self._index.texts) - len(terms.texts))
        if not len(own := own[own >= 0]):
            return scores
        chances = probability((along(self._semantics, terms.directions[own]) + terms.priors[own]).max(axis=1))
        return np.maximum(scores, np.where(scores >= FOUND, 0, np.minimum(chances, 0.49 + chances / 128)))

    def _tell_unknown(self, phrases: list[Phrase], run: Run) -> None:
        word = next(phrase.words[0] for phrase in phrases if not phrase.texts)
        if not self._index.texts:
            raise PictreeError(
                "This model has no words to search. Run `pictree name MODEL` to search it by any text, "
                "or fit it again with --words FILE."
            )
        nearest = ", ".join(self._phrases.nearest(word))
        run.progress.warn(
            f'No picture has the word "{word}"{f" (the nearest are: {nearest})" * bool(nearest)}. '
            "To search by any text, run `pictree name MODEL` first."
        )


def search_like(contents: Contents, descriptor: np.ndarray) -> np.ndarray:
    """The cosine between `descriptor` and each picture."""
    descriptors, example = contents.view.descriptors, np.reshape(descriptor, (1, -1))
    if len(descriptors) < _FEW:  # too few to tell which directions are loud
        return unit_rows(descriptors.astype(np.float32)) @ unit_rows(example.astype(np.float32))[0]
    space = Space.learn(descriptors)
    return np.clip(space.embed(descriptors) @ space.embed(example)[0], -1, 1)
