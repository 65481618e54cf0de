"""Opening a model folder. Readers take no lock and write nothing."""

import math
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pictree._core.errors import PictreeError
from pictree._io.store.files import MANIFEST
from pictree._io.store.manifest import VERSION, current_text, is_model, parse, quoted
from pictree._io.store.migration.steps import completed, migrated
from pictree._io.store.migration.words import with_semantics
from pictree._io.store.parts import Known, build, read_documents, read_parts
from pictree._records.axes import Damage
from pictree._records.contents import Contents

_TRUSTED_BYTES = 4 << 20


@dataclass(frozen=True)
class Stored:
    contents: Contents
    recipes: dict[str, str]  # for "tree" and "attributes": a digest of the inputs and settings of the fit
    checksum: str  # differs after every change
    report_is_current: bool = True
    known: Known = field(default_factory=dict)
    version: int = VERSION  # of the folder's format


@dataclass(frozen=True)
class _Head:
    """The manifest."""

    version: int
    checksum: str
    parts: dict[str, str] = field(default_factory=dict)
    recipes: dict[str, str] = field(default_factory=dict)
    nearby: list[str | None] = field(default_factory=list)
    report_is_current: bool = True


def read_model(folder: Path, quick: bool = False) -> Stored:
    """The model in `folder`. `quick` checks large arrays by their length, without reading through them."""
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
    except Damage as damage:
        raise PictreeError(
            f"The model in {folder} is damaged: {damage}.\nRestore it from a copy, or fit it again with --overwrite."
        ) from None


def is_current(folder: Path, stored: Stored) -> bool:
    """Whether `folder` still holds `stored`."""
    try:
        return bool(parse(current_text(folder), folder)["checksum"] == stored.checksum)
    except Damage:
        return False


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
    trusted_from = _TRUSTED_BYTES if quick else math.inf
    try:
        head = msgspec.convert(manifest, _Head)
    except msgspec.ValidationError as error:
        raise Damage(f"{MANIFEST} is invalid ({error})") from None
    known: Known = {}
    if not (parts := manifest.get("contents") if head.version == 1 else head.parts):
        return None
    if head.version == VERSION:
        contents, known = read_parts(folder, parts, trusted_from)
    else:
        documents = parts if head.version == 1 else read_documents(folder, parts)
        documents = migrated(documents, head.version)
        semantics = documents.pop("semantics", None)
        contents = with_semantics(build(folder, documents, trusted_from)[0], semantics, folder)
    contents.check()
    if head.version < VERSION:
        contents = completed(contents)
    if len(head.nearby) != len(contents.pictures.folders):
        raise Damage("nearby does not have one entry for each folder of pictures")
    contents = _following_moves(contents, folder, head.nearby)
    return Stored(contents, head.recipes, head.checksum, head.report_is_current, known, head.version)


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
    return contents if folders == pictures.folders else replace(contents, pictures=replace(pictures, folders=folders))


def _holds_any(folder: str, files: list[str]) -> bool:
    return any(os.access(Path(folder, file), os.F_OK) for file in files)
