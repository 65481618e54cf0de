"""Laying one picture over another: a coarse search over places, sizes and turns, then Lucas-Kanade steps.

A placement is a 3 x 3 matrix from the unit square of the inner picture, as (x, y, 1), to that of the outer one.
Pictures come as their `sums`, from which the mean of a box of any size takes the same few steps.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from pictree._core.space import unit_rows
from pictree._samplers.jit import kernel_with

_kernel = kernel_with(fastmath=True)

_CELLS = 8  # across a disc, which is what the coarse search compares
_DISC = np.argwhere(np.hypot(*np.mgrid[:_CELLS, :_CELLS] - (_CELLS - 1) / 2) <= _CELLS / 2)  # rows and columns
_CENTRE = 0.8  # the diameter of the inner picture's disc, as a share of its shorter side
_DIAMETERS = 1.09 ** -np.arange(13)  # of the outer picture's discs, likewise
_ANGLES = np.radians(np.arange(0, 360, 15))
_TURNS = np.array([[[f * np.cos(a), -np.sin(a)], [f * np.sin(a), np.cos(a)]] for f in (1, -1) for a in _ANGLES])
_TURNED = (_DISC[:, ::-1] - (_CELLS - 1) / 2) / _CELLS @ _TURNS  # (turns, cells, 2): x and y from the disc's middle
_SQUARE = np.isclose(_TURNS[:, 0, 0] * _TURNS[:, 0, 1], 0)  # the eight that keep edges upright
_ODD_TURN = 0.04  # taken off the correlation of the others, as they are rare and many
_LEAST_COARSE = 0.7
_LEVELS = ((16, 4, 0.76), (40, 8, 0.7))  # cells across, the most steps, and the correlation needed to go on
_DAMPING = 1e-4 * np.eye(6)
_ENOUGH = 0.9
_WIDEST = 4  # times as long as high; a longer picture is only compared as a whole
_BOX = 1.5  # cells, over which a picture is averaged to be read on a grid


def sums(channel: Image.Image) -> np.ndarray:
    """For each corner of a pixel, the sum of the pixels above it and to its left."""
    return _summed(np.asarray(channel))


def align(one: np.ndarray, other: np.ndarray) -> np.ndarray | None:
    """The placement of `one` in `other` at which the two grey pictures agree best, if they agree at all."""
    best, found = 0.0, None
    for swapped, start in _starts(one, other):
        agreement, placement = refined(*((other, one) if swapped else (one, other)), start)
        if agreement > best:
            best, found = agreement, np.linalg.inv(placement) if swapped else placement
        if best >= _ENOUGH:
            break
    return found


def refined(
    inner: np.ndarray, outer: np.ndarray, placement: np.ndarray, levels: Sequence[tuple[int, int, float]] = _LEVELS
) -> tuple[float, np.ndarray]:
    """How well the two correlate once slow changes of brightness are taken out, and the placement; 0 if it fails."""
    for cells, steps, needed in levels:
        own = read(inner, np.eye(3), *grid_shape(inner, cells))[0]
        for _ in range(steps):
            values, inside = read(outer, placement, *own.shape)
            one, other = (grey / (np.vdot(grey, grey) ** 0.5 + 1e-3) for grey in details(inside, 7, own, values))
            if (agreement := float(np.vdot(one, other))) < needed - 0.5 or 4 * np.count_nonzero(inside) < inside.size:
                return 0.0, placement
            slopes = _slopes(one + other, inside)
            step = np.linalg.solve(slopes @ slopes.T + _DAMPING, slopes @ (one - other).ravel())
            if (longest := np.abs(step).max()) > 0.3:
                return 0.0, placement
            placement = placement + placement[:, :2] @ step.reshape(2, 3)
            if longest * cells < 0.04:
                break
        if agreement < needed:
            return 0.0, placement
    return agreement, placement


def details(inside: np.ndarray, reach: int, *greys: np.ndarray) -> list[np.ndarray]:
    """Each less its mean over `reach` cells. Cells not `inside` have no say, and are 0."""
    taps = np.ones(reach, np.float32)
    weights = np.maximum(smoothed(inside, taps), 1)
    return [(grey - smoothed(grey * inside, taps) / weights) * inside for grey in greys]


def grid_shape(picture: np.ndarray, cells: float) -> tuple[int, int]:
    """Rows and columns of about `cells` squared square cells."""
    stretch = ((picture.shape[0] - 1) / (picture.shape[1] - 1)) ** 0.5
    return max(8, round(cells * stretch)), max(8, round(cells / stretch))


def _starts(one: np.ndarray, other: np.ndarray) -> Iterator[tuple[bool, np.ndarray]]:
    """Rough placements, the cheapest first, and whether each is of `other` in `one`."""
    scores = _turned(one, _TURNED[_SQUARE], np.ones(2)) @ _turned(other, _TURNED[:1], np.ones(2))[0]
    if scores.max() >= _LEAST_COARSE:
        yield False, _placement(_TURNS[_SQUARE][scores.argmax()], np.full(2, 0.5))
    if all(max(picture.shape) <= _WIDEST * min(picture.shape) for picture in (one, other)):
        found = [(score, False, start) for score, start in _search(one, other)]
        found += [(score, True, start) for score, start in _search(other, one)]
        yield from (start[1:] for start in sorted(found, key=lambda start: -start[0])[:3])


def _search(inner: np.ndarray, outer: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """Where the disc in the middle of `inner` is found in `outer`, for the two best turns."""
    own, size = (np.array(picture.shape[::-1]) - 1 for picture in (inner, outer))
    extent = _CENTRE * own.min() / own
    discs, places = _discs(outer, np.rint(2 * _CELLS / _DIAMETERS[:, None] * size / size.min()).astype(np.int64))
    scores = _turned(inner, _TURNED, extent) @ discs
    scores /= np.sqrt(np.einsum("ij,ij->j", discs, discs) - discs.sum(axis=0) ** 2 / len(discs) + len(discs))
    chosen = scores.argmax(axis=1)
    best = scores[np.arange(len(scores)), chosen] - _ODD_TURN * ~_SQUARE
    for turn in np.argsort(-best)[:2]:
        if best[turn] >= _LEAST_COARSE:
            place = places[chosen[turn]]
            yield best[turn], _placement(place[2:, None] * _TURNS[turn] / extent, place[:2])


def _turned(picture: np.ndarray, points: np.ndarray, size: np.ndarray) -> np.ndarray:
    """(turns, cells): the disc of this width and height in the picture's middle, as unit rows without a mean."""
    discs = _means(picture, 0.5 + size * points, *size / _CELLS)
    return unit_rows(discs - discs.mean(axis=1, keepdims=True))


