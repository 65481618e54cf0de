"""A model as its folders are now, for results that must not be stale."""

from pictree._analysis.folder_changes import find_changes
from pictree._app.sync import sync
from pictree._core.run import Run
from pictree._records.contents import Contents


def up_to_date(contents: Contents, run: Run, strict: bool = False) -> Contents:
    """`contents` itself if its folders are as it knows them, or else as `sync` would leave it. Nothing is saved."""
    if not contents.pictures.folders:
        return contents
    return sync(contents, find_changes(contents.pictures, False, run), None, None, run)[0]
