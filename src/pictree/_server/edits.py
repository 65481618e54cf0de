"""An edit as the page asks for it, and what it does to the model."""

from typing import Annotated, Literal

import msgspec

from pictree._analysis.audit.inspection import inspected
from pictree._app import edit
from pictree._app.audit import mark
from pictree._app.label import label, rename_class, with_labels
from pictree._app.refresh import refreshed
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._records.edits import Edit
from pictree._server.state import history_digest

Id = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
OfTree = Literal["move", "new", "merge", "split", "move-node", "rename", "drop"]


class Request(msgspec.Struct, forbid_unknown_fields=True):
    """Nodes and pictures are given by their ids, which other edits do not change."""

    kind: OfTree | Literal["label", "rename-class", "mark", "undo", "redo", "inspect"]
    # What the page last saw, from `State.head`.
    revision: str
    fit: str
    history: str
    node: Id = 0
    target: Id = 0  # the node that `node` or the pictures go into
    pictures: list[Id] = []
    label: str = ""  # the class to rename
    text: str = ""


def applied(contents: Contents, request: Request, undone: Edit | None, run: Run) -> Contents:
    """`undone` is the edit that a redo would bring back."""
    if request.kind in ("undo", "redo") and request.history != history_digest(contents.history):
        last = f", and the last edit is now: {contents.history[-1].summary}" if contents.history else ""
        raise PictreeError(f"Another tab or a command has changed the model meanwhile{last}.")
    edited = _edited(contents, request, undone, run)
    if edited is contents or request.kind in ("label", "rename-class", "mark", "inspect"):
        return edited
    if len(contents.pictures) <= edit.REFRESHED_UP_TO:  # or else automatic names wait until the server stops
        return refreshed(edited)
    return with_labels(edited) if request.kind in ("undo", "redo") else edited


def _edited(contents: Contents, request: Request, undone: Edit | None, run: Run) -> Contents:
    rows = contents.pictures.rows_of(request.pictures)
    if (rows < 0).any():
        raise PictreeError("Some of these pictures are no longer in the model.")
    match request.kind:
        case "move":
            return edit.move(contents, request.target, rows)
        case "new":
            return edit.new_node(contents, request.target, request.text, rows)
        case "merge":
            return edit.merge(contents, request.target, [request.node])
        case "split":
            return edit.split(contents, request.node)
        case "move-node":
            return edit.move_node(contents, request.node, request.target)
        case "rename":
            return edit.rename(contents, request.node, request.text)
        case "drop":
            return edit.drop(contents, rows)
        case "label":
            return label(contents, dict.fromkeys(request.pictures, request.text))
        case "rename-class":
            return rename_class(contents, request.label, request.text)
        case "mark":
            return mark(contents, dict.fromkeys(request.pictures, request.text))
        case "undo":
            return edit.undo(contents)
        case "redo":
            if undone is None:
                raise PictreeError("There is nothing to redo.")
            return edit.redo(contents, undone)
        case "inspect":
            return inspected(contents, run)
