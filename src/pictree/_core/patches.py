"""The patches of many pictures, read a range of pictures at a time so that they need not fit in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np

from pictree._core.threads import in_order, serial_blas

T = TypeVar("T")

_BLOCK_PATCHES = 2048


class Patches(Protocol):
    """`read` may be called from several threads."""

    @property
    def offsets(self) -> np.ndarray:
        """(pictures + 1,) int64: picture `m` owns patches `offsets[m]` to `offsets[m + 1]`, at least one."""

    @property
    def dim(self) -> int: ...

    def read(self, start: int, stop: int) -> np.ndarray:
        """The patches of pictures `start` to `stop` as one C-ordered float32 array, not to be written to."""


def offsets_of(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


@dataclass(frozen=True)
class ArrayPatches:
    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, pictures: Sequence[np.ndarray]) -> "ArrayPatches":
        return cls(np.concatenate(pictures, dtype=np.float32), offsets_of([len(patches) for patches in pictures]))

    @property
    def dim(self) -> int:
        return self.values.shape[1]

    def read(self, start: int, stop: int) -> np.ndarray:
        return np.ascontiguousarray(self.values[self.offsets[start] : self.offsets[stop]], dtype=np.float32)


@dataclass(frozen=True)
class SomePatches:
    """The patches of the pictures `chosen` from `whole`, in any order."""

    whole: Patches
    chosen: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, whole: Patches, chosen: np.ndarray) -> Patches:
        if np.array_equal(chosen, np.arange(len(whole.offsets) - 1)):
            return whole
        return cls(whole, chosen, offsets_of(np.diff(whole.offsets)[chosen]))

    @property
    def dim(self) -> int:
        return self.whole.dim

    def read(self, start: int, stop: int) -> np.ndarray:
        wanted = self.chosen[start:stop]
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) != 1) + 1)
        return np.concatenate(
            [self.whole.read(run[0], run[-1] + 1) if len(run) else self.whole.read(0, 0) for run in runs]
        )


def map_pictures(work: Callable[[np.ndarray, np.ndarray, slice], T], patches: Patches, jobs: int) -> list[T]:
    """`work(their patches, the offsets into those, the pictures)` for each block of whole pictures."""
    starts = np.searchsorted(patches.offsets, np.arange(0, patches.offsets[-1], _BLOCK_PATCHES))

    def on_block(span: tuple[int, int]) -> T:
        offsets = patches.offsets[span[0] : span[1] + 1]
        return work(patches.read(*span), offsets - offsets[0], slice(*span))

    with serial_blas():
        return list(in_order(on_block, pairwise(np.union1d(starts, [len(patches.offsets) - 1]).tolist()), jobs))
