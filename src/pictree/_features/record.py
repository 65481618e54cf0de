"""What a model keeps about its features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pictree._errors import PictreeError
from pictree._patches import offsets_of

KINDS = ("dinov2", "hog", "pixels", "superpixels")
PRECISIONS = ("int8", "float32")
SIZES = range(28, 1037)


@dataclass(frozen=True)
class FeatureSettings:
    """`size`, `weights` and `precision` concern dinov2 alone."""

    kind: str = "dinov2"  # one of KINDS, or "embeddings"
    size: int = 168  # the side in pixels of the square that the network sees
    weights: str | None = None  # the absolute path of a folder to use in place of the pinned download
    precision: str = "int8"  # of the network's matrix products on a CPU

    def __post_init__(self) -> None:
        if self.kind not in (*KINDS, "embeddings"):
            raise PictreeError(f"There are no features called {self.kind!r}. Choose from {', '.join(KINDS)}.")
        if self.size not in SIZES:
            raise PictreeError(f"The size must be from {SIZES[0]} to {SIZES[-1]} pixels, not {self.size}.")
        if self.precision not in PRECISIONS:
            raise PictreeError(f"The precision must be {' or '.join(PRECISIONS)}, not {self.precision!r}.")


@dataclass(frozen=True)
class Blobs:
    """A list of byte strings, held as two plain arrays."""

    data: np.ndarray  # uint8
    offsets: np.ndarray  # (blobs + 1,) int64

    @classmethod
    def of(cls, blobs: Sequence[bytes]) -> Blobs:
        return cls(np.frombuffer(b"".join(blobs), np.uint8), offsets_of([len(blob) for blob in blobs]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        index = range(len(self))[index]
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        return (self[index] for index in range(len(self)))

    def join(self, other: Blobs) -> Blobs:
        offsets = np.concatenate([self.offsets, other.offsets[1:] + self.offsets[-1]])
        return Blobs(np.concatenate([self.data, other.data]), offsets)

    def take(self, indices: Iterable[int]) -> Blobs:
        return Blobs.of([self[index] for index in indices])


@dataclass(frozen=True)
class Projection:
    """From raw patches to the ones that a dictionary codes: centred, on their principal axes, about unit length."""

    mean: np.ndarray  # (raw features,) float32
    axes: np.ndarray  # (features, raw features) float32, orthonormal rows
    scale: float

    def apply(self, raw: np.ndarray) -> np.ndarray:
        weights = self.axes.T * np.float32(self.scale)
        patches: np.ndarray = raw @ weights
        patches -= self.mean @ weights
        return patches

    def direction(self, atom: np.ndarray) -> np.ndarray:
        """The change in a raw patch that adding `atom` stands for."""
        return np.asarray(atom @ self.axes / self.scale)
