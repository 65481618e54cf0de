"""What the tree is inferred from: each picture's vector, its words and its neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pictree._core.space import principal_axes, spread_rows
from pictree._core.text import fold
from pictree._subjects.metric import NEIGHBOURS, even_lengths, graph_of, smooth

_SMOOTHING_STEPS = 4
_STRETCH = 2.0  # smoothing shortens vectors; this brings them back to about length 1
_WORD_DIMENSIONS = 32
_FAINT = 0.3
_WORD_WEIGHT = 0.5  # of the squared distance between two pictures' words, in squared distances between neighbours


@dataclass(frozen=True)
class Observed:
    descriptors: np.ndarray  # as they were given
    points: np.ndarray  # in the learned measure of distance, with the words beside them
    smoothed: np.ndarray  # the points drawn towards their neighbours, which takes out what is peculiar to each
    graph: sparse.csr_array  # of neighbours
    spacing: np.ndarray  # each picture's mean squared distance from its nearest neighbours
    has_words: np.ndarray
    looks: int  # the columns of the points that come before the words

    def by_looks(self, points: np.ndarray) -> np.ndarray:
        """With faint words, for all above the leaves. A word such as "sketch" would otherwise divide the whole tree."""
        if points.shape[1] == self.looks:
            return points
        return np.hstack([points[:, : self.looks], _FAINT * points[:, self.looks :]])


def neighbours_wanted(words: sparse.csr_array | None) -> int:
    """With words, the neighbours are chosen from a longer list of pictures that look alike."""
    return NEIGHBOURS if words is None else 2 * NEIGHBOURS


def observe(
    descriptors: np.ndarray,
    vectors: np.ndarray,
    neighbours: tuple[np.ndarray, np.ndarray],
    words: sparse.csr_array | None,
    jobs: int,
) -> Observed:
    """`neighbours` are their rows and their squared distances, and `words` are those of `count_words`."""
    indices, squares = neighbours
    spacing = squares[:, :6].mean(axis=1) if squares.size else np.ones(len(vectors))
    points, has_words = vectors, np.zeros(len(vectors), bool)
    if words is not None and (worded := _word_vectors(words)).size:
        usual, has_words = float(np.median(squares)), np.asarray(worded.any(axis=1))
        squares = squares + _word_squares(worded, has_words, indices) * _WORD_WEIGHT * usual
        order = np.argsort(squares, axis=1, kind="stable")
        indices, squares = np.take_along_axis(indices, order, axis=1), np.take_along_axis(squares, order, axis=1)
    graph = graph_of(indices, squares)
    if has_words.any():  # the others take their neighbours' words, or they would be grouped by having none
        around = graph @ worded / (graph @ has_words + 1e-9)[:, None]
        worded = np.where(has_words[:, None], worded, around) * np.sqrt(_WORD_WEIGHT * usual)
        points = np.hstack([vectors, worded], dtype=np.float32)
    return Observed(descriptors, points, smoothed(points, graph, jobs), graph, spacing, has_words, vectors.shape[1])


def smoothed(points: np.ndarray, graph: sparse.csr_array, jobs: int) -> np.ndarray:
    return even_lengths(_STRETCH * smooth(points, graph, _SMOOTHING_STEPS, jobs))


def count_words(words: list[list[str]] | None, group: np.ndarray) -> sparse.csr_array | None:
    """(groups, vocabulary) counts, where exact copies form a group and pool their words; None if there are none."""
    if words is None or not any(words):
        return None
    folded = {word: fold(word) for word in set().union(*words)}
    columns = {word: column for column, word in enumerate(sorted(set(folded.values())))}
    pairs = {(row, columns[folded[word]]) for row, own in zip(group.tolist(), words, strict=True) for word in own}
    rows, found = np.array(sorted(pairs)).T
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, found)), shape=(group.max() + 1, len(columns)))


def _word_vectors(counts: sparse.csr_array) -> np.ndarray:
    """The pictures' TF-IDF vectors on their main axes, and zeros for those without words.

    There are no columns if the words tell no pictures apart.
    """
    has = (counts > 0).astype(np.float32)
    frequency = has.sum(axis=0)
    common = np.argsort(-frequency, kind="stable")[: min(1000, np.count_nonzero(frequency > 1))]
    has = has[:, common]
    known = np.flatnonzero(has.sum(axis=1))
    if len(known) < 2:
        return np.zeros((counts.shape[0], 0), np.float32)
    has = has[known] @ sparse.diags_array(np.log1p(len(known) / frequency[common]).astype(np.float32))
    has = sparse.diags_array(1 / np.sqrt(has.power(2).sum(axis=1))) @ has
    sample = has[spread_rows(len(known), 4096)].toarray()
    centre = sample.mean(axis=0, dtype=np.float64)
    axes, variances = principal_axes(sample - centre, _WORD_DIMENSIONS)
    axes = axes[:, variances > 1e-9]
    vectors = np.zeros((counts.shape[0], axes.shape[1]), np.float32)
    vectors[known] = has @ axes - centre @ axes
    return vectors


def _word_squares(worded: np.ndarray, has_words: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """The squared distance between each picture's words and each neighbour's; the mean where either has none."""
    squares = np.stack([np.square(worded - worded[column]).sum(axis=1) for column in indices.T], axis=1)
    known = has_words[:, None] & has_words[indices]
    return np.where(known, squares, squares[known].mean() if known.any() else 0.0)
