"""Which parts of each picture put it where it is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from pictree._records.axes import PER_PICTURE, need, need_shape
from pictree._records.blobs import Blobs

CERTAIN = 255  # the byte that stands for 1


@dataclass(frozen=True)
class Regions:
    """The first four have a blob for each picture, and the three after `layouts` a byte in it for each patch."""

    layouts: Annotated[Blobs, PER_PICTURE]  # see `patch_layout`; a network's grid is finer here than in the view
    # The depth of the node on the picture's path that explains the patch. After an edit the path may be shorter, and
    # the patch then belongs to its last node.
    levels: Annotated[Blobs, PER_PICTURE]
    probabilities: Annotated[Blobs, PER_PICTURE]  # how clearly the patch has that level
    evidence: Annotated[Blobs, PER_PICTURE]  # how much it speaks for the picture's subject
    # What the regions of more pictures are worked out from, on the first axes of the projected patches.
    summaries: Annotated[np.ndarray, PER_PICTURE]  # (pictures, features) float16: a mean of its patches, or zeros
    scales: np.ndarray  # (features,) float32, which keep a few loud features from deciding every cosine
    salience: np.ndarray  # (features,) float32: a patch's product with it is how far the patch stands out

    def __post_init__(self) -> None:
        for own in (self.probabilities, self.evidence):
            need(np.array_equal(own.offsets, self.levels.offsets), "the parts of the regions differ in length")
        need_shape("regions.salience", self.salience, *need_shape("regions.scales", self.scales, None))

    def are_known(self, picture: int) -> bool:
        """Regions that have yet to be worked out have no probabilities above 0."""
        return any(self.probabilities[picture])

    def join(self, later: Regions) -> Regions:
        return replace(
            self,
            layouts=self.layouts.join(later.layouts),
            levels=self.levels.join(later.levels),
            probabilities=self.probabilities.join(later.probabilities),
            evidence=self.evidence.join(later.evidence),
            summaries=np.concatenate([self.summaries, later.summaries]),
        )
