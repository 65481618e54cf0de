"""Keeping a model's `Semantics`: pictures are seen by the network, or estimated until they are, and then scored."""

from dataclasses import replace
from typing import Any

import numpy as np

from pictree._analysis.ridge import EXACT_ROWS, fit_ridge, similarities
from pictree._analysis.words.best_terms import choose_keywords
from pictree._analysis.words.embedding import Embedder
from pictree._analysis.words.score import matches_of, term_scores
from pictree._analysis.words.terms import terms_of
from pictree._analysis.words.vocabulary import built_in
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.space import Space, spread_rows, unit_rows
from pictree._core.threads import blocks, by_rows, in_order, serial_blas
from pictree._records.blobs import Blobs
from pictree._records.contents import Contents
from pictree._records.pictures import Pictures
from pictree._records.semantics import Semantics, Vocabulary, as_bytes, blank_rows

_FIRST = 128, 2048  # the fewest and the most pictures that are seen before the first report
_PER_ROOT = 5  # and between those, times the square root of their number
_PENALTY = 0.05


def semantics_of(contents: Contents, jobs: int = 1) -> Semantics:
    """With every picture scored. One that is new to it is estimated from its descriptor, so no network runs."""
    if (semantics := contents.semantics) is None:
        raise PictreeError("The naming network has not seen this model's pictures. Run `pictree name MODEL` first.")
    blank = np.flatnonzero(semantics.scale == 0)
    if len(unknown := blank[~semantics.seen[blank]]):
        estimates = _estimates(semantics, contents.view.descriptors, unknown, jobs)
        semantics = _with_rows(semantics, unknown, vectors=estimates)
    return _scored(semantics, blank, jobs) if len(blank) else semantics


def with_seen(semantics: Semantics, seen: dict[int, np.ndarray]) -> Semantics:
    """With the network's vectors of some rows, which are left to be scored."""
    rows, vectors = np.array(list(seen)), list(seen.values())
    if len(vectors[0]) != semantics.vectors.shape[1]:
        raise PictreeError("These weights are not the ones that named this model. Run `pictree name MODEL` again.")
    stored = by_rows(lambda block: as_bytes(np.array(vectors[block])), len(rows), 4096, 1)
    return _with_rows(semantics, rows, vectors=stored, seen=True, scale=0)


def see_new(semantics: Semantics, pictures: Pictures, run: Run) -> Semantics:
    """Those of `pictures`, which are not the model's, with the model's network and terms."""
    rows = np.arange(len(pictures))
    blank = replace(semantics, **blank_rows(len(rows), semantics.vectors.shape[1]))
    return _scored(with_seen(blank, dict(Embedder(semantics.weights, run).pictures(pictures, rows))), rows, run.jobs)


def first_look(
    contents: Contents, vocabulary: Vocabulary | None, exact: bool, weights: str | None, over_words: bool, run: Run
) -> Semantics:
    """Has seen pictures from all over the tree, and those that it had before; or with `exact` all, afresh.

    The vocabulary is by default the built-in one.
    """
    rows, earlier = _seeable(contents), contents.semantics
    if not len(rows):
        raise PictreeError(
            "This model was fitted on vectors alone, so there are no pictures to name. "
            "Fit it again with both IMAGES and --embeddings."
        )
    if not exact:
        paths = contents.tree.shape.paths()[contents.tree.pictures.node[rows]] if contents.tree else rows[:, None]
        count = int(np.clip(_PER_ROOT * np.sqrt(len(rows)), *_FIRST))
        rows = rows[np.lexsort(paths.T[::-1])][spread_rows(len(rows), count)]
    embedder, general = Embedder(weights, run), built_in()
    is_published = weights is None or embedder.is_published()
    background = None if is_published else embedder.texts(general.terms)
    term_vectors = background if vocabulary is None else embedder.terms(vocabulary.terms, is_published)
    seen = dict(embedder.pictures(contents.pictures, rows))
    blank = blank_rows(len(contents.pictures), len(seen[rows[0]]))
    if earlier and not exact and (earlier.weights, earlier.vectors.shape) == (weights, blank["vectors"].shape):
        blank |= {"vectors": earlier.vectors, "seen": earlier.seen}
    return with_seen(Semantics(weights, vocabulary or general, term_vectors, background, over_words, **blank), seen)


def unseen_rows(contents: Contents) -> np.ndarray:
    """The pictures that are still to be seen. A model that has not been named has none."""
    if contents.semantics is None:
        return np.zeros(0, np.int64)
    rows = _seeable(contents)
    return rows[~contents.semantics.seen[rows]]


def seen_note(contents: Contents) -> str:
    """A sentence for any answer that rests on estimates, or else nothing."""
    if not (left := len(unseen_rows(contents))):
        return ""
    count = int(contents.kept().sum())
    return (
        f"The naming network has seen {count - left:,} of the {count:,} pictures, and estimates miss much in the rest. "
        "`pictree sync MODEL` looks at those."
    )


def _seeable(contents: Contents) -> np.ndarray:
    """The pictures that the network could look at: neither dropped, nor a vector alone."""
    return np.flatnonzero((np.diff(contents.pictures.thumbnails.offsets) > 0) & contents.kept())


def _estimates(semantics: Semantics, descriptors: np.ndarray, rows: np.ndarray, jobs: int) -> np.ndarray:
    """By regression on the descriptors of the pictures that have been seen. They know the subject and little else."""
    known = np.flatnonzero(semantics.seen if semantics.seen.any() else semantics.scale)
    known = known[spread_rows(len(known), EXACT_ROWS)]
    if not len(known):
        return semantics.vectors[rows]
    space, vectors = Space.learn(descriptors), unit_rows(semantics.vectors[known].astype(np.float32))
    inputs, mean = space.embed(descriptors[known]), vectors.mean(axis=0)
    coefficients = fit_ridge(inputs, vectors - mean, _PENALTY, np.random.default_rng(0)).coefficients

    def estimate(block: slice) -> np.ndarray:
        return as_bytes(similarities(space.embed(descriptors[rows[block]]), inputs) @ coefficients + mean)

    return by_rows(estimate, len(rows), 2048, jobs)


def _scored(semantics: Semantics, rows: np.ndarray, jobs: int) -> Semantics:
    terms = terms_of(semantics)

    def judge(block: slice) -> tuple[Any, ...]:
        scores, scale, bar = term_scores(terms, semantics.vectors[rows[block]].astype(np.float32))
        return matches_of(terms, scores), scale, bar, *choose_keywords(terms, scores)

    with serial_blas():
        matches, *columns = zip(*in_order(judge, blocks(len(rows), 128), jobs), strict=True)
    order = np.arange(len(semantics.seen))
    order[rows] = len(order) + np.arange(len(rows))
    joined = semantics.matches.join(Blobs.of([own for block in matches for own in block])).take(order)
    fields = zip(("scale", "bar", "keywords", "keyword_probability"), map(np.concatenate, columns), strict=True)
    return replace(_with_rows(semantics, rows, **dict(fields)), matches=joined)


def _with_rows(semantics: Semantics, rows: np.ndarray, **values: Any) -> Semantics:
    changed = {name: getattr(semantics, name).copy() for name in values}
    for name, array in changed.items():
        array[rows] = values[name]
    return replace(semantics, **changed)
