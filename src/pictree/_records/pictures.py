"""What is known of each picture."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from pictree._records import axes
from pictree._records.axes import PER_PICTURE, need, need_indices, need_shape
from pictree._records.blobs import Blobs
from pictree._records.columns import Column, joined

UNKNOWN = -1  # in place of the stamp of a file or of its sidecars
_LISTS = "files", "relative", "digests", "words", "file_words"
_ARRAYS = "folder", "sizes", "ids", "stamps", "sidecars"


@dataclass(frozen=True)
class Origin:
    """How the pictures of one folder were read."""

    searched: bool = True  # False if the user named files in it, and not the folder
    words: str | None = None  # the absolute path of the file of words
    folder_words: bool = False
    file_column: str | None = None
    words_column: str | None = None


@dataclass(frozen=True)
class Pictures:
    """One row for each picture. Every other per-picture array of the model has this order."""

    files: Annotated[list[str], PER_PICTURE]  # unique; the `file` column
    folders: list[str]  # the absolute folders that pictures came from
    folder: Annotated[np.ndarray, PER_PICTURE]  # int32 into folders; -1 for a row of --embeddings without a picture
    relative: Annotated[list[str], PER_PICTURE]  # each picture's path inside its folder
    digests: Annotated[list[str], PER_PICTURE]  # of the file's bytes
    sizes: Annotated[np.ndarray, PER_PICTURE]  # (pictures, 2) int32: upright width and height
    words: Annotated[list[list[str]], PER_PICTURE]
    thumbnails: Annotated[Blobs, PER_PICTURE]  # JPEG of the whole upright picture; empty where there is no picture
    skipped: list[list[str]]  # [file, reason] of those that could not be read
    columns: Annotated[dict[str, Column], PER_PICTURE] = field(default_factory=dict)  # any further facts, by name
    # A row changes when pictures are taken out, but an id stays and is never used again. By default it is the row.
    ids: Annotated[np.ndarray, PER_PICTURE] = field(default_factory=lambda: np.zeros(0, np.int64))
    next_id: int = 0
    origins: list[Origin] = field(default_factory=list)  # one for each folder, or none where that is not known
    stamps: Annotated[np.ndarray | None, PER_PICTURE] = None  # (pictures, 2) int64: each file's size and time, or -1
    # Those of the words that are in the file or its sidecars, and go when they are stripped. None if that is not known.
    file_words: Annotated[list[list[str] | None] | None, PER_PICTURE] = None
    sidecars: Annotated[np.ndarray | None, PER_PICTURE] = None  # int64: a hash of their sizes and times, 0 for none

    def __post_init__(self) -> None:
        if not self.next_id:
            object.__setattr__(self, "ids", np.arange(len(self.files)))
            object.__setattr__(self, "next_id", len(self.files))

    def __len__(self) -> int:
        return len(self.files)

    def location(self, picture: int) -> Path | None:
        folder = self.folder[picture]
        return None if folder < 0 else Path(self.folders[folder], self.relative[picture])

    def folder_of(self, picture: int) -> str | None:
        return None if self.folder[picture] < 0 else self.folders[self.folder[picture]]

    def take(self, rows: np.ndarray | list[int]) -> Pictures:
        return axes.take(self, axes.PICTURES, np.asarray(rows, np.int64), len(self))

    def whole(self) -> Pictures:
        """With a row for each picture in the fields that a model of an older format lacks."""
        return replace(
            self,
            stamps=np.full((len(self), 2), UNKNOWN, np.int64) if self.stamps is None else self.stamps,
            sidecars=np.full(len(self), UNKNOWN, np.int64) if self.sidecars is None else self.sidecars,
            file_words=[None] * len(self) if self.file_words is None else self.file_words,
        )

    def tidied(self) -> Pictures:
        """Without the folders, and the texts of columns, that only pictures which have been taken out had."""
        used = np.unique(self.folder[self.folder >= 0])
        return replace(
            self,
            folders=[self.folders[number] for number in used.tolist()],
            origins=[self.origins[number] for number in used.tolist()] if self.origins else [],
            folder=np.where(self.folder < 0, -1, np.searchsorted(used, self.folder)).astype(np.int32),
            columns={name: column.tidied() for name, column in self.columns.items()},
        )

    def with_folders_of(self, other: Pictures) -> Pictures:
        """Also with the folders that `other` has pictures in. One that was searched stays so."""
        origins = {folder: self.origin(number) for number, folder in enumerate(self.folders)}
        for number in np.unique(other.folder[other.folder >= 0]).tolist():
            origin, before = other.origin(number), origins.get(other.folders[number])
            origins[other.folders[number]] = before if before and before.searched >= origin.searched else origin
        return replace(self, folders=list(origins), origins=list(origins.values()))

    def join(self, other: Pictures) -> Pictures:
        """These pictures and then the others, all with their names and ids as they are."""
        one, other = self.with_folders_of(other).whole(), other.whole()
        numbers = [*(one.folders.index(folder) if folder in one.folders else -1 for folder in other.folders), -1]
        other = replace(other, folder=np.array(numbers, np.int32)[other.folder])
        rows: dict[str, Any] = {name: getattr(one, name) + getattr(other, name) for name in _LISTS}
        rows |= {name: np.concatenate([getattr(one, name), getattr(other, name)]) for name in _ARRAYS}
        return replace(
            one,
            **rows,
            thumbnails=one.thumbnails.join(other.thumbnails),
            columns=joined(one.columns, len(one), other.columns, len(other)),
            next_id=max(one.next_id, other.next_id),
        )

    def origin(self, folder: int) -> Origin:
        return self.origins[folder] if self.origins else Origin()

    def rows_of(self, ids: list[int] | np.ndarray) -> np.ndarray:
        """The row of the picture with each id, or -1 where it is gone."""
        rows = np.full(self.next_id + 1, -1)
        rows[self.ids] = np.arange(len(self))
        return rows[np.clip(np.asarray(ids, np.int64), -1, self.next_id)]

    def check(self) -> None:
        need(len(set(self.files)) == len(self) > 0, "pictures.files is empty or repeats a name")
        need(all(len(row) == 2 for row in self.skipped), "pictures.skipped does not hold files with reasons")
        need(len(self.origins) in (0, len(self.folders)), "pictures.origins does not have one entry for each folder")
        need_indices("pictures.folder", self.folder, -1, len(self.folders))
        need_indices("pictures.ids", self.ids, 0, self.next_id)
        need_shape("pictures.sizes", self.sizes, None, 2)


@dataclass(frozen=True)
class Missing:
    """Pictures that the user has spoken of and whose files are gone. They may come back with an unplugged disk."""

    pictures: Pictures  # whose names need not be unique
    homes: np.ndarray  # (pictures,) int64: the id of the lowest node above each that the user had spoken of

    def __len__(self) -> int:
        return len(self.pictures)

    def check(self, next_id: int) -> None:
        axes.check(self.pictures, {axes.PICTURES: len(self)}, "missing.")
        need(len(self.pictures.origins) in (0, len(self.pictures.folders)), "missing.origins does not fit the folders")
        need_indices("missing.folder", self.pictures.folder, 0, len(self.pictures.folders))
        need_indices("missing.ids", self.pictures.ids, 0, next_id)
        need_shape("missing.homes", self.homes, len(self))
