"""Vectors in a table: a file name in each row, and its numbers in columns of their own or in one cell."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.run import Progress
from pictree._io.encoding import decode
from pictree._io.matching import a_few
from pictree._io.tables.files import read_limited
from pictree._io.tables.json import parse_json
from pictree._io.tables.reader import read_table
from pictree._io.tables.table import (
    HEAD_ROWS,
    Row,
    Table,
    cell_at,
    file_columns,
    is_filled,
    is_picture,
    key_of,
    text_of,
)
from pictree._io.vectors.vectors import VECTOR_KEYS, Vectors
from pictree._io.words.cells import word_columns

MAX_TABLE_BYTES = 8 << 30

_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|[+-]?(nan|inf|infinity)", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ".,"}
_TIDY = str.maketrans({"−": "-", "–": "-", **dict.fromkeys(" \t\xa0\u202f\u2009\u200b'’")})
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_NO_ROWS = "no row has a file name followed by numbers, such as `a.jpg,0.25,-1.5`."
_NOT_FEATURES = re.compile(
    r"|no|nr|unnamed\d*|index(level\d+)?|idx|row|patch|cluster|target|split|fold|group|node|class|category"
    r"|(image|picture|photo|class|label|category|user|row|group|cluster)(id|idx|index)|(image|img|file)?(width|height|size)"
    r"|bytes|year|date|time|timestamp|taken|rating|lat|latitude|lon|lng|longitude"
)


@dataclass(frozen=True)
class Layout:
    """What the columns of a table of vectors hold."""

    titles: list[str]
    named: int
    features: list[int]
    is_packed: bool  # the one column of features has a whole vector in each cell
    decimal: str

    @classmethod
    def of(cls, table: Table, file_column: str | None) -> tuple["Layout", Iterator[Row]]:
        """From the table's first rows. All its rows come back, but for remarks."""
        rows = (row for row in table.rows if not _is_remark(row[1]))
        head = list(islice(rows, HEAD_ROWS))
        if not head:
            raise PictreeError(_NO_ROWS)
        width = Counter(_width(cells) for _, cells in head).most_common(1)[0][0]
        columns = [[cell_at(cells, at) for _, cells in head] for at in range(width)]
        named = table.column(file_column, "--file-column") if file_column else _name_column(table, head, columns)
        packed = _packed_column(table.header, columns)
        features = [packed] if packed is not None else _feature_columns(table.header, columns, named)
        decimal = "." if packed is not None else _decimal_mark([cell for at in features for cell in columns[at]])
        titles = [cell_at(table.header, at) or f"column {at + 1}" for at in range(width)]
        return cls(titles, named, features, packed is not None, decimal), chain(head, rows)

    def told(self, count: int, name: str) -> str:
        taken = [self.titles[at] for at in self.features]
        which = a_few(taken) if len(taken) < 4 else f"{a_few(taken[:1])} to {a_few(taken[-1:])}"
        unused = [title for at, title in enumerate(self.titles) if at not in {self.named, *self.features}]
        return f"Took {count:,} features from {name}: {which}." + (f" Left out: {a_few(unused, 8)}." if unused else "")


def read_vector_table(table: Table, name: str, progress: Progress, file_column: str | None = None) -> Vectors:
    """`name` is what messages call the table."""
    layout, rows = Layout.of(table, file_column)
    names, values = named_vectors(rows, layout, table.unit, progress, name)
    progress.say(layout.told(values.shape[1], name))
    return Vectors.of_rows(names, values)


