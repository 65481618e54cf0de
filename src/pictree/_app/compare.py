"""`compare`: how a batch of pictures differs from the model's. The model is unchanged."""

from typing import Any

import numpy as np

from pictree._analysis.attributes.score import score
from pictree._analysis.slices.novel import novel_groups
from pictree._analysis.slices.search import unusual_slices
from pictree._app.sources import Source, seen_through
from pictree._core.checks import PathLike, counted
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._records.contents import Contents
from pictree._records.shape import Shape
from pictree._render.summary import node_label
from pictree._render.tables.slices import EXAMPLES, slice_cells
from pictree._render.tables.table import Table
from pictree._subjects.place import place

_COLUMNS = ("kind", "id", "name", "pictures", "share", "share_in_model", "examples", "change")
_LEAST_ODDS = 1.75  # by which a share must have changed


def compare(contents: Contents, source: Source, weights: PathLike | None, run: Run) -> Table:
    """What is new, and then what has grown or shrunk among the rest of the batch, the plainest first."""
    extracted, tree, own = seen_through(contents.view, source, weights, run), contents.tree, len(contents.pictures)
    files, count = contents.pictures.files + [picture.file for picture in extracted.found], len(extracted.found)
    strengths, placed = _strengths(contents, extracted, run), None
    typicality = np.zeros(len(files))
    if tree:
        placed = place(tree, contents.view.descriptors, extracted.descriptors, run)
        typicality = np.concatenate([tree.pictures.typicality, placed.typicality])

    rows: list[tuple[Any, ...]] = []
    is_old = np.ones(len(files), bool)
    for number, group in enumerate(novel_groups(contents.view.descriptors, extracted.descriptors, run.jobs), 1):
        is_old[own + group] = False
        name = f"new group {number}"
        if tree and placed:
            subject = int(np.bincount(tree.subjects()[placed.node[group]]).argmax())
            name += f", nearest to {node_label(contents, subject)}"
        examples = [files[own + row] for row in group[:EXAMPLES]]
        rows.append(("new", number, name, len(group), round(len(group) / count, 4), 0.0, examples, "new"))

    old = np.flatnonzero(is_old)
    shape = Shape(tree.parent, np.append(tree.pictures.node, placed.node)[old]) if tree and placed else None
    for where in unusual_slices(shape, strengths[old], old >= own, _LEAST_ODDS, either_way=True):
        members = old[where.members]
        plainness = typicality[members] if where.kind == "node" else np.abs(strengths[members, where.row])
        members = members[np.argsort(-plainness, kind="stable")]
        in_batch, in_model = members[members >= own], members[members < own]
        shares = round(len(in_batch) / count, 4), round(len(in_model) / own, 4)
        if (shares[0] > shares[1]) == where.more:  # or else it has grown only among what is not new
            examples = [files[row] for row in (in_batch if where.more else in_model)[:EXAMPLES]]
            change = "grown" if where.more else "shrunk"
            rows.append((*slice_cells(contents, where), len(in_batch), *shares, examples, change))
    if not rows:
        run.progress.say(f"These {counted(count, 'picture')} differ from the model's no more than chance explains.")
    return Table(_COLUMNS, rows)


def _strengths(contents: Contents, batch: Extracted, run: Run) -> np.ndarray:
    """Of the model's pictures and then the batch's. Attributes that have features of their own are left out."""
    if contents.attributes is None or contents.attribute_view is not None:
        return np.zeros((len(contents.pictures) + len(batch.found), 0))
    scores = score(contents.attributes, batch.descriptors, batch.patches, run.jobs)
    return np.concatenate([contents.attributes.strengths, scores.strengths])
