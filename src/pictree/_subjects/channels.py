"""The three things that are known of a picture, each as a vector with a precision: descriptor, atoms and words."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pictree._core.patches import Patches
from pictree._core.space import principal_axes, spread_rows
from pictree._subjects.shape.target import Evidence

_COUNTED_DIMENSIONS = 64  # a descriptor's dimensions are far from independent, so they count as this many at most
_SMOOTHED_NOISE = 0.7  # the share of a picture's noise that is taken to outlast the smoothing
_USAGE_DIMENSIONS = 48
_ENOUGH_PATCHES = 16  # with fewer, usage is a coarse copy of the descriptor, and counts less
_WORD_DIMENSIONS = 32
_WORD_PRECISION = 12.0


@dataclass(frozen=True)
class Channel:
    values: np.ndarray  # (pictures, dimensions) float32
    precision: np.ndarray  # (pictures,)
    power: float

    def spread(self) -> float:
        """The variance per dimension that the noise does not account for, and at least a part of the whole."""
        known = self.precision > 0
        variance = float(self.values[known].var(axis=0, dtype=np.float64).mean())
        return max(variance - float(np.median(1 / self.precision[known])), variance / 2, 1e-12)

    def scaled(self) -> np.ndarray:
        """The values in units of what a difference costs the target, for joining with other channels."""
        return self.values * np.float32(np.sqrt(self.power * np.median(self.precision[self.precision > 0])))


def evidence_of(channels: list[Channel], graph: sparse.csr_array) -> Evidence:
    return Evidence(
        values=np.concatenate([channel.values for channel in channels], axis=1, dtype=np.float32),
        bounds=np.cumsum([0] + [channel.values.shape[1] for channel in channels]),
        precision=np.stack([channel.precision for channel in channels], axis=1, dtype=np.float64),
        spread=np.array([channel.spread() for channel in channels]),
        power=np.array([float(channel.power) for channel in channels]),
        edge_offsets=graph.indptr.astype(np.int64),
        edge_ends=graph.indices.astype(np.int64),
        edge_weights=graph.data.astype(np.float64),
    )


def descriptor_channel(
    vectors: np.ndarray, squares: np.ndarray, floor: np.ndarray, noise: float, weight: float, smoothed: bool
) -> Channel:
    """A picture is as noisy as its nearest neighbours, at the squared distances `squares`, are far."""
    dimensions = vectors.shape[1]
    variance = squares[:, :6].mean(axis=1) / (2 * dimensions) if squares.size else np.ones(len(vectors))
    typical = max(float(np.median(variance)), 1e-6 / dimensions)
    variance = np.maximum((_SMOOTHED_NOISE if smoothed else 1.0) * np.clip(variance, typical / 3, typical * 3), floor)
    power = weight * min(1.0, _COUNTED_DIMENSIONS / dimensions)
    return Channel(vectors, 1 / (noise * variance.astype(np.float64)), power)


def are_means(patches: Patches, descriptors: np.ndarray) -> bool:
    """Whether each descriptor is the mean of its picture's patches."""
    if descriptors.shape[1] != patches.dim:
        return False
    chosen = spread_rows(len(descriptors), 32)
    means = np.stack([patches.read(picture, picture + 1).mean(axis=0, dtype=np.float64) for picture in chosen])
    return bool(np.abs(means - descriptors[chosen]).max() <= 0.01 * np.abs(means).max())


def sampling_floor(patches: Patches, vectors: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """For `vectors` made from means of patches: the variance that the luck of which patches were drawn gives them.

    That luck acts along the few atoms of a picture's own group, and would be taken for subgroups if it were spread
    over all dimensions, so this is its variance in the worst direction. Patches that lie in a fixed layout, as those of
    faces do, are not drawn by luck, which shows in neighbours that differ less than luck would have them.
    """
    counts = np.diff(patches.offsets)
    chosen = spread_rows(len(counts), max(512, 4 * patches.dim))
    pictures = [patches.read(picture, picture + 1) for picture in chosen]
    means = np.stack([picture.mean(axis=0, dtype=np.float64) for picture in pictures])
    wanted = vectors[chosen].astype(np.float64)
    fitted = np.linalg.lstsq(means - means.mean(axis=0), wanted - wanted.mean(axis=0), rcond=1e-6)[0]
    expected, seen = [], []
    for picture, own in list(zip(chosen, pictures, strict=True))[:: len(chosen) // 64 + 1]:
        points = own[:256] @ fitted
        if len(points) >= 4 and neighbours.size:
            axis = principal_axes(points[::2] - points[::2].mean(axis=0), 1)[0]  # measured on the other half
            expected.append((points[1::2] @ axis).var(axis=0, ddof=1).sum() / len(own))
            seen.append(np.square((vectors[neighbours[picture]] - vectors[picture]) @ axis).sum(axis=1).mean() / 2)
    if not expected:
        return np.zeros(len(counts))
    return min(0.8 * np.mean(expected), 2 * np.mean(seen)) / (np.mean(1 / counts) * counts)


def usage_roots(counts: sparse.csr_array, patches: np.ndarray) -> sparse.csr_array:
    """The square root of the share of a picture's patches that use each atom."""
    return (sparse.diags_array(1 / patches) @ counts).astype(np.float32).sqrt()


def usage_axes(roots: sparse.csr_array) -> np.ndarray:
    sample = roots[spread_rows(roots.shape[0], 4096)].toarray().astype(np.float64)
    axes, _ = principal_axes(sample - sample.mean(axis=0), _USAGE_DIMENSIONS)
    return axes.astype(np.float32) if axes.size else np.zeros((roots.shape[1], 1), np.float32)


def usage_channel(
    roots: sparse.csr_array, axes: np.ndarray, patches: np.ndarray, patch_count: float | None, noise: float
) -> Channel:
    """The root of a share among n independent patches has a variance of about 1 / 4n, whatever the share."""
    counted = patches if patch_count is None else np.minimum(patches / 4, patch_count)
    return Channel(roots @ axes, 4.0 * counted / noise, min(1.0, float(np.median(patches)) / _ENOUGH_PATCHES))


def blank_channel(pictures: int) -> Channel:
    """Says nothing; stands in when every channel is switched off."""
    return Channel(np.zeros((pictures, 1), np.float32), np.ones(pictures), 1.0)


def word_channel(counts: sparse.csr_array, weight: float) -> Channel | None:
    """The main directions among the pictures' TF-IDF vectors; None if the words tell no pictures apart."""
    has = (counts > 0).astype(np.float32)
    frequency = has.sum(axis=0)
    common = np.argsort(-frequency, kind="stable")[: min(1000, np.count_nonzero(frequency > 1))]
    has = has[:, common]
    known = np.flatnonzero(has.sum(axis=1))
    if len(known) < 2:
        return None
    has = has[known] @ sparse.diags_array(np.log1p(len(known) / frequency[common]).astype(np.float32))
    has = sparse.diags_array(1 / np.sqrt(has.power(2).sum(axis=1))) @ has
    sample = has[spread_rows(len(known), 4096)].toarray()
    centre = sample.mean(axis=0, dtype=np.float64)
    axes, variances = principal_axes(sample - centre, _WORD_DIMENSIONS)
    if variances.sum() < 1e-9:
        return None
    values, precision = np.zeros((counts.shape[0], axes.shape[1]), np.float32), np.zeros(counts.shape[0])
    values[known], precision[known] = has @ axes - centre @ axes, _WORD_PRECISION
    return Channel(values, precision, weight)
