"""XMP, IPTC and EXIF inside a picture, which Pillow finds without decoding it."""

import io
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from PIL import ExifTags, Image, IptcImagePlugin, PngImagePlugin

from pictree._core.errors import PictreeError
from pictree._core.text import clean
from pictree._io.encoding import decode
from pictree._io.limits import MAX_SIDECAR_BYTES, in_units
from pictree._io.metadata.record import Metadata, camera_of, place_of, rating_of
from pictree._io.metadata.times import CREATED, TAKEN, moments_of
from pictree._io.metadata.xmp import read_xmp
from pictree._io.pictures.loader import open_picture

_TAG, _GPS = ExifTags.Base, ExifTags.GPS
_KEYWORDS, _CAPTION = (2, 25), (2, 120)  # of IPTC
_PLACE_NAMES = {"location": (2, 92), "city": (2, 90), "state": (2, 95), "country": (2, 101)}
_TIMES = {
    TAKEN: (_TAG.DateTimeOriginal, _TAG.OffsetTimeOriginal),
    CREATED: (_TAG.DateTimeDigitized, _TAG.OffsetTimeDigitized),
}
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"  # then 40 bytes that say which part follows
_PLAIN_SEGMENTS = {bytes([0xFF, kind]) for kind in (0xC0, 0xC2, 0xC4, 0xDB, 0xDD, 0xE0, 0xFE)}  # tables, JFIF, comment
BARE_HEAD = 2048  # bytes, within which the pixels of a JPEG without metadata begin


def read_embedded(file: BinaryIO, complain: Callable[[str], None]) -> tuple[Metadata, bytes]:
    """All sources added up, and the XMP packet as it is stored. A damaged source is passed to `complain`."""
    metadata, head = Metadata(), file.read(BARE_HEAD)
    if is_bare_jpeg(head):
        return metadata, b""
    file.seek(0)
    with open_picture(file) as image:
        if image.format == "PNG":
            try:
                _read_late_chunks(image, file)
            except ValueError:
                complain("its metadata is damaged, or unpacks to more than the limit of 1 MB.")
            except Exception:  # a damaged picture is the loader's to report
                pass
        for kind, read in {"XMP": _xmp, "IPTC": _iptc, "EXIF": _exif}.items():
            try:
                metadata.add(read(image))
            except PictreeError as error:
                complain(f"in its {kind}, {error}")
            except Exception:  # Pillow raises many types on damaged data
                complain(f"its {kind} is damaged.")
        return metadata, _packet(image)


def is_bare_jpeg(head: bytes) -> bool:
    """Whether only plain segments come before the pixels, as in most data sets. Pillow takes far longer to tell."""
    at = 2
    while head[at : at + 2] in _PLAIN_SEGMENTS:
        at += 2 + int.from_bytes(head[at + 2 : at + 4])
    return head.startswith(b"\xff\xd8") and head[at : at + 2] == b"\xff\xda"


def _read_late_chunks(image: Image.Image, file: BinaryIO) -> None:
    """Many programs put metadata after a PNG's pixels, which `Image.open` stops at."""
    file.seek(8)
    stream = PngImagePlugin.PngStream(file)
    while (chunk := stream.read())[0] != b"IEND":
        kind, start, length = chunk
        if kind in (b"iTXt", b"tEXt", b"zTXt", b"eXIf"):
            stream.call(*chunk)
            image.info.update(stream.im_info)
        file.seek(start + length + 4)


def _block(image: Image.Image, kind: str) -> bytes:
    """ImageMagick and ExifTool keep blocks in a PNG as hexadecimal text, below a title and a length."""
    if profile := image.info.get(f"Raw profile type {kind}"):
        with suppress(ValueError):
            return bytes.fromhex(profile.strip().split("\n", 2)[-1])
    block = image.info.get(kind) or (kind == "xmp" and image.info.get("XML:com.adobe.xmp"))
    block = block[0] if isinstance(block, tuple) else block  # from a TIFF tag
    return block.encode() if isinstance(block, str) else block if isinstance(block, bytes) else b""


def _packet(image: Image.Image) -> bytes:
    """Without its padding, of which writers leave all kinds."""
    packet = _block(image, "xmp")
    return packet if b"\0" in packet[:4] else packet[: packet.rfind(b">") + 1]


def _xmp(image: Image.Image) -> Metadata:
    packet = _packet(image)
    if len(packet) > MAX_SIDECAR_BYTES:
        raise PictreeError(f"the packet is larger than the limit of {in_units(MAX_SIDECAR_BYTES)}.")
    metadata = read_xmp(packet) if packet else Metadata()
    parts = sorted(data[len(_MORE_XMP) :] for _, data in getattr(image, "applist", ()) if data.startswith(_MORE_XMP))
    if b"ubject" in (more := b"".join(part[40:] for part in parts)):  # it mostly holds a depth map
        metadata.add(read_xmp(more))
    return metadata


def _iptc(image: Any) -> Metadata:
    if block := _block(image, "iptc") or _block(image, "8bim"):  # Pillow parses IPTC only in a JPEG or a TIFF
        resources = block if block.startswith(b"8BIM") else b"8BIM\4\4\0\0" + len(block).to_bytes(4) + block
        segment, carrier = b"Photoshop 3.0\0" + resources, io.BytesIO()
        Image.new("L", (1, 1)).save(carrier, "JPEG", extra=b"\xff\xed" + (len(segment) + 2).to_bytes(2) + segment)
        image = Image.open(carrier)
    datasets = IptcImagePlugin.getiptcinfo(image) or {}

    def texts(key: tuple[int, int]) -> list[str]:
        values = datasets.get(key, [])
        return [decode(value) for value in (values if isinstance(values, list) else [values]) if value]

    return Metadata(
        keywords=[*filter(None, map(clean, texts(_KEYWORDS)))],
        captions=texts(_CAPTION),
        place_names={name: text for name, key in _PLACE_NAMES.items() if (text := clean(" ".join(texts(key))))},
    )


def _exif(image: Image.Image) -> Metadata:
    exif = Image.Image.getexif(image)  # a PNG's own method would decode it
    original = exif.get_ifd(ExifTags.IFD.Exif) if ExifTags.IFD.Exif in exif else {}
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo) if ExifTags.IFD.GPSInfo in exif else {}
    windows = bytes(exif.get(_TAG.XPKeywords, b"")).decode("utf-16-le", "ignore").partition("\0")[0]
    times = {
        of: f"{original.get(time) or exif.get(time)}{original.get(zone, '')}" for of, (time, zone) in _TIMES.items()
    }
    return Metadata(
        keywords=[*filter(None, map(clean, windows.split(";")))],
        moments=[moment for of, text in times.items() for moment in moments_of(clean(text), of, by_camera=True)],
        place=place_of(
            _degrees(gps.get(_GPS.GPSLatitude), gps.get(_GPS.GPSLatitudeRef)),
            _degrees(gps.get(_GPS.GPSLongitude), gps.get(_GPS.GPSLongitudeRef)),
        ),
        camera=camera_of(clean(str(exif.get(_TAG.Make, ""))), clean(str(exif.get(_TAG.Model, "")))),
        rating=rating_of(exif.get(_TAG.Rating)),
    )


def _degrees(parts: Any, side: Any) -> float:
    if not isinstance(parts, tuple):
        return math.nan
    degrees = sum(float(part) / 60**power for power, part in enumerate(parts[:3]))
    return -degrees if str(side).startswith(("S", "W")) else degrees
