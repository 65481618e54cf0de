"""First guesses at missing entries, from probabilistic PCA fitted by EM. They only start a chain."""

import numpy as np

from pictree._core.threads import blocks

_RANK = 32
_MOST_ROWS = 4096  # that EM learns from
_STEPS = 12


def filled(data: np.ndarray, missing: np.ndarray, rng: np.random.Generator, noisy: bool) -> np.ndarray:
    """`data` with each missing entry at its conditional mean, plus noise like that of the others if `noisy`."""
    seen = ~missing
    centre = np.where(seen, data, 0.0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    centred = np.where(seen, data - centre, 0.0)
    chosen = rng.permutation(len(data))[:_MOST_ROWS]
    rows, known = centred[chosen], seen[chosen].astype(np.float64)
    rank = max(min(_RANK, len(rows) // 8, data.shape[1] // 2), 1)
    variance = np.square(rows).sum() / max(known.sum(), 1.0) or 1.0
    _, sizes, axes = np.linalg.svd(rows / max(known.mean(), 1e-9), full_matrices=False)
    loadings, noise = axes[:rank].T * sizes[:rank] * np.sqrt(known.mean() / len(rows)), 0.1 * variance
    for _ in range(_STEPS):
        means, covariances = _posterior(rows, known, loadings, noise)
        moments = covariances + means[:, :, None] * means[:, None, :]
        sums, cross = (known.T @ moments.reshape(len(rows), -1)).reshape(-1, rank, rank), rows.T @ means
        loadings = np.linalg.solve(sums + 1e-6 * np.eye(rank), cross[..., None])[..., 0]
        noise = max((np.square(rows).sum() - (loadings * cross).sum()) / max(known.sum(), 1.0), 1e-6 * variance)
        loadings = loadings @ np.linalg.cholesky(moments.mean(axis=0))  # rescaling the factors speeds EM up greatly
    for part in blocks(len(data), _MOST_ROWS):
        guesses = _posterior(centred[part], seen[part].astype(np.float64), loadings, noise)[0] @ loadings.T
        centred[part] = np.where(seen[part], centred[part], rng.normal(guesses, noisy * np.sqrt(noise)))
    return centred + centre


def _posterior(
    rows: np.ndarray, known: np.ndarray, loadings: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of each row's factors."""
    rank = loadings.shape[1]
    squares = (loadings[:, :, None] * loadings[:, None, :]).reshape(len(loadings), -1)
    inverses = np.linalg.inv((known @ squares).reshape(-1, rank, rank) + noise * np.eye(rank))
    return (inverses @ (rows @ loadings)[..., None])[..., 0], noise * inverses
