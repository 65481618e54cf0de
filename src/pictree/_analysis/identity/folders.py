"""How a model's folders differ from what it knows of them, by names, sizes and times alone. No file is opened."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import xxhash

from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.datasets.companions import sidecars_of
from pictree._io.encoding import readable_name
from pictree._io.pictures.discover import Found, survey
from pictree._io.pictures.files import archive_of, file_exists
from pictree._records.contents import Contents
from pictree._records.pictures import Pictures


@dataclass
class Arrival:
    """A file that is not plainly as it was."""

    file: Found
    row: int  # of the picture that was at its place, or -1
    sidecars: int  # their stamp
    digest: str = ""  # empty until it has been read
    size: list[int] = field(default_factory=list)  # these two once it has been decoded
    thumbnail: bytes = b""
    is_retouched: bool = False


@dataclass
class Differences:
    arrivals: list[Arrival]
    gone: list[int]  # the pictures that have no file

    def __bool__(self) -> bool:
        return bool(self.arrivals or self.gone)


def survey_folders(contents: Contents, force: bool, run: Run) -> Differences:
    """With `force`, a folder that is missing or empty is taken at its word."""
    pictures, differences = contents.pictures, Differences([], [])
    if not pictures.folders:
        raise PictreeError("This model has no folders to follow, as it was not fitted on picture files.")
    taken = set(places_of(pictures)) if pictures.folders[1:] else set()  # one folder may lie inside another
    for number, folder in enumerate(pictures.folders):
        rows = np.flatnonzero(pictures.folder == number).tolist()
        row_of = dict(zip(map(pictures.relative.__getitem__, rows), rows, strict=True))
        found, in_cloud = _listed(contents, number, run)
        if rows and not (force or found or in_cloud):
            raise not_there(f"{folder} {'has none of its pictures' if Path(folder).exists() else 'is not there'}")
        prefix, hidden = _prefix(pictures, rows), set(in_cloud)
        for file, sidecars in zip(found, sidecar_stamps(found), strict=True):
            if (row := row_of.pop(file.relative, -1)) < 0:
                hidden.add(file.path)
                if place_of(file) in taken:
                    continue
                taken.add(place_of(file))
            if row < 0 or not is_as_it_was(pictures, row, file, sidecars):
                differences.arrivals.append(Arrival(replace(file, file=prefix + file.file), row, sidecars))
        # What lies in the cloud, or below a folder or in an archive that cannot be read, is out of sight but not gone.
        differences.gone += [row for relative, row in row_of.items() if not _is_hidden(Path(folder, relative), hidden)]
    return differences


def is_as_it_was(pictures: Pictures, row: int, file: Found, sidecars: int) -> bool:
    """Whether a picture's file has the size, the time and the sidecars that the model knows."""
    if pictures.stamps is None or pictures.stamps[row].tolist() != [file.size, file.modified]:
        return False
    return sidecars == (0 if pictures.sidecars is None else max(int(pictures.sidecars[row]), 0))


def sidecar_stamps(found: Sequence[Found]) -> list[int]:
    """For each picture, a number that changes with the sizes and times of its sidecars, and is 0 if it has none."""
    return [_stamp(sidecars) if sidecars else 0 for sidecars in sidecars_of(found)]


def place_of(file: Found) -> str:
    """Where a file is, as text, which is much quicker to compare than a path."""
    return f"{file.folder.as_posix()}/{file.relative}"


def places_of(pictures: Pictures) -> list[str]:
    """The same for a model's pictures. A vector without a picture is nowhere."""
    folders, rows = [Path(folder).as_posix() for folder in pictures.folders], pictures.folder.tolist()
    return [f"{folders[at]}/{name}" if at >= 0 else "" for at, name in zip(rows, pictures.relative, strict=True)]


def not_there(cause: str) -> PictreeError:
    return PictreeError(
        f"{cause}, so nothing was changed. Is a drive unplugged?\n"
        "If the pictures have moved, use `pictree relink`. If they are really deleted, pass --force."
    )


def _stamp(sidecars: list[Path]) -> int:
    """Their names are left out, so that it stays when they move with their picture."""
    facts = []
    for sidecar in sidecars:
        with suppress(OSError):
            status = (archive_of(sidecar) or sidecar).stat()
            facts.append((status.st_size, status.st_mtime_ns))
    return xxhash.xxh3_64_intdigest(str(sorted(facts)).encode()) >> 1


def _listed(contents: Contents, number: int, run: Run) -> tuple[list[Found], list[Path]]:
    """The pictures of one folder, and those that are only in the cloud. Named files are not joined by others."""
    folder = contents.pictures.folders[number]
    named = [Path(folder)]
    if not contents.pictures.origin(number).searched:
        parts = [contents.pictures, *([contents.missing.pictures] if contents.missing else [])]
        places = {part.location(row) for part in parts for row in range(len(part)) if part.folder_of(row) == folder}
        named = sorted(filter(None, places))
    if not (named := [path for path in named if os.path.lexists(path)]):
        return [], []
    seen = survey(named)
    if seen.remark:
        run.progress.say(seen.remark)
    return seen.found, seen.in_cloud


def _prefix(pictures: Pictures, rows: list[int]) -> str:
    """What the names of a folder's pictures have in front, to tell them from those of another."""
    prefix = pictures.files[rows[0]].removesuffix(readable_name(pictures.relative[rows[0]])) if rows else ""
    return prefix if prefix.endswith("/") and all(pictures.files[row].startswith(prefix) for row in rows) else ""


def _is_hidden(location: Path, hidden: set[Path]) -> bool:
    return location in hidden or not hidden.isdisjoint(location.parents) or file_exists(location)
