"""Which raw files are the same shot as a JPEG. Names only suggest it, as cameras use them again."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags

from pictree._io.metadata.times import moments_of
from pictree._io.pictures.files import Unreadable, open_file
from pictree._io.pictures.formats import DEVELOPED_SUFFIXES, RAW_SUFFIXES, stem_of, suffix_of
from pictree._io.pictures.loader import load_picture, open_picture
from pictree._io.pictures.raw import raw_exif

_TAG = ExifTags.Base
_DIGITS = re.compile(r"\d+")
_FORMAT_FOLDER = re.compile(r"(?:raws?|jpe?gs?|hei[cf]|dng|nef|cr[23]|arw|raf|orf|rw2|originals?|exports?)(?:/|$)")
_SECOND = timedelta(seconds=1)
_MOST_DIFFERENCE = 12  # in mean levels, between two small renderings of one shot


class _Name(NamedTuple):
    """What the names of a raw file and its JPEG may have in common, from the likeliest to the least."""

    path: str  # without its ending
    stem: str
    number: str
    place: str  # `trip`, `trip/RAW` and `trip/JPG` are one


class _Shot(NamedTuple):
    camera: str
    time: datetime
    fraction: str  # of a second, which tells the frames of a burst apart


def find_raw_twins(locations: Sequence[str]) -> dict[int, int]:
    """The index of the JPEG or HEIC for that of each raw file which has one: from the same camera, at the same time."""
    raws = [index for index, location in enumerate(locations) if location[-4:].lower() in RAW_SUFFIXES]
    if not raws:
        return {}
    developed = [index for index, location in enumerate(locations) if suffix_of(location) in DEVELOPED_SUFFIXES]
    developed.sort(key=lambda index: (len(locations[index]), locations[index]))
    names = {index: _name(locations[index]) for index in (*raws, *developed)}
    shot = functools.cache(lambda index: _shot(Path(locations[index])))
    twins: dict[int, int] = {}
    for shared in _Name._fields:  # so that the files of a usual library are each opened once, or not at all
        keys = {index: getattr(name, shared) for index, name in names.items()}
        left = [raw for raw in raws if raw not in twins]
        taken = set(twins.values()) if shared == "place" else set()
        free = [index for index in developed if index not in taken]
        common = {keys[raw] for raw in left} & {keys[index] for index in free}
        shots = {index: own for index in (*left, *free) if keys[index] in common and (own := shot(index))}
        left, free = ([index for index in some if index in shots] for some in (left, free))
        twins |= _paired(left, free, names, shots, shared)
    # Where a file has lost its EXIF, the one of the same name beside it is compared by what it shows.
    beside = {names[index]: index for index in developed}
    for raw in raws:
        if raw not in twins and (twin := beside.get(names[raw])) is not None and not (shot(raw) and shot(twin)):
            twins |= {raw: twin} if _look_alike(locations[raw], locations[twin]) else {}
    return twins


def _paired(
    raws: list[int], developed: list[int], names: dict[int, _Name], shots: dict[int, _Shot], shared: str
) -> dict[int, int]:
    """Files of one name may be a second apart. Files that share only a place must be alone in their second."""
    at_time, twins, named_alike = defaultdict(list), {}, shared in ("path", "stem")
    for index in developed:
        at_time[getattr(names[index], shared), shots[index].camera, shots[index].time].append(index)
    frames = Counter(shots[raw] for raw in raws)
    for raw in raws:
        own = shots[raw]
        times = (own.time, own.time + _SECOND, own.time - _SECOND) if named_alike else (own.time,)
        fitting = [index for time in times for index in at_time[getattr(names[raw], shared), own.camera, time]]
        if not named_alike:
            fitting = [index for index in fitting if not _are_two_frames(names[raw], own, names[index], shots[index])]
        if fitting and (shared != "place" or len(fitting) == frames[own] == 1):
            twins[raw] = fitting[0]
    return twins


def _name(location: str) -> _Name:
    folder, _, file = location.lower().replace("\\", "/").rpartition("/")
    stem, place = stem_of(file), _FORMAT_FOLDER.sub("", folder).rstrip("/")
    return _Name(f"{folder}/{stem}", stem, max(_DIGITS.findall(stem), key=len, default=stem), place)


def _are_two_frames(name: _Name, shot: _Shot, other_name: _Name, other: _Shot) -> bool:
    """Whether two files of one second differ in its fraction, or in nothing but the numbers in their names."""
    if shot.fraction and other.fraction and shot.fraction != other.fraction:
        return True
    return _DIGITS.sub("", name.stem) == _DIGITS.sub("", other_name.stem)


def _shot(location: Path) -> _Shot | None:
    try:
        with open_file(location) as file:
            if suffix_of(location.name) in RAW_SUFFIXES:
                exif = raw_exif(file)
            else:
                with open_picture(file) as image:
                    exif = image.getexif()
            tags = exif.get_ifd(ExifTags.IFD.Exif)
            time = tags.get(_TAG.DateTimeOriginal) or exif.get(_TAG.DateTimeOriginal) or exif[_TAG.DateTime]
            camera, fraction = exif[_TAG.Model].strip("\0 ").casefold(), tags.get(_TAG.SubsecTimeOriginal, "")
            return _Shot(camera, moments_of(time)[0].time, fraction.rstrip("\0 0"))
    except Exception:  # a tag is missing, or the EXIF is damaged, on which Pillow raises many types
        return None


def _look_alike(*locations: str) -> bool:
    try:
        first, second = (np.asarray(load_picture(Path(one), 32).image.resize((16, 16)), float) for one in locations)
    except Unreadable:
        return False
    return bool(np.abs(first - second).mean() <= min(_MOST_DIFFERENCE, first.std() / 3))
