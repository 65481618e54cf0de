"""Pictures, labels and vectors that a Python program holds in memory, in the forms that files give."""

import dataclasses
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeGuard

import msgspec
import numpy as np
import xxhash
from PIL import Image

from pictree._core.checks import PathLike, as_path
from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.run import Progress
from pictree._io.cache import cache_folder
from pictree._io.encoding import readable_name
from pictree._io.pictures.discover import Found, discover, prefix_of
from pictree._io.pictures.formats import HEAD_BYTES, format_of
from pictree._io.tables.json import table_of_mapping
from pictree._io.tables.reader import is_frame, is_series, table_of_frame, with_class_names
from pictree._io.tables.table import HEAD_ROWS, Table, key_of
from pictree._io.vectors.arrays import shaped
from pictree._io.vectors.table import read_vector_table
from pictree._io.vectors.vectors import Vectors
from pictree._io.words.columns import Sheet, choose_word_columns
from pictree._render.exports.destination import put

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


@dataclass(frozen=True)
class Listed:
    """Pictures that were given one by one, in their order. A file that was given twice is here twice."""

    rows: list[Found]

    @property
    def found(self) -> list[Found]:
        return list({picture.file: picture for picture in self.rows}.values())


def resolved(
    images: Any, embeddings: Any, words: Any, file_column: str | None, words_column: str | None
) -> tuple[Any, Any, Any, str | None]:
    """The pictures as paths or `Listed`, the embeddings as a path or `Vectors`, and the words as a path or a table.

    `file_column` comes back unless it was meant for a table of pictures.
    """
    embeddings, words = (given.to_dict() if _is_indexed_by_name(given) else given for given in (embeddings, words))
    if embeddings is None and getattr(images, "ndim", 0) == 2 and not is_frame(images):
        images, embeddings = None, images
    held = not (embeddings is None or _is_path(embeddings) or isinstance(embeddings, Vectors))
    in_turn = isinstance(words, Iterable) and not (isinstance(words, str | Mapping) or is_frame(words))
    if table := _table_of(images):
        images, labels = _unpack(table, file_column, words_column if words is None else None)
        words, file_column = labels if words is None else words, None
    elif not (images is None or _is_path(images) or isinstance(images, Listed)):
        images = _sequence(images, keep_order=held or in_turn)
    names = None
    if images and (held or in_turn):
        names = [picture.file for picture in (images.rows if isinstance(images, Listed) else discover(images))]
    if held:
        embeddings = _vectors(embeddings, names, file_column if words is None else None)
    if in_turn:
        words = _words_by_name(words, names or getattr(embeddings, "names", []))
    return images, embeddings, words, file_column


def _is_indexed_by_name(value: Any) -> bool:
    """A column whose index is a number of some kind is taken row by row."""
    return is_series(value) and value.index.dtype.kind not in "iu"


def _is_path(value: Any) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def _table_of(images: Any) -> Table | None:
    splits = images if isinstance(images, Mapping) else {"": images}
    if splits and all(hasattr(data, "features") and hasattr(data, "column_names") for data in splits.values()):
        return _table_of_data_sets(splits)
    return table_of_frame(images) if is_frame(images) else None


def _sequence(images: Any, keep_order: bool) -> Listed | list[Any]:
    """Paths are left to be searched and sorted, unless vectors or words go with them row by row."""
    colour = isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] in (3, 4)
    rest = iter([images] if colour or isinstance(images, bytes | dict) or not isinstance(images, Iterable) else images)
    first = list(islice(rest, 1))
    if not all(map(_is_path, first)):
        return _listed(chain(first, rest))
    paths = [*first, *rest]
    files = bool(paths) and keep_order and not any(as_path(path).is_dir() for path in paths)
    return _listed(paths) if files else paths


def _unpack(table: Table, file_column: str | None, words_column: str | None) -> tuple[Listed, Any]:
    """The pictures of a table, and a data frame of their labels if there are any."""
    first = next(table.rows, None)
    if first is None:
        raise PictreeError("The table of pictures has no rows.")
    held = [at for at, cell in enumerate(first[1]) if _is_held(cell)]
    try:
        column = table.column(file_column, "file_column") if file_column else next(iter(held), None)
        if column is None and (column := table.file_column([first])) is None:
            raise PictreeError(f"no column holds pictures or their paths, {table.only}. Name it with file_column.")
    except PictreeError as error:
        raise PictreeError(f"Cannot use the table of pictures: {error}") from None
    others = [at for at in range(len(table.header)) if at != column and at not in held]
    facts: list[list[Any]] = []

    def pictures() -> Iterator[Any]:
        for _, cells in chain([first], table.rows):
            facts.append([cells[at] for at in others])
            yield cells[column]

    listed = _listed(pictures())
    rows = [[picture.file, *cells] for picture, cells in zip(listed.rows, facts, strict=True)]
    header = ["SourceFile", *(table.header[at] for at in others)]
    if not words_column:
        try:
            choose_word_columns(Sheet(Table(header, iter(())), [*enumerate(rows[:HEAD_ROWS])], 0), None)
        except PictreeError:  # a table of pictures need not have labels
            return listed, None
    return listed, library("pandas").DataFrame(rows, columns=header, dtype=object)


