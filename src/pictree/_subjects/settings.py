"""What can be chosen about the default tree."""

from dataclasses import dataclass
from typing import NamedTuple

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError


class Detail(NamedTuple):
    min_leaf: int  # pictures
    most_clumps: int  # and so most leaves; their linkage is quadratic
    resolution: float  # of the subjects
    gap: float  # in standard deviations, between the leaves of a subject


DETAILS = {
    "coarse": Detail(12, 3000, 0.3, 3.3),
    "normal": Detail(4, 3000, 1.0, 2.65),
    "fine": Detail(3, 8000, 3.0, 0.0),
}
MOST_CHILDREN = 12
USUAL_DEPTH = 8
USUAL_SWEEPS = 4
_DEEPEST = 32


@dataclass(frozen=True)
class SubjectSettings:
    max_depth: int = USUAL_DEPTH
    detail: str = "normal"
    sweeps: int = USUAL_SWEEPS

    def __post_init__(self) -> None:
        if self.detail not in DETAILS:
            raise PictreeError(f"detail must be one of {', '.join(DETAILS)}, not {self.detail!r}.")
        if whole_number("max_depth", self.max_depth, 1) > _DEEPEST:
            raise PictreeError(f"max_depth must be a whole number from 1 to {_DEEPEST}, not {self.max_depth!r}.")
        whole_number("The number of sweeps", self.sweeps, 1)
