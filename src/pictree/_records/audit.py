"""What the audit has measured in the pictures' pixels. It takes long, so a model keeps it.

Pictures appear by a key made from their digest and not by row, so it stays true whatever is added, moved or dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np
import xxhash

from pictree._records.axes import need, need_indices, need_shape

MEASURES = ("sharpness", "contrast", "darkest", "shadows", "highlights", "burnt")
SKETCH, PALETTE = 63, 64  # numbers for each picture
LANDMARK = 2 + 16  # a point's place in its thumbnail, and then what lies around it
METHOD = 2  # of inspecting; what an earlier one has found is found again


class Relation(IntEnum):
    SIMILAR = 0  # two shots of one scene
    OVERLAP = 1  # the same pixels in a large part, but each has something that the other lacks
    COPY = 2  # one picture, perhaps edited
    SAME = 3  # a copy that is at most resized or saved again, as confirmed on the files' own pixels
    ALTERED = 4  # one size and the same pixels, but for a small part such as a defect or a watermark
    TILE = 5  # cut from one image, with some overlap
    DIFFERENT = 6  # alike only in their thumbnails, as two bills with one layout are


class Flaw(IntFlag):
    """How a copy falls short of another. A graver flaw has a higher value, so the lower sum is the better copy."""

    MORE_COMPRESSED = 1
    MUCH_MORE_COMPRESSED = 2
    FRAMED = 4
    SMALLER = 8
    ENLARGED = 16
    SOFTER = 32
    GREY = 64
    FADED = 128
    CROPPED = 256
    BLURRED = 512


class Turn(IntFlag):
    MIRRORED = 1
    TURNED = 2


class Link(NamedTuple):
    relation: Relation
    likeness: float
    flaws: tuple[Flaw, Flaw] = (Flaw(0), Flaw(0))
    turn: Turn = Turn(0)


@dataclass(frozen=True)
class Inspection:
    keys: np.ndarray  # (pictures,) uint64, increasing
    measures: np.ndarray  # (pictures, MEASURES) float32; sharpness is NaN where a picture is too small to tell
    sketches: np.ndarray  # (pictures, SKETCH + PALETTE) float16, by which pairs are proposed
    pairs: np.ndarray  # (links, 2) uint64: the keys of two pictures that are related
    relations: np.ndarray  # (links,) uint8
    likeness: np.ndarray  # (links,) float32 in 0..1
    flaws: np.ndarray  # (links, 2) uint16: of each of the two beside the other
    turns: np.ndarray  # (links,) uint8
    method: int = 1
    unread: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))  # keys whose files were away
    focus_keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))  # of bursts' shots, increasing
    focus: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))  # their sharpness in their files
    landmark_keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    landmarks: np.ndarray = field(default_factory=lambda: np.zeros((0, LANDMARK), np.int16))  # by which tiles are found

    def __post_init__(self) -> None:
        pictures, links = need_shape("inspection.keys", self.keys, None)[0], len(self.pairs)
        need((self.keys[1:] > self.keys[:-1]).all(), "inspection.keys does not increase")
        need_shape("inspection.measures", self.measures, pictures, len(MEASURES))
        need_shape("inspection.sketches", self.sketches, pictures, SKETCH + PALETTE)
        need_shape("inspection.focus", self.focus, len(self.focus_keys))
        need_shape("inspection.landmarks", self.landmarks, len(self.landmark_keys), LANDMARK)
        need_indices("inspection.relations", self.relations, 0, len(Relation))
        for name in ("pairs", "flaws"):
            need_shape(f"inspection.{name}", getattr(self, name), links, 2)
        for name in ("relations", "likeness", "turns"):
            need_shape(f"inspection.{name}", getattr(self, name), links)


def keys_of(digests: Sequence[str]) -> np.ndarray:
    return np.fromiter((xxhash.xxh3_64_intdigest(digest.encode()) for digest in digests), np.uint64, len(digests))


def places_in(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The index of each of `keys` in the increasing `known`, or -1."""
    places = np.searchsorted(known, keys)
    return np.where((places < len(known)) & (np.append(known, np.uint64(0))[places] == keys), places, -1)
