"""Vectors in NumPy's files: .npz with the names inside, or .npy with the names beside it."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.patches import offsets_of
from pictree._io.encoding import decode
from pictree._io.matching import a_few
from pictree._io.pictures.formats import PICTURE_SUFFIXES, suffix_of
from pictree._io.tables.files import check_zip
from pictree._io.tables.table import key_of
from pictree._io.vectors.table import read_names
from pictree._io.vectors.vectors import VECTOR_KEYS, Vectors

_NAMES = ("file", "filename", "path", "filepath", "imagepath", "name", "imagename", "image", "id", "key")
_PER_PATCH = ("patche", "token", *VECTOR_KEYS)
_LISTS = (".txt", ".csv", ".tsv", ".json", ".npy")


def read_npz(file: Path) -> Vectors:
    with _decoding(), file.open("rb") as stream:
        check_zip(stream)
        archive, arrays, pickled = np.load(stream, allow_pickle=False), {}, []
        for key in archive.files:
            try:
                arrays[key] = np.asarray(archive[key])
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                pickled.append(key)
    if arrays and not pickled and all(suffix_of(key) in PICTURE_SUFFIXES for key in arrays):
        return _one_array_each(arrays)
    texts = {key: array for key, array in arrays.items() if array.dtype.kind in "US" and array.ndim == 1}
    numbers = {key: array for key, array in arrays.items() if array.dtype.kind in "fiub"}
    flat = _choose({key: array for key, array in numbers.items() if array.ndim == 2}, VECTOR_KEYS, "vectors")
    deep = _choose({key: array for key, array in numbers.items() if array.ndim > 2}, _PER_PATCH, "patches")
    listed = _choose(texts, _NAMES, "file names")
    values = flat if deep is None else deep
    if pickled and (values is None or listed is None or any(_plain(key) in _NAMES[:5] for key in pickled)):
        raise _pickled(a_few(pickled))
    if values is None:
        raise PictreeError(f"there is no array of vectors with a row per picture, only: {a_few(list(arrays), 8)}.")
    names = _names_beside(file) if listed is None else _as_names(listed)
    if deep is None:
        return shaped(names, values, _offsets(numbers))
    if flat is not None and (len(flat) != len(names) or not flat.size):
        raise PictreeError(f"there are {len(names):,} file names, but descriptors of shape {flat.shape}.")
    return replace(shaped(names, deep, None), descriptors=flat)


def read_npy(file: Path) -> Vectors:
    values = _mapped(file)
    return shaped(_names_beside(file), values, None)


def _mapped(file: Path) -> np.ndarray:
    with _decoding():
        try:
            return np.asarray(np.lib.format.open_memmap(file, mode="r"))
        except ValueError as error:
            if "Python objects" in str(error):
                raise _pickled(file.name) from None
            raise


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except PictreeError:
        raise
    except MemoryError:
        raise PictreeError("it is too large for the free memory. A .npy file is read in parts.") from None
    except (ValueError, EOFError, SyntaxError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise PictreeError("it is damaged or cut short.") from error


def _pickled(what: str) -> PictreeError:
    return PictreeError(
        f"{what} holds Python objects, which are not safe to load.\n"
        "Save names as np.array(names, dtype=str), and ragged patches as one array with `counts` beside it."
    )


def _plain(key: str) -> str:
    return key_of(key).removesuffix("s")


def _choose(arrays: dict[str, np.ndarray], usual: tuple[str, ...], what: str) -> np.ndarray | None:
    """The only candidate, or else the one with the most usual name."""
    if len(arrays) <= 1:
        return next(iter(arrays.values()), None)
    known = [key for key in arrays if _plain(key) in usual]
    if not known:
        raise PictreeError(f"any of {a_few(list(arrays), 8)} could be the {what}. Call the right one `{usual[0]}s`.")
    return arrays[min(known, key=lambda key: usual.index(_plain(key)))]


def _as_names(array: np.ndarray) -> list[str]:
    return [decode(name) if isinstance(name, bytes) else str(name) for name in array.tolist()]


def _offsets(numbers: dict[str, np.ndarray]) -> np.ndarray | None:
    for key, array in numbers.items():
        if array.ndim == 1 and _plain(key) in ("count", "length", "npatche"):
            return offsets_of(array)
        if array.ndim == 1 and _plain(key) in ("offset", "indptr"):
            return array.astype(np.int64)
    return None


def shaped(names: list[str], values: np.ndarray, offsets: np.ndarray | None) -> Vectors:
    if values.dtype.kind not in "fiub" or values.ndim < 2:
        raise PictreeError(f"give numbers with a row per picture, not {values.dtype} of shape {values.shape}.")
    if offsets is not None:
        if len(offsets) != len(names) + 1 or offsets[0] != 0 or offsets[-1] != len(values):
            raise PictreeError(f"the counts or offsets do not share {len(values):,} rows among {len(names):,} names.")
        return Vectors(names, values, offsets)
    if len(values) != len(names):
        raise PictreeError(f"there are {len(names):,} file names, but {len(values):,} rows of vectors.")
    if values.ndim == 2:
        return Vectors.of_rows(names, values)
    if values.ndim > 4 or not values.size:
        raise PictreeError(f"the vectors have the shape {values.shape}, not (pictures, patches, features).")
    rows = values.reshape(-1, values.shape[-1])
    grid = (values.shape[1], values.shape[2]) if values.ndim == 4 else None
    return Vectors(names, rows, np.arange(len(names) + 1) * (len(rows) // len(names)), grid=grid)


def _one_array_each(arrays: dict[str, np.ndarray]) -> Vectors:
    parts = [np.atleast_2d(array) for array in arrays.values()]
    for name, part in zip(arrays, parts, strict=True):
        if part.dtype.kind not in "fiub" or part.ndim != 2 or part.shape[1] != parts[0].shape[1]:
            raise PictreeError(f"{a_few([name])} is not an array of numbers with {parts[0].shape[-1]} columns.")
    return Vectors(list(arrays), np.concatenate(parts), offsets_of([len(part) for part in parts]))


def _names_beside(file: Path) -> list[str]:
    words = ("names", "files", "filenames", "paths")
    stems = [*(f"{file.stem}{joint}{word}" for word in words for joint in "._-"), file.stem, file.name, *words]
    for path in (file.with_name(stem + suffix) for stem in stems for suffix in _LISTS):
        if path == file or not path.is_file():
            continue
        if path.suffix != ".npy":
            return read_names(path)
        if (array := _mapped(path)).ndim == 1 and array.dtype.kind in "US":
            return _as_names(array)
    inside = "in an array called `files`, or " if file.suffix.lower() == ".npz" else ""
    raise PictreeError(f"no file names were found. Put them {inside}in {file.stem}.txt beside it, one a line.")
