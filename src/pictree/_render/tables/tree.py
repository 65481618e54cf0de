"""A model's pictures, nodes and attributes as tables, and its whole tree as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pictree._analysis.words.node_words import node_words
from pictree._records.columns import Column
from pictree._records.contents import Contents, tree_of
from pictree._records.names import Name
from pictree._records.tree import Placement, Tree
from pictree._render.names import NAME_COLUMNS, mark, name_cells, padded
from pictree._render.tables.table import Table

_WORDS = 5  # shown for each node or attribute
_FIRST_FACTS = ("label", "label_probability", "split", "taken", "latitude", "longitude")


def placement_table(
    tree: Tree,
    files: Sequence[str],
    placement: Placement,
    names: Sequence[Name | None] = (),
    facts: Mapping[str, Column] | None = None,
) -> Table:
    """One row for each picture. `name` is that of the node where it ends, and `facts` are further columns."""
    paths, nodes, names = node_paths(tree), placement.node.tolist(), padded(names, len(tree.ids))
    named = [name_cells(name) for name in names]
    columns: dict[str, Sequence[Any]] = {
        "file": files,
        "path": [paths[node] for node in nodes],
        "probability": _rounded(placement.probability),
        "node": tree.ids[nodes].tolist(),
        **{column: [named[node][cell] for node in nodes] for cell, column in enumerate(NAME_COLUMNS)},
        "typicality": _rounded(placement.typicality),
        "outlier": placement.outlier.tolist(),
    }
    subjects = tree.subjects()[placement.node].tolist()
    columns["subject"] = tree.ids[subjects].tolist()
    columns["subject_probability"] = _rounded(placement.subject_probability)
    columns["subject_name"] = [name.text + mark(name) if (name := names[subject]) else "" for subject in subjects]
    facts = facts or {}
    for column in dict.fromkeys([*_FIRST_FACTS, *facts]):
        if column in facts and (column == "label" or facts[column].known.any()):
            columns.setdefault(column, facts[column].cells())
    return Table.of_columns(columns)


def pictures_table(contents: Contents) -> Table:
    tree, pictures = tree_of(contents), contents.pictures
    return placement_table(tree, pictures.files, tree.pictures, contents.node_names, pictures.columns)


def nodes_table(contents: Contents) -> Table:
    """One row for each node, parents first. `size` counts the pictures at the node or below it."""
    tree, words = tree_of(contents), contents.pictures.words
    named = [name_cells(name) for name in padded(contents.node_names, len(tree.ids))]
    columns: dict[str, Sequence[Any]] = {
        "node": tree.ids.tolist(),
        "parent": [None, *tree.ids[tree.parent[1:]].tolist()],
        "depth": tree.shape.depths().tolist(),
        "size": tree.shape.sizes().tolist(),
        **dict(zip(NAME_COLUMNS, zip(*named, strict=True), strict=True)),
        "path": node_paths(tree),
        "words": node_words(tree, words, _WORDS) if any(words) else [[] for _ in named],
        "is_subject": tree.is_subject.tolist(),
        "stability": _rounded(tree.stability),
    }
    return Table.of_columns(columns)


def node_paths(tree: Tree) -> list[str]:
    return ["/".join(map(str, tree.path(node))) for node in range(len(tree.parent))]


def _rounded(fractions: np.ndarray) -> list[float]:
    rounded: list[float] = fractions.astype(np.float64).round(4).tolist()
    return rounded


def draws_table(contents: Contents) -> Table:
    """The path of each picture in each kept draw, by that draw's own node numbers."""
    draws = tree_of(contents).sampling.kept_draws()
    files, rows = [contents.pictures.files[row] for row in draws.sampled], []
    for chain, draw, shape in draws.shapes():
        paths = ["/".join(map(str, shape.path(node))) for node in range(len(shape.parent))]
        rows += [(chain, draw, file, paths[node]) for file, node in zip(files, shape.leaf.tolist(), strict=True)]
    return Table(("chain", "draw", "file", "path"), rows)
