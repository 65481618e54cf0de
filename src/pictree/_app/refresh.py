"""Bringing what is derived from the tree and the history up to date, after either has changed."""

from dataclasses import replace

from pictree._analysis.tags.tagger import fit_tagger
from pictree._analysis.words.names import with_names
from pictree._analysis.words.seeing import semantics_of
from pictree._app.edit import REFRESHED_UP_TO
from pictree._app.label import with_labels
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._records.contents import Contents

_SMALL_GAIN = 0.1


def refreshed(contents: Contents, jobs: int = 1) -> Contents:
    """The tagger is fitted again only if words have come or gone, as when the last picture with one is dropped."""
    words, known = contents.kept_words(), contents.tagger.vocabulary if contents.tagger else []
    if set(map(fold, set().union(*words))) != set(map(fold, known)):
        contents = replace(contents, tagger=fit_tagger(contents.view.descriptors, words, 0, Run(jobs)))
    if contents.semantics is not None:
        contents = replace(contents, semantics=semantics_of(contents, jobs))
    return with_names(with_labels(contents))


def is_small_change(earlier: Contents, later: Contents) -> bool:
    """Whether a large model gains so few pictures that going through all of them would be most of the work."""
    before = len(earlier.pictures)
    return before > REFRESHED_UP_TO and len(later.pictures) - before <= _SMALL_GAIN * before
