"""Two pictures laid over each other and compared patch by patch."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads ndimage only once it is used
from PIL import Image

from pictree._analysis.audit.align import align, details, grid_shape, read, smoothed, sums

_CELLS = 56  # across the grid on which they are compared
_CELLS_A_PIXEL = 0.7  # at most, as resampling and compression leave their traces in the finest detail
_PATCH = 7  # cells
_GRAIN = 4.0  # levels of detail that compression alone may add or remove
_BLURS = (0.6, 0.9, 1.3, 1.8)  # cells
_BURNT = 250
_SLACK = 0.02, 1.0  # how far an edge may be off, for smoothing and for a frame: as a share, and in pixels
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_IN_PLACE = np.eye(3)


@dataclass(frozen=True)
class Overlay:
    """Pairs of numbers are for the first picture and the second."""

    placement: np.ndarray  # of the first in the second
    shared: tuple[float, float]  # the share of each one's detail that lies within the other
    blur: tuple[float, float]  # in cells: how much softer each is than the other
    likeness: float  # the correlation of their fine detail
    mismatch: np.ndarray  # for each patch with some detail, the part of it that the other picture lacks; increasing


def overlay(one: Image.Image, other: Image.Image) -> Overlay | None:
    """None unless the two RGB pictures show the same shapes."""
    first, second = sums(one.convert("L")), sums(other.convert("L"))
    placement = align(first, second)
    if placement is None:
        return None
    backwards = np.linalg.inv(placement)
    shared = _shared(first, other, placement), _shared(second, one, backwards)
    if abs(np.linalg.det(placement)) <= 1:
        return Overlay(placement, shared, *_compared(one, other, placement))
    blur, likeness, mismatch = _compared(other, one, backwards)
    return Overlay(placement, shared, blur[::-1], likeness, mismatch)


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Of two pictures without a mean, such as `details`."""
    return float(np.vdot(one, other) / np.sqrt(np.vdot(one, one) * np.vdot(other, other) + 1e-6))


def matched_greys(first: np.ndarray, second: np.ndarray, usable: np.ndarray) -> list[np.ndarray]:
    """Two (3, rows, columns) as a channel each. Whichever takes it better is recoloured to look like the other."""
    attempts, step = [], usable.size // 10_000 | 1
    cells = np.flatnonzero(usable)[::step]
    for source, target in ((first, second), (second, first)):
        grey, terms = _LUMA @ target.reshape(3, -1), np.ones((8, usable.size), np.float32)
        terms[:3] = source.reshape(3, -1) / 255
        terms[3], terms[4] = terms[:3].min(axis=0), terms[:3].max(axis=0)
        middle = terms[:3].sum(axis=0) - terms[3] - terms[4]
        terms[5], terms[6] = middle * middle, middle * middle * middle
        known, wanted = terms.take(cells, axis=1).astype(np.float64), grey[cells]
        made = np.linalg.solve(known @ known.T + 1e-3 * np.eye(8), known @ wanted).astype(np.float32) @ terms
        mean = wanted.mean()
        fit = correlation(made[cells] - mean, wanted - mean)
        attempts.append((fit, [made, grey] if source is first else [grey, made]))
    return [grey.reshape(usable.shape) for grey in max(attempts, key=lambda attempt: attempt[0])[1]]


def _shared(inner: np.ndarray, outer: Image.Image, placement: np.ndarray) -> float:
    """A plain area counts for little, and a pure white or black one for nothing, as it may be padding."""
    rows, columns = grid_shape(inner, 40)
    x, y = (np.arange(columns) + 0.5) / columns, (np.arange(rows)[:, None] + 0.5) / rows
    within = np.ones((rows, columns), bool)
    for (across, down, start), side in zip(placement.tolist(), outer.size, strict=False):
        within &= np.abs(across * x + (down * y + start - 0.5)) <= 0.5 + _SLACK[0] + _SLACK[1] / side
    if within.all():
        return 1.0
    values = read(inner, _IN_PLACE, rows, columns)[0]
    detail = np.where(_is_burnt(values), 1e-3, np.hypot(*np.gradient(values)).clip(0.5, 3))
    return float(detail[within].sum() / detail.sum())


