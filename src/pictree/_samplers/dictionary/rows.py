"""Kernels that code one row at a time from the entries that it has, so that each row may lack different ones."""

import math

import numpy as np

from pictree._samplers.dictionary.gibbs import is_on
from pictree._samplers.jit import kernel, kernel_with
from pictree._samplers.streams import open_stream, positive_normal, uniform

_GREEDY_STEPS = 30
_MOST_PASSES = 30
_FAINT = 2.0  # below this t, a bound on the odds that is worked out once rejects most atoms
_SETTLED = 0.02  # the largest change in a weight, in its posterior standard deviations, at which the ascent stops

_summing = kernel_with(fastmath={"contract", "reassoc"})


@_summing
def _dot(atoms: np.ndarray, atom: int, residual: np.ndarray) -> float:
    total = 0.0
    for entry in range(len(residual)):
        total += atoms[atom, entry] * residual[entry]
    return total


@_summing
def _subtract(atoms: np.ndarray, atom: int, weight: float, residual: np.ndarray) -> None:
    for entry in range(len(residual)):
        residual[entry] -= weight * atoms[atom, entry]


@kernel
def _observed_part(
    row: np.ndarray, missing: np.ndarray, atoms: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On the entries that the row has: the atoms, their squared lengths, and the residual."""
    known = np.nonzero(~missing)[0]
    own, squares, residual = np.empty((len(atoms), len(known))), np.zeros(len(atoms)), np.empty(len(known))
    for entry, feature in enumerate(known):
        residual[entry] = row[feature]
    for atom in range(len(atoms)):
        for entry, feature in enumerate(known):
            own[atom, entry] = atoms[atom, feature]
            squares[atom] += atoms[atom, feature] ** 2
        if weights[atom] != 0.0:
            _subtract(own, atom, np.float64(weights[atom]), residual)
    return own, squares, residual


@kernel
def start_rows(
    rows: np.ndarray, missing: np.ndarray, atoms: np.ndarray, logits: np.ndarray, spread: float, weights: np.ndarray
) -> None:
    """Matching pursuit: keep changing the one weight that most raises the row's posterior density.

    Here and below the noise has variance 1, `spread` is the variance of the weights' prior, and `logits` has each
    atom's prior log odds. `weights` is (rows, atoms).
    """
    for row in range(len(rows)):
        own, squares, residual = _observed_part(rows[row], missing[row], atoms, weights[row])
        prices = 0.5 * np.log(0.25 * (1.0 + spread * squares)) - logits
        for _ in range(_GREEDY_STEPS):
            best, best_gain, best_step = -1, 0.5, 0.0
            for atom in range(len(own)):
                before, precision = weights[row, atom], squares[atom] + 1.0 / spread
                step = max((_dot(own, atom, residual) - before / spread) / precision, -before)
                gain = 0.5 * precision * step**2 - (max(prices[atom], 0.0) if before == 0.0 else 0.0)
                if gain > best_gain:
                    best, best_gain, best_step = atom, gain, step
            if best < 0:
                break
            weights[row, best] += best_step
            _subtract(own, best, best_step, residual)


@kernel
def sample_rows(
    rows: np.ndarray,
    missing: np.ndarray,
    atoms: np.ndarray,
    logits: np.ndarray,
    spread: float,
    keys: np.ndarray,
    sweeps: int,
    weights: np.ndarray,
    means: np.ndarray,
) -> None:
    """Gibbs sweeps over each (z, s) of each row, from the stream of its key. `means` gets the later sweeps' mean."""
    skipped = sweeps // 4
    for row in range(len(rows)):
        own, squares, residual = _observed_part(rows[row], missing[row], atoms, weights[row])
        stream, widths = open_stream(keys[row], 0), 1.0 / np.sqrt(squares + 1.0 / spread)
        log_odds = logits + np.log(widths / math.sqrt(spread))
        faint_odds = 2.0 * np.exp(log_odds + 0.5 * _FAINT**2)
        for sweep in range(sweeps):
            for atom in range(len(own)):
                before, weight, draw = weights[row, atom], np.float32(0.0), uniform(stream)
                t = (_dot(own, atom, residual) + before * squares[atom]) * widths[atom]
                if (t > _FAINT or draw < faint_odds[atom]) and is_on(draw, log_odds[atom], t):
                    weight = np.float32(max(positive_normal(stream, t) * widths[atom], 1e-30))
                    if sweep >= skipped:
                        means[row, atom] += weight / (sweeps - skipped)
                if weight != before:
                    weights[row, atom] = weight
                    _subtract(own, atom, np.float64(weight) - before, residual)


@kernel
def bound_rows(
    rows: np.ndarray,
    missing: np.ndarray,
    atoms: np.ndarray,
    logits: np.ndarray,
    spread: float,
    weights: np.ndarray,
    presence: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Mean-field ascent from `weights`, which become the expected ones. Each factor is a spike and a cut Normal.

    `bounds` gets the evidence lower bound without the prior of z and without the noise's normalising constant.
    """
    for row in range(len(rows)):
        own, squares, residual = _observed_part(rows[row], missing[row], atoms, weights[row])
        for _ in range(_MOST_PASSES):
            change, total = 0.0, 0.0
            for atom in range(len(own)):
                before, width = weights[row, atom], 1.0 / math.sqrt(squares[atom] + 1.0 / spread)
                t = max((_dot(own, atom, residual) + before * squares[atom]) * width, -25.0)
                log_mass = 0.5 * t * t + math.log(math.erfc(-t / math.sqrt(2.0)))
                log_odds = logits[atom] + math.log(width / math.sqrt(spread)) + log_mass
                log_either = max(log_odds, 0.0) + math.log1p(math.exp(-abs(log_odds)))
                on = math.exp(log_odds - log_either)
                mean = on * (t + math.sqrt(2.0 / math.pi) * math.exp(-log_mass))
                weights[row, atom], presence[row, atom] = mean * width, on
                _subtract(own, atom, np.float64(weights[row, atom]) - before, residual)
                change = max(change, abs(mean - before / width))
                total += log_either - on * logits[atom] - t * mean + 0.5 * squares[atom] * (mean * width) ** 2
            if change < _SETTLED:
                break
        for left in residual:
            total -= 0.5 * left * left
        bounds[row] = total