def _vectors(embeddings: Any, names: list[str] | None, file_column: str | None) -> Vectors:
    """From an array with a row for each of `names`, or a table or a mapping that has names of its own."""
    try:
        table = table_of_frame(embeddings) if is_frame(embeddings) else None
        if isinstance(embeddings, Mapping):
            table = table_of_mapping({name: np.asarray(vector) for name, vector in embeddings.items()})
        if table and (not table.header or not all(key_of(title).isdecimal() for title in table.header)):
            return read_vector_table(table, "the embeddings", Progress(), file_column)
        values = np.asarray(embeddings)
        if values.dtype.kind == "O":  # a column of a data frame, with a vector in each cell
            values = np.stack(values.tolist())
        return shaped(names or _numbered(len(np.atleast_1d(values))), values, None)
    except (ValueError, TypeError) as error:
        raise PictreeError(f"Cannot use the embeddings: {error}") from None


def _words_by_name(words: Any, names: list[str]) -> dict[str, list[Any]]:
    """From a label, a caption or a list of tags for each picture in turn."""
    cells = words.tolist() if hasattr(words, "tolist") else list(words)
    if len(cells) != len(names):
        raise PictreeError(f"There are words for {len(cells):,} pictures, but {len(names):,} pictures.")
    return dict(zip(names, cells, strict=True))


def _numbered(count: int) -> list[str]:
    """Padded, so that the names sort as the rows do."""
    return [str(row).zfill(len(str(count - 1))) for row in range(count)]


def _table_of_data_sets(splits: Mapping[str, Any]) -> Table:
    """Hugging Face data sets by the name of their split. Pictures are left encoded, and classes get their names."""
    features = dict(next(iter(splits.values())).features or {})
    kinds = msgspec.to_builtins(features, enc_hook=str)
    named = any(splits) and "split" not in features

    def rows() -> Iterator[list[Any]]:
        for split, data in splits.items():
            for title, feature in features.items():
                if dataclasses.is_dataclass(feature) and not isinstance(feature, type) and hasattr(feature, "decode"):
                    data = data.cast_column(title, dataclasses.replace(feature, decode=False))
            for record in data:
                cells = [with_class_names(record.get(title), kind) for title, kind in kinds.items()]
                yield [*cells, str(split)] if named else cells

    return Table([*features, *["split"] * named], enumerate(rows(), 1))


def _is_held(cell: Any) -> bool:
    return isinstance(cell, Image.Image | bytes) or (isinstance(cell, dict) and "bytes" in cell)


def _listed(pictures: Iterable[Any]) -> Listed:
    """A path is named from the folder that all have in common, and a picture in memory by its row."""
    paths, held = [], set()
    for row, picture in enumerate(pictures):
        picture = picture.get("bytes") or picture.get("path") if isinstance(picture, dict) else picture
        if _is_path(picture):
            paths.append(Path(os.path.abspath(as_path(picture))))  # noqa: PTH100 - a link keeps its name
        else:
            paths.append(_kept(_encoded(picture, row)))
            held.add(row)
    roots = _common_folders(path for row, path in enumerate(paths) if row not in held)
    listed = []
    for row, (path, number) in enumerate(zip(paths, _numbered(len(paths)), strict=True)):
        folder = path.parent if row in held else roots[path.anchor]
        relative = path.relative_to(folder).as_posix()
        prefix = prefix_of(folder.parts) if len(roots) > 1 else ""
        file = number + path.suffix if row in held else prefix + readable_name(relative)
        status = path.stat() if path.is_file() else None
        listed.append(Found(file, folder, relative, *((status.st_size, status.st_mtime_ns) if status else (0, 0))))
    return Listed(listed)


def _common_folders(paths: Iterable[Path]) -> dict[str, Path]:
    """For each drive, as two drives of Windows have no folder in common."""
    roots: dict[str, Path] = {}
    for folder in {path.parent for path in paths}:
        root = roots.get(folder.anchor, folder)
        roots[folder.anchor] = next(above for above in (root, *root.parents) if folder.is_relative_to(above))
    return roots


def _encoded(picture: Any, row: int) -> bytes:
    """The bytes of a file that loses nothing of the picture."""
    if isinstance(picture, bytes):
        return picture
    stream = io.BytesIO()
    try:
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(np.asarray(picture))
        image.save(stream, "PNG" if image.mode in _PNG_MODES else "TIFF", compress_level=1, exif=image.getexif())
    except (TypeError, ValueError, OSError, IndexError):
        raise PictreeError(
            f"Picture {row} ({type(picture).__name__}) cannot be read. "
            "Give paths, PIL images that are not closed, or arrays of height, width and colour."
        ) from None
    return stream.getvalue()


def _kept(data: bytes) -> Path:
    """Written into the cache under its digest, so that every later step finds a file, as it does for other pictures."""
    ending = (format_of(data[:HEAD_BYTES]) or "picture").lower().replace("jpeg", "jpg")
    path = cache_folder().absolute() / "pictures" / f"{xxhash.xxh3_128_hexdigest(data)}.{ending}"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            put(path, lambda draft: draft.write_bytes(data))
    except OSError as error:
        raise PictreeError(f"Cannot write to {path.parent}: {error.strerror}. PICTREE_CACHE moves it.") from None
    return path
