"""How sharp and how well exposed one picture is."""

import numpy as np
import scipy  # which loads ndimage only once it is used
from PIL import Image

from pictree._analysis.audit.frames import Unframed
from pictree._analysis.audit.quality import BURNT

_ANGLES = np.radians(np.arange(0, 180, 11.25))
_DIRECTIONS = np.stack([np.cos(_ANGLES) ** 2, np.sin(2 * _ANGLES), np.sin(_ANGLES) ** 2], axis=1).astype(np.float32)
_COARSER = 3
_PARTS = 5  # along each side, of which the sharpest counts
_LEAST_SIDE = 32
_SHARES = np.array([0.0002, 0.005, 0.1, 0.995, 0.9998])  # of the pixels, from the darkest on
_WHITE = 245


def measure(shot: Unframed) -> list[float]:
    """A picture's `MEASURES`. Contrast and the three tones are in levels of 255."""
    grey = shot.image.convert("L")
    counts = np.reshape(shot.image.histogram() + grey.histogram(), (4, 256)).cumsum(axis=1) / (grey.width * grey.height)
    least, darkest, shadows, highlights, most = (counts < _SHARES[:, None, None]).sum(axis=2)
    # The brightest channel counts for highlights, since pure blue is vivid although it makes a dark grey.
    return [sharpness(grey), (most - least).max(), darkest[3], shadows[3], highlights.max(), _burnt(shot, grey)]


def _burnt(shot: Unframed, grey: Image.Image) -> float:
    """The share of white pixels, unless they are the ground of a thing that was cut out, or of a page."""
    white = np.asarray(grey) >= _WHITE
    if (share := np.count_nonzero(white) / white.size) <= BURNT:
        return share
    rim = np.concatenate([white[0], white[-1], white[:, 0], white[:, -1]])
    return 0.0 if shot.place[:2, 2].any() or rim.mean() > 0.85 or _is_drawn(grey) else share


def _is_drawn(grey: Image.Image) -> bool:
    """Whether it is lines of writing on a few flat tones, as a screenshot is. A photograph has shading."""
    pixels = np.asarray(grey)
    spans = scipy.ndimage.maximum_filter(pixels, 3) - scipy.ndimage.minimum_filter(pixels, 3)
    calm = pixels[(spans < 24) & (pixels < _WHITE - 10)]
    tones = np.sort(np.bincount(calm // 8, minlength=32))
    level_rows = (np.abs(np.diff(pixels.astype(np.int16), prepend=pixels[:, :1])) < 12).mean(axis=1) > 0.93
    return bool(tones[:-4].sum() < 0.02 * pixels.size and level_rows.mean() > 0.4)


def sharpness(grey: Image.Image) -> float:
    """Fine detail as a share of coarse detail, in the picture's sharpest part and along its softest direction.

    So a sharp subject on a soft ground is sharp, and a picture that is smeared in one direction is not.
    """
    if min(grey.size) < _LEAST_SIDE:
        return np.nan
    small = grey.resize((grey.width // _COARSER, grey.height // _COARSER), Image.Resampling.BILINEAR)
    parts = min(_PARTS, min(small.size) // 8)
    fine = _bends(scipy.ndimage.gaussian_filter(np.asarray(grey, np.float32), 0.6)[2:-2, 2:-2], 2, parts)
    coarse = _bends(scipy.ndimage.gaussian_filter(np.asarray(small, np.float32), 0.5), 1, parts)
    # In a part with little in it, noise would pass for fine detail.
    return float((fine / (coarse + 0.2 * coarse.max(axis=1, keepdims=True) + 3)).max(axis=1).min())


def _bends(grey: np.ndarray, step: int, parts: int) -> np.ndarray:
    """(directions, parts squared): the strength of the second derivative, as a mean that strong edges lead."""
    across, down = grey[:, 2:] - grey[:, :-2], grey[2:] - grey[:-2]
    hessian = np.stack(
        [
            (across[2:-2, 2:] - across[2:-2, :-2])[::step, ::step],
            (across[3:-1, 1:-1] - across[1:-3, 1:-1])[::step, ::step],
            (down[2:, 2:-2] - down[:-2, 2:-2])[::step, ::step],
        ]
    )
    rows, columns = np.array(hessian.shape[1:]) // parts
    split = hessian[:, : rows * parts, : columns * parts].reshape(3, parts, rows, parts, columns).swapaxes(2, 3)
    squares = np.square(_DIRECTIONS @ split.reshape(3, -1)).reshape(len(_DIRECTIONS), parts**2, -1)
    return (np.einsum("dpi,dpi->dp", squares, squares) / (rows * columns)) ** 0.25
