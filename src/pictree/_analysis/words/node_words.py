"""The words that set each node apart, for listing beside its name."""

from collections.abc import Sequence

import numpy as np

from pictree._analysis.lexicon import index_words
from pictree._analysis.membership import membership
from pictree._analysis.words.fillers import is_filler
from pictree._records.tree import Tree

_FILLER = 0.3  # its worth


def node_words(tree: Tree, words: Sequence[Sequence[str]], top: int) -> list[list[str]]:
    """For each node up to `top` words: those that set it apart from its siblings first, then its commonest.

    A word that a single picture has says nothing of a node with more.
    """
    (vocabulary, uses), members = index_words(words), membership(tree.shape)
    counts, worded = members @ uses, members @ (np.diff(uses.indptr) > 0)
    shared = (counts * (counts >= 2) + counts * (members.sum(axis=1) == 1)[:, None]).tocoo()
    node, word, inside = shared.row, shared.col, shared.data
    parent = tree.parent.clip(0)[node]
    size, around, others = worded[node], counts[parent, word] if len(node) else inside, worded[parent] - worded[node]
    share, pooled = inside / size, around / worded[parent]
    gap = (share - (around - inside) / np.maximum(others, 1)) * (others > 0)
    # A gap within a standard error of nothing sets nothing apart.
    gap *= gap > np.sqrt(pooled * (1 - pooled) * (1 / size + 1 / np.maximum(others, 1)))
    score = gap * np.sqrt(share) * np.where(list(map(is_filler, vocabulary)), _FILLER, 1)[word]
    used = uses.sum(axis=0)[word] * (score > 0)  # of two equally telling words, the rarer says more
    order = np.lexsort((word, used, -share, -score, node))
    ranked = np.split(word[order], np.searchsorted(node[order], np.arange(1, len(worded))))
    return [[vocabulary[best] for best in own[:top]] for own in ranked]