def _placement(linear: np.ndarray, centre: np.ndarray) -> np.ndarray:
    placement = np.eye(3)
    placement[:2, :2], placement[:2, 2] = linear, centre - linear.sum(axis=1) / 2
    return placement


@_kernel
def _summed(pixels: np.ndarray) -> np.ndarray:
    table = np.zeros((pixels.shape[0] + 1, pixels.shape[1] + 1))
    for y in range(pixels.shape[0]):
        row = 0
        for x in range(pixels.shape[1]):
            row += pixels[y, x]
            table[y + 1, x + 1] = table[y, x + 1] + row
    return table


@_kernel
def _mean(picture: np.ndarray, x: float, y: float, wide: float, high: float) -> float:
    """Of the box around (x, y), as far as it lies in the picture. All four are in the unit square."""
    height, width = picture.shape[0] - 1, picture.shape[1] - 1
    x, y = min(max(x, 0.0), 1.0) * width, min(max(y, 0.0), 1.0) * height
    wide, high = max(wide * width, 1.0) / 2, max(high * height, 1.0) / 2
    left, right, top, bottom = (
        max(x - wide, 0.0),
        min(x + wide, width - 1e-6),
        max(y - high, 0.0),
        min(y + high, height - 1e-6),
    )

    def until(across: float, down: float) -> float:
        row, column, one = np.uint32(down), np.uint32(across), np.uint32(1)
        upper = picture[row, column] + (across - column) * (picture[row, column + one] - picture[row, column])
        lower = picture[row + one, column]
        lower += (across - column) * (picture[row + one, column + one] - lower)
        return upper + (down - row) * (lower - upper)

    total = until(right, bottom) - until(left, bottom) - until(right, top) + until(left, top)
    return total / ((right - left) * (bottom - top))


