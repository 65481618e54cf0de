"""The one loader: any picture as upright 8-bit RGB."""

import functools
import hashlib
import io
import logging
import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from pictree._core.libraries import library
from pictree._core.printable import printable
from pictree._core.run import Run
from pictree._io.limits import MAX_PIXELS
from pictree._io.pictures import tiff
from pictree._io.pictures.budget import DECODING, TOO_MANY_PIXELS, check_size
from pictree._io.pictures.display import Loaded, from_channels, shown
from pictree._io.pictures.files import Unreadable, open_file, read_file
from pictree._io.pictures.formats import HEAD_BYTES, format_of
from pictree._io.pictures.jpeg import small_jpeg, with_end_marker
from pictree._io.pictures.jpegxl import jpegxl_metadata, load_jpegxl
from pictree._io.pictures.raw import load_raw, raw_metadata
from pictree._records.pictures import Pictures

NEEDS_HEIC = "HEIC needs an extra: pip install 'pictree[heic]'"

_NAMED_SKIPS = 10
_NOUNS = {"JXL": "JPEG XL", "RAW": "camera raw"}
# The memory that a pixel takes while it is decoded, for the budget.
_WORKING_BYTES = {"WEBP": 12, "AVIF": 12, "HEIF": 12, "JPEG2000": 24, "TIFF": 8, "JPEG": 8}
_USUAL_BYTES, _DEEP_BYTES = 5, 16
_BLOCK_BYTES = 64 << 20  # malloc gives blocks this large back to the system, but keeps Pillow's usual ones per thread


def load_picture(source: Path | bytes, at_least: int | None = None) -> Loaded:
    """Decode the first frame. With `at_least`, a large picture may come smaller, its shorter side no less than that.

    A raw file comes no larger than its preview.
    """
    with io.BytesIO(source) if isinstance(source, bytes) else open_file(source) as file, _decoding(file) as kind:
        if kind == "JXL":
            return load_jpegxl(file, at_least)
        page = tiff.first_page(file) if kind == "TIFF" else None
        if (kind == "RAW" or (page and tiff.is_raw(page))) and (loaded := load_raw(file, at_least)):
            return loaded
        if kind == "RAW" or (page and tiff.is_sensor_data(page)):
            raise Unreadable("damaged or unsupported camera raw file")
        if page and tiff.is_scientific(page):
            return tiff.load_scientific(page, at_least)
        try:
            return _load_with_pillow(tiff.for_pillow(file) if kind == "TIFF" else file, kind, at_least)
        except OSError:
            if kind != "JPEG":
                raise
            if not (ended := with_end_marker(source if isinstance(source, bytes) else read_file(source))):
                raise
            return _load_with_pillow(io.BytesIO(ended), kind, at_least)


def read_bytes(path: Path) -> bytes:
    """The whole file, for callers that also hash it. What is too large or no picture is refused unread."""
    with open_file(path) as file:
        _format(file)
        return file.read()


def load_original(pictures: Pictures, row: int, at_least: int | None = None) -> Image.Image | None:
    """A model's picture from its file, or None if that is gone or is no longer the same picture."""
    location = pictures.location(row)
    if location is None:
        return None
    try:
        data = read_bytes(location)
        return load_picture(data, at_least).image if hashlib.sha256(data).hexdigest() == pictures.digests[row] else None
    except Unreadable:
        return None


@contextmanager
def open_picture(file: BinaryIO) -> Iterator[Image.Image]:
    """An image for its metadata alone: its pixels may not be the picture's. Any failure becomes `Unreadable`."""
    with _decoding(file) as kind:
        image = None
        if kind == "TIFF":
            with suppress(UnidentifiedImageError):
                image = Image.open(file := tiff.for_pillow(file), formats=[kind])
        if kind in ("TIFF", "RAW"):
            yield image or raw_metadata(file)
        else:
            yield jpegxl_metadata(file) if kind == "JXL" else Image.open(file, formats=[kind])


def say_bands(count: int, run: Run) -> None:
    """`count` pictures had `more_bands`."""
    if count:
        which = "1 picture has" if count == 1 else f"{count:,} pictures have"
        run.progress.say(f"{which} more than three bands. The first three are taken as red, green and blue.")


