"""The words of a collection as a sparse matrix."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from pictree._core.patches import offsets_of
from pictree._core.text import fold
from pictree._records.tagger import Tagger

PLACE_COLUMNS = ("location", "city", "state", "country")  # among the columns of pictures

_NEGLIGIBLE = 0.001


def index_words(words: Sequence[Sequence[str]], known: Sequence[str] = ()) -> tuple[list[str], csr_array]:
    """The vocabulary, and a 0/1 matrix of pictures by words. Case variants are one word.

    The vocabulary has the `known` words, and then the others from the commonest down.
    """
    spellings = Counter(chain.from_iterable(words))
    shown, counts = {fold(word): word for word in known}, Counter[str]()
    for word, _ in spellings.most_common():
        shown.setdefault(fold(word), word)
    for word, count in spellings.items():  # ties stay as written, so "golf" precedes "course"
        counts[fold(word)] += count
    ids = {key: index for index, key in enumerate(dict.fromkeys([*map(fold, known), *dict(counts.most_common())]))}
    columns = np.fromiter(map({word: ids[fold(word)] for word in spellings}.get, chain.from_iterable(words)), np.int32)
    uses = indicator(offsets_of(list(map(len, words))), columns, len(ids))
    uses.sum_duplicates()
    return [shown[key] for key in ids], uses.minimum(1)


def likely_uses(tagger: Tagger | None, vocabulary: Sequence[str], pictures: int) -> csr_array:
    """Like the matrix of `index_words`, with the probability that each picture would be given each word."""
    shape = pictures, len(vocabulary)
    if tagger is None:
        return csr_array(shape, dtype=np.float32)
    ids = {fold(word): index for index, word in enumerate(vocabulary)}
    columns = np.array([ids.get(fold(word), -1) for word in tagger.vocabulary])[tagger.likely_words]
    at = np.nonzero((columns >= 0) & (tagger.likely_probability >= _NEGLIGIBLE))
    return csr_array((tagger.likely_probability[at], (at[0], columns[at])), shape=shape)


def indicator(offsets: np.ndarray, columns: np.ndarray, width: int) -> csr_array:
    """A matrix whose row `r` has ones at `columns[offsets[r] : offsets[r + 1]]`."""
    return csr_array((np.ones(len(columns), np.float32), columns, offsets), shape=(len(offsets) - 1, width), copy=True)
