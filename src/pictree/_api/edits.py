"""The methods of `Model` that correct the tree."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

from pictree._api.base import ModelBase
from pictree._app import edit
from pictree._app.refresh import refreshed
from pictree._core.checks import PathLike


class Edits(ModelBase):
    def rename(self, node: int, name: str | None, *, attribute: bool = False) -> Self:
        """Give a node, or an attribute, a name that `add` and `name` leave alone. None takes it back."""
        return self._become(refreshed(edit.rename(self._contents, node, name, attribute)))

    def move(self, node: int, files: PathLike | Sequence[PathLike]) -> Self:
        """Put pictures in a node. `export("followers")` then lists those that should probably go with them."""
        return self._become(refreshed(edit.move(self._contents, node, edit.rows_of_files(self._contents, files))))

    def merge(self, node: int, others: int | Sequence[int]) -> Self:
        """Merge other nodes into `node`."""
        listed = list(others) if isinstance(others, Iterable) else [others]
        return self._become(refreshed(edit.merge(self._contents, node, listed)))

    def split(self, node: int) -> Self:
        """Replace a node by its children, or a leaf by its two halves."""
        return self._become(refreshed(edit.split(self._contents, node)))

    def new_node(self, parent: int, files: PathLike | Sequence[PathLike] = (), *, name: str | None = None) -> Self:
        """Make a node in `parent`, with any pictures. Its id is the `node` of the last row of `export("history")`."""
        rows = edit.rows_of_files(self._contents, files)
        return self._become(refreshed(edit.new_node(self._contents, parent, name, rows)))

    def move_node(self, node: int, parent: int) -> Self:
        """Put a node, with all that it holds, in another."""
        return self._become(refreshed(edit.move_node(self._contents, node, parent)))

    def drop(self, files: PathLike | Sequence[PathLike]) -> Self:
        """Take pictures out of the model. The files stay where they are."""
        return self._become(refreshed(edit.drop(self._contents, edit.rows_of_files(self._contents, files))))

    def undo(self) -> Self:
        """Take back the last edit, rename or labelling."""
        return self._become(refreshed(edit.undo(self._contents)))
