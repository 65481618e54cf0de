"""Single files written so that a crash leaves them whole or absent, and arrays named by their checksums."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xxhash

ARRAY_NAME = re.compile(r"[0-9a-f]{32}\.npy")
PARTIAL = ".pictree-partial"

_NUMBERS = "biuf"
_MAPPED_FROM = 1 << 20
_CHUNK = 1 << 22


class Damage(Exception):
    """What is wrong with a model's files, as a phrase."""


@contextmanager
def replacing(file: Path, meanwhile: str = PARTIAL) -> Iterator[BinaryIO]:
    """Write `file` under another name and move it into place. The default name is for the holder of a model's lock."""
    partial = file.with_name(meanwhile)
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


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
    data = array.reshape(-1).view(np.uint8).data
    checksum = xxhash.xxh3_128(header.getvalue())
    checksum.update(data)
    file = folder / f"{checksum.hexdigest()}.npy"
    if not (file.is_file() and _is_intact(file)):
        with replacing(file) as stream:
            stream.write(header.getvalue())
            stream.write(data)
    return file.name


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
        array = np.asarray(np.load(file, mmap_mode="c" if size >= _MAPPED_FROM else None, allow_pickle=False))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise Damage(f"{folder.name}/{name} is missing") from None
    except (ValueError, EOFError):
        raise Damage(f"{folder.name}/{name} is not a whole array") from None
    if array.dtype.kind not in _NUMBERS:
        raise Damage(f"{folder.name}/{name} does not hold numbers")
    return array


def _is_intact(file: Path) -> bool:
    checksum = xxhash.xxh3_128()
    with file.open("rb", buffering=0) as stream:
        while chunk := stream.read(_CHUNK):
            checksum.update(chunk)
    return checksum.hexdigest() == file.stem
