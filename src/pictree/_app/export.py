"""The tables that `export` offers."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from pictree._analysis.audit.review import doubtful_tags
from pictree._analysis.tags.tagger import require_tagger
from pictree._app.audit import current_audit
from pictree._app.edit import followers
from pictree._app.regions import own_regions
from pictree._app.tag import keywords_table
from pictree._core.checks import PathLike, as_path, one_of
from pictree._core.run import Run
from pictree._records.contents import Contents, tree_of
from pictree._render.exports.destination import replacing_own
from pictree._render.tables.attributes import attribute_list_table, attributes_table, shortcuts_table
from pictree._render.tables.audit import copies_table
from pictree._render.tables.embeddings import EmbeddingsTable
from pictree._render.tables.history import history_table
from pictree._render.tables.nested import tree_json
from pictree._render.tables.table import Table, json_text
from pictree._render.tables.tree import draws_table, nodes_table, pictures_table


def listing(contents: Contents, what: str, run: Run) -> Table:
    """One of the tables of the whole model, with any dropped pictures still in it."""
    if one_of("The table", what, [*_TABLES, *_OF_WHOLE]) in _OF_WHOLE:
        return _OF_WHOLE[what](contents, run)
    return _TABLES[what](contents.visible(), run)


def nested_tree(contents: Contents) -> str:
    """The tree as nested JSON."""
    tree_of(contents)
    return json_text(tree_json(contents.visible()), indent=1) + "\n"


def write_nested_tree(contents: Contents, file: PathLike, overwrite: bool) -> None:
    text = nested_tree(contents)
    with replacing_own(as_path(file), lambda file: overwrite) as stream:
        stream.write(text.encode())


def shown_table(contents: Contents, node: int, depth: int | None, run: Run) -> Table:
    """The rows behind `show`: the nodes from `node` down `depth` levels, or the attributes where there is no tree."""
    if contents.tree is None and node == 0:
        return attribute_list_table(contents)
    tree = tree_of(contents)
    top, depths = tree.row_of(node), tree.shape.depths()
    shown = tree.shape.below(top) & (depths <= (depths.max() if depth is None else depths[top] + depth))
    table = nodes_table(contents)
    return Table(table.columns, list(compress(table.rows, shown)))


def _outliers(contents: Contents, run: Run) -> Table:
    placement = tree_of(contents).pictures
    table = pictures_table(contents)
    order = np.argsort(placement.typicality, kind="stable")
    return Table(table.columns, [table.rows[picture] for picture in order[placement.outlier[order]]])


def _doubtful_tags(contents: Contents, run: Run) -> Table:
    require_tagger(contents)
    files = contents.pictures.files
    rows = [(files[picture], word, np.float32(chance)) for picture, word, chance in doubtful_tags(contents, run)]
    return Table(("file", "word", "probability"), rows)


def _skipped(contents: Contents, run: Run) -> Table:
    return Table(("file", "reason"), contents.pictures.skipped)


_TABLES: dict[str, Callable[[Contents, Run], Table]] = {
    "pictures": lambda contents, run: pictures_table(contents),
    "nodes": lambda contents, run: nodes_table(contents),
    "attributes": lambda contents, run: attributes_table(contents),
    "attribute-summary": lambda contents, run: attribute_list_table(contents),
    "attribute-probabilities": lambda contents, run: attributes_table(contents, probabilities=True),
    "shortcuts": lambda contents, run: shortcuts_table(contents),
    "draws": lambda contents, run: draws_table(contents),
    "keywords": keywords_table,
    "regions": own_regions,
    "outliers": _outliers,
    "doubtful-tags": _doubtful_tags,
    "skipped": _skipped,
    "embeddings": lambda contents, run: EmbeddingsTable.of(contents.pictures.files, contents.view.descriptors),
}
# These are given the dropped pictures too.
_OF_WHOLE: dict[str, Callable[[Contents, Run], Table]] = {
    "near-copies": lambda contents, run: copies_table(current_audit(contents, run)),
    "dropped": lambda contents, run: Table(("file",), list(zip(compress(contents.pictures.files, ~contents.kept())))),
    "history": lambda contents, run: history_table(contents),
    "followers": lambda contents, run: followers(contents),
}
