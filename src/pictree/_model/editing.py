"""Changes that leave the tree as it is: names, and where the pictures are."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._errors import PictreeError
from pictree._inputs.loader import Unreadable, read_bytes
from pictree._model.checks import PathLike, absolute, as_path, counted, whole_number
from pictree._model.contents import Contents, Name
from pictree._model.parts import attributes_of, tree_of
from pictree._run import Run

LONGEST_NAME = 200


def name(
    contents: Contents,
    vocabulary: PathLike | None,
    exact: bool,
    weights: PathLike | None,
    run: Run,
    over_words: bool = False,
) -> Contents:
    from pictree._naming.name import name_all

    terms = None if vocabulary is None else as_path(vocabulary)
    return name_all(contents, terms, exact, absolute(weights), run, replace=over_words)


def rename(contents: Contents, number: int, text: str | None, attribute: bool) -> Contents:
    """Give a node or an attribute the user's own name. An empty name brings back the automatic one."""
    kind = "attribute" if attribute else "node"
    count = attributes_of(contents).strengths.shape[1] if attribute else len(tree_of(contents).parent)
    if whole_number(f"The {kind}'s id", number, 0) >= count:
        raise PictreeError(f"There is no {kind} {number}. `pictree show` lists the ids.")
    if text is not None and not isinstance(text, str):
        raise PictreeError(f"A name is text, not {text!r}.")
    text = " ".join((text or "").encode(errors="replace").decode().split())
    if len(text) > LONGEST_NAME:
        raise PictreeError(f"A name can have {LONGEST_NAME} characters at most; this one has {len(text)}.")
    names = list(contents.attribute_names if attribute else contents.node_names) or [None] * count
    names[number] = Name(text, "user") if text else None
    contents = replace(contents, attribute_names=names) if attribute else replace(contents, node_names=names)
    return contents if text else with_names(contents)


def with_names(contents: Contents) -> Contents:
    """`contents` with names from its words, and from `name` where that has been run, for whatever lacks one."""
    from pictree._words.names import refresh_names

    contents = refresh_names(contents)
    if contents.semantics is None:
        return contents
    from pictree._naming.name import extend_semantics

    return extend_semantics(contents)


def relink(contents: Contents, folder: PathLike, run: Run) -> Contents:
    """Point each picture that `folder` holds, under its own path or its `file` and with its own bytes, at `folder`."""
    pictures = contents.pictures
    root = as_path(folder).resolve()
    if not root.is_dir():
        raise PictreeError(f"{folder} is not a folder.")
    folders = [*pictures.folders, str(root)]
    index, relative = pictures.folder.copy(), list(pictures.relative)
    found = 0
    with run.progress.task("Looking for the pictures", len(relative)) as advance:
        for picture in np.flatnonzero(pictures.folder >= 0):
            own = f"{Path(folders[index[picture]]).name}/{relative[picture]}"
            for way in dict.fromkeys([relative[picture], pictures.files[picture], own]):
                if _is_picture(root / way, pictures.digests[picture]):
                    index[picture], relative[picture] = folders.index(str(root)), way
                    found += 1
                    break
            advance(1)
    if not found:
        raise PictreeError(f"None of the model's pictures, such as {pictures.relative[0]}, is in {folder}.")
    run.progress.say(f"Found {found:,} of {counted(len(relative), 'picture')} in {folder}.")
    used = np.unique(index[index >= 0])
    index = np.where(index < 0, -1, np.searchsorted(used, index)).astype(np.int32)
    moved = replace(pictures, folders=[folders[old] for old in used], folder=index, relative=relative)
    return replace(contents, pictures=moved)


def _is_picture(file: Path, digest: str) -> bool:
    try:
        return hashlib.sha256(read_bytes(file)).hexdigest() == digest
    except Unreadable:
        return False
