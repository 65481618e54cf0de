"""What is known of each picture."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np

from pictree._records.axes import PER_PICTURE, need, need_indices, need_shape
from pictree._records.blobs import Blobs
from pictree._records.columns import Column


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
