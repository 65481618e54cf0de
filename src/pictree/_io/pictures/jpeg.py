"""Short cuts for large JPEGs that are wanted small, as libjpeg unpacks a whole file at any scale, and a missing end."""

import io
import re
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageChops

from pictree._io.pictures.budget import DECODING

_BASELINE_FRAME, _END_OF_IMAGE, _START_OF_SCAN, _QUANTISERS = 0xC0, 0xD9, 0xDA, 0xDB
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # not a stuffed byte, a restart or padding
_MP_ENTRIES = 0xB002  # the tag that lists the pictures of a multi-picture file
_MOST_FRAMES = 3
_CHECKED_PART = 12  # a preview is compared with the top twelfth of its picture,
_CHECKED_CELLS = (48, 3)  # in so many cells,
_MOST_DIFFERENCE = 10  # none of which may differ by more levels than this


def small_jpeg(opened: Image.Image, file: BinaryIO, at_least: int) -> Image.Image:
    """The same picture in its cheapest form whose shorter side is `at_least` or more."""
    if opened.info.get("progressive"):
        if min(opened.size) >= 16 * at_least:  # colour may be at a 16th
            file.seek(0)
            opened = _open(without_detail(file.read()))
    elif opened.format == "MPO":
        with suppress(Exception):  # a faulty preview is no reason to lose the picture
            if preview := _preview(file, at_least):
                return preview
    opened.draft(None, (at_least, at_least))
    return opened


def with_end_marker(jpeg: bytes) -> bytes | None:
    """A JPEG that lacks only its end marker, with that added. If more is missing, what follows changes its pixels."""
    jpeg = jpeg.removesuffix(b"\xff")  # half of the marker
    noise = b"".join(bytes(range(181, 255)) + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8))
    first, second = _open(jpeg + b"\xff\xd9"), _open(jpeg + noise + b"\xff\xd9")
    with DECODING.reserve(20 * first.width * first.height), suppress(OSError):
        return jpeg + b"\xff\xd9" if ImageChops.difference(first, second).getbbox() is None else None
    return None


def _preview(file: BinaryIO, at_least: int) -> Image.Image | None:
    """Cameras add a screen-sized copy after the picture. An editor may have kept it while changing the picture."""
    frames: Any = Image.open(file, formats=["JPEG"])
    (width, height), (whole, *others) = frames.size, frames.mpinfo[_MP_ENTRIES]
    for number, entry in enumerate(others[:_MOST_FRAMES], 1):
        frames.seek(number)
        same_shape = abs(frames.width * height / (frames.height * width) - 1) < 0.01
        if same_shape and at_least <= min(frames.size) <= min(width, height) // 2:
            file.seek(frames.offset)
            preview = _open(file.read(entry["Size"]))
            preview.draft(None, (at_least, at_least))
            file.seek(0)
            top, part = _top(file.read(whole["Size"] // 3), height)
            cells = _cells(top, 1)
            # A depth or gain map could match a plain sky, so an unlabelled frame has to match something more.
            telling = entry["Attribute"]["MPType"].startswith("Large Thumbnail") or np.ptp(cells, (0, 1)).max() > 50
            if telling and np.abs(_cells(preview, part) - cells).max() <= _MOST_DIFFERENCE:
                return preview
    return None


def _top(start: bytes, height: int) -> tuple[Image.Image, float]:
    """A JPEG's top rows and their part of its `height`, from its first bytes with a lower height in their header."""
    at, rows = 2, -(-height // (16 * _CHECKED_PART)) * 16
    while start[at + 1] != _BASELINE_FRAME:
        at += 2 + int.from_bytes(start[at + 2 : at + 4])
    top = _open(b"".join([start[: at + 5], rows.to_bytes(2), start[at + 7 :], b"\xff\xd9"]))
    top.draft(None, (1, 1))
    return top, rows / height


def _cells(image: Image.Image, part: float) -> np.ndarray:
    """Mean colours across the top `part` of an image."""
    fine = (10 * _CHECKED_CELLS[0], 10 * _CHECKED_CELLS[1])
    return np.asarray(image.convert("RGB").resize(fine, box=(0, 0, image.width, image.height * part)).reduce(10), int)


def _open(jpeg: bytes) -> Image.Image:
    return Image.open(io.BytesIO(jpeg), formats=["JPEG"])


def without_detail(jpeg: bytes) -> bytes:
    """A progressive JPEG less its AC scans, as at an eighth of its size a block of 8 x 8 pixels is only its mean.

    One that does not run to its end is returned as it is, for the decoder to refuse.
    """
    kept, marker = [jpeg[:2]], _MARKER.search(jpeg, 2)
    while marker:
        start, kind = marker.start(), marker[0][1]
        if kind == _END_OF_IMAGE:
            return b"".join([*kept, marker[0]])
        header_end = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        marker = _MARKER.search(jpeg, header_end)
        if kind == _QUANTISERS:
            kept.append(_only_dc(jpeg[start:header_end]))
        # A scan's header ends with its first coefficient, its last, and its bit positions.
        elif marker and (kind != _START_OF_SCAN or jpeg[header_end - 3] == 0):
            kept.append(jpeg[start : marker.start()])
    return jpeg


def _only_dc(segment: bytes) -> bytes:
    """Quantisation tables with zeros for AC, which stop libjpeg from smoothing over the scans that it misses."""
    tables, at = bytearray(segment), 4
    while at < len(tables):
        width = 2 if tables[at] >> 4 else 1
        ac = slice(at + 1 + width, at + 1 + 64 * width)
        tables[ac] = bytes(len(tables[ac]))
        at = ac.stop
    return bytes(tables)
