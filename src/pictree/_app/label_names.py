"""`label --names`: classes of which the user gives only the names."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pictree._analysis.labels.given import given_labels, named_classes
from pictree._analysis.words.score import embed_texts
from pictree._analysis.words.seeing import semantics_of
from pictree._app.label import spellings, with_labels
from pictree._app.look import looked
from pictree._app.name import name
from pictree._core.checks import PathLike, counted
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.datasets.boxes import read_class_names
from pictree._records.contents import Contents, tree_of
from pictree._records.edits import Edit

Names = PathLike | Sequence[str]  # a file of names, names with commas between, or a list
_FILE_ENDINGS = (".txt", ".names", ".yaml", ".yml", ".csv")


def label_by_names(contents: Contents, names: Names, run: Run) -> Contents:
    """These names take the place of any earlier ones, and labels that were given stay. No names take them back."""
    tree_of(contents)
    spelled = spellings(_listed(names), given_labels(contents).texts)
    texts = list(dict.fromkeys(filter(None, spelled.values())))
    if dict(zip(texts, texts, strict=True)) == named_classes(contents):
        return looked(contents, run) if texts else contents
    if texts:
        contents = looked(contents, run) if contents.semantics else name(contents, None, False, None, run)
        vectors = dict(zip(texts, embed_texts(semantics_of(contents), texts, run), strict=True))
        contents = replace(contents, class_vectors=contents.class_vectors | vectors)
    summary = f"Named {counted(len(texts), 'class', 'classes')}" if texts else "Took back the names of the classes"
    return with_labels(replace(contents, history=[*contents.history, Edit("classes", summary, texts=texts)]))


def _listed(names: Names) -> Sequence[str]:
    # `Path.is_file` would raise for a list that is too long to be a path.
    if isinstance(names, str) and not (os.path.isfile(names) or names.endswith(_FILE_ENDINGS)):  # noqa: PTH113
        return names.split(",")
    if isinstance(names, str | os.PathLike):
        if not (listed := read_class_names(Path(names))):
            raise PictreeError(f"There are no names in {names}.")
        return listed
    if not all(isinstance(text, str) for text in names):
        raise PictreeError(f"The names of classes are text, not {list(names)[:3]!r}.")
    return list(names)
