"""Matching a typed query to the texts that a model knows. The report's `search.js` follows the same steps."""

import difflib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pictree._analysis.words.index import FACT, TERM, WORD
from pictree._analysis.words.stems import stems, words_of


class Phrase(NamedTuple):
    words: list[str]
    texts: list[int]  # the known ones that have it, any of which will do; none if it is unknown


class Phrases:
    def __init__(self, texts: list[str], kinds: list[int]) -> None:
        self._texts, self._kinds = texts, kinds
        self._homes: dict[str, list[int]] = defaultdict(list)  # the texts that have each stem
        self._stems = [stems(text) for text in texts]
        for index, phrase in enumerate(self._stems):
            for stem in set(phrase):
                self._homes[stem].append(index)

    def parse(self, text: str) -> tuple[list[Phrase], bool]:
        """The query's phrases, and whether they say all that it does.

        They do not if one is unknown, or if two terms stand together: "red car" is more than "red, car".
        """
        parts = [list(self._phrases(part)) for part in text.split(",")]
        phrases = [phrase for part in parts for phrase in part]
        terms = (sum(all(self._kinds[at] == TERM for at in phrase.texts) for phrase in part) for part in parts)
        return phrases, all(phrase.texts for phrase in phrases) and max(terms) <= 1

    def is_stated(self, phrase: Phrase) -> bool:
        """Whether it is a date, a place or a proper name, which cannot be seen in a picture."""
        kinds = [self._kinds[at] for at in phrase.texts]
        proper = (self._kinds[at] == WORD and not self._texts[at].islower() for at in phrase.texts)
        return TERM not in kinds and (FACT in kinds or any(proper))

    def nearest(self, word: str) -> list[str]:
        """The user's words that are spelled most like `word`."""
        own = [text for text, kind in zip(self._texts, self._kinds, strict=True) if kind == WORD]
        return difflib.get_close_matches(word, sorted({known for text in own for known in words_of(text)}), 5, 0)

    def _phrases(self, text: str) -> Iterator[Phrase]:
        """The longest known ones, from left to right. The user's own texts are also found by any of their words."""
        words, rest = words_of(text), stems(text)
        while rest:
            homes = self._homes.get(rest[0], [])
            leading = (self._stems[at] for at in homes if rest[: len(self._stems[at])] == self._stems[at])
            phrase = max(leading, key=len, default=rest[:1])
            yield Phrase(words[-len(rest) :][: len(phrase)], [at for at in homes if self._has(at, phrase)])
            rest = rest[len(phrase) :]

    def _has(self, index: int, phrase: tuple[str, ...]) -> bool:
        own = self._stems[index]
        return set(phrase) <= set(own) if self._kinds[index] == WORD else phrase == own
