"""Reading a vocabulary: terms, each perhaps under broader ones."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pictree._analysis.words.shipped import FOLDER
from pictree._core.errors import PictreeError
from pictree._core.text import clean, fold
from pictree._io.encoding import decode
from pictree._io.tables.files import read_limited
from pictree._io.tables.json import parse_json
from pictree._io.words.text import split_tags
from pictree._records.semantics import Vocabulary

MOST_TERMS = 50_000
LONGEST_TERM = 200
DEEPEST = 32
_MOST_BYTES = 16 << 20
_TITLE_LINES = 20
_TERM_HEADS = ("term", "name", "label", "class", "classname", "displayname", "word", "keyword", "tag", "category")
_PARENT_HEADS = ("parent", "broader", "group", "supercategory", "superclass", "category")
_MARK = re.compile(r"^(?:[-*+•–]|\d+[.):]|n\d{8})\s+")  # a bullet, a number or a WordNet id
_STEP = re.compile(r">|\|")
_HTML = re.compile(r"</?[a-zA-Z]{1,10}\s?/?>")  # or its brackets would be read as steps
_BINARY = re.compile("[\x00-\x08\x0e-\x19]")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{\[\]])')


def built_in() -> Vocabulary:
    return parse_vocabulary(built_in_text())


def built_in_text() -> str:
    return "".join(file.read_text(encoding="utf-8") for file in sorted(FOLDER.glob("*.txt")))


def read_vocabulary(path: Path) -> Vocabulary:
    try:
        return parse_vocabulary(decode(read_limited(path, _MOST_BYTES)))
    except PictreeError as error:
        raise PictreeError(f"Cannot read the vocabulary {path}: {error}") from None


def parse_vocabulary(text: str) -> Vocabulary:
    """An outline, a table with a header, or JSON. An error's message reads on from the file's name and a colon."""
    text = _HTML.sub("", text.replace("\ufeff", "").replace("&nbsp;", " ").rstrip("\0\x1a"))
    if _BINARY.search(text):
        raise PictreeError("this is not a text file. Save it as plain text or CSV, one term a line.")
    lines = [line for line in text.splitlines() if not line.lstrip().startswith(("#", "//", "```"))]
    if _JSON.match(text := "\n".join(lines)):
        paths = [path for value in parse_json(text) for path in _json_paths(value, ())]
    else:
        table = _table_paths(lines)
        paths = list(_outline_paths(lines)) if table is None else table
    return _assemble(paths)


def _assemble(paths: list[tuple[str, ...]]) -> Vocabulary:
    """Each path runs from general to specific. The first broader term that a term is given is its parent."""
    shown: dict[str, str] = {}
    above: dict[str, str] = {}
    pairs: dict[tuple[str, str], None] = {}
    for path in paths:
        general = ""
        for term in filter(None, map(_tidy, path)):
            if len(term) > LONGEST_TERM:
                raise PictreeError(f'"{term[:30]}..." is over {LONGEST_TERM} characters long. Give one term a line.')
            key = fold(term)
            shown.setdefault(key, term)
            if general and key not in _lineage(general, above) and above.setdefault(key, general) != general:
                pairs[key, general] = None
            general = key
        if len(shown) > MOST_TERMS:
            raise PictreeError(f"it has more than {MOST_TERMS:,} terms.")
    if not shown:
        raise PictreeError("it has no terms. Give one term a line.")
    vocabulary, index = Vocabulary(), {"": -1}
    for key in shown:
        for step in reversed(_lineage(key, above)):
            if step not in index:
                index[step] = len(vocabulary.terms)
                vocabulary.terms.append(shown[step])
                vocabulary.parent.append(index[above.get(step, "")])
    vocabulary.links.extend((index[key], index[general]) for key, general in pairs)
    return vocabulary


def _tidy(term: str) -> str:
    term = clean(unicodedata.normalize("NFKC", term).replace("_", " ")).strip("* ")
    return term.removesuffix(".") if term.count(".") == 1 else term


def _lineage(key: str, above: dict[str, str]) -> list[str]:
    lineage = [key]
    while lineage[-1] in above:
        lineage.append(above[lineage[-1]])
        if len(lineage) > DEEPEST:
            raise PictreeError(f"its terms are nested more than {DEEPEST} deep.")
    return lineage


def _outline_paths(lines: list[str]) -> Iterator[tuple[str, ...]]:
    open_lines: list[tuple[int, str]] = []  # indent and last term of each line that this one may lie under
    for line in lines:
        content = line.strip()
        if not content or (content[0], content[-1]) == ("{", "}"):  # Lightroom lists a keyword's synonyms so
            continue
        if content[0] == content[-1] == '"' and content.count('"') == 2:
            content = content[1:-1]
        *general, last = _STEP.split(_MARK.sub("", content).rstrip("|"))
        terms = [term.strip("[]").removesuffix(":") for term in split_tags(last)]
        terms = [term for term in terms if not term.isdigit()] or terms  # an id beside a term
        if not terms:
            continue
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
        while open_lines and open_lines[-1][0] >= indent:
            open_lines.pop()
        for term in terms:
            yield *(term for _, term in open_lines[-1:]), *general, term
        open_lines.append((indent, terms[-1]))


def _column(header: list[str], heads: tuple[str, ...], other: int | None = None) -> int | None:
    keys = [re.sub(r"[\W_]", "", fold(cell)) for cell in header]
    forms = (form for head in heads for form in (head, f"{head}s", f"{head}es"))
    return next((at for form in forms for at, key in enumerate(keys) if key == form and at != other), None)


def _table_paths(lines: list[str]) -> list[tuple[str, ...]] | None:
    """None unless a header is found. Below the first line it needs two columns, or it could be a term."""
    filled = [number for number, line in enumerate(lines) if line.strip(" \t,;") and not line.startswith("sep=")]
    for number in filled[:_TITLE_LINES]:
        delimiter = max(",;\t|", key=lines[number].count)
        try:
            rows = csv.reader((f"{line}\n" for line in lines[number:]), delimiter=delimiter, skipinitialspace=True)
            header = next(rows)
            named = _column(header, _TERM_HEADS)
            if named is None:
                continue
            general = _column(header, _PARENT_HEADS, named)
            if number != filled[0] and general is None and _column(header, ("id", "index", "description")) is None:
                continue
            body = [row for row in rows if row[named:] and [*map(fold, row)] != [*map(fold, header)]]
        except csv.Error:
            raise PictreeError("a line is too long, or has a quotation mark that is not closed.") from None
        if sum(map(bool, map(str.strip, header))) == 1 and named == 0:
            return list(_outline_paths(lines[number + 1 :]))
        return [
            (*([] if general is None else row[general : general + 1]), *_STEP.split(row[named]))
            for row in body
            if row[named].strip()
        ]
    return None


def _json_paths(value: Any, general: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Lists of terms, objects from a term to those under it, objects from ids to terms, and records with a name."""
    if isinstance(value, str):
        yield *general, *_STEP.split(value)
    elif isinstance(value, list):
        for item in value:
            yield from _json_paths(item, general)
    elif isinstance(value, dict):
        keys, items = list(value), list(value.values())
        named = _column(keys, _TERM_HEADS)
        if named is not None and isinstance(items[named], str):
            column = _column(keys, _PARENT_HEADS, named)
            above = items[column] if column is not None and isinstance(items[column], str) else ""
            path = *general, above, *_STEP.split(items[named])
            yield path
            if (below := _column(keys, ("children", "narrower"))) is not None:
                yield from _json_paths(items[below], path[-1:])
            return
        for key, item in value.items():
            holder = key.isdigit() or _column([key], (*_TERM_HEADS, "categorie", "vocabulary", "data", "item")) == 0
            if not holder:
                yield *general, key
            if holder or not (isinstance(item, str) and item.isdigit()):
                yield from _json_paths(item, general if holder else (key,))
