"""The words of a collection as a sparse matrix."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from pictree._core.text import fold
from pictree._records.tagger import Tagger

PLACE_COLUMNS = ("location", "city", "state", "country")  # among the columns of pictures

_NEGLIGIBLE = 0.001


def index_words(words: Sequence[Sequence[str]]) -> tuple[list[str], csr_array]:
    """The vocabulary, commonest first, and a 0/1 matrix of pictures by words. Case variants are one word."""
    spellings = Counter(word for picture in words for word in picture)
    folded = {word: fold(word) for word in spellings}
    shown: dict[str, str] = {}
    for word, _ in spellings.most_common():
        shown.setdefault(folded[word], word)
    sets = [tuple(dict.fromkeys(folded[word] for word in picture)) if picture else () for picture in words]
    counts = Counter(word for picture in sets for word in picture)
    order = [word for word, _ in counts.most_common()]  # ties stay as written, so "golf" precedes "course"
    ids = {word: index for index, word in enumerate(order)}
    columns = np.array(
        [index for picture in sets if picture for index in sorted(map(ids.__getitem__, picture))], np.int32
    )
    offsets = np.concatenate([[0], np.cumsum([len(picture) for picture in sets])]).astype(np.int64)
    return [shown[word] for word in order], indicator(offsets, columns, len(order))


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


def ancestry(parent: np.ndarray) -> csr_array:
    """A 0/1 matrix whose row for a node marks that node and all above it."""
    paths: list[list[int]] = []
    for node, above in enumerate(parent.tolist()):
        paths.append([*(paths[above] if above >= 0 else ()), node])
    offsets = np.concatenate([[0], np.cumsum([len(path) for path in paths])])
    return indicator(offsets, np.concatenate(paths), len(parent))


def count_by_node(parent: np.ndarray, nodes: np.ndarray, uses: csr_array) -> tuple[csr_array, np.ndarray]:
    """For each node, how many pictures at it or below have each word, and how many have any."""
    below = ancestry(parent)[nodes].T.tocsr()
    return below @ uses, below @ (np.diff(uses.indptr) > 0).astype(np.float32)
