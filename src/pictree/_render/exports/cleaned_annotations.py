"""The files that speak of a whole data set, written again for the pictures that are left.

They are COCO's JSON, the lists of Pascal VOC and YOLO, Hugging Face's metadata, and the names of the classes.
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pictree._core.checks import counted
from pictree._core.libraries import library
from pictree._core.run import Run
from pictree._io.datasets.boxes import YAML_ENDINGS, CocoFiles
from pictree._io.datasets.folders import SPLITS, split_of
from pictree._io.encoding import decode
from pictree._io.matching import a_few, match_names
from pictree._io.pictures.discover import Found
from pictree._io.pictures.files import list_files, list_folders, read_file
from pictree._io.pictures.formats import PICTURE_SUFFIXES, RAW_SUFFIXES, suffix_of
from pictree._records.pictures import Pictures
from pictree._render.exports.cleaned_lists import Entry, Listing, read_listing
from pictree._render.exports.cleaned_paths import Move, inside

_TABLES = re.compile(r"metadata\.(?:csv|jsonl|parquet)|_(?:annotations|classes)\.csv")
_CLASS_NAMES = re.compile(r".*\.(?:ya?ml|names|data|labels|pbtxt)|(?:classes|labels|label_?map)\.txt|notes\.json")
_ABOUT = re.compile(r"(?:readme|licen[cs]e)\b.*")

Targets = dict[int, dict[PurePosixPath, Path]]  # by row: each new file with its source, the picture first


@dataclass(frozen=True)
class DataSet:
    root: Path
    listings: dict[Path, Listing]
    rows: dict[Path, dict[str, int]]  # for each listing, the picture that each of its names stands for
    plain: list[Path]  # files that name no pictures

    @classmethod
    def around(cls, pictures: Pictures, beside: list[list[Path]]) -> "DataSet | None":
        """None unless the pictures have boxes, masks or a list of their own."""
        places = {row: location for row in range(len(pictures)) if (location := pictures.location(row))}
        homes = {location.parent for location in places.values()}
        files = [file for own in beside for file in own]
        root = _common([*map(Path, pictures.folders), *(file.parent for file in files)])
        root = root.parent if split_of(root.name) and list_files(root.parent, YAML_ENDINGS) else root
        below = {above for home in homes | {file.parent for file in files} for above in (home, *home.parents)}
        named = [
            folder / name for folder in sorted(below) if folder.is_relative_to(root) for name in list_files(folder)
        ]
        listings, rows = {}, {}
        for file in _list_files(pictures, root, homes, named):
            if (listing := read_listing(file)) and (found := _rows_named(listing, file, pictures, places)):
                listings[file], rows[file] = listing, found
        class_names = [file for file in named if _CLASS_NAMES.fullmatch(file.name.lower())]
        endings = {suffix_of(file.name) for file in files} - RAW_SUFFIXES
        elsewhere = any(suffix_of(one.name) in (".txt", ".json") and one.parent not in homes for one in files)
        if not (listings or elsewhere or endings & {".xml", *PICTURE_SUFFIXES} or (class_names and ".txt" in endings)):
            return None
        about = [file for file in named if _ABOUT.fullmatch(file.name.lower()) and file.parent == root]
        return cls(_common([root, *(file.parent for file in listings)]), listings, rows, class_names + about)

    @property
    def list_paths(self) -> list[PurePosixPath]:
        return [*map(self._path, self.listings)]

    @property
    def lists_splits(self) -> bool:
        """Whether the names of lists tell the splits, so that pictures need no folders for them."""
        return any(listing.kind != "table" for listing in self.listings.values())

    def unwritten_labels(self, moves: dict[int, Move]) -> int:
        has_table = any(listing.kind == "table" for listing in self.listings.values())
        return 0 if has_table else sum(bool(move.label) and not move.folders for move in moves.values())

    def rewritten(self, moves: dict[int, Move], targets: Targets, run: Run) -> dict[PurePosixPath, bytes]:
        lists = self._lists(moves, run)
        files = {path: listing.to_bytes() for path, listing in lists.items()}
        for file in self.plain:
            is_yaml = suffix_of(file.name) in YAML_ENDINGS
            data = read_file(file)
            files[self._path(file)] = _yolo_yaml(data, self._path(file), moves, lists) if is_yaml else data
        own = {path for files in targets.values() for path in files}
        return {path: data for path, data in files.items() if path not in own}

    def _path(self, file: Path) -> PurePosixPath:
        return inside(file.relative_to(self.root).parts)

    def _lists(self, moves: dict[int, Move], run: Run) -> dict[PurePosixPath, Listing]:
        """Each entry follows its picture, into the list of another split if need be."""
        lists: dict[PurePosixPath, Listing] = {}
        joint = [file for file in self.listings if "trainval" in file.name]  # which are made from their two parts
        joint = [file for file in joint if file.with_name(file.name.replace("trainval", "train", 1)) in self.listings]
        arrivals = defaultdict[PurePosixPath, list[tuple[Listing, Entry]]](list)
        for file, listing in self.listings.items():
            path, rows = self._path(file), self.rows[file]
            if unknown := [entry.name for entry in listing.entries if entry.name not in rows]:
                told = f"{counted(len(unknown), 'picture')} that the model lacks"
                run.progress.warn(f"Left out of {path} are {told}: {a_few(unknown)}.")
            if listing.kind == "lines":  # a trainer opens these by name, even if they are empty
                lists.setdefault(path, replace(listing, entries=[]))
            for entry in listing.entries if file not in joint else ():
                if move := moves.get(rows.get(entry.name, -1)):
                    target = _list_of(path, listing, move)
                    if target == path:
                        lists.setdefault(path, replace(listing, entries=[])).entries.append(_moved(entry, target, move))
                    else:
                        arrivals[target].append((listing, _moved(entry, target, move)))
        known = {self._path(file): listing for file, listing in self.listings.items()}
        for target, entries in arrivals.items():
            lists.setdefault(target, replace(known.get(target, entries[0][0]), entries=[])).take_in(entries)
        for file in joint:
            path = self._path(file)
            parts = (lists.get(path.with_name(path.name.replace("trainval", split, 1))) for split in SPLITS[:2])
            lists[path] = replace(self.listings[file], entries=[one for part in parts if part for one in part.entries])
        return lists


def _common(folders: list[Path]) -> Path:
    """On Windows, folders on two drives have none in common."""
    return Path(os.path.commonpath([folder for folder in set(folders) if folder.anchor == folders[0].anchor]))


def _list_files(pictures: Pictures, root: Path, homes: set[Path], named: list[Path]) -> list[Path]:
    near, sets = CocoFiles(), {home.parent / "ImageSets" for home in homes if home.name == "JPEGImages"}
    tasks = [folder / task for folder in sets for task in list_folders(folder)]
    found = {
        *(file for home in homes for file in near(home)),
        *(Path(origin.words) for origin in pictures.origins if origin.words and suffix_of(origin.words) == ".json"),
        *(task / name for task in tasks for name in list_files(task, (".txt",))),
        *(file for file in named if _TABLES.fullmatch(file.name.lower())),
        *(file for file in named if file.parent == root and suffix_of(file.name) == ".txt" and split_of(file.name)),
    }
    return sorted(found)


def _rows_named(listing: Listing, file: Path, pictures: Pictures, places: dict[int, Path]) -> dict[str, int]:
    """Two splits may each have a `1.jpg`, so a list of one split names only the pictures of its folders."""
    split = split_of(file.name) or split_of(file.parent.name)
    rows = [row for row, place in places.items() if listing.kind != "table" or place.is_relative_to(file.parent)]
    splits = {row: set(filter(None, map(split_of, places[row].parts[-3:-1]))) for row in rows}
    rows = [row for row in rows if not split or not splits[row] or split in splits[row] or "trainval" in file.name]
    found = [
        Found(pictures.files[row], Path(pictures.folders[pictures.folder[row]]), pictures.relative[row]) for row in rows
    ]
    matches = match_names((entry.name for entry in listing.entries), found, file.parent)
    return {name: rows[index] for name, index in matches.picture.items()}


def _list_of(path: PurePosixPath, listing: Listing, move: Move) -> PurePosixPath:
    """The list in which a picture belongs that was in `path`."""
    name = move.spellings(path.name, move.split)
    if listing.kind == "coco" and move.split and not any(map(split_of, (*path.parts, *move.picture.parts[:-1]))):
        name = f"{path.stem}_{move.split}{path.suffix}"
    return move.of_folder(path.parent) / name


def _moved(entry: Entry, listed_in: PurePosixPath, move: Move) -> Entry:
    old = PurePosixPath(entry.name.replace("\\", "/"))
    if entry.is_path:
        name = (
            "./" + PurePosixPath(*Path(os.path.relpath(move.of_file(move.picture), listed_in.parent)).parts).as_posix()
        )
    else:
        new = move.respelled(old.parent) / move.renamed(old.name)
        name = entry.name if new == old else str(new)
    return entry._replace(name=name, label=move.label)


def _yolo_yaml(data: bytes, path: PurePosixPath, moves: dict[int, Move], lists: dict[PurePosixPath, Listing]) -> bytes:
    """Its splits lead to the cleaned set's own folders. Without `path`, YOLO looks for those beside the file."""
    yaml = library("yaml")
    try:
        settings = yaml.safe_load(decode(data))
        names = yaml.load(decode(data), yaml.BaseLoader)["names"]  # as text, for a class may be called `no`
    except (yaml.YAMLError, KeyError, TypeError):
        return data
    places = defaultdict[str | None, set[PurePosixPath]](set)
    for move in moves.values():
        folder = move.of_file(move.picture).parent
        places[next(filter(None, map(split_of, folder.parts)), None)].add(folder)
    listed = {
        split_of(one.name): {one} for one, own in lists.items() if any(entry.is_path for entry in own.entries[:1])
    }
    given = {split for split in SPLITS if settings.pop(split, None)}
    for split in SPLITS:
        found = listed.get(split) or places.get(split) or (places.get(None) if split in given else None)
        if split == "val" and not found:  # which YOLO cannot do without
            found = listed.get("test") or places.get("test")
        if found:
            ways = sorted(Path(os.path.relpath(one, path.parent)).as_posix() for one in found)
            settings[split] = ways[0] if len(ways) == 1 else ways
    settings["names"] = {int(number): name for number, name in names.items()} if isinstance(names, dict) else names
    kept = {key: value for key, value in settings.items() if key not in ("path", "download")}
    return str(yaml.safe_dump(kept, allow_unicode=True, sort_keys=False)).encode()
