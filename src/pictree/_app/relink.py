"""`relink`: telling a model where its pictures have moved to."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._analysis.identity.pixels import digest_of
from pictree._core.checks import PathLike, as_path, counted
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._records.pictures import Origin


def relink(contents: Contents, folder: PathLike, run: Run) -> Contents:
    """Point each picture that `folder` holds, under its own path or its `file` and with its own bytes, at `folder`."""
    pictures = contents.pictures
    root = as_path(folder).resolve()
    if not root.exists():
        raise PictreeError(f"{folder} does not exist.")
    folders = [*pictures.folders, str(root)]
    index, relative = pictures.folder.copy(), list(pictures.relative)
    found, origin, went = 0, Origin(), set[int]()
    with run.progress.task("Looking for the pictures", len(relative)) as advance:
        for picture in np.flatnonzero(pictures.folder >= 0):
            own = f"{Path(folders[index[picture]]).name}/{relative[picture]}"
            for way in dict.fromkeys([relative[picture], pictures.files[picture], own]):
                if digest_of(root / way) == pictures.digests[picture]:
                    origin = pictures.origin(pictures.folder[picture])
                    went.update([int(index[picture])] if way == relative[picture] else [])
                    index[picture], relative[picture] = folders.index(str(root)), way
                    found += 1
                    break
            advance(1)
    if not found:
        raise PictreeError(f"None of the model's pictures, such as {pictures.relative[0]}, is in {folder}.")
    run.progress.say(f"Found {found:,} of {counted(len(relative), 'picture')} in {folder}.")
    # A folder that is no longer there has moved whole. `sync` can tell what has become of its other pictures.
    left = [old for old in went if not Path(folders[old]).exists()]
    index[np.isin(index, left)] = folders.index(str(root))
    origins = [*map(pictures.origin, range(len(pictures.folders))), origin]
    moved = replace(pictures, folders=folders, folder=index, relative=relative, origins=origins).tidied()
    if missing := contents.missing:
        homes = [one if one in moved.folders else str(root) for one in missing.pictures.folders]
        missing = replace(missing, pictures=replace(missing.pictures, folders=homes))
    return replace(contents, pictures=moved, missing=missing)
