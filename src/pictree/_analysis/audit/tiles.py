"""Tiles that were cut from one image with some overlap, so that a strip of one is a strip of another.

Such tiles need not look alike as wholes. So they are proposed by landmarks: spots that stand out from their
surroundings, which both tiles have wherever they overlap, with the same look and all at the same distance.
"""

import numpy as np
import scipy  # which loads ndimage only once it is used
from PIL import Image

from pictree._analysis.audit.align import correlation, details
from pictree._core.neighbours import nearest
from pictree._core.space import unit_rows
from pictree._records.audit import LANDMARK

_MOST = 64  # landmarks of one picture
_AROUND = np.stack(np.meshgrid(*[np.arange(-6, 7, 4)] * 2)).reshape(2, 1, -1)  # where a landmark's look is read
_MARGIN = 7  # pixels
_FAINTEST = 1.0  # levels by which a landmark stands out
_STEPS = 16  # to a pixel, in a landmark's place
_SAME_LOOK = 0.97  # a cosine
_LEAST_SHIFT = 3  # pixels; pictures that lie closer are compared as wholes
_LIKENESS = 0.92  # the correlation of the strips' fine detail
_SAME_TONES = 7  # levels, on average


def landmarks_of(image: Image.Image) -> np.ndarray:
    """(landmarks, LANDMARK) int16, of a whole thumbnail."""
    grey = scipy.ndimage.gaussian_filter(np.asarray(image.convert("L"), np.float32), 1.5)
    spots = np.abs(grey - scipy.ndimage.gaussian_filter(grey, 2.2, truncate=2.5))
    peaks = (spots == scipy.ndimage.maximum_filter(spots, max(5, max(image.size) // 28 * 2 + 1))) & (spots > _FAINTEST)
    y, x = (place + _MARGIN for place in np.nonzero(peaks[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]))
    strongest = np.argsort(-spots[y, x], kind="stable")[:_MOST]
    y, x = y[strongest], x[strongest]
    before, after = np.array([spots[y - 1, x], spots[y, x - 1]]), np.array([spots[y + 1, x], spots[y, x + 1]])
    places = np.array([y, x]) + (after - before) / (2 * (2 * spots[y, x] - before - after) + 1e-6)
    looks = scipy.ndimage.map_coordinates(grey, places[..., None] + _AROUND, order=1)
    looks = 1000 * unit_rows(looks - looks.mean(axis=1, keepdims=True))
    return np.rint(np.hstack([_STEPS * places[::-1].T, looks])).astype(np.int16).reshape(-1, LANDMARK)


def shifted_pairs(
    landmarks: np.ndarray, owners: np.ndarray, is_new: np.ndarray, jobs: int
) -> dict[tuple[int, int], np.ndarray]:
    """Pairs of `owners`, the lower first, with the (x, y) by which the second's landmarks lie further on.

    The thumbnails must be of one scale. `is_new` marks the landmarks whose partners are wanted.
    """
    looks, asking = unit_rows(landmarks[:, 2:].astype(np.float32)), np.flatnonzero(is_new)
    partners, cosines = nearest(looks, 6, jobs, looks[asking])
    rows, ranks = np.nonzero((cosines > _SAME_LOOK) & (owners[partners] != owners[asking, None]))
    matches = np.stack([asking[rows], partners[rows, ranks]], axis=1)
    matches = np.unique(np.take_along_axis(matches, owners[matches].argsort(axis=1), axis=1), axis=0)
    shifts = (landmarks[matches[:, 1], :2] - landmarks[matches[:, 0], :2]) / _STEPS
    moved = np.abs(shifts).max(axis=1, initial=0) >= _LEAST_SHIFT
    pairs, shifts = owners[matches[moved]], shifts[moved]
    order = np.lexsort(pairs.T[::-1])
    known, starts, counts = np.unique(pairs[order], axis=0, return_index=True, return_counts=True)
    found = {}
    for (one, other), start, count in zip(
        *(part[counts > 1].tolist() for part in (known, starts, counts)), strict=True
    ):
        own = shifts[order[start : start + count]]
        agreeing = np.abs(own[:, None] - own).max(axis=2) < 1
        if (best := agreeing[agreeing.sum(axis=1).argmax()]).sum() > 1:
            found[one, other] = np.median(own[best], axis=0)
    return found


def shared_strip(one: Image.Image, other: Image.Image, shift: np.ndarray) -> float:
    """The likeness of two thumbnails where they overlap at this `shift`, or 0 if they are not the same there."""
    start, end = np.ceil(np.maximum(-shift, 0)), np.floor(np.minimum(one.size, other.size - shift))
    if min(end - start) < 2 * _MARGIN:
        return 0.0
    size = tuple((end - start).astype(int).tolist())
    strips = [
        image.resize(size, Image.Resampling.BICUBIC, (*(start + offset), *(end + offset)))
        for image, offset in ((one, 0), (other, shift))
    ]
    colours = scipy.ndimage.gaussian_filter(np.array(strips, np.float32), (0, 0.8, 0.8, 0))
    likeness = correlation(*details(colours.mean(axis=3), np.ones(size[::-1], bool), 7))
    return likeness if likeness >= _LIKENESS and np.abs(colours[0] - colours[1]).mean() <= _SAME_TONES else 0.0