def named_vectors(
    rows: Iterator[Row], layout: Layout, unit: str, progress: Progress, name: str
) -> tuple[list[str], np.ndarray]:
    features, width, last = layout.features, len(layout.titles), max(layout.features)
    names: list[str] = []
    vectors = []
    for number, cells in rows:
        where, picture = f"{unit} {number}", text_of(cell_at(cells, layout.named)).strip()
        if is_summary(picture) and names and is_picture(names[0]):
            progress.say(f"Left out the row `{picture}` of {name}.")
            continue
        if len(cells) <= last or (not layout.is_packed and any(map(_is_number, cells[width:]))):
            raise PictreeError(f"{where} has {_width(cells)} cells, but the other rows have {width}.")
        if not picture:
            raise PictreeError(f"{where} has no file name.")
        own = _unpacked(cells[last], where) if layout.is_packed else [[cells[at] for at in features]]
        for values in own:  # several are the picture's patches
            names.append(picture)
            vectors.append(_numbers(values, layout.decimal, where))
            if len(values) != len(vectors[0]):
                raise PictreeError(f"{where} has {len(values)} numbers, but the first row has {len(vectors[0])}.")
    return names, np.stack(vectors)


def is_summary(name: str) -> bool:
    return name.casefold().rstrip(":") in _SUMMARIES


def read_names(file: Path) -> list[str]:
    """File names from a JSON list, a table with a file column, or one a line."""
    data = read_limited(file, MAX_TABLE_BYTES)
    if file.suffix == ".json":
        names = next(iter(parse_json(decode(data))), None)
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise PictreeError(f"{file.name} must be a JSON list of file names.")
        return names
    table = read_table(data)
    if file.suffix == ".txt" and not file_columns(table.header):
        return [line.strip() for line in decode(data).splitlines() if line.strip()]
    rows = list(table.rows)
    column = table.file_column(rows[:HEAD_ROWS])
    first = table.header[:1] if column is None else []  # names without an extension, and no header
    return first + [text_of(cell_at(cells, column or 0)).strip() for _, cells in rows]


def _width(cells: Sequence[Any]) -> int:
    return next((at + 1 for at in reversed(range(len(cells))) if is_filled(cells[at])), 0)


def _tidied(cell: Any) -> str:
    return unicodedata.normalize("NFKC", text_of(cell)).translate(_TIDY)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, float) or _NUMBER.fullmatch(_tidied(cell)) is not None


def _is_packed(cell: Any) -> bool:
    """A list of numbers, or its text as JSON, NumPy or PyTorch prints it."""
    if isinstance(cell, list | tuple | np.ndarray):
        return len(cell) > 0 and (_is_packed(cell[-1]) or _is_number(cell[-1]))
    return isinstance(cell, str) and bool(
        re.match(r"\s*(\w+\()?\[[\[\s]*(np\.|[-+.\d])|\s*(\S*\d[,;]? +){3}\S*\d", cell)
    )


def _is_remark(cells: list[Any]) -> bool:
    """A comment or a row of units."""
    if is_picture(text_of(cells[0])):
        return False
    return not any(_is_number(cell) or _is_packed(cell) or is_picture(text_of(cell)) for cell in cells) and (
        not is_filled(cells[0]) or text_of(cells[0]).startswith("#")
    )


def _name_column(table: Table, head: list[Row], columns: list[list[Any]]) -> int:
    texts = (at for at, cells in enumerate(columns) if not any(_is_number(cell) or _is_packed(cell) for cell in cells))
    if (named := table.file_column(head)) is None and (named := next(texts, None)) is None:
        raise PictreeError("there is no column of file names. Give it the header `file`.")
    return named


def _packed_column(header: list[str], columns: list[list[Any]]) -> int | None:
    """The column whose cells each hold a whole vector. A short list beside many numbers is a box or a size."""
    titled = {at: key_of(cell_at(header, at) or "").removesuffix("s") for at in range(len(columns))}
    packed = [at for at, cells in enumerate(columns) if 2 * sum(map(_is_packed, cells)) > len(cells)]
    best = max(packed, key=lambda at: (titled[at] in VECTOR_KEYS, len(str(columns[at][0]))), default=None)
    numbers = sum(_is_number(cells[0]) for cells in columns)
    if best is None or titled[best] in VECTOR_KEYS:
        return best
    return best if len(re.findall(r"[\d.]+", str(columns[best][0]))) > numbers else None


