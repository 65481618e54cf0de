"""Attributes from the covariance alone: the principal axes above the noise, rotated to sparse strengths."""

import numpy as np

from pictree._factors.settings import FactorSettings
from pictree._factors.state import State

ROTATION_STEPS = 60


def sparse_axes(data: np.ndarray, settings: FactorSettings, rng: np.random.Generator) -> tuple[State, float]:
    """A state of centred `data`, and the noise variance at which its weakest attribute would begin to blur."""
    state = State.empty(*data.shape, settings.noise)
    least = max(settings.noise_floor, 1e-9)
    for _ in range(1 if settings.noise == "isotropic" else 4):
        root = np.sqrt(state.noise)
        axes = _axes_above_noise(data * root, least * float(np.median(state.noise)))
        scores = (data * root) @ axes.T / (root if len(root) > 1 else 1.0)
        axes = axes / (1.0 if len(root) > 1 else root)
        squares = (data - scores @ axes) ** 2
        variance = squares.mean(axis=tuple(np.flatnonzero(np.array(root.shape) == 1)), keepdims=True)
        variance *= data.shape[1] / (data.shape[1] - len(axes))
        state.noise = 1 / np.maximum(variance, max(least, 0.1 * float(np.median(variance))))
    if not len(axes):
        return state, 0.0

    spectrum, basis = np.linalg.eigh(scores.T @ scores / len(data))
    white = scores @ basis / np.sqrt(spectrum)
    rotation = _rotate_to_sparse(white, rng)
    strengths = white @ rotation
    loadings = rotation.T @ (basis * np.sqrt(spectrum)).T @ axes
    if settings.offset:
        absent = _commonest(strengths)
        strengths -= absent
        state.offset = absent @ loadings
    size = np.sqrt((loadings**2).mean(axis=1))
    sizes = np.abs(strengths)
    strengths[sizes < np.minimum(0.5, sizes.max(axis=0))] = 0.0
    precisions = (strengths != 0).sum(axis=0) / (strengths**2).sum(axis=0)
    state.add(strengths * size, loadings / size[:, None], precisions / size**2)
    return state, 0.05 * float(size.min() ** 2) * data.shape[1]


def _axes_above_noise(data: np.ndarray, floor: float) -> np.ndarray:
    """Principal axes, for as long as each beats the largest variance that the noise in the rest could reach."""
    rows, features = data.shape
    wide = features > rows
    spectrum, vectors = np.linalg.eigh(data @ data.T if wide else data.T @ data)
    spectrum, vectors = np.maximum(spectrum[::-1], 0.0), vectors[:, ::-1]
    taken = np.arange(min(rows - 1, features))
    rows_left, features_left = rows - 1 - taken, features - taken
    noise = np.maximum(np.cumsum(spectrum[::-1])[::-1][taken] / (rows_left * features_left), floor)
    edge = noise * (np.sqrt(rows_left) + np.sqrt(features_left) + 0.5) ** 2  # Marchenko and Pastur's, with a margin
    count = int(np.argmax(np.append(spectrum[taken] <= edge, True)))
    if wide:
        return (vectors[:, :count] / np.sqrt(spectrum[:count])).T @ data
    return vectors[:, :count].T


def _rotate_to_sparse(white: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rotation under which thresholding about each column's median loses least, starting from varimax."""
    rotation = np.linalg.qr(rng.standard_normal((white.shape[1],) * 2))[0]
    for step in range(ROTATION_STEPS):
        turned = white @ rotation
        if step < ROTATION_STEPS // 2:
            target = turned * (turned * turned - 1.0)
        else:
            turned -= np.median(turned, axis=0)
            target = turned - np.clip(turned, -1.0, 1.0)
        left, _, right = np.linalg.svd(white.T @ target)
        rotation = left @ right
    return rotation


def _commonest(values: np.ndarray) -> np.ndarray:
    """For each column, the middle of the shortest interval that holds a third of its values."""
    ordered = np.sort(values, axis=0)
    span = len(values) // 3
    first = (ordered[span:] - ordered[: len(values) - span]).argmin(axis=0)
    return ordered[first + span // 2, np.arange(values.shape[1])]
