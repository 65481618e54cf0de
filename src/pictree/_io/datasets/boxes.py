"""The classes of a picture's boxes, as YOLO and Pascal VOC keep them, and where COCO's files lie."""

import functools
import re
from contextlib import suppress
from pathlib import Path

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.text import clean
from pictree._io.datasets.folders import SPLITS, split_of
from pictree._io.encoding import decode
from pictree._io.limits import MAX_SIDECAR_BYTES
from pictree._io.metadata.xmp import parse_xml
from pictree._io.pictures.files import Unreadable, list_files, list_folders, read_file
from pictree._io.pictures.formats import stem_of, suffix_of

BOX_ENDINGS = (".txt", ".xml")
YAML_ENDINGS = (".yaml", ".yml")

_NAME_FILES = (*YAML_ENDINGS, ".names", "classes.txt", "_darknet.labels")
_LEVELS = 4  # the folder of the boxes, and those above it, in which class names are looked for
_YOLO_ROW = re.compile(r"\s*(\d{1,6})(?:\.0*)?(?:[\s,;]+[-+]?[\d.][\d.eE+-]*){4}")
_COCO = re.compile(
    r".*(?:instances|captions|keypoints|panoptic|coco|annotations).*|labels|result|(?:train|val|test)[a-z]*(?:20\d\d)?"
)


class BoxReader:
    """Reads files of boxes. YOLO numbers its classes, and names them in a file that is looked for once per folder."""

    def __init__(self, names: dict[int, str] | None = None) -> None:
        self._given = names
        self._names_in = functools.cache(_class_names_in)

    def __call__(self, location: Path, data: bytes) -> list[str]:
        """No classes for a file of another kind, or for numbers that nothing names."""
        if suffix_of(location.name) == ".xml":
            things = parse_xml(data).findall("object") if "<annotation" in decode(data) else []
            return [name for thing in things if (name := clean(thing.findtext("name", "")))]
        rows = [_YOLO_ROW.match(line) for line in decode(data).splitlines() if line.strip() and line[0] != "#"]
        if not rows or not all(rows):
            return []
        names = self._given or next(filter(None, map(self._names_in, location.parents[:_LEVELS])), {})
        numbers = dict.fromkeys(int(row[1]) for row in rows if row)
        if names and (unknown := numbers.keys() - names.keys()):
            raise PictreeError(f"it has the class {min(unknown)}, which is not among the {len(names)} that are named.")
        return [names[number] for number in numbers if names]


def read_class_names(location: Path) -> list[str]:
    """From the `names` of a YAML file, or from a file with a name on each line."""
    try:
        return list(_numbered_names(location).values())
    except PictreeError as error:
        raise PictreeError(f"Cannot read {location}: {str(error).rstrip('.')}.") from None


def boxes_below(path: Path) -> dict[str, list[str]]:
    """The classes of each file of boxes in a folder, or around a YAML file, by its picture's path and stem."""
    folder, read = (path, BoxReader()) if path.is_dir() else (path.parent, BoxReader(_numbered_names(path)))
    classes = {}
    for file in sorted(file for file in folder.rglob("*") if suffix_of(file.name) in BOX_ENDINGS and file.is_file()):
        parts = ["images" if part == "labels" else part for part in file.relative_to(folder).parts]
        try:
            if found := read(file.absolute(), read_file(file, MAX_SIDECAR_BYTES)):
                classes[stem_of("/".join(parts))] = found
        except PictreeError as error:
            raise PictreeError(f"in {file.name}, {error}") from None
    if not classes:
        raise PictreeError("there are no YOLO or Pascal VOC boxes with named classes in that folder.")
    return classes


class CocoFiles:
    """Finds the JSON files near a folder of pictures that are named as COCO's are, less those of other splits."""

    def __init__(self) -> None:
        self._inside = functools.cache(_coco_files_in)

    def __call__(self, folder: Path) -> list[Path]:
        own = next(filter(None, map(split_of, reversed(folder.parts[-2:]))), None)
        files = (file for above in (folder, *folder.parents[:2]) for file in self._inside(above))
        return [file for file in dict.fromkeys(files) if not own or split_of(file.name) in (None, own)]


def has_boxes(file: Path) -> bool:
    """Whether a file is named as the boxes of a COCO data set are, or as Roboflow names them."""
    name = file.name.lower()
    others = re.search("captions|keypoints|panoptic|stuff", name)
    return name.endswith(".coco.json") or (file.parent.name.lower() == "annotations" and not others)


def listed_splits(folder: Path) -> dict[str, str]:
    """The split of each stem, by the lists that Pascal VOC keeps beside its `JPEGImages`."""
    splits: dict[str, str] = {}
    for split in SPLITS if folder.name == "JPEGImages" else ():
        for task in ("Main", "Segmentation"):
            with suppress(Unreadable):
                stems = decode(read_file(folder.parent / "ImageSets" / task / f"{split}.txt", MAX_SIDECAR_BYTES))
                splits = dict.fromkeys(stems.split(), split) | splits
                break
    return splits


def _coco_files_in(folder: Path) -> list[Path]:
    folders = [folder, *(folder / name for name in list_folders(folder) if name.lower() == "annotations")]
    return [one / name for one in folders for name in list_files(one, (".json",)) if _COCO.fullmatch(name.lower()[:-5])]


def _class_names_in(folder: Path) -> dict[int, str]:
    for name in sorted(list_files(folder, _NAME_FILES), key=lambda name: not name.startswith("data")):
        try:
            return _numbered_names(folder / name)
        except PictreeError:
            if stem_of(name) == "data":  # any other YAML file may lie here
                raise PictreeError(f"{name} does not list the classes as `names`, or is not valid YAML.") from None
    return {}


def _numbered_names(location: Path) -> dict[int, str]:
    text = decode(read_file(location, MAX_SIDECAR_BYTES))
    if suffix_of(location.name) not in YAML_ENDINGS:
        return {number: name for number, line in enumerate(text.strip().splitlines()) if (name := clean(line))}
    yaml = library("yaml")
    try:
        names = yaml.load(text, yaml.BaseLoader)["names"]  # which makes only text, so a class may be called `no`
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {int(number): clean(name) for number, name in pairs if clean(name)}
    except (yaml.YAMLError, RecursionError, KeyError, TypeError, ValueError, AttributeError):
        raise PictreeError("it is not a YAML file that lists the classes as `names`.") from None