def warn_skipped(skipped: list[list[str]], run: Run) -> None:
    """Name skipped files with their reasons: the first few for each reason, and HEIC files as one count."""
    by_reason = defaultdict(list)
    for file, reason in skipped:
        by_reason[reason].append(file)
    for reason, files in by_reason.items():
        if reason == NEEDS_HEIC:
            which = f"{len(files)} HEIC picture{'s' * (len(files) > 1)}"
            run.progress.warn(f"Skipped {which}. To read HEIC: pip install 'pictree[heic]'")
            continue
        for file in files[:_NAMED_SKIPS]:
            run.progress.warn(printable(f"Skipped {file}: {reason}."))
        if len(files) > _NAMED_SKIPS:
            run.progress.warn(f"Skipped {len(files) - _NAMED_SKIPS} more: {reason}. `pictree scan` lists them all.")


def _load_with_pillow(file: BinaryIO, kind: str, at_least: int | None) -> Loaded:
    opened = Image.open(file, formats=[kind])
    check_size(*opened.size)
    stored, deep = opened.size, _is_deep_colour(opened, file)
    image = small_jpeg(opened, file, at_least) if at_least and kind == "JPEG" else opened
    pixels = math.prod(stored if image.info.get("progressive") else image.size)  # which is held whole at any scale
    each = _DEEP_BYTES if deep or image.mode[0] in "IF" else _WORKING_BYTES.get(kind, _USUAL_BYTES)
    with DECODING.reserve(pixels * each), closing(image):
        if deep:
            return shown(from_channels(_deep_samples(opened, file)), at_least, _orientation(opened))
        image.load()
        if kind == "TIFF":  # Pillow has turned it
            return shown(image, at_least)
        return shown(image, at_least, _orientation(opened), stored)


def _is_deep_colour(opened: Any, file: BinaryIO) -> bool:
    """Of such a picture Pillow keeps only the upper eight bits, which leaves ten or twelve bits black."""
    if opened.mode not in ("RGB", "RGBA", "LA"):
        return False
    if opened.format == "PNG":
        return ";16" in opened.tile[0].args
    if opened.format == "PPM":
        return bool(opened.tile[0].codec_name == "ppm" and opened.tile[0].args[-1] > 255)
    if opened.format == "JPEG2000":
        file.seek(0)
        sizes = file.read(1 << 20).partition(b"\xff\x4f\xff\x51")[2]
        return len(sizes) > 38 and sizes[38] & 0x7F >= 8  # the first component's bits, less one
    return False


def _deep_samples(opened: Any, file: BinaryIO) -> np.ndarray:
    if opened.format == "PPM":
        file.seek(opened.tile[0].offset)
        return np.frombuffer(file.read(6 * opened.width * opened.height), ">u2").reshape(opened.height, opened.width, 3)
    file.seek(0)
    codecs = library("imagecodecs")
    return np.asarray((codecs.png_decode if opened.format == "PNG" else codecs.jpeg2k_decode)(file.read()))


def _orientation(image: Image.Image) -> object:
    try:
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation)  # a PNG's own method would decode it
    except Exception:  # damaged EXIF is no reason to lose the picture
        return None


@contextmanager
def _decoding(file: BinaryIO) -> Iterator[str]:
    """The file's format. Any failure inside the block becomes `Unreadable`."""
    kind = _format(file)
    _prepare(kind)
    noun = _NOUNS.get(kind, kind)
    try:
        yield kind
    except Unreadable:
        raise
    except Image.DecompressionBombError:
        raise Unreadable(TOO_MANY_PIXELS) from None
    except MemoryError:
        raise Unreadable("too large for the free memory") from None
    except UnidentifiedImageError:
        raise Unreadable(f"damaged or unsupported {noun} header") from None
    except ImportError as error:
        raise Unreadable(f"{noun} needs {error.name or 'a library'}, which is not installed") from None
    except Exception as error:  # decoders raise many types on damaged data
        raise Unreadable(f"{'truncated' if 'trunc' in str(error).lower() else 'damaged'} {noun} file") from error


def _format(file: BinaryIO) -> str:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    if not head:
        raise Unreadable("empty file")
    kind = format_of(head)
    if kind is None:
        raise Unreadable("not a picture in a format that pictree reads")
    return kind


@functools.cache
def _prepare(kind: str) -> None:
    """Set the decoders up for a format. Their pixel limit and warnings can only be set for the whole process."""
    if kind == "HEIF":
        try:
            library("pillow_heif").register_heif_opener()
        except ImportError:
            raise Unreadable(NEEDS_HEIC) from None
    Image.core.set_block_size(_BLOCK_BYTES)
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")  # on flawed metadata
    for name in ("PIL", "tifffile", "imagecodecs"):  # Python prints what no handler takes
        logging.getLogger(name).addHandler(logging.NullHandler())
