"""Laying one picture over another: a coarse search over places, sizes and turns, then Lucas-Kanade steps.

A placement is a 3 x 3 matrix from the unit square of the inner picture, as (x, y, 1), to that of the outer one.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
import scipy  # which loads ndimage only once it is used
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from pictree._core.space import unit_rows

_CELLS = 8  # across a disc, which is what the coarse search compares
_DISC = np.hypot(*np.mgrid[:_CELLS, :_CELLS] - (_CELLS - 1) / 2) <= _CELLS / 2
_CENTRE = 0.8  # the diameter of the inner picture's disc, as a share of its shorter side
_DIAMETERS = 1.09 ** -np.arange(13)  # of the outer picture's discs, likewise
_ANGLES = np.radians(np.arange(0, 360, 15))
_TURNS = np.array([[[f * np.cos(a), -np.sin(a)], [f * np.sin(a), np.cos(a)]] for f in (1, -1) for a in _ANGLES])
_SQUARE = np.isclose(_TURNS[:, 0, 0] * _TURNS[:, 0, 1], 0)  # the eight that keep edges upright
_ODD_TURN = 0.04  # taken off the correlation of the others, as they are rare and many
_LEAST_COARSE = 0.7
_LEVELS = ((16, 4, 0.8), (40, 8, 0.7))  # cells across, the most steps, and the correlation needed to go on
_ENOUGH = 0.9
_WIDEST = 4  # times as long as high; a longer picture is only compared as a whole


def align(one: Image.Image, other: Image.Image) -> np.ndarray | None:
    """The placement of `one` in `other` at which the two grey pictures agree best, if they agree at all."""
    best, found = 0.0, None
    for swapped, start in _starts(one, other):
        agreement, placement = refined(*((other, one) if swapped else (one, other)), start)
        if agreement > best:
            best, found = agreement, np.linalg.inv(placement) if swapped else placement
        if best >= _ENOUGH:
            break
    return found


class Sampler:
    """Reads one channel of a picture on a grid over the inner picture, smoothed to suit that grid."""

    def __init__(self, channel: Image.Image, placement: np.ndarray, shape: tuple[int, int]) -> None:
        self.points = _grid(shape)
        self.cells = np.linalg.norm(np.linalg.inv(placement[:2, :2]) * np.array(shape)[::-1, None], axis=0)
        size = np.clip(np.rint(2 * self.cells), 2, 512).astype(int)
        self.values = scipy.ndimage.gaussian_filter(
            np.asarray(channel.resize(tuple(size), Image.Resampling.BILINEAR), np.float32), 0.8
        )

    def read(self, placement: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values, and which of them lie inside the picture."""
        x, y, _ = np.tensordot(placement, self.points, 1)
        height, width = self.values.shape
        values = scipy.ndimage.map_coordinates(
            self.values, [y * height - 0.5, x * width - 0.5], order=1, mode="nearest"
        )
        return values, (np.abs(x - 0.5) < 0.5 - 0.4 / self.cells[0]) & (np.abs(y - 0.5) < 0.5 - 0.4 / self.cells[1])


def grid_shape(image: Image.Image, cells: float) -> tuple[int, int]:
    """Rows and columns of about `cells` squared square cells."""
    stretch = np.sqrt(image.height / image.width)
    return max(8, round(cells * stretch)), max(8, round(cells / stretch))


def details(greys: np.ndarray, inside: np.ndarray, reach: int) -> np.ndarray:
    """Each of a stack of pictures less its mean over `reach` cells. Cells not `inside` have no say, and are 0."""
    weight, *sums = scipy.ndimage.uniform_filter(np.concatenate([inside[None], greys * inside]), (1, reach, reach))
    return (greys - np.array(sums) / np.maximum(weight, 1e-3)) * inside


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(np.vdot(one, other) / np.sqrt(np.vdot(one, one) * np.vdot(other, other) + 1e-6))


def _starts(one: Image.Image, other: Image.Image) -> Iterator[tuple[bool, np.ndarray]]:
    """Rough placements, the cheapest first, and whether each is of `other` in `one`."""
    whole = [_turned(image.resize((3 * _CELLS, 3 * _CELLS), Image.Resampling.BOX))[_SQUARE] for image in (one, other)]
    scores = whole[0] @ whole[1][0]
    if scores.max() >= _LEAST_COARSE:
        yield False, _placement(_TURNS[_SQUARE][scores.argmax()], np.full(2, 0.5))
    if all(max(image.size) <= _WIDEST * min(image.size) for image in (one, other)):
        found = [(score, False, start) for score, start in _search(one, other)]
        found += [(score, True, start) for score, start in _search(other, one)]
        yield from (start[1:] for start in sorted(found, key=lambda start: -start[0])[:3])


