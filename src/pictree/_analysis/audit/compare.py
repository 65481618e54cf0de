"""Two pictures laid over each other and compared patch by patch."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads ndimage only once it is used
from PIL import Image

from pictree._analysis.audit.align import Sampler, align, correlation, details, grid_shape

_CELLS = 56  # across the grid on which they are compared
_CELLS_A_PIXEL = 0.7  # at most, as resampling and compression leave their traces in the finest detail
_PATCH = 7  # cells
_GRAIN = 4.0  # levels of detail that compression alone may add or remove
_BLURS = (0.6, 0.9, 1.3, 1.8)  # cells
_BURNT = 250
_SLACK = 0.02, 1.0  # how far an edge may be off, for smoothing and for a frame: as a share, and in pixels


@dataclass(frozen=True)
class Overlay:
    """Pairs of numbers are for the first picture and the second."""

    placement: np.ndarray  # of the first in the second
    shared: tuple[float, float]  # the share of each one's detail that lies within the other
    blur: tuple[float, float]  # in cells: how much softer each is than the other
    likeness: float  # the correlation of their fine detail
    mismatch: np.ndarray  # for each patch with some detail, the part of it that the other picture lacks


def overlay(one: Image.Image, other: Image.Image) -> Overlay | None:
    """None unless the two RGB pictures show the same shapes."""
    greys = one.convert("L"), other.convert("L")
    placement = align(*greys)
    if placement is None:
        return None
    backwards = np.linalg.inv(placement)
    shared = _shared(*greys, placement), _shared(*greys[::-1], backwards)
    if abs(np.linalg.det(placement)) <= 1:
        blur, likeness, mismatch = _compared(one, other, placement)
        return Overlay(placement, shared, blur, likeness, mismatch)
    blur, likeness, mismatch = _compared(other, one, backwards)
    return Overlay(placement, shared, blur[::-1], likeness, mismatch)


def _shared(inner: Image.Image, outer: Image.Image, placement: np.ndarray) -> float:
    """A plain area counts for little, and a pure white or black one for nothing, as it may be padding."""
    sampler = Sampler(inner, np.eye(3), grid_shape(inner, 40))
    values = sampler.read(np.eye(3))[0]
    detail = np.where(_is_burnt(values), 1e-3, np.clip(np.hypot(*np.gradient(values)), 0.5, 3))
    reach = 0.5 + _SLACK[0] + _SLACK[1] / np.array(outer.size)[:, None, None]
    within = (np.abs(np.tensordot(placement[:2], sampler.points, 1) - 0.5) <= reach).all(axis=0)
    return float(detail[within].sum() / detail.sum())


def _compared(
    inner: Image.Image, outer: Image.Image, placement: np.ndarray
) -> tuple[tuple[float, float], float, np.ndarray]:
    pixels = min(inner.width * inner.height, outer.width * outer.height * abs(np.linalg.det(placement)))
    shape = grid_shape(inner, min(_CELLS, _CELLS_A_PIXEL * np.sqrt(pixels)))
    first, inside = _colours(inner, np.eye(3), shape)
    second, within = _colours(outer, placement, shape)
    # What one of them shows as pure white or black may have been lost there by a change of exposure.
    burnt = scipy.ndimage.binary_opening(_is_burnt(first.mean(axis=2)) != _is_burnt(second.mean(axis=2)))
    usable = inside & within & ~scipy.ndimage.binary_dilation(burnt, iterations=2)
    if usable.sum() < max(_PATCH**2, usable.size / 5):
        return (0, 0), 0, np.ones(1)
    greys = np.array(matched_greys(first, second, usable))
    fineness = _fineness(greys, usable)
    sharper = int(fineness.argmax())
    softened = np.array([greys[sharper], *(scipy.ndimage.gaussian_filter(greys[sharper], blur) for blur in _BLURS)])
    step = int(np.abs(_fineness(softened, usable) - fineness[1 - sharper]).argmin())
    pair, blur = details(np.stack([softened[step], greys[1 - sharper]]), usable, _PATCH), (0, *_BLURS)[step]
    return ((blur, 0) if sharper else (0, blur)), correlation(*pair[:, usable]), _mismatch(pair, usable)


def _colours(image: Image.Image, placement: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    read = [Sampler(channel, placement, shape).read(placement) for channel in image.split()]
    return np.stack([values for values, _ in read], axis=-1), read[0][1]


def _is_burnt(grey: np.ndarray) -> np.ndarray:
    return np.abs(grey - 127.5) > _BURNT - 127.5


def matched_greys(first: np.ndarray, second: np.ndarray, usable: np.ndarray) -> list[np.ndarray]:
    """Each as one channel. One is recoloured to look like the other, in the direction in which that works better."""
    attempts = []
    for source, target in ((first, second), (second, first)):
        grey = target @ np.array([0.299, 0.587, 0.114])
        low, middle, high = np.moveaxis(np.sort(source, axis=-1), -1, 0) / 255
        terms = np.stack([*np.moveaxis(source / 255, -1, 0), low, high, middle**2, middle**3, np.ones(grey.shape)], -1)
        known = terms[usable]
        made = terms @ np.linalg.solve(known.T @ known + 1e-3 * np.eye(8), known.T @ grey[usable])
        attempts.append((correlation(made[usable], grey[usable]), [made, grey] if source is first else [grey, made]))
    return max(attempts, key=lambda attempt: attempt[0])[1]


def _fineness(greys: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """For each of a stack of pictures, how much of its detail is of the finest kind."""
    return details(greys, usable, 3).std(axis=(1, 2)) / (details(greys, usable, _PATCH).std(axis=(1, 2)) + 1e-6)


def _mismatch(pair: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """For overlapping patches. Each may differ somewhat in contrast, as after a change of the tone curve."""
    one, other = pair * (pair.std() / (pair.std(axis=(1, 2), keepdims=True) + 1e-6))
    products = np.stack([np.ones(one.shape), one * one, other * other, one * other]) * usable
    weight, *means = scipy.ndimage.uniform_filter(products, (1, _PATCH, _PATCH))[:, 1::3, 1::3]
    first, second, joint = np.array(means)[:, weight > 0.5] / weight[weight > 0.5]
    gain = np.clip(np.sqrt(np.abs(first) / (np.abs(second) + 1e-6)), 2 / 3, 3 / 2)
    missing, detail = np.sqrt(np.abs([first / gain + second * gain - 2 * joint, (first + second) / 2]))
    mismatch = missing / (detail + _GRAIN)
    return mismatch[detail > min(_GRAIN / 3, detail.max() / 4)] if len(detail) and detail.max() else np.ones(1)
