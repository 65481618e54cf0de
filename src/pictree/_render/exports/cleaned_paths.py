"""Where a picture and its files go in a cleaned set, when its split, its label or its name has changed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pictree._io.datasets.folders import name_words, split_of
from pictree._io.pictures.formats import is_archive, stem_of
from pictree._render.exports.destination import portable

_NAME_BYTES = 255


def inside(parts: Iterable[str]) -> PurePosixPath:
    """A path as it is once unpacked, which cannot lead out of its folder. An archive that names a split is a folder."""
    *folders, name = parts
    if any(map(is_archive, folders)):
        unpacked = (part.partition(".")[0] * bool(split_of(part)) if is_archive(part) else part for part in folders)
        return PurePosixPath(*(portable(part, _NAME_BYTES) for part in (*unpacked, name)))
    return PurePosixPath(*folders, name)


class Spellings:
    """How a data set spells its splits, so that `train2017` leads to `val2017`, and `train` to `valid`."""

    def __init__(self, paths: Iterable[PurePosixPath]) -> None:
        names = sorted({name for path in paths for name in path.parts if split_of(name)}, key=lambda name: -len(name))
        self._known = {(self._respelled(name, "*"), split_of(name)): name for name in names}

    def __call__(self, name: str, split: str | None) -> str:
        """`name` for another split. It stays if it names none."""
        if not split or split_of(name) in (None, split):
            return name
        return self._known.get((self._respelled(name, "*"), split)) or self._respelled(name, split)

    @staticmethod
    def _respelled(name: str, split: str) -> str:
        word = next(word for word in name_words(name) if split_of(word))
        return re.sub(word, split, name, count=1, flags=re.IGNORECASE)


@dataclass(frozen=True)
class Move:
    picture: PurePosixPath  # where it was
    spellings: Spellings
    home: PurePosixPath | None = None  # one folder for all its files, in place of their own
    split: str | None = None
    in_front: bool = False  # whether the split is a new folder around all else
    label: str | None = None  # a new one
    folders: Mapping[str, str] = field(default_factory=dict)  # the new name of its class folder
    stem: str | None = None

    def of_folder(self, folder: PurePosixPath) -> PurePosixPath:
        return PurePosixPath(*[self.split or ""] * self.in_front, self.respelled(folder))

    def respelled(self, folder: PurePosixPath) -> PurePosixPath:
        """The first folder that names a split is the split; a later one is a class, such as `train` beside `bus`."""
        parts = [self.folders.get(part, part) for part in folder.parts]
        if (
            not self.in_front
            and (at := next((at for at, part in enumerate(parts) if split_of(part)), None)) is not None
        ):
            parts[at] = self.spellings(parts[at], self.split)
        return PurePosixPath(*parts)

    def of_file(self, path: PurePosixPath) -> PurePosixPath:
        return (self.home or self.of_folder(path.parent)) / self.renamed(path.name)

    def renamed(self, name: str) -> str:
        """A file that was named after the picture still is."""
        old = stem_of(self.picture.name)
        if self.stem in (None, old):
            return name
        return f"{self.stem}{name[len(old) :]}" if name.lower().startswith(old.lower()) else f"{self.stem}_{name}"
