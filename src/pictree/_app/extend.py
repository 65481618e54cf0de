"""More pictures at the end of a model, with all its parts kept in step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

import numpy as np

from pictree._analysis.attributes.score import extend
from pictree._analysis.regions.find import with_regions
from pictree._app.origins import with_origins
from pictree._app.plan import seed_of
from pictree._app.sources import Source, check_width, read_features, read_pictures, settings_of
from pictree._core.checks import PathLike
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._features.projection import projected
from pictree._io.encoding import readable_name
from pictree._io.pictures.discover import Found
from pictree._records import axes
from pictree._records.contents import Contents
from pictree._records.features import NETWORKS, View
from pictree._records.pictures import Pictures
from pictree._subjects.grow import grow


def read_for(
    contents: Contents, found: list[Found] | None, source: Source, weights: PathLike | None, run: Run
) -> tuple[Pictures, Extracted]:
    """Pictures with the features that `contents` has of its own."""
    view, first = contents.view, _sources(contents, source)[0]
    given, extracted = read_pictures(found, first, settings_of(view, first, weights_for(view, contents, weights)), run)
    check_width(view, extracted)
    return with_origins(given, extracted.found, source), extracted


def extended(
    contents: Contents,
    given: Pictures,
    extracted: Extracted,
    new: np.ndarray,
    source: Source,
    weights: PathLike | None,
    run: Run,
) -> Contents:
    """`contents` with the rows `new` of `given` at its end. Their suggestions, terms and labels are still blank."""
    extracted = extracted.take(new)
    contents = _with_attributes(contents, extracted, _sources(contents, source)[1], weights, run)
    contents = _with_tree(contents, extracted, [given.words[picture] for picture in new], seed_of(contents), run)
    pictures = _appended(contents.pictures, given, new, free_names(extracted.found, contents.pictures.files))
    before, nodes = len(contents.pictures), len(contents.tree.parent) if contents.tree else 0
    rows = np.append(np.arange(before), np.full(len(new), -1))
    return replace(
        contents,
        pictures=pictures,
        view=_longer(contents.view, extracted),
        tagger=contents.tagger and axes.take(contents.tagger, axes.PICTURES, rows, before),
        semantics=contents.semantics and axes.take(contents.semantics, axes.PICTURES, rows, before),
        node_names=contents.node_names + [None] * (nodes - len(contents.node_names)),
    )


def free_names(found: list[Found], earlier: list[str]) -> list[str]:
    """Each picture's `file`, or another where that is among the `earlier` ones."""
    used = set(earlier)
    taken, names = used | {picture.file for picture in found}, []
    for picture in found:
        others = (name for name in _other_names(picture.file, picture.folder) if name not in taken)
        names.append(next(others) if picture.file in used else picture.file)
        used.add(names[-1])
        taken.add(names[-1])
    return names


def _appended(own: Pictures, given: Pictures, new: np.ndarray, files: list[str]) -> Pictures:
    read = set(given.files)
    skipped = {file: reason for file, reason in [*own.skipped, *given.skipped] if file not in read}
    more = replace(given.take(new), files=files, ids=own.next_id + np.arange(len(new)), next_id=own.next_id + len(new))
    return replace(own.join(more), skipped=[[file, reason] for file, reason in skipped.items()])


def _other_names(file: str, folder: Path) -> Iterator[str]:
    """The name of the picture's folder in front, and after that a number too."""
    if folder.name:
        file = f"{readable_name(folder.name)}/{file}"
        yield file
    suffix = PurePosixPath(file).suffix
    yield from (f"{file.removesuffix(suffix)} ({copy}){suffix}" for copy in count(2))


def _sources(contents: Contents, source: Source) -> tuple[Source, Source]:
    """What the model's view and its attributes' view each read, as only one of them may need the user's vectors."""
    if contents.attribute_view is None:
        return source, source
    first, second = (view.settings.kind == "embeddings" for view in (contents.view, contents.attribute_view))
    if first and second:
        raise PictreeError("This model's tree and attributes come from two files of vectors, so it cannot be added to.")
    if not (first or second):
        return source, source
    if not source.has_images or source.embeddings is None:
        raise PictreeError("This model uses both pictures and your own vectors; give the pictures and --embeddings.")
    pictures = replace(source, embeddings=None)
    return (source, pictures) if first else (pictures, source)


def weights_for(view: View, contents: Contents, weights: PathLike | None) -> PathLike | None:
    """`weights`, unless they are plainly meant for the model's other view."""
    kinds = {other.settings.kind for other in (contents.view, contents.attribute_view) if other}
    return None if any(kind in NETWORKS for kind in kinds) and view.settings.kind not in NETWORKS else weights


def _with_tree(contents: Contents, extracted: Extracted, words: list[list[str]], seed: int, run: Run) -> Contents:
    if contents.tree is None:
        return contents

    view = contents.view
    assert view.projection is not None
    with projected(extracted.patches, view.projection, run) as patches:
        tree = grow(contents.tree, view.descriptors, patches, extracted.descriptors, words, seed, run)
        tree = with_regions(tree, view, extracted.patches, patches, extracted.regions, run)
    return replace(contents, tree=tree)


def _with_attributes(
    contents: Contents, extracted: Extracted, source: Source, weights: PathLike | None, run: Run
) -> Contents:
    if contents.attributes is None:
        return contents

    view = contents.attribute_view
    if view is not None:
        settings = settings_of(view, source, weights_for(view, contents, weights))
        again = read_features(extracted.found, source, settings, run)
        check_width(view, again)
        if again.found != extracted.found:
            raise PictreeError("Some of the new pictures could not be read for the attributes, so none was added.")
        extracted, view = again, _longer(view, again)
    attributes = extend(contents.attributes, extracted.descriptors, extracted.patches, run.jobs)
    return replace(contents, attributes=attributes, attribute_view=view)


def _longer(view: View, extracted: Extracted) -> View:
    descriptors = np.concatenate([view.descriptors, extracted.descriptors])
    return replace(view, descriptors=descriptors, regions=view.regions.join(extracted.regions))
