"""A second look, at the files' own pixels, at two pictures whose thumbnails agree.

A thumbnail hides the sum on a bill and the scratch on a part. Here the two are cut into small cells, and a cell has
changed if it differs by far more, for its contrast, than compression and resampling make the others differ.
"""

from enum import Enum, auto

import numpy as np
import scipy  # which loads ndimage only once it is used
from PIL import Image, ImageChops, ImageFilter, ImageStat

from pictree._analysis.audit.align import refined, sums
from pictree._analysis.audit.compare import matched_greys

_CELL = 12  # pixels
_GRAIN = 20  # levels that are added to a cell's contrast, so that noise on a plain ground is no change
_CONTRASTS = 12, 40, 100  # between the classes of cells that are compared with each other
# Bars for a cell's difference: times the usual one, plus so many levels; but at most this share of its contrast.
_UNSEEN = 2.0, 3.0, 0.22  # none passes it in the same picture
_CHANGED = 2.5, 4.0, 0.3
_EDITED_PIXELS = 600_000  # at which an edited copy is compared, as it is never taken for the same picture
_FINER = ((100, 3, 0.0), (220, 2, 0.0))  # the levels at which a placement is refined
_IN_PLACE = 0.012  # of a side: how far a corner may lie from the other picture's
_SAME_TONES = 1.5  # levels by which large parts may differ in colour, on average
_SAME_COLOURS = 0.6  # of their contrast, for small spots of colour, which compression treats more roughly than grey
_SAME_FOCUS = 1.08, 1.3  # the ratio of their fine detail: at one size, and where one was resampled
_GROUND = 0.5  # the share of a neighbourhood that is of one level, around writing


class Verdict(Enum):
    SAME = auto()  # they differ only as compression and resampling make pictures differ
    EDITED = auto()  # all that they both show agrees, once it is laid together and recoloured
    ALTERED = auto()  # a small part differs, such as a watermark or a defect
    REWRITTEN = auto()  # where one has writing or a drawing on a plain ground, the other has another


def confirm(one: Image.Image, other: Image.Image, placement: np.ndarray) -> Verdict:
    """`placement` lays `one` over `other` roughly. Both are RGB."""
    in_place, resized = _is_in_place(placement), one.size != other.size
    if in_place:
        size = min(one.size, other.size)
        one, other = (image if image.size == size else _resized(image, size) for image in (one, other))
    untouched = in_place and _have_same_tones(one, other)
    greys, inside = ((one.convert("L"), other.convert("L")), None) if untouched else _laid(one, other, placement)
    if min(greys[0].size) < _CELL:
        return Verdict.EDITED
    contrast, gaps = np.minimum(*map(_contrast, greys)), _difference(*greys)
    if inside is not None:
        gaps *= _cells(inside).all(axis=2)
    usual, scale = _usual(gaps, contrast), contrast + _GRAIN
    unseen = gaps <= np.minimum(_UNSEEN[0] * usual + _UNSEEN[1], _UNSEEN[2] * scale)
    if untouched and unseen.all() and _have_same_colours(one, other) and _have_same_focus(*greys, resized):
        return Verdict.SAME
    bar = _CHANGED[0] * usual + _CHANGED[1]
    changed = (gaps > np.minimum(bar, _CHANGED[2] * scale)) & (gaps > _CHANGED[2] * scale / 2)
    if changed.any() and _is_writing(greys, changed):
        return Verdict.REWRITTEN
    # A change of tones is undone only roughly, so then only a strong difference counts.
    return Verdict.ALTERED if (gaps > (bar if untouched else np.maximum(bar, 0.7 * scale))).any() else Verdict.EDITED


def _is_in_place(placement: np.ndarray) -> bool:
    return bool(np.abs((placement - np.eye(3)) @ [[0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]]).max() < _IN_PLACE)


def _have_same_tones(one: Image.Image, other: Image.Image) -> bool:
    cells = min(16, *one.size)
    first, second = (np.asarray(image.resize((cells, cells), Image.Resampling.BOX), float) for image in (one, other))
    vividness = np.ptp(first, axis=2).mean(), np.ptp(second, axis=2).mean()
    return bool(np.abs(first - second).mean() <= _SAME_TONES and max(vividness) <= 1.04 * min(vividness) + 0.4)


def _have_same_focus(one: Image.Image, other: Image.Image, resized: bool) -> bool:
    """False if one was sharpened or softened. Compression changes only finer detail than is compared here."""
    halves = [grey.reduce(2) for grey in (one, other)]
    details = [
        ImageStat.Stat(ImageChops.difference(half, half.filter(ImageFilter.BoxBlur(1)))).rms[0] for half in halves
    ]
    return max(details) <= _SAME_FOCUS[resized] * min(details) + 0.1


