"""The user's own vectors in place of features."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.patches import ArrayPatches, SomePatches
from pictree._core.printable import printable
from pictree._core.run import Run
from pictree._core.threads import blocks
from pictree._features.extract import extract
from pictree._features.extracted import Extracted
from pictree._io.matching import a_few, match_names
from pictree._io.pictures.discover import Found
from pictree._io.tables.files import read_limited
from pictree._io.tables.reader import read_table
from pictree._io.vectors.arrays import read_npy, read_npz
from pictree._io.vectors.bulk import BULK_FROM, read_in_bulk
from pictree._io.vectors.table import MAX_TABLE_BYTES, read_vector_table
from pictree._io.vectors.vectors import Vectors
from pictree._records.blobs import Blobs
from pictree._records.features import FeatureSettings
from pictree._records.patch_layout import grid_regions

_LARGEST = 1e15  # so that sums of squares fit in float32
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".ods"}
_OTHER_FORMATS = {".pt", ".pth", ".pkl", ".pickle", ".h5", ".hdf5", ".safetensors", ".mat"}


def read_embeddings(
    given: str | Path | Vectors, found: Sequence[Found] | None, run: Run, file_column: str | None = None
) -> Extracted:
    """With `found`, the rows of those pictures, with thumbnails. Without, every row, and no picture is opened."""
    file = Path("the embeddings" if isinstance(given, Vectors) else given)
    try:
        vectors = given if isinstance(given, Vectors) else _read(file, file_column, run)
        if found is None:
            order = sorted(range(len(vectors.names)), key=vectors.names.__getitem__)
            rows = _without_pictures(vectors, np.array(order), file.absolute().parent)
        else:
            rows = _matched(vectors, found, file, run)
        if bad := [rows.found[row].file for row in np.flatnonzero(np.isnan(rows.descriptors[:, 0]))]:
            raise PictreeError(f"the vectors of {a_few(bad)} hold NaN, infinity or numbers beyond {_LARGEST:g}.")
    except OSError as error:
        raise PictreeError(printable(f"Cannot read {error.filename or file}: {error.strerror}.")) from error
    except PictreeError as error:
        raise PictreeError(printable(f"Cannot use {file}: {error}", keep="\n")) from error
    if len(vectors.values) > len(vectors.names):
        run.progress.say(f"{len(vectors.values):,} vectors for {len(vectors.names):,} pictures, read as patches.")
    return rows if found is None else _with_pictures(rows, run)


def _read(file: Path, file_column: str | None, run: Run) -> Vectors:
    if file.suffix.lower() in _OTHER_FORMATS or (file.exists() and not file.is_file()):
        raise PictreeError("embeddings must be a .npz or .npy file, or a table in CSV, Parquet or JSON.")
    with file.open("rb") as stream:
        head = stream.read(6)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) and file.suffix.lower() not in _WORKBOOKS:
        return read_npz(file)
    if head == b"\x93NUMPY":
        return read_npy(file)
    if file.suffix.lower() in (".npz", ".npy"):
        raise PictreeError("it is not in NumPy's format.")
    if file.stat().st_size >= BULK_FROM and (vectors := read_in_bulk(file, run.progress, file_column)):
        return vectors
    return read_vector_table(read_table(read_limited(file, MAX_TABLE_BYTES)), file.name, run.progress, file_column)


def _without_pictures(vectors: Vectors, rows: np.ndarray, folder: Path) -> Extracted:
    """A picture's descriptor is the mean of its patches unless it is given, and NaN if any of its values is unfit."""
    count, given = len(rows), vectors.descriptors
    patches = SomePatches.of(ArrayPatches(vectors.values, vectors.offsets), rows)
    descriptors = np.empty((count, (vectors.values if given is None else given).shape[1]), np.float32)
    is_single, digests = len(vectors.values) == len(vectors.names), []
    with np.errstate(all="ignore"):
        for block in blocks(count, 1024 if is_single else 1):
            own = vectors.values[rows[block]].astype(np.float32) if is_single else patches.read(block.start, block.stop)
            own = own.reshape(block.stop - block.start, -1, patches.dim)
            descriptors[block] = own.mean(axis=1) if given is None else given[rows[block]]
            numbers = np.hstack([own.reshape(len(own), -1), descriptors[block]])
            descriptors[block][~(np.abs(numbers).max(axis=1) <= _LARGEST)] = np.nan
            digests += [hashlib.sha256(row).hexdigest() for row in numbers]
    if is_single and given is None:  # so that the vectors are held once
        patches = ArrayPatches(descriptors, patches.offsets)
    names = [vectors.names[row].encode(errors="replace").decode().replace("\\", "/") for row in rows.tolist()]
    return Extracted(
        found=[Found(name, folder, name) for name in names],
        skipped=[],
        digests=digests,
        sizes=np.zeros((count, 2), np.int32),
        thumbnails=Blobs.of([b""] * count),
        descriptors=descriptors,
        regions=Blobs.of([grid_regions(*vectors.grid) if vectors.grid else b""] * count),
        patches=patches,
    )


def _matched(vectors: Vectors, found: Sequence[Found], file: Path, run: Run) -> Extracted:
    names = vectors.names
    matches = match_names(names, found, file.parent)
    if not matches.picture:
        raise PictreeError(
            f"none of its names ({a_few(names)}) fits exactly one of the pictures ({a_few([p.file for p in found])})."
        )
    row_of: dict[int, int] = {}
    for row, name in enumerate(names):
        if name in matches.picture and (first := row_of.setdefault(matches.picture[name], row)) != row:
            raise PictreeError(f"{a_few([names[first]])} and {a_few([name])} name the same picture.")
    for left, fit in ((matches.missing, "no picture"), (matches.ambiguous, "more than one picture")):
        if left:
            run.progress.warn(printable(f"Left out the names in {file.name} that fit {fit}: {a_few(left)}."))
    pictures = sorted(row_of)
    return replace(
        _without_pictures(vectors, np.array([row_of[picture] for picture in pictures]), file.parent),
        found=[found[picture] for picture in pictures],
        skipped=[[picture.file, "no embedding"] for index, picture in enumerate(found) if index not in row_of],
    )


def _with_pictures(rows: Extracted, run: Run) -> Extracted:
    """A picture that cannot be read keeps its row, since its vector is all that a fit needs."""
    pictures = extract(rows.found, FeatureSettings("embeddings"), run)
    if pictures.skipped:
        unread = a_few([f"{file} ({reason})" for file, reason in pictures.skipped])
        run.progress.warn(f"There will be no thumbnail for {unread}.")
    row_of = {picture.file: row for row, picture in enumerate(rows.found)}
    digests, sizes, thumbnails = list(rows.digests), rows.sizes.copy(), list(rows.thumbnails)
    for index, picture in enumerate(pictures.found):
        row = row_of[picture.file]
        digests[row], sizes[row] = pictures.digests[index], pictures.sizes[index]
        thumbnails[row] = pictures.thumbnails[index]
    return replace(rows, digests=digests, sizes=sizes, thumbnails=Blobs.of(thumbnails))
