"""Labelled pictures as one folder for each class, the layout that training code reads."""

import re
from collections.abc import Iterable
from pathlib import Path

from pictree._core.checks import PathLike
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._render.exports import destination as out
from pictree._render.exports.folders import fill_folders

_NAME_BYTES = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|", re.IGNORECASE)  # no folder's name on Windows


def export_classes(contents: Contents, folder: PathLike, least: float, copy: bool, run: Run) -> int:
    """Returns the number of pictures: those whose label has a probability of `least` or more."""
    columns = contents.pictures.columns
    if "label" not in columns:
        raise PictreeError("This model has no labels. Give it some with: pictree label MODEL TABLE")
    if not 0 <= least <= 1:
        raise PictreeError(f"The least probability must be from 0 to 1, not {least}.")
    root, labels = empty_destination(folder), columns["label"]
    names, sure = folder_names(labels.texts), (columns["label_probability"].values >= least) & labels.known
    homes = {row: root / names[labels.texts[label]] for row, label in enumerate(labels.values.tolist()) if sure[row]}
    return fill_folders(contents, root, homes, copy, False, run)


def empty_destination(folder: PathLike) -> Path:
    """Over an earlier export, a picture whose label has changed would be left in both classes."""
    root = out.destination(folder)
    with out.writing(root):
        if root.is_dir() and any(root.iterdir()):
            raise out.refusal(f"{root} is not empty")
    return root


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """A different folder's name for each label, as near to it as every file system allows."""
    taken: set[str] = set()
    names = {label: out.portable(label, _NAME_BYTES) for label in sorted(labels)}
    return {label: out.free_name("_" * bool(_DEVICE.fullmatch(name)) + name, taken) for label, name in names.items()}
