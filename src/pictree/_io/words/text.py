"""From typed text to words: lists of tags, captions, and text that may be either."""

import ast
import functools
import html
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from html.entities import html5

from pictree._core.text import COLOUR_CODE, clean, fold
from pictree._io.words.stop_words import CHINESE_STOPS, STOP_WORDS

_ASCII_WORD = re.compile(r"[a-z0-9]+(?:['-][a-z0-9]+)*")
_CLITIC = re.compile(r"^(?:[cdjlmnst]|qu|dell|nell|sull|all|un)'(?=\w\w)|'(?:s|re|ve|ll|d|m)$")
_LIST_MARK = re.compile(r"[;|；\t\r\n]")
_COMMA = re.compile("[,，、،]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_HAN = "々-〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA, _KATAKANA = "\u3041-\u3096\u309d-\u309f", "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"
_OFTEN = 3
_SENTENCE_END = tuple(".!?。！？।")
_QUOTE_PAIRS = ('""', "''", "“”", "„“", "«»")
_CAMERA_CAPTION = re.compile(r"[A-Z ]*DIGITAL CAMERA|SONY DSC|SAMSUNG(?: CSC)?|DCIM[\\/\w.]*|default")
_INLINE = re.compile(r"(?i)</?(?:a|b|code|em|font|i|mark|small|span|strong|sub|sup|u)(?:\s[^<>]*)?>")
# What ends a line, and the gap between two links.
_BREAK = re.compile(r"(?i)</?(?:br|div|h[1-6]|hr|li|ol|p|td|tr|ul)(?:[\s/][^<>]*)?>|</(a|span)>\s*<\1(?:\s[^<>]*)?>")
_ENTITY = re.compile(r"&#?\w{2,8};")
_HASHTAGS, _HASHTAG = re.compile(r"#\w+(?: +#\w+)+"), re.compile(r"\w+")
_GUARDED = re.compile(r"'[=+\-@]")  # as spreadsheets and pictree's own CSV mark text


def split_caption(text: str) -> list[str]:
    """The words of a sentence in any script, in lower case, less stop words."""
    words = []
    for token in _tokens(without_markup(text)):
        word = _CLITIC.sub("", token) if "'" in token else token
        if word not in STOP_WORDS and (len(word) > 1 or word >= "\u3400"):  # one Han or Hangul sign can be a word
            words.append(word)
    return words


def split_description(text: str) -> list[str]:
    """The words of a caption stored with a picture, unless it is one that cameras fill in."""
    return [] if _CAMERA_CAPTION.fullmatch(text.strip("\0 \n")) else split_caption(text)


def split_tags(text: str) -> list[str]:
    """The tags of a list. Commas separate only where there is no `;` or `|`, so that a tag can hold one."""
    text = COLOUR_CODE.sub("", text)
    if _BREAK.search(text):
        return [tag for part in _BREAK.sub("\0", text).split("\0") for tag in split_tags(part)]
    text = without_markup(text).strip()
    items = _HASHTAG.findall(text) if _HASHTAGS.fullmatch(text) else _bracketed(text)
    if items is None:
        items = _LIST_MARK.split(text) if _LIST_MARK.search(text) else _COMMA.split(text)
    return [tag for item in items if (tag := unquoted(clean(item)))]


def split_either(text: str) -> list[str]:
    """The words of text that does not say whether it is tags or a caption, decided line by line."""
    lines = [line for line in map(str.strip, without_markup(_BREAK.sub("\n", text)).splitlines()) if line]
    words = []
    for line in lines:
        items = split_tags(line)
        if _is_sentence(line, items, alone=len(lines) == 1):
            words += split_caption(line)
            continue
        if items and _ends_sentence(line):
            items[-1] = items[-1][:-1].strip()
        for item in filter(None, items):
            words += split_caption(item) if _length(item) > 4 else [item]
    return words


def without_markup(text: str) -> str:
    """Text as web tools export it, with `&amp;` for `&` and tags such as `<br>`."""
    if "<" not in text and "&" not in text:
        return text
    return _ENTITY.sub(lambda match: _entity(match[0]), _INLINE.sub("", _BREAK.sub(" ", text)))


def one_spelling(words: Iterable[list[str]]) -> list[list[str]]:
    """Each picture's words without repeats, and each word spelled as most pictures spell it."""
    lists = [list(dict.fromkeys(own)) for own in words]
    counts = Counter(word for own in lists for word in own)
    keys = {word: fold(word) for word in counts}
    chosen = {keys[word]: word for word in sorted(counts, key=lambda word: (counts[word], word))}
    return [list(dict.fromkeys(chosen[keys[word]] for word in own)) for own in lists]


def joined_classes(labels: Iterable[str]) -> list[str]:
    """A line for each class that is often spelled in two cases, as `Turkey` and `turkey` may have been meant as two."""
    spellings = defaultdict(list)
    for label, count in Counter(labels).most_common():
        if count >= _OFTEN:
            spellings[fold(label)].append(label)
    told = "Took {!r} and {!r} as one class. If they are two, rename one, as case only tells single letters apart."
    return [told.format(*own) for own in spellings.values() if len(own) > 1][:_OFTEN]


def _entity(text: str) -> str:
    """`html.unescape` alone would also change `R&notes;`, which merely starts like an entity."""
    return html.unescape(text) if text[1] == "#" else html5.get(text[1:], text)


def _tokens(text: str) -> list[str]:
    if text.isascii() and text.isprintable():
        return _ASCII_WORD.findall(text.lower())
    tokens = []
    for match in _any_script().finditer(clean(text).replace("İ", "i").lower().replace("’", "'")):
        if match.lastgroup == "han":
            for run in filter(None, re.split(CHINESE_STOPS, match[0])):  # overlapping pairs stand in for words
                tokens += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif match.lastgroup != "hiragana" or len(match[0]) == len(text.strip()):  # amid other script: endings
            tokens.append(match[0])
    return tokens


@functools.cache
def _any_script() -> re.Pattern[str]:
    """Python's `\\w` lacks the marks of which the vowels of Indian scripts are made."""
    marks = "".join(sign for sign in map(chr, range(0x300, 0x20000)) if unicodedata.category(sign)[0] == "M")
    letter = f"[^\\W_{_HAN}{_HIRAGANA}{_KATAKANA}]"
    word = f"{letter}(?:{letter}|[{marks}\u200c\u200d])*"
    return re.compile(f"(?P<han>[{_HAN}]+)|(?P<hiragana>[{_HIRAGANA}]+)|[{_KATAKANA}]+|{word}(?:['-]{word})*")


def _bracketed(text: str) -> list[str] | None:
    """The items of a list as pandas, NumPy or JSON write one into a cell."""
    if not (text.startswith("[") and text.endswith("]")) or "[" in text[1:] or len(text) > 100_000:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            items = ast.literal_eval(re.sub(r"'\s+'", "', '", text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _COMMA.split(text[1:-1]) if _COMMA.search(text) else None
    return [str(item) for item in items if item is not None] if isinstance(items, list) else None


def unquoted(tag: str) -> str:
    if len(tag) > 1 and tag[0] + tag[-1] in _QUOTE_PAIRS and tag[0] not in tag[1:-1]:
        return tag[1:-1].strip()
    return tag[1:] if _GUARDED.match(tag) else tag


def _length(item: str) -> int:
    """About how many words `item` has."""
    return max(len(item.split()), len(_UNSPACED.findall(item)) // 2)


def _is_sentence(line: str, items: list[str], alone: bool) -> bool:
    if not items:
        return False
    spaced = line.lower().split()
    if spaced[0] in ("a", "an") and len(spaced) > 1:
        return True
    length = sum(map(_length, items)) / len(items)
    grammar = any(word == "a" or word in STOP_WORDS for word in spaced) or bool(re.search(CHINESE_STOPS, line))
    ended = _ends_sentence(line)
    if len(items) == 1:
        return ended or length > (2 if alone else 3) or (grammar and length > 1)
    return length > 3 or (ended and length > 1.5) or (grammar and (ended or length > 2.5))


def _ends_sentence(line: str) -> bool:
    return line.endswith(_SENTENCE_END) and "." not in line[-3:-1]  # but not "Washington D.C."
