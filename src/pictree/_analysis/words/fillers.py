"""Words of English captions that can set a group apart, yet do not say what it shows."""

import re

_FILLERS = """
    one two three four five six seven eight nine ten part parts piece pieces area areas side sides kind kinds lots
    number different free full several couple group bunch front top middle view photo picture image big small large
    little long short wide narrow high low together left right something background foreground
"""
_VERBS = """
    appear arrange beat become begin belong bring carry come compose comprise consist constitute contain continue
    cover depict divide enjoy extend fill find flourish follow get give go grow hang hold include keep lay lead lie
    locate look make move occupy pass pose put reach remain run see seem separate sit situate stand stay surround take
    throw try use wait wear
"""
_IRREGULAR = "came got gone grown held hung kept laid lain lying made ran sat seen stood taken took went wore worn"
_PARTICIPLE_OR_ADVERB = re.compile(r"[a-z]{3,}[^e]ed|[a-z]{3,}[^filp]ly")
_NOUNS = {"riverbed", "seabed", "flowerbed", "watershed", "bobsled", "running", "assembly", "anomaly", "italy"}


def _forms(verb: str) -> set[str]:
    stem = verb.removesuffix("e")
    return {verb, f"{verb}s", f"{verb}es", f"{verb[:-1]}ies", f"{stem}ed", f"{stem}ing", f"{verb}{verb[-1]}ing"}


_ALL = {*_FILLERS.split(), *_IRREGULAR.split(), *(form for verb in _VERBS.split() for form in _forms(verb))}


def is_filler(word: str) -> bool:
    """The words of captions are in lower case, so a tag such as "Alfred" is safe."""
    return word not in _NOUNS and (word in _ALL or bool(_PARTICIPLE_OR_ADVERB.fullmatch(word)))
