"""Which columns of a table name the pictures, and which hold their words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from pictree._core.errors import PictreeError
from pictree._io.datasets.folders import split_of
from pictree._io.matching import Matcher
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
from pictree._io.words.cells import Splitter, word_columns
from pictree._io.words.text import split_caption, split_either

T = TypeVar("T")

_NUMBERED = re.compile(r"(?<=\w)#\d+\"?\s*$")  # as Flickr8k numbers the captions of one picture
_NUMBER = re.compile(r"\s*(?:[-+−]?\d*[.,]?\d+\.?(?:[eE][-+]?\d+)?)?\s*")
_FLAGS = {**dict.fromkeys(("true", "yes", "y", "x", "✓"), 1.0), **dict.fromkeys(("false", "no", "n", ""), 0.0)}
_NOT_TAGS = {"", "id", "index", "unnamed0", "split", "fold", "isvalid", "istrain", "istest"}
# What Label Studio's CSV holds beside the results, whose columns the user names.
_LABEL_STUDIO = re.compile("|id|annotationid|annotator|createdat|updatedat|leadtime|agreement|fileupload|split")


class Sheet(NamedTuple):
    """A table that has been read to its end."""

    table: Table
    rows: list[Row]
    named: int  # the column that names the pictures

    def name(self, cells: Sequence[Any]) -> str:
        name = text_of(cell_at(cells, self.named))
        return _NUMBERED.sub("", name) if name.strip() else ""

    @property
    def others(self) -> list[int]:
        width = len(self.table.header) or max(len(cells) for _, cells in self.rows[:HEAD_ROWS])
        return [column for column in range(width) if column != self.named]

    def texts(self, column: int) -> list[str]:
        return [text_of(cell_at(cells, column)) for _, cells in self.rows]

    def each(self, read: Callable[[list[Any]], T]) -> list[T]:
        """What `read` makes of each row's cells. Its error is told with the row's number."""
        results = []
        for number, cells in self.rows:
            try:
                results.append(read(cells))
            except PictreeError as error:
                raise PictreeError(f"in {self.table.unit} {number}, {error}") from None
        return results

    def join_tails(self, used: list[int], joint: str) -> None:
        """Where only the last column is used, cells beyond it are the rest of it, left without quotation marks."""
        width = len(self.table.header) or max(2, max(used, default=0) + 1)
        for line, cells in self.rows:
            if not any(map(is_filled, cells[width:])):
                continue
            if used != [width - 1]:
                raise PictreeError(
                    f"line {line} has {len(cells)} cells but the header has {width}. "
                    "Put quotation marks around a cell that holds the separator."
                )
            cells[width - 1 :] = [joint.join(cells[width - 1 :])]


class WordColumns(NamedTuple):
    splitters: dict[int, Splitter]  # the columns of words, each with the way to split it
    flags: list[int]  # those with a 0 or 1 for one tag
    open_ended: bool  # whether a line's cells beyond the last column are more of its words


def read_sheet(table: Table, file_column: str | None, matcher: Matcher | None, option: str) -> Sheet:
    """Ids without an extension are known by their column's title, and by how many of them `matcher` finds."""
    rows = list(table.rows)
    if not rows:
        return Sheet(table, rows, 0)
    head, titled = rows[:HEAD_ROWS], file_columns(table.header)
    named = table.column(file_column, "--file-column") if file_column else table.file_column(head)
    if named is None and table.unit == "entry":
        named = 0
    if matcher and not file_column and not any(is_picture(text_of(cell_at(cells, named or 0))) for _, cells in head):
        columns = titled or range(max(len(cells) for _, cells in head))
        names = {column: Sheet(table, rows, 0).texts(column) for column in columns}
        matched = {column: matcher.count(names[column]) for column in columns}
        best = max(matched, key=matched.__getitem__)
        # A column of class numbers matches a few pictures that are called 0.jpg and 1.jpg.
        if matched[best] and (titled or 2 * matched[best] > len({*names[best]}) >= len(rows) / 50):
            named = best
    if named is None:
        raise no_column(table, option, "file column")
    if matcher and not titled and table.unit == "line" and matcher.count(table.header[named : named + 1]):
        return Sheet(replace(table, header=[]), [(rows[0][0] - 1, [*table.header]), *rows], named)
    return Sheet(table, rows, named)


def choose_word_columns(sheet: Sheet, chosen: str | None, option: str = "--words-column") -> WordColumns:
    """`chosen` is what the user gave with `option`."""
    table, rows, named = sheet
    keys, others, open_ended = [key_of(title) for title in table.header], sheet.others, table.unit == "line"
    unknown = split_caption if _NUMBERED.search(text_of(cell_at(rows[0][1], named))) else split_either
    if chosen:
        titles = [chosen] if chosen in table.header else chosen.split(",")
        others = [table.column(title.strip(), option) for title in titles]
        splitters = {at: word_columns(table.header[at : at + 1]).get(0, unknown) for at in others}
        open_ended &= bool(table.header)
    elif {"annotationid", "annotator"} <= {*keys}:
        known = word_columns(table.header)
        splitters = {at: known.get(at, unknown) for at in others if not _LABEL_STUDIO.fullmatch(keys[at])}
    elif table.header:
        splitters = {at: split for at, split in word_columns(table.header).items() if at != named}
    elif len(others) > 1 and len(wordy := [at for at in others if _holds_words(sheet, at)]) < len(others):
        splitters, open_ended = dict.fromkeys(wordy, unknown), False
    else:
        splitters = {others[0]: unknown} if len(others) == 1 or (named == 0 and others) else {}
    pictured = [row for row in rows if is_picture(sheet.name(row[1]))] or rows  # not a row of units or totals
    flags = [at for at in others if table.header and keys[at] not in _NOT_TAGS and _is_flag(pictured, at)]
    if chosen and (len(others) > 1 or not word_columns([table.header[at] for at in flags])):
        return WordColumns({at: split for at, split in splitters.items() if at not in flags}, flags, open_ended)
    # Among columns of 0 and 1, one may happen to be headed `text`.
    if len(flags) > 1 and {*splitters} <= {*flags} and (not splitters or len(flags) > len(splitters) + 1):
        return WordColumns({}, flags, open_ended)
    if not splitters and "split" not in keys:
        raise no_column(table, option)
    return WordColumns(splitters, [], open_ended)


def no_column(table: Table, option: str, missing: str = "") -> PictreeError:
    missing, how = missing or option[2:].replace("-", " "), "" if table.header else ", by their numbers from 1,"
    return PictreeError(
        f"there is no {missing}, {table.only}.\nChoose the columns{how} with --file-column and {option}."
    )


def flag_of(cell: Any) -> float | None:
    text = "?" if isinstance(cell, list | dict) else text_of(cell).strip().casefold()
    try:
        return _FLAGS[text] if text in _FLAGS else float(text)
    except ValueError:
        return None


def _is_flag(rows: list[Row], column: int) -> bool:
    """Some data sets write -1 for no."""
    flags = all(flag_of(cell_at(cells, column)) in (1, 0, -1) for _, cells in rows)
    return flags and any(is_filled(cell_at(cells, column)) for _, cells in rows)


def _holds_words(sheet: Sheet, column: int) -> bool:
    """In a table without a header, a column is no words if it has only numbers, as a box has, or only splits."""
    texts = [text for text in sheet.texts(column) if text.strip()]
    if 2 * len(texts) <= len(sheet.rows):  # the tail of some lines' tags
        return bool(texts)
    return not all(map(_NUMBER.fullmatch, texts)) and not all(text.isalpha() and split_of(text) for text in texts)
