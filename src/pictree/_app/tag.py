"""`tag`: words for new pictures, or for the model's own; and the keywords that need no tags."""

from dataclasses import replace

import numpy as np

from pictree._analysis.tags.tagger import Suggestions, require_tagger, suggest, suggest_own
from pictree._analysis.words.keywords import keywords
from pictree._analysis.words.seeing import seen_note, semantics_of
from pictree._app.sources import Source, seen_through
from pictree._core.checks import PathLike, one_of, whole_number
from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.run import Run
from pictree._features.extracted import Extracted
from pictree._features.projection import projected
from pictree._records.contents import Contents, tree_of
from pictree._render.tables.table import Table


def tag(
    contents: Contents,
    source: Source,
    top: int,
    weights: PathLike | None,
    run: Run,
    rare: bool = False,
    method: str = "blend",
) -> Table:
    """With an empty `source`, the words for the model's own pictures."""
    top = whole_number("The number of words", top, 1)
    require_tagger(contents)
    by_psi = one_of("The method", method, ("blend", "psi")) == "psi"
    if by_psi and tree_of(contents).sampling.settings["preset"] != "published":
        raise PictreeError("Tagging by psi needs a tree that was fitted with --preset published.")
    if by_psi and rare:
        raise PictreeError("Only the blend can favour rare words; psi is given as it is.")
    extracted = None if source.is_empty else seen_through(contents.view, source, weights, run)
    files = contents.pictures.files if extracted is None else [picture.file for picture in extracted.found]
    if by_psi:
        words = _by_psi(contents, extracted, top, run)
    elif extracted is None:
        words = suggest_own(contents, top, rare)
    else:
        words = suggest(contents, extracted.descriptors, top, run, rare)
    return _table(files, words)


def keywords_table(contents: Contents, run: Run) -> Table:
    """What the naming network sees in each picture, best first."""
    contents = replace(contents, semantics=semantics_of(contents, run.jobs))
    if note := seen_note(contents):
        run.progress.say(note)
    return _table(contents.pictures.files, keywords(contents))


def _table(files: list[str], words: Suggestions) -> Table:
    rows = [(file, word, np.float32(chance)) for file, own in zip(files, words, strict=True) for word, chance in own]
    return Table(("file", "word", "probability"), rows)


def _by_psi(contents: Contents, extracted: Extracted | None, top: int, run: Run) -> Suggestions:
    psi = library("pictree._analysis.tags.psi")  # which loads Numba, as the blend does not
    if extracted is None:
        return psi.suggest_own(contents, top)
    assert contents.view.projection is not None
    with projected(extracted.patches, contents.view.projection, run) as patches:
        return psi.suggest(contents, patches, top, run)