@_kernel
def read(picture: np.ndarray, placement: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Its values on a grid over the inner picture, and 1 for those that lie inside it."""
    values, inside = np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.float32)
    a, b, c, d = placement[0, 0] / columns, placement[0, 1] / rows, placement[1, 0] / columns, placement[1, 1] / rows
    wide, high = np.sqrt(a * a + b * b), np.sqrt(c * c + d * d)
    for row in range(rows):
        for column in range(columns):
            x = a * (column + 0.5) + b * (row + 0.5) + placement[0, 2]
            y = c * (column + 0.5) + d * (row + 0.5) + placement[1, 2]
            values[row, column] = _mean(picture, x, y, _BOX * wide, _BOX * high)
            inside[row, column] = abs(x - 0.5) < 0.5 - 0.4 * wide and abs(y - 0.5) < 0.5 - 0.4 * high
    return values, inside


@_kernel
def smoothed(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Filtered along both axes, with nothing beyond the edges."""
    (rows, columns), reach = values.shape, len(taps) // 2
    result, lines = np.zeros((rows, columns), np.float32), np.zeros((rows, columns + 2 * reach), np.float32)
    for row in range(rows):
        for tap in range(len(taps)):
            if 0 <= row + tap - reach < rows:
                _add(lines[row, reach:], values[row + tap - reach], taps[tap], columns)
        for tap in range(len(taps)):
            _add(result[row], lines[row, tap:], taps[tap], columns)
    return result


@kernel_with(fastmath=True, inline="always")
def _add(total: np.ndarray, values: np.ndarray, weight: np.float32, count: int) -> None:
    for at in range(count):
        total[at] += weight * values[at]


@_kernel
def _slopes(both: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """(6, cells): how the sum of two pictures changes with each number of a placement, as a mean for one."""
    rows, columns = both.shape
    slopes = np.zeros((6, rows * columns), np.float32)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            firm, at = inside[y, x - 1] * inside[y, x + 1] * inside[y - 1, x] * inside[y + 1, x] / 4, y * columns + x
            slopes[2, at] = firm * columns * (both[y, x + 1] - both[y, x - 1])
            slopes[5, at] = firm * rows * (both[y + 1, x] - both[y - 1, x])
            for first in range(0, 6, 3):
                slopes[first, at] = slopes[first + 2, at] * (x + 0.5) / columns
                slopes[first + 1, at] = slopes[first + 2, at] * (y + 0.5) / rows
    return slopes


@_kernel
def _means(picture: np.ndarray, points: np.ndarray, wide: float, high: float) -> np.ndarray:
    values = np.zeros(points.shape[:2], np.float32)
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            values[row, column] = _mean(picture, points[row, column, 0], points[row, column, 1], wide, high)
    return values


@_kernel
def _discs(picture: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(cells, discs), and the middle, width and height of each.

    `sizes` are the picture's width and height in half cells, and a disc starts at each of those.
    """
    count, span = 0, 2 * _CELLS - 1
    for level in range(len(sizes)):
        count += (sizes[level, 0] - span) * (sizes[level, 1] - span)
    discs, places, at = np.zeros((len(_DISC), count), np.float32), np.zeros((count, 4), np.float32), 0
    for level in range(len(sizes)):
        width, height = sizes[level, 0], sizes[level, 1]
        cells = np.zeros((height - 1, width - 1), np.float32)
        for y in range(height - 1):
            for x in range(width - 1):
                cells[y, x] = _mean(picture, (x + 1) / width, (y + 1) / height, 2 / width, 2 / height) - 128
        for y in range(height - span):
            for cell in range(len(_DISC)):
                _add(discs[cell, at:], cells[y + 2 * _DISC[cell, 0], 2 * _DISC[cell, 1] :], np.float32(1), width - span)
            for x in range(width - span):
                places[at, 0], places[at, 1] = (x + _CELLS) / width, (y + _CELLS) / height
                places[at, 2], places[at, 3] = 2 * _CELLS / width, 2 * _CELLS / height
                at += 1
    return discs, places
