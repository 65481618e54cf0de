"""The methods of `Model` that label a collection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

from pictree._api.base import ModelBase
from pictree._app.export_files import write_classes
from pictree._app.label_names import Names, labelling
from pictree._app.select import select
from pictree._core.checks import PathLike

if TYPE_CHECKING:
    import pandas as pd


class Labelling(ModelBase):
    def select(self, count: int = 50) -> pd.DataFrame:
        """The pictures that are most worth labelling next, best first. Fill in the `label` column for `label`."""
        with self._options.run(cluster=False) as run:
            return select(self._visible, count, run).to_frame()

    def label(
        self,
        table: PathLike | pd.DataFrame | Mapping[str, str] | None = None,
        *,
        names: Names | None = None,
        file_column: str | None = None,
        label_column: str | None = None,
        folder_words: bool = False,
        unsorted: str | None = None,
        node: int | None = None,
        files: Sequence[str] | str = (),
        text: str | None = None,
    ) -> Self:
        """Take labels from a table, from folders, or as `text` for a `node` or `files`, and spread them to the rest.

        `names` sorts the pictures into classes with no examples. It is a list, "cat,dog,receipt", or a file of names.
        A picture that fits none gets a low `label_probability`, and labels given before or after improve the result.
        """
        named = (files,) if isinstance(files, str) else tuple(files)
        change = labelling(names, table, file_column, label_column, folder_words, unsorted, text, node, named)
        with self._options.run(cluster=False) as run:
            return self._become(change(self._contents, run))

    def export_classes(self, folder: PathLike, *, min_probability: float = 0.0, copy: bool = False) -> None:
        """Make a folder for each label, with links to its pictures or copies of them."""
        with self._options.run(cluster=False) as run:
            write_classes(self._contents, folder, run, min_probability=min_probability, copy=copy)