def _compared(
    inner: Image.Image, outer: Image.Image, placement: np.ndarray
) -> tuple[tuple[float, float], float, np.ndarray]:
    pixels = min(inner.width * inner.height, outer.width * outer.height * abs(np.linalg.det(placement)))
    channels = [sums(channel) for channel in inner.split()]
    shape = grid_shape(channels[0], min(_CELLS, _CELLS_A_PIXEL * pixels**0.5))
    first = np.array([read(channel, _IN_PLACE, *shape)[0] for channel in channels])
    second, (usable, _, _) = np.array([read(sums(one), placement, *shape) for one in outer.split()]).swapaxes(0, 1)
    # What one of them shows as pure white or black may have been lost there by a change of exposure.
    if (burnt := _is_burnt(first.mean(axis=0)) != _is_burnt(second.mean(axis=0))).sum() >= 5:
        usable = usable * ~scipy.ndimage.binary_dilation(scipy.ndimage.binary_erosion(burnt), iterations=3)
    if usable.sum() < max(_PATCH**2, usable.size / 5):
        return (0, 0), 0, np.ones(1)
    greys = matched_greys(first, second, usable)
    fineness = [_fineness(grey, usable) for grey in greys]
    sharper = int(fineness[1] > fineness[0])
    blur, nearest, gap = 0.0, greys[sharper], abs(fineness[0] - fineness[1])
    for more in _BLURS:  # the sharper one is softened for as long as that makes it more like the other
        taps = np.exp(-0.5 * (np.arange(-int(3 * more), int(3 * more) + 1, dtype=np.float32) / more) ** 2)
        softer = smoothed(greys[sharper], taps) / smoothed(np.ones(shape, np.float32), taps)
        if (narrower := abs(_fineness(softer, usable) - fineness[1 - sharper])) >= gap:
            break
        blur, nearest, gap = more, softer, narrower
    one, other = details(usable, _PATCH, nearest, greys[1 - sharper])
    return ((blur, 0) if sharper else (0, blur)), correlation(one, other), _mismatch(one, other, usable)


def _is_burnt(grey: np.ndarray) -> np.ndarray:
    return np.abs(grey - 127.5) > _BURNT - 127.5


def _fineness(grey: np.ndarray, usable: np.ndarray) -> float:
    """How much of its detail is of the finest kind."""
    return float(
        np.linalg.norm(details(usable, 3, grey)[0]) / (np.linalg.norm(details(usable, _PATCH, grey)[0]) + 1e-4)
    )


def _mismatch(one: np.ndarray, other: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """For overlapping patches. Each may differ somewhat in contrast, as after a change of the tone curve."""
    lengths = np.linalg.norm(one), np.linalg.norm(other)
    one, other = (
        grey * (np.hypot(*lengths) / (2**0.5 * own + 1e-4)) for grey, own in zip((one, other), lengths, strict=True)
    )
    products, taps = (usable, one * one, other * other, one * other), np.ones(_PATCH, np.float32)
    totals = np.array([smoothed(product, taps)[1::3, 1::3] for product in products])
    totals = totals[:, totals[0] > _PATCH**2 / 2]
    first, second, joint = totals[1:] / totals[0]
    gain = np.sqrt(first / (second + 1e-6)).clip(2 / 3, 3 / 2)
    missing, detail = np.sqrt(np.abs([first / gain + second * gain - 2 * joint, (first + second) / 2]))
    if not detail.any():
        return np.ones(1)
    return np.sort((missing / (detail + _GRAIN))[detail > min(_GRAIN / 3, detail.max() / 4)])
