"""`search`: the model's pictures that match a text or an example."""

import weakref

import numpy as np

from pictree._analysis.words.index import FOUND
from pictree._analysis.words.search import TextSearch, search_like
from pictree._analysis.words.seeing import seen_note
from pictree._app.sources import Source, seen_through
from pictree._core.checks import PathLike, absolute, as_path, whole_number
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._render.tables.table import Table

_LISTED = 20
_prepared: dict[int, TextSearch] = {}  # by the `id` of a model's contents, for as long as those exist


def find(contents: Contents, text: str, run: Run, weights: PathLike | None = None) -> np.ndarray:
    """A score for each picture that has not been dropped. A model's second search is much quicker than its first."""
    if not isinstance(text, str):
        raise PictreeError(f"The search text must be a string, not {text!r}.")
    return _text_search(contents, run).scores(text, run, absolute(weights))


def search_for(
    contents: Contents,
    text: str | None,
    image: PathLike | None,
    top: int | None,
    every: bool,
    embeddings: PathLike | None,
    weights: PathLike | None,
    run: Run,
) -> Table:
    """The `top` best pictures, or `every` match, or else the first few matches. It says how many match."""
    if top is not None and every:
        raise PictreeError("Ask either for the best few with --top, or for every match with --all.")
    top = None if top is None else whole_number("The number of results", top, 1)
    if text is not None and image is None and embeddings is None:
        scores, files, note = find(contents, text, run, weights), _text_search(contents, run).files, seen_note(contents)
    elif text is None and (image is not None or embeddings is not None):
        shown = contents.visible()
        scores, files = search_like(shown, _example(shown, image, embeddings, weights, run)), shown.pictures.files
        note = ""
    else:
        raise PictreeError("Search either by --text WORDS or by --image FILE.")
    matches = int((scores >= FOUND).sum())
    run.progress.say(f"{matches:,} of {len(files):,} pictures match{'es' * (matches == 1)}. {note}".strip())
    usual = _LISTED if text is None else min(matches, _LISTED)
    best = np.argsort(-scores, kind="stable")[: matches if every else top or usual]
    return Table(("file", "score"), [(files[picture], scores[picture]) for picture in best])


def _text_search(contents: Contents, run: Run) -> TextSearch:
    if id(contents) not in _prepared:
        _prepared[id(contents)] = TextSearch(contents.visible(), run.jobs)
        weakref.finalize(contents, _prepared.pop, id(contents), None)
    return _prepared[id(contents)]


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
