"""CSV and TSV files, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from pictree._core.errors import PictreeError
from pictree._io.tables.table import HEAD_ROWS, Row, Table, below_titles, first_row, is_picture

_DELIMITERS = "\t;,| "  # each is less likely to be plain text than those after it
_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
# Quoted text, a remark in brackets or a picture's name, in which no sign is a delimiter.
_QUOTED = re.compile(r"^[^\t\"]*?\.[A-Za-z]{3,4}(?=[#\t;,| ])|\"[^\"]*\"|\([^()]*\)|\[[^\[\]]*\]|[\"']")
_AFTER_NAME = re.compile(r"([^\t;,|]+)([\t;,|])")


def read_delimited(text: str) -> Table:
    head = list(islice((line for line in _lines(text) if line.strip()), HEAD_ROWS))
    first = head[first_row([re.split(r"[\t;,|]", line[:10_000]) for line in head])] if head else ""
    if (after_name := _AFTER_NAME.match(first)) and is_picture(after_name[1]):
        return below_titles(_rows(text, after_name[2]), "line")
    signs = _QUOTED.sub("x", first[:2000]).strip(" \n")
    return below_titles(_rows(text, next((sign for sign in _DELIMITERS if sign in signs), ",")), "line")


def _lines(text: str) -> Iterator[str]:
    return (match[0].rstrip("\r\n") + "\n" for match in _LINE.finditer(text))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Each row with the number of its first line."""
    reader, lines, first = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True), _lines(text), 1
    try:
        for cells in reader:
            spanned = list(islice(lines, reader.line_num + 1 - first))
            if not _runs_on(spanned, delimiter):
                yield first, cells
            elif delimiter == "\t":  # many programs write TSV with no quoting, so a quotation mark can be plain text
                yield from enumerate((line.rstrip("\n").split("\t") for line in spanned), first)
            else:
                raise csv.Error
            first += len(spanned)
    except csv.Error:
        raise PictreeError(
            f"line {first} has a quotation mark that is not closed, or a cell of more than "
            f"{csv.field_size_limit():,} characters."
        ) from None


def _runs_on(spanned: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines comes from a stray quotation mark and has swallowed the rows below."""
    if len(spanned) == 1:
        return False
    naming = sum(any(map(is_picture, line.split(delimiter))) for line in spanned if delimiter in line)
    return naming > 1 or sum(line.count('"') for line in spanned) % 2 == 1