def _feature_columns(header: list[str], columns: list[list[Any]], named: int) -> list[int]:
    """The columns of numbers, less those that plainly say something else of the picture."""
    others = {named, *file_columns(header), *word_columns(header)}
    others |= {at for at, title in enumerate(header) if _NOT_FEATURES.fullmatch(key_of(title))}
    numeric = [at for at, cells in enumerate(columns) if 2 * sum(map(_is_number, cells)) >= len(cells)]
    features = [at for at in numeric if at not in others and not (at < named and _counts_rows(columns[at]))]
    if not features:
        raise PictreeError("there is no column of numbers beside the file names.")
    # Columns such as x0, x1 go by their numbers, so that two files agree however their columns are ordered.
    numbered = {at: match for at in features if (match := re.fullmatch(r"(\D*)(\d{1,9})", cell_at(header, at) or ""))}
    stems = Counter(match[1] for match in numbered.values())
    if len(stems) == 1 and 2 * len(numbered) > len(features):
        return sorted(numbered, key=lambda at: int(numbered[at][2]))
    whole = [at for at in features if _is_count(columns[at])]
    return [at for at in features if at not in whole] if 8 * len(whole) <= len(features) - len(whole) else features


def _counts_rows(cells: list[Any]) -> bool:
    return any([*map(text_of, cells)] == [str(row + first) for row in range(len(cells))] for first in (0, 1))


def _is_count(cells: list[Any]) -> bool:
    """Whole numbers, which among many fractions are a class or an id. A feature that is never active has zeros."""
    return all(text_of(cell).isdecimal() for cell in cells) and any(text_of(cell) != "0" for cell in cells)


def _decimal_mark(cells: list[Any]) -> str:
    """A point or a comma, or nothing if no cell shows which."""
    texts = [_tidied(cell) for cell in cells if isinstance(cell, str)]
    for text in texts:
        for mark in ".,":
            if text.rfind(mark) == max(text.rfind("."), text.rfind(",")) >= 0 and not _GROUPED[mark].fullmatch(text):
                return mark
    return "" if any("," in text for text in texts) else "."


def _unpacked(cell: Any, where: str) -> list[Sequence[Any]]:
    if not (_is_packed(cell) or (isinstance(cell, list) and cell)):
        raise PictreeError(f"{where} has {a_few([text_of(cell)]) or 'an empty cell'} where a vector should be.")
    if not isinstance(cell, str):
        return list(cell) if all(isinstance(item, list | tuple | np.ndarray) for item in cell) else [cell]
    if "..." in cell or "…" in cell:
        raise PictreeError(
            f"{where} has `...` in place of some numbers, as NumPy prints a long array.\n"
            "Save the vectors as .npz or Parquet, or call .tolist() on each before writing the table."
        )
    text = re.sub(r"np\.float\d+\(|\)", " ", cell)
    return [re.findall(r"[^\s,;]+", part) for part in re.findall(r"\[([^\[\]]*)\]", text) or [text]]


def _numbers(cells: Sequence[Any], decimal: str, where: str) -> np.ndarray:
    with np.errstate(over="ignore"):  # infinity is refused later, by the picture's name
        with suppress(ValueError, TypeError, OverflowError):
            if decimal == "." and (numbers := np.array(cells, np.float64)).ndim == 1:
                return numbers.astype(np.float32)
        return np.array([_number(cell, decimal, where) for cell in cells], np.float32)


def _number(cell: Any, decimal: str, where: str) -> float:
    if isinstance(cell, float):
        return cell
    text, group = _tidied(cell), "." if decimal == "," else ","
    if not decimal and "," in text:
        raise PictreeError(f"in {where}, the comma in {cell} could mark decimals or thousands. Use decimal points.")
    if _GROUPED[group].fullmatch(text):
        text = text.replace(group, "")
    try:
        return float(text.replace(",", ".") if decimal == "," else text)
    except ValueError:
        shown = a_few([text_of(cell)]) or "an empty cell"
        raise PictreeError(f"{where} has {shown} where a number should be.") from None
