"""What two pictures are to each other, and if they are copies, how each falls short of the other."""

import os
import threading
from contextlib import nullcontext
from functools import cached_property

import numpy as np
from PIL import Image, ImageChops, ImageStat

from pictree._analysis.audit.align import details, read, sums
from pictree._analysis.audit.compare import Overlay, correlation, overlay
from pictree._analysis.audit.confirm import Verdict, confirm
from pictree._analysis.audit.frames import Unframed, opened, shown_by
from pictree._io.pictures.files import open_file
from pictree._io.pictures.loader import Unreadable, load_original, open_picture
from pictree._records.audit import Flaw, Link, Relation, Turn
from pictree._records.pictures import Pictures

_WITHIN = 0.93  # the share of its detail that a copy has inside the other
_CUT = 0.03  # the share of detail that a crop has lost, at least
_FRAME = 0.08  # the logarithm of the area that one has beyond the other, with nothing in it
_STEADY = 0.08  # by which the shots of a burst are turned, stretched or zoomed, at most
_BY_CHANCE = 0.4, 1.2  # times the squared room: the unlikeness that a copy may have, and a similar shot
_CORNERS = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]])
# For a picture that is so many times as large as its copy, the fineness below which it was enlarged.
_ENLARGED = (1.1, 1.25, 1.5, 2.0), (0.72, 0.72, 0.52, 0.38)
_LOSSLESS = ("PNG", "TIFF", "BMP", "PPM", "GIF")
_SHORTER = 0.7  # times the other's length, below which a file is the more compressed
_COARSE = 2.0  # levels by which a much more compressed copy differs, as a root mean square
_PLAIN = 0.3  # the share of a thumbnail that is flat, from which it may be a page or a drawing
_LARGE = 6e6  # pixels; two such pictures take so much memory that only a few pairs are compared at once
_FEW_AT_ONCE = threading.Semaphore(4)
_LEAST_STRIP = 14  # pixels of their thumbnails that two tiles share
_SAME_STRIP = 0.92, 7  # the correlation of its fine detail, and the levels by which its tones may differ on average
_SHARPENED = 3.0  # by which sharpening may have strengthened a copy's finest detail


