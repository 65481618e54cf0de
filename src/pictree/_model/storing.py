"""Writing a model together with its report."""

import os
from collections.abc import Callable
from pathlib import Path

from pictree._errors import PictreeError
from pictree._model.contents import Contents
from pictree._run import Run
from pictree._store.files import replacing
from pictree._store.reader import Stored, read_if_finished, read_model, require_model
from pictree._store.writer import Writer, writing

DEMO = "demo"  # among the recipes of a demo that nobody has changed, which the next demo may replace


def commit(writer: Writer, contents: Contents, recipes: dict[str, str], run: Run) -> Stored:
    from pictree._report.page import render

    report = render(contents, run)
    try:
        return Stored(contents, recipes, writer.commit(contents, recipes, report))
    except OSError as error:
        raise PictreeError(
            f"Cannot write the model in {writer.folder}: {error.strerror or error}. What was there is unchanged."
        ) from error


def change(folder: Path, edit: Callable[[Contents], Contents], run: Run, always: bool = False) -> Stored:
    """Apply `edit` to the model in `folder`. Where it returns its argument, nothing is written unless `always`."""
    require_model(folder)
    with writing(folder, run.progress) as writer:
        stored = read_model(folder)
        contents = edit(stored.contents)
        if contents is stored.contents and not always:
            return stored
        return commit(writer, contents, changed(stored, contents).recipes, run)


def changed(stored: Stored, contents: Contents) -> Stored:
    if contents is stored.contents:
        return stored
    return Stored(contents, {part: recipe for part, recipe in stored.recipes.items() if part != DEMO}, stored.checksum)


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


def write_report(contents: Contents, file: Path, overwrite: bool, run: Run) -> Path:
    """Write the report alone, outside the model's folder."""
    from pictree._report.page import render

    if file.is_dir():
        raise PictreeError(f"{file} is a folder; name the file to write, such as {file / 'report.html'}.")
    if os.path.lexists(file) and not overwrite:
        raise PictreeError(f"{file} exists. Pass --overwrite to replace it.")
    page = render(contents, run).encode()
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file, f".{file.name}.{os.getpid()}") as stream:
        stream.write(page)
    return file
