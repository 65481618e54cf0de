"""Sparse codes with positive weights and nothing random, by stepwise least squares.

It looks for the code with the least squared error plus a price for each atom used, working from the Gram matrix alone.
"""

import numpy as np
from scipy import sparse

from pictree._samplers.dictionary.codes import as_codes, room_for_codes
from pictree._samplers.jit import int64, kernel_with

_MOST_PER_PATCH = 32
_INDEPENDENT = np.float32(1e-4)  # the least squared length of a unit atom outside the span of those chosen
_RESOLUTION = 1e-9  # the least price, as a share of an atom's gain: below it lies rounding error


def price_of(noise: float, dim: int) -> float:
    """The squared error that an atom must remove to stand out from noise of this variance.

    Twelve variances is about where the posterior odds of using an atom pass 1. Short patches never hold that much.
    """
    return min(12.0, dim) * noise


def pursue(
    correlations: np.ndarray, gram: np.ndarray, price: float | np.ndarray, banned: np.ndarray | int = -1
) -> sparse.csr_array:
    """Code each row of `correlations` (patches, K), its inner products with atoms of unit length.

    A row pays its `price` for each atom, and may not use atom `banned[row]`.
    """
    rows, n_atoms = correlations.shape
    codes, steps = room_for_codes(rows, _MOST_PER_PATCH), 4 * _MOST_PER_PATCH
    left, free = np.empty((2, n_atoms + 1), np.float32)
    room = left, free, np.empty((steps, n_atoms), np.float32), np.empty(steps, np.float32)
    limits = np.full(rows, price, np.float64), np.full(rows, banned, np.int64)
    select_atoms(correlations, gram, *limits, np.int32(2 ** n_atoms.bit_length() - 1), *room, *codes)
    return as_codes(*codes, n_atoms)


@kernel_with(fastmath={"contract"}, _nrt=False)
def select_atoms(
    correlations: np.ndarray,
    gram: np.ndarray,
    prices: np.ndarray,
    banned: np.ndarray,
    index_bits: np.int32,  # enough of them to hold the number of any atom
    left: np.ndarray,  # (K + 1,) d.r, or for a chosen atom its weight
    free: np.ndarray,  # (K + 1,) d.d outside the span of those chosen, or for one of them minus its weight's variance
    columns: np.ndarray,  # (steps, K) of the swept Gram matrix at each step's pivot
    inverses: np.ndarray,  # (steps,) of the pivots
    weights: np.ndarray,
    atoms: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Add the atom that gains most while one earns its price, and otherwise drop the one that earns it least.

    Both are the sweep operator of stepwise regression, which changes the Gram matrix by one outer product. Every first
    fit waits for this to compile, so it is given its arrays and calls next to nothing.
    """
    n_atoms = len(gram)
    for row in range(len(correlations)):
        for k in range(n_atoms):
            left[k], free[k] = correlations[row, k], 1.0
        free[banned[row]] = 0.0
        price, first, end = prices[row], starts[row], int64(starts[row])
        for step in range(len(columns)):
            # Positive floats sort as their bits do. With the index in the low bits, argmax is an integer maximum.
            top = np.int32(0)
            for k in range(n_atoms):
                gain = left[k] * left[k] / free[k] if (left[k] > 0) & (free[k] > _INDEPENDENT) else np.float32(0)
                bits = np.int32((np.float32(gain).view(np.int32) & ~index_bits) | k)
                top = bits if bits > top else top
            atom, sign = np.uint32(top & index_bits), np.float32(1)
            best = left[atom] * left[atom] / free[atom] if top > index_bits else 0.0
            price = price if price > _RESOLUTION * best else _RESOLUTION * best
            if best > price and end - first < _MOST_PER_PATCH and step < len(columns) - _MOST_PER_PATCH:
                atoms[end] = atom
                end += 1
            else:
                weakest, least = end, 0.99 * price
                for entry in range(first, end):
                    loss = -left[atoms[entry]] * abs(left[atoms[entry]]) / free[atoms[entry]]
                    if loss <= least:
                        weakest, least = entry, loss
                if weakest == end:
                    break
                end -= 1
                atom, sign, atoms[weakest] = np.uint32(atoms[weakest]), -sign, atoms[end]

            column, inverse = columns[step], np.float32(1) / free[atom]
            along, inverses[step] = left[atom] * inverse, inverse
            for k in range(n_atoms):
                column[k] = gram[atom, k]
            for earlier in range(step):
                overlap = columns[earlier, atom] * inverses[earlier]
                for k in range(n_atoms):
                    column[k] -= overlap * columns[earlier, k]
            column[atom] = free[atom] - sign
            for k in range(n_atoms):
                left[k], free[k] = left[k] - along * column[k], free[k] - inverse * column[k] * column[k]
            left[atom], free[atom] = sign * along, -inverse
        for entry in range(first, end):
            weights[entry] = left[atoms[entry]]
        starts[row + 1] = end
