"""`export` of files: the tree as folders, a folder for each label, and XMP sidecars."""

from pictree._app.sync import up_to_date
from pictree._core.checks import PathLike, as_path
from pictree._core.run import Run
from pictree._records.contents import Contents, tree_of
from pictree._render.exports.classes import export_classes
from pictree._render.exports.folders import export_folders
from pictree._render.exports.xmp import export_xmp, withdraw_xmp


def write_folders(
    contents: Contents, folder: PathLike, run: Run, *, copy: bool, subjects: bool, overwrite: bool
) -> None:
    export_folders(_exported(contents, run), as_path(folder), copy, overwrite, run, subjects)


def write_classes(contents: Contents, folder: PathLike, run: Run, *, min_probability: float, copy: bool) -> None:
    export_classes(_exported(contents, run), as_path(folder), min_probability, copy, run)


def write_xmp(
    contents: Contents,
    folder: PathLike,
    run: Run,
    *,
    guesses: bool,
    subjects: bool,
    overwrite: bool,
    withdraw: bool = False,
) -> None:
    if withdraw:
        withdraw_xmp(up_to_date(contents, run), as_path(folder), overwrite, run)
    else:
        export_xmp(_exported(contents, run), as_path(folder), overwrite, run, guesses, subjects)


def _exported(contents: Contents, run: Run) -> Contents:
    """The folders as they are now, so that no file gets what was said of another picture."""
    tree_of(contents)
    return up_to_date(contents, run).visible()
