"""A fitted collection in Python, with a method for each verb of the command line."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Self

from pictree._api.auditing import Auditing
from pictree._api.edits import Edits
from pictree._api.evaluation import Evaluating
from pictree._api.labelling import Labelling
from pictree._api.outputs import Outputs
from pictree._api.queries import Queries
from pictree._api.updates import Updates
from pictree._app import storing
from pictree._core.checks import PathLike, as_path
from pictree._core.errors import PictreeError
from pictree._io.store.reader import read_model
from pictree._render.outline import headline, outline
from pictree._render.report.notebook import notebook_html
from pictree._server.serving import serve


class Model(Queries, Updates, Edits, Labelling, Evaluating, Auditing, Outputs):
    """Pictures with their tree, their attributes, or both. Get one from `fit`, `attributes` or `load`.

    Methods that change the model do so in memory and return it; `save` writes it. Tables are pandas data frames.
    """

    def __len__(self) -> int:
        return int(self._contents.kept().sum())

    def __repr__(self) -> str:
        return f"<pictree.Model: {headline(self._visible)}>"

    def __str__(self) -> str:
        return outline(self._visible)

    def _repr_html_(self) -> str:
        return notebook_html(self._visible)

    def save(self, folder: PathLike | None = None, *, overwrite: bool = False) -> Path:
        """Write the model and its report, by default to where it was last read or written, and return the folder.

        Another model, or changes that others have made since this one was read, are replaced only with `overwrite`.
        """
        path = self._folder if folder is None else as_path(folder)
        if path is None:
            raise PictreeError("This model has not been saved before, so name a folder for it.")
        with self._options.run(cluster=False) as run:
            self._stored = storing.save(path, self._stored, overwrite, run)
        self._folder = path.resolve()
        return path

    def show(self, *, node: int = 0, depth: int | None = None) -> None:
        """Print the tree from `node` down `depth` levels, with sizes and names, and the attributes."""
        print(outline(self._visible, node, depth))

    def serve(self, *, port: int = 0, open: bool = True) -> Self:
        """Save the model, and edit it in a browser until interrupted. The model then has those edits."""
        folder = self.save()
        with self._options.run(cluster=False) as run:
            serve(folder, port, open, partial(print, flush=True), run)
        self._stored = read_model(folder)
        return self
