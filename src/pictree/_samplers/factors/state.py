"""The variables of the model `Y = offset + X G + noise`, for N rows, K attributes and D features."""

from dataclasses import dataclass

import numpy as np


@dataclass
class State:
    """Z is not stored: it is `strengths != 0`. Every attribute has at least one row."""

    strengths: np.ndarray  # X (N, K), C-ordered
    loadings: np.ndarray  # G (K, D)
    precisions: np.ndarray  # lambda (K,)
    offset: np.ndarray  # (D,)
    noise: np.ndarray  # the precision 1 / psi, of shape (1, 1), (1, D) or (N, 1)
    alpha: float
    labels: np.ndarray  # (K,) what the chain knows each attribute by; -1 for a new one

    @classmethod
    def empty(cls, rows: int, features: int, noise_model: str) -> "State":
        shape = {"isotropic": (1, 1), "feature": (1, features), "sample": (rows, 1)}[noise_model]
        return cls(
            strengths=np.zeros((rows, 0)),
            loadings=np.zeros((0, features)),
            precisions=np.zeros(0),
            offset=np.zeros(features),
            noise=np.ones(shape),
            alpha=1.0,
            labels=np.zeros(0, np.int64),
        )

    def counts(self) -> np.ndarray:
        """(K,) how many rows have each attribute."""
        return (self.strengths != 0).sum(axis=0)

    def noise_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """(N,) and (D,), whose outer product is the noise precision of every entry."""
        by_row, by_feature = np.ones(len(self.strengths)), np.ones(len(self.offset))
        if len(self.noise) > 1:
            return self.noise[:, 0].copy(), by_feature
        return by_row, by_feature * self.noise[0]

    def residual(self, data: np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        return data[rows] - self.offset - self.strengths[rows] @ self.loadings

    def keep(self, wanted: np.ndarray) -> None:
        """Drop the attributes where the mask `wanted` is false."""
        if not wanted.all():
            self.strengths = np.ascontiguousarray(self.strengths.compress(wanted, axis=1))
            self.loadings = self.loadings[wanted]
            self.precisions = self.precisions[wanted]
            self.labels = self.labels[wanted]

    def add(self, strengths: np.ndarray, loadings: np.ndarray, precisions: np.ndarray) -> None:
        if len(loadings):
            self.strengths = np.ascontiguousarray(np.concatenate([self.strengths, strengths], axis=1))
            self.loadings = np.concatenate([self.loadings, loadings])
            self.precisions = np.concatenate([self.precisions, precisions])
            self.labels = np.concatenate([self.labels, np.full(len(loadings), -1)])
