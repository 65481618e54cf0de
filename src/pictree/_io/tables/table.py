"""A table as it was read, and finding its header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from pictree._core.errors import PictreeError
from pictree._core.text import clean, fold
from pictree._io.matching import a_few
from pictree._io.pictures.formats import PICTURE_SUFFIXES, suffix_of

Row = tuple[int, list[Any]]  # its number in the file, and its cells: text, numbers, lists, objects or None

HEAD_ROWS = 100  # how far down the header may be, and the rows from which a column's meaning is worked out

# The titles of a column that names pictures, likeliest first.
_FILE_TITLES = [
    re.compile(pattern)
    for pattern in (
        "sourcefile",
        "file(?:name|path)?",
        "image|path|(?:image|img|picture|photo)(?:path|file|name|filename|filepath)",
        "files|filenames|fname|img|picture|photo",
        "(?:image|img)?url",
        "(?:image|img|picture|photo|file)(?:id|index|number|no|key|stem)",
        "name",
        "id",
    )
]
_FRACTION = re.compile(r"\s*[-+−]?\d*[.,]\d+(?:[eE][-+]?\d+)?\s*|\s*\[[-\d\s.].*", re.DOTALL)


@dataclass(frozen=True)
class Table:
    header: list[str]  # empty where there is none
    rows: Iterator[Row]  # none is empty; they are read as they are asked for, and only once
    unit: str = "row"  # what messages call one
    classes: dict[int, list[str]] = field(default_factory=dict)  # by column, where the file names its class numbers

    def column(self, title: str, option: str) -> int:
        """The column that the user chose with `option`, by its title or else by its number from 1."""
        for same in (str, fold, key_of):
            if same(title) and same(title) in (titles := [*map(same, self.header)]):
                return titles.index(same(title))
        if re.fullmatch(r"[1-9][0-9]{0,5}", title) and (not self.header or int(title) <= len(self.header)):
            return int(title) - 1
        raise PictreeError(f"there is no column `{title}` for {option}, {self.only}.")

    @property
    def only(self) -> str:
        """The columns, for a message about one that is missing."""
        return f"only: {a_few([*filter(None, self.header)], 12)}" if any(self.header) else "as there is no header"

    def file_column(self, head: Sequence[Row]) -> int | None:
        """The column with the most different picture names, as a folder or an id has none. Else the usual title."""
        titled = file_columns(self.header)
        merits = {}
        for column in (*titled, *range(max((len(cells) for _, cells in head), default=0))):
            names = {text_of(cell_at(cells, column)) for _, cells in head}
            merits[column] = (sum(map(is_picture, names)), column in titled and len(names - {""}))
        best = max(merits, key=lambda column: (merits[column][0], bool(merits[column][1])), default=None)
        return best if best is not None and (merits[best][0] or best in titled) else None


def below_titles(rows: Iterable[Row], unit: str) -> Table:
    """The table in a sheet of cells, without the title rows above it, its empty rows and repeats of its header."""
    filled = (row for row in rows if any(map(is_filled, row[1])))
    head = list(islice(filled, HEAD_ROWS))
    head = head[first_row([cells for _, cells in head]) :]
    if not head or not _is_header(first := head[0][1]):
        return Table([], chain(head, filled), unit)
    header = [clean(text_of(cell)) for cell in first]
    while header and not header[-1]:
        header.pop()
    return Table(header, (row for row in chain(head[1:], filled) if row[1] != first), unit)


def first_row(head: Sequence[Sequence[Any]]) -> int:
    """Where a table starts among the first rows of a sheet: at its header, or else at its first picture."""
    texts = [[text for cell in cells if (text := text_of(cell).strip())] for cells in head]
    named = next((at for at, cells in enumerate(texts) if any(map(is_picture, cells))), None)
    above = range(len(texts) if named is None else named)
    if titled := [at for at in above if file_columns(texts[at])]:
        # Where no name has an extension, a row below the header may hold a word such as "photo".
        return max(titled, key=lambda at: (min(len(texts[at]), 2), at if named else -at))
    wide = next((at for at in above if len(texts[at]) > 1), 0) if named is None else named
    return wide - 1 if named and len(head[wide - 1]) >= len(texts[wide]) and len(texts[wide - 1]) > 1 else wide


def _is_header(cells: Sequence[Any]) -> bool:
    return not any(is_picture(text) or _FRACTION.fullmatch(text) for text in map(text_of, cells))


def file_columns(header: Sequence[str]) -> list[int]:
    """The columns whose titles say that they name the picture, likeliest first."""
    keys = [key_of(title) for title in header]
    return [column for title in _FILE_TITLES for column, key in enumerate(keys) if title.fullmatch(key)]


def key_of(title: str) -> str:
    """Without case, spaces, punctuation, a remark in brackets or ExifTool's group, as in `XMP:Subject`."""
    title = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", title[:200]).strip().rstrip(":").rpartition(":")[2]
    return re.sub(r"[\W_]", "", title.casefold())


def is_picture(text: str) -> bool:
    """Flickr8k numbers its captions, as in `a.jpg#0`."""
    return suffix_of(text.strip(" \"'\t\r\n\xa0")).partition("#")[0] in PICTURE_SUFFIXES


def is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def cell_at(cells: Sequence[Any], column: int) -> Any:
    return cells[column] if column < len(cells) else None


def text_of(cell: Any) -> str:
    """A cell that holds one value, as it was typed: a spreadsheet stores the label 7 as 7.0."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, dict):  # as Hugging Face writes an image
        return path if isinstance(path := cell.get("path"), str) else ""
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    return "" if cell is None or isinstance(cell, list | bytes) else str(cell)
