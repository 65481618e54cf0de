"""Codes are float32 CSR arrays of (patches, atoms), with positive weights. These are the sums over them."""

import operator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pictree._samplers.jit import lean_kernel


def room_for_codes(patches: int, each: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, atoms and starts for a kernel to fill. The pages that it does not reach are never mapped."""
    return np.empty(patches * each, np.float32), np.empty(patches * each, np.int32), np.zeros(patches + 1, np.int32)


def as_codes(weights: np.ndarray, atoms: np.ndarray, starts: np.ndarray, n_atoms: int) -> sparse.csr_array:
    filled = slice(starts[-1])
    return sparse.csr_array((weights[filled].copy(), atoms[filled].copy(), starts), (len(starts) - 1, n_atoms))


def owners(codes: sparse.csr_array) -> np.ndarray:
    """The patch of each entry."""
    return np.arange(codes.shape[0]).repeat(np.diff(codes.indptr))


def uses(codes: sparse.csr_array) -> np.ndarray:
    """How many patches use each atom."""
    return np.bincount(codes.indices, minlength=codes.shape[1])


class Moments(NamedTuple):
    """All that the atoms and the precisions depend on, for codes W and residuals R = X - W D."""

    code_code: np.ndarray  # (K, K) W'W
    code_residual: np.ndarray  # (K, P) W'R
    squared_error: float
    n_weights: int

    @classmethod
    def of(cls, codes: sparse.csr_array, residuals: np.ndarray) -> "Moments":
        errors = np.einsum("ij,ij->i", residuals, residuals)
        return cls(squares(codes), (codes.T @ residuals).astype(np.float64), errors.sum(dtype=np.float64), codes.nnz)

    def plus(self, other: "Moments") -> "Moments":
        return Moments(*map(operator.add, self, other))


def squares(codes: sparse.csr_array) -> np.ndarray:
    """W'W, for which SciPy's product of two sparse arrays takes several times as long."""
    code_code = np.zeros((codes.shape[1], codes.shape[1]))
    _add_squares(codes.data.astype(np.float64), codes.indices, codes.indptr, code_code)
    return code_code


@lean_kernel
def _add_squares(weights: np.ndarray, atoms: np.ndarray, starts: np.ndarray, code_code: np.ndarray) -> None:
    for patch in range(len(starts) - 1):
        for entry in range(starts[patch], starts[patch + 1]):
            for other in range(starts[patch], starts[patch + 1]):
                code_code[atoms[entry], atoms[other]] += weights[entry] * weights[other]
