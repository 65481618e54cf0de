"""The networks that `--features` can name. A new one is a file like `dinov2`, a line here, and a name in NETWORKS."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from pictree._core.run import Progress
from pictree._features.networks import dinov2
from pictree._features.networks.runtime import Backend


class Backbone(Protocol):
    """Cheap to make, as it loads its weights at the first call. May be called from several threads."""

    side: int  # of the square that a picture is resized to
    grid: int  # tokens along each side
    identity: list[object]  # all that its results depend on, for the cache's key

    def __call__(self, squares: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each of at most `Backend.batch` squares of RGB bytes: its descriptor, and its tokens row by row."""


# Each takes the user's folder of weights or None, the size asked for, the backend, and where to report a download.
BACKBONES: dict[str, Callable[[str | None, int, Backend, Progress], Backbone]] = {
    "dinov2": dinov2.Dinov2,
    "dinov2-base": partial(dinov2.Dinov2, release=dinov2.BASE),
}
