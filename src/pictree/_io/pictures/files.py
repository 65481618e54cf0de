"""The one way to reach a picture and the files beside it, whether they lie in a folder or in an archive.

A location, such as `Found.path` or `Pictures.location(row)`, is only an address. It may lead through an archive, as
`/data/shard.tar/cats/1.jpg` does, so it is opened and listed with these functions and never with its own methods.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from pictree._io.limits import MAX_PICTURE_BYTES, in_units
from pictree._io.pictures.archives import Archive, open_archive
from pictree._io.pictures.formats import Unreadable, is_archive

_WINDOWS_NOT_HERE = 0x1000 | 0x40000 | 0x400000  # offline, recall on open, recall on data access
_MACOS_DATALESS = 0x40000000


@contextmanager
def open_file(location: Path, limit: int = MAX_PICTURE_BYTES) -> Iterator[BinaryIO]:
    """A seekable stream. Any failure to read, also inside the block, becomes `Unreadable`."""
    try:
        if inside := _inside(location):
            archive, member = inside
            if (size := archive.size(member)) is None:
                raise Unreadable("not in its archive")
            _check_size(size, limit)
            with archive.open(member) as stream:
                yield cast(BinaryIO, stream)
            return
        status = location.stat()
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):  # opening a pipe would block
            raise Unreadable("not a regular file")
        if is_placeholder(status):
            raise Unreadable("stored only in the cloud")
        if is_archive(location.name):  # which is listed in place of its pictures if it is faulty, to give the reason
            open_archive(location, status)
        _check_size(status.st_size, limit)
        with location.open("rb") as file:
            yield file
    except OSError as error:
        broken = error.errno in (errno.ENOENT, errno.ELOOP) and os.path.islink(location)  # noqa: PTH114 - never raises
        raise Unreadable("broken link" if broken else (error.strerror or "cannot be read").lower()) from None


def read_file(location: Path, limit: int = MAX_PICTURE_BYTES) -> bytes:
    with open_file(location, limit) as file:
        return file.read()


def head_of(path: str, count: int) -> bytes:
    """The first bytes of a plain file, in a fraction of the time that `open_file` takes. Nothing for any other."""
    try:
        if _is_plain(os.stat(path)):  # noqa: PTH116
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                return file.read(count)
    except OSError:
        pass
    return b""


def list_files(folder: Path, endings: tuple[str, ...] = ("",)) -> list[str]:
    """The sorted names of the files in `folder` that can be opened and, in lower case, have one of `endings`."""
    try:
        if inside := _inside(folder / "any"):
            archive, member = inside
            names = archive.folders.get(member.rpartition("/")[0], {})
            return sorted(name for name in names if name.lower().endswith(endings))
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if entry.name.lower().endswith(endings) and _is_here(entry))
    except (OSError, Unreadable):
        return []


def list_folders(folder: Path) -> list[str]:
    """The sorted names of the folders in `folder`."""
    try:
        if inside := _inside(folder / "any"):
            return sorted(inside[0].subfolders.get(inside[1].rpartition("/")[0], ()))
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if entry.is_dir())
    except (OSError, Unreadable):
        return []


def file_exists(location: Path) -> bool:
    """Whether there is a file that can be opened without downloading it."""
    try:
        inside = _inside(location)
    except (OSError, Unreadable):
        return False
    return inside[0].size(inside[1]) is not None if inside else _is_here(location)


def archive_of(location: Path) -> Path | None:
    """The archive that `location` leads through. Nothing can link to a file in one, or be written beside it."""
    if any(map(is_archive, location.parts[:-1])):
        return next((parent for parent in location.parents if is_archive(parent.name) and parent.is_file()), None)
    return None


def is_placeholder(status: os.stat_result) -> bool:
    """Whether opening the file would make OneDrive, iCloud, Dropbox or their like download it."""
    return bool(
        getattr(status, "st_file_attributes", 0) & _WINDOWS_NOT_HERE or getattr(status, "st_flags", 0) & _MACOS_DATALESS
    )


def _inside(location: Path) -> tuple[Archive, str] | None:
    if (path := archive_of(location)) is None:
        return None
    status = path.stat()
    if is_placeholder(status):
        raise Unreadable("stored only in the cloud")
    return open_archive(path, status), location.relative_to(path).as_posix()


def _is_here(file: Path | os.DirEntry[str]) -> bool:
    try:
        return _is_plain(file.stat())
    except OSError:
        return False


def _is_plain(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and not is_placeholder(status)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"larger than the limit of {in_units(limit)}")
