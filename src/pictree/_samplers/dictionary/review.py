"""The warm-up's judgement of a dictionary: which atoms earn their place, and which new ones are worth a try."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from pictree._samplers.dictionary.codes import owners, uses
from pictree._samplers.dictionary.pursuit import pursue

_RELIANCE = 0.25  # an atom relies on those that replace it in this share of its uses
_TWIN = 0.9  # and is the twin of one that replaces it in this share
# What naming an atom costs a patch beyond the price, in prices: for any atom, and per unit of log(1 / usage).
_BLEND, _RARITY = 0.2, 0.2


class Trial(NamedTuple):
    """What happens to a batch when each atom in turn is withheld and its patches are coded again."""

    used: np.ndarray  # (K,) patches that use the atom
    loss: np.ndarray  # (K,) rise in squared error plus prices paid
    extra: np.ndarray  # (K,) rise in the number of atoms used
    stand_ins: np.ndarray  # (K, K) how often atom j comes in for atom k

    @classmethod
    def of(cls, correlations: np.ndarray, gram: np.ndarray, price: float) -> Trial:
        n_atoms = len(gram)
        codes = pursue(correlations, gram, price)
        rows = owners(codes)
        without = pursue(correlations[rows], gram, price, banned=codes.indices)
        had = np.zeros(correlations.shape, bool)
        had[rows, codes.indices] = True
        entries = owners(without)
        # A least-squares code removes as much squared error as its weights times their correlations.
        removed = np.bincount(rows, codes.data * correlations[rows, codes.indices])[rows]
        still = np.bincount(entries, without.data * correlations[rows[entries], without.indices], len(rows))
        extra = np.diff(without.indptr) - np.diff(codes.indptr)[rows]
        new = ~had[rows[entries], without.indices]
        pairs = codes.indices[entries[new]].astype(np.int64) * n_atoms + without.indices[new]
        return cls(
            uses(codes),
            np.bincount(codes.indices, removed - still + price * extra, n_atoms),
            np.bincount(codes.indices, extra, n_atoms),
            np.bincount(pairs, minlength=n_atoms**2).reshape(n_atoms, n_atoms),
        )

    def plus(self, other: Trial) -> Trial:
        return Trial(*map(np.add, self, other))

    def shortcuts(self) -> np.ndarray:
        """The prices that each atom only seems to save.

        A blend of two true atoms spares some patches one atom, but it is rare, and rare atoms are dearer to name.
        Twins share out their patches' noise, but saying which of the two is meant costs more than that gains.
        """
        typical = (self.used**2).sum() / max(self.used.sum(), 1)
        dearer = self.used * (_BLEND + _RARITY * np.log(np.maximum(typical / np.maximum(self.used, 1), 1.0)))
        has_twin = self.stand_ins.max(axis=1) > _TWIN * self.used
        return np.maximum(np.clip(self.extra, 0.0, dearer), _BLEND * self.used * has_twin)

    def survivors(self, values: np.ndarray, room: int) -> np.ndarray:
        """The atoms to keep, best first: those of positive value, at most `room` of them, and at least one.

        Each of two twins looks useless beside the other, so an atom stays for now if a dropped one relied on it, or it
        on a dropped one. That may leave more than `room`, though always fewer than before.
        """
        relies = self.stand_ins > _RELIANCE * self.used[:, None]
        bound = relies | relies.T
        keep, safe = np.ones(len(values), bool), np.zeros(len(values), bool)
        worst_first = np.argsort(values, kind="stable")
        doomed = min(max(np.count_nonzero(values <= 0), len(values) - room), len(values) - 1)
        for atom in worst_first[:doomed]:
            if not safe[atom]:
                keep[atom] = False
                safe |= bound[atom]
        return worst_first[keep[worst_first]][::-1]


def missing_atoms(
    residuals: np.ndarray, codes: sparse.csr_array, atoms: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Guesses at atoms that the dictionary lacks: a patch's residual, plus none, one or two terms of its code.

    The first two kinds come from patches that are fitted badly. The third, which finds an atom that has been split in
    two, comes from any patch.
    """
    errors = np.einsum("ij,ij->i", residuals, residuals)
    rows = np.argsort(-2.0 * np.log(errors + 1e-30) - rng.gumbel(size=len(errors)))[:count]
    rows[2::3] = rng.integers(len(errors), size=len(rows[2::3]))
    guesses = residuals[rows]
    for place, row in enumerate(rows):
        terms = rng.permutation(np.arange(codes.indptr[row], codes.indptr[row + 1]))[: place % 3]
        guesses[place] += codes.data[terms] @ atoms[codes.indices[terms]]
    return guesses


def sheared_atoms(codes: sparse.csr_array, atoms: np.ndarray) -> np.ndarray:
    """For each atom that is hardly ever used without certain others, the atom with that much of them added.

    With true atoms a and b, the pair a - b / 2 and b fits every patch just as well, only less sparsely, so no
    least-squares step leads away from it.
    """
    present = (codes > 0).astype(np.float32)
    means = codes.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    heavy = sparse.csr_array((codes.data >= means[codes.indices], codes.indices, codes.indptr), shape=codes.shape)
    together = (heavy.T @ present).toarray()
    counts = together.diagonal()
    escorted = (counts >= 3) & ((together > 0.75 * counts[:, None]).sum(axis=1) > 1)
    weights = codes.toarray()
    blends = np.zeros((escorted.sum(), len(atoms)), np.float32)
    for place, atom in enumerate(np.flatnonzero(escorted)):
        rows = weights[weights[:, atom] >= means[atom]]
        blends[place] = np.sort(rows / rows[:, atom, None], axis=0)[len(rows) // 4]
    return blends @ atoms
