"""The methods of `Model` that write files or draw."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pictree._app import storing
from pictree._app.export_files import write_folders, write_xmp
from pictree._core.checks import PathLike, as_path
from pictree._records.contents import attributes_of, tree_of
from pictree._render.figures.atoms import plot_atoms
from pictree._render.figures.attributes import plot_attributes
from pictree._render.figures.tree import plot_tree
from pictree._render.traces import traces

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


from pictree._api.base import ModelBase


class Outputs(ModelBase):
    def export_folders(
        self, folder: PathLike, *, copy: bool = False, subjects: bool = False, overwrite: bool = False
    ) -> None:
        """Build the tree as named folders of links to the pictures, or of copies. `subjects` stops at those."""
        with self._options.run(cluster=False) as run:
            write_folders(self._contents, folder, run, copy=copy, subjects=subjects, overwrite=overwrite)

    def export_xmp(
        self,
        folder: PathLike,
        *,
        overwrite: bool = False,
        guesses: bool = False,
        subjects: bool = False,
        withdraw: bool = False,
    ) -> None:
        """Write an XMP sidecar for each picture, with its path and keywords. `withdraw` takes those out again."""
        with self._options.run(cluster=False) as run:
            write_xmp(
                self._contents, folder, run, guesses=guesses, subjects=subjects, overwrite=overwrite, withdraw=withdraw
            )

    def report(self, file: PathLike, *, overwrite: bool = False, coordinates: bool = False) -> Path:
        """Write the report alone to `file`. `save` writes it into the model's folder."""
        with self._options.run(cluster=False) as run:
            return storing.write_report(self._contents, as_path(file), overwrite, run, coordinates)

    def traces(self, of: str | None = None) -> xr.DataTree:
        """The trace of the "tree" or of the "attributes" sampler, in the form that ArviZ reads."""
        return traces(self._contents, of)

    def plot_tree(self, *, node: int = 0, depth: int = 2) -> Figure:
        """A Matplotlib figure of the tree from `node` down `depth` levels, with typical pictures."""
        tree_of(self._contents)
        return plot_tree(self._visible, node, depth)

    def plot_atoms(self, *, nodes: Sequence[int] | None = None) -> Figure:
        """A Matplotlib figure of the atoms that set `nodes` apart, by the crops that use them most."""
        tree_of(self._contents)
        return plot_atoms(self._visible, nodes)

    def plot_attributes(self, *, top: int = 12) -> Figure:
        """A Matplotlib figure of the `top` commonest attributes, by their strongest pictures."""
        attributes_of(self._contents)
        return plot_attributes(self._visible, top)
