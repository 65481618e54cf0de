"""Any table from its bytes. The content decides the format, whatever the file is called."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.text import COLOUR_CODE
from pictree._io.encoding import decode
from pictree._io.pictures.formats import HEAD_BYTES, format_of
from pictree._io.tables.delimited import read_delimited
from pictree._io.tables.files import check_expansion, check_zip
from pictree._io.tables.json import parse_json, table_of_records
from pictree._io.tables.table import HEAD_ROWS, Table, below_titles, file_columns, is_picture, text_of

PARQUET = b"PAR1"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(r'\s*(?:(?://|#|/\*).*\s+){0,10}+(?:\{\s*["}]|\[\s*[\[\]{"])')
_FENCE = re.compile(r"\s*```\w*")
_REFUSED = {
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ"): "this is compressed. Unpack it first.",
    (b"ARROW1",): "this is an Arrow file. Save it as Parquet or CSV.",
    (b"<?x", b"<x:", b"<rdf:"): "XML is not a table. An XMP sidecar is read without a flag, from beside its picture.",
}


def read_table(data: bytes, reshape: Callable[[list[Any]], list[Any]] = list) -> Table:
    """CSV, TSV, a workbook, Parquet, JSON or JSON Lines. `reshape` turns JSON of a known layout into records.

    An error's message reads on from the file's name and a colon, and may come as late as the rows are read.
    """
    for starts, message in _REFUSED.items():
        if data.startswith(starts):
            raise PictreeError(message)
    if format_of(data[:HEAD_BYTES]):
        raise PictreeError("this is a picture, not a table.")
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return _read_workbook(data)
    if data.startswith(PARQUET):
        return table_of_parquet(open_parquet(library("pyarrow").BufferReader(data), len(data)))
    text = COLOUR_CODE.sub("", decode(data)).replace("\ufeff", "").rstrip("\x1a")
    if fence := _FENCE.match(text):  # pasted from Markdown
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    if not text or text.isspace():
        raise PictreeError("the file is empty.")
    return table_of_records(reshape(parse_json(text))) if _JSON_START.match(text) else read_delimited(text)


def table_of_frame(frame: Any) -> Table:
    """A data frame of pandas, or one that converts to it, as those of Polars and Arrow do."""
    frame = frame.to_pandas() if hasattr(frame, "to_pandas") else frame
    if _has_names(frame):
        frame = frame.reset_index(drop=frame.index.name in frame.columns)
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return Table([*map(str, frame.columns)], enumerate(cells, 1))


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


def is_series(value: Any) -> bool:
    """Whether this is one column of pandas that has the pictures' names as its index."""
    return getattr(value, "ndim", 0) == 1 and hasattr(value, "reset_index") and _has_names(value)


def _has_names(frame: Any) -> bool:
    return frame.index.dtype.kind not in "iu" or frame.index.name is not None


def _read_workbook(data: bytes) -> Table:
    """The first sheet that names pictures, as a cover sheet or notes may come before it."""
    calamine, file = library("python_calamine"), io.BytesIO(data)
    try:
        if data.startswith(_ZIP):
            check_zip(file)
        book = calamine.load_workbook(file)
        sheets = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names]
    except PictreeError:
        raise
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError):
        raise PictreeError("this is an archive, or a workbook that is damaged or has a password.") from None

    def merit(sheet: list[list[Any]]) -> tuple[bool, bool]:
        texts = [text_of(cell) for cells in sheet[:HEAD_ROWS] for cell in cells]
        return any(map(is_picture, texts)), bool(file_columns(texts))

    return below_titles(enumerate(max(sheets, key=merit, default=[]), 1), "row")


def open_parquet(source: Any, size: int) -> Any:
    """Arrow's reader of a path or a buffer of `size` bytes, which holds little of it in memory."""
    with _damage_told():
        file = library("pyarrow.parquet").ParquetFile(source, buffer_size=1 << 16, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_expansion(size, sum(max(g.total_byte_size, 8 * g.num_rows * g.num_columns) for g in groups))
        return file


def table_of_parquet(file: Any) -> Table:
    """Hugging Face stores classes as numbers, and their names in the file's metadata."""
    with _damage_told():
        schema = file.schema_arrow
        features: list[Any] = [None] * len(schema.names)
        with suppress(KeyError, TypeError, AttributeError, ValueError):
            features = [*map(json.loads(schema.metadata[b"huggingface"])["info"]["features"].get, schema.names)]

    def rows() -> Iterator[list[Any]]:
        with _damage_told():
            for batch in file.iter_batches(1024):
                columns = (
                    with_class_names(c.to_pylist(), kind) for c, kind in zip(batch.columns, features, strict=True)
                )
                yield from map(list, zip(*columns, strict=True))

    classes = {at: kind["names"] for at, kind in enumerate(features) if isinstance(kind, dict) and "names" in kind}
    return Table(schema.names, enumerate(rows(), 1), classes=classes)


def with_class_names(cell: Any, feature: Any) -> Any:
    """A name comes in a list, as "tench, Tinca tinca" is one tag. The class -1 means that there is no label."""
    feature = feature[0] if isinstance(feature, list) and feature else feature
    if not isinstance(feature, dict) or feature.get("_type") in ("Value", "Image"):
        return cell
    if "feature" in feature:  # a sequence
        return with_class_names(cell, feature["feature"])
    if isinstance(cell, list):
        return [with_class_names(item, feature) for item in cell]
    if isinstance(cell, dict):
        return {key: with_class_names(value, feature.get(key)) for key, value in cell.items()}
    if isinstance(cell, int) and isinstance(names := feature.get("names"), list):
        return names[cell : cell + 1] if cell >= 0 else []
    return cell


@contextmanager
def _damage_told() -> Iterator[None]:
    arrow = library("pyarrow")
    try:
        yield
    except PictreeError:
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError):
        raise PictreeError("this Parquet file is damaged or cut short.") from None
