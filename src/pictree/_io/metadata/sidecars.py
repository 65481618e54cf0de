"""Files that lie beside one picture: XMP, text, and the JSON of Google Takeout or WebDataset."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from pictree._core.text import clean
from pictree._io.encoding import decode
from pictree._io.limits import MAX_SIDECAR_BYTES
from pictree._io.matching import fold_name
from pictree._io.metadata.record import Metadata, place_of
from pictree._io.metadata.times import UPLOADED, Moment
from pictree._io.metadata.xmp import read_xmp
from pictree._io.pictures.files import read_file
from pictree._io.pictures.formats import HEAD_BYTES, format_of, stem_of, suffix_of
from pictree._io.tables.json import parse_json
from pictree._io.words.text import split_either, split_tags

SIDECAR_ENDINGS = (".xmp", ".txt", ".caption", ".json")

_NEVER = datetime.fromtimestamp(0, UTC)
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|nan")
_BETWEEN_NUMBERS = re.compile(r"[\s,;\[\]()\"\0\x1a]+")
# Takeout cuts `.supplemental-metadata` short to keep a name to 51 characters, and numbers `a(1).jpg` at the end.
_TAKEOUT = re.compile(r"(?P<stem>.+?)(?P<suffix>\.\w{3,4})(?:\.(?P<cut>[a-z-]*))?(?P<number>\(\d+\))?")
_TAKEOUT_LONGEST = 46
# An edited copy shares its original's JSON. Takeout adds "-edited" in the account's language, cut short if need be.
_EDITED = re.compile(
    r"-(?:(?:ha |đã )?edi|edy|bearb|bewerk|modif|redig|redag|muoka|upra|szerk|düzen|uređ|diedit|chỉnh|изме|отред"
    r"|реда|змін|επεξ|編集|수정|편집|已编|已編|已修|แก้ไข|ערוך|معدل|تم |effects)[^\d().-]*(?=(?:\(\d+\))?$)"
)


def pair_sidecars(pictures: Iterable[tuple[str, int]], names: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """The sidecars among the `names` of a folder, each with its pictures. `a.xmp` serves both `a.jpg` and `a.png`."""
    if not names:
        return
    exact, folded, edits = defaultdict(list), defaultdict(list), defaultdict(list)
    for name, picture in pictures:
        for key in {name, stem_of(name), name[:_TAKEOUT_LONGEST]}:
            exact[key].append(picture)
            folded[fold_name(key)].append(picture)
        if "-" in name and _EDITED.search(stem := fold_name(stem_of(name))):
            edits[_EDITED.sub("", stem)].append(picture)
    for name in sorted(names):
        keys, edited = [stem_of(name)], []
        takeout = suffix_of(name) == ".json" and _TAKEOUT.fullmatch(keys[0])
        if takeout and "supplemental-metadata".startswith(takeout["cut"] or ""):
            stem = takeout["stem"] + (takeout["number"] or "")
            keys, edited = [*keys, stem + takeout["suffix"]], edits.get(fold_name(stem), [])
        if owners := [picture for key in keys for picture in exact.get(key) or folded.get(fold_name(key), [])] + edited:
            yield name, list(dict.fromkeys(owners))


def read_sidecar(location: Path, boxes: Callable[[Path, bytes], list[str]]) -> Metadata:
    """`boxes` gives the classes in a file of boxes."""
    data, suffix = read_file(location, MAX_SIDECAR_BYTES), suffix_of(location.name)
    if format_of(data[:HEAD_BYTES]):
        return Metadata()
    if suffix == ".xmp":
        return read_xmp(data)
    if suffix == ".json":
        return _read_json(decode(data))
    return Metadata(keywords=boxes(location, data) or ([] if suffix == ".xml" else read_text(decode(data))))


def read_text(text: str) -> list[str]:
    """Tags or a caption. A list of boxes, as object detectors keep beside each picture, has no words."""
    rows = [fields for line in text.splitlines() if (fields := [*filter(None, _BETWEEN_NUMBERS.split(line))])]
    numbers = [sum(bool(_NUMBER.fullmatch(field)) for field in fields) for fields in rows]
    if sum(numbers) == sum(map(len, rows)):
        return []
    # Some kinds name the class on each line, or start with a line or two about the file.
    boxes = sum(count >= 4 and len(fields) - count <= 1 for count, fields in zip(numbers, rows, strict=True))
    return [] if boxes and 2 * boxes >= len(rows) - 1 else split_either(text)


class _Place(msgspec.Struct):
    latitude: float = 0
    longitude: float = 0


class _Time(msgspec.Struct):
    timestamp: datetime


class _Shape(msgspec.Struct):
    label: str = ""


class _Described(msgspec.Struct, rename="camel"):
    description: str | None = None
    caption: str | None = None
    tags: list[str] | str | None = None
    shapes: list[_Shape] = []  # LabelMe's
    photo_taken_time: _Time | None = None
    geo_data: _Place | None = None
    geo_data_exif: _Place | None = None


def _read_json(text: str) -> Metadata:
    """Programs keep all kinds of JSON beside pictures. One of another shape says nothing."""
    values: list[Any] = parse_json(text)
    try:
        (found,) = msgspec.convert(values, tuple[_Described], strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return Metadata()
    places = (place_of(place.latitude, place.longitude) for place in (found.geo_data, found.geo_data_exif) if place)
    taken = found.photo_taken_time and found.photo_taken_time.timestamp
    tags = split_tags(found.tags) if isinstance(found.tags, str) else found.tags or []
    return Metadata(
        keywords=[*filter(None, map(clean, [*tags, *(shape.label for shape in found.shapes)]))],
        captions=[*filter(None, (found.description, found.caption))],
        moments=[Moment(taken.replace(tzinfo=None), of=UPLOADED)] if taken and taken != _NEVER else [],
        place=next(filter(None, places), None),
    )
