"""The thumbnails that go into the page: as stored where they fit, and else smaller or fewer."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image
from xxhash import xxh3_128_hexdigest

from pictree._core.neighbours import groups_of
from pictree._core.run import Run
from pictree._core.threads import blocks, in_order
from pictree._io.cache import ArrayStore
from pictree._records.blobs import Blobs
from pictree._records.pictures import Pictures
from pictree._render.report.packing import CHUNK, as_base64

_SIDES = (256, 192, 160, 128, 112, 96, 80, 64, 40, 32)  # 80 and 40 come straight from the decoder
_QUALITY = 60
_SAMPLE = 48
_SHARE_AS_STORED = 0.2  # of the budget, for the pictures that are seen first


def thumbnail_chunks(pictures: Pictures, priority: np.ndarray, budget: int, run: Run) -> tuple[list[str], str | None]:
    """Runs of base64 lines, one a picture, in at most `budget` characters, and a note on what that cost.

    The first pictures of `priority` keep their stored thumbnails, and the last are the first to lose theirs.
    """
    thumbnails, count = pictures.thumbnails, len(priority)
    if not len(thumbnails.data):
        return [], None
    stored = _characters(np.diff(thumbnails.offsets))
    if stored.sum() <= budget:
        return _chunks(count, thumbnails.__getitem__), None

    priority = priority[stored[priority] > 1]
    side, cost = _choose_side(thumbnails, priority, (1 - _SHARE_AS_STORED) * budget / len(priority))
    tried, room = priority[: int(1.2 * budget / cost)], budget - count
    small = _shrunk(pictures, np.sort(tried), side, run)
    costs = _characters(np.array([len(small[picture]) for picture in tried.tolist()], np.int64))
    extra = np.cumsum(np.maximum(stored[tried] - costs, 0))
    whole = int(np.searchsorted(extra, max(room - costs.sum(), _SHARE_AS_STORED * budget / 2)))
    costs[:whole] = stored[tried[:whole]]
    shown = tried[: np.searchsorted(np.cumsum(costs), room)].tolist()
    kept = {picture: thumbnails[picture] if at < whole else small[picture] for at, picture in enumerate(shown)}
    note = f"To keep this file small, {len(kept) - whole:,} thumbnails are reduced to {side} pixels"
    note += f" and {len(priority) - len(kept):,} are left out" if len(kept) < len(priority) else ""
    return _chunks(count, lambda picture: kept.get(picture, b"")), f"{note}; the most typical are as stored."


def _shrunk(pictures: Pictures, rows: np.ndarray, side: int, run: Run) -> dict[int, bytes]:
    """Every change writes the report again, so they are cached, in runs of ids that few changes disturb."""
    store = ArrayStore.named("thumbnails", side, _QUALITY)

    def of_run(own: list[int]) -> dict[int, bytes]:
        large = [pictures.thumbnails[row] for row in own]
        if (entry := store.get(key := xxh3_128_hexdigest(b"".join(large)))) is None:
            small = Blobs.of([_shrink(thumbnail, side) for thumbnail in large])
            store.put(key, entry := {"data": small.data, "offsets": small.offsets})
        advance(len(own))
        return dict(zip(own, Blobs(entry["data"], entry["offsets"]), strict=True))

    runs = [rows[places].tolist() for _, places in groups_of(pictures.ids[rows] // CHUNK)]
    with run.progress.task("Shrinking thumbnails", len(rows)) as advance:
        return {row: small for found in in_order(of_run, runs, run.jobs) for row, small in found.items()}


def _characters(sizes: np.ndarray) -> np.ndarray:
    return 4 * -(-sizes // 3) + 1


def _chunks(count: int, thumbnail: Callable[[int], bytes]) -> list[str]:
    return ["\n".join(as_base64(thumbnail(row)) for row in range(count)[block]) for block in blocks(count, CHUNK)]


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