def _have_same_colours(one: Image.Image, other: Image.Image) -> bool:
    if min(one.size) < 2 * _CELL:
        return True
    first, second = (image.reduce(2).convert("YCbCr").split() for image in (one, other))
    contrast = np.minimum(*(np.max([_contrast(channel) for channel in image[1:]], axis=0) for image in (first, second)))
    gaps = np.maximum(*map(_difference, first[1:], second[1:]))
    return bool((gaps <= _SAME_COLOURS * (contrast + _GRAIN)).all())


def _laid(
    one: Image.Image, other: Image.Image, placement: np.ndarray
) -> tuple[tuple[Image.Image, Image.Image], np.ndarray]:
    """Both as one channel on the grid of the one that shows less, with matched tones; and where that holds both."""
    if abs(np.linalg.det(placement)) > 1:
        one, other, placement = other, one, np.linalg.inv(placement)
    pixels = min(one.width * one.height, other.width * other.height * abs(np.linalg.det(placement)), _EDITED_PIXELS)
    one, other = _with_pixels(one, pixels), _with_pixels(other, pixels / abs(np.linalg.det(placement)))
    levels = [level for level in _FINER if level[0] ** 2 < pixels]
    if levels:
        placement = refined(sums(one.convert("L")), sums(other.convert("L")), placement, levels)[1]
    terms = (np.array(other.size)[:, None] * placement[:2] / [*one.size, 1]).ravel().tolist()
    covered = Image.new("L", other.size, 1).transform(one.size, Image.Transform.AFFINE, terms)
    other = other.transform(one.size, Image.Transform.AFFINE, terms, Image.Resampling.BICUBIC)
    inside = scipy.ndimage.minimum_filter(np.asarray(covered), 7, mode="constant") > 0
    colours = [np.array(image.split(), np.float32) for image in (one, other)]
    greys = matched_greys(colours[0], colours[1], inside | ~inside.any())
    first, second = (Image.fromarray(np.rint(grey).clip(0, 255).astype(np.uint8)) for grey in greys)
    return (first, second), inside


def _with_pixels(image: Image.Image, pixels: float) -> Image.Image:
    scale = np.sqrt(pixels / (image.width * image.height))
    width, height = (max(1, round(side * scale)) for side in image.size)
    return _resized(image, (width, height))


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


def _cells(pixels: np.ndarray) -> np.ndarray:
    """(rows, columns, pixels of a cell). The last cells are filled up with the picture's edge."""
    padded = np.pad(pixels, [(0, -side % _CELL) for side in pixels.shape], "edge")
    rows, columns = np.array(padded.shape) // _CELL
    return padded.reshape(rows, _CELL, columns, _CELL).swapaxes(1, 2).reshape(rows, columns, -1)


def _contrast(grey: Image.Image) -> np.ndarray:
    """Of each cell with those around it, since an edge leaves traces beside it."""
    cells = _cells(np.asarray(grey))
    lightest = scipy.ndimage.maximum_filter(cells.max(axis=2), 3)
    return (lightest - scipy.ndimage.minimum_filter(cells.min(axis=2), 3)).astype(np.float32)


def _difference(one: Image.Image, other: Image.Image) -> np.ndarray:
    """The greatest in each cell, without the finest grain."""
    cells = _cells(np.asarray(ImageChops.subtract(one, other, 1, 128).filter(ImageFilter.GaussianBlur(1))))
    return np.maximum(cells.max(axis=2) - 128.0, 128.0 - cells.min(axis=2))


def _usual(gaps: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """For each cell, the difference that most cells of its contrast, or of a lower one, stay below."""
    kinds = np.digitize(contrast, _CONTRASTS)
    own = [gaps[kinds == kind] for kind in range(len(_CONTRASTS) + 1)]
    return np.maximum.accumulate([np.quantile(some, 0.8) if len(some) >= 8 else 0 for some in own])[kinds]


def _is_writing(greys: tuple[Image.Image, Image.Image], changed: np.ndarray) -> bool:
    """Whether, in most of the `changed` cells, both pictures have strokes of like strength on one plain ground."""
    cells, pixels, written = _CELL * np.argwhere(changed), np.array(greys), []
    for y, x in cells[:: len(cells) // 200 + 1].tolist():
        around, own = (
            pixels[:, max(y - reach, 0) : y + _CELL + reach, max(x - reach, 0) : x + _CELL + reach]
            for reach in (_CELL, 2)
        )
        ground = np.median(around)
        ink, (weaker, stronger) = np.abs(around - ground), sorted(np.abs(own - ground).max(axis=(1, 2)))
        plain = (ink <= 0.05 * stronger).all(axis=0).mean()
        written.append(weaker > max(0.7 * stronger, 3 * _GRAIN) and plain >= _GROUND)
    return 2 * sum(written) > len(written)
