"""Words and names for pictures that have been added, in a time that does not follow the model's size.

They are worked out as in any model, but in an excerpt: the new pictures, their neighbours and samples of the rest.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from pictree._analysis.tags.tagger import fit_tagger
from pictree._analysis.words.embedding import Embedder
from pictree._analysis.words.seeing import semantics_of, unseen_rows, with_seen
from pictree._app.label import with_labels
from pictree._app.plan import seed_of, with_words_learned
from pictree._app.refresh import is_small_change
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.space import spread_rows
from pictree._core.text import fold
from pictree._records import axes
from pictree._records.contents import Contents, tree_of
from pictree._records.tagger import Tagger

_SAMPLE = 700  # of all pictures, and of those with words


def with_additions_learned(earlier: Contents, grown: Contents, run: Run) -> Contents:
    """`grown` is `earlier` with more pictures and nodes at its end, for which `extended` has left blanks."""
    before, count = len(earlier.pictures), len(grown.pictures)
    is_first_time = earlier.tagger is None and any(grown.pictures.words)
    if earlier.tree is None or is_first_time or not is_small_change(earlier, grown):
        return with_words_learned(grown, seed_of(grown), run)

    new, old_nodes = np.arange(before, count), len(earlier.tree.parent)
    grown = _with_new_seen(grown, new, run)
    rows = _rows_around(grown, new)
    excerpt = replace(grown, attributes=None, attribute_view=None, tagger=None).take(rows)
    excerpt = with_words_learned(_cut_to_last(excerpt, len(new), old_nodes), seed_of(grown), run)

    opened = len(tree_of(grown).parent) - old_nodes
    names = grown.node_names[:old_nodes] + excerpt.node_names[len(excerpt.node_names) - opened :]
    tagger = _longer_tagger(grown.tagger, excerpt.tagger, len(new)) if grown.tagger and excerpt.tagger else grown.tagger
    return with_labels(replace(grown, tagger=tagger, node_names=names))


def with_tagger_caught_up(contents: Contents, run: Run) -> Contents:
    """`contents` with a tagger that has learned from the pictures that were only appended to it."""
    if contents.tagger is None or not contents.tagger.appended:
        return contents
    tagger = fit_tagger(contents.view.descriptors, contents.kept_words(), contents.tree, seed_of(contents), run)
    return replace(contents, tagger=tagger)


def _rows_around(contents: Contents, new: np.ndarray) -> np.ndarray:
    """Increasing, so that the `new` ones are the last."""
    kinds = [np.arange(new[0]), *([contents.tagger.examples] if contents.tagger else [])]
    parts = [new, tree_of(contents).neighbours[new], *(kind[spread_rows(len(kind), _SAMPLE)] for kind in kinds)]
    rows = np.unique(np.concatenate(parts, axis=None))
    return rows[rows >= 0]


def _cut_to_last(contents: Contents, count: int, old_nodes: int) -> Contents:
    """With only the nodes on the paths of the last `count` pictures, and the siblings of new nodes.

    The old nodes' names pass for the user's own, so that they stay and no new sibling takes one.
    """
    tree = tree_of(contents)
    kept = np.isin(np.arange(len(tree.parent)), tree.shape.paths()[tree.pictures.node[-count:]])
    kept |= np.isin(tree.parent, tree.parent[old_nodes:])
    tree = replace(tree, pictures=replace(tree.pictures, node=tree.shape.lowest(kept)[tree.pictures.node]))
    names = [name and replace(name, source="user") for name in compress(contents.node_names, kept)]
    return replace(contents, tree=axes.take(tree, axes.NODES, np.flatnonzero(kept), len(kept)), node_names=names)


def _with_new_seen(contents: Contents, new: np.ndarray, run: Run) -> Contents:
    """A few are seen at once, which spares naming the whole model again. Any others are estimated, to be seen later."""
    if (semantics := contents.semantics) is None:
        return contents
    if 0 < len(rows := np.intersect1d(new, unseen_rows(contents))) <= _SAMPLE:
        with suppress(PictreeError):  # the later look says what is wrong
            semantics = with_seen(semantics, dict(Embedder(semantics.weights, run).pictures(contents.pictures, rows)))
    return replace(contents, semantics=semantics_of(replace(contents, semantics=semantics), run.jobs))


def _longer_tagger(own: Tagger, excerpt: Tagger, count: int) -> Tagger:
    """`own` with the last `count` pictures of `excerpt` in place of its blanks. Those with words vote at once."""
    before, start = len(own.likely_words) - count, len(excerpt.likely_words) - count
    added = np.flatnonzero(excerpt.examples >= start)
    uses = csr_array((excerpt.use_probability, excerpt.word_ids, excerpt.word_offsets))[added]
    index, vocabulary = {fold(word): number for number, word in enumerate(own.vocabulary)}, list(own.vocabulary)
    for word in (excerpt.vocabulary[number] for number in np.unique(uses.indices)):
        if index.setdefault(fold(word), len(vocabulary)) == len(vocabulary):
            vocabulary.append(word)
    numbers = np.array([index.get(fold(word), -1) for word in excerpt.vocabulary], np.int32)
    uses = csr_array((uses.data, numbers[uses.indices], uses.indptr), (len(added), len(vocabulary)))
    uses.sort_indices()

    words, chances = own.likely_words.copy(), own.likely_probability.copy()
    likely = numbers[excerpt.likely_words[start:, : words.shape[1]]]
    words[before:, : likely.shape[1]] = np.maximum(likely, 0)
    chances[before:, : likely.shape[1]] = excerpt.likely_probability[start:, : words.shape[1]] * (likely >= 0)
    return replace(
        own,
        vocabulary=vocabulary,
        examples=np.append(own.examples, excerpt.examples[added] + (before - start)),
        word_offsets=np.append(own.word_offsets, own.word_offsets[-1] + uses.indptr[1:]),
        word_ids=np.append(own.word_ids, uses.indices),
        use_probability=np.append(own.use_probability, uses.data),
        likely_words=words,
        likely_probability=chances,
        appended=own.appended + count,
    )
