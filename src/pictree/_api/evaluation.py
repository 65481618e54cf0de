"""The methods of `Model` that hold a classifier, or a new batch, against the collection."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pictree._api.base import ModelBase
from pictree._app.compare import compare
from pictree._app.evaluate import evaluate
from pictree._app.sources import Embeddings, Images, Source
from pictree._core.checks import PathLike

if TYPE_CHECKING:
    import pandas as pd


class Evaluating(ModelBase):
    def evaluate(
        self,
        table: PathLike | pd.DataFrame | Mapping[str, str],
        *,
        file_column: str | None = None,
        prediction_column: str | None = None,
        label_column: str | None = None,
    ) -> pd.DataFrame:
        """The nodes and attributes in which a classifier errs far more than elsewhere, worst first.

        `table` has the columns `file` and `prediction`, and `label` unless the model has the labels. There are no rows
        if the errors fall at random. The model keeps the predictions, so after `save` its report shows the failures.
        """
        with self._options.run(cluster=False) as run:
            contents, failures = evaluate(self._contents, table, file_column, prediction_column, label_column, run)
        self._become(contents)
        return failures.to_frame()

    def compare(
        self, images: Images | None = None, *, embeddings: Embeddings | None = None, weights: PathLike | None = None
    ) -> pd.DataFrame:
        """What is new in a batch of pictures, and what has grown or shrunk. The model is unchanged.

        There are no rows if chance explains the differences.
        """
        with self._options.run() as run:
            return compare(self._visible, Source(images, embeddings), weights, run).to_frame()
