"""Whether a file that has other pixels than before still holds the same photograph, by the two thumbnails."""

import io

import numpy as np
from PIL import Image

from pictree._analysis.audit.frames import opened, unframed
from pictree._core.libraries import library

_CELLS = 24  # across a coarse view
_LEVELS = 10  # by which saving again may change one of its cells
_MISMATCH = 0.22  # the part of its detail that the usual patch may lose by retouching
_STILL = 0.03  # by which a picture may be zoomed or turned and yet count as neither
_SHIFT = 0.006  # of the picture's side
_INK = 24  # levels by which a letter shows in a thumbnail, and compression does not
_PLAIN = 0.6  # the share of a page or a screen that is plain ground, at least


def is_retouched(earlier: bytes, later: bytes, same_size: bool) -> bool:
    """Changes of tone, colour, size and sharpness count as retouching, as do crops, turns and small repairs."""
    if _has_other_text(earlier, later):
        return False
    if look_alike(coarse(earlier), coarse(later)):  # which a picture without detail can only show in this way
        return True
    one, other = unframed(opened(earlier)), unframed(opened(later))
    seen = library("pictree._analysis.audit.compare").overlay(one.image, other.image)  # which loads Numba
    if seen is None or np.median(seen.mismatch) > _MISMATCH:
        return False
    # Retouching does not slide a scene along inside its frame. The next shot from the same spot does.
    whole = other.place @ seen.placement @ np.linalg.inv(one.place)
    slid = np.abs((whole @ [0.5, 0.5, 1])[:2] - 0.5).max() > _SHIFT
    return not (same_size and slid and np.abs(whole[:2, :2] - np.eye(2)).max() < _STILL)


def coarse(thumbnail: bytes) -> np.ndarray:
    with Image.open(io.BytesIO(thumbnail)) as image:
        return np.asarray(image.convert("RGB").resize((_CELLS, _CELLS), Image.Resampling.BOX), np.int16).ravel()


def look_alike(views: np.ndarray, view: np.ndarray) -> np.ndarray:
    """For each of some coarse views, or for one, whether it could be of the same picture as `view`."""
    return np.asarray(np.abs(views - view).max(axis=-1) <= _LEVELS)


def _has_other_text(earlier: bytes, later: bytes) -> bool:
    """Two bills of one layout are plain, and the same but for a few spots where ink has both come and gone.

    A repair only takes away, a caption only adds, and saving again or a change of tone touches all the detail.
    """
    one, other = (np.asarray(Image.open(io.BytesIO(data)).convert("L"), np.int16) for data in (earlier, later))
    if one.shape != other.shape or min(one.shape) < 2:
        return False
    steps, change = np.abs(np.diff(one, axis=0)), (other - one)[1:]
    at_edges = change[steps > _LEVELS]
    if (steps <= 2).mean() < _PLAIN or not len(at_edges) or np.median(np.abs(at_edges)) > 0:
        return False
    gone, come = (int(np.count_nonzero(sign * change > _INK)) for sign in (1, -1))
    return min(gone, come) > max(gone, come) / 10
