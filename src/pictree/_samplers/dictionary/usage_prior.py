"""How often each node uses each atom: Beta variables, kept as logs because draws from their prior underflow."""

import numpy as np

from pictree._samplers.dictionary.settings import DictionarySettings


def beta_parameters(settings: DictionarySettings) -> tuple[float, float]:
    """The prior of one usage probability. A lone atom gets Beta(a0, b0), since (K - 1) / K would be improper."""
    atoms = settings.n_atoms
    return settings.a0 / atoms, settings.b0 * max(atoms - 1, 1) / atoms


def draw_usage(
    on: np.ndarray, total: np.ndarray, settings: DictionarySettings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw log pi and log(1 - pi), given that `on` (nodes, K) of each node's `total` (nodes,) patches use each atom."""
    a, b = beta_parameters(settings)
    on = np.asarray(on, dtype=np.float64)
    off = np.maximum(np.asarray(total)[..., None] - on, 0.0)
    log_on, log_off = _log_gamma(a + on, rng), _log_gamma(b + off, rng)
    log_total = np.logaddexp(log_on, log_off)
    return log_on - log_total, log_off - log_total


def _log_gamma(shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Logs of Gamma(shape) draws, as Gamma(shape + 1) U^(1 / shape)."""
    return np.log(rng.standard_gamma(shape + 1.0)) - rng.standard_exponential(shape.shape) / shape
