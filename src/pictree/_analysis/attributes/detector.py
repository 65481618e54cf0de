"""The posterior of Z for any row, one attribute at a time, given the row's response to that attribute's filter.

The filter passes its own attribute whole and damps the others, which the posterior then leaves out. In the joint mode
a narrow attribute explains a broad one away; here a patch can have "sketch" as well as "giraffe".
"""

from dataclasses import dataclass, replace

import numpy as np

from pictree._samplers.factors.coding import Coder

_RIDGE = 5.0  # the filters are the best for this many times the noise, which keeps them near the rows of G


@dataclass(frozen=True)
class Detector:
    """`row @ filters.T - origins` is each attribute's strength, plus Gaussian noise."""

    filters: np.ndarray  # (K, D)
    origins: np.ndarray  # (K,)
    least: np.ndarray  # (K,) a lower response counts as this: 0 for an attribute of one sign, else minus infinity
    noise: np.ndarray  # (K,) the variance of that noise
    variances: np.ndarray  # (K,) of a strength that is present
    shares: np.ndarray  # (K,) the prior probability of presence

    @classmethod
    def of(cls, coder: Coder) -> "Detector":
        signal = coder.loadings.T * (coder.shares * coder.variances) @ coder.loadings
        filters = np.linalg.solve(signal + _RIDGE * np.diag(coder.noise), coder.loadings.T).T
        filters /= (filters * coder.loadings).sum(axis=1, keepdims=True)
        least = np.full(len(filters), -np.inf)
        parts = filters, filters @ coder.offset, least, filters**2 @ coder.noise, coder.variances, coder.shares
        return cls(*(part.astype(np.float32) for part in parts))

    def take(self, attributes: np.ndarray) -> "Detector":
        return Detector(**{name: part[attributes] for name, part in vars(self).items()})

    def join(self, other: "Detector") -> "Detector":
        return Detector(**{name: np.concatenate([part, getattr(other, name)]) for name, part in vars(self).items()})

    def sides(self) -> "Detector":
        """Twice as many attributes, of one sign each: all the positive sides, and then the negative ones."""
        positive = replace(self, least=np.zeros_like(self.least))
        return positive.join(replace(positive, filters=-self.filters, origins=-self.origins))

    def signed_responses(self, rows: np.ndarray) -> np.ndarray:
        """(rows, K)."""
        return np.asarray(rows @ self.filters.T - self.origins)

    def responses(self, rows: np.ndarray) -> np.ndarray:
        return np.maximum(self.signed_responses(rows), self.least)

    def presence(self, responses: np.ndarray) -> np.ndarray:
        """The posterior probability that Z is 1."""
        signal = self.variances / (self.variances + self.noise)
        evidence = 0.5 * (np.log(self.noise / (self.variances + self.noise)) + signal * responses**2 / self.noise)
        return np.asarray(1 / (1 + np.exp(-evidence) * (1 - self.shares) / self.shares))

    def strengths(self, responses: np.ndarray) -> np.ndarray:
        """The posterior mean of a strength that is present, in units of its usual size."""
        return np.asarray(responses * np.sqrt(self.variances) / (self.variances + self.noise))
