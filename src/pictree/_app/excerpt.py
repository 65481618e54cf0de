"""Words and names for pictures that have been added, in a time that does not follow the model's size.

New nodes are named as in any model, but in an excerpt: the new pictures, their neighbours and a sample of the rest.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np

from pictree._analysis.tags.tagger import fit_tagger, with_last_pictures
from pictree._analysis.words.embedding import Embedder
from pictree._analysis.words.names import with_names
from pictree._analysis.words.seeing import semantics_of, unseen_rows, with_seen
from pictree._app.label import with_labels
from pictree._app.plan import seed_of, with_words_learned
from pictree._app.refresh import is_small_change
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.space import spread_rows
from pictree._records import axes
from pictree._records.contents import Contents, tree_of

_SAMPLE = 700  # pictures


def with_additions_learned(earlier: Contents, grown: Contents, run: Run) -> Contents:
    """`grown` is `earlier` with more pictures and nodes at its end, for which `extended` has left blanks."""
    before, count = len(earlier.pictures), len(grown.pictures)
    is_first_time = earlier.tagger is None and any(grown.pictures.words)
    if earlier.tree is None or is_first_time or not is_small_change(earlier, grown):
        return with_words_learned(grown, seed_of(grown), run)

    new, old_nodes, tree = np.arange(before, count), len(earlier.tree.parent), tree_of(grown)
    grown = _with_new_seen(grown, new, run)
    grown = replace(grown, tagger=grown.tagger and with_last_pictures(grown.tagger, grown, len(new), run))
    if opened := len(tree.parent) - old_nodes:
        rows = np.unique(np.concatenate([new, tree.neighbours[new].clip(0), spread_rows(before, _SAMPLE)], axis=None))
        excerpt = replace(grown, attributes=None, attribute_view=None).take(rows)
        names = with_names(_cut_to_last(excerpt, len(new), old_nodes)).node_names
        grown = replace(grown, node_names=grown.node_names[:old_nodes] + names[-opened:])
    return with_labels(grown)


def with_tagger_caught_up(contents: Contents, run: Run) -> Contents:
    """`contents` with a tagger that has learned from the pictures that were only appended to it."""
    if contents.tagger is None or not contents.tagger.appended:
        return contents
    tagger = fit_tagger(contents.view.descriptors, contents.kept_words(), seed_of(contents), run)
    return replace(contents, tagger=tagger)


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
