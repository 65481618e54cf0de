"""Many byte strings in one run of bytes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pictree._core.patches import offsets_of
from pictree._records.axes import need, need_offsets, need_shape

_COPIED_UP_TO = 4 << 20  # bytes
_LONGEST_TAIL = 0.25  # as a share of the data


@dataclass(frozen=True)
class Blobs:
    """A list of byte strings: item `i` is the bytes `offsets[i]` to `offsets[i + 1]` of `data` followed by `tail`."""

    data: np.ndarray  # uint8
    offsets: np.ndarray  # (blobs + 1,) int64
    tail: np.ndarray | None = None  # uint8: whole items that were joined later, so that `data` need not be rewritten

    def __post_init__(self) -> None:
        total = sum(need_shape("a list of blobs", piece, None)[0] for piece in self._pieces)
        need_offsets("the offsets of a list of blobs", self.offsets, total)
        need(self.tail is None or len(self.data) in self.offsets, "a list of blobs is cut inside an item")

    @classmethod
    def of(cls, blobs: Sequence[bytes]) -> Blobs:
        return cls(np.frombuffer(b"".join(blobs), np.uint8), offsets_of([len(blob) for blob in blobs]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        index = range(len(self))[index]
        start, stop = self.offsets[index : index + 2].tolist()
        if self.tail is None or stop <= len(self.data):
            return self.data[start:stop].tobytes()
        return self.tail[start - len(self.data) : stop - len(self.data)].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        return (self[index] for index in range(len(self)))

    def join(self, other: Blobs) -> Blobs:
        offsets = np.concatenate([self.offsets, other.offsets[1:] + self.offsets[-1]])
        later = [*self._pieces[1:], *other._pieces]
        if len(self.data) > _COPIED_UP_TO and sum(map(len, later)) <= _LONGEST_TAIL * len(self.data):
            return Blobs(self.data, offsets, np.concatenate(later))
        return Blobs(np.concatenate([self.data, *later]), offsets)

    def joined(self) -> np.ndarray:
        """All the bytes, to which `offsets` points."""
        return self.data if self.tail is None else np.concatenate(self._pieces)

    def take(self, indices: Sequence[int] | np.ndarray) -> Blobs:
        """The index -1 gives an empty item."""
        rows = np.asarray(indices, np.int64)
        lengths = np.append(np.diff(self.offsets), 0)[rows]
        starts, stops = self.offsets[rows[lengths > 0]], self.offsets[rows[lengths > 0] + 1]
        cut, parts = len(self.data), [self.data[:0]]
        breaks = np.flatnonzero((starts[1:] != stops[:-1]) | (starts[1:] == cut))
        for start, stop in zip([*starts[:1], *starts[breaks + 1]], [*stops[breaks], *stops[-1:]], strict=True):
            parts.append(self.data[start:stop] if stop <= cut else self._pieces[1][start - cut : stop - cut])
        return Blobs(np.concatenate(parts), offsets_of(lengths))

    @property
    def _pieces(self) -> list[np.ndarray]:
        return [self.data] if self.tail is None else [self.data, self.tail]
