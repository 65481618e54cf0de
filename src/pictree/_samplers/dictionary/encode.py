"""Codes for new patches over a fixed dictionary."""

import numpy as np
from scipy import sparse

from pictree._core.threads import blocks, in_order, serial_blas
from pictree._samplers.dictionary.codes import owners
from pictree._samplers.dictionary.pursuit import price_of, pursue


def encode(atoms: np.ndarray, X: np.ndarray, noise: float, jobs: int = 1) -> sparse.csr_array:
    """Codes of `X`'s type such that `codes @ atoms` is near `X`. A row's code does not depend on the other rows.

    A row takes only the atoms that stand out from noise of variance `noise`.
    """
    directions, lengths = _on_a_grid(atoms)

    def code(part: slice) -> sparse.csr_array:
        rows, sizes = _on_a_grid(X[part])
        codes = pursue((rows @ directions.T).astype(np.float32), gram, price_of(noise, X.shape[1]) / sizes**2)
        codes.data = (codes.data * sizes[owners(codes)] / lengths[codes.indices]).astype(X.dtype)
        return codes

    with serial_blas():
        gram = (directions @ directions.T).astype(np.float32)
        return sparse.vstack(list(in_order(code, blocks(len(X), 1024), jobs)), format="csr")


def _on_a_grid(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit rows, rounded so that their products are exact in whatever order BLAS adds, and the rows' lengths."""
    rows = np.ascontiguousarray(rows, np.float64)
    lengths = np.sqrt(np.square(rows).sum(axis=1))
    lengths[lengths == 0] = 1.0
    return np.rint(rows * (2.0**26 / lengths[:, None])) * 2.0**-26, lengths
