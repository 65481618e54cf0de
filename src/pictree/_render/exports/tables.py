"""A table as a file, for `--to`."""

import codecs
from pathlib import Path
from typing import TextIO, cast

from pictree._core.errors import PictreeError
from pictree._core.text import fold
from pictree._io.words.labels import read_labels
from pictree._io.words.listing import open_listing
from pictree._render.exports.destination import replacing_own
from pictree._render.tables.table import Table


def save_table(table: Table, file: Path, overwrite: bool = False) -> None:
    """Write Parquet, JSON, or CSV as Excel opens it, by the file's ending. Only `overwrite` replaces any work."""
    with replacing_own(file, lambda file: overwrite or _is_taken_in(table, file)) as stream:
        if file.suffix.lower() == ".parquet":
            table.to_frame().to_parquet(stream, index=False)
        elif file.suffix.lower() == ".json":
            table.write(cast(TextIO, codecs.getwriter("utf-8")(stream)), "json")
        else:
            table.write_csv(cast(TextIO, codecs.getwriter("utf-8-sig")(stream)), "\r\n")


def _is_taken_in(sheet: Table, file: Path) -> bool:
    """Whether `file` is an earlier sheet of this kind, and the model has all that was filled in there."""
    if sheet.answers is None:
        return False
    given = {(fold(name), fold(answer)) for name, answer in sheet.answers.given}
    try:
        if list(open_listing(file).header) != list(sheet.columns):
            return False
        filled = read_labels(file, "file", sheet.answers.column)
    except PictreeError:
        return False
    # With no answer at all, the edit was in another column.
    return bool(filled) and all((fold(name.removeprefix("./")), fold(answer)) in given for name, answer in filled)
