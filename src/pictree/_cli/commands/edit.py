"""`pictree edit MODEL ACTION`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from pictree._cli import options as o
from pictree._cli.terminal import opened, print_table, print_text
from pictree._core.checks import as_path

if TYPE_CHECKING:
    from pictree._records.contents import Contents

_FOLLOWERS_SHOWN = 10

Node = Annotated[int, typer.Argument(metavar="NODE", help="An id that `pictree show` prints.", min=0)]
Parent = Annotated[int, typer.Argument(metavar="PARENT", help="The id of the node to put it in; 0 is the root.", min=0)]
_FILES = typer.Argument(metavar="FILE...", help="Pictures, by their `file` or by their paths.", show_default=False)

app = typer.Typer(subcommand_metavar="ACTION ...")


@app.callback()
def edit(context: typer.Context, model: o.ModelFolder) -> None:
    """Correct the tree. Each edit is saved at once, can be undone, and leaves your files alone."""
    context.obj = model


@app.command()
def move(context: typer.Context, node: Node, files: Annotated[list[str], _FILES], quiet: o.Quiet = False) -> None:
    """Put pictures in a node."""
    from pictree._app import edit

    _apply(context.obj, lambda old: edit.move(old, node, edit.rows_of_files(old, files)), quiet)


@app.command()
def merge(
    context: typer.Context,
    node: Node,
    others: Annotated[list[int], typer.Argument(metavar="OTHER...", help="The nodes that go into NODE.", min=0)],
    quiet: o.Quiet = False,
) -> None:
    """Merge other nodes into NODE."""
    from pictree._app import edit

    _apply(context.obj, lambda old: edit.merge(old, node, others), quiet)


@app.command()
def split(context: typer.Context, node: Node, quiet: o.Quiet = False) -> None:
    """Replace a node by its children, or a leaf by its two halves."""
    from pictree._app import edit

    _apply(context.obj, lambda old: edit.split(old, node), quiet)


@app.command()
def new(
    context: typer.Context,
    parent: Parent,
    files: Annotated[list[str] | None, _FILES] = None,
    name: Annotated[str | None, o.option("--name", "The new node's name.", "NAME")] = None,
    quiet: o.Quiet = False,
) -> None:
    """Make a node, and put any pictures in it."""
    from pictree._app import edit

    _apply(context.obj, lambda old: edit.new_node(old, parent, name, edit.rows_of_files(old, files or [])), quiet)


@app.command()
def move_node(context: typer.Context, node: Node, parent: Parent, quiet: o.Quiet = False) -> None:
    """Put a node, with all that it holds, in another."""
    from pictree._app import edit

    _apply(context.obj, lambda old: edit.move_node(old, node, parent), quiet)


@app.command()
def drop(context: typer.Context, files: Annotated[list[str], _FILES], quiet: o.Quiet = False) -> None:
    """Take pictures out of the model. The files stay where they are."""
    from pictree._app import edit

    _apply(context.obj, lambda old: edit.drop(old, edit.rows_of_files(old, files)), quiet)


@app.command()
def undo(context: typer.Context, quiet: o.Quiet = False) -> None:
    """Take back the last edit, rename or labelling."""
    from pictree._app import edit

    _apply(context.obj, edit.undo, quiet)


@app.command()
def history(context: typer.Context, format: o.Format = "table", to: o.To = None) -> None:
    """List the edits, oldest first."""
    from pictree._render.tables.history import history_table

    print_table(history_table(opened(context.obj)), format, to)


def _apply(model: str, change: Callable[[Contents], Contents], quiet: bool) -> None:
    """The edit is saved and told first. Names, labels and the report follow as a change of their own."""
    from pictree._app.edit import REFRESHED_UP_TO, followers
    from pictree._io.store.change import change_model
    from pictree._io.store.manifest import quoted

    folder, seen = as_path(model), []

    def noted(old: Contents) -> Contents:
        seen.append(old.history)
        return change(old)

    with o.working(quiet=quiet) as run:
        stored = change_model(folder, noted, run.progress)
        earlier, history = seen[0], stored.contents.history
        edit = max(earlier, history, key=len)[-1]
        print_text(f"{edit.summary}." if len(history) > len(earlier) else f"Took back: {edit.summary}.")
        if len(history) > len(earlier) and (files := [row[0] for row in followers(stored.contents).rows]):
            run.progress.say("\n  ".join(["These should probably follow:", *files[:_FOLLOWERS_SHOWN]]))
            run.progress.say(f"`pictree export {quoted(folder)} --what followers` lists all {len(files):,}.")
        is_due = len(stored.contents.pictures) <= REFRESHED_UP_TO or edit.kind == "drop"  # which no report may show
        if is_due or edit.kind == "label":
            from pictree._app.refresh import refreshed
            from pictree._app.storing import change as change_with_report

            change_with_report(folder, refreshed, run, report=is_due, held=stored)
        if not is_due:
            run.progress.say(f"`pictree report {quoted(folder)}` brings the report and the names up to date.")
