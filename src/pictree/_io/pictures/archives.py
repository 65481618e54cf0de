"""Zip and tar files, read as folders without unpacking them."""

import bz2
import errno
import functools
import gzip
import io
import lzma
import os
import re
import tarfile
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pictree._io.limits import MAX_ARCHIVE_MEMBERS, MAX_COMPRESSED_TAR_BYTES, expansion_limit, in_units
from pictree._io.pictures.formats import Unreadable
from pictree._io.pictures.zip_names import named_members

_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeError,
)
_DAMAGED = "damaged or truncated archive"
_ENCRYPTED = 0x1  # a flag of a zip member
_opening = threading.Lock()


class Archive:
    """`folders` has the size of each file by name, under its folder's path: "" or "a/b". Safe to use from threads."""

    def __init__(self, path: Path, size: int) -> None:
        self.folders: dict[str, dict[str, int]] = {}
        self._members: dict[str, Any] = {}
        self._limit = expansion_limit(size)
        self._lock = threading.Lock()
        with path.open("rb") as file:
            magic = file.read(2)
        self._reader: zipfile.ZipFile | tarfile.TarFile
        if magic == b"PK":
            self._reader = zipfile.ZipFile(path)
            self._index((name, one.file_size, one) for name, one in named_members(self._reader))
        else:
            self._file = self._expanded(path, _DECOMPRESSORS[magic]) if magic in _DECOMPRESSORS else path.open("rb")
            self._reader = tarfile.TarFile(fileobj=self._file, encoding="utf-8")
            self._index((one.name if one.isfile() else "", one.size, one) for one in self._reader)
            self._file.seek(self._reader.offset)
            if any(self._file.read(tarfile.BLOCKSIZE)):  # tarfile takes a damaged header for the end
                raise Unreadable(_DAMAGED)

    def __del__(self) -> None:
        with suppress(AttributeError):
            self._file.close()

    @functools.cached_property
    def subfolders(self) -> dict[str, set[str]]:
        inside: dict[str, set[str]] = {}
        for folder in self.folders:
            while folder:
                folder, _, name = folder.rpartition("/")
                inside.setdefault(folder, set()).add(name)
        return inside

    def size(self, member: str) -> int | None:
        folder, _, name = member.rpartition("/")
        return self.folders.get(folder, {}).get(name)

    @contextmanager
    def open(self, member: str) -> Iterator[IO[bytes]]:
        info = self._members[member]
        try:
            if isinstance(self._reader, tarfile.TarFile):
                with self._lock:
                    data = (self._reader.extractfile(info) or io.BytesIO()).read()
                yield io.BytesIO(data)
            elif info.flag_bits & _ENCRYPTED:
                raise Unreadable("locked with a password")
            elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others expand unchecked
                raise Unreadable("compressed by a method other than zip's usual one")
            else:
                with self._reader.open(info) as file:
                    yield file
        except _DAMAGE:
            raise Unreadable("damaged inside its archive") from None

    def _index(self, members: Iterable[tuple[str, int, object]]) -> None:
        total = 0
        for count, (name, size, info) in enumerate(members, 1):
            total += size
            self._check_size(total)
            if count > MAX_ARCHIVE_MEMBERS:
                raise Unreadable(f"has more than the limit of {MAX_ARCHIVE_MEMBERS:,} members")
            if member := _harmless(name):
                folder, _, name = member.rpartition("/")
                self.folders.setdefault(folder, {})[name] = size
                self._members[member] = info

    def _expanded(self, path: Path, decompressor: Any) -> IO[bytes]:
        """A compressed tar can only be read from its start, so it goes once to a temporary file that has no name."""
        self._limit = min(self._limit, MAX_COMPRESSED_TAR_BYTES)
        plain = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the archive
        self._file = plain
        with decompressor.open(path) as packed:
            while block := packed.read(1 << 20):
                plain.write(block)
                self._check_size(plain.tell())
        plain.seek(0)
        return plain

    def _check_size(self, expanded: int) -> None:
        if expanded > self._limit:
            raise Unreadable(f"unpacks to more than its limit of {in_units(self._limit)}")


def open_archive(path: Path, status: os.stat_result) -> Archive:
    """The last archives, and the reasons for refusing others, are kept for as long as their files do not change."""
    recent = _recent_plain if path.suffix.lower() in (".zip", ".cbz", ".tar") else _recent_expanded
    with _opening:
        archive = recent(path, status.st_size, status.st_mtime_ns)
    if isinstance(archive, str):
        raise Unreadable(archive)
    return archive


def _open(path: Path, size: int, modified: int) -> Archive | str:
    try:
        return Archive(path, size)
    except Unreadable as error:
        return str(error)
    except (*_DAMAGE, OSError, ValueError, OverflowError, MemoryError, RecursionError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # no fault of the file's bytes
            raise Unreadable(os.strerror(error.errno).lower()) from error
        return _DAMAGED


_recent_plain = functools.lru_cache(maxsize=64)(_open)
_recent_expanded = functools.lru_cache(maxsize=4)(_open)  # each of which takes room on the disk


def _harmless(name: str) -> str:
    """A relative path that cannot lead out of the archive, on any system."""
    parts = re.split(r"[/\\]", re.sub(r"^([A-Za-z]):|\0", r"\1_", name))
    return "/".join("__" if part == ".." else part for part in parts if part not in ("", "."))
