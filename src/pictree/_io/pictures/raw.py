"""Camera raw files, seen through the preview that the camera developed."""

import io
import re
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from pictree._core.libraries import library
from pictree._io.pictures.budget import DECODING, check_size
from pictree._io.pictures.display import Loaded, from_samples, shown

_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's `flip`
_BYTES_A_PIXEL = 8
_EXIF_BYTES, _HEAD_BYTES = 1 << 17, 1 << 20  # which hold the EXIF, and all the metadata
_JPEG = re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xe0-\xef\xfe]")
_XMP = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>|<x:xmpmeta.*", re.DOTALL)
_MOST_JPEGS = 20
_LOSSLESS_FRAME = b"\xff\xc3"  # marks the sensor's own data


def load_raw(file: BinaryIO, at_least: int | None) -> Loaded | None:
    """One without a usable preview is developed. None if neither LibRaw knows it nor a JPEG is inside."""
    rawpy = library("rawpy")
    file.seek(0)
    data = file.read()
    with suppress(rawpy.LibRawError), rawpy.RawPy() as raw:
        raw.open_buffer(io.BytesIO(data))
        sizes = raw.sizes
        check_size(sizes.raw_width, sizes.raw_height)
        orientation, sensor = _ORIENTATIONS[sizes.flip & 7], (sizes.width, sizes.height)
        with suppress(rawpy.LibRawError, OSError, NotImplementedError):  # the last for a preview in H.265
            return _previewed(_preview(raw), at_least, orientation, sensor)
        with DECODING.reserve(_BYTES_A_PIXEL * sizes.raw_width * sizes.raw_height):
            pixels = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
            return shown(
                Image.fromarray(pixels) if pixels.shape[2] == 3 else from_samples(pixels), at_least, orientation, sensor
            )
    if preview := _largest_jpeg(data):  # of a camera that is newer than LibRaw
        orientation = raw_exif(io.BytesIO(data)).get(ExifTags.Base.Orientation, 1)
        return _previewed(preview, at_least, orientation, preview.size)
    return None


def raw_exif(file: BinaryIO) -> Image.Exif:
    return raw_metadata(file, _EXIF_BYTES).getexif()


def raw_metadata(file: BinaryIO, head_bytes: int = _HEAD_BYTES) -> Image.Image:
    """An image, perhaps blank, with the EXIF and XMP of a raw file or of any other TIFF."""
    file.seek(0)
    head, carrier = file.read(head_bytes), Image.new("L", (1, 1))
    exif = carrier.getexif()
    if head.startswith(b"FUJIFILM"):
        file.seek(int.from_bytes(head[84:88]))
        return Image.open(io.BytesIO(file.read(head_bytes)), formats=["JPEG"])
    if head[4:8] == b"ftyp":  # CR3 has a box for each of EXIF's directories
        targets = {b"CMT1": exif, b"CMT2": exif.get_ifd(ExifTags.IFD.Exif), b"CMT4": exif.get_ifd(ExifTags.IFD.GPSInfo)}
        for box, target in targets.items():
            directory = Image.Exif()
            directory.load(head.partition(box)[2])
            target.update(directory)
        carrier = Image.new("L", (1, 1))
        carrier.info["exif"] = exif.tobytes()
    elif head[2:4].strip(b"\0") in (b"*", b"+"):
        file.seek(0)
        exif.load_from_fp(file)
    elif head[:2] in (b"II", b"MM"):  # ORF and RW2 are TIFFs but for their signatures
        exif.load((b"II*\0" if head[:2] == b"II" else b"MM\0*") + head[4:])
    packet = _XMP.search(head)
    carrier.info["xmp"] = exif.get(ExifTags.Base.XMLPacket) or (packet[0] if packet else b"")
    return carrier


def _preview(raw: Any) -> Image.Image:
    data = raw.extract_thumb().data
    return Image.open(io.BytesIO(data), formats=["JPEG"]) if isinstance(data, bytes) else Image.fromarray(data)


def _previewed(preview: Image.Image, at_least: int | None, orientation: object, sensor: tuple[int, int]) -> Loaded:
    """The picture's size is the sensor's, unless the camera was set to crop to another shape."""
    check_size(*preview.size)
    same_shape = abs(preview.width * sensor[1] / (preview.height * sensor[0]) - 1) < 0.02
    size = sensor if same_shape and preview.width < 0.95 * sensor[0] else preview.size
    if at_least:
        preview.draft(None, (at_least, at_least))
    with DECODING.reserve(_BYTES_A_PIXEL * preview.width * preview.height):
        return shown(preview, at_least, orientation, size)


def _largest_jpeg(data: bytes) -> Image.Image | None:
    largest = None
    for start in islice(_JPEG.finditer(data), _MOST_JPEGS):
        if _LOSSLESS_FRAME not in data[start.start() : start.start() + 100]:
            with suppress(OSError):
                image = Image.open(io.BytesIO(data[start.start() :]), formats=["JPEG"])
                largest = image if largest is None or image.width > largest.width else largest
    return largest
