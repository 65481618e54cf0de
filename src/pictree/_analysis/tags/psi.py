"""Tagging as the tree paper does it: by `psi`, the distribution of words at the node where a picture's path ends."""

import numpy as np
from scipy.special import softmax

from pictree._analysis.lexicon import index_words
from pictree._analysis.tags.tagger import Suggestions
from pictree._core.patches import Patches
from pictree._core.run import Run
from pictree._core.threads import in_order, serial_blas
from pictree._records.contents import Contents, tree_of
from pictree._records.tree import Tree
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.nested.predictive import Predictive, word_weights
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.summary import homes_of


def suggest(contents: Contents, patches: Patches, top: int, run: Run) -> Suggestions:
    """For new pictures, the `psi` of each path, weighed by how well the path explains their projected `patches`."""
    tree, (vocabulary, uses) = tree_of(contents), index_words(contents.pictures.words)
    shape, known = tree.shape, tree.dictionary.levels
    assert known is not None
    levels = np.frombuffer(b"".join(known), np.uint8)
    levels = np.minimum(levels, np.repeat(shape.depths()[shape.leaf], np.diff(known.offsets)))  # edits shorten paths
    usage = (
        np.bincount(homes_of(shape, known.offsets, levels), minlength=len(tree.parent))
        @ tree.dictionary.usage
        / len(levels)
    )
    # Older models lack the weights' variance. Projected patches and atoms both have about unit length.
    variances = _setting(tree, "noise", 1.0), _setting(tree, "weight_variance", 1.0 / usage.sum())
    dictionary = FittedDictionary(tree.dictionary.atoms, usage, *variances)
    predictive = Predictive.of_tree(shape, tree.dictionary.usage, dictionary, known.offsets, levels, uses, _eta(tree))

    def words(picture: int) -> list[tuple[str, float]]:
        paths = softmax(predictive.log_joints(patches.read(picture, picture + 1)))
        return _likeliest(paths @ predictive.psi, vocabulary, top)

    with serial_blas():
        return list(in_order(words, range(len(patches.offsets) - 1), run.jobs))


def suggest_own(contents: Contents, top: int) -> Suggestions:
    """For the model's own pictures, the `psi` of their node as the other pictures there leave it."""
    tree, (vocabulary, uses) = tree_of(contents), index_words(contents.pictures.words)
    end = np.unique(tree.pictures.node, return_inverse=True)[1]
    weights, found = word_weights(end, uses, _eta(tree)), []
    for picture, own in enumerate(np.split(uses.indices, uses.indptr[1:-1])):
        others = weights[end[picture]].copy()
        others[own] -= 1.0
        found.append(_likeliest(others / others.sum(), vocabulary, top))
    return found


def _likeliest(psi: np.ndarray, vocabulary: list[str], top: int) -> list[tuple[str, float]]:
    """Of words that are equally likely, the commoner comes first."""
    return [(vocabulary[word], psi[word]) for word in np.argsort(-psi.astype(np.float32), kind="stable")[:top]]


def _eta(tree: Tree) -> float:
    return _setting(tree, "eta", PublishedSettings.eta)


def _setting(tree: Tree, name: str, otherwise: float) -> float:
    return float(tree.sampling.settings.get(name) or otherwise)
