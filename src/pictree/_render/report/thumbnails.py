"""The thumbnails that go into the page: as stored where they fit, and else smaller or fewer."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image

from pictree._core.run import Run
from pictree._core.threads import blocks, in_order
from pictree._records.blobs import Blobs
from pictree._render.report.packing import CHUNK, as_base64

_SIDES = (256, 192, 160, 128, 112, 96, 80, 64, 40, 32)  # 80 and 40 come straight from the decoder
_QUALITY = 60
_SAMPLE = 48
_SHARE_AS_STORED = 0.2  # of the budget, for the pictures that are seen first


def thumbnail_chunks(thumbnails: Blobs, priority: np.ndarray, budget: int, run: Run) -> tuple[list[str], str | None]:
    """Runs of base64 lines, one a picture, in at most `budget` characters, and a note on what that cost.

    The first pictures of `priority` keep their stored thumbnails, and the last are the first to lose theirs.
    """
    count = len(priority)
    if not len(thumbnails.data):
        return [], None
    stored = _characters(np.diff(thumbnails.offsets))
    if stored.sum() <= budget:
        return _chunks(count, lambda picture: as_base64(thumbnails[picture])), None

    priority = priority[stored[priority] > 1]
    side, cost = _choose_side(thumbnails, priority, (1 - _SHARE_AS_STORED) * budget / len(priority))
    spare = max(0.97 * budget - cost * len(priority), _SHARE_AS_STORED * budget / 2)
    whole = int(np.searchsorted(np.cumsum(np.maximum(stored[priority] - cost, 0)), spare))
    lines = {picture: as_base64(thumbnails[picture]) for picture in priority[:whole].tolist()}
    left = budget - count - sum(map(len, lines.values()))

    def shrink_block(block: slice) -> list[tuple[int, str]]:
        return [(picture, as_base64(_shrink(thumbnails[picture], side))) for picture in rest[block].tolist()]

    rest = priority[whole:]
    with run.progress.task("Shrinking thumbnails", len(rest)) as advance:
        for shrunk in in_order(shrink_block, blocks(len(rest), 64), run.jobs):
            left -= sum(len(line) for _, line in shrunk)
            if left < 0:
                break
            lines.update(shrunk)
            advance(len(shrunk))
    note = f"To keep this file small, {len(lines) - whole:,} thumbnails are reduced to {side} pixels"
    note += f" and {len(priority) - len(lines):,} are left out" if len(lines) < len(priority) else ""
    return _chunks(count, lambda picture: lines.pop(picture, "")), f"{note}; the most typical are as stored."


def _characters(sizes: np.ndarray) -> np.ndarray:
    return 4 * -(-sizes // 3) + 1


def _chunks(count: int, line: Callable[[int], str]) -> list[str]:
    return ["\n".join(map(line, range(count)[block])) for block in blocks(count, CHUNK)]


def _choose_side(thumbnails: Blobs, pictures: np.ndarray, allowed: float) -> tuple[int, float]:
    """The longest side at which a thumbnail takes at most `allowed` characters, and how many it then takes."""
    sample = [thumbnails[picture] for picture in pictures[:: -(-len(pictures) // _SAMPLE)].tolist()]
    for side in _SIDES:
        cost = float(_characters(np.array([len(_shrink(thumbnail, side)) for thumbnail in sample])).mean())
        if cost <= allowed:
            break
    return side, cost


def shared_tables() -> str:
    """The start that every shrunk thumbnail lacks, as it would outweigh a small one. Base64 can follow it directly."""
    stream = io.BytesIO()
    Image.new("RGB", (1, 1)).save(stream, "jpeg", quality=_QUALITY, streamtype=1)
    tables = stream.getvalue()[:-2]  # without the end marker
    return as_base64(tables + b"\xff" * (-len(tables) % 3))  # which JPEG allows before any marker


def _shrink(thumbnail: bytes, side: int) -> bytes:
    stream = io.BytesIO()
    with Image.open(io.BytesIO(thumbnail), formats=["JPEG"]) as image:
        if max(image.size) <= side:
            return thumbnail
        image.draft("YCbCr", (side * image.width // max(image.size) or 1, side * image.height // max(image.size) or 1))
        image.thumbnail((side, side), Image.Resampling.BILINEAR, reducing_gap=None)
        image.save(stream, "jpeg", quality=_QUALITY, streamtype=2)
    return stream.getvalue()[2:]  # without the start marker
