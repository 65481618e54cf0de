"""The features of a list of pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pictree._core.patches import Patches, SomePatches
from pictree._io.pictures.discover import Found
from pictree._records.blobs import Blobs


@dataclass(frozen=True)
class Extracted:
    """One row per picture that could be read, in the order given."""

    found: list[Found]
    skipped: list[list[str]]  # [file, reason] of the others
    digests: list[str]  # equal for exact copies
    sizes: np.ndarray  # (pictures, 2) int32: upright width and height; 0 for a row of embeddings without a picture
    thumbnails: Blobs
    descriptors: np.ndarray  # (pictures, features) float16, or float32 for the user's own
    regions: Blobs
    patches: Patches  # raw; see `projection`

    @property
    def on_disk(self) -> np.ndarray:
        """(pictures,) bool: false for a row of embeddings without a picture, whose `Found` has only a name."""
        return self.sizes[:, 0] > 0

    def take(self, indices: Sequence[int] | np.ndarray) -> Extracted:
        """The rows `indices`, in any order."""
        rows = np.asarray(indices, np.intp)
        return Extracted(
            found=[self.found[row] for row in rows],
            skipped=self.skipped,
            digests=[self.digests[row] for row in rows],
            sizes=self.sizes[rows],
            thumbnails=self.thumbnails.take(rows),
            descriptors=self.descriptors[rows],
            regions=self.regions.take(rows),
            patches=SomePatches.of(self.patches, rows),
        )
