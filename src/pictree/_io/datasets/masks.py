"""Masks and depth maps, which are named after a picture and are no pictures themselves."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pictree._io.datasets.folders import PICTURE_WORDS
from pictree._io.datasets.roles import DEPTH_WORDS, ROLE_WORDS, parts_of
from pictree._io.pictures.files import Unreadable
from pictree._io.pictures.formats import stem_of, suffix_of
from pictree._io.pictures.loader import load_picture

_HINTS = [word for word in ROLE_WORDS if not any(other in word for other in ROLE_WORDS - {word})]
_SEPARATOR = re.compile(r"[/\\]")
_LOOKED_AT = 3  # of the files that are named in one way

_Words = tuple[str, ...]


class Mask(NamedTuple):
    kind: str  # as messages call it
    pictures: list[int]  # none, if its picture is missing


class _Name(NamedTuple):
    folder: _Words
    stem: _Words
    folder_roles: _Words
    stem_roles: _Words
    among_pictures: bool  # as in `segmentation/images`


def find_masks(locations: Sequence[str]) -> dict[int, Mask]:
    """The masks among some picture files, by their indices. A few are opened, as `masks` may also be a class."""
    first, last = min(locations, default=""), max(locations, default="")
    shared = max((at for at, sign in enumerate(first) if sign in "/\\" and last.startswith(first[: at + 1])), default=0)
    everything = "\n".join(location[shared:] for location in locations).lower()
    if not any(hint in everything for hint in _HINTS):
        return {}
    names = [_name(location[shared:]) for location in locations]
    pictures, in_folder = defaultdict(list), defaultdict(list)
    alike: dict[tuple[_Words, _Words, str], list[int]] = defaultdict(list)
    for index, name in enumerate(names):
        if name.folder_roles or name.stem_roles:
            alike[name.folder_roles, name.stem_roles, suffix_of(locations[index])].append(index)
        if not name.stem_roles and (not name.folder_roles or name.among_pictures):
            pictures[name.folder, name.stem].append(index)
            in_folder[name.folder].append(index)

    def owners(name: _Name, depth: bool) -> list[int]:
        only = in_folder[name.folder] if name.folder_roles and len(in_folder[name.folder]) == 1 and not depth else []
        tested = pictures[(*name.folder[:-1], "test", *name.folder[-1:]), name.stem]  # as `ground_truth` is laid out
        suffixed = pictures[name.folder, name.stem[:-1]] if name.folder_roles and name.stem[1:] else []  # `masks/a_L`
        roles = len(name.folder_roles + name.stem_roles)
        named_after = pictures[name.folder, name.stem] or tested or suffixed or only
        return [at for at in named_after if len(names[at].folder_roles) < roles]

    masks: dict[int, Mask] = {}
    for (folder_roles, stem_roles, _), group in alike.items():
        depth = not DEPTH_WORDS.isdisjoint(folder_roles + stem_roles)
        owned = {index: owners(names[index], depth) for index in group}
        paired = [index for index in group if owned[index]]
        looked_at = sorted(locations[index] for index in paired)[:_LOOKED_AT]
        if paired and ((depth and folder_roles) or all(_looks_made(Path(one), depth) for one in looked_at)):
            taken = group if 2 * len(paired) > len(group) else paired
            masks |= {index: Mask("depth map" if depth else "mask", owned[index]) for index in taken}
    return masks


def _name(location: str) -> _Name:
    *folders, file = _SEPARATOR.split(location)
    (folder, folder_roles), (stem, stem_roles) = _folder_parts(tuple(folders)), parts_of(stem_of(file), is_file=True)
    return _Name(folder, stem, folder_roles, stem_roles, not PICTURE_WORDS.isdisjoint(map(str.lower, folders[-2:])))


@functools.lru_cache(maxsize=64)
def _folder_parts(folders: _Words) -> tuple[_Words, _Words]:
    parts = [*map(parts_of, folders)]
    return tuple(" ".join(common) for common, _ in parts if common), tuple(role for _, roles in parts for role in roles)


def _looks_made(location: Path, depth: bool) -> bool:
    """A mask has flat areas, or two levels under the noise of JPEG. A depth map is grey."""
    try:
        pixels = np.asarray(load_picture(location, 256).image, np.int16)
    except Unreadable:
        return True
    if depth:
        return bool(np.ptp(pixels, axis=2).max() <= 2)
    flat = (pixels[:, 1:] == pixels[:, :-1]).all(axis=2)
    return bool(flat.sum() >= 0.7 * flat.size or np.mean((pixels < 16) | (pixels > 239)) >= 0.9)
