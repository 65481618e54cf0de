"""Writing a model together with its report."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pictree._analysis.audit.inspection import inspected
from pictree._app.look import looked, unseen
from pictree._app.refresh import is_small_change, refreshed
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.store.change import change_model
from pictree._io.store.files import exporting
from pictree._io.store.manifest import VERSION, quoted
from pictree._io.store.reader import Stored, read_if_finished, read_model, require_model
from pictree._io.store.writer import Writer, writing
from pictree._records.contents import Contents
from pictree._render.report.page import render

_INSPECTED_AT_ONCE = 150  # pictures, which take under a second; the pixels of a larger model wait for an audit


def commit(writer: Writer, contents: Contents, recipes: dict[str, str], run: Run) -> Stored:
    contents = _inspected_if_small(contents, run)
    return writer.commit(contents, recipes, render(contents.visible(), run))


def change(
    folder: Path, edit: Callable[[Contents], Contents], run: Run, report: bool = True, held: Stored | None = None
) -> Stored:
    """`change_model`, with a new report or without."""
    if not report:
        return change_model(folder, edit, run.progress, None, held)
    return change_model(
        folder,
        lambda old: _inspected_if_small(edit(old), run),
        run.progress,
        lambda new: render(new.visible(), run),
        held,
    )


def take_in(folder: Path, edit: Callable[[Contents], Contents], run: Run, held: Stored | None = None) -> Stored:
    """`change` for new pictures, and then a look at all that are unseen.

    After a small change to a large model, the report is left for later, unless it shows something that has gone.
    """
    is_small = False

    def noted(old: Contents) -> Contents:
        nonlocal is_small
        new = _inspected_if_small(looked(edit(old), run), run)
        is_small = is_small_change(old, new) and not unseen(old) and _still_holds(new, old)
        return new

    stored = change_model(
        folder, noted, run.progress, lambda new: None if is_small else render(new.visible(), run), held
    )
    if not stored.report_is_current:
        run.progress.say(f"`pictree report {quoted(folder)}` brings the report up to date.")
    return stored


def _still_holds(new: Contents, old: Contents) -> bool:
    """Whether `new` begins with the same pictures, under the same names and with all their words."""
    was, now = old.pictures, new.pictures
    if now.files[: len(was)] != was.files or now.digests[: len(was)] != was.digests:
        return False
    return all(one == other or set(one) <= set(other) for one, other in zip(was.words, now.words, strict=False))


def renew_report(folder: Path, run: Run, edit: Callable[[Contents], Contents] = lambda same: same) -> Stored:
    """Write the report again, after `edit`. Where it had been left for later, names and labels catch up first."""
    require_model(folder)
    with writing(folder, run.progress) as writer:
        stored = read_model(folder)
        contents = edit(stored.contents)
        contents = _inspected_if_small(contents if stored.report_is_current else refreshed(contents, run.jobs), run)
        return writer.commit(contents, stored.recipes, render(contents.visible(), run), stored.known)


def open_inspected(folder: Path, run: Run) -> Contents:
    """The model for an audit. What is newly seen in its pixels is stored, and shown in its report, where that can be.

    A folder of an earlier format stays as it is, so that the release that wrote it can still open it.
    """
    stored = read_model(folder)
    contents = inspected(stored.contents, run)
    if contents is not stored.contents and stored.version == VERSION:
        try:
            renew_report(folder, run, lambda now: replace(now, inspection=contents.inspection))
        except (OSError, PictreeError):
            run.progress.warn(f"Cannot write to {folder}, so its report lacks these findings.")
    return contents


def save(folder: Path, stored: Stored, overwrite: bool, run: Run) -> Stored:
    """Write a model held in memory. Without `overwrite` it replaces only the state that it was itself read from."""
    with writing(folder, run.progress) as writer:
        there = None if overwrite else read_if_finished(folder, quick=True)
        if there is not None and there.checksum != stored.checksum:
            raise PictreeError(
                f"{folder} holds another model, or has changed since this one was loaded. "
                "Pass overwrite=True to replace it."
            )
        return commit(writer, stored.contents, stored.recipes, run)


def write_report(contents: Contents, file: Path, overwrite: bool, run: Run, coordinates: bool = False) -> Path:
    """Write the report alone, outside the model's folder."""
    if file.is_dir():
        raise PictreeError(f"{file} is a folder; name the file to write, such as {file / 'report.html'}.")
    if os.path.lexists(file) and not overwrite:
        raise PictreeError(f"{file} exists. Pass --overwrite to replace it.")
    page = render(_inspected_if_small(contents, run).visible(), run, coordinates=coordinates).encode()
    with exporting(file) as stream:
        stream.write(page)
    return file


def _inspected_if_small(contents: Contents, run: Run) -> Contents:
    return inspected(contents, run) if len(contents.pictures) <= _INSPECTED_AT_ONCE else contents
