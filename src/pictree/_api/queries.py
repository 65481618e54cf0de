"""A model in memory, and the methods that leave it as it is."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pictree._app import place, score, search, storing, tag
from pictree._app.compare import compare
from pictree._app.export import listing
from pictree._app.select import select
from pictree._app.sources import Embeddings, Images, Source
from pictree._app.sync import up_to_date
from pictree._core.checks import PathLike, as_path
from pictree._core.libraries import library
from pictree._core.progress import ShownProgress
from pictree._core.run import Progress, Run
from pictree._core.running import running
from pictree._io.store.reader import Stored
from pictree._records.contents import Contents, attributes_of, tree_of
from pictree._render.exports.folders import export_classes, export_folders
from pictree._render.exports.xmp import export_xmp
from pictree._render.figures.atoms import plot_atoms
from pictree._render.figures.attributes import plot_attributes
from pictree._render.figures.tree import plot_tree
from pictree._render.outline import headline, outline
from pictree._render.report.notebook import notebook_html
from pictree._render.traces import traces

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class RunOptions:
    """How a model's methods do their work."""

    jobs: int | None = None
    device: str = "auto"
    scheduler: Any = None
    progress: bool = True

    def run(self, cluster: bool = True) -> AbstractContextManager[Run]:
        progress = ShownProgress() if self.progress else Progress()
        return running(progress, self.jobs, self.device, self.scheduler if cluster else None)


class Queries:
    def __init__(self, stored: Stored, folder: Path | None, run_options: RunOptions) -> None:
        self._stored = stored
        self._folder = folder and folder.resolve()
        self._options = run_options

    @property
    def _contents(self) -> Contents:
        return self._stored.contents

    @property
    def _visible(self) -> Contents:
        return self._contents.visible()

    def __len__(self) -> int:
        return int(self._contents.kept().sum())

    def __repr__(self) -> str:
        return f"<pictree.Model: {headline(self._visible)}>"

    def __str__(self) -> str:
        return outline(self._visible)

    def _repr_html_(self) -> str:
        return notebook_html(self._visible)

    def show(self, *, node: int = 0, depth: int | None = None) -> None:
        """Print the tree from `node` down `depth` levels, with sizes and names, and the attributes."""
        print(outline(self._visible, node, depth))

    def export(self, what: str = "pictures") -> pd.DataFrame:
        """One of the model's tables.

        They are "pictures", "nodes", "keywords", "attributes", "regions" and the others of `pictree export --what`.
        """
        with self._options.run(cluster=False) as run:
            return listing(self._contents, what, run).to_frame()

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

    def compare(
        self, images: Images | None = None, *, embeddings: Embeddings | None = None, weights: PathLike | None = None
    ) -> pd.DataFrame:
        """What is new in a batch of pictures, and what has grown or shrunk. The model is unchanged.

        There are no rows if chance explains the differences.
        """
        with self._options.run() as run:
            return compare(self._visible, Source(images, embeddings), weights, run).to_frame()

    def select(self, count: int = 50) -> pd.DataFrame:
        """The pictures that are most worth labelling next, best first. Fill in the `label` column for `label`."""
        with self._options.run(cluster=False) as run:
            return select(self._visible, count, run).to_frame()

    def co_clustering(self, *, depth: int | None = None) -> pd.DataFrame:
        """For each pair of files, the share of the published preset's draws in which both end in the same group.

        With `depth`, their paths only have to agree that far down.
        """
        contents = self._visible
        draws = tree_of(contents).sampling.kept_draws()
        files = [contents.pictures.files[row] for row in draws.sampled]
        return library("pandas").DataFrame(draws.co_clustering(depth), files, files)

    def traces(self, of: str | None = None) -> xr.DataTree:
        """The trace of the "tree" or of the "attributes" sampler, in the form that ArviZ reads."""
        return traces(self._contents, of)

    def export_folders(
        self, folder: PathLike, *, copy: bool = False, subjects: bool = False, overwrite: bool = False
    ) -> None:
        """Build the tree as named folders of links to the pictures, or of copies. `subjects` stops at those."""
        with self._options.run(cluster=False) as run:
            export_folders(up_to_date(self._contents, run), folder, copy, overwrite, run, subjects)

    def export_classes(self, folder: PathLike, *, min_probability: float = 0.0, copy: bool = False) -> None:
        """Make a folder for each label, with links to its pictures or copies of them."""
        with self._options.run(cluster=False) as run:
            export_classes(up_to_date(self._contents, run), folder, min_probability, copy, run)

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
            export_xmp(up_to_date(self._contents, run), folder, overwrite, run, guesses, subjects, withdraw)

    def report(self, file: PathLike, *, overwrite: bool = False, coordinates: bool = False) -> Path:
        """Write the report alone to `file`. `save` writes it into the model's folder."""
        with self._options.run(cluster=False) as run:
            return storing.write_report(self._contents, as_path(file), overwrite, run, coordinates)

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
