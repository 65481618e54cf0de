"""Bringing what is derived from the tree and the history up to date, after either has changed."""

from pictree._app.edit import REFRESHED_UP_TO
from pictree._app.label import with_labels
from pictree._app.name import with_names
from pictree._records.contents import Contents

_SMALL_GAIN = 0.1


def refreshed(contents: Contents) -> Contents:
    return with_names(with_labels(contents))


def is_small_change(earlier: Contents, later: Contents) -> bool:
    """Whether a large model gains so few pictures that going through all of them would be most of the work."""
    before = len(earlier.pictures)
    return before > REFRESHED_UP_TO and len(later.pictures) - before <= _SMALL_GAIN * before
