"""Opening a model folder. Readers take no lock and write nothing."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pictree._errors import PictreeError
from pictree._model.contents import Contents
from pictree._store.consistency import check_consistency
from pictree._store.files import Damage, read_array
from pictree._store.manifest import ARRAYS, MANIFEST, current_text, is_model, parse, quoted
from pictree._store.records import Mismatch, decode

_FOR_DISPLAY = (".thumbnails.", ".regions.")
_TRUSTED_BYTES = 32 << 20


@dataclass(frozen=True)
class Stored:
    contents: Contents
    recipes: dict[str, str]  # for "tree" and "attributes": a digest of the inputs and settings of the fit
    checksum: str  # differs after every change


def read_model(folder: Path, quick: bool = False) -> Stored:
    """The model in `folder`. `quick` does not read through large arrays that only the report uses."""
    require_model(folder)
    stored = read_if_finished(folder, quick)
    if stored is None:
        raise unfinished(folder)
    return stored


def read_if_finished(folder: Path, quick: bool = False) -> Stored | None:
    """None where the folder's first fit has not ended."""
    try:
        text = current_text(folder)
        while True:
            try:
                return _build(parse(text, folder), folder, quick)
            except Damage:
                # A writer may have replaced the model and cleared its arrays away in the meantime.
                earlier, text = text, current_text(folder)
                if text == earlier:
                    raise
    except (Damage, Mismatch) as damage:
        raise PictreeError(
            f"The model in {folder} is damaged: {damage}.\nRestore it from a copy, or fit it again with --overwrite."
        ) from None


def require_model(folder: Path) -> None:
    if not folder.exists():
        raise PictreeError(f"There is no model at {folder}. Make one with: pictree fit IMAGES -o {quoted(folder)}")
    if not folder.is_dir():
        raise PictreeError(f"{folder} is a file. A model is the folder that `pictree fit` wrote.")
    if not is_model(folder):
        raise PictreeError(f"{folder} is not a pictree model: it has no {MANIFEST} that `pictree fit` wrote.")


def unfinished(folder: Path) -> PictreeError:
    return PictreeError(
        f"The fit in {folder} has not finished. If it is no longer running, repeat its command with --resume."
    )


def _build(manifest: dict[str, Any], folder: Path, quick: bool) -> Stored | None:
    def fetch(name: str, where: str) -> np.ndarray:
        if quick and any(part in where for part in _FOR_DISPLAY):
            return read_array(folder / ARRAYS, name, _TRUSTED_BYTES)
        return read_array(folder / ARRAYS, name)

    if manifest.get("contents") is None:
        return None
    contents = decode(manifest["contents"], Contents, fetch)
    check_consistency(contents)
    nearby = decode(manifest.get("nearby"), list[str | None], fetch, "nearby")
    if len(nearby) != len(contents.pictures.folders):
        raise Damage("nearby does not have one entry for each folder of pictures")
    recipes = decode(manifest.get("recipes"), dict[str, str], fetch, "recipes")
    return Stored(_following_moves(contents, folder, nearby), recipes, manifest["checksum"])


def _following_moves(contents: Contents, folder: Path, nearby: list[str | None]) -> Contents:
    """Find again the folders of pictures that have moved together with the model."""
    pictures = contents.pictures
    folders = list(pictures.folders)
    for index, way in enumerate(nearby):
        beside = os.path.normpath(folder.resolve() / way) if way else folders[index]
        if beside != folders[index]:
            some = [pictures.relative[picture] for picture in np.flatnonzero(pictures.folder == index)[:20]]
            if not _holds_any(folders[index], some) and _holds_any(beside, some):
                folders[index] = beside
    return replace(contents, pictures=replace(pictures, folders=folders))


def _holds_any(folder: str, files: list[str]) -> bool:
    return any(os.access(Path(folder, file), os.F_OK) for file in files)
