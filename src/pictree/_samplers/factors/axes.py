"""Attributes from the covariance alone: the principal axes above the noise, rotated to sparse strengths."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from pictree._core.space import principal_axes
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.factors.state import State

ROTATION_STEPS = 50
MANY_COLUMNS = 128
POLISHED_ROWS = 1000
POLISHED_COLUMNS = 24
POLISHING_PASSES = 8


def sparse_axes(data: np.ndarray, settings: FactorSettings, rng: np.random.Generator) -> tuple[State, float]:
    """A state of centred `data`, and the noise variance at which its weakest attribute would begin to blur."""
    state = State.empty(len(data), data.shape[1], settings.noise)
    least = max(settings.noise_floor, 1e-9)
    if settings.noise == "feature" and len(data) > 2 * data.shape[1]:
        # What the other features cannot predict of each. Without it, a noisy feature would become an attribute.
        state.noise[0] = np.diag(np.linalg.inv(data.T @ data / len(data) + least * np.eye(data.shape[1])))
    for _ in range(1 if settings.noise == "isotropic" else 4):
        root = np.sqrt(state.noise)
        directions, variances = principal_axes(data * root, min(data.shape))
        floor = least * float(np.median(state.noise))
        axes = directions.T[: _count_above_noise(variances, len(data), data.shape[1], floor)]
        scores = (data * root) @ axes.T / (root if len(root) > 1 else 1.0)
        axes = axes / (1.0 if len(root) > 1 else root)
        squares = (data - scores @ axes) ** 2
        variance = squares.mean(axis=tuple(np.flatnonzero(np.array(root.shape) == 1)), keepdims=True)
        variance *= data.shape[1] / max(data.shape[1] - len(axes), 1)
        state.noise = 1 / np.maximum(variance, max(least, 0.1 * float(np.median(variance))))
    if not len(axes):
        return state, 0.0

    spectrum, basis = np.linalg.eigh(scores.T @ scores / len(data))
    white = scores @ basis / np.sqrt(spectrum)
    rotation = _rotate_to_sparse(white, rng)
    strengths = white @ rotation
    loadings = rotation.T @ (basis * np.sqrt(spectrum)).T @ axes
    if settings.fit_offset:
        absent = _commonest(strengths)
        strengths -= absent
        state.offset = absent @ loadings
    size = np.sqrt((loadings**2).mean(axis=1))
    sizes = np.abs(strengths)
    strengths[sizes < np.minimum(0.5, sizes.max(axis=0))] = 0.0
    precisions = (strengths != 0).sum(axis=0) / (strengths**2).sum(axis=0)
    state.add(strengths * size, loadings / size[:, None], precisions / size**2)
    return state, 0.05 * float(size.min() ** 2) * data.shape[1]


def _count_above_noise(variances: np.ndarray, rows: int, features: int, floor: float) -> int:
    """How many leading principal `variances` beat the most that white noise in the rest could reach."""
    total, taken = variances.sum(), np.arange(min(len(variances), rows - 1))
    variances = variances[taken]
    rows_left, features_left = rows - 1 - taken, features - taken
    noise = np.maximum((total - np.cumsum(variances) + variances) / (rows_left * features_left), floor / rows)
    edge = noise * (np.sqrt(rows_left) + np.sqrt(features_left) + 0.5) ** 2  # Marchenko and Pastur's, with a margin
    return int(np.argmax(np.append(variances <= edge, True)))


def _rotate_to_sparse(white: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rotation that leaves the columns of `white` with the least entropy, which makes them most independent.

    Each fixed-point rule is blind to some kind of strengths, so both are tried. Few columns are then polished.
    """
    start = np.linalg.qr(rng.standard_normal((white.shape[1], white.shape[1])))[0]
    tries = [_fixed_point(white, start, rule) for rule in (_log_cosh, _skew)]
    rotation = min(tries, key=lambda rotation: float(_entropies((white @ rotation).T).sum()))
    return _turn_pairs(white[:POLISHED_ROWS], rotation) if len(start) <= POLISHED_COLUMNS else rotation


def _log_cosh(turned: np.ndarray) -> np.ndarray:
    """FastICA's Newton step, which also finds strengths with two or three peaks."""
    bent = np.tanh(turned)
    return bent - turned * (1.0 - (bent * bent).mean(axis=0))


def _skew(turned: np.ndarray) -> np.ndarray:
    return turned * turned


def _fixed_point(white: np.ndarray, rotation: np.ndarray, rule: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    for _ in range(ROTATION_STEPS if len(rotation) <= MANY_COLUMNS else ROTATION_STEPS // 3):
        left, _, right = np.linalg.svd(white.T @ rule(white @ rotation))
        before, rotation = rotation, left @ right
        if np.abs((before * rotation).sum(axis=0)).min() > 1 - 1e-4:
            break
    return rotation


def _entropies(values: np.ndarray) -> np.ndarray:
    """Of each row, up to a constant, from the spacings of its sorted values. Very narrow peaks count no extra."""
    ordered = np.sort(values, axis=1)
    span = max(1, int(np.sqrt(values.shape[1])))
    padded = np.pad(ordered, ((0, 0), (span // 2, span // 2)), mode="edge")
    return np.log(padded[:, span:] - padded[:, :-span] + 0.05).mean(axis=1)


def _turn_pairs(white: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """Turn each pair of columns to its best angle on a grid, which escapes the fixed points' local optima."""
    angles = np.arange(-8, 8) * np.pi / 32
    cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
    for _ in range(POLISHING_PASSES):
        moved = False
        for pair in map(list, combinations(range(len(rotation)), 2)):
            first, second = (white @ rotation[:, pair]).T
            best = (_entropies(cos * first + sin * second) + _entropies(cos * second - sin * first)).argmin()
            if angles[best]:
                c, s = cos[best, 0], sin[best, 0]
                rotation[:, pair] = rotation[:, pair] @ np.array([[c, -s], [s, c]])
                moved = True
        if not moved:
            break
    return rotation


def _commonest(values: np.ndarray) -> np.ndarray:
    """For each column, the middle of the shortest interval that holds a third of its values."""
    ordered = np.sort(values, axis=0)
    span = len(values) // 3
    first = (ordered[span:] - ordered[: len(values) - span]).argmin(axis=0)
    return ordered[first + span // 2, np.arange(values.shape[1])]
