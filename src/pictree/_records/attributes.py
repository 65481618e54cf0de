"""What an attribute fit leaves behind."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from pictree._records.axes import PER_PICTURE, need, need_shape
from pictree._records.blobs import Blobs


@dataclass(frozen=True)
class Attributes:
    """Fitted attributes; there may be none. An id is an index, and `add` appends pictures."""

    strengths: Annotated[np.ndarray, PER_PICTURE]  # (pictures, attributes) float32: signed, 0 where absent
    components: np.ndarray  # (attributes, features) float32: what one unit of strength adds to a descriptor
    trace: dict[str, np.ndarray]  # per sweep: log_likelihood, attributes, noise and more; empty if nothing was sampled
    burn_in: int  # sweeps at the start of the trace that the summary leaves out
    settings: dict[str, bool | int | float | str | None]
    scoring: dict[str, np.ndarray]  # what `score` needs besides; read by that package alone
    # (pictures, attributes) float16: that the picture has the attribute. By default it is certain either way.
    probabilities: Annotated[np.ndarray, PER_PICTURE] = field(default_factory=lambda: np.zeros(0))
    # For each attribute that the picture has, in order, a byte for each patch: the probability that the patch shows it.
    # None where the attributes are of whole pictures.
    heat: Annotated[Blobs | None, PER_PICTURE] = None
    chain_traces: dict[str, np.ndarray] = field(default_factory=dict)  # (chains, sweeps), if there were several chains

    def __post_init__(self) -> None:
        if self.probabilities.shape == (0,):
            object.__setattr__(self, "probabilities", (self.strengths != 0).astype(np.float16))

    def heat_of(self, picture: int) -> dict[int, np.ndarray]:
        """The bytes of `heat` for each attribute that `picture` has."""
        present = np.flatnonzero(self.strengths[picture]).tolist()
        if self.heat is None or not present:
            return {}
        return dict(zip(present, np.frombuffer(self.heat[picture], np.uint8).reshape(len(present), -1), strict=True))

    def check(self, width: int) -> int:
        """Returns the number of attributes. `width` is that of a descriptor."""
        found = need_shape("attributes.strengths", self.strengths, None, None)[1]
        need_shape("attributes.components", self.components, found, width)
        need_shape("attributes.probabilities", self.probabilities, None, found)
        if self.heat is not None:
            present = np.maximum(np.count_nonzero(self.strengths, axis=1), 1)
            need(not (np.diff(self.heat.offsets) % present).any(), "attributes.heat does not fit the strengths")
        return found
