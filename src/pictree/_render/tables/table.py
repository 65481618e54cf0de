"""Rows of results, written for a terminal, a spreadsheet or a program."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TextIO

from rich.cells import cell_len

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.printable import printable

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("table", "csv", "json")

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_INERT_FILE = re.compile(r"[-+@][\w.\-/ ]*")  # without operators, brackets or quotes it can call nothing


@dataclass(frozen=True)
class Answers:
    """What a model has taken in from sheets that the user filled in."""

    column: str  # the one that is filled in
    given: Collection[tuple[str, str]]  # each file with its answer


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers, booleans, None or lists of text. Only JSON and Python give all text unaltered."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    answers: Answers | None = field(default=None, compare=False)  # where the table is a sheet to fill in

    @classmethod
    def of_columns(cls, columns: Mapping[str, Sequence[Any]]) -> Table:
        return cls(list(columns), list(zip(*columns.values(), strict=True)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, map(_plain, row), strict=True)) for row in self.rows)

    def __repr__(self) -> str:
        more = [f"... {len(self) - 20} more rows"] if len(self) > 20 else []
        return "\n".join([*Table(self.columns, self.rows[:20])._aligned(), *more])

    def records(self) -> list[dict[str, Any]]:
        """One dictionary per row."""
        return list(self)

    def to_frame(self) -> pd.DataFrame:
        return library("pandas").DataFrame([list(map(_plain, row)) for row in self.rows], columns=list(self.columns))

    def write(self, stream: TextIO, format: str = "table") -> None:
        if format == "table":
            stream.writelines(f"{line}\n" for line in self._aligned())
        elif format == "csv":
            self.write_csv(stream)
        elif format == "json":
            stream.write("[")
            stream.writelines(f"{',' * (row > 0)}\n  {json_text(record)}" for row, record in enumerate(self))
            stream.write("\n]\n")
        else:
            raise PictreeError(f"The format must be one of {', '.join(FORMATS)}, not {format!r}.")

    def write_csv(self, stream: TextIO, line_end: str = "\n") -> None:
        writer = csv.writer(stream, lineterminator=line_end)
        writer.writerow(map(_csv_cell, self.columns))
        writers = [_csv_file if column == "file" else _csv_cell for column in self.columns]
        writer.writerows([write(_plain(cell)) for write, cell in zip(writers, row, strict=True)] for row in self.rows)

    def _aligned(self) -> Iterator[str]:
        """Columns padded to their widest cell, numbers to the right. Nothing is cut short or wrapped."""
        padded = []
        for index, column in enumerate(self.columns):
            cells = [_plain(row[index]) for row in self.rows]
            right = all(cell is None or type(cell) in (int, float) for cell in cells)
            texts = [printable(column), *map(_shown, cells)]
            widths = [len(text) if text.isascii() else cell_len(text) for text in texts]
            widest = max(widths)
            gaps = (" " * (widest - width) for width in widths)
            padded.append([gap + text if right else text + gap for gap, text in zip(gaps, texts, strict=True)])
        return ("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def json_text(value: Any, indent: int | None = None) -> str:
    """JSON that is safe to print and reads back exactly."""
    return printable(json.dumps(value, ensure_ascii=False, indent=indent, default=_plain), keep="\n")


def _plain(cell: Any) -> Any:
    """A NumPy value as Python's, float32 with the digits it really has, and NaN as None."""
    if hasattr(cell, "dtype"):
        cell = float(str(cell)) if cell.dtype.kind == "f" and cell.ndim == 0 else cell.tolist()
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _shown(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:.3f}" if cell else "0"
    return printable("; ".join(map(str, cell)) if isinstance(cell, list | tuple) else str(cell))


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, list | tuple):  # each is guarded, as some spreadsheets split at semicolons
        return ";".join(_csv_cell(str(item)) for item in cell)
    if not isinstance(cell, str):
        return cell
    text = printable(cell, keep="\n\t")
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _csv_file(file: Any) -> Any:
    """A name that would be a formula gets `./` in front, which leaves it the path of the same file."""
    if not isinstance(file, str):
        return _csv_cell(file)
    text = printable(file, keep="\n\t")
    return f"./{text}" if _FORMULA.match(text) and not _INERT_FILE.fullmatch(text) else text
