"""The files that belong to a picture: its sidecars and boxes, its raw file, a live photo's video and its masks."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from pictree._io.datasets.boxes import BOX_ENDINGS
from pictree._io.datasets.masks import find_masks
from pictree._io.datasets.roles import AnnotationFolders
from pictree._io.metadata.sidecars import SIDECAR_ENDINGS, pair_sidecars
from pictree._io.pictures.discover import Found, survey
from pictree._io.pictures.files import list_files
from pictree._io.pictures.formats import PICTURE_SUFFIXES, RAW_SUFFIXES, stem_of
from pictree._io.pictures.shots import find_raw_twins
from pictree._records.pictures import Pictures

# Editors' settings, a live photo's video, a voice note, WebDataset's class, and a map tile's position.
_UNREAD = (".aae", ".pp3", ".dop", ".on1", ".acr", ".mov", ".mp4", ".wav", ".cls", ".tfw", ".jgw", ".pgw", ".prj")


def sidecars_of(found: Sequence[Found]) -> list[list[Path]]:
    """For each picture, the files beside it and its raw file that words are read from, and its files of boxes."""
    files: list[list[Path]] = [[] for _ in found]
    folders = defaultdict[tuple[Path, str], list[tuple[str, int]]](list)
    for index, picture in enumerate(found):
        inner, _, name = picture.relative.rpartition("/")
        folders[picture.folder, inner].append((name, index))
        for raw in picture.raws:
            folders[raw.parent, ""].append((raw.name, index))
    _add_named_alike(files, ((root / inner, names) for (root, inner), names in folders.items()))
    return files


def companions(pictures: Pictures) -> list[list[Path]]:
    """For each row, every file on the disk that goes with it and is not itself a picture of the model."""
    locations = {row: location for row in range(len(pictures)) if (location := pictures.location(row))}
    files: list[list[Path]] = [[] for _ in range(len(pictures))]
    rows = {str(location): row for row, location in locations.items()}
    pool = sorted({*rows, *map(str, _picture_files_near(pictures, locations.values()))})
    owners = {index: mask.pictures for index, mask in find_masks(pool).items()}
    owners |= {raw: [twin] for raw, twin in find_raw_twins(pool).items()}
    for index, own in owners.items():
        for owner in own:
            if pool[owner] in rows and pool[index] not in rows:
                files[rows[pool[owner]]].append(Path(pool[index]))
    folders = defaultdict[Path, list[tuple[str, int]]](list)
    for row, location in locations.items():
        for file in (location, *(file for file in files[row] if file.suffix.lower() in RAW_SUFFIXES)):
            folders[file.parent].append((file.name, row))
    _add_named_alike(files, folders.items(), _UNREAD)
    return files


def _picture_files_near(pictures: Pictures, locations: Iterable[Path]) -> set[Path]:
    """Those anywhere in the folders that were searched, and in the folders of the pictures and of their masks."""
    searched = [one for at, one in enumerate(pictures.folders) if pictures.origin(at).searched and Path(one).exists()]
    near = set(survey(searched).companions if searched else ())
    folders, annotated = {location.parent for location in locations}, AnnotationFolders()
    for folder in folders.union(*map(annotated, folders)):
        near.update(folder / name for name in list_files(folder, tuple(PICTURE_SUFFIXES)) if name[0] != ".")
    return near


def _add_named_alike(
    files: list[list[Path]], folders: Iterable[tuple[Path, list[tuple[str, int]]]], more: tuple[str, ...] = ()
) -> None:
    annotated = AnnotationFolders()

    @functools.lru_cache(maxsize=64)
    def boxes_in(folder: Path) -> dict[str, list[Path]]:
        boxes = defaultdict(list)
        for name in list_files(folder, (*BOX_ENDINGS, ".json")):
            boxes[stem_of(name)].append(folder / name)
        return boxes

    for folder, names in folders:
        for name, owners in pair_sidecars(names, list_files(folder, (*SIDECAR_ENDINGS, ".xml", *more))):
            for index in owners:
                if folder / name not in files[index]:  # a picture and its raw file may share one
                    files[index].append(folder / name)
        for boxes in filter(None, map(boxes_in, annotated(folder))):
            for name, index in names:
                files[index] += [file for file in boxes.get(stem_of(name), ()) if file not in files[index]]
