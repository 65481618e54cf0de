"""The cache on disk: named arrays under a key, one safetensors file an entry.

An entry is written under a temporary name and renamed, so writers need no lock and a kill leaves no half entry.
Every array carries a checksum, and whatever fails it reads as absent.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from platformdirs import user_cache_path
from safetensors.numpy import save
from xxhash import xxh3_64

Arrays = dict[str, np.ndarray]

_DTYPES = {"BOOL": np.dtype(bool)} | {
    f"{dtype.kind.upper()}{8 * dtype.itemsize}": dtype for dtype in map(np.dtype, "bhiqBHIQefd")
}
_ABANDONED_AFTER = 24 * 3600  # seconds


def cache_folder() -> Path:
    """`PICTREE_CACHE`, or else the user's cache folder. It may not exist yet."""
    if chosen := os.environ.get("PICTREE_CACHE"):
        return Path(chosen).expanduser().absolute()

    return user_cache_path("pictree", appauthor=False)


def key_of(*parts: object) -> str:
    """A key for bytes and JSON values."""
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()


def as_array(data: bytes) -> np.ndarray:
    return np.frombuffer(data, np.uint8)


@dataclass(frozen=True)
class ArrayStore:
    """Safe to use from many threads and processes at once. Keys are hexadecimal, as from `key_of`."""

    folder: Path

    @classmethod
    def named(cls, name: str, *settings: object) -> ArrayStore:
        """The part of the cache for `name`. `settings` are all, beside the key, that an entry depends on."""
        store = cls(cache_folder() / f"{name}-{key_of(*settings)[:16]}")
        store._drop_abandoned()
        return store

    def path(self, key: str) -> Path:
        return self.folder.joinpath(key[:2], f"{key[2:]}.safetensors")

    def get(self, key: str, names: Iterable[str] | None = None) -> Arrays | None:
        """The entry's arrays, or only those of `names` that it has; None if it is missing or damaged.

        The format's own library maps each file into memory, which takes more than twice as long for a small entry.
        """
        arrays = {}
        try:
            with self.path(key).open("rb", buffering=0) as file:
                size, start = os.fstat(file.fileno()).st_size, 8 + int.from_bytes(file.read(8), "little")
                header = msgspec.json.decode(file.read(min(start, size) - 8))
                checksums = header.pop("__metadata__")
                if checksums.keys() != header.keys():
                    return None
                if start + max((array["data_offsets"][1] for array in header.values()), default=0) != size:
                    return None
                for name in header if names is None else filter(header.__contains__, names):
                    first, last = header[name]["data_offsets"]
                    file.seek(start + first)
                    data = np.empty(last - first, np.uint8)
                    file.readinto(data.data)
                    arrays[name] = data.view(_DTYPES[header[name]["dtype"]]).reshape(header[name]["shape"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError, MemoryError, msgspec.DecodeError):
            return None
        return arrays if all(checksums[name] == _checksum(key, array) for name, array in arrays.items()) else None

    def put(self, key: str, arrays: Mapping[str, np.ndarray]) -> OSError | None:
        """Store an entry. A full or read-only disk stops no work, so the error is returned and not raised."""
        target, partial = self.path(key), self.folder / "partial" / uuid.uuid4().hex
        try:
            for folder in (target.parent, partial.parent):
                if not folder.is_dir():
                    folder.mkdir(parents=True, exist_ok=True)
            plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
            partial.write_bytes(save(plain, {name: _checksum(key, array) for name, array in plain.items()}))
            _rename(partial, target)
        except BaseException as error:
            with suppress(OSError):
                partial.unlink()
            if not isinstance(error, OSError):
                raise
            return error
        return None

    def _drop_abandoned(self) -> None:
        with suppress(OSError):
            for file in (self.folder / "partial").iterdir():
                if time.time() - file.stat().st_mtime > _ABANDONED_AFTER:
                    file.unlink()


def _rename(partial: Path, target: Path) -> None:
    """Windows refuses to replace a file that is open. Another writer has then stored the same entry."""
    try:
        partial.replace(target)
    except PermissionError:
        if not target.is_file():
            raise
        partial.unlink()


def _checksum(key: str, array: np.ndarray) -> str:
    digest = xxh3_64(f"{key}{array.dtype.str}{array.shape}".encode())
    digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
