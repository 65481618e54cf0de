"""Text as the stems of its words. The report's `search.js` does the same, by the same `RULES`."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

from pictree._io.words.stop_words import STOP_WORDS

_UNSPACED = "\u0e00-\u0e7f\u3005-\u30ff\u31f0-\u31ff\u3400-\u9fff\U00020000-\U000323af"  # Thai, kana and Han
_WORD = re.compile(f"[{_UNSPACED}]|[^ {_UNSPACED}]+")  # in a script without spaces, each sign
_SIGN = r"[\p{L}\p{N}\p{M}]"  # of a word, as JavaScript writes it
_PATTERN = f"(?={_SIGN})[{_UNSPACED}]|(?:(?![{_UNSPACED}]){_SIGN})+"
_DROPPED = r"[\u0300-\u036f]|['’]s\b"  # accents, and the ending of "dog's"
_IRREGULAR = """
    men man women woman children child persons person mice mouse geese goose feet foot teeth tooth oxen ox leaves leaf
    wolves wolf knives knife shelves shelf calves calf loaves loaf scarves scarf cacti cactus fungi fungus buses bus
    octopuses octopus cactuses cactus walruses walrus lotuses lotus ibises ibis lenses lens people person
"""
# Words whose stem would be that of another thing: "anime" is not "animal", nor "boxing" "box".
_APART = """
    anime bearing bowling boxing digital electronic evening fencing ferris housing ironing landing legging marbling
    memorial mineral officer parking railing revolver rocking shipping shoveler university watching
    bouldering caving cooking drinking fishing gardener gardening mountaineering photographer reporter shopping skipping
"""


def _stem(word: str) -> str:
    return Stemmer("english", 0).stemWord(word)  # a stemmer cannot be shared between threads


_FIXED = {plural: _stem(word) for plural, word in zip(_IRREGULAR.split()[::2], _IRREGULAR.split()[1::2], strict=True)}
_FIXED |= {word + ending: word for word in _APART.split() for ending in ("", "s")}


def _plain(text: str) -> str:
    return re.sub(_DROPPED, "", unicodedata.normalize("NFKD", text).lower())


_STOPS = frozenset(map(_plain, STOP_WORDS)) - {"fur"}  # which is not "für"

RULES = {"pattern": _PATTERN, "dropped": _DROPPED, "fixed": _FIXED, "stops": sorted(_STOPS)}


def words_of(text: str) -> list[str]:
    """In lower case and without accents. Stop words are left out unless there is no other."""
    words = _WORD.findall("".join(sign if unicodedata.category(sign)[0] in "LNM" else " " for sign in _plain(text)))
    return [word for word in words if word not in _STOPS] or words


@lru_cache(maxsize=1 << 16)
def stems(text: str) -> tuple[str, ...]:
    return tuple(_FIXED.get(word) or _stem(word) for word in words_of(text))
