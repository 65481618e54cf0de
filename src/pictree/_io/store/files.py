"""Single files written so that a crash leaves them whole or absent, and files named by their checksums."""

import io
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

import numpy as np
import xxhash

from pictree._core.errors import PictreeError
from pictree._records.axes import Damage

MANIFEST, ARRAYS, PARTS = "pictree.json", "arrays", "parts"
ARRAY_NAME, DOCUMENT_NAME = re.compile(r"[0-9a-f]{32}\.npy"), re.compile(r"[0-9a-f]{32}\.json")
PARTIAL = ".pictree-partial"

_NUMBERS = "biuf"
_MAPPED_FROM = 1 << 20
_CHUNK = 1 << 22
_loading = Lock()  # NumPy parses a header with `ast`, which Python 3.11 can get wrong on two threads at once


@contextmanager
def replacing(file: Path, meanwhile: str = PARTIAL) -> Iterator[BinaryIO]:
    """Write `file` under another name and move it into place. The default name is for the holder of a model's lock."""
    partial = file.with_name(meanwhile)
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        move_onto(partial, file)
    finally:
        partial.unlink(missing_ok=True)


def move_onto(source: Path, file: Path) -> None:
    """Replace `file` in one step. Windows refuses that while it is marked read-only, as copies from a disc are."""
    try:
        source.replace(file)
    except PermissionError:
        if not file.is_file() or file.is_symlink() or file.stat().st_mode & stat.S_IWUSR:
            raise
        file.chmod(file.stat().st_mode | stat.S_IWUSR)
        source.replace(file)


@contextmanager
def exporting(file: Path) -> Iterator[BinaryIO]:
    """`replacing` for a file that the user has named, outside any lock."""
    if file.is_dir() or file.name == MANIFEST:
        raise PictreeError(f"{file} is {'a folder' if file.is_dir() else 'a file of a model'}; name another file.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file, draft_name(file)) as stream:
            yield stream
    except OSError as error:
        raise PictreeError(f"Cannot write {file}: {error.strerror or error}.") from error


def draft_name(file: Path) -> str:
    """Where `file` is written first. It is the same each time, so the next try clears away what a kill has left."""
    return f".pictree-{xxhash.xxh3_64_hexdigest(os.fsencode(file.name))}.tmp"


def settle(folder: Path) -> None:
    """Put the names in `folder` on the disk, where the system has a way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_array(folder: Path, array: np.ndarray) -> str:
    """Store `array` as a .npy file unless it is there already, and return the file's name."""
    if array.dtype.kind not in _NUMBERS:
        raise TypeError(f"A model holds arrays of numbers only, not of {array.dtype}.")
    array = np.asarray(array, order="C")
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return _write(folder, ".npy", header.getvalue(), array.reshape(-1).view(np.uint8).data)


def write_document(folder: Path, text: bytes) -> str:
    return _write(folder, ".json", text)


def read_document(folder: Path, name: str) -> Any:
    if not DOCUMENT_NAME.fullmatch(name):
        raise Damage(f"{name[:40]!r} is not the name of a part")
    try:
        text = (folder / name).read_bytes()
        if xxhash.xxh3_128_hexdigest(text) != Path(name).stem:
            raise Damage(f"{folder.name}/{name} does not match its checksum")
        return json.loads(text)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise Damage(f"{folder.name}/{name} is missing") from None
    except (ValueError, RecursionError):
        raise Damage(f"{folder.name}/{name} is not whole JSON") from None


def read_array(folder: Path, name: str, trusted_from: float = float("inf")) -> np.ndarray:
    """The array called `name`. A file of `trusted_from` bytes or more is checked by its header and length only."""
    if not ARRAY_NAME.fullmatch(name):
        raise Damage(f"{name[:40]!r} is not the name of an array")
    file = folder / name
    try:
        size = file.stat().st_size
        if size < trusted_from and not _is_intact(file):
            raise Damage(f"{folder.name}/{name} does not match its checksum")
        # Mapped copy-on-write, since Numba would compile every kernel a second time for read-only arrays.
        with _loading:
            array = np.asarray(np.load(file, mmap_mode="c" if size >= _MAPPED_FROM else None, allow_pickle=False))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise Damage(f"{folder.name}/{name} is missing") from None
    except (ValueError, EOFError):
        raise Damage(f"{folder.name}/{name} is not a whole array") from None
    if array.dtype.kind not in _NUMBERS:
        raise Damage(f"{folder.name}/{name} does not hold numbers")
    return array


def _write(folder: Path, suffix: str, *pieces: bytes | memoryview) -> str:
    checksum = xxhash.xxh3_128()
    for piece in pieces:
        checksum.update(piece)
    file = folder / f"{checksum.hexdigest()}{suffix}"
    if not (file.is_file() and _is_intact(file)):
        with replacing(file) as stream:
            stream.writelines(pieces)
    return file.name


def _is_intact(file: Path) -> bool:
    checksum = xxhash.xxh3_128()
    with file.open("rb", buffering=0) as stream:
        while chunk := stream.read(_CHUNK):
            checksum.update(chunk)
    return checksum.hexdigest() == file.stem
