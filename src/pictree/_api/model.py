"""`Model`, with the methods that change it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.inspection import inspected
from pictree._analysis.identity.folders import survey_folders
from pictree._api.queries import Queries
from pictree._app import add, edit, name, refit, relink, storing, sync
from pictree._app.attributes import attributes_planner
from pictree._app.audit import Cleaning, audit_table, clean, current_audit, mark_from
from pictree._app.evaluate import evaluate
from pictree._app.label_names import Names
from pictree._app.label_sources import LabelSource, label_from
from pictree._app.look import looked
from pictree._app.refresh import refreshed
from pictree._app.sources import Embeddings, FeatureChoice, Images, Source, Words
from pictree._core.checks import PathLike, as_path
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.store.change import changed
from pictree._io.store.reader import read_model
from pictree._records.contents import Contents
from pictree._render.tables.changes import changes_table
from pictree._server.serving import serve

if TYPE_CHECKING:
    import pandas as pd


class Model(Queries):
    """Pictures with their tree, their attributes, or both. Get one from `fit`, `attributes` or `load`.

    Methods that change the model do so in memory and return it; `save` writes it. Tables are pandas data frames.
    """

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

    def serve(self, *, port: int = 0, open: bool = True) -> Self:
        """Save the model, and edit it in a browser until interrupted. The model then has those edits."""
        folder = self.save()
        with self._options.run(cluster=False) as run:
            serve(folder, port, open, partial(print, flush=True), run)
        self._stored = read_model(folder)
        return self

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
        source = LabelSource(table, names, file_column, label_column, folder_words, unsorted, text, node, named)
        with self._options.run(cluster=False) as run:
            return self._become(label_from(self._contents, source, run))

    def audit(
        self,
        what: str = "findings",
        *,
        issues: Sequence[str] | str = (),
        split: Sequence[float] | str | None = None,
        marked_only: bool = False,
        follow: Sequence[str] | str = (),
        seed: int = 0,
    ) -> pd.DataFrame:
        """What is wrong in the folders as they are now, worst first, or one of the audit's other tables.

        They are "copies", "bursts", "classes", "splits", "marks" and "cleaned". The last takes the options of `clean`,
        and shows what that would do. `issues` lists only the findings of those kinds.
        """
        with self._options.run(cluster=False) as run:
            cleaning = Cleaning(split, marked_only, seed, follow)
            return audit_table(self._audit(run), what, issues, cleaning, run).to_frame()

    def mark(self, marks: PathLike | pd.DataFrame | Mapping[str, str]) -> Self:
        """Mark files "keep", "remove" or "relabel:LABEL", which overrules the audit. "none" takes a mark back."""
        with self._options.run(cluster=False) as run:
            return self._become(mark_from(self._contents, marks, run))

    def clean(
        self,
        folder: PathLike,
        *,
        split: Sequence[float] | str | None = None,
        marked_only: bool = False,
        follow: Sequence[str] | str = (),
        seed: int = 0,
        copy: bool = False,
    ) -> None:
        """Build the collection without redundant copies, blanks and what you have marked, as links or as copies.

        `follow` names further issues to act on, such as "blurred" or "label", and `marked_only` follows nothing but
        your marks. `split=(80, 10, 10)` splits the set anew, and `seed` gives another such split.
        """
        with self._options.run(cluster=False) as run:
            clean(self._audit(run), as_path(folder), Cleaning(split, marked_only, seed, follow), copy, run)

    def _audit(self, run: Run) -> Audit:
        return current_audit(self._become(inspected(self._contents, run))._contents, run)

    def _become(self, contents: Contents) -> Self:
        self._stored = changed(self._stored, contents)
        return self
