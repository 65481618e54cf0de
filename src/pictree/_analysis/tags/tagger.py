"""Learning to tag from the pictures that have words, and suggesting words for any picture."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from pictree._analysis.lexicon import index_words, indicator
from pictree._analysis.ridge import fit_ridge
from pictree._analysis.tags import blend
from pictree._analysis.tags.coverage import coverage, learn_coverage
from pictree._analysis.tags.evidence import NEIGHBOURS, Queries, Sources, node_by_vote
from pictree._core.errors import PictreeError
from pictree._core.neighbours import nearest
from pictree._core.run import Run
from pictree._core.space import Space
from pictree._core.threads import blocks, in_order, serial_blas
from pictree._records.contents import Contents
from pictree._records.tagger import Tagger
from pictree._records.tree import Tree

Suggestions = list[list[tuple[str, float]]]

CANDIDATES = 32  # words weighed for each picture
_COMMON_WORDS = 1024  # those that the linear model covers
_PENALTY = 0.2
_PLAUSIBLE = 0.2
_RARITY = 0.1
_BLEND_EXAMPLES = 4096
_BLOCK = 128


def fit_tagger(
    descriptors: np.ndarray, words: Sequence[Sequence[str]] | None, tree: Tree | None, seed: int, run: Run
) -> Tagger | None:
    """None when no picture has words. A picture without words is unknown, not a picture of nothing."""
    if words is None or not any(words):
        return None
    rng = np.random.default_rng(seed)
    vocabulary, picture_uses = index_words(words)
    examples, example_of, uses = _merge_copies(descriptors, picture_uses)
    space = Space.learn(descriptors)
    vectors = space.embed(descriptors)
    ridge = fit_ridge(vectors[examples], uses[:, :_COMMON_WORDS], _PENALTY, rng)
    parent, nodes = _shape(tree, len(descriptors))
    sources = Sources(uses, vectors[examples[ridge.anchors]], ridge.coefficients, parent, nodes[examples])
    queries = _held_out(vectors, examples, example_of, nodes, ridge.leverage, run)

    with serial_blas():
        lesson = examples[np.sort(rng.permutation(len(examples))[:_BLEND_EXAMPLES])]
        weights = _learn_blend(sources, queries[lesson], run)
    curve = learn_coverage(queries.cosines[examples, 0], queries.cosines[example_of < 0, 0])
    likely, chances, own = _judge(sources, queries, weights, curve, CANDIDATES, run)
    own_offsets = np.concatenate([[0], np.cumsum(np.where(example_of >= 0, np.diff(uses.indptr)[example_of], 0))])
    of_example = np.repeat(np.isin(np.arange(len(vectors)), examples), np.diff(own_offsets))
    return Tagger(
        vocabulary=vocabulary,
        space=space,
        examples=examples,
        word_offsets=uses.indptr.astype(np.int64),
        word_ids=uses.indices.astype(np.int32),
        anchors=ridge.anchors,
        coefficients=ridge.coefficients,
        blend=weights,
        coverage=curve,
        likely_words=likely,
        likely_probability=chances,
        use_probability=own[of_example],
    )


def require_tagger(contents: Contents) -> Tagger:
    if contents.tagger is None:
        raise PictreeError(
            "This model has no words of yours to tag with. Fit it again with --words FILE (tags on a few pictures will "
            "do). For keywords that need no tags, use `pictree export MODEL --what keywords`."
        )
    return contents.tagger


def suggest(
    contents: Contents, descriptors: np.ndarray, nodes: np.ndarray | None, top: int, run: Run, rare: bool = False
) -> Suggestions:
    """`top` words for each new picture, likeliest first. It is at `nodes` or else where its neighbours are."""
    tagger = require_tagger(contents)
    left = np.flatnonzero(tagger.examples >= 0)  # pictures may have been taken out
    if not len(descriptors) or not len(left):
        return [[] for _ in descriptors]
    examples = tagger.space.embed(contents.view.descriptors[tagger.examples[left]])
    parent, fitted = _shape(contents.tree, len(contents.view.descriptors))
    example_nodes = fitted[tagger.examples[left]]
    uses = indicator(tagger.word_offsets, tagger.word_ids, len(tagger.vocabulary))[left]
    anchors, coefficients = np.searchsorted(left, tagger.anchors), tagger.coefficients
    if (tagger.examples[tagger.anchors] < 0).any():
        ridge = fit_ridge(examples, uses[:, :_COMMON_WORDS], _PENALTY, np.random.default_rng(0))
        anchors, coefficients = ridge.anchors, ridge.coefficients
    sources = Sources(uses, examples[anchors], coefficients, parent, example_nodes)
    vectors = tagger.space.embed(descriptors)
    neighbours, cosines = nearest(examples, NEIGHBOURS, run.jobs, vectors)
    if nodes is None:
        nodes = node_by_vote(example_nodes[neighbours], cosines)
    nobody = np.full(len(vectors), -1)
    queries = Queries(vectors, neighbours, cosines, np.asarray(nodes), nobody, np.zeros(len(vectors), np.float32))
    likely, chances, _ = _judge(sources, queries, tagger.blend, tagger.coverage, max(top, CANDIDATES), run)
    return _pick(tagger, likely, chances, top, rare)


def suggest_own(contents: Contents, top: int, run: Run, rare: bool = False) -> Suggestions:
    """Up to `top` words for each picture of the model, judged without sight of its own, which may be among them."""
    tagger = require_tagger(contents)
    known = _pick(tagger, tagger.likely_words, tagger.likely_probability, top, rare)
    nodes = None if contents.tree is None else contents.tree.pictures.node[len(known) :]
    return known + suggest(contents, contents.view.descriptors[len(known) :], nodes, top, run, rare)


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


def _shape(tree: Tree | None, pictures: int) -> tuple[np.ndarray, np.ndarray]:
    """Parents, and the node of each picture. A model without a tree has only a root."""
    return (np.array([-1]), np.zeros(pictures, np.int32)) if tree is None else (tree.parent, tree.pictures.node)


def _merge_copies(descriptors: np.ndarray, uses: csr_array) -> tuple[np.ndarray, np.ndarray, csr_array]:
    """The picture behind each example, the example of each picture or -1, and the examples' words.

    A copy that stayed in would give away the words of a picture that is held out.
    """
    keys = [hashlib.blake2b(row.tobytes(), digest_size=12).digest() for row in descriptors]
    first: dict[bytes, int] = {}
    for picture in np.flatnonzero(np.diff(uses.indptr)).tolist():
        first.setdefault(keys[picture], picture)
    index = {key: example for example, key in enumerate(first)}
    example_of = np.array([index.get(key, -1) for key in keys])
    pictures = np.flatnonzero(example_of >= 0)
    shape = len(first), len(keys)
    merged = csr_array((np.ones(len(pictures), np.float32), (example_of[pictures], pictures)), shape=shape) @ uses
    merged.sort_indices()
    return np.array(list(first.values()), np.int32), example_of, indicator(merged.indptr, merged.indices, uses.shape[1])


def _held_out(
    vectors: np.ndarray, examples: np.ndarray, example_of: np.ndarray, nodes: np.ndarray, leverage: np.ndarray, run: Run
) -> Queries:
    """Every picture as a query that cannot see its own words."""
    neighbours, cosines = nearest(vectors[examples], NEIGHBOURS + 1, run.jobs, vectors)
    cosines = np.where(neighbours == example_of[:, None], -np.inf, cosines)
    order = np.argsort(-cosines, axis=1, kind="stable")[:, :NEIGHBOURS]
    neighbours, cosines = np.take_along_axis(neighbours, order, axis=1), np.take_along_axis(cosines, order, axis=1)
    # An example's words helped to choose its node, so it is put where its neighbours would put it.
    nodes = nodes.copy()
    tagged = np.flatnonzero(example_of >= 0)
    example_nodes = nodes[examples]
    for block in blocks(len(tagged), 4096):
        rows = tagged[block]
        nodes[rows] = node_by_vote(example_nodes[neighbours[rows]], cosines[rows])
    return Queries(vectors, neighbours, cosines, nodes, example_of, np.where(example_of >= 0, leverage[example_of], 0))


def _learn_blend(sources: Sources, queries: Queries, run: Run) -> np.ndarray:
    def lesson(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        likely, _, truth = sources.evidence_for(queries[rows], CANDIDATES)
        known = likely.count > 0
        return blend.terms(likely)[known], truth[known]

    inputs, truth = zip(*in_order(lesson, blocks(len(queries.nodes), _BLOCK), run.jobs), strict=True)
    return blend.learn_weights(np.concatenate(inputs), np.concatenate(truth))


def _judge(
    sources: Sources, queries: Queries, weights: np.ndarray, curve: np.ndarray, candidates: int, run: Run
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each query's likeliest words and their probabilities, best first, and the probabilities of all own words."""

    def judge(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        block = queries[rows]
        likely, own, _ = sources.evidence_for(block, candidates)
        chances = blend.probability(likely, weights) * coverage(curve, block.cosines[:, :1]) * (likely.count > 0)
        order = np.argsort(-chances, axis=1, kind="stable")
        return (
            np.take_along_axis(likely.word, order, axis=1).astype(np.int32),
            np.take_along_axis(chances, order, axis=1).astype(np.float32),
            blend.probability(own, weights),
        )

    with serial_blas():
        words, chances, own = zip(*in_order(judge, blocks(len(queries.nodes), _BLOCK), run.jobs), strict=True)
    return np.concatenate(words), np.concatenate(chances), np.concatenate(own)
