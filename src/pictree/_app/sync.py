"""`sync`: a model that follows its folders."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pictree._analysis.identity.changes import Changes
from pictree._analysis.identity.folders import Differences, not_there
from pictree._app.changes import digests_of, find_changes
from pictree._app.extend import read_for, weights_for
from pictree._app.following import Batch, followed
from pictree._app.origins import source_of
from pictree._app.sources import FeatureChoice, Source
from pictree._core.checks import PathLike, counted
from pictree._core.run import Run
from pictree._features.extract import extract
from pictree._features.extracted import Extracted
from pictree._io.pictures.discover import Found
from pictree._io.pictures.loader import warn_skipped
from pictree._records.contents import Contents

_MANY = 20  # deletions; more than this, and more than half of a folder, looks like a drive that is not there


def changes_in(
    contents: Contents, differences: Differences, force: bool, weights: PathLike | None, run: Run
) -> Changes:
    """What the `differences` mean. With `force`, a folder that is nearly empty is taken at its word."""
    pictures, digests = contents.pictures, digests_of(contents.pictures, differences, run)
    changes = find_changes(contents, differences, digests, partial(_decoded, contents, weights, run), run)
    for number, count in Counter(pictures.folder[changes.matches.gone].tolist()).items():
        if not force and count > max(_MANY, int((pictures.folder == number).sum()) // 2):
            raise not_there(f"{count:,} of the model's pictures are missing from {pictures.folders[number]}")
    if count := len(changes.matches.copies_of_dropped):
        run.progress.say(f"Left out {counted(count, 'copy', 'copies')} of what you have dropped.")
    return changes


def sync(
    contents: Contents, changes: Changes, embeddings: PathLike | None, weights: PathLike | None, run: Run
) -> tuple[Contents, Changes]:
    """The model after `changes`, and those of them that could be made. New files may turn out to be unreadable."""
    matches = changes.matches
    files = [*(matches.found[row].file for row in changes.to_place), *matches.new]
    if embeddings is None and takes_vectors(contents):
        if files:
            left_out = counted(len(files), "new or changed picture")
            run.progress.warn(f"Left out {left_out}: give their vectors with --embeddings.")
        files, skipped = [], contents.pictures.skipped
    else:
        # This leaves their features in the cache, so that they are not decoded again when they are taken in.
        tried = _decoded(contents, weights, run, [*files, *matches.unreadable])
        warn_skipped(tried.skipped, run)
        files, skipped = tried.found, tried.skipped
    readable = set(files)
    found = {row: arrival for row, arrival in matches.found.items() if row < changes.own or arrival.file in readable}
    changes = replace(changes, matches=replace(matches, found=found, new=[*filter(readable.__contains__, matches.new)]))
    if not (changes or found):
        return contents, changes
    changes = replace(changes, after=replace(changes.after, skipped=skipped))
    return followed(
        contents, changes, _batches(contents, changes, files, embeddings, weights, run), weights, run
    ), changes


def _decoded(contents: Contents, weights: PathLike | None, run: Run, files: list[Found]) -> Extracted:
    choice = FeatureChoice(weights=weights_for(contents.view, contents, weights))
    return extract(files, choice.settings(Source(), contents.view.settings), run)


def _batches(
    contents: Contents,
    changes: Changes,
    files: list[Found],
    embeddings: PathLike | None,
    weights: PathLike | None,
    run: Run,
) -> Iterator[Batch]:
    """The files of each folder, read as its earlier pictures were."""
    for folder in dict.fromkeys(file.folder for file in files):
        origin = changes.after.origin(changes.after.folders.index(str(folder)))
        source = replace(source_of(origin), images=folder, embeddings=embeddings, beside=tuple(changes.names()))
        yield source, *read_for(contents, [file for file in files if file.folder == folder], source, weights, run)


def takes_vectors(contents: Contents) -> bool:
    return any(view and view.settings.kind == "embeddings" for view in (contents.view, contents.attribute_view))
