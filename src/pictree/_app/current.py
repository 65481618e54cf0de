"""A model as its folders are now, for results that must not be stale."""

from dataclasses import replace

from pictree._analysis.identity.folders import survey_folders
from pictree._app.sync import changes_in, sync, takes_vectors
from pictree._core.checks import counted
from pictree._core.errors import PictreeError
from pictree._core.run import Remarks, Run
from pictree._records.contents import Contents
from pictree._render.tables.changes import changes_line, changes_table

_UNCHECKED = "The model cannot be checked against its folders"


def up_to_date(contents: Contents, run: Run, strict: bool = False) -> Contents:
    """`contents` itself if its folders are as it knows them, or else as `sync` would leave it. Nothing is saved.

    Where the folders cannot be followed, that is an error if `strict`, and otherwise a warning.
    """
    try:
        return _followed(contents, strict, run) if contents.pictures.folders else contents
    except PictreeError as error:
        cause = str(error).partition("\n")[0].replace(", so nothing was changed", "")
        if strict:
            raise PictreeError(f"{_UNCHECKED}. {cause}\nBring it up to date with `pictree sync`.") from None
        run.progress.warn(f"{_UNCHECKED}, and is taken as it is. {cause}")
        return contents


def _followed(contents: Contents, strict: bool, run: Run) -> Contents:
    quiet = replace(run, progress=Remarks())  # the fit has said what is passed over in these folders
    if not (differences := survey_folders(contents, not strict, quiet)):
        return contents
    if len(differences.gone) == len(contents.pictures) and not differences.files:
        raise PictreeError("None of its pictures is there. Is a drive unplugged?")
    changes = changes_in(contents, differences, not strict, None, run)
    skipped = {file for file, _ in contents.pictures.skipped}
    unseen = len(changes.to_place) + sum(file.file not in skipped for file in changes.matches.new)
    if unseen and strict and takes_vectors(contents):
        raise PictreeError(f"It lacks the vectors of {counted(unseen, 'new or changed picture')}.")
    if not changes:
        return contents
    later, changes = sync(contents, changes, None, None, run if unseen else quiet)
    if not changes:
        return contents
    line = changes_line(changes_table(changes))
    run.progress.warn(f"The folders have changed: {line} This result follows them, and `pictree sync` saves that.")
    return later
