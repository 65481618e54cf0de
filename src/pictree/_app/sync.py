"""`sync`: a model that follows its folders, also for the results that must not be stale."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from pictree._analysis.identity.changes import Changes
from pictree._analysis.identity.folders import Differences, not_there, survey_folders
from pictree._app.changes import find_changes, with_digests
from pictree._app.extend import read_for, weights_for
from pictree._app.following import followed
from pictree._app.origins import source_of
from pictree._app.sources import FeatureChoice, Source
from pictree._core.checks import PathLike, counted
from pictree._core.errors import PictreeError
from pictree._core.run import Remarks, Run
from pictree._features.extract import extract
from pictree._features.extracted import Extracted
from pictree._io.pictures.discover import Found
from pictree._io.pictures.loader import warn_skipped
from pictree._records.contents import Contents
from pictree._records.pictures import Pictures
from pictree._render.tables.changes import changes_line, changes_table

_MANY = 20  # deletions; more than this, and more than half of a folder, looks like a drive that is not there
_UNCHECKED = "The model cannot be checked against its folders"


def changes_in(
    contents: Contents, differences: Differences, force: bool, weights: PathLike | None, run: Run
) -> Changes:
    """What the `differences` mean. With `force`, a folder that is nearly empty is taken at its word."""
    pictures, decode = contents.pictures, partial(_decoded, contents, weights, run)
    changes = find_changes(contents, with_digests(pictures, differences, run), decode, run)
    for number, count in Counter(pictures.folder[[*{*changes.deleted} & {*differences.gone}]].tolist()).items():
        if not force and count > max(_MANY, int((pictures.folder == number).sum()) // 2):
            raise not_there(f"{count:,} of the model's pictures are missing from {pictures.folders[number]}")
    if count := changes.copies_of_dropped:
        run.progress.say(f"Left out {counted(count, 'copy', 'copies')} of what you have dropped.")
    return changes


def sync(
    contents: Contents, changes: Changes, embeddings: PathLike | None, weights: PathLike | None, run: Run
) -> tuple[Contents, Changes]:
    """The model after `changes`, and those of them that could be made. New files may turn out to be unreadable."""
    files = [*(changes.found[row].file for row in changes.to_place), *changes.new]
    if embeddings is None and _takes_vectors(contents):
        if files:
            left_out = counted(len(files), "new or changed picture")
            run.progress.warn(f"Left out {left_out}: give their vectors with --embeddings.")
        files, skipped = [], contents.pictures.skipped
    else:
        # This leaves their features in the cache, so that they are not decoded again when they are taken in.
        tried = _decoded(contents, weights, run, [*files, *changes.unreadable])
        warn_skipped(tried.skipped, run)
        files, skipped = tried.found, tried.skipped
    readable = set(files)
    found = {row: arrival for row, arrival in changes.found.items() if row < changes.own or arrival.file in readable}
    changes = replace(changes, found=found, new=[file for file in changes.new if file in readable])
    if not (changes or found):
        return contents, changes
    changes.after, names = replace(changes.after, skipped=skipped), tuple(changes.names())

    def batch(folder: Path) -> tuple[Source, Pictures, Extracted]:
        """Its files, read as its earlier pictures were."""
        origin = changes.after.origin(changes.after.folders.index(str(folder)))
        source = replace(source_of(origin), images=folder, embeddings=embeddings, beside=names)
        return source, *read_for(contents, [file for file in files if file.folder == folder], source, weights, run)

    return followed(contents, changes, map(batch, dict.fromkeys(file.folder for file in files)), weights, run), changes


def up_to_date(contents: Contents, run: Run, strict: bool = False) -> Contents:
    """`contents` itself if its folders are as it knows them, or else as `sync` would leave it. Nothing is saved.

    Where the folders cannot be followed, that is an error if `strict`, and otherwise a warning.
    """
    try:
        return _as_now(contents, strict, run) if contents.pictures.folders else contents
    except PictreeError as error:
        cause = str(error).partition("\n")[0].replace(", so nothing was changed", "")
        if strict:
            raise PictreeError(f"{_UNCHECKED}. {cause}\nBring it up to date with `pictree sync`.") from None
        run.progress.warn(f"{_UNCHECKED}, and is taken as it is. {cause}")
        return contents


def _as_now(contents: Contents, strict: bool, run: Run) -> Contents:
    quiet = replace(run, progress=Remarks())  # the fit has said what is passed over in these folders
    if not (differences := survey_folders(contents, not strict, quiet)):
        return contents
    if len(differences.gone) == len(contents.pictures) and not differences.arrivals:
        raise PictreeError("None of its pictures is there. Is a drive unplugged?")
    changes = changes_in(contents, differences, not strict, None, run)
    skipped = {file for file, _ in contents.pictures.skipped}
    unseen = len(changes.to_place) + sum(file.file not in skipped for file in changes.new)
    if unseen and strict and _takes_vectors(contents):
        raise PictreeError(f"It lacks the vectors of {counted(unseen, 'new or changed picture')}.")
    if not changes:
        return contents
    later, changes = sync(contents, changes, None, None, run if unseen else quiet)
    if not changes:
        return contents
    line = changes_line(changes_table(changes))
    run.progress.warn(f"The folders have changed: {line} This result follows them, and `pictree sync` saves that.")
    return later


def _decoded(contents: Contents, weights: PathLike | None, run: Run, files: list[Found]) -> Extracted:
    choice = FeatureChoice(weights=weights_for(contents.view, contents, weights))
    return extract(files, choice.settings(Source(), contents.view.settings), run)


def _takes_vectors(contents: Contents) -> bool:
    return any(view and view.settings.kind == "embeddings" for view in (contents.view, contents.attribute_view))
