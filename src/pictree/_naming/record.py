"""What `name` leaves in a model, so that free text can be searched and added nodes named."""

from dataclasses import dataclass

import numpy as np

from pictree._geometry.space import Space


@dataclass(frozen=True)
class Semantics:
    """Pictures and terms in one space. Pictures that were not embedded are mapped into it on use."""

    weights: str | None  # the folder of the network, or None for the pinned download
    exact: bool  # every picture was to be embedded
    embedded: np.ndarray  # (embedded,) int32: the pictures that went through the network
    vectors: np.ndarray  # (embedded, width) float16, unit rows
    space: Space  # of the model's descriptors
    anchors: np.ndarray  # (anchors,) int32: the pictures whose similarities are the inputs of the map
    coefficients: np.ndarray  # (anchors, width) float32: from those similarities to a vector less the mean vector
    terms: list[str]  # the vocabulary
    term_parent: np.ndarray  # (terms,) int32: the more general term, or -1
    term_vectors: np.ndarray  # (terms, width) float16, unit rows
    background: np.ndarray  # (texts, width) float16: the built-in terms, which a search text has to beat
    baseline: np.ndarray  # (pictures,) float32: the log of each picture's summed odds for those, without the bias
    scale: float  # scale * cosine + bias is the network's log-odds that a text goes with a picture
    bias: float