def _search(inner: Image.Image, outer: Image.Image) -> Iterator[tuple[float, np.ndarray]]:
    """Where the disc in the middle of `inner` is found in `outer`, for the two best turns."""
    half, middle = _CENTRE * min(inner.size) / 2, np.array(inner.size) / 2
    disc = inner.resize((3 * _CELLS, 3 * _CELLS), Image.Resampling.BOX, (*(middle - half), *(middle + half)))
    sizes = np.rint(np.outer(2 * _CELLS / _DIAMETERS, outer.size) / min(outer.size)).astype(int)
    discs = np.concatenate([_discs(outer.resize(tuple(size), Image.Resampling.BOX)) for size in sizes], axis=1)
    discs -= discs.mean(axis=0)
    scores = _turned(disc) @ (discs / np.sqrt(np.einsum("ij,ij->j", discs, discs) + len(discs)))
    places = sizes - 2 * _CELLS + 1
    ends = np.cumsum(places.prod(axis=1))
    best = scores.max(axis=1) - _ODD_TURN * ~_SQUARE
    for turn in np.argsort(-best)[:2]:
        if best[turn] >= _LEAST_COARSE:
            index = scores[turn].argmax()
            level = np.searchsorted(ends, index, side="right")
            row, column = divmod(index - ends[level] + places[level].prod(), places[level, 0])
            linear = (2 * _CELLS / sizes[level])[:, None] * _TURNS[turn] * (middle / half)
            yield best[turn], _placement(linear, (np.array([column, row]) + _CELLS) / sizes[level])


def _discs(image: Image.Image) -> np.ndarray:
    """(cells of a disc, places): every disc of two pixels a cell."""
    pixels = np.asarray(image, np.float32)
    cells = (pixels[1:, 1:] + pixels[1:, :-1] + pixels[:-1, 1:] + pixels[:-1, :-1]) / 4
    places = np.array(pixels.shape) - 2 * _CELLS + 1
    return sliding_window_view(cells, tuple(places))[::2, ::2][_DISC].reshape(_DISC.sum(), -1)


def _turned(square: Image.Image) -> np.ndarray:
    """(turns, cells of a disc): unit rows without a mean. `square` has three pixels a cell."""
    cells = scipy.ndimage.uniform_filter(np.asarray(square, np.float32), 3)
    discs = scipy.ndimage.map_coordinates(cells, _turned_points(), order=1, mode="nearest")
    return unit_rows(discs - discs.mean(axis=1, keepdims=True))


@cache
def _turned_points() -> np.ndarray:
    offsets = np.stack(np.nonzero(_DISC)[::-1]) - (_CELLS - 1) / 2
    return np.einsum("tji,jc->itc", _TURNS, 3 * offsets)[::-1] + (3 * _CELLS - 1) / 2


def _placement(linear: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.vstack([np.column_stack([linear, centre - linear.sum(axis=1) / 2]), [0, 0, 1]])


@lru_cache(maxsize=64)
def _grid(shape: tuple[int, int]) -> np.ndarray:
    y, x = (np.indices(shape) + 0.5) / np.array(shape)[:, None, None]
    return np.stack([x, y, np.ones(shape)])


def refined(
    inner: Image.Image, outer: Image.Image, placement: np.ndarray, levels: Sequence[tuple[int, int, float]] = _LEVELS
) -> tuple[float, np.ndarray]:
    """How well the two correlate once slow changes of brightness are taken out, and the placement; 0 if it fails."""
    for cells, steps, needed in levels:
        shape = grid_shape(inner, cells)
        own, sampler = Sampler(inner, np.eye(3), shape).read(np.eye(3))[0], Sampler(outer, placement, shape)
        for _ in range(steps):
            values, inside = sampler.read(placement)
            if inside.mean() < 0.25:
                return 0.0, placement
            pair = details(np.stack([own, values]), inside, 7)
            pair /= np.sqrt(np.square(pair).sum(axis=(1, 2), keepdims=True)) + 1e-3
            agreement, step = float(np.vdot(*pair)), _step(pair, inside, sampler.points)
            if np.abs(step).max() > 0.3 or agreement < needed - 0.5:
                return 0.0, placement
            placement = placement @ (np.eye(3) + step)
            if np.abs(step).max() * cells < 0.04:
                break
        if agreement < needed:
            return 0.0, placement
    return agreement, placement


def _step(pair: np.ndarray, inside: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The change of placement that brings the second of `pair` nearest to the first, along their mean slopes."""
    both, (rows, columns) = pair.sum(axis=0) / 4, inside.shape
    firm = inside[1:-1, 2:] & inside[1:-1, :-2] & inside[2:, 1:-1] & inside[:-2, 1:-1]
    across, down = (both[1:-1, 2:] - both[1:-1, :-2])[firm], (both[2:, 1:-1] - both[:-2, 1:-1])[firm]
    places = points[:, 1:-1, 1:-1][:, firm]
    slopes = np.concatenate([columns * across * places, rows * down * places])
    step = np.linalg.solve(slopes @ slopes.T + 1e-4 * np.eye(6), slopes @ (pair[0] - pair[1])[1:-1, 1:-1][firm])
    return np.append(step, np.zeros(3)).reshape(3, 3)
