"""Tiles that were cut from one image with some overlap, so that a strip of one is a strip of another.

Such tiles need not look alike as wholes. So they are proposed by landmarks: spots that stand out from their
surroundings, which both tiles have wherever they overlap, with the same look and all at the same distance.
"""

from functools import lru_cache, partial

import numpy as np
import scipy  # which loads ndimage only once it is used
from PIL import Image

from pictree._core.space import unit_rows
from pictree._core.threads import blocks, in_order, serial_blas
from pictree._records.audit import LANDMARK

_MOST = 64  # landmarks of one picture
_AROUND = np.stack(np.meshgrid(*[np.arange(-6, 7, 4)] * 2)).reshape(2, 1, -1)  # where a landmark's look is read
_MARGIN = 7  # pixels
_FAINTEST = 1.0  # levels by which a landmark stands out
_STEPS = 16  # to a pixel, in a landmark's place
_LENGTH = 1000  # of a look
_SAME_LOOK = 0.97  # a cosine
_LEAST_SHIFT = 3  # pixels; pictures that lie closer are compared as wholes
_PARTNERS = 2  # for each landmark, each from a search of its own
_SORTINGS, _BESIDE = 3, 3  # a search puts the landmarks in so many orders, and looks at so many on either side
_AT_ONCE = 1 << 14  # landmarks


def landmarks_of(image: Image.Image) -> np.ndarray:
    """(landmarks, LANDMARK) int16, of a whole thumbnail."""
    grey = (
        _blurring(image.height, 1.5, 6) @ np.asarray(image.convert("L"), np.float32) @ _blurring(image.width, 1.5, 6).T
    )
    spots = np.abs(grey - _blurring(image.height, 2.2, 6) @ grey @ _blurring(image.width, 2.2, 6).T)
    reach = max(2, max(image.size) // 28)
    highest = np.pad(spots, reach)
    for step in np.diff(np.minimum(2 ** np.arange(6), 2 * reach + 1)).tolist():  # each doubles the window
        if step:
            highest = np.maximum(highest[step:], highest[:-step])
            highest = np.maximum(highest[:, step:], highest[:, :-step])
    peaks = (spots == highest) & (spots > _FAINTEST)
    y, x = (place + _MARGIN for place in np.nonzero(peaks[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]))
    strongest = np.argsort(-spots[y, x], kind="stable")[:_MOST]
    y, x = y[strongest], x[strongest]
    before, after = np.array([spots[y - 1, x], spots[y, x - 1]]), np.array([spots[y + 1, x], spots[y, x + 1]])
    places = np.array([y, x]) + (after - before) / (2 * (2 * spots[y, x] - before - after) + 1e-6)
    looks = scipy.ndimage.map_coordinates(grey, places[..., None] + _AROUND, order=1)
    looks = _LENGTH * unit_rows(looks - looks.mean(axis=1, keepdims=True))
    return np.rint(np.hstack([_STEPS * places[::-1].T, looks])).astype(np.int16).reshape(-1, LANDMARK)


@lru_cache(maxsize=256)
def _blurring(side: int, spread: float, reach: int) -> np.ndarray:
    """A Gaussian filter as a matrix, which at the size of a thumbnail is several times as fast."""
    return np.asarray(scipy.ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), spread, axis=0, radius=reach))


def shifted_pairs(
    landmarks: np.ndarray, owners: np.ndarray, sides: np.ndarray, is_new: np.ndarray, jobs: int
) -> dict[tuple[int, int], np.ndarray]:
    """Pairs of `owners`, the lower first, with the (x, y) by which the second's landmarks lie further on.

    `sides` and `is_new` are by owner. The two have one longer side, and so thumbnails of one scale, and one is new.
    """
    if not is_new[owners].any():
        return {}
    with serial_blas():
        partners = np.array([*in_order(partial(_partners, landmarks, owners, sides), range(_PARTNERS), jobs)])
    ones = np.flatnonzero((partners >= 0) & (is_new[owners] | is_new[owners[partners]]))
    ones, others = ones % len(owners), partners.ravel()[ones]
    swapped = owners[ones] > owners[others]
    matches = np.unique(np.where(swapped, others, ones).astype(np.int64) << 32 | np.where(swapped, ones, others))
    pairs = owners[matches >> 32].astype(np.int64) << 32 | owners[matches & 0xFFFFFFFF]
    order = np.argsort(pairs, kind="stable")
    known, starts, counts = np.unique(pairs[order], return_index=True, return_counts=True)
    found = {}
    for pair, start, count in np.stack([part[counts > 1] for part in (known, starts, counts)], axis=1).tolist():
        own = matches[order[start : start + count]]
        shifts = (landmarks[own & 0xFFFFFFFF, :2] - landmarks[own >> 32, :2]) / _STEPS
        agreeing = np.abs(shifts[:, None] - shifts).max(axis=2) < 1
        if (best := agreeing[agreeing.sum(axis=1).argmax()]).sum() > 1:
            found[divmod(pair, 1 << 32)] = np.median(shifts[best], axis=0)
    return found


def _partners(landmarks: np.ndarray, owners: np.ndarray, sides: np.ndarray, seed: int) -> np.ndarray:
    """For each landmark, the one with most nearly its look at another place of another picture, or -1.

    They are sorted by the side that they lie on of each of some random planes, which brings like ones together.
    """
    count, parts = len(landmarks), blocks(len(landmarks), _AT_ONCE)
    partners, cosines = np.full(count, -1, np.int32), np.full(count, _SAME_LOOK, np.float32)
    for planes in np.random.default_rng(seed).standard_normal((_SORTINGS, LANDMARK - 2, 32), np.float32):
        keys = sides[owners].astype(np.int64) << 32
        for part in parts:
            keys[part] |= np.packbits(landmarks[part, 2:].astype(np.float32) @ planes > 0).view(">u4")
        order = np.argsort(keys, kind="stable")
        for part in parts:
            rows = order[part.start : part.stop + _BESIDE]
            own, whose, best = landmarks[rows].T.astype(np.float32, order="C"), owners[rows], cosines[rows]
            for step in range(1, _BESIDE + 1):
                likeness = np.einsum("ij,ij->j", own[2:, step:], own[2:, :-step]) / _LENGTH**2
                likeness *= np.abs(own[:2, step:] - own[:2, :-step]).max(axis=0) >= _LEAST_SHIFT * _STEPS
                likeness *= (whose[step:] != whose[:-step]) & (sides[whose[step:]] == sides[whose[:-step]])
                for one, other in ((0, step), (step, 0)):
                    better = np.flatnonzero(likeness > best[one : one + len(likeness)])
                    best[better + one], partners[rows[better + one]] = likeness[better], rows[better + other]
            cosines[rows] = best
    return partners
