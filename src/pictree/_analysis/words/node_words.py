"""The words that set each node apart, for listing beside its name."""

from collections.abc import Sequence

import numpy as np

from pictree._analysis.lexicon import count_by_node, index_words
from pictree._analysis.words.fillers import is_filler
from pictree._records.tree import Tree

_FILLER = 0.3  # its worth


def node_words(tree: Tree, words: Sequence[Sequence[str]], top: int) -> list[list[str]]:
    """For each node up to `top` words: those that set it apart from its siblings first, then its commonest.

    A word that a single picture has says nothing of a node with more.
    """
    vocabulary, uses = index_words(words)
    counts, sizes = count_by_node(tree.parent, tree.pictures.node, uses)
    counts.sort_indices()
    overall, pictures = uses.sum(axis=0), tree.shape.sizes()
    worth = np.array([_FILLER if is_filler(word) else 1.0 for word in vocabulary])

    def row(node: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(counts.indptr[node], counts.indptr[node + 1])
        return counts.indices[span], counts.data[span]

    ranked = []
    for node, parent in enumerate(tree.parent.tolist()):
        ids, inside = row(node)
        shared = inside >= min(2, pictures[node])
        ids, inside = ids[shared], inside[shared]
        share = inside / max(sizes[node], 1)
        score = np.zeros(len(ids))
        if parent >= 0 and sizes[parent] > sizes[node]:
            parent_ids, around = row(parent)
            outside = (around[np.searchsorted(parent_ids, ids)] - inside) / (sizes[parent] - sizes[node])
            # A gap within a standard error of nothing sets nothing apart.
            pooled = (inside + outside * (sizes[parent] - sizes[node])) / sizes[parent]
            error = np.sqrt(pooled * (1 - pooled) * (1 / max(sizes[node], 1) + 1 / (sizes[parent] - sizes[node])))
            score = np.where(share - outside > error, share - outside, 0) * np.sqrt(share) * worth[ids]
        used = np.where(score > 0, overall[ids], 0)  # of two equally telling words, the rarer says more
        best = np.lexsort((ids, used, -share, -score))[:top]
        ranked.append([vocabulary[word] for word in ids[best]])
    return ranked
