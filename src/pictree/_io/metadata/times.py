"""When a picture was taken, on the camera's clock, from the times that several programs have written."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

TAKEN, CREATED, UPLOADED = range(3)  # what a time is of: the shot, the file (as of a scan), or Google's copy in UTC

_TIME = re.compile(r"\s*(\d{4})(?:[-:/](\d\d)(?:[-:/](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?[.,\d]*)?)?|\s*$)")
_ZONE = re.compile(r"\s*(?:(Z|UTC)|([-+])(\d\d):?(\d\d)?)")
_WHOLE = 4  # a moment's `parts` once it has an hour
_ZONE_STEP, _FARTHEST_ZONE = timedelta(minutes=15), timedelta(hours=14)


class Moment(NamedTuple):
    time: datetime  # as it is written, without a zone
    offset: timedelta | None = None  # of that from UTC
    parts: int = _WHOLE  # 1 for a year alone, 2 for a month, 3 for a day
    of: int = TAKEN
    by_camera: bool = False


def moments_of(text: object, of: int = TAKEN, by_camera: bool = False) -> list[Moment]:
    """A time as EXIF or XMP writes it, or none. A camera whose clock was never set writes zeros."""
    if not (match := _TIME.match(str(text))):
        return []
    given = [int(part) for part in match.groups() if part]
    year, month, day, hour, minute, second = given + [0, 1, 1, 0, 0, 0][len(given) :]
    try:
        time = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return []
    offset = None
    if zone := _ZONE.match(str(text), match.end()):
        offset = (-1 if zone[2] == "-" else 1) * timedelta(hours=int(zone[3] or 0), minutes=int(zone[4] or 0))
    return [Moment(time, offset, min(len(given), _WHOLE), of, by_camera)] if 1800 <= year <= 2200 else []


def best_time(moments: Sequence[Moment]) -> datetime | None:
    """The first one corrects the others, unless it only repeats one with less detail or in another zone."""
    if not moments:
        return None
    first, *others = sorted(moments, key=lambda moment: moment.of)
    for other in others:
        if first.parts < other.parts:
            if first.time.timetuple()[: first.parts] == other.time.timetuple()[: first.parts]:
                return other.time
        elif other.by_camera and first.offset is not None and not first.by_camera:
            return _on_the_clock(first.time, first.offset, other)
    return first.time


def _on_the_clock(time: datetime, offset: timedelta, camera: Moment) -> datetime:
    """A time in UTC says nothing of the zone, so there the camera's holds."""
    if camera.offset is not None:
        local = time - offset + camera.offset
        return local if local == camera.time or not offset else time
    gap = camera.time - time
    return camera.time if not offset and abs(gap) <= _FARTHEST_ZONE and not gap % _ZONE_STEP else time
