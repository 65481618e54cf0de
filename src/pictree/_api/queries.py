"""The methods of `Model` that answer with a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pictree._app import place, score, search, tag
from pictree._app.export import listing
from pictree._app.sources import Embeddings, Images, Source
from pictree._core.checks import PathLike
from pictree._core.libraries import library
from pictree._records.contents import tree_of

if TYPE_CHECKING:
    import pandas as pd


from pictree._api.base import ModelBase


class Queries(ModelBase):
    def export(self, what: str = "pictures") -> pd.DataFrame:
        """One of the model's tables.

        They are "pictures", "nodes", "keywords", "attributes", "regions" and the others of `pictree export --what`.
        """
        with self._options.run(cluster=False) as run:
            return listing(self._contents, what, run).to_frame()

    def place(
        self,
        images: Images | None = None,
        *,
        embeddings: Embeddings | None = None,
        weights: PathLike | None = None,
        what: str = "pictures",
    ) -> pd.DataFrame:
        """The paths of new pictures, or with `what="regions"` their regions. The model is unchanged."""
        with self._options.run() as run:
            return place.place(self._visible, Source(images, embeddings), weights, run, what).to_frame()

    def tag(
        self,
        images: Images | None = None,
        *,
        top: int = 5,
        favour_rare: bool = False,
        method: str = "blend",
        embeddings: Embeddings | None = None,
        weights: PathLike | None = None,
    ) -> pd.DataFrame:
        """The `top` likeliest words for each new picture, or for the model's own where none is given.

        `method="psi"` tags as the tree paper does, and needs the published preset.
        """
        with self._options.run() as run:
            return tag.tag(self._visible, Source(images, embeddings), top, weights, run, favour_rare, method).to_frame()

    def co_clustering(self, *, depth: int | None = None) -> pd.DataFrame:
        """For each pair of files, the share of the published preset's draws in which both end in the same group.

        With `depth`, their paths only have to agree that far down.
        """
        contents = self._visible
        draws = tree_of(contents).sampling.kept_draws()
        files = [contents.pictures.files[row] for row in draws.sampled]
        return library("pandas").DataFrame(draws.co_clustering(depth), files, files)

    def score(
        self,
        images: Images | None = None,
        *,
        embeddings: Embeddings | None = None,
        weights: PathLike | None = None,
        probabilities: bool = False,
    ) -> pd.DataFrame:
        """The signed strength of each attribute in new pictures, 0 where it is absent; or its probability."""
        with self._options.run() as run:
            return score.score(self._contents, Source(images, embeddings), weights, run, probabilities).to_frame()

    def search(
        self,
        text: str | None = None,
        *,
        image: PathLike | None = None,
        top: int | None = None,
        all: bool = False,
        embeddings: Embeddings | None = None,
        weights: PathLike | None = None,
    ) -> pd.DataFrame:
        """The pictures that match any text, or an example picture, best first. A score of 0.5 or more is a match.

        It lists up to 20 matches, or with `all` every one. `top` lists that many of the best, matches or not.
        """
        with self._options.run(cluster=False) as run:
            return search.search_for(self._contents, text, image, top, all, embeddings, weights, run).to_frame()
