"""Pairs of pictures that may be copies, found among nearest neighbours and so without looking at all pairs."""

import numpy as np
from PIL import Image

from pictree._core.neighbours import nearest
from pictree._core.space import unit_rows
from pictree._core.threads import blocks
from pictree._records.audit import SKETCH

_SIDE, _WAVES = 32, 8
_COSINES = np.cos(np.outer(np.arange(_WAVES), np.arange(_SIDE) + 0.5) * np.pi / _SIDE).astype(np.float32)
_DOWN, _ACROSS = (axis.ravel()[1:] for axis in np.indices((_WAVES, _WAVES)))
_TRANSPOSED = _ACROSS * _WAVES + _DOWN - 1
_FLIPS = np.array([np.ones(SKETCH), (-1) ** _DOWN, (-1) ** _ACROSS, (-1) ** (_DOWN + _ACROSS)], np.float32)
_PARTNERS = 3
_FINE_SIDE = 56
_SAME_SKETCH = 0.08  # the widest gap, as one minus a cosine
_STANDS_OUT = 0.25  # the widest gap as a share of the room
_ROUNDING = 0.002  # of stored sketches
_MANY = 50  # pictures, among fewer of which there is no crowd to speak of
_CROWD = 8  # a pair is close if it is much closer than the neighbour of this rank
_CLOSE = 0.6  # times that neighbour's squared distance
_COLOURS = 0.25  # the power by which like colours make a pair closer: a crop keeps them, a look-alike seldom does


def sketch(image: Image.Image) -> np.ndarray:
    """The slowest waves of the grey picture, with the faster of them strengthened; and then its share of 64 colours."""
    small = image.resize((_SIDE, _SIDE), Image.Resampling.BOX)
    waves = (_COSINES @ np.asarray(small.convert("L"), np.float32) @ _COSINES.T).ravel()[1:] * np.hypot(_DOWN, _ACROSS)
    near = np.maximum(1 - np.abs(np.asarray(small, np.float32).reshape(-1, 3, 1) / 85 - np.arange(4)), 0)
    palette = (near[:, 0, :, None] * near[:, 1, None]).reshape(-1, 16).T @ near[:, 2]
    return np.concatenate([waves / max(np.linalg.norm(waves), _SIDE), np.sqrt(palette.ravel()) / _SIDE])


def same_sketches(sketches: np.ndarray, new: np.ndarray, jobs: int) -> tuple[np.ndarray, np.ndarray]:
    """(pairs, 2): each of the rows `new` with those whose sketch is its own, however mirrored or turned.

    Also each one's room, from 0 to 1: how far its sketch is from the crowd. A shirt in a catalogue has little.
    """
    waves = sketches[:, :SKETCH].astype(np.float32)
    # Mirroring changes only the signs of waves, and a quarter turn also transposes them.
    sizes, turned = np.abs(waves), np.abs(waves[:, _TRANSPOSED])
    steady = unit_rows(np.where(_DOWN >= _ACROSS, np.maximum(sizes, turned), np.minimum(sizes, turned)))
    partners, own = nearest(steady, _CROWD + 1, jobs, steady[new])[0], waves[new]
    turns = (
        np.stack([own * other, own * other[:, _TRANSPOSED]]) @ _FLIPS.T for other in map(waves.__getitem__, partners.T)
    )
    gaps = 1 - np.stack([agreements.max(axis=(0, 2)) for agreements in turns], axis=1)
    room = np.median(gaps, axis=1) if len(waves) >= _MANY else np.ones(len(new))
    room = np.maximum(room, np.quantile(room, 0.1) / 2)  # or many copies of one picture would be its crowd
    gaps[(gaps > _STANDS_OUT * room[:, None] + _ROUNDING) | (partners == new[:, None])] = np.inf
    return _nearest_pairs(new, partners, gaps, _SAME_SKETCH), room