class Pair:
    """Two pictures of a model. Their thumbnails propose what they are to each other, and their files confirm it."""

    def __init__(self, pictures: Pictures, one: int, other: int) -> None:
        self.pictures, self.rows = pictures, (one, other)
        self.sizes = np.maximum(pictures.sizes[[one, other]], 1)
        self.thumbnails = [opened(pictures.thumbnails[row]) for row in self.rows]

    def link(self, room: float) -> Link | None:
        """The less `room` their sketches have among others, the more alike two pictures can be by chance."""
        with _FEW_AT_ONCE if self.sizes.prod(axis=1, dtype=float).max() > _LARGE else nullcontext():
            return self._link(room)

    def _link(self, room: float) -> Link | None:
        verdict = self._confirmed(np.eye(3)) if self._agree_in_place() else None
        if verdict == Verdict.SAME:
            return self._same()
        if verdict == Verdict.REWRITTEN:
            return Link(Relation.DIFFERENT, 0.0)
        shots = [shown_by(self.pictures, row, image) for row, image in zip(self.rows, self.thumbnails, strict=True)]
        seen = overlay(shots[0].image, shots[1].image)
        if seen is None:
            return None
        whole = shots[1].place @ seen.placement @ np.linalg.inv(shots[0].place)
        (a, b), (c, d) = linear = self.sizes[1][:, None] * whole[:2, :2] / self.sizes[0]  # from pixels to pixels
        scale, mirrored = float(np.sqrt(abs(np.linalg.det(linear)))), a * d < b * c
        # A camera makes all its shots in one size. Of two that are not turned or zoomed, either may be the next shot.
        like_shots = self._have_one_size and not mirrored and min(a, d) > 0.9 and abs(np.log(scale)) < 0.06
        corners = shots[0].place @ _CORNERS
        moved = float(np.abs(whole @ corners - corners).max() * min(self.thumbnails[0].size))
        relation = _relation(seen, like_shots, moved, small=min(shots[0].image.size) < 48)
        if relation is None or 1 - seen.likeness > _BY_CHANCE[relation == Relation.SIMILAR] * room**2 + 0.001:
            return None
        # A blurred copy cannot be confirmed, and two photographs that have moved have no writing to be told by.
        may_be_altered = relation == Relation.COPY and like_shots and not any(seen.blur)
        if verdict is None and max(seen.blur) < 0.9 and (may_be_altered or self._are_plain()):
            verdict = self._confirmed(whole)
        if verdict == Verdict.REWRITTEN:
            return Link(Relation.DIFFERENT, 0.0)
        if may_be_altered and verdict == Verdict.ALTERED:
            relation = Relation.ALTERED
        if relation != Relation.COPY:
            return Link(relation, seen.likeness)
        tones, ground = [_tones(shot) for shot in shots], np.log(abs(np.linalg.det(whole)))
        flaws = [_visible_flaws(seen, tones, side) for side in (0, 1)]
        if Flaw.CROPPED not in flaws[0] | flaws[1] and abs(ground) > _FRAME:
            flaws[int(ground < 0)] |= Flaw.FRAMED
        turn = Turn(int(mirrored) + 2 * int(abs(b) + abs(c) > 0.06 * scale or (a < 0 and d < 0)))
        return Link(relation, seen.likeness, self._with_size_flaws(flaws, scale), turn)

    def tile_link(self, shift: np.ndarray) -> Link | None:
        """`shift` is in pixels of the thumbnails."""
        sizes = np.array([image.size for image in self.thumbnails])
        start, end = np.ceil(np.maximum(-shift, 0)), np.floor(np.minimum(sizes[0], sizes[1] - shift))
        if min(end - start) < _LEAST_STRIP:
            return None
        places = [np.diag([*(end - start) / size, 1]) for size in sizes]
        places[0][:2, 2], places[1][:2, 2] = start / sizes[0], (start + shift) / sizes[1]
        columns, rows = ((end - start) / 2).astype(int).tolist()
        (one, inside), (other, _) = (
            read(sums(image.convert("L")), place, rows, columns)
            for image, place in zip(self.thumbnails, places, strict=True)
        )
        likeness = correlation(*details(inside, 3, one, other))
        if likeness < _SAME_STRIP[0] or np.abs(one - other).mean() > _SAME_STRIP[1]:
            return None
        if self._are_plain() and self._confirmed(places[1] @ np.linalg.inv(places[0])) != Verdict.EDITED:
            return None
        return Link(Relation.TILE, likeness)

    @cached_property
    def _originals(self) -> tuple[Image.Image, Image.Image] | None:
        one, other = (load_original(self.pictures, row) for row in self.rows)
        return (one, other) if one and other else None

    @cached_property
    def _have_one_size(self) -> bool:
        return bool((self.sizes[0] == self.sizes[1]).all())

    def _confirmed(self, placement: np.ndarray) -> Verdict | None:
        verdict = None if self._are_two_shots() else self._originals and confirm(*self._originals, placement)
        # Other writing on one and the same photograph is a caption or a watermark.
        return Verdict.ALTERED if verdict == Verdict.REWRITTEN and not self._are_plain() else verdict

    def _are_two_shots(self) -> bool:
        """A camera's clock settles this without the files. A copy may have had its time zone changed."""
        camera, taken = (self.pictures.columns.get(name) for name in ("camera", "taken"))
        if camera is None or taken is None or not self._have_one_size:
            return False
        return bool(camera.values[[*self.rows]].min() >= 0 and np.ptp(taken.values[[*self.rows]]) % 900 > 0)

    def _agree_in_place(self) -> bool:
        """Whether they have one shape, and the same tones in every part."""
        (width, height), (other_width, other_height) = self.sizes.tolist()
        if abs(np.log(width * other_height / (height * other_width))) > 0.005 + 1 / self.sizes.min():
            return False
        one, other = (np.asarray(image.resize((12, 12), Image.Resampling.BOX), float) for image in self.thumbnails)
        return bool(np.abs(one - other).mean() < 4 and np.abs(one - other).mean(axis=2).max() < 16)

    def _are_plain(self) -> bool:
        greys = (np.asarray(image.convert("L"), np.int16) for image in self.thumbnails)
        return all(
            np.count_nonzero(np.abs(grey[2:, 2:] - grey[:-2, :-2]) <= 1) >= _PLAIN * grey[2:, 2:].size for grey in greys
        )

    def _same(self) -> Link:
        """At one size, only compression can have made them differ. Where there was none, one is an edit."""
        assert self._originals
        scale = float(np.sqrt(self.sizes[1].prod(dtype=float) / self.sizes[0].prod(dtype=float)))
        flaws = [Flaw(0), Flaw(0)]
        if self._originals[0].size != self._originals[1].size:
            return Link(Relation.SAME, 1.0, self._with_size_flaws(flaws, scale, least=1))
        difference = ImageChops.difference(*self._originals)
        if not difference.getbbox():
            return Link(Relation.SAME, 1.0)
        lengths, tables = zip(*(_compression(self.pictures, row) for row in self.rows), strict=True)
        gap = ImageStat.Stat(difference.convert("L")).rms[0]
        if min(lengths) == np.inf:
            return Link(Relation.ALTERED, 1.0)
        if tables[0] and tables[0] == tables[1] and gap > _COARSE / 2:  # saving again in the same way changes less
            return Link(Relation.COPY, 1.0)
        if min(lengths) < _SHORTER * max(lengths):
            flaws[int(np.argmin(lengths))] = Flaw.MUCH_MORE_COMPRESSED if gap > _COARSE else Flaw.MORE_COMPRESSED
        return Link(Relation.SAME, 1.0, (flaws[0], flaws[1]))

    def _with_size_flaws(self, flaws: list[Flaw], scale: float, least: float = _ENLARGED[0][0]) -> tuple[Flaw, Flaw]:
        """The second is `scale` times as large as the first, which counts from `least` on."""
        larger, times = int(scale > 1), max(scale, 1 / scale)
        if times > least and Flaw.CROPPED not in flaws[larger]:  # a crop is the worse copy at any size
            if times > _ENLARGED[0][0] and self._is_enlarged(larger, times, Flaw.BLURRED in flaws[larger]):
                flaws[larger] |= Flaw.ENLARGED
            else:  # it only looks soft beside a copy that was sharpened
                flaws[larger] &= ~(Flaw.SOFTER | Flaw.BLURRED)
                flaws[1 - larger] |= Flaw.SMALLER
        return flaws[0], flaws[1]

    def _is_enlarged(self, side: int, times: float, looks_blurred: bool) -> bool:
        """Whether a picture's pixels beyond its copy's hold next to no detail. A camera's own file is trusted."""
        camera = self.pictures.columns.get("camera")
        if self._originals is None or (camera is not None and camera.values[self.rows[side]] >= 0):
            return looks_blurred and self._originals is None
        step = min(times, _ENLARGED[0][-1])
        own, copy = (self._originals[which].convert("L").convert("F") for which in (side, 1 - side))
        reduced, finest = _reduced(_reduced(own, times / step)[0], step)
        # In a blurred enlargement both of its own scales are mere noise, so the copy's detail counts too; but only in
        # part, as small copies are often sharpened.
        coarser = max(_reduced(reduced, step)[1], _reduced(copy, step)[1] / _SHARPENED)
        return bool(finest < np.interp(step, *_ENLARGED) * coarser)


