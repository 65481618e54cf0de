"""Carrying on until the naming network has seen every picture. Until then, the rest have only estimates."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pictree._analysis.words.embedding import Embedder
from pictree._analysis.words.seeing import seen_note, unseen_rows, with_seen
from pictree._app.refresh import refreshed
from pictree._core.checks import counted
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._records.contents import Contents

__all__ = ["look", "look_if_possible", "looked", "seen_note", "unseen"]

Change = Callable[[Contents], Contents]


def unseen(contents: Contents) -> int:
    return len(unseen_rows(contents))


def look(contents: Contents, run: Run, most: int | None = None) -> Change:
    """Run the network on up to `most` more pictures, or until Ctrl-C.

    What it saw is returned as a change, which fits the model even if that has been edited in the meantime.
    """
    rows, found = unseen_rows(contents)[:most], dict[str, np.ndarray]()
    weights = contents.semantics.weights if contents.semantics else None
    try:
        for row, vector in Embedder(weights, run).pictures(contents.pictures, rows) if len(rows) else ():
            found[contents.pictures.digests[row]] = vector
    except KeyboardInterrupt:
        run.progress.warn(f"Stopped with {len(rows) - len(found):,} pictures to see; `pictree sync MODEL` carries on.")

    def change(now: Contents) -> Contents:
        digests = now.pictures.digests
        seen = {row: found[digests[row]] for row in unseen_rows(now).tolist() if digests[row] in found}
        if not seen or now.semantics is None or now.semantics.weights != weights:
            return now
        return refreshed(replace(now, semantics=with_seen(now.semantics, seen)), run.jobs)

    return change


def look_if_possible(contents: Contents, run: Run) -> Change:
    """`look` at all the rest. Without the network the estimates stay, with a warning."""
    if left := unseen(contents):
        run.progress.say(f"Looking at {counted(left, 'more picture')}, for truer words. Ctrl-C keeps what is done.")
    try:
        return look(contents, run)
    except PictreeError as error:
        run.progress.warn(f"{seen_note(contents)} {error}")
        return lambda now: now


def looked(contents: Contents, run: Run) -> Contents:
    """With all its pictures seen, as far as can be. It is `contents` itself if there was nothing to see."""
    return look_if_possible(contents, run)(contents)
