"""The methods of `Model` that take in pictures or infer more about them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pictree._analysis.identity.folders import survey_folders
from pictree._app import add, name, refit, relink, sync
from pictree._app.attributes import attributes_planner
from pictree._app.look import looked
from pictree._app.sources import Embeddings, FeatureChoice, Images, Source, Words
from pictree._core.checks import PathLike
from pictree._core.errors import PictreeError
from pictree._render.tables.changes import changes_table

if TYPE_CHECKING:
    import pandas as pd


from pictree._api.base import ModelBase


class Updates(ModelBase):
    def add(
        self,
        images: Images | None = None,
        *,
        words: Words | None = None,
        folder_words: bool = False,
        file_column: str | None = None,
        words_column: str | None = None,
        embeddings: Embeddings | None = None,
        weights: PathLike | None = None,
    ) -> Self:
        """Add pictures. Node ids and earlier pictures' paths stay; pictures that the model has only gain words."""
        with self._options.run() as run:
            source = Source(images, embeddings, words, folder_words, file_column, words_column)
            return self._become(looked(add.add(self._contents, source, weights, run), run))

    def sync(
        self,
        *,
        dry_run: bool = False,
        force: bool = False,
        embeddings: Embeddings | None = None,
        weights: PathLike | None = None,
    ) -> pd.DataFrame:
        """Follow the model's folders, and list the files that are new, changed, moved or deleted."""
        with self._options.run() as run:
            changes = sync.changes_in(self._contents, survey_folders(self._contents, force, run), force, weights, run)
            if not dry_run:
                contents, changes = sync.sync(self._contents, changes, embeddings, weights, run)
                self._become(looked(contents, run))
        return changes_table(changes).to_frame()

    def relink(self, folder: PathLike) -> Self:
        """Tell the model that its pictures, or some of them, have moved to `folder`."""
        with self._options.run(cluster=False) as run:
            return self._become(relink.relink(self._contents, folder, run))

    def attributes(
        self,
        images: Images | None = None,
        *,
        features: str | None = None,
        embeddings: Embeddings | None = None,
        preset: str = "default",
        seed: int = 0,
    ) -> Self:
        """Infer attributes, in place of any that the model has. Name its pictures only to use other features."""
        planner = attributes_planner(Source(images, embeddings), FeatureChoice(features), preset, seed, name.Naming())
        with self._options.run() as run:
            plan = planner(self._contents, run)
            if plan.conflict:
                raise PictreeError("These are not the model's pictures. `pictree.attributes` makes a new model.")
            self._become(plan.infer(run))
        self._stored.recipes["attributes"] = plan.recipe
        return self

    def name(
        self,
        *,
        vocabulary: PathLike | None = None,
        exact: bool = False,
        replace: bool = False,
        weights: PathLike | None = None,
    ) -> Self:
        """Name nodes and attributes without tags, and let `search` take free text. Downloads about 800 MB, once."""
        with self._options.run(cluster=False) as run:
            return self._become(name.name(self._contents, vocabulary, exact, weights, run, replace))

    def refit(
        self,
        *,
        seed: int | None = None,
        detail: str | None = None,
        max_depth: int | None = None,
        embeddings: PathLike | None = None,
        weights: PathLike | None = None,
    ) -> Self:
        """Infer the tree again, keeping the edits and learning from them. Settings that are None stay as they were."""
        with self._options.run() as run:
            return self._become(refit.refit(self._contents, seed, detail, max_depth, embeddings, weights, run))
