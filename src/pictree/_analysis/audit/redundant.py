"""The copies that can go with nothing lost: another file shows all that they show, and holds all that they hold."""

import os
from collections import defaultdict
from collections.abc import Hashable
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import xxhash

from pictree._analysis.audit.groups import CopyGroup, Links, values_of
from pictree._analysis.audit.stated import marked_for_removal
from pictree._core.text import fold
from pictree._io.datasets.companions import companions
from pictree._io.pictures.files import Unreadable, open_file
from pictree._io.pictures.formats import HEAD_BYTES, RAW_SUFFIXES, format_of, suffix_of
from pictree._io.pictures.loader import open_picture
from pictree._records.audit import Flaw, Relation
from pictree._records.columns import Column
from pictree._records.contents import Contents

_FACTS = ("taken", "latitude", "longitude", "camera", "rating")
_PLAIN_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "PPM")
_EXTRAS = (b"MotionPhoto", b"MicroVideo", b"hdrgm:", b"GDepth:")  # in XMP: a video, a gain map or a depth map follows
_RIVALS = 50  # files with the same pixels, at most, that are each asked to stand in for another
_HEAD = 1 << 17  # bytes, within which XMP lies
_COMPARED = 1 << 22  # bytes of a companion; a longer one, such as a video, is told by these and its length


class Holdings:
    """What each file holds beside the pixels that were compared. The disk is read only when that is first asked."""

    def __init__(self, contents: Contents, classes: Column) -> None:
        self._pictures, self._classes = contents.pictures, classes.values
        self.facts = {name: values_of(contents, name) for name in _FACTS}
        self.said, self.in_file = cache(self._said), cache(self._in_file)

    def count(self, row: int) -> int:
        return len(self.said(row)) + len(self.in_file(row))

    @cached_property
    def _companions(self) -> list[list[Path]]:
        return companions(self._pictures)

    def _said(self, row: int) -> set[Hashable]:
        """Its date, place, camera, rating, label and words, and the files that go with it."""
        known = [(name, round(values[row], 4)) for name, values in self.facts.items() if not np.isnan(values[row])]
        label = [("label", self._classes[row])] if self._classes[row] >= 0 else []
        return {*known, *label, *map(fold, self._pictures.words[row]), *map(_contents_of, self._companions[row])}

    def _in_file(self, row: int) -> set[Hashable]:
        """A raw file cannot stand in for the picture that was developed from it."""
        is_raw = suffix_of(self._pictures.relative[row]) in RAW_SUFFIXES
        digest = self._pictures.digests[row]
        return {digest} if is_raw else {"developed", *_unshown(self._pictures.location(row), digest)}


def redundant_copies(
    contents: Contents, copies: list[CopyGroup], links: Links, holdings: Holdings, ranks: np.ndarray
) -> dict[int, int]:
    """Each with the better copy that stays in its place. That one is never redundant itself, or marked for removal."""
    sizes, first, unwanted = contents.pictures.sizes, links.first.tolist(), marked_for_removal(contents)
    is_same, flaws = links.relations == Relation.SAME, defaultdict[int, dict[int, int]](dict)
    for (one, other), (own, theirs) in zip(links.pairs[is_same].tolist(), links.flaws[is_same].tolist(), strict=True):
        flaws[one][other], flaws[other][one] = own, theirs

    def shows_no_more(row: int, kept: int) -> bool:
        if first[row] == first[kept]:
            return True
        own = flaws[first[row]][first[kept]]
        if flaws[first[kept]][first[row]] > Flaw.MORE_COMPRESSED:
            return False
        if (sizes[row] != sizes[kept]).any():
            return bool((sizes[row] <= sizes[kept]).all())
        return bool(own or np.isnan(holdings.facts["taken"][row]))  # or else it may be the next frame of that second

    def adds_nothing(row: int, kept: int) -> bool:
        """A later split must not repeat an earlier one, however each has been annotated."""
        return (
            shows_no_more(row, kept)
            and holdings.in_file(row) <= holdings.in_file(kept)
            and (0 <= ranks[kept] < ranks[row] or holdings.said(row) <= holdings.said(kept))
        )

    found = {}
    for group in copies:
        staying = defaultdict[int, list[tuple[int, int]]](list)  # by their pixels, each with its place in the group
        for place, row in enumerate(group.rows):
            alike = sorted(one for pixels in (first[row], *flaws[first[row]]) for one in staying[pixels][:_RIVALS])
            if (kept := next((kept for _, kept in alike if adds_nothing(row, kept)), None)) is not None:
                found[row] = kept
            elif row not in unwanted:
                staying[first[row]].append((place, row))
    return found


def _unshown(location: Path | None, digest: str) -> set[Hashable]:
    """What a file may hold beyond the pixels that were compared. Where that cannot be named, it is the file itself."""
    if location is None:
        return set()
    try:
        with open_file(location) as file:
            head = file.read(_HEAD)
            file.seek(0)
            if (kind := format_of(head[:HEAD_BYTES])) in ("TIFF", "RAW", "JPEG2000", "JXL"):
                return {digest}
            with open_picture(file) as image:
                is_deep = image.mode[0] in "IF" or (kind == "PNG" and head[24] > 8)
                if is_deep or (kind != "JPEG" and getattr(image, "is_animated", False)):
                    return {digest}
                extras = [image.has_transparency_data and "alpha", image.format not in _PLAIN_FORMATS and image.format]
            return {*filter(None, extras), *(extra for extra in _EXTRAS if extra in head)}
    except Unreadable:
        return {digest}


def _contents_of(companion: Path) -> Hashable:
    try:
        with open_file(companion) as file:
            return xxhash.xxh3_128_digest(file.read(_COMPARED)), file.seek(0, os.SEEK_END)
    except Unreadable:
        return companion
