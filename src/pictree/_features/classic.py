"""Features that need no download: oriented gradients, raw pixels and superpixels."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from pictree._features.regions import grid_regions, map_regions

GRID = 8  # patches along each side
ORIENTATIONS = 9
HOG_CELLS = 4  # cells along each side of the descriptor's coarse layout
PIXEL_PATCH = 6
_HOG_SIDE = 64
_SLIC_SIDE = 96


class Described(NamedTuple):
    descriptor: np.ndarray  # (features,)
    patches: np.ndarray  # (patches, raw features)
    regions: bytes


def describe_hog(image: Image.Image) -> Described:
    """A patch is 2 x 2 cells of orientations. The descriptor is an 8 x 8 grid of orientations, then one of colours."""
    pixels = _resized(image, _HOG_SIDE)
    across = 2 * GRID
    cell = np.arange(_HOG_SIDE) * across // _HOG_SIDE
    cells = _orientations(pixels, cell[:, None] * across + cell, across**2)
    blocks = _squares(cells.reshape(across, across, ORIENTATIONS), 2)
    patches = np.sqrt(blocks / (blocks.sum(axis=1, keepdims=True) + 0.3))
    layout = patches.reshape(GRID**2, 4, ORIENTATIONS).mean(axis=1)
    return Described(np.concatenate([layout.ravel(), _colours(pixels).ravel()]), patches, grid_regions(GRID, GRID))


def describe_pixels(image: Image.Image) -> Described:
    """A patch is 6 x 6 colour pixels."""
    pixels = _resized(image, GRID * PIXEL_PATCH)
    return Described(_colours(pixels).ravel(), _squares(pixels, PIXEL_PATCH), grid_regions(GRID, GRID))


def describe_superpixels(image: Image.Image) -> Described:
    """A patch is one SLIC region: its mean colour, the spread of its colours and its orientations."""
    from skimage.segmentation import slic

    pixels = _resized(image, _SLIC_SIDE)
    labels = slic(pixels, n_segments=GRID**2, compactness=20, max_num_iter=5, start_label=0)
    flat, count = labels.ravel(), labels.max() + 1
    area = np.bincount(flat)[:, None]
    channels = pixels.reshape(-1, 3).T
    mean, square = (np.stack([np.bincount(flat, c**power) for c in channels], axis=1) / area for power in (1, 2))
    edges = np.sqrt(_orientations(pixels, labels, count) / area)
    patches = np.hstack([mean, 2 * np.sqrt(np.maximum(square - mean**2, 0)), 2 * edges])
    return Described(patches.mean(axis=0), patches, map_regions(labels))


def _resized(image: Image.Image, side: int) -> np.ndarray:
    return np.asarray(image.resize((side, side), Image.Resampling.BICUBIC), np.float32) / 255


def _squares(values: np.ndarray, side: int) -> np.ndarray:
    """(rows, columns, channels) as one row for each square of `side`."""
    across = len(values) // side
    return values.reshape(across, side, across, -1).transpose(0, 2, 1, 3).reshape(across**2, -1)


def _colours(pixels: np.ndarray) -> np.ndarray:
    return _squares(pixels, len(pixels) // GRID).reshape(GRID**2, -1, 3).mean(axis=1)


def _orientations(pixels: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """(count, ORIENTATIONS): each region's gradient magnitudes, shared between the two nearest directions."""
    down, right = np.gradient(0.299 * pixels[..., 0] + 0.587 * pixels[..., 1] + 0.114 * pixels[..., 2])
    magnitude = np.sqrt(down**2 + right**2).ravel()
    turn = np.arctan2(down, right).ravel() * (ORIENTATIONS / np.pi)
    below = np.floor(turn)
    upper, first = magnitude * (turn - below), labels.ravel() * ORIENTATIONS
    bins, size = below.astype(np.intp), count * ORIENTATIONS
    sums = np.bincount(first + bins % ORIENTATIONS, magnitude - upper, size)
    sums += np.bincount(first + (bins + 1) % ORIENTATIONS, upper, size)
    return sums.reshape(count, ORIENTATIONS)