def _relation(seen: Overlay, like_shots: bool, moved: float, small: bool) -> Relation | None:
    """`moved` is in pixels of the thumbnail. The worst patches are passed over where they could be a watermark."""
    usual, most, worst = (seen.mismatch[round(share * (len(seen.mismatch) - 1))] for share in (0.4, 0.85, 1))
    # In a regular pattern some crop may fit by chance, so a crop must fit better than a whole picture.
    same = seen.likeness >= (0.985 if small else 0.9) and most <= (
        0.4 if seen.likeness >= 0.97 else 0.28 if min(seen.shared) > _WITHIN else 0.2
    )
    if like_shots:
        if moved < 0.6 and same and worst <= 0.55:
            return Relation.COPY
        if same and (moved < 0.6 or (seen.likeness >= 0.98 and most <= 0.2)):
            return Relation.ALTERED if moved < 0.6 else Relation.OVERLAP
    elif same:
        return Relation.COPY if max(seen.shared) >= _WITHIN - 0.08 * small else Relation.OVERLAP
    alike = seen.likeness >= (0.94 if small else 0.88) or (like_shots and not small and usual <= 0.25)
    steady = np.abs(seen.placement[:2, :2] - np.eye(2)).max() < _STEADY
    return Relation.SIMILAR if alike and steady else None


def _tones(shot: Unframed) -> tuple[float, float]:
    """Its contrast, and how vivid its colours are beside that."""
    pixels = np.asarray(shot.image)[::4, ::4].reshape(-1, 3).T.astype(np.float32, order="C")
    return (contrast := pixels.std()), np.ptp(pixels, axis=0).mean() / (contrast + 1)


def _visible_flaws(seen: Overlay, tones: list[tuple[float, float]], side: int) -> Flaw:
    contrasts, colours = zip(tones[side], tones[1 - side], strict=True)
    cropped = seen.shared[1 - side] < seen.shared[side] - _CUT
    found = {
        Flaw.BLURRED: seen.blur[side] >= 0.9,
        Flaw.SOFTER: 0 < seen.blur[side] < 0.9,
        Flaw.CROPPED: cropped,
        Flaw.FADED: not cropped and contrasts[0] < 0.5 * contrasts[1],
        Flaw.GREY: colours[0] < 0.25 * colours[1] and colours[1] > 0.05,
    }
    return Flaw(sum(flaw for flaw, present in found.items() if present))


def _reduced(grey: Image.Image, times: float) -> tuple[Image.Image, float]:
    """A smaller picture, and the strength of the detail that it has lost."""
    width, height = (max(2, round(side / times)) for side in grey.size)
    smaller = grey.resize((width, height), Image.Resampling.LANCZOS)
    return smaller, float(np.std(np.asarray(grey) - np.asarray(smaller.resize(grey.size, Image.Resampling.LANCZOS))))


def _compression(pictures: Pictures, row: int) -> tuple[float, object]:
    """A file's length, which is infinite in a format that loses nothing, and a JPEG's tables of quantisation."""
    location = pictures.location(row)
    assert location
    try:
        with open_file(location) as file, open_picture(file) as image:
            length = np.inf if image.format in _LOSSLESS else file.seek(0, os.SEEK_END)
            return length, getattr(image, "quantization", None)
    except Unreadable:
        return np.inf, None
