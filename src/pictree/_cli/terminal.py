"""What commands share when they run and when they print."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from pictree._core.checks import as_path
from pictree._core.errors import PictreeError
from pictree._core.printable import printable

if TYPE_CHECKING:
    from pictree._core.run import Run
    from pictree._records.contents import Contents
    from pictree._render.tables.table import Table

BROKEN_PIPE = 141  # as a shell reports a command that SIGPIPE ended


def opened(model: str, quick: bool = True) -> Contents:
    """The model without its dropped pictures."""
    return opened_whole(model, quick).visible()


def opened_whole(model: str, quick: bool = True) -> Contents:
    from pictree._io.store.reader import read_model

    return read_model(as_path(model), quick).contents


def changed(model: str, edit: Callable[[Contents], Contents], run: Run) -> Contents:
    """Change the model in its folder, with a new report."""
    from pictree._app.storing import change

    return change(as_path(model), edit, run).contents


@contextmanager
def output(data: bool = False) -> Iterator[TextIO]:
    """Standard output. `data` is always UTF-8; text for people is in the terminal's encoding."""
    if sys.stdout is None:
        raise PictreeError("Cannot write to standard output: it is closed.")
    try:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8" if data else None, errors="backslashreplace")
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more on its way out, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError) or error.errno == errno.EINVAL:  # which is how Windows says it
            raise typer.Exit(BROKEN_PIPE) from None
        raise PictreeError(f"Cannot write to standard output: {error.strerror}.") from None


def print_text(text: str) -> None:
    with output() as stream:
        print(printable(text, keep="\n"), file=stream)


def print_table(table: Table, format: str, to: str | None = None, overwrite: bool = False) -> None:
    """To standard output, or else to the file `to`."""
    if to is not None:
        from pictree._render.exports.tables import save_table

        return save_table(table, as_path(to), overwrite)
    with output(data=format != "table") as stream:
        table.write(stream, format)


def print_outline(contents: Contents, node: int = 0, depth: int | None = None, brief: bool = False) -> None:
    from pictree._render.outline import outline

    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print_text(outline(contents, node, depth, brief, ascii_only=not encoding.lower().startswith("utf")))


def print_result(contents: Contents, folder: Path) -> None:
    from pictree._io.store.manifest import REPORT

    print_outline(contents.visible(), brief=True)
    print_text(f"\nReport: {folder / REPORT}")


@contextmanager
def resumable(run: Run) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        run.progress.warn("The work so far is kept: repeat the command with --resume to go on.")
        raise
