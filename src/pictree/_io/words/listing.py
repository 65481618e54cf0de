"""Tables that list words for many pictures."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pictree._core.checks import as_path
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.text import clean
from pictree._io.datasets.boxes import YAML_ENDINGS, boxes_below
from pictree._io.encoding import readable_name
from pictree._io.limits import MAX_WORDS_FILE_BYTES
from pictree._io.matching import Matcher, a_few
from pictree._io.metadata.record import Metadata
from pictree._io.pictures.formats import suffix_of
from pictree._io.tables.files import read_limited
from pictree._io.tables.json import table_of_mapping
from pictree._io.tables.reader import is_frame, is_series, read_table, table_of_frame
from pictree._io.tables.table import Row, Table, cell_at, key_of, text_of
from pictree._io.words.annotations import as_records
from pictree._io.words.cells import cell_words, word_columns
from pictree._io.words.columns import choose_word_columns, flag_of, read_sheet
from pictree._io.words.text import split_caption, split_tags

MAX_TAG_LENGTH = 1_000
MAX_PICTURE_WORDS = 10_000  # different words of one picture, from one source

_ONE_NAME = {"label", "class", "classname", "labelname", "category", "subject", "choice"}  # spaces and all


class Entry(NamedTuple):
    name: str  # the picture's, as the user wrote it
    words: list[str]
    split: str = ""


def open_listing(given: Any) -> Table:
    """From the path of a file or of a folder of boxes, a data frame, or a mapping from names to words."""
    if isinstance(given, Mapping) or is_series(given):
        return table_of_mapping(given)
    if is_frame(given):
        return table_of_frame(given)
    if not isinstance(given, str | os.PathLike):
        raise PictreeError("give the path of a file, a data frame, or a mapping from file names to words.")
    if (path := as_path(given)).is_dir() or suffix_of(path.name) in YAML_ENDINGS:
        return table_of_mapping(boxes_below(path))
    return read_table(read_limited(path, MAX_WORDS_FILE_BYTES), as_records)


def listing_name(given: Any) -> str:
    """What messages call it."""
    return printable(readable_name(os.fspath(given))) if isinstance(given, str | os.PathLike) else "the table given"


def listing_folder(given: Any) -> Path | None:
    return as_path(given).parent if isinstance(given, str | os.PathLike) else None


@contextmanager
def faults_named(given: Any) -> Iterator[None]:
    try:
        yield
    except PictreeError as error:
        raise PictreeError(printable(f"Cannot read {listing_name(given)}: {error}", keep="\n")) from None


def read_entries(
    table: Table,
    file_column: str | None = None,
    words_column: str | None = None,
    matcher: Matcher | None = None,
    say: Callable[[str], None] = lambda remark: None,
) -> list[Entry]:
    """`say` hears of a reading that the user may not expect."""
    table, rows, _ = sheet = read_sheet(table, file_column, matcher, "--words-column")
    if not rows:
        return []
    splitters, flags, open_ended = choose_word_columns(sheet, words_column)
    if open_ended:
        sheet.join_tails([*splitters], ";")
    if not table.header and table.unit != "entry" and not words_column:
        which = "what follows each name" if open_ended else f"column {a_few([str(at + 1) for at in splitters], 8)}"
        say(f"The table has no header, so {which} is taken as its words.")
    for column, split in splitters.items():
        title = cell_at(table.header, column) or ""
        if split is not split_caption and key_of(title) not in _ONE_NAME and _joined_by_spaces(rows, column):
            splitters[column] = lambda text: [tag for part in text.split() for tag in split_tags(part)]
            say(printable(f"The tags of column `{title or column + 1}` are taken as joined by spaces."))
    if table.header and not words_column and splitters.keys() - word_columns(table.header).keys():
        say(f"These columns are taken as words: {a_few([table.header[at] for at in splitters], 8)}.")
    if flags:
        say(f"These columns of 0 and 1 are taken as tags: {a_few([table.header[at] for at in flags], 8)}.")
    keys = [key_of(title) for title in table.header]

    def words_in(cells: list[Any]) -> list[str]:
        found = Metadata(keywords=[table.header[at] for at in flags if flag_of(cell_at(cells, at)) == 1])
        for column, split in splitters.items():
            if cell_at(keys, column) == "hierarchicalsubject":
                found.branches += _branches(cell_at(cells, column))
            else:
                found.keywords += cell_words(cell_at(cells, column), split)
        return found.words()

    parts = map(clean, sheet.texts(keys.index("split"))) if "split" in keys else [""] * len(rows)
    return [
        Entry(name or f"(no name, {table.unit} {number})", checked_words(words, name), part)
        for (number, cells), words, part in zip(rows, sheet.each(words_in), parts, strict=True)
        if (name := sheet.name(cells)) or words
    ]


def checked_words(words: list[str], owner: str = "") -> list[str]:
    if max(map(len, words), default=0) > MAX_TAG_LENGTH:
        fault = f"a tag longer than the limit of {MAX_TAG_LENGTH:,} characters"
    elif len(words) > MAX_PICTURE_WORDS and len(set(words)) > MAX_PICTURE_WORDS:
        fault = f"more words than the limit of {MAX_PICTURE_WORDS:,} for one picture"
    else:
        return words
    raise PictreeError(f"{a_few([owner or 'it'])} has {fault}.")


def _branches(cell: Any) -> list[tuple[str, ...]]:
    """ExifTool joins the hierarchical keywords of a picture with commas."""
    items = cell if isinstance(cell, list) else re.split(r", |;", text_of(cell))
    return [branch for item in items if (branch := tuple(cell_words(text_of(item), split_tags)))]


def _joined_by_spaces(rows: list[Row], column: int) -> bool:
    """Tags such as `boats open_water clear` recur in new combinations, as the words of "golden retriever" do not."""
    texts = {cell for _, cells in rows if isinstance(cell := cell_at(cells, column), str)}
    if any(re.search(r"[;,|\n\[{]", text) for text in texts):
        return False
    lists = {tuple(text.split()) for text in texts} - {()}
    several, tags = [own for own in lists if len(own) > 1], {tag for own in lists for tag in own}
    underscored = sum(any("_" in tag.strip("_") for tag in own) for own in several)
    recurring = len(tags) < len(lists) and len({len(own) for own in lists}) > 1
    return bool(several) and (recurring or 3 * underscored > len(several))
