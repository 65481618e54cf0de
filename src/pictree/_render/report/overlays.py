"""For each picture, small maps to lay over it: its regions, and where it shows each of its attributes.

A picture has two stacks of maps, each written as its height, width and number of maps, and then a byte for each cell.
The first holds each cell's level and how brightly it is lit. The second has a map for each attribute that it has.
"""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from pictree._core.threads import blocks
from pictree._records.contents import Contents
from pictree._records.patch_layout import label_map
from pictree._records.regions import Regions
from pictree._render.report.packing import CHUNK, deflated

_LONGEST_SIDE = 96
_MOST_MAPS = 255
_ABSENT = bytes(3)
_COARSE = (17 * np.rint(np.arange(256) / 17)).astype(np.uint8)  # sixteen steps compress better, and look the same


def overlay_chunks(contents: Contents, priority: np.ndarray, budget: int) -> tuple[list[str], str | None]:
    """Deflated runs of stacks, in about `budget` characters, and a note if some are left out."""
    if not any(len(view.regions.data) for view in (contents.view, contents.attribute_view) if view):
        return [], None

    regions, attributes = contents.tree and contents.tree.regions, contents.attributes
    layouts = (contents.attribute_view or contents.view).regions

    def stacks(pictures: list[int]) -> dict[int, bytes]:
        found = _regions(regions, pictures) if regions else {}
        heat = (list(attributes.heat_of(picture).values()) if attributes else [] for picture in pictures)
        return {
            picture: found.get(picture, _ABSENT) + _stack(layouts[picture], [_COARSE[one] for one in own])
            for picture, own in zip(pictures, heat, strict=True)
        }

    def chunk(block: slice) -> str:
        found = stacks((block.start + np.flatnonzero(kept[block])).tolist())
        return deflated(b"".join(found.get(picture, 2 * _ABSENT) for picture in range(count)[block]))

    count = len(priority)
    sample = stacks(priority[:: -(-count // CHUNK)].tolist())
    kept = np.zeros(count, dtype=bool)
    kept[priority[: budget * len(sample) // len(deflated(b"".join(sample.values())))]] = True
    chunks = list(map(chunk, blocks(count, CHUNK)))
    if kept.all():
        return chunks, None
    return chunks, f"To keep this file small, it holds the regions of {kept.sum():,} of the {count:,} pictures."


def _regions(regions: Regions, pictures: list[int]) -> dict[int, bytes]:
    """A patch is lit by its evidence, so that half the light falls on the edge of the region."""
    if not (known := list(filter(regions.are_known, pictures))):
        return {}
    levels, evidence = regions.levels.take(known), regions.evidence.take(known).data.astype(np.float32)

    def of_picture(join: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.repeat(join.reduceat(values, levels.offsets[:-1]), np.diff(levels.offsets))

    inside = levels.data > 0
    dimmest = of_picture(np.minimum, np.where(inside, evidence, 256))
    brightest = of_picture(np.maximum, np.where(inside, -1, evidence))
    edge = (dimmest + brightest) / 2
    light = (127.5 + 127.5 * (evidence - edge) / (of_picture(np.maximum, evidence) - edge).clip(1)).clip(0, 255)
    light = _COARSE[np.rint(np.where((dimmest < 256) & (brightest >= 0), light, 255 * inside)).astype(np.uint8)]
    return {
        picture: _stack(regions.layouts[picture], [levels.data[start:stop], light[start:stop]])
        for picture, (start, stop) in zip(known, pairwise(levels.offsets.tolist()), strict=True)
    }


def _stack(layout: bytes, maps: list[np.ndarray]) -> bytes:
    """`maps` have a value for each patch."""
    if not maps or (cells := _cells(layout, len(maps[0]))) is None:
        return _ABSENT
    shown = np.array(maps[:_MOST_MAPS]).take(cells, axis=1)
    return bytes([*cells.shape, len(shown)]) + shown.tobytes()


@lru_cache(maxsize=64)
def _cells(layout: bytes, patches: int) -> np.ndarray | None:
    """The patch of each cell."""
    labels = label_map(layout)
    if labels is None or labels.max() >= patches:
        return None
    shrink = max(1, max(labels.shape) / _LONGEST_SIDE)
    cells = [math.ceil(side / shrink) for side in labels.shape]
    centres = [((np.arange(n) + 0.5) * side / n).astype(int) for n, side in zip(cells, labels.shape, strict=True)]
    return labels[np.ix_(*centres)]
