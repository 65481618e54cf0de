"""Where each picture's sidecars are, or are to be. None ever lies where it would be taken for another picture's."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from pictree._analysis.identity.pixels import digest_of, has_pixels
from pictree._io.encoding import readable_name
from pictree._io.matching import fold_name
from pictree._io.pictures.files import archive_of, list_files
from pictree._io.pictures.formats import PICTURE_SUFFIXES, RAW_SUFFIXES, suffix_of
from pictree._io.pictures.shots import find_raw_twins
from pictree._records.pictures import Pictures
from pictree._render.exports.destination import free_name

_RAW = RAW_SUFFIXES - {".dng"}  # Lightroom keeps a DNG's keywords inside it


@dataclass(frozen=True)
class Sidecars:
    targets: list[Path] = field(default_factory=list)  # to write, whether or not they exist
    beside: list[Path] = field(default_factory=list)  # that lie beside the picture's own file now
    obstacle: str = ""  # why it has no targets


def sidecars_of(pictures: Pictures, root: Path) -> list[Sidecars]:
    """If `root` is among the pictures' folders, a sidecar lies beside its picture. Otherwise it is `root/FILE.xmp`."""
    real, folders = Path(os.path.realpath(root)), [Path(os.path.realpath(folder)) for folder in pictures.folders]
    in_place = any(real.is_relative_to(folder) or (folder.is_relative_to(real) and folders[1:]) for folder in folders)
    spots = [
        folders[at] / name if at >= 0 else None for at, name in zip(pictures.folder, pictures.relative, strict=True)
    ]
    in_place = in_place and any(spot and spot.is_relative_to(real) for spot in spots)
    places = _by_name(pictures, root)
    if in_place:
        inside = (root / spot.relative_to(real) if spot and spot.is_relative_to(real) else None for spot in spots)
        places = [own if spot else named for own, spot, named in zip(inside, spots, places, strict=True)]
    listings, stems, result = _Listings(), Counter(_key(place) for place in places if place), []
    for row, (spot, place) in enumerate(zip(spots, places, strict=True)):
        if place is None:
            result.append(Sidecars(obstacle=f"outside {root}, for which you can export to their own folder"))
        elif archive_of(place):
            result.append(Sidecars(obstacle="in archives, where no sidecar can lie"))
        # A vector without a picture is known by its name alone, so the file of that name is its own.
        elif (
            spot and not in_place and os.path.lexists(place) and not has_pixels(pictures, row, place, digest_of(place))
        ):
            result.append(Sidecars(obstacle=f"whose names other pictures have in {root}"))
        else:
            targets = listings.targets(place, is_shared=stems[_key(place)] > 1)
            result.append(Sidecars(targets, listings.existing(spot)[0] if spot else []))
    return result


class _Listings:
    """The files of each folder by their stems, from one listing."""

    def __init__(self) -> None:
        self._stems: dict[Path, dict[str, list[str]]] = {}

    def targets(self, picture: Path, is_shared: bool) -> list[Path]:
        """The sidecars that exist under either naming, or else new ones.

        darktable reads `a.CR2.xmp` and Lightroom only `a.xmp`, so a raw file that has neither gets both.
        """
        existing, others, twins = self.existing(picture)
        is_shared |= bool(others)
        # An `a.xmp` that serves two pictures cannot hold two places in the tree.
        own = [path for path in existing if not is_shared or fold_name(path.stem) == fold_name(picture.name)]
        if not own:
            own = [picture.with_name(f"{picture.name}.xmp")]
            own += [picture.with_suffix(".xmp")] if suffix_of(picture.name) in _RAW and not is_shared else []
        return [*own, *(path for twin in twins for path in self._named(twin, twin.name))]

    def existing(self, picture: Path) -> tuple[list[Path], list[Path], list[Path]]:
        """Its sidecars, `a.jpg.xmp` first; the other pictures with its stem; and the raw files of the same shot."""
        sidecars = [*self._named(picture, picture.name), *self._named(picture, picture.stem)]
        names = [name for name in self._with_stem(picture, picture.stem) if suffix_of(name) in PICTURE_SUFFIXES]
        others, twins = [picture.with_name(name) for name in names if name != picture.name], []
        if others:
            shots = find_raw_twins([*map(str, (picture, *others))])
            twins = [others[raw - 1] for raw, twin in shots.items() if twin == 0]
        return list(dict.fromkeys(sidecars)), [path for path in others if path not in twins], twins

    def _named(self, picture: Path, stem: str) -> list[Path]:
        """The sidecars with this stem. One in other letter case counts, unless a picture is spelled as it is."""
        names = [name for name in self._with_stem(picture, stem) if suffix_of(name) == ".xmp"]
        others = (name for name in self._with_stem(picture, picture.stem) if suffix_of(name) != ".xmp")
        theirs = {text for name in others for text in (name, Path(name).stem)}
        return [picture.with_name(name) for name in names if name[:-4] == stem or name[:-4] not in theirs]

    def _with_stem(self, picture: Path, stem: str) -> list[str]:
        if (folder := picture.parent) not in self._stems:
            self._stems[folder] = defaultdict(list)
            # Files that are only in the cloud count too.
            for name in sorted(path.name for path in folder.glob("*")) or list_files(folder):
                self._stems[folder][fold_name(name.rpartition(".")[0])].append(name)
        return self._stems[folder].get(fold_name(stem), [])


def _key(picture: Path) -> tuple[Path, str]:
    return picture.parent, fold_name(picture.stem)


def _by_name(pictures: Pictures, root: Path) -> list[Path | None]:
    """`root/FILE`, with room for the ending of a sidecar."""
    places: list[Path | None] = []
    taken: dict[Path, set[str]] = defaultdict(set)
    for file, relative in zip(pictures.files, pictures.relative, strict=True):
        spelled = relative if readable_name(relative) == file else file
        # Rows of --embeddings can have any name at all.
        parts = spelled.replace("\0", "_").replace(os.sep, "/").split("/")
        *above, name = ["_" if part == ".." or Path(part).drive else part for part in parts]
        folder = root.joinpath(*above)
        # Pictures whose names differ only in case are on a file system that tells them apart.
        name = free_name(name if name.strip(".") else "_", taken[folder], ".xmp", key=str)
        places.append(folder / name.removesuffix(".xmp"))
    return places
