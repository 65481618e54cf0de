"""The model that is being served. Its folder has the last word, so other tabs and commands can change it too."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

from pictree._app import edit, storing
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.store.reader import Stored, is_current, read_model
from pictree._records.contents import Contents
from pictree._records.edits import Edit
from pictree._render.report.page import render_served
from pictree._server.edits import Request, applied
from pictree._server.state import State, history_digest

_REMEMBERED = 8  # revisions; a page that is further behind loads afresh
_MOST_FOLLOWERS = 60


class Served:
    def __init__(self, folder: Path, run: Run) -> None:
        self.folder, self.run = folder, run
        self.state = State(read_model(folder))
        self._states = {self.state.stored.checksum: self.state}
        self._page: tuple[State, str] | None = None
        self._undone: dict[str, Edit] = {}  # by the digest of the history that each undo left
        self._changing, self._rendering = Lock(), Lock()

    def current(self) -> State:
        """The state of the folder, or the last one while an edit is under way."""
        if self._changing.acquire(blocking=False):
            try:
                if not is_current(self.folder, self.state.stored):
                    self._become(read_model(self.folder, quick=True))
            finally:
                self._changing.release()
        return self.state

    def page(self) -> str:
        with self._rendering:
            state = self.current()
            if self._page is None or self._page[0] is not state:
                self._page = state, render_served(state.visible, state.head() | self._redo_of(state), self.run)
            return self._page[1]

    def changes(self, revision: str) -> dict[str, Any]:
        state = self.current()
        return {} if revision == state.stored.checksum else self._since(revision, state)

    def edit(self, request: Request) -> dict[str, Any]:
        """Save the edit, and answer with what has changed since the page last looked."""

        added = 0

        def checked(contents: Contents) -> Contents:
            nonlocal added
            held = self.state.stored
            now = held if contents is held.contents else read_model(self.folder, quick=True)
            if now.recipes.get("tree", "") != request.fit:
                raise PictreeError("The tree has been fitted again since this page was loaded, so nothing was changed.")
            edited = applied(contents, request, self._undone.get(request.history), self.run)
            added = len(edited.history) - len(contents.history)
            if added < 0:
                self._undone[history_digest(edited.history)] = contents.history[-1]
            elif added and request.kind != "redo":
                self._undone.clear()
            return edited

        state = self.change(checked)
        offered = edit.followers(state.contents).rows if request.kind in ("move", "new") else []
        tree = state.contents.tree
        return {
            **self._since(request.revision, state),
            "added": added,
            "followers": [row[0] for row in offered[:_MOST_FOLLOWERS]],
            "made": tree.next_id - 1 if tree and request.kind == "new" else None,
        }

    def change(self, changed: Callable[[Contents], Contents]) -> State:
        with self._changing:
            return self._become(storing.change(self.folder, changed, self.run, report=False, held=self.state.stored))

    def close(self) -> None:
        """Bring the report up to date with the edits."""
        with self._changing:
            if not read_model(self.folder, quick=True).report_is_current:
                storing.renew_report(self.folder, self.run)

    def _since(self, revision: str, state: State) -> dict[str, Any]:
        return state.changes_since(self._states.get(revision)) | self._redo_of(state)

    def _redo_of(self, state: State) -> dict[str, str]:
        undone = self._undone.get(history_digest(state.contents.history))
        return {"undone": undone.summary if undone else ""}

    def _become(self, stored: Stored) -> State:
        if stored.checksum == self.state.stored.checksum:
            return self.state
        others = [(key, state) for key, state in self._states.items() if key != stored.checksum]
        self.state = State(stored)
        self._states = dict([*others[1 - _REMEMBERED :], (stored.checksum, self.state)])
        return self.state
