"""Questions put to a model, each answered by a table. None changes the model."""

from dataclasses import replace

import numpy as np

from pictree._errors import PictreeError
from pictree._exports.table import Table
from pictree._model.checks import PathLike, absolute, as_path, whole_number
from pictree._model.contents import Contents
from pictree._model.parts import attributes_of, tree_of
from pictree._model.reading import Source, seen_through
from pictree._run import Run


def place(contents: Contents, source: Source, weights: PathLike | None, run: Run) -> Table:
    from pictree._exports.tables import placement_table
    from pictree._tree.place import place

    tree = tree_of(contents)
    extracted = seen_through(contents.view, source, weights, run)
    placement = place(tree, contents.view.descriptors, extracted.descriptors, run)
    return placement_table(tree, [picture.file for picture in extracted.found], placement, contents.node_names)


def tag(contents: Contents, source: Source, top: int, weights: PathLike | None, run: Run) -> Table:
    """With an empty `source`, the words for the model's own pictures."""
    from pictree._words.tagger import require_tagger, suggest, suggest_own

    top = whole_number("The number of words", top, 1)
    require_tagger(contents)
    if source.is_empty:
        files, words = contents.pictures.files, suggest_own(contents, top, run)
    else:
        extracted = seen_through(contents.view, source, weights, run)
        files = [picture.file for picture in extracted.found]
        words = suggest(contents, extracted.descriptors, None, top, run)
    rows = [(file, word, np.float32(chance)) for file, own in zip(files, words, strict=True) for word, chance in own]
    return Table(("file", "word", "probability"), rows)


def score(contents: Contents, source: Source, weights: PathLike | None, run: Run) -> Table:
    """The attributes of new pictures, in the columns of the model's own."""
    from pictree._attributes.score import score
    from pictree._exports.tables import strengths_table

    attributes = attributes_of(contents)
    extracted = seen_through(contents.attribute_view or contents.view, source, weights, run)
    files = [picture.file for picture in extracted.found]
    return strengths_table(contents, files, score(attributes, extracted.descriptors))


def search(
    contents: Contents,
    text: str | None,
    image: PathLike | None,
    top: int,
    embeddings: PathLike | None,
    weights: PathLike | None,
    run: Run,
) -> Table:
    from pictree._words.search import search_like, search_text

    top = whole_number("The number of results", top, 1)
    if text is not None and image is None and embeddings is None:
        if not isinstance(text, str):
            raise PictreeError(f"The search text must be a string, not {text!r}.")
        if weights is not None and contents.semantics is not None:
            contents = replace(contents, semantics=replace(contents.semantics, weights=absolute(weights)))
        scores = search_text(contents, text, run)
    elif text is None and (image is not None or embeddings is not None):
        scores = search_like(contents, _example(contents, image, embeddings, weights, run), run)
    else:
        raise PictreeError("Search either by --text WORDS or by --image FILE.")
    best = np.argsort(-scores, kind="stable")[:top]
    return Table(("file", "score"), [(contents.pictures.files[picture], scores[picture]) for picture in best])


def _example(
    contents: Contents, image: PathLike | None, embeddings: PathLike | None, weights: PathLike | None, run: Run
) -> np.ndarray:
    """The descriptor of a picture file, or of the model's own picture of that name where there is no such file."""
    view, pictures = contents.view, contents.pictures
    if image is not None:
        path = as_path(image)
        if path.is_dir():
            raise PictreeError(f"{image} is a folder; --image takes one picture.")
        if embeddings is None and (view.settings.kind == "embeddings" or not path.exists()):
            if path.as_posix() in pictures.files:
                return view.descriptors[pictures.files.index(path.as_posix())]
            place = path.parent.resolve() / path.name
            for picture, relative in enumerate(pictures.relative):
                if relative.endswith(path.name) and pictures.location(picture) == place:
                    return view.descriptors[picture]
    descriptors = seen_through(view, Source(image, embeddings), weights, run).descriptors
    if len(descriptors) > 1:
        raise PictreeError(f"{embeddings} has vectors for {len(descriptors):,} pictures; pick one with --image.")
    return descriptors[0]
