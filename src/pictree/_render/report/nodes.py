"""What the page knows of the tree: its nodes, where each picture ends, and the atoms that set a node apart."""

from typing import Any

import numpy as np

from pictree._analysis.words.node_words import node_words
from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._records.tree import STABLE
from pictree._render import summary
from pictree._render.drawing import draw_atom
from pictree._render.report.names import named
from pictree._render.report.packing import image_url

WORDS = 8  # shown for a node or an attribute
_MOST_CROPS = 40_000  # beyond which the smallest nodes show fewer atoms
_MOST_NEIGHBOURS = 4_000_000  # in all, as they do not compress


def node_list(contents: Contents) -> list[dict[str, Any]]:
    """All that an edit can change about each node. Here `parent` is an id too."""
    tree = contents.tree
    if tree is None:
        return [{"id": 0, "parent": -1, **named("All pictures", None), "subject": False, "stability": None}]
    ids = tree.ids.tolist()
    subject, stability = tree.is_subject.tolist(), tree.stability.astype(float).round(2)
    return [
        {
            "id": ids[row],
            "parent": ids[parent] if row else -1,
            **named(summary.node_label(contents, row), summary.node_name(contents, row)),
            "subject": subject[row],
            "stability": stable,
        }
        for row, (parent, stable) in enumerate(zip(tree.parent.tolist(), stability.tolist(), strict=True))
    ]


def placement(contents: Contents) -> dict[str, np.ndarray]:
    """The id of the node where each picture ends, and its probabilities in thousandths."""
    tree, nothing = contents.tree, np.zeros(len(contents.pictures))
    of_subject = tree.pictures.subject_probability if tree else nothing
    return {
        "nodeId": (tree.ids[tree.pictures.node] if tree else nothing).astype(np.int32),
        "probability": np.rint(1000 * (tree.pictures.probability if tree else nothing)).astype(np.uint16),
        "subjectProbability": np.rint(1000 * of_subject).astype(np.uint16),
        "outlier": (tree.pictures.outlier if tree else nothing).astype(np.uint8),
    }


def tree_payload(contents: Contents, run: Run) -> dict[str, Any]:
    tree, words = contents.tree, contents.pictures.words
    return {
        "hasTree": tree is not None,
        "nodes": node_list(contents),
        "leastStable": STABLE,
        "perNode": {"words": node_words(tree, words, WORDS)} if tree and any(words) else {},
        "neighbours": np.array(tree.neighbours[:, : _MOST_NEIGHBOURS // len(words)] if tree else [], np.int32),
        **placement(contents),
    }


def atom_payload(contents: Contents, run: Run) -> dict[str, Any]:
    tree, view = contents.tree, contents.view
    if tree is None or not len(contents.pictures.thumbnails.data):
        return {}
    shown = max(1, _MOST_CROPS // max(1, len(tree.parent) * tree.dictionary.examples.shape[2]))
    atoms = [summary.node_atoms(contents, node, shown) for node in range(len(tree.parent))]
    used = sorted({atom.atom for row in atoms for atom in row})
    return {
        "perNode": {"atoms": [list(map(_atom, row)) for row in atoms]},
        "drawings": {
            atom: image_url(draw_atom(view.settings, view.projection, tree.dictionary.atoms[atom])) for atom in used
        },
    }


def _atom(atom: summary.NodeAtom) -> dict[str, Any]:
    crops = [[c.picture, *(round(1000 * edge) for edge in (c.left, c.top, c.width, c.height))] for c in atom.crops]
    return {"atom": atom.atom, "usage": round(atom.usage, 3), "crops": crops}
