"""Matching the names in a user's list to pictures."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from pictree._core.checks import counted
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.text import clean
from pictree._io.encoding import readable_name
from pictree._io.pictures.discover import Found
from pictree._io.pictures.files import file_exists
from pictree._io.pictures.formats import PICTURE_SUFFIXES, stem_of, suffix_of

_Parts = tuple[str, ...]
_SEVERAL = -1
_NUMBER, _LAST_NUMBER = re.compile(r"0*(\d+)(?:\.0)?"), re.compile(r"\d+(?:\.0)?$")
# What web tools put around a name: Label Studio's route to a local file or its random prefix, and a URL's query.
_WEB_TRIMMINGS = re.compile(r"^.*/\?d=|(?:^|(?<=/))[0-9a-f]{8}-(?=[^/]+$)|\?\w+=[^/]*$")


@dataclass(frozen=True)
class Matches:
    picture: dict[str, int]  # name -> index into `found`; several spellings may lead to one picture
    missing: list[str]  # names that fit no picture
    ambiguous: list[str]  # names that fit several pictures, or that fit a picture no better than another name does

    def faults(self, title: str, partial: bool = False) -> list[str]:
        """Warnings about the list called `title`. Where the pictures are only some, other names are no fault."""
        lines = []
        if self.missing and not partial:
            counts = counted(len(self.missing), "name matches", "names match")
            lines.append(f"In {title}, {counts} no picture: {a_few(self.missing)}.")
        if self.ambiguous:
            counts = counted(len(self.ambiguous), "name is", "names are")
            lines.append(f"In {title}, {counts} ambiguous without folder or extension: {a_few(self.ambiguous)}.")
        return lines

    def require_some(self, found: Sequence[Found], title: str) -> None:
        if self.picture:
            return
        if self.ambiguous:
            cause = f"These are ambiguous without their folders: {a_few(self.ambiguous)}."
        else:
            cause = f"It has {a_few(self.missing)}; the pictures are {a_few([picture.file for picture in found])}."
        raise PictreeError(
            f"No name in {title} matches a picture.\n{cause} If another column names them, use --file-column."
        )


def match_names(names: Iterable[str], found: Sequence[Found], base: Path | None = None) -> Matches:
    return Matcher(found, base).match(names)


class Matcher:
    """Matches by relative path, then by the longest unambiguous end of the path: at the least, base name or stem.

    Letter case, Unicode normal form and the kind of slash or space count only where they tell two pictures apart.
    `base` is the folder of the list itself, which names may also be relative to.
    """

    def __init__(self, found: Sequence[Found], base: Path | None = None) -> None:
        self.found = found
        self._base = readable_name(str(base.resolve())) if base else ""
        self._exact = {picture.file: index for index, picture in enumerate(found)}
        self._ends: dict[tuple[Callable[[str], str], int], dict[_Parts, int]] = {}

    def count(self, names: Iterable[str]) -> int:
        """How many different pictures the names stand for."""
        return len({self._find(name)[0] for name in set(names)} - {None, _SEVERAL})

    def match(self, names: Iterable[str]) -> Matches:
        matches = Matches({}, [], [])
        doubtful: dict[int, list[tuple[str, int]]] = defaultdict(list)
        for name in dict.fromkeys(names):
            picture, closeness = self._find(name)
            if picture is None:
                matches.missing.append(name)
            elif picture == _SEVERAL:
                matches.ambiguous.append(name)
            elif closeness is None:
                matches.picture[name] = picture
            else:
                doubtful[picture].append((name, closeness))
        # A name with another folder or extension counts only if no other name has as good a claim to the picture.
        taken = set(matches.picture.values())
        for picture, claims in doubtful.items():
            best = max(closeness for _, closeness in claims)
            rivals = {_parts(name) for name, closeness in claims if closeness == best}
            for name, closeness in claims:
                if picture in taken or closeness < best:
                    matches.missing.append(name)
                elif len(rivals) > 1:
                    matches.ambiguous.append(name)
                else:
                    matches.picture[name] = picture
        return matches

    @cached_property
    def _folded(self) -> dict[_Parts, int]:
        return _table(_parts(picture.file) for picture in self.found)

    @cached_property
    def _cased(self) -> dict[_Parts, int]:
        return _table(_cased(picture.file) for picture in self.found)

    @cached_property
    def _folders(self) -> dict[Path, _Parts]:
        return {folder: _parts(readable_name(str(folder))) for folder in {picture.folder for picture in self.found}}

    @cached_property
    def _paths(self) -> list[_Parts]:
        return [self._folders[picture.folder] + _parts(readable_name(picture.relative)) for picture in self.found]

    @cached_property
    def _absolute(self) -> dict[_Parts, int]:
        return _table(self._paths)

    def _find(self, name: str, as_written: bool = True) -> tuple[int | None, int | None]:
        """The picture, and for a name that partly disagrees with its path, how much of it agrees."""
        if name in self._exact:
            return self._exact[name], None
        parts = _parts(name)
        if not parts or "\0" in name:
            return None, None
        if parts in self._folded:
            picture = self._folded[parts]
            return self._cased.get(_cased(name), _SEVERAL) if picture == _SEVERAL else picture, None
        if self._base and (beside := self._absolute.get(_parts(f"{self._base}/{name}"))) is not None:
            return beside, None
        bare = _stem(parts[-1]) == parts[-1]
        spellings = [_whole, _stem if bare or as_written else _underscored]
        if _NUMBER.fullmatch(_stem(parts[-1])):
            spellings += [_number, _last_number] if bare else [_number]
        for spelling in spellings:
            wanted = (*parts[:-1], spelling(parts[-1]))
            ending = self._by_end(wanted, spelling)
            if ending is None:
                continue
            if ending == _SEVERAL:
                return ending, None
            pairs = zip(reversed(wanted[:-1]), reversed(self._paths[ending][:-1]), strict=False)
            agreeing = next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(wanted) - 1)
            if agreeing == len(wanted) - 1 and (spelling is _whole or (bare and spelling is not _last_number)):
                return ending, None
            # The name of another file that is there, such as a damaged picture, is not a misspelling of this one.
            if file_exists(self.found[ending].folder.joinpath(*_cased(name))):
                return None, None
            return ending, 2 * agreeing + (spelling is _whole)
        plain = _WEB_TRIMMINGS.sub("", unquote(name)) if as_written else name
        return self._find(plain.replace("://", "/"), as_written=False) if plain != name else (None, None)

    def _by_end(self, wanted: _Parts, spelling: Callable[[str], str]) -> int | None:
        """Take in one more folder at a time until a single picture is left."""
        for depth in range(1, len(wanted) + 1):
            if (spelling, depth) not in self._ends:
                self._ends[spelling, depth] = _table((*path[-depth:-1], spelling(path[-1])) for path in self._paths)
            picture = self._ends[spelling, depth].get(wanted[-depth:])
            if picture is None:
                return None if depth == 1 else _SEVERAL
            if picture != _SEVERAL:
                return picture
        return _SEVERAL


def a_few(names: Sequence[str], most: int = 3) -> str:
    """Some names for a message."""
    shown = ", ".join(name if len(name) <= 80 else f"...{name[-77:]}" for name in names[:most])
    return printable(shown + (f" and {len(names) - most} more" if len(names) > most else ""))


def fold_name(name: str) -> str:
    return clean(name).casefold()


def _parts(name: str, fold: Callable[[str], str] = fold_name) -> _Parts:
    parts: list[str] = []
    for part in fold(name.strip()).replace("\\", "/").split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return tuple(parts)


def _cased(name: str) -> _Parts:
    return _parts(name, lambda text: unicodedata.normalize("NFC", text))


def _whole(name: str) -> str:
    return name


def _stem(name: str) -> str:
    return stem_of(name) if suffix_of(name) in PICTURE_SUFFIXES else name


def _underscored(name: str) -> str:
    """Label Studio renames an upload that has spaces."""
    return name.replace(" ", "_")


def _number(name: str) -> str:
    """Spreadsheets drop the zeros from a stem such as 00012, and pandas may write it as 12.0."""
    stem = _stem(name)
    return match[1] if (match := _NUMBER.fullmatch(stem)) else stem


def _last_number(name: str) -> str:
    """The id of `COCO_val2014_000000000012.jpg` or `img_12.png` is 12."""
    return _number(match[0]) if (match := _LAST_NUMBER.search(_stem(name))) else name


def _table(keys: Iterable[_Parts]) -> dict[_Parts, int]:
    table: dict[_Parts, int] = {}
    for picture, key in enumerate(keys):
        table[key] = _SEVERAL if key in table else picture
    return table
