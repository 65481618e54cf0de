"""What the factor model is given in place of raw patches."""

from dataclasses import dataclass, replace

import numpy as np

from pictree._core.space import principal_axes, unit_rows
from pictree._core.threads import blocks

_MOST_DIMENSIONS = 96
_FEWEST_ROWS = 4  # for each dimension
_WHITENING = 0.1  # each axis is divided by its variance to this power, so that the loudest do not hide small things
_POOLING = 6.0  # in that average, a patch weighs the exponential of this times its cosine
_PRIOR_PICTURES = 20  # the mean patch of a position is drawn towards the mean of all by this many


@dataclass(frozen=True)
class PatchSpace:
    """Patches on their principal axes, less what is usual at their place in a picture, pooled and of length 1."""

    mean: np.ndarray  # (raw features,)
    axes: np.ndarray  # (raw features, dimensions)
    positions: np.ndarray  # (patches of a picture, dimensions); no rows unless all pictures have equally many

    @classmethod
    def learn(cls, rows: np.ndarray) -> "PatchSpace":
        """From a sample of patches. There are no `positions` yet."""
        mean = rows.mean(axis=0, dtype=np.float64)
        axes, variances = principal_axes(rows - mean, min(_MOST_DIMENSIONS, max(2, len(rows) // _FEWEST_ROWS)))
        axes = axes / variances**_WHITENING if len(variances) else np.zeros((len(mean), 1))
        return cls(mean.astype(np.float32), axes.astype(np.float32), np.zeros((0, axes.shape[1]), np.float32))

    def project(self, patches: np.ndarray) -> np.ndarray:
        return np.asarray((patches - self.mean) @ self.axes)

    def with_positions(self, pictures: list[np.ndarray]) -> "PatchSpace":
        """A network's patches also say where they are, and a corner is no attribute. `pictures` are projected."""
        if len({len(own) for own in pictures}) > 1:
            return self
        return replace(self, positions=np.sum(pictures, axis=0) / (len(pictures) + _PRIOR_PICTURES))

    def embed(self, patches: np.ndarray) -> np.ndarray:
        """The raw patches of one picture, each averaged with those that are like it, which leaves less noise."""
        own = self.project(patches)
        units = unit_rows(own - self.positions if len(own) == len(self.positions) else own)
        sums = [np.exp(_POOLING * units[rows] @ units.T) @ units for rows in blocks(len(units), 1024)]
        return unit_rows(np.concatenate(sums))
