"""The tables that `export` offers."""

from collections.abc import Callable

import numpy as np

from pictree._exports import tables
from pictree._exports.table import Table
from pictree._model.checks import one_of
from pictree._model.contents import Contents
from pictree._model.parts import check_node, tree_of
from pictree._run import Run


def listing(contents: Contents, what: str, run: Run) -> Table:
    return _TABLES[one_of("The table", what, list(_TABLES))](contents, run)


def shown_table(contents: Contents, node: int, depth: int | None, run: Run) -> Table:
    """The rows behind `show`: the nodes from `node` down `depth` levels, or the attributes where there is no tree."""
    if contents.tree is None and node == 0:
        return tables.attribute_list_table(contents)
    tree = tree_of(contents)
    check_node(contents, node)
    start = tree.path(node)
    paths = map(tree.path, range(len(tree.parent)))
    shown = [path[: len(start)] == start and (depth is None or len(path) <= len(start) + depth) for path in paths]
    table = tables.nodes_table(contents)
    return Table(table.columns, [row for row in table.rows if shown[row[0]]])


def _outliers(contents: Contents, run: Run) -> Table:
    placement = tree_of(contents).pictures
    table = tables.pictures_table(contents)
    order = np.argsort(placement.typicality, kind="stable")
    return Table(table.columns, [table.rows[picture] for picture in order[placement.outlier[order]]])


def _near_copies(contents: Contents, run: Run) -> Table:
    from pictree._words.review import near_copies

    pictures = contents.pictures
    rows = [
        (pictures.files[picture], group, *pictures.sizes[picture].tolist())
        for group, members in enumerate(near_copies(contents))
        for picture in members
    ]
    return Table(("file", "group", "width", "height"), rows)


def _doubtful_tags(contents: Contents, run: Run) -> Table:
    from pictree._words.review import doubtful_tags
    from pictree._words.tagger import require_tagger

    require_tagger(contents)
    files = contents.pictures.files
    rows = [(files[picture], word, np.float32(chance)) for picture, word, chance in doubtful_tags(contents, run)]
    return Table(("file", "word", "probability"), rows)


def _skipped(contents: Contents, run: Run) -> Table:
    return Table(("file", "reason"), contents.pictures.skipped)


_TABLES: dict[str, Callable[[Contents, Run], Table]] = {
    "pictures": lambda contents, run: tables.pictures_table(contents),
    "nodes": lambda contents, run: tables.nodes_table(contents),
    "attributes": lambda contents, run: tables.attributes_table(contents),
    "attribute-summary": lambda contents, run: tables.attribute_list_table(contents),
    "outliers": _outliers,
    "near-copies": _near_copies,
    "doubtful-tags": _doubtful_tags,
    "skipped": _skipped,
}
