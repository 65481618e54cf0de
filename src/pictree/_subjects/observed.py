"""What is known of the pictures before any sampling: vectors, neighbours and words."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pictree._core.text import fold
from pictree._subjects.channels import Channel, descriptor_channel, word_channel
from pictree._subjects.metric import even_lengths, neighbour_graph, smooth
from pictree._subjects.settings import DETAILS, TreeSettings

SHOWN_NEIGHBOURS = 12
_SMOOTHING_STEPS = 4
_STRETCH = 1.5  # smoothing shortens vectors; this brings them back to about length 1


@dataclass(frozen=True)
class Observed:
    descriptors: np.ndarray  # as they were given
    vectors: np.ndarray  # and in the learned metric
    graph: sparse.csr_array  # of neighbours
    linked: sparse.csr_array  # the same, or an empty graph if the target is to have none
    descriptor: Channel | None  # smoothed over the graph
    words: Channel | None

    def has_words(self) -> np.ndarray:
        """Which pictures have words."""
        return self.words.precision > 0 if self.words else np.zeros(len(self.vectors), bool)

    def channels(self, smoothed: bool) -> list[Channel]:
        descriptor = self.descriptor and (
            self.descriptor if smoothed else replace(self.descriptor, values=self.vectors)
        )
        return [channel for channel in (descriptor, self.words) if channel]


def neighbours_wanted(settings: TreeSettings, has_words: bool) -> int:
    """With words, the neighbours are chosen from a longer list of pictures that look alike."""
    return max(SHOWN_NEIGHBOURS, settings.n_neighbours * (2 if has_words else 1))


def shown_neighbours(indices: np.ndarray) -> np.ndarray:
    """The first `SHOWN_NEIGHBOURS` columns, padded with -1."""
    shown = np.full((len(indices), SHOWN_NEIGHBOURS), -1, np.int32)
    shown[:, : indices.shape[1]] = indices[:, :SHOWN_NEIGHBOURS]
    return shown


def observe(
    descriptors: np.ndarray,
    vectors: np.ndarray,
    neighbours: tuple[np.ndarray, np.ndarray],
    floor: np.ndarray,
    word_counts: sparse.csr_array | None,
    settings: TreeSettings,
) -> Observed:
    indices, squares = neighbours
    noise = DETAILS[settings.detail].noise
    descriptor = descriptor_channel(
        vectors, squares, floor, noise, settings.descriptor_weight, settings.n_neighbours > 0
    )
    words = (
        word_channel(word_counts, settings.word_weight) if word_counts is not None and settings.word_weight else None
    )
    if words:
        squares = squares + _word_squares(words, indices) * settings.word_weight * float(np.median(squares)) / 2
        order = np.argsort(squares, axis=1, kind="stable")
        indices, squares = np.take_along_axis(indices, order, axis=1), np.take_along_axis(squares, order, axis=1)
    graph = graph_of(indices, squares, settings.n_neighbours or SHOWN_NEIGHBOURS)
    linked = graph if settings.n_neighbours else sparse.csr_array(graph.shape)
    smoothed = replace(descriptor, values=even_lengths(_STRETCH * smooth(vectors, linked, _SMOOTHING_STEPS)))
    return Observed(descriptors, vectors, graph, linked, smoothed if settings.descriptor_weight else None, words)


def graph_of(indices: np.ndarray, squares: np.ndarray, most: int = SHOWN_NEIGHBOURS) -> sparse.csr_array:
    count = min(most, max(4, len(indices) // 6))  # or a few pictures would all be neighbours
    return neighbour_graph(indices[:, :count], squares[:, :count])


def _word_squares(words: Channel, indices: np.ndarray) -> np.ndarray:
    """The squared distance between each picture's words and each neighbour's; the mean where either has none."""
    squares = np.stack([np.square(words.values - words.values[column]).sum(axis=1) for column in indices.T], axis=1)
    known = (words.precision[:, None] > 0) & (words.precision[indices] > 0)
    return np.where(known, squares, squares[known].mean() if known.any() else 0.0)


def count_words(words: list[list[str]] | None, group: np.ndarray) -> sparse.csr_array | None:
    """(groups, vocabulary) counts, where exact copies form a group and pool their words; None if there are none."""
    if words is None or not any(words):
        return None
    folded = {word: fold(word) for word in set().union(*words)}
    columns = {word: column for column, word in enumerate(sorted(set(folded.values())))}
    pairs = {(row, columns[folded[word]]) for row, own in zip(group.tolist(), words, strict=True) for word in own}
    rows, found = np.array(sorted(pairs)).T
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, found)), shape=(group.max() + 1, len(columns)))
