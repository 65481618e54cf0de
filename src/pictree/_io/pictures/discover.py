"""Finding the pictures that `IMAGES` stands for."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import attrgetter
from pathlib import Path

from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.run import Progress
from pictree._io.datasets.masks import find_masks
from pictree._io.encoding import readable_name
from pictree._io.pictures.formats import suffix_of
from pictree._io.pictures.shots import find_raw_twins
from pictree._io.pictures.walk import MODEL_MARK, Found, Walk

__all__ = ["MODEL_MARK", "Found", "Images", "Survey", "discover", "survey"]

Images = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class Survey:
    found: list[Found]  # sorted by `file`
    in_cloud: list[Path]  # files that are still there, but that opening would download
    passed_over: Counter[str]  # media that are not read, by kind
    companions: list[Path]  # the raw files and masks that go with pictures

    @property
    def remark(self) -> str:
        """One line that counts what was passed over, or nothing."""
        kinds = sorted(self.passed_over.items(), key=lambda item: (-item[1], item[0]))
        counts = [f"{count:,} {kind if count == 1 else _plural(kind)}" for kind, count in kinds]
        return f"Passed over {', '.join(counts)}." if counts else ""


def discover(images: Images, progress: Progress | None = None) -> list[Found]:
    """The pictures in the given folders, archives and files; at least one. `progress` hears what was passed over."""
    given = _sources(images)
    seen = survey(given)
    if not seen.found:
        where = ", ".join(str(source) for source in given[:3])
        raise PictreeError(printable(f"There are no pictures in {where}. {seen.remark}".rstrip()))
    if progress and seen.remark:
        progress.warn(seen.remark)
    return seen.found


def survey(images: Images) -> Survey:
    """Files named as pictures are listed without being opened, so the loader may yet find them unreadable."""
    walk = Walk()
    for source in _sources(images):
        _search(source, walk)
    found, companions = _without_companions(walk)
    found = _named_apart(found)
    found.sort(key=attrgetter("file"))
    return Survey(found, walk.in_cloud, walk.passed_over, companions)


def prefix_of(parts: Sequence[str]) -> str:
    """Folders as the start of a picture's name. A Windows drive becomes a folder, so that the name stays relative."""
    if parts and parts[0].endswith(("\\", "/")):
        parts = [*re.findall(r"[^\\/:?]+", parts[0]), *parts[1:]]
    return "".join(f"{readable_name(name)}/" for name in parts)


def _sources(images: Images) -> list[str | os.PathLike[str]]:
    given = [images] if isinstance(images, str | os.PathLike) else list(images)
    if not given:
        raise PictreeError("No pictures were given: name a folder or some picture files.")
    return given


def _search(source: str | os.PathLike[str], walk: Walk) -> None:
    if not isinstance(source, str | os.PathLike):
        raise PictreeError(f"Pictures are given as paths of folders or files, not as {type(source).__name__}.")
    if source == "":
        raise PictreeError("The path of the pictures is empty.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path.expanduser raises on a name such as "~a.jpg"
    try:
        if not path.is_dir():
            walk.add_file(Path(os.path.realpath(path.parent)), path.name)
        elif (path / MODEL_MARK).is_file():
            raise PictreeError(printable(f"{source} is a pictree model, not a folder of pictures."))
        else:
            walk.add_folder(path.resolve())
    except (FileNotFoundError, NotADirectoryError):
        raise PictreeError(printable(f"{source} does not exist.")) from None
    except OSError as error:
        raise PictreeError(printable(f"Cannot read {source}: {error.strerror}.")) from None


def _without_companions(walk: Walk) -> tuple[list[Found], list[Path]]:
    """A raw file goes with the JPEG of the same shot, and a mask with its picture."""
    pictures = walk.pictures()
    locations, found = list(pictures), list(pictures.values())
    twins, masks = find_raw_twins(locations), find_masks(locations)
    for raw in sorted(twins, key=locations.__getitem__):
        found[twins[raw]].raws += (found[raw].path,)
    walk.passed_over.update(mask.kind for mask in masks.values())
    apart = twins.keys() | masks.keys()
    kept = [picture for index, picture in enumerate(found) if index not in apart]
    return kept, [found[index].path for index in apart]


def _plural(kind: str) -> str:
    """Of "video" or "file stored only in the cloud": the noun ends where its description begins."""
    return re.sub(r"(?= (?:in|inside|stored) )|$", "s", kind, count=1)


def _named_apart(found: list[Found]) -> list[Found]:
    """If two sources hold one name, name all pictures from the folder that the sources have in common."""
    if len(set(map(attrgetter("file"), found))) == len(found):
        return found
    folders = {picture.folder for picture in found}
    levels = zip(*(folder.parts for folder in folders), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    prefixes = {folder: prefix_of(folder.parts[shared:]) for folder in folders}
    named: dict[str, Found] = {}
    for picture in sorted(found, key=lambda picture: picture.file != picture.relative):
        file = wanted = prefixes[picture.folder] + picture.file
        copy = 1
        while file in named:  # one name in two encodings
            copy += 1
            cut = len(wanted) - len(suffix_of(wanted))
            file = f"{wanted[:cut]} ({copy}){wanted[cut:]}"
        named[file] = replace(picture, file=file)
    return list(named.values())
