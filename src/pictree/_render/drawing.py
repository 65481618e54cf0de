"""Pictures of atoms and of directions among descriptors, for the kinds of features that can be drawn.

Both are changes from the average, so mid grey means no change. Edges that grow are white, and those that fade black.
"""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from pictree._features.classic import GRID, ORIENTATIONS, PIXEL_PATCH, describe_pixels, describe_plain_hog
from pictree._records.features import FeatureSettings, Projection

_ATOM_SIDE = 48
_DESCRIPTOR_SIDE = 160


def draw_atom(settings: FeatureSettings, projection: Projection | None, atom: np.ndarray) -> Image.Image | None:
    """None for a network's features and the user's own."""
    change = atom if projection is None else projection.direction(atom)
    if settings.kind == "pixels":
        return _drawn(_ATOM_SIDE, colours=change.reshape(PIXEL_PATCH, PIXEL_PATCH, 3))
    if settings.kind in ("hog", "plain-hog"):
        return _drawn(_ATOM_SIDE, edges=change.reshape(2, 2, ORIENTATIONS))
    if settings.kind == "superpixels":
        change = _peaked(change)
        return _drawn(_ATOM_SIDE, change[:3].reshape(1, 1, 3), change[6:].reshape(1, 1, ORIENTATIONS), scaled=True)
    return None


def draw_mean_patch(
    settings: FeatureSettings, pictures: Iterable[tuple[Image.Image, np.ndarray | slice]]
) -> Image.Image | None:
    """The mean of the chosen patches of some pictures. None unless the features are pixels or HOG."""
    describe = {"pixels": describe_pixels, "hog": describe_plain_hog, "plain-hog": describe_plain_hog}.get(
        settings.kind
    )
    patches = (
        [] if describe is None else [patch for image, chosen in pictures for patch in describe(image).patches[chosen]]
    )
    if not patches:
        return None
    mean = np.mean(patches, axis=0)
    if settings.kind == "pixels":
        colours = np.rint(255 * mean).astype(np.uint8).reshape(PIXEL_PATCH, PIXEL_PATCH, 3)
        return Image.fromarray(colours).resize((_ATOM_SIDE, _ATOM_SIDE), Image.Resampling.NEAREST)
    return _drawn(_ATOM_SIDE, edges=(mean - mean.min()).reshape(2, 2, ORIENTATIONS))


def draw_descriptor(settings: FeatureSettings, vector: np.ndarray) -> Image.Image | None:
    """The part of `vector` that says what lies where. None for a network's features and the user's own."""
    cells, vector = GRID**2, np.asarray(vector, np.float32)
    if settings.kind == "plain-hog":
        blocks = vector.reshape(GRID // 2, GRID // 2, 2, 2, ORIENTATIONS)
        return _drawn(_DESCRIPTOR_SIDE, edges=blocks.transpose(0, 2, 1, 3, 4).reshape(GRID, GRID, -1))
    if settings.kind == "hog":
        edges, colours = np.split(_peaked(vector[: cells * (ORIENTATIONS + 3)]), [cells * ORIENTATIONS])
        return _drawn(_DESCRIPTOR_SIDE, colours.reshape(GRID, GRID, 3), edges.reshape(GRID, GRID, -1), scaled=True)
    if settings.kind in ("pixels", "superpixels"):
        return _drawn(_DESCRIPTOR_SIDE, colours=vector[: cells * 3].reshape(GRID, GRID, 3))
    return None


def _peaked(values: np.ndarray) -> np.ndarray:
    return values / max(float(np.abs(values).max()), 1e-30)


def _drawn(
    side: int, colours: np.ndarray | None = None, edges: np.ndarray | None = None, scaled: bool = False
) -> Image.Image:
    """Grids of colours and of orientations, one over the other; each is stretched to 1 unless already `scaled`."""
    canvas = np.zeros((side, side, 3))
    if colours is not None:
        cell = side // len(colours)
        canvas += (0.6 * colours if scaled else _peaked(colours)).repeat(cell, axis=0).repeat(cell, axis=1)
    if edges is not None:
        strokes = _strokes(edges if scaled else _peaked(edges), side // len(edges))[..., None]
        canvas = canvas * (1 - np.abs(strokes)) + strokes
    return Image.fromarray(np.rint(127.5 + 127.5 * canvas).astype(np.uint8))


def _strokes(edges: np.ndarray, cell: int) -> np.ndarray:
    """A line in each cell for each orientation, along the edge and so across its gradient; the strongest on top."""
    down, right = np.mgrid[:cell, :cell] - (cell - 1) / 2
    angles = (np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS)[:, None, None]
    away = np.abs(right * np.cos(angles) + down * np.sin(angles))
    lines = np.clip(0.6 + cell / 40 - away, 0, 1) * np.clip(cell / 2 - np.hypot(down, right), 0, 1)
    layers = edges[..., None, None] * lines
    top = np.take_along_axis(layers, np.abs(layers).argmax(axis=2, keepdims=True), axis=2)[:, :, 0]
    return top.transpose(0, 2, 1, 3).reshape(len(edges) * cell, -1)
