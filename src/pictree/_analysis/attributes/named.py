"""The attributes that the user has named, which outlive every later fit."""

from collections.abc import Iterable

import numpy as np

from pictree._analysis.attributes.fit import Kept, kind_of_rows, overlaps
from pictree._analysis.attributes.score import space_and_detector
from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.patches import Patches
from pictree._records.attributes import Attributes
from pictree._records.contents import Contents, attributes_of
from pictree._records.features import View
from pictree._records.names import Name

_LEAST_OVERLAP = 0.5  # of a named attribute's pictures with those of a new one, for that to take over its name


def named_by_user(contents: Contents) -> dict[int, Name]:
    return {k: name for k, name in enumerate(contents.attribute_names) if name and name.source == "user"}


def to_keep(earlier: Contents, view: View, patches: Patches | None, preset: str) -> Kept | None:
    """The attributes that the user has named, if new ones of this kind can stand beside them."""
    if not named_by_user(earlier) or not are_alike(earlier.attribute_view or earlier.view, view):
        return None
    old = attributes_of(earlier)
    if {old.settings["preset"], preset} != {"default"} or old.settings["rows"] != kind_of_rows(patches, preset):
        return None
    space, detector = space_and_detector(old)
    return space, detector.take(np.array(list(named_by_user(earlier))))


def heirs_of(earlier: Contents, attributes: Attributes) -> dict[int, Name]:
    """Each name that the user gave, at the new attribute that much the same pictures have."""
    if not (named := named_by_user(earlier)):
        return {}
    shared = overlaps(attributes_of(earlier).strengths[:, list(named)] > 0, attributes.strengths > 0)
    pairs = zip(*library("scipy.optimize").linear_sum_assignment(shared, maximize=True), strict=True)
    heir_of = {list(named)[old]: int(new) for old, new in pairs if shared[old, new] >= _LEAST_OVERLAP}
    if lost := [k for k in named if k not in heir_of]:
        raise PictreeError(
            f"None of the new attributes is like your {listed(named[k] for k in lost)}, so the old ones stay.\n"
            f'Choose another folder, or take such names back: pictree rename MODEL {lost[0]} "" --attribute'
        )
    return {heir_of[k]: name for k, name in named.items()}


def listed(names: Iterable[Name]) -> str:
    return "attribute " + " or ".join(f'"{name.text}"' for name in names)


def are_alike(one: View, other: View) -> bool:
    return one.settings == other.settings and one.descriptors.shape[1] == other.descriptors.shape[1]
