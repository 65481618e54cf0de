"""A model after changes to its files. Pictures keep their ids, and with them all that the user has said of them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pictree._analysis.editing.rearrange import stability_renewed, without_empty_nodes
from pictree._analysis.identity.changes import Changes
from pictree._analysis.identity.following import (
    homes_of,
    put_back,
    with_folder_labels,
    with_heirs,
    worth_remembering,
)
from pictree._app.excerpt import with_additions_learned
from pictree._app.extend import extended
from pictree._app.plan import seed_of, with_words_learned
from pictree._app.sources import Source
from pictree._core.checks import PathLike
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._records.blobs import Blobs
from pictree._records.contents import Contents
from pictree._records.pictures import Missing, Pictures

Batch = tuple[Source, Pictures, Extracted]


def followed(
    contents: Contents, changes: Changes, batches: Iterable[Batch], weights: PathLike | None, run: Run
) -> Contents:
    """`batches` hold the new pictures and those that are to be placed again. One that they lack stays as it was."""
    homes = np.append(homes_of(contents), contents.missing.homes if contents.missing else []).astype(np.int64)
    pictures = replace(_bare(changes.after).take(np.arange(changes.own)), thumbnails=contents.pictures.thumbnails)
    leaving = set(changes.deleted)  # which give up their names, but still help to place the others
    files = [f"/{row}" if row in leaving else file for row, file in enumerate(pictures.files)]
    contents = relocated = replace(contents, pictures=replace(pictures, files=files))

    row_of = {file.path: -1 for file in changes.new} | {changes.found[row].file.path: row for row in changes.to_place}
    successors: dict[int, int] = {}  # the row at the model's end of each known picture that has been placed again
    heirs: dict[int, int] = {}
    for source, given, extracted in batches:
        wanted = [index for index, file in enumerate(extracted.found) if file.path in row_of]
        for step, index in enumerate(wanted):
            if (row := row_of[extracted.found[index].path]) >= 0:
                successors[row] = len(contents.pictures) + step
            elif (row := changes.backups.get(extracted.found[index], -1)) >= 0:
                heirs[int(changes.after.ids[row])] = contents.pictures.next_id + step
        if wanted:
            contents = extended(contents, given, extracted, np.array(wanted), source, weights, run)
    if not (successors or leaving or changes.moved or changes.changed):
        return contents if contents is relocated else with_additions_learned(relocated, contents, run)

    contents = _remembering(_settled(contents, changes, successors), changes, homes, successors)
    heirs |= _surviving_copies(contents, changes)
    ids, earlier = changes.after.ids.tolist(), contents.history
    history = with_folder_labels(earlier, contents.pictures, {ids[row] for row in changes.moved})
    contents = replace(contents, history=with_heirs(history, heirs))
    to_place = {ids[row]: int(homes[row]) for row in successors} | dict.fromkeys(heirs.values(), 0)
    contents = put_back(contents, to_place)
    if relocated.tree:
        contents = stability_renewed(relocated.tree, without_empty_nodes(contents, contents.lasting_nodes()))
    return with_words_learned(contents, seed_of(contents), run)


def _settled(grown: Contents, changes: Changes, successors: dict[int, int]) -> Contents:
    """Take out the deleted rows. A successor takes its picture's row, id, name, words and facts."""
    count, old, new = len(grown.pictures), list(successors), list(successors.values())
    told = np.arange(count)
    told[new] = count + np.arange(len(old))
    known = _bare(grown.pictures).join(_bare(changes.after).take(old)).take(told)
    said = {name: getattr(known, name) for name in ("files", "ids", "words", "file_words", "columns")}
    rows = [successors.get(row, row) for row in range(changes.own)]
    rows = np.delete(rows, changes.deleted).tolist()
    rows += sorted({*range(changes.own, count)} - set(rows))
    settled = replace(grown, pictures=replace(grown.pictures, **said))
    if not settled.kept()[rows].any():
        raise PictreeError("None of the model's pictures would be left, so nothing was changed.")
    settled = settled.take(np.array(rows))
    return settled.with_columns(**{name: column.tidied() for name, column in settled.pictures.columns.items()})


def _remembering(contents: Contents, changes: Changes, homes: np.ndarray, back: dict[int, int]) -> Contents:
    """With a note of the pictures that are missing now, as far as anything would be lost with them."""
    still = [row for row in range(changes.own, len(changes.before)) if row not in back]
    rows = np.array([*still, *changes.deleted], np.int64)
    rows = rows[worth_remembering(contents.history, changes.before.take(rows), homes[rows])]
    missing = replace(changes.before.take(rows).tidied(), skipped=[])
    return replace(contents, missing=Missing(missing, homes[rows]) if len(rows) else None)


def _surviving_copies(contents: Contents, changes: Changes) -> dict[int, int]:
    """For each deleted picture of which an exact copy is left, its id and the copy's."""
    deleted = {changes.before.digests[row] for row in changes.deleted}
    present = zip(contents.pictures.digests, contents.pictures.ids.tolist(), contents.kept().tolist(), strict=True)
    copies = {digest: picture for digest, picture, kept in present if kept and digest in deleted}
    rows = [row for row in changes.deleted if changes.before.digests[row] in copies]
    return {int(changes.before.ids[row]): copies[changes.before.digests[row]] for row in rows}


def _bare(pictures: Pictures) -> Pictures:
    """Without the thumbnails, which are most of what there is to copy."""
    return replace(pictures, thumbnails=Blobs.of([b""] * len(pictures)))