def close_pairs(vectors: np.ndarray, palettes: np.ndarray, neighbours: np.ndarray, new: np.ndarray) -> np.ndarray:
    """(pairs, 2): each of the rows `new` with those of its `neighbours` that stand out as near, the clearest first."""
    there = neighbours >= 0
    gaps, colours = (np.where(there, _gaps(rows, neighbours, new), 0) for rows in (vectors, palettes))
    crowd = np.sort(gaps, axis=1)[:, :_CROWD].max(axis=1, keepdims=True, initial=0)
    # Among many copies of one picture the whole crowd is near, so it counts as no nearer than is usual.
    ratios = gaps / (np.maximum(crowd, np.median(crowd) / 2) + 1e-9)
    ratios *= (colours / (colours.sum(axis=1, keepdims=True) / max(1, colours.shape[1]) + 1e-9)) ** _COLOURS
    ratios[~there] = np.inf
    # With only one other picture, there is no crowd to stand out from.
    return _nearest_pairs(new, neighbours, ratios, _CLOSE if len(vectors) > 2 else 2)


def look_alikes(sketches: np.ndarray, examples: np.ndarray, jobs: int) -> np.ndarray:
    """The rows whose sketches hardly differ from those of `examples`, as with bills of one layout."""
    waves = unit_rows(sketches[:, :SKETCH].astype(np.float32))
    return np.flatnonzero(nearest(waves[examples], 1, jobs, waves)[1][:, 0] > 1 - _SAME_SKETCH)


def fine_sketch(original: Image.Image) -> np.ndarray:
    return np.asarray(
        original.convert("L").convert("F").resize((_FINE_SIDE, _FINE_SIDE), Image.Resampling.BILINEAR)
    ).ravel()


def closest_in_detail(fine: np.ndarray, sizes: np.ndarray, is_new: np.ndarray, jobs: int) -> np.ndarray:
    """(pairs, 2) by fine sketches. Those of two sizes come first, as resampling changes more than a digit does."""
    new, centred = np.flatnonzero(is_new), fine - fine.mean(axis=0)
    # Far along one more axis, the angles between rows are as their distances.
    vectors = unit_rows(
        np.pad(centred, ((0, 0), (0, 1)), constant_values=4 * np.linalg.norm(centred, axis=1).max() + 1)
    )
    partners, cosines = nearest(vectors, _CROWD, jobs, vectors[new])
    gaps = np.where(
        partners == new[:, None], np.inf, 1 - cosines + 2 * (sizes[partners] == sizes[new, None]).all(axis=2)
    )
    return _nearest_pairs(new, partners, gaps, 4)


def _gaps(vectors: np.ndarray, neighbours: np.ndarray, new: np.ndarray) -> np.ndarray:
    """One minus the cosine between each of the rows `new` and each of its neighbours."""
    cosines = np.empty(neighbours.shape, np.float32)
    for rows in blocks(len(new), 512):
        around, own = vectors[neighbours[rows]].astype(np.float32), vectors[new[rows]].astype(np.float32)
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", around, around)) + 1e-30
        cosines[rows] = np.einsum("ijk,ik->ij", around, unit_rows(own)) / lengths
    return np.maximum(1 - cosines, 0)


def _nearest_pairs(new: np.ndarray, partners: np.ndarray, gaps: np.ndarray, widest: float) -> np.ndarray:
    """Each of `new` with its few nearest `partners`: every pair once, lower row first, in the order of `gaps`."""
    columns = gaps.argsort(axis=1, kind="stable")[:, :_PARTNERS]
    partners, gaps = (np.take_along_axis(table, columns, 1).ravel() for table in (partners, gaps))
    order = np.argsort(gaps, kind="stable")
    pairs = np.sort(np.stack([np.repeat(new, columns.shape[1]), partners], axis=1)[order[gaps[order] <= widest]])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return pairs[np.sort(np.unique(pairs, axis=0, return_index=True)[1])]
