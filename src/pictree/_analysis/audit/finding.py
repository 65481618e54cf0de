"""The one form that every kind of finding has."""

from typing import NamedTuple

ISSUES = {
    "leak": "in the test or validation split, and shown in a split that is learned from",
    "label": "labelled otherwise than the pictures that look like them",
    "copy": "copies, perhaps edited, of a picture that is as good or better",
    "blurred": "much less sharp than the others",
    "dark": "much darker than the others",
    "bright": "much paler than the others",
    "blank": "of one plain colour",
    "tiny": "much smaller than the others",
    "outlier": "unlike all the others",
}
REMOVE, LOOK = "remove", "look"


class Finding(NamedTuple):
    picture: int
    issue: str  # one of ISSUES
    score: float  # in 0..1; higher is worse, or surer
    related: int  # the picture that shows why, or -1
    suggestion: str  # REMOVE only where that is certain; for a label, the one that it should be
    reason: str
