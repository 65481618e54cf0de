"""What the folders in pictures' names stand for: a split, a class, or nothing. Each is judged beside its siblings."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pictree._core.text import clean
from pictree._io.pictures.formats import is_archive

SPLITS = ("train", "val", "test")
_SPELLINGS = {
    word + ending: split
    for split, words in {
        "train": ("train", "training", "trainval"),
        "val": ("val", "valid", "validation", "validate", "dev", "eval", "evaluation"),
        "test": ("test", "testing", "holdout"),
    }.items()
    for word in words
    for ending in ("", "set", "data", "images", "imgs")
}
_PLAIN = ("train", "val", "valid", "validation", "test")  # which the column `split` keeps as they are spelled
PICTURE_WORDS = frozenset(
    {"image", "images", "img", "imgs", "jpeg", "jpegs", "jpg", "jpgs", "png", "rgb", "photos", "pictures", "frames"}
)
_FILLERS = PICTURE_WORDS | {"data", "dataset", "set", "split", "files", "v"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")

_Path = tuple[str, ...]


class Folders(NamedTuple):
    """What the folders above one picture say of it."""

    split: str
    words: tuple[str, ...]  # the folders that tell pictures apart, outermost first

    @property
    def label(self) -> str:
        return self.words[-1] if self.words else ""


def name_words(name: str) -> list[str]:
    """`JPEGImages_2017` has the words jpeg, images and 2017."""
    return [word.lower() for word in _WORD.findall(name)]


def split_of(name: str) -> str | None:
    """The one of `SPLITS` that a name such as `valid`, `Training` or `seg_test` would stand for."""
    return _parsed(name)[0]


def class_folders(files: Sequence[str]) -> list[str]:
    """Each picture's class by its folders, or "". Give the names of all the pictures."""
    return [folders.label for folders in read_folders(files)]


def read_folders(files: Sequence[str]) -> list[Folders]:
    parents = [file.rpartition("/")[0] for file in files]
    paths = {parent: tuple(parent.split("/")) if parent else () for parent in parents}
    inside = defaultdict[_Path, set[str]](set)
    for path in paths.values():
        for depth, name in enumerate(path):
            inside[path[:depth]].add(name)
    splits = _splits(inside)
    containers = _containers(inside, {*paths.values()}, splits)

    def meaning(path: _Path) -> Folders:
        at = next((depth for depth in range(len(path)) if path[: depth + 1] in splits), -1)
        telling = (name for depth, name in enumerate(path) if depth != at and path[: depth + 1] not in containers)
        words = tuple(filter(None, (clean(name) for name in telling if not is_archive(name))))
        if at < 0:
            return Folders("", words)
        plain = path[at].partition(".")[0].lower()
        return Folders(plain if plain in _PLAIN else split_of(path[at]) or "", words)

    meanings = {parent: meaning(path) for parent, path in paths.items()}
    return [meanings[parent] for parent in parents]


@functools.lru_cache(maxsize=4096)
def _parsed(name: str) -> tuple[str | None, _Path]:
    """The split that a name holds, and its other words but for years and fillers."""
    words = name_words(name.partition(".")[0] if is_archive(name) else name)
    split = next((_SPELLINGS[word] for word in words if word in _SPELLINGS), None)
    return split, tuple(word for word in words if not (word in _SPELLINGS or word in _FILLERS or word.isdecimal()))


def _splits(inside: dict[_Path, set[str]]) -> set[_Path]:
    """`train` beside `test` is a split, but beside `bus` it is a class, and so is `test_track` beside `train_yard`."""
    splits: set[_Path] = set()
    names_at = defaultdict[int, set[str]](set)
    for parent, names in inside.items():
        names_at[len(parent)] |= names
    plain_level = {depth: all(map(_is_plain_split, names)) for depth, names in names_at.items()}
    for parent, names in inside.items():
        named = [name for name in names if split_of(name)]
        alike = Counter(rest for _, rest in {*map(_parsed, named)})  # how many splits share their other words
        if named and (plain_level[len(parent)] or (max(alike.values()) > 1 and 2 * len(named) >= len(names))):
            splits.update((*parent, name) for name in named)
    # One class may have only a `train` folder, where the others have `test` too.
    known = {(len(path), path[-1]) for path in splits}
    lone = ((*parent, *names) for parent, names in inside.items() if len(names) == 1)
    return splits | {path for path in lone if (len(path), path[-1]) in known}


def _is_plain_split(name: str) -> bool:
    split, rest = _parsed(name)
    return bool(split) and not rest


def _containers(inside: dict[_Path, set[str]], filled: set[_Path], splits: set[_Path]) -> set[_Path]:
    """The folders that say nothing: `images`, one that every class has, and the one around or repeating a split."""
    containers: set[_Path] = set()
    never_classes = {"images", "imgs", "img"}
    names_at, parents_at = defaultdict[int, set[str]](set), defaultdict[int, set[_Path]](set)
    for parent, names in inside.items():
        names_at[len(parent)] |= names
        outer = {name for depth, name in enumerate(parent) if parent[: depth + 1] in splits}
        parents_at[len(parent)].add(tuple(name for name in parent if name not in outer))
    for parent, names in inside.items():
        alone = len(names) == 1 and parent not in filled
        everywhere = len(names_at[len(parent)]) == 1
        for name in names:
            path = (*parent, name)
            around_splits = everywhere and any((*path, inner) in splits for inner in inside.get(path, ()))
            if alone and (around_splits or parent[-1:] == (name,)):
                containers.add(path)
            elif alone and everywhere and len(parents_at[len(parent)]) > 1:
                never_classes.add(name.lower())
        # Beside `drawings`, a folder called `photos` is a class.
        if all(_is_generic(name) or (*parent, name) in splits for name in names):
            containers.update((*parent, name) for name in names if _is_generic(name))
    return containers | {
        (*parent, name) for parent, names in inside.items() for name in names if name.lower() in never_classes
    }


def _is_generic(name: str) -> bool:
    words = name_words(name)
    return len(name) > 1 and bool(words) and all(word in _FILLERS for word in words)
