"""The Gibbs move of a patch: which atoms it uses, and with what weights."""

import math
from typing import NamedTuple

import numpy as np

from pictree._samplers.dictionary.codes import Codes
from pictree._samplers.dictionary.lanes import LANES, above, lowest_bit, subtract_multiple
from pictree._samplers.dictionary.normals import STEP, positive_normal
from pictree._samplers.jit import kernel, kernel_with
from pictree._samplers.streams import mix, open_stream, restart, uniform

BLOCK = 192  # patches per matrix product: their correlations stay in the second-level cache beside the Gram matrix

_LOG_2 = math.log(2.0)
_LOG_PER_BIT = np.float32(_LOG_2 / 2**23)
# The float32 exponent's bias, 8 for a byte's range, 1 for the 2 in the odds, and a margin for rounding.
_LOG_OFFSET = np.float32((127 + 8 + 1) * _LOG_2 + 0.01)
_ALWAYS = np.float32(-np.inf)


class Coder(NamedTuple):
    """What the move needs of the atoms and precisions. With q = gamma_s + gamma_e d.d, for each atom:"""

    atoms: np.ndarray  # (K, P) float32
    columns: np.ndarray  # (P, W) the atoms again, padded with zeros to a multiple of LANES
    gram: np.ndarray  # (K, W) float32
    to_t: np.ndarray  # (K,) gamma_e / sqrt(q), which turns d.r into t
    to_bar: np.ndarray  # (K,) float32 sqrt(2) / to_t, which turns the root of a bound on t^2 / 2 into one on d.r
    spread: np.ndarray  # (K,) 1 / sqrt(q)
    log_shrink: np.ndarray  # (K,) log sqrt(gamma_s / q)

    @classmethod
    def of(cls, atoms: np.ndarray, noise_precision: float, weight_precision: float) -> "Coder":
        columns = np.zeros((atoms.shape[1], -(-len(atoms) // LANES) * LANES), np.float32)
        columns[:, : len(atoms)] = atoms.T
        gram = atoms @ columns
        spread = (weight_precision + noise_precision * gram.diagonal().astype(np.float64)) ** -0.5
        to_t = noise_precision * spread
        to_bar = np.minimum(math.sqrt(2.0) / to_t, 1e30).astype(np.float32)
        return cls(atoms, columns, gram, to_t, to_bar, spread, np.log(spread * math.sqrt(weight_precision)))

    def log_odds(self, logits: np.ndarray) -> np.ndarray:
        """The part of each atom's log odds that does not depend on the patch, from log(pi / (1 - pi))."""
        return (logits + self.log_shrink).astype(np.float32)


def draw_codes(
    residuals: np.ndarray, codes: Codes, nodes: np.ndarray, log_odds: np.ndarray, coder: Coder, key: int, first: int
) -> Codes:
    """Redraw each (z, s) of each patch in turn.

    Patch `i` has the odds `log_odds[nodes[i]]`, from `Coder.log_odds`, and draws from stream `first + i` of `key`.
    """
    n_atoms = len(coder.atoms)
    drawn = Codes.room(len(residuals), n_atoms)
    correlations = np.empty((min(BLOCK, len(residuals)), coder.gram.shape[1]), np.float32)
    arguments = coder.columns, coder.gram, coder.to_t, coder.to_bar, coder.spread, log_odds, nodes, key, first
    scan_atoms(residuals, correlations, *arguments, *codes, *drawn)
    return drawn.trimmed()


@kernel_with(fastmath={"contract"})
def scan_atoms(
    residuals: np.ndarray,
    correlations: np.ndarray,
    columns: np.ndarray,
    gram: np.ndarray,
    to_t: np.ndarray,
    to_bar: np.ndarray,
    spread: np.ndarray,
    log_odds: np.ndarray,
    nodes: np.ndarray,
    key: int,
    first: int,
    starts: np.ndarray,
    atoms: np.ndarray,
    weights: np.ndarray,
    new_starts: np.ndarray,
    new_atoms: np.ndarray,
    new_weights: np.ndarray,
) -> None:
    """An atom's uniform draw is made in two parts: a leading byte for all atoms, the rest for those that need it.

    The odds are at most 2 exp(log_odds + max(t, 0)^2 / 2), and the byte bounds the draw from below. Together they
    give a bar for d.r, below which the atom stays off whatever the rest of the draw is.
    """
    n_atoms, one = np.uint64(len(gram)), np.uint64(1)
    words = np.empty((len(gram) + 7) // 8, np.uint64)
    leading = words.view(np.uint8)
    bars, old = np.full((1, gram.shape[1]), np.float32(np.inf)), np.zeros(len(gram), np.float32)
    stream = open_stream(key, first)
    filled = 0
    for block in range(0, len(residuals), len(correlations)):
        size = min(len(correlations), len(residuals) - block)
        np.dot(residuals[block : block + size], columns, correlations[:size])
        for row in range(size):
            patch = block + row
            node = nodes[patch]
            restart(stream, key, first + patch)
            position = stream[0]
            for word in range(len(words)):
                position += STEP
                words[word] = mix(position)
            stream[0] = position
            for atom in range(n_atoms):
                # A float's bits, read as an integer, bound its logarithm from below.
                bits = np.float32(leading[atom]).view(np.int32)
                slack = np.float32(bits) * _LOG_PER_BIT - _LOG_OFFSET - log_odds[node, atom]
                bar = np.sqrt(abs(slack)) * to_bar[atom]
                bars[0, atom] = bar if (slack > 0) & (bits > 0) else _ALWAYS
            for entry in range(starts[patch], starts[patch + 1]):
                old[atoms[entry]], bars[0, atoms[entry]] = weights[entry], _ALWAYS

            for start in range(0, len(gram), LANES):
                waiting = above(correlations, row, bars, start)
                while waiting:
                    atom = np.uint64(start + lowest_bit(waiting))  # type: ignore[assignment]
                    later = ~(waiting ^ (waiting - one))
                    before, weight = old[atom], np.float32(0.0)
                    old[atom] = 0.0
                    t = (correlations[row, atom] + before * gram[atom, atom]) * to_t[atom]
                    if is_on((leading[atom] + uniform(stream)) / 256.0, log_odds[node, atom], t):
                        weight = np.float32(max(positive_normal(stream, t) * spread[atom], 1e-30))
                        new_atoms[filled], new_weights[filled] = atom, weight
                        filled += 1
                    if weight != before:
                        for lanes in range(start, len(gram), LANES):
                            subtract_multiple(correlations, row, weight - before, gram, atom, lanes)
                        waiting = above(correlations, row, bars, start)
                    waiting &= later
            new_starts[patch + 1] = filled


@kernel
def is_on(draw: float, log_odds: float, t: float) -> bool:
    """Whether the uniform `draw` falls below p, where p / (1 - p) = exp(log_odds) 2 exp(t^2 / 2) Phi(t)."""
    if t < -25.0:  # Phi underflows; four terms of Mills' ratio are good to 1e-9 here
        x = 1.0 / (t * t)
        ratio = math.sqrt(2.0 / math.pi * x) * (1.0 - x * (1.0 - 3.0 * x * (1.0 - 5.0 * x)))
        return draw < (1.0 - draw) * math.exp(log_odds) * ratio
    exponent = log_odds + 0.5 * t * t
    if t > 0.0 and exponent > 40.0:
        return True
    allowed = (1.0 - draw) * math.exp(exponent)
    if t > 0.0 and not allowed <= draw < 2.0 * allowed:  # 2 Phi(t) is between 1 and 2
        return draw < allowed
    return draw < allowed * math.erfc(-t / math.sqrt(2.0))
