"""What one source says of a picture, and adding sources up."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from pictree._io.metadata.times import Moment, best_time
from pictree._io.words.text import split_description

Branch = tuple[str, ...]  # a hierarchical keyword, from its top level down

TREE_TOP, TAGS_TOP = "pictree", "pictree tags"
_PROGRAMS = frozenset({TREE_TOP, TAGS_TOP, "darktable", "_Digikam_Internal_Tags_"})  # tops of programs' own branches
PLACE_NAMES = ("location", "city", "state", "country")


@dataclass
class Metadata:
    keywords: list[str] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)
    place: tuple[float, float] | None = None  # latitude and longitude in degrees
    camera: str | None = None
    rating: float | None = None  # stars, or -1 for a rejected picture
    place_names: dict[str, str] = field(default_factory=dict)  # by those of `PLACE_NAMES` that are known

    @property
    def taken(self) -> datetime | None:
        return best_time(self.moments)

    def add(self, other: Metadata) -> None:
        """Words add up. For any other fact, the first source that has it wins."""
        self.keywords += other.keywords
        self.branches += other.branches
        self.captions += other.captions
        self.moments += other.moments
        self.place_names = self.place_names or other.place_names
        self.place = self.place or other.place
        self.camera = self.camera or other.camera
        self.rating = other.rating if self.rating is None else self.rating

    def users_own(self) -> Metadata:
        """The user's keywords, each both as a plain one and in a branch, without what programs write for themselves."""
        keywords, branches = self._without_bookkeeping()
        levels = {level for branch in branches for level in branch}
        leaves = [branch[-1] for branch in branches]
        return Metadata(keywords + leaves, branches + [(word,) for word in keywords if word not in levels])

    def words(self) -> list[str]:
        keywords, branches = self._without_bookkeeping()
        captions = (word for caption in self.captions for word in split_description(caption))
        return [*keywords, *(level for branch in branches for level in branch), *captions]

    def _without_bookkeeping(self) -> tuple[list[str], list[Branch]]:
        """A program also writes the levels of its branches as plain keywords."""
        branches = [branch for branch in self.branches if not is_bookkeeping(branch)]
        theirs = {level for branch in self.branches if is_bookkeeping(branch) for level in branch}
        theirs -= {level for branch in branches for level in branch}
        return [word for word in self.keywords if word not in theirs and not is_bookkeeping(word.split("|"))], branches


def is_bookkeeping(branch: Branch | list[str]) -> bool:
    return branch[0] in _PROGRAMS and (len(branch) > 1 or branch[0] == TREE_TOP)


def place_of(latitude: float, longitude: float) -> tuple[float, float] | None:
    """A device without a fix writes 0, 0."""
    known = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return (round(latitude, 7), round(longitude, 7)) if known else None


def camera_of(make: str, model: str) -> str | None:
    """Some models repeat their maker, as in "NIKON CORPORATION" and "NIKON D750"."""
    brand = make.partition(" ")[0]
    return (model if brand.casefold() in model.casefold() else f"{brand} {model}").strip()[:100] or None


def rating_of(value: object) -> float | None:
    try:
        rating = float(str(value))
    except ValueError:
        return None
    return rating if -1 <= rating <= 5 else None
