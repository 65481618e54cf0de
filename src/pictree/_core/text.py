"""Tidying text, and the form in which two spellings are equal."""

import re
import unicodedata

COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # left in text that was meant for a terminal
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width letters, as typed in Japan and China
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]")


def clean(text: str) -> str:
    """One Unicode normal form, single plain spaces, and no control or invisible characters."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", COLOUR_CODE.sub("", text))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def fold(word: str) -> str:
    """The form in which two spellings of one word are equal. A single letter keeps its case, as "A" may not be "a"."""
    word = clean(word) if word.isascii() else clean(word).translate(_NARROW)
    return word if len(word) == 1 else unicodedata.normalize("NFC", word.casefold())
