"""The TIFFs of science and mapping, which Pillow cannot read or reads wrongly: deep, floating-point, many-banded."""

import io
import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, ImageOps

from pictree._core.libraries import library
from pictree._io.pictures.budget import DECODING, check_size
from pictree._io.pictures.display import Loaded, from_samples, shown

_TAG = ExifTags.Base
_NO_DATA_TAG = 42113  # GDAL's
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _YCBCR = 0, 1, 2, 6
_JPEG = 7  # among compressions
_DESCRIPTIVE = (_TAG.Make, _TAG.Model, _TAG.Orientation, _TAG.XMLPacket, _TAG.Rating, _TAG.IPTCNAA, _TAG.XPKeywords)
_SENSOR = (32803, 34892)  # the photometric interpretations of raw files
_ALPHA = (1, 2)  # among extra samples
_PILLOW_COMPRESSIONS = (1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946)  # none, fax, LZW, JPEG, deflate and PackBits


def first_page(file: BinaryIO) -> Any:
    """Or None, to leave a faulty header to Pillow. Flags stop tifffile from reading every page of a stack."""
    with suppress(Exception):
        return (
            library("tifffile").TiffFile(file, name="picture", is_lsm=False, is_ndpi=False, is_scanimage=False).pages[0]
        )
    return None


def is_raw(page: Any) -> bool:
    """Most raw files are TIFFs whose first page is only a preview."""
    preview = (page.is_reduced or not page.imagewidth) and _TAG.SubIFDs in page.tags
    return bool(preview or _TAG.DNGVersion in page.tags or is_sensor_data(page))


def is_sensor_data(page: Any) -> bool:
    return page.photometric in _SENSOR


def is_scientific(page: Any) -> bool:
    if page.photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB) or not isinstance(page.bitspersample, int):
        return False
    colours = (3 if page.photometric == _RGB else 1) + (_alpha_band(page) is not None)
    return bool(
        page.dtype not in (np.uint8, np.bool_)
        or page.samplesperpixel > colours
        or (page.samplesperpixel > 1 and page.planarconfig != 1)
        or page.compression not in _PILLOW_COMPRESSIONS
        or _NO_DATA_TAG in page.tags
    )


def for_pillow(file: BinaryIO) -> BinaryIO:
    """Pillow takes a big-endian BigTIFF for a plain one, so its first page is written again as that."""
    file.seek(0)
    if file.read(4) != b"MM\0+":
        return file
    file.seek(0)
    page, plain = first_page(file), io.BytesIO()
    check_size(page.imagewidth, page.imagelength, page.nbytes)
    kept = [tag.astuple() for tag in page.tags if tag.code in _DESCRIPTIVE]
    decoded_as_rgb = page.photometric == _YCBCR and page.compression == _JPEG
    with DECODING.reserve(2 * page.nbytes):
        library("tifffile").imwrite(
            plain,
            page.asarray(maxworkers=1),
            byteorder=">",
            photometric=_RGB if decoded_as_rgb else page.photometric,
            planarconfig=page.planarconfig if page.samplesperpixel > 1 else None,
            extrasamples=page.extrasamples or None,
            colormap=page.colormap,
            extratags=kept,
        )
    return plain


def load_scientific(page: Any, at_least: int | None) -> Loaded:
    stored = max(page.nbytes, math.prod(page.chunks) * page.dtype.itemsize)
    check_size(page.imagewidth, page.imagelength, stored)
    with DECODING.reserve(2 * stored + 4 * page.imagewidth * page.imagelength):
        planes = page.asarray(squeeze=False, maxworkers=1, buffersize=1 << 24)[:, 0]  # planes, height, width, samples
        bands = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
        alpha = _alpha_band(page)
        image = from_samples(bands[..., :alpha], None if alpha is None else bands[..., alpha], _no_data(page))
        if page.photometric == _WHITE_IS_ZERO and alpha is None:
            image = ImageOps.invert(image)
        loaded = shown(image, at_least, page.tags.valueof(_TAG.Orientation))
    return replace(loaded, more_bands=page.samplesperpixel - (alpha is not None) > 3)


def _alpha_band(page: Any) -> int | None:
    first = page.samplesperpixel - len(page.extrasamples)
    return next((first + index for index, meaning in enumerate(page.extrasamples) if meaning in _ALPHA), None)


def _no_data(page: Any) -> float | None:
    """From the tag's text, as tifffile's own `nodata` fails on the lowest float."""
    with suppress(ValueError, TypeError, AttributeError):
        return float(page.tags.valueof(_NO_DATA_TAG).replace(",", "."))
    return None
