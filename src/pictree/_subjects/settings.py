"""Every setting of a tree fit, and the presets."""

import numbers
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pictree._core.errors import PictreeError
from pictree._samplers.nested.settings import PublishedSettings


class Detail(NamedTuple):
    noise: float  # how much noisier than their neighbourhoods pictures are taken to be
    min_leaf: int
    resolution: float  # of the subjects
    gap: float  # in standard deviations, between the leaves of a subject
    sample: int  # the most pictures that the tree is inferred from


DETAILS = {
    "coarse": Detail(2.5, 12, 0.3, 3.3, 50_000),
    "normal": Detail(1.0, 4, 1.0, 2.65, 50_000),
    "fine": Detail(0.6, 3, 3.0, 0.0, 200_000),
}
DEEPEST = 32
USUAL_DEPTH = 8


@dataclass(frozen=True)
class TreeSettings:
    preset: str = "default"
    max_depth: int | None = USUAL_DEPTH
    detail: str = "normal"
    n_components: int = 256
    n_sweeps: int | None = None  # None: as many as suit the preset
    start: str = "graph"
    patch_count: float | None = 2.0  # a picture's patches count as this many; None: as all that there are
    n_neighbours: int = 12
    descriptor_weight: float = 1.0
    word_weight: float = 1.0
    node_moves: bool = True
    split_test: bool = True
    published: PublishedSettings | None = None  # the priors and the sampler of the published preset

    @classmethod
    def of(cls, preset: str = "default", **changes: Any) -> "TreeSettings":
        """A preset, with those of `changes` that are not None."""
        if preset not in _PRESETS:
            raise PictreeError(f"The preset must be default or published, not {preset!r}.")
        settings = replace(_PRESETS[preset], **{name: value for name, value in changes.items() if value is not None})
        settings._check()
        return settings

    def _check(self) -> None:
        if self.published and self.preset != "published":
            raise PictreeError(f"Only the published preset takes {self.published}.")
        for name, choices in (("detail", DETAILS), ("start", ("graph", "kmeans"))):
            if getattr(self, name) not in choices:
                raise PictreeError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        ranges = {
            "max_depth": (1, DEEPEST),
            "n_components": (1, 65535),
            "n_sweeps": (0, 10**9),
            "n_neighbours": (0, 200),
        }
        for name, (least, most) in ranges.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
                raise PictreeError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
        for name in ("patch_count", "descriptor_weight", "word_weight"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, numbers.Real) and float(value) >= 0):
                raise PictreeError(f"{name} must be a number, 0 or more, not {value!r}.")


_PRESETS = {
    "default": TreeSettings(),
    "published": TreeSettings(
        preset="published",
        max_depth=None,
        start="kmeans",
        patch_count=None,
        n_neighbours=0,
        descriptor_weight=0.0,
        node_moves=False,
        split_test=False,
    ),
}
