"""Sparse codes at six bytes a weight, and the sums over them that the rest of the model needs."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pictree._samplers.jit import kernel_with


class Codes(NamedTuple):
    """Compressed rows: patch `i` owns entries `starts[i]` to `starts[i + 1]`, in increasing order of atom."""

    starts: np.ndarray  # (patches + 1,) int64
    atoms: np.ndarray  # (entries,) uint16
    weights: np.ndarray  # (entries,) float32, positive

    @classmethod
    def room(cls, patches: int, per_patch: int) -> Codes:
        """Empty codes for a kernel to fill. The pages that it does not reach are never mapped."""
        entries = patches * per_patch
        return cls(np.zeros(patches + 1, np.int64), np.empty(entries, np.uint16), np.empty(entries, np.float32))

    @classmethod
    def joined(cls, parts: Sequence[Codes]) -> Codes:
        if len(parts) == 1:
            return parts[0]
        firsts = itertools.accumulate((len(part.atoms) for part in parts), initial=0)
        starts = [part.starts[1:] + first for part, first in zip(parts, firsts, strict=False)]
        atoms, weights = [part.atoms for part in parts], [part.weights for part in parts]
        return cls(np.concatenate([[0], *starts]), np.concatenate(atoms), np.concatenate(weights))

    def trimmed(self) -> Codes:
        return Codes(self.starts, self.atoms[: self.starts[-1]].copy(), self.weights[: self.starts[-1]].copy())

    def owners(self) -> np.ndarray:
        """The patch of each entry."""
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))

    def rows(self, start: int, stop: int) -> Codes:
        entries = slice(self.starts[start], self.starts[stop])
        return Codes(self.starts[start : stop + 1] - self.starts[start], self.atoms[entries], self.weights[entries])


def stack(parts: Sequence[Codes], n_atoms: int) -> sparse.csr_array:
    """The rows of all `parts` as one matrix."""
    starts, atoms, weights = Codes.joined(parts)
    index = np.int32 if len(atoms) < 2**31 else np.int64
    weights = weights.copy() if len(parts) == 1 else weights
    return sparse.csr_array((weights, atoms.astype(index), starts.astype(index)), shape=(len(starts) - 1, n_atoms))


@dataclass
class Moments:
    """All that the atoms and the precisions depend on, for codes W and residuals R = X - W D."""

    code_code: np.ndarray  # (K, K) W'W, lower triangle only
    code_residual: np.ndarray  # (K, P) W'R; float32 within a shard
    squared_error: float
    used: np.ndarray  # (K,) how many patches use each atom

    @classmethod
    def zero(cls, n_atoms: int, dim: int) -> Moments:
        return cls(np.zeros((n_atoms, n_atoms)), np.zeros((n_atoms, dim), np.float32), 0.0, np.zeros(n_atoms, np.int64))

    def add(self, residuals: np.ndarray, codes: Codes) -> Moments:
        self.squared_error += accumulate(residuals, *codes, self.code_code, self.code_residual, self.used)
        return self

    def merge(self, other: Moments) -> Moments:
        self.code_code += other.code_code
        self.code_residual = np.add(self.code_residual, other.code_residual, dtype=np.float64)
        self.squared_error += other.squared_error
        self.used += other.used
        return self


def residuals_of(patches: np.ndarray, codes: Codes, dictionary: np.ndarray) -> np.ndarray:
    residuals = np.empty_like(patches)
    subtract_codes(patches, *codes, dictionary, residuals)
    return residuals


@kernel_with(fastmath={"contract"})
def subtract_codes(
    patches: np.ndarray,
    starts: np.ndarray,
    atoms: np.ndarray,
    weights: np.ndarray,
    dictionary: np.ndarray,
    residuals: np.ndarray,
) -> None:
    for patch in range(len(patches)):
        for p in range(patches.shape[1]):
            residuals[patch, p] = patches[patch, p]
        for entry in range(starts[patch], starts[patch + 1]):
            atom, weight = atoms[entry], weights[entry]
            for p in range(patches.shape[1]):
                residuals[patch, p] -= weight * dictionary[atom, p]


@kernel_with(fastmath={"contract", "reassoc"})
def accumulate(
    residuals: np.ndarray,
    starts: np.ndarray,
    atoms: np.ndarray,
    weights: np.ndarray,
    code_code: np.ndarray,
    code_residual: np.ndarray,
    used: np.ndarray,
) -> float:
    """Add these patches to the three sums, and return their squared error."""
    squared_error = 0.0
    for patch in range(len(residuals)):
        error = np.float32(0.0)
        for p in range(residuals.shape[1]):
            error += residuals[patch, p] * residuals[patch, p]
        squared_error += float(error)
        for entry in range(starts[patch], starts[patch + 1]):
            atom, weight = atoms[entry], weights[entry]
            used[atom] += 1
            for p in range(residuals.shape[1]):
                code_residual[atom, p] += weight * residuals[patch, p]
            for other in range(starts[patch], entry + 1):
                code_code[atom, atoms[other]] += np.float64(weight) * weights[other]
    return squared_error
