"""The words in one cell of a table, which may hold text, a list or an object."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pictree._core.errors import PictreeError
from pictree._core.text import clean
from pictree._io.limits import MAX_NESTING
from pictree._io.metadata.record import is_bookkeeping
from pictree._io.tables.json import parse_json
from pictree._io.tables.table import key_of, text_of
from pictree._io.words.text import split_caption, split_either, split_tags, without_markup

Splitter = Callable[[str], list[str]]

# The keys of Label Studio's results are among these.
_USUAL: dict[str, Splitter] = {
    **dict.fromkeys(("tag", "keyword", "subject", "label", "word", "hierarchicalsubject", "xpkeyword"), split_tags),
    **dict.fromkeys(("choice", "taxonomy", "rectanglelabel", "polygonlabel", "brushlabel"), split_tags),
    **dict.fromkeys(("keypointlabel", "ellipselabel"), split_tags),
    **dict.fromkeys(("caption", "text", "description", "captionabstract", "imagedescription"), split_caption),
}
# Used only where there is none of the above.
_OTHER: dict[str, Splitter] = {
    **dict.fromkeys(("class", "classe", "classname", "category", "categorie", "labelname", "object"), split_tags),
    **dict.fromkeys(("comment", "sentence", "prompt", "title"), split_caption),
}
_MISSING = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None", "\\N", "-", "–", "—"})


def word_columns(header: Sequence[str]) -> dict[int, Splitter]:
    """The columns of words, singular or plural and perhaps numbered, each with the way to split it."""
    keys = [key_of(title).rstrip("0123456789") for title in header]
    usual, other = (
        {at: split for at, key in enumerate(keys) if (split := known.get(key) or known.get(key.removesuffix("s")))}
        for known in (_USUAL, _OTHER)
    )
    return usual or other


def cell_words(cell: Any, split: Splitter, depth: int = 0) -> list[str]:
    """An item of a list is one tag, whatever it holds, unless it is a sentence."""
    if depth > MAX_NESTING:
        raise PictreeError(f"the words are nested more than {MAX_NESTING} deep.")
    if isinstance(cell, Mapping):
        values = [*cell.values()]
        if splitters := word_columns([*map(str, cell)]):
            return [word for at, how in splitters.items() for word in cell_words(values[at], how, depth and depth + 1)]
        if "name" in cell or not cell:
            return cell_words(cell.get("name"), split, depth + 1)
        raise PictreeError("the words are an object. Give text or a list of texts.")
    if isinstance(cell, Iterable) and not isinstance(cell, str | bytes):
        items = sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell
        return [word for item in items for word in cell_words(item, split, depth + 1)]
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else "" if isinstance(cell, bool) else text_of(cell)
    if text.lstrip().startswith(('{"', '[{"')):  # as Label Studio writes a result into CSV
        with suppress(PictreeError):
            return cell_words(parse_json(clean(text)), split, depth + 1)
    if not depth:
        return [] if text.strip() in _MISSING else split(text)
    if split is split_caption or (split is split_either and len(text.split()) > 4):
        return split_caption(text)
    return [tag] if (tag := clean(without_markup(text))) and not is_bookkeeping(tag.split("|")) else []
