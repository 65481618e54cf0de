"""Names from the user's own words. A word names the group where it scores best: its F1 there, favouring its truth."""

import re
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from pictree._analysis.lexicon import PLACE_COLUMNS, index_words, indicator, likely_uses
from pictree._analysis.words.fillers import is_filler
from pictree._analysis.words.stems import stems
from pictree._analysis.words.vocabulary import built_in_text
from pictree._core.text import fold
from pictree._records.contents import Contents
from pictree._records.names import LONGEST, SHOWN, Candidate, Name
from pictree._records.shape import Shape

_FEWEST_USES, _PLENTY_OF_USES = 3, 25
# Shares of a group:
_LEAST_USED = 0.05  # that must have been given a word, short of plenty
_LEAST_LIFT = 0.15  # by which a word's share must exceed its share in the other pictures
_TRUE, _TRUE_OF_PARENT = 0.45, 0.55  # that a word must describe to name it alone
_LEAST_PART = 0.15  # for a word to be listed among its contents
# Factors on a word's score:
_UNFAMILIAR = 0.75  # for one that may not be a noun
_AS_GOOD = 0.8  # from which a word joins the best one, as "course" does "golf"
_PER_LEVEL = 0.9  # so that what fits a parent and its child about equally goes to the parent
_MOST_WORDS = 3


def name_by_words(contents: Contents, shape: Shape, groups: csr_array) -> tuple[dict[int, Name], dict[int, Name]]:
    """Names that no relative has; and for other groups, names that will do where there is no better.

    `groups` marks the pictures of each node of `shape`.
    """
    texts, counts, usable = _counted(contents, groups)
    sizes, totals, children = groups.sum(axis=1), counts[[0]].toarray()[0], shape.children()
    worth = np.array([1.0 if _is_familiar(text) else _UNFAMILIAR for text in texts])
    offers, spare, homes = [], {}, {}
    for node in reversed(range(1, len(sizes))):
        words = usable.indices[usable.indptr[node] : usable.indptr[node + 1]]
        inside = usable.data[usable.indptr[node] : usable.indptr[node + 1]]
        shares = inside / max(sizes[node], 1)
        scores = worth[words] * 2 * inside / (sizes[node] + totals[words]) * np.sqrt(shares)
        order = np.lexsort((words, -scores.round(4)))
        words, shares, scores = words[order], shares[order], scores[order]
        weighed = [Candidate.of(texts[words[at]], "words", shares[at], scores[at]) for at in range(len(words))[:SHOWN]]
        true = np.flatnonzero(shares >= (_TRUE_OF_PARENT if children[node] else _TRUE))
        if len(true):
            best = words[true[scores[true] >= _AS_GOOD * scores[true[0]]]].tolist()
            lists = [best, *([*best[: _MOST_WORDS - 1], word] for word in words[true] if word not in best)]
            names = [Name(_joined(texts, some, sort=True), "words", False, weighed) for some in lists]
            offers.append((-scores[true[0]] * _PER_LEVEL ** len(shape.path(node)), node, names))
            spare[node], homes[node] = names[0], best[:1]
        else:  # words come in sets, so each child gives one
            parts = {word for child in children[node] for word in homes.get(child, [])} or set(words)
            listed = [
                at for at in np.argsort(-shares, kind="stable") if words[at] in parts and shares[at] >= _LEAST_PART
            ]
            if listed:
                homes[node] = words[listed].tolist()
                guess = bool(shares[listed[:_MOST_WORDS]].sum() < _TRUE_OF_PARENT)
                spare[node] = Name(_joined(texts, homes[node]), "words", guess, weighed)

    chosen, holders = dict[int, Name](), dict[str, list[int]]()
    for _, node, names in sorted(offers, key=lambda offer: offer[:2]):
        for name in names:
            others = holders.setdefault(fold(name.text), [])
            if not any(_are_related(shape, node, other) for other in others):
                others.append(node)
                chosen[node] = name
                break
    return chosen, spare


def _counted(contents: Contents, groups: csr_array) -> tuple[list[str], csr_array, csr_array]:
    """The words, how many of each group's pictures have each, and the same for only those that may name the group.

    A picture without words counts for those that the tagger expects of it. Where it was taken is not what it shows.
    """
    texts, uses = index_words(contents.pictures.words)
    likely, merging = likely_uses(contents.tagger, texts, uses.shape[0]), _plurals_merged(texts)
    uses, likely = (uses @ merging).minimum(1), (likely @ merging).minimum(1)
    columns = contents.pictures.columns
    places = {fold(place) for name in PLACE_COLUMNS if name in columns for place in columns[name].texts}
    fit = np.array([len(text) <= LONGEST and not is_filler(text) and fold(text) not in places for text in texts], bool)
    common = np.flatnonzero((uses.sum(axis=0) >= 2) & fit)
    expected = csr_array(likely * (np.diff(uses.indptr) == 0).astype(np.float32)[:, None])
    sizes, given = groups.sum(axis=1), (groups @ uses[:, common]).tocoo()
    counts = csr_array(given + groups @ expected[:, common])

    size, inside = sizes[given.row], counts[given.row, given.col] if given.nnz else given.data
    outside = (counts[[0]].toarray()[0, given.col] - inside) / np.maximum(sizes[0] - size, 1)
    enough = given.data >= np.clip(_LEAST_USED * size, np.minimum(size, _FEWEST_USES).clip(2), _PLENTY_OF_USES)
    at = enough & (inside / size - outside >= _LEAST_LIFT)
    usable = csr_array((inside[at], (given.row[at], given.col[at])), shape=counts.shape)
    return [texts[word] for word in common], counts, usable


def _joined(texts: list[str], words: list[int], sort: bool = False) -> str:
    """As many as there is room for, saying nothing twice. With `sort`, as they were written: "golf, course"."""
    parts, said = list[int](), set[str]()
    for word in words:
        fits = len(parts) < _MOST_WORDS and len(", ".join(texts[part] for part in (*parts, word))) <= LONGEST
        if fits and not (parts and said.issuperset(stems(texts[word]))):
            parts.append(word)
            said.update(stems(texts[word]))
    return ", ".join(texts[part] for part in (sorted(parts) if sort else parts))


def _are_related(shape: Shape, one: int, other: int) -> bool:
    return shape.parent[one] == shape.parent[other] or one in shape.path(other) or other in shape.path(one)


def _plurals_merged(texts: list[str]) -> csr_array:
    """A matrix that moves the uses of a word and of its English plural to whichever of them comes first."""
    known, first = set(map(fold, texts)), dict[str, int]()
    singulars = [key[:-1] if len(key) > 3 and key[-1] == "s" and key[:-1] in known else key for key in map(fold, texts)]
    homes = [first.setdefault(key, word) for word, key in enumerate(singulars)]
    return indicator(np.arange(len(texts) + 1), np.array(homes), len(texts))


def _is_familiar(word: str) -> bool:
    """Whether it is a phrase, a proper name or a known noun. The other words of a caption are often verbs."""
    key = fold(word)
    forms = key, key.removesuffix("s"), key.removesuffix("es")
    return key != word or not key.isalpha() or not _nouns().isdisjoint(forms)


@cache
def _nouns() -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]+", re.sub("#.*", "", built_in_text())))
