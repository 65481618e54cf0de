"""For each picture, small maps to lay over it: its regions, and where it shows each of its attributes.

A picture has two stacks of maps, each written as its height, width and number of maps, and then a byte for each cell.
The first holds each cell's level and how brightly it is lit. The second has a map for each attribute that it has.
"""

import math
from functools import lru_cache

import numpy as np

from pictree._core.threads import blocks
from pictree._records.contents import Contents
from pictree._records.patch_layout import label_map
from pictree._records.regions import Regions
from pictree._render.report.packing import CHUNK, deflated

_LONGEST_SIDE = 96
_MOST_MAPS = 255
_ABSENT = bytes(3)


def overlay_chunks(contents: Contents, priority: np.ndarray, budget: int) -> tuple[list[str], str | None]:
    """Deflated runs of stacks, in about `budget` characters, and a note if some are left out."""
    if not any(len(view.regions.data) for view in (contents.view, contents.attribute_view) if view):
        return [], None

    def stacks(picture: int) -> bytes:
        heat = list(contents.attributes.heat_of(picture).values()) if contents.attributes else []
        regions = _regions(contents.tree.regions if contents.tree else None, picture)
        return regions + _stack((contents.attribute_view or contents.view).regions[picture], [_coarse(h) for h in heat])

    count = len(priority)
    sample = priority[:: -(-count // CHUNK)].tolist()
    cost = len(deflated(b"".join(map(stacks, sample)))) / len(sample)
    kept = np.zeros(count, dtype=bool)
    kept[priority[: int(budget / cost)]] = True
    chunks = [
        deflated(b"".join(stacks(picture) if kept[picture] else 2 * _ABSENT for picture in range(count)[block]))
        for block in blocks(count, CHUNK)
    ]
    if kept.all():
        return chunks, None
    return chunks, f"To keep this file small, it holds the regions of {kept.sum():,} of the {count:,} pictures."


def _regions(regions: Regions | None, picture: int) -> bytes:
    """A patch is lit by its evidence, so that half the light falls on the edge of the region."""
    if regions is None or not regions.are_known(picture):
        return _ABSENT
    levels, evidence = (np.frombuffer(own[picture], np.uint8) for own in (regions.levels, regions.evidence))
    light = np.where(levels, 255.0, 0.0)
    if levels.any() and not levels.all():
        edge = (float(evidence[levels > 0].min()) + float(evidence[levels == 0].max())) / 2
        light = (127.5 + 127.5 * (evidence - edge) / max(evidence.max() - edge, 1)).clip(0)
    return _stack(regions.layouts[picture], [levels, _coarse(light)])


def _coarse(values: np.ndarray) -> np.ndarray:
    """Sixteen steps from 0 to 255, which compress better and look the same."""
    return (17 * np.rint(values / 17)).astype(np.uint8)


def _stack(layout: bytes, maps: list[np.ndarray]) -> bytes:
    """`maps` have a value for each patch."""
    cells = _cells(layout)
    if cells is None or not maps or cells.max() >= len(maps[0]):
        return _ABSENT
    shown = np.array(maps[:_MOST_MAPS])[:, cells]
    return bytes([*cells.shape, len(shown)]) + shown.tobytes()


@lru_cache(maxsize=64)
def _cells(layout: bytes) -> np.ndarray | None:
    """The patch of each cell."""
    labels = label_map(layout)
    if labels is None:
        return None
    shrink = max(1, max(labels.shape) / _LONGEST_SIDE)
    cells = [math.ceil(side / shrink) for side in labels.shape]
    centres = [((np.arange(n) + 0.5) * side / n).astype(int) for n, side in zip(cells, labels.shape, strict=True)]
    return labels[np.ix_(*centres)]
