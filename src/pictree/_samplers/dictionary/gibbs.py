"""The Gibbs move of a patch: which atoms it uses, and with what weights."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pictree._samplers.dictionary.codes import as_codes, room_for_codes
from pictree._samplers.jit import kernel, kernel_with, lean_kernel
from pictree._samplers.streams import STEP, mix, open_stream, positive_normal, uniform

_BLOCK = 192  # patches in one matrix product: their correlations stay in the second-level cache beside the Gram matrix
_LOG_PER_BIT = np.float32(math.log(2.0) / 2**23)
# The float32 exponent's bias, 8 for a byte's range, 1 for the 2 in the odds, and a margin for rounding.
_LOG_OFFSET = np.float32((127 + 8 + 1) * math.log(2.0) + 0.01)
_WHOLE_VECTORS = ~np.uint32(63)  # a loop that starts at a multiple of 64 has no ragged end
_ALWAYS = np.float32(-np.inf)


class Coder(NamedTuple):
    """What the move needs of the atoms and precisions. With q = gamma_s + gamma_e d.d, for each atom:"""

    atoms: np.ndarray  # (K, P) float32
    gram: np.ndarray  # (K, K) float32
    to_t: np.ndarray  # (K,) gamma_e / sqrt(q), which turns d.r into t
    to_bar: np.ndarray  # (K,) float32 sqrt(2) / to_t, which turns the root of a bound on t^2 / 2 into one on d.r
    spread: np.ndarray  # (K,) 1 / sqrt(q)
    log_odds: np.ndarray  # (nodes, K) log(pi / (1 - pi) sqrt(gamma_s / q)), which does not depend on the patch

    @classmethod
    def of(cls, atoms: np.ndarray, noise_precision: float, weight_precision: float, logits: np.ndarray) -> "Coder":
        gram = atoms @ atoms.T
        spread = (weight_precision + noise_precision * gram.diagonal().astype(np.float64)) ** -0.5
        log_odds = np.clip(logits, -1e9, 1e9) + np.log(spread * math.sqrt(weight_precision))
        to_bar = np.minimum(math.sqrt(2.0) / (noise_precision * spread), 1e30).astype(np.float32)
        return cls(atoms, gram, noise_precision * spread, to_bar, spread, log_odds.astype(np.float32))

    def draw(
        self, patches: np.ndarray, codes: sparse.csr_array, nodes: np.ndarray, key: int, first: int
    ) -> sparse.csr_array:
        """Redraw each (z, s) of each patch in turn, from stream `first` of `key`. Patch `i` is at `nodes[i]`."""
        drawn = room_for_codes(*codes.shape)
        scan_atoms(self, patches, nodes, open_stream(key, first), (codes.data, codes.indices, codes.indptr), drawn)
        return as_codes(*drawn, len(self.atoms))


@kernel
def scan_atoms(
    coder: Coder,
    patches: np.ndarray,
    nodes: np.ndarray,
    stream: np.ndarray,
    codes: tuple[np.ndarray, np.ndarray, np.ndarray],
    drawn: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """An atom's uniform draw is made in two parts: a leading byte for all atoms, the rest for those that need it.

    The odds are at most 2 exp(log_odds + max(t, 0)^2 / 2), and the byte bounds the draw from below. Together they
    give a bar for d.r, below which the atom stays off whatever the rest of the draw is.
    """
    dictionary, gram, to_t, to_bar, spread, log_odds = coder
    (weights, atoms, starts), (new_weights, new_atoms, new_starts) = codes, drawn
    n_atoms, words, filled = np.uint32(len(gram)), np.empty((len(gram) + 7) // 8, np.uint64), 0
    leading, bars, old = words.view(np.uint8), np.empty(len(gram), np.float32), np.zeros(len(gram), np.float32)
    for patch in range(len(patches)):
        if patch % _BLOCK == 0:
            correlations = np.dot(patches[patch : patch + _BLOCK], dictionary.T)  # d.x, which become d.r
        own, odds, position = correlations[patch % _BLOCK], log_odds[nodes[patch]], stream[0]
        for word in range(len(words)):
            position += STEP
            words[word] = mix(position)
        stream[0] = position
        for k in range(len(gram)):
            bits = np.float32(leading[k]).view(np.int32)  # read as an integer, they bound its logarithm from below
            slack = np.float32(bits) * _LOG_PER_BIT - _LOG_OFFSET - odds[k]
            bar = np.sqrt(abs(slack)) * to_bar[k]
            bars[k] = bar if (slack > 0) & (bits > 0) else _ALWAYS
        for entry in range(starts[patch], starts[patch + 1]):
            old[atoms[entry]], bars[atoms[entry]] = weights[entry], _ALWAYS
            _subtract(own, weights[entry], gram, np.uint32(atoms[entry]), np.uint32(0))

        atom = _next_above(own, bars, np.uint32(0), n_atoms)
        while atom < n_atoms:
            before, weight, old[atom] = old[atom], np.float32(0.0), 0.0
            t = (own[atom] + before * gram[atom, atom]) * to_t[atom]
            if is_on((leading[atom] + uniform(stream)) / 256.0, odds[atom], t):
                weight = np.float32(max(positive_normal(stream, t) * spread[atom], 1e-30))
                new_atoms[filled], new_weights[filled] = atom, weight
                filled += 1
            if weight != before:
                _subtract(own, weight - before, gram, atom, atom)
            atom = _next_above(own, bars, np.uint32(atom + 1), n_atoms)
        new_starts[patch + 1] = filled


@kernel_with(fastmath={"contract"}, _nrt=False)
def _subtract(values: np.ndarray, factor: float, gram: np.ndarray, atom: np.uint32, start: np.uint32) -> None:
    """Take a multiple of the atom's row from the values, at least from `start` on."""
    for k in range(start & _WHOLE_VECTORS, np.uint32(len(values))):
        values[k] -= factor * gram[atom, k]


@lean_kernel
def _next_above(values: np.ndarray, bars: np.ndarray, start: np.uint32, none: np.uint32) -> np.uint32:
    """The first place from `start` on where the value is above its bar. As a minimum over all places it vectorises."""
    first = none
    for k in range(start & _WHOLE_VECTORS, none):
        place = np.uint32(k) if (values[k] > bars[k]) & (np.uint32(k) >= start) else none
        first = place if place < first else first
    return first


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
