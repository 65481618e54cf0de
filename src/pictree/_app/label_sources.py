"""Where labels come from: a table, the names of classes or of folders, a node or single files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pictree._app.label import label, label_node
from pictree._app.label_names import Names, label_by_names
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._io.datasets.folders import class_folders
from pictree._io.matching import Matcher, a_few
from pictree._io.pictures.discover import Found
from pictree._io.words import labels as tables
from pictree._io.words.listing import listing_folder, listing_name
from pictree._io.words.text import joined_classes
from pictree._records.contents import Contents
from pictree._records.pictures import Pictures


@dataclass(frozen=True)
class LabelSource:
    """One of `table`, `names`, `folder_words`, or `text` for a `node` or for some `files`."""

    table: Any = None  # a path, a data frame, or a mapping from files to labels
    names: Names | None = None
    file_column: str | None = None
    label_column: str | None = None
    folder_words: bool = False
    unsorted: str | None = None  # the name of a folder that is no class
    text: str | None = None
    node: int | None = None
    files: Sequence[str] = ()

    def __post_init__(self) -> None:
        others = sum([self.table is not None, self.folder_words, self.node is not None, bool(self.files)])
        if self.names is not None and (others or self.file_column or self.label_column):
            raise PictreeError("--names goes alone. Give labels with another `pictree label`, before it or after.")
        if self.names is None and others != 1:
            raise PictreeError("Give one source of labels: a TABLE, --names, --folder-words, --node ID or --file FILE.")
        if isinstance(self.text, str) != (self.node is not None or bool(self.files)):
            raise PictreeError("--node and --file each go with --as LABEL.")
        if self.unsorted is not None and not self.folder_words:
            raise PictreeError("--unsorted goes with --folder-words.")


def label_from(contents: Contents, source: LabelSource, run: Run) -> Contents:
    if source.names is not None:
        return label_by_names(contents, source.names, run)
    if source.node is not None:
        return label_node(contents, source.node, source.text or "")
    pictures = contents.visible().pictures
    if source.folder_words:
        labels = _from_folders(pictures, source.unsorted)
    elif source.files:
        labels = _from_files(pictures, source.files, source.text or "")
    else:
        labels = read_sheet(pictures, source.table, source.file_column, source.label_column, run)
    for line in joined_classes(labels.values()):
        run.progress.warn(line)
    by_id = {int(pictures.ids[row]): text for row, text in labels.items()}
    return label(contents, by_id, from_folders=source.folder_words, unsorted=source.unsorted)


def _from_folders(pictures: Pictures, unsorted: str | None) -> dict[int, str]:
    folders = {row: folder for row, folder in enumerate(class_folders(pictures.files)) if folder}
    labels = {row: folder for row, folder in folders.items() if unsorted is None or fold(folder) != fold(unsorted)}
    if not labels:
        raise PictreeError("No picture is in a folder whose name could be its label.")
    if unsorted is not None and len(labels) == len(folders):
        raise PictreeError(f"No folder is called {unsorted!r}, only: {a_few(sorted(set(folders.values())), 8)}.")
    return labels


def _from_files(pictures: Pictures, files: Sequence[str], text: str) -> dict[int, str]:
    matches = _matcher(pictures, Path.cwd()).match(files)
    if unknown := matches.missing + matches.ambiguous:
        raise PictreeError(f"No single picture of the model is called {a_few(unknown)}. `pictree export` lists them.")
    return dict.fromkeys(matches.picture.values(), text)


def read_sheet(
    pictures: Pictures,
    table: Any,
    file_column: str | None,
    column: str | None,
    run: Run,
    option: str = "--label-column",
) -> dict[int, str]:
    """The one label, or mark, that a table has for each of some rows. `option` is what messages call `column`."""
    matcher = _matcher(pictures, listing_folder(table))
    pairs = tables.read_labels(table, file_column, column, option, matcher)
    if not pairs:
        raise PictreeError(f"No picture has a {column or 'label'} in {listing_name(table)}. Fill in that column.")
    return _by_row(pairs, _matched(pairs, matcher, table, run), table, "labels")


def read_predictions(
    pictures: Pictures,
    table: Any,
    file_column: str | None,
    prediction_column: str | None,
    label_column: str | None,
    run: Run,
) -> tuple[dict[int, str], dict[int, str]]:
    """A classifier's prediction for each of some rows, and their true labels as far as the table has them."""
    matcher = _matcher(pictures, listing_folder(table))
    predicted, true = tables.read_predictions(table, file_column, prediction_column, label_column, matcher)
    if not predicted:
        raise PictreeError(f"No picture has a prediction in {listing_name(table)}.")
    rows = _matched([*predicted, *true], matcher, table, run)
    return _by_row(predicted, rows, table, "predictions"), _by_row(true, rows, table, "labels")


def _matched(pairs: tables.Pairs, matcher: Matcher, table: Any, run: Run) -> dict[str, int]:
    matches = matcher.match(name for name, _ in pairs)
    matches.require_some(matcher.found, listing_name(table))
    for line in matches.faults(listing_name(table)):
        run.progress.warn(line)
    return matches.picture


def _by_row(pairs: tables.Pairs, rows: dict[str, int], table: Any, noun: str) -> dict[int, str]:
    texts: dict[int, str] = {}
    for name, text in pairs:
        if name in rows and fold(first := texts.setdefault(rows[name], text)) != fold(text):
            told = f"In {listing_name(table)}, {name} has two {noun}, both {first!r} and {text!r}. Keep one."
            raise PictreeError(printable(told))
    return texts


def _matcher(pictures: Pictures, base: Path | None) -> Matcher:
    folders = [*map(Path, pictures.folders), Path()]  # the last is for rows of embeddings, which have no folder
    places = zip(pictures.files, pictures.folder.tolist(), pictures.relative, strict=True)
    return Matcher([Found(file, folders[folder], relative) for file, folder, relative in places], base)
