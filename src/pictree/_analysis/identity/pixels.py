"""Exact copies: files with the same pixels, whatever tags they hold.

Equal pixels give equal sizes and thumbnails, which every model has. So those propose, and only the few pictures that
they leave in doubt are decoded at full size.
"""

import hashlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import xxhash

from pictree._core.threads import in_order
from pictree._io.cache import ArrayStore, as_array
from pictree._io.pictures.files import Unreadable
from pictree._io.pictures.loader import load_picture, read_bytes
from pictree._records.pictures import Pictures


def first_copies(pictures: Pictures, jobs: int) -> np.ndarray:
    """For each picture, the first row with exactly its pixels. One whose file is gone is known by its bytes alone."""
    alike: dict[int, dict[str, int]] = defaultdict(dict)
    for row, (size, thumbnail) in enumerate(zip(pictures.sizes.tolist(), pictures.thumbnails, strict=True)):
        if thumbnail:
            alike[fingerprint(size, thumbnail)].setdefault(pictures.digests[row], row)
    doubtful = [row for rows in alike.values() if len(rows) > 1 for row in rows.values()]
    found = in_order(lambda row: pixel_digest(pictures.location(row), pictures.digests[row]), doubtful, jobs)
    pixels = {pictures.digests[row]: digest for row, digest in zip(doubtful, found, strict=True)}
    first: dict[str, int] = {}
    return np.array([first.setdefault(pixels.get(own) or own, row) for row, own in enumerate(pictures.digests)])


def fingerprint(size: list[int], thumbnail: bytes) -> int:
    """The same for exact copies, and also for two pictures that differ by too little to show in a thumbnail."""
    return xxhash.xxh3_64_intdigest(f"{size}".encode() + thumbnail)


def digest_of(file: Path) -> str:
    """Of a picture's bytes, or empty if it cannot be read."""
    try:
        return hashlib.sha256(read_bytes(file)).hexdigest()
    except Unreadable:
        return ""


def has_pixels(pictures: Pictures, row: int, file: Path, digest: str) -> bool:
    """Whether `file`, with the bytes `digest`, is known to be an exact copy of a model's picture."""
    if digest == pictures.digests[row]:
        return True
    own = pixel_digest(pictures.location(row), pictures.digests[row])
    return own is not None and own == pixel_digest(file, digest)


def pixel_digest(location: Path | None, digest: str) -> str | None:
    """Of the upright pixels at full size. None if the file no longer has the bytes `digest`, and the cache lacks it."""
    store = ArrayStore.named("full-size")
    if entry := store.get(digest):
        return entry["digest"].tobytes().hex()
    try:
        data = read_bytes(location) if location else b""
        if hashlib.sha256(data).hexdigest() != digest:
            return None
        image = load_picture(data).image
    except Unreadable:
        return None
    pixels = xxhash.xxh3_128(f"{image.size}".encode())
    pixels.update(image.tobytes())
    store.put(digest, {"digest": as_array(pixels.digest())})
    return pixels.hexdigest()
