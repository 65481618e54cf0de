"""A model's pictures, nodes and attributes as tables, and its whole tree as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pictree._exports.names import NAME_COLUMNS, mark, name_cells, padded
from pictree._exports.table import Table
from pictree._model.parts import attributes_of, tree_of

if TYPE_CHECKING:
    from pictree._model.contents import Contents, Name
    from pictree._tree.record import Placement, Tree

JSON_VERSION = 1
_WORDS = 5  # shown for each node or attribute


def placement_table(tree: Tree, files: Sequence[str], placement: Placement, names: Sequence[Name | None] = ()) -> Table:
    """One row per picture. `names` are the nodes'; a row shows that of the node where the picture ends."""
    paths = node_paths(tree)
    named = [name_cells(name) for name in padded(names, len(paths))]
    fields = placement.node.tolist(), _rounded(placement.probability), _rounded(placement.typicality)
    rows = [
        (file, paths[node], probability, node, *named[node], typicality, outlier)
        for file, node, probability, typicality, outlier in zip(files, *fields, placement.outlier.tolist(), strict=True)
    ]
    return Table(("file", "path", "probability", "node", *NAME_COLUMNS, "typicality", "outlier"), rows)


def pictures_table(contents: Contents) -> Table:
    tree = tree_of(contents)
    return placement_table(tree, contents.pictures.files, tree.pictures, contents.node_names)


def nodes_table(contents: Contents) -> Table:
    """One row per node, by id. `size` counts the pictures at the node or below it."""
    from pictree._words.names import node_words

    tree = tree_of(contents)
    sizes = np.bincount(tree.pictures.node, minlength=len(tree.parent))
    for node in range(len(sizes) - 1, 0, -1):
        sizes[tree.parent[node]] += sizes[node]
    own = contents.pictures.words
    words = node_words(tree, own, _WORDS) if any(own) else [[] for _ in sizes]
    names, paths, depths = padded(contents.node_names, len(sizes)), node_paths(tree), tree.depths().tolist()
    rows = [
        (node, parent if node else None, depths[node], size, *name_cells(names[node]), paths[node], words[node])
        for node, (parent, size) in enumerate(zip(tree.parent.tolist(), sizes.tolist(), strict=True))
    ]
    return Table(("node", "parent", "depth", "size", *NAME_COLUMNS, "path", "words"), rows)


def attributes_table(contents: Contents) -> Table:
    return strengths_table(contents, contents.pictures.files, attributes_of(contents).strengths)


def strengths_table(contents: Contents, files: Sequence[str], strengths: np.ndarray) -> Table:
    """`file`, then one column for each attribute, headed by its id and name. A strength is 0 only where absent."""
    names = padded(contents.attribute_names, strengths.shape[1])
    header = [f"attribute {k}: {name.text}{mark(name)}" if name else f"attribute {k}" for k, name in enumerate(names)]
    rows = [
        (file, *(float(f"{value:.5g}") if value else 0.0 for value in row.tolist()))
        for file, row in zip(files, strengths, strict=True)
    ]
    return Table(("file", *header), rows)


def attribute_list_table(contents: Contents) -> Table:
    """One row per attribute: the share of pictures that have it, its name, its words, its strongest pictures."""
    from pictree._attributes.describe import shares, strongest, tied_words

    attributes, files = attributes_of(contents), contents.pictures.files
    names = padded(contents.attribute_names, len(attributes.components))
    words = tied_words(attributes, contents.pictures.words, _WORDS)
    rows = []
    for k, share in enumerate(_rounded(shares(attributes))):
        ends = ([files[picture] for picture in strongest(attributes, k, sign, 3)] for sign in (1, -1))
        rows.append((k, share, *name_cells(names[k]), words[k], *ends))
    return Table(("attribute", "share", *NAME_COLUMNS, "words", "positive", "negative"), rows)


def tree_json(contents: Contents) -> dict[str, Any]:
    """Everything in one value: nodes nested from the root, pictures with their words, and attributes."""
    nodes = nodes_table(contents).records()
    for node in nodes:
        node.update(files=[], children=[])
        if node["parent"] is not None:
            nodes[node["parent"]]["children"].append(node)
    pictures = pictures_table(contents).records()
    for picture, words in zip(pictures, contents.pictures.words, strict=True):
        picture["words"] = list(words)
        nodes[picture["node"]]["files"].append(picture["file"])
    return {
        "version": JSON_VERSION,
        "tree": nodes[0],
        "pictures": pictures,
        "attributes": attribute_list_table(contents).records() if contents.attributes else [],
        "skipped": [{"file": file, "reason": reason} for file, reason in contents.pictures.skipped],
    }


def node_paths(tree: Tree) -> list[str]:
    return ["/".join(map(str, tree.path(node))) for node in range(len(tree.parent))]


def _rounded(fractions: np.ndarray) -> list[float]:
    rounded: list[float] = fractions.astype(np.float64).round(4).tolist()
    return rounded
