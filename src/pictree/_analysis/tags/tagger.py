"""Learning to tag from the pictures that have words, and suggesting words for any picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from pictree._analysis.lexicon import index_words, indicator
from pictree._analysis.tags.coverage import coverage, learn_coverage
from pictree._analysis.tags.evidence import CANDIDATES, USUAL_BLEND, Examples
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.space import Space
from pictree._records.contents import Contents
from pictree._records.copies import Copies
from pictree._records.tagger import Tagger

Suggestions = list[list[tuple[str, float]]]

_PLAUSIBLE = 0.2
_RARITY = 0.1


def fit_tagger(descriptors: np.ndarray, words: Sequence[Sequence[str]], seed: int, run: Run) -> Tagger | None:
    """None when no picture has words. A picture without words is unknown, not a picture of nothing."""
    if not any(words):
        return None
    (vocabulary, uses), space = index_words(words), Space.learn(descriptors)
    rows, example_of, uses = _merge_copies(descriptors, uses)
    vectors = space.embed(descriptors)
    examples = Examples.learn(vectors[rows], uses, seed, run.jobs)
    likely, chances, nearest, own = examples.judge(vectors, example_of, CANDIDATES, run.jobs)
    curve = learn_coverage(nearest[rows], nearest[example_of < 0])
    return Tagger(
        vocabulary=vocabulary,
        space=space,
        examples=rows,
        word_offsets=uses.indptr.astype(np.int64),
        word_ids=uses.indices.astype(np.int32),
        anchors=examples.anchors,
        coefficients=examples.coefficients,
        blend=examples.blend,
        coverage=curve,
        likely_words=likely,
        likely_probability=chances * coverage(curve, nearest),
        use_probability=_of_examples(own, rows, example_of, uses),
    )


def with_last_pictures(tagger: Tagger, contents: Contents, count: int, run: Run) -> Tagger:
    """`tagger` with its blanks for the last `count` pictures filled in. Their words vote, but teach it nothing."""
    descriptors, start = contents.view.descriptors, len(contents.pictures) - count
    vocabulary, uses = index_words(contents.pictures.words[start:], tagger.vocabulary)
    rows, example_of, uses = _merge_copies(descriptors[start:], uses)
    itself = np.where(example_of < 0, -1, np.count_nonzero(tagger.examples >= 0) + example_of)
    tagger = replace(
        tagger,
        vocabulary=vocabulary,
        examples=np.append(tagger.examples, start + rows),
        word_offsets=np.append(tagger.word_offsets, tagger.word_offsets[-1] + uses.indptr[1:]),
        word_ids=np.append(tagger.word_ids, uses.indices),
        appended=tagger.appended + count,
    )
    if (examples := _examples(tagger, descriptors, run)) is None:
        return tagger
    vectors, words, chances = tagger.space.embed(descriptors[start:]), tagger.likely_words, tagger.likely_probability
    likely, found, nearest, own = examples.judge(vectors, itself, words.shape[1], run.jobs)
    return replace(
        tagger,
        likely_words=np.concatenate([words[:start], likely]),
        likely_probability=np.concatenate([chances[:start], found * coverage(tagger.coverage, nearest)]),
        use_probability=np.append(tagger.use_probability, _of_examples(own, rows, example_of, uses)),
    )


def require_tagger(contents: Contents) -> Tagger:
    if contents.tagger is None:
        raise PictreeError(
            "This model has no words of yours to tag with. Fit it again with --words FILE (tags on a few pictures will "
            "do). For keywords that need no tags, use `pictree export MODEL --what keywords`."
        )
    return contents.tagger


def suggest(contents: Contents, descriptors: np.ndarray, top: int, run: Run, rare: bool = False) -> Suggestions:
    """`top` words for each new picture, likeliest first."""
    tagger = require_tagger(contents)
    if (examples := _examples(tagger, contents.view.descriptors, run)) is None:
        return [[] for _ in descriptors]
    vectors, nobody = tagger.space.embed(descriptors), np.full(len(descriptors), -1)
    likely, chances, nearest, _ = examples.judge(vectors, nobody, max(top, CANDIDATES), run.jobs)
    return _pick(tagger, likely, chances * coverage(tagger.coverage, nearest), top, rare)


def suggest_own(contents: Contents, top: int, rare: bool = False) -> Suggestions:
    """Up to `top` words for each picture of the model, judged without sight of its own, which may be among them."""
    tagger = require_tagger(contents)
    return _pick(tagger, tagger.likely_words, tagger.likely_probability, top, rare)


def merit(chances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The worth of suggesting a word: a rare one tells more when it is right, and misleads more when it is wrong."""
    return (chances - _PLAUSIBLE) * counts**-_RARITY


def _pick(tagger: Tagger, words: np.ndarray, chances: np.ndarray, top: int, rare: bool) -> Suggestions:
    """The first `top` of each row, which runs from likely to unlikely, or with `rare` those of most merit."""
    worth = merit(chances, np.bincount(tagger.word_ids)[words]) if rare else chances
    chosen = np.sort(np.argsort(-worth, axis=1, kind="stable")[:, :top], axis=1)
    words, chances = np.take_along_axis(words, chosen, axis=1), np.take_along_axis(chances, chosen, axis=1)
    return [
        [(tagger.vocabulary[word], chance) for word, chance in zip(*row, strict=True)]
        for row in zip(words.tolist(), chances.tolist(), strict=True)
    ]


def _examples(tagger: Tagger, descriptors: np.ndarray, run: Run) -> Examples | None:
    """Those that are still in the model. It learns again if it has lost an anchor, or its blend has other inputs."""
    if not len(left := np.flatnonzero(tagger.examples >= 0)):
        return None
    vectors = tagger.space.embed(descriptors[tagger.examples[left]])
    uses = indicator(tagger.word_offsets, tagger.word_ids, len(tagger.vocabulary))[left]
    if (tagger.examples[tagger.anchors] < 0).any() or len(tagger.blend) != len(USUAL_BLEND):
        return Examples.learn(vectors, uses, 0, run.jobs)
    unseen = np.zeros(len(left), np.float32)  # only appended examples are judged again
    return Examples(vectors, uses, np.searchsorted(left, tagger.anchors), tagger.coefficients, unseen, tagger.blend)


def _merge_copies(descriptors: np.ndarray, uses: csr_array) -> tuple[np.ndarray, np.ndarray, csr_array]:
    """The picture behind each example, the example of each picture or -1, and the examples' words.

    A copy that stayed in would give away the words of a picture that is held out.
    """
    group, tagged = Copies.of(descriptors).group, np.flatnonzero(np.diff(uses.indptr))
    rows, example_of = np.sort(tagged[np.unique(group[tagged], return_index=True)[1]]), np.full(len(group), -1)
    example_of[group[rows]] = np.arange(len(rows))
    example_of = example_of[group]
    merged = csr_array((np.ones(len(tagged)), (example_of[tagged], tagged)), (len(rows), len(group))) @ uses
    merged.sort_indices()
    return rows.astype(np.int32), example_of, indicator(merged.indptr, merged.indices, uses.shape[1])


def _of_examples(own: np.ndarray, rows: np.ndarray, example_of: np.ndarray, uses: csr_array) -> np.ndarray:
    """From a value for each word of each picture, those of the `rows` that stand for their copies."""
    return own[np.repeat(np.isin(np.arange(len(example_of)), rows), np.append(np.diff(uses.indptr), 0)[example_of])]
