"""From what the user names to rows of pictures with their features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pictree._app import in_memory
from pictree._core.checks import PathLike, absolute, as_path, one_of, whole_number
from pictree._core.errors import PictreeError
from pictree._core.run import Progress, Run
from pictree._core.text import fold
from pictree._features.embeddings import read_embeddings
from pictree._features.extract import extract
from pictree._features.extracted import Extracted
from pictree._io.pictures.discover import Found, discover
from pictree._io.pictures.loader import warn_skipped
from pictree._io.vectors.vectors import Vectors
from pictree._io.words.gather import WordChoice, gather
from pictree._records.features import KINDS, NETWORKS, FeatureSettings, View
from pictree._records.pictures import Pictures

Images = Any  # paths, PIL images, a data frame or a Hugging Face data set
Embeddings = Any  # the path of a file, an array, a data frame or a mapping from names to vectors
Words = Any  # the path of a file, a data frame, a mapping from names to words, or the words of each picture in turn


@dataclass(frozen=True)
class Source:
    """Pictures, or the vectors that stand for them, and where their words are."""

    images: Images | None = None
    embeddings: Embeddings | None = None
    words: Words | None = None
    folder_words: bool = False
    file_column: str | None = None
    words_column: str | None = None
    partial: bool = False  # only some of the pictures are read, so a table's other names are no fault
    beside: tuple[str, ...] = ()  # the names of the others, whose folders tell what the folders of these mean

    def __post_init__(self) -> None:
        """What is given in memory becomes listed files, named vectors and a table of words, once."""
        plain = in_memory.resolved(self.images, self.embeddings, self.words, self.file_column, self.words_column)
        for field, value in zip(("images", "embeddings", "words", "file_column"), plain, strict=True):
            object.__setattr__(self, field, value)

    @property
    def word_choice(self) -> WordChoice:
        return WordChoice(self.words, self.folder_words, self.file_column, self.words_column, self.partial, self.beside)

    @property
    def has_images(self) -> bool:
        return self.images is not None and not (isinstance(self.images, list | tuple) and not self.images)

    @property
    def is_empty(self) -> bool:
        return not self.has_images and self.embeddings is None

    def find(self, progress: Progress | None = None) -> list[Found] | None:
        """None where there are only vectors. `progress` hears of the files that are passed over."""
        if self.is_empty:
            raise PictreeError("No pictures were given: name a folder or some picture files, or use --embeddings.")
        if isinstance(self.images, in_memory.Listed):
            return self.images.found
        return discover(self.images, progress) if self.images is not None and self.has_images else None


@dataclass(frozen=True)
class FeatureChoice:
    """What the user said about features; None is no preference."""

    kind: str | None = None
    size: int | None = None
    weights: PathLike | None = None
    precision: str | None = None

    def settings(self, source: Source, default: FeatureSettings | None = None) -> FeatureSettings:
        default = default or FeatureSettings()
        if source.embeddings is not None and self.kind is not None:
            raise PictreeError("--embeddings takes the place of --features; give only one of them.")
        kind = default.kind if self.kind is None else one_of("The features", self.kind, KINDS)
        kind = kind if source.embeddings is None else "embeddings"
        base = default if kind == default.kind else FeatureSettings(kind=kind)
        given = [f"--{name}" for name in ("size", "weights", "precision") if getattr(self, name) is not None]
        if given and kind not in NETWORKS:
            raise PictreeError(f"{given[0]} is a setting of the dinov2 features, and does nothing for {kind}.")
        return replace(
            base,
            size=base.size if self.size is None else whole_number("The size", self.size, 1),
            weights=absolute(self.weights) or base.weights,
            precision=self.precision or base.precision,
        )


def read_features(found: list[Found] | None, source: Source, settings: FeatureSettings, run: Run) -> Extracted:
    """The features of at least one picture. Those that cannot be read are named in a warning."""
    if source.embeddings is not None:
        given = source.embeddings if isinstance(source.embeddings, Vectors) else as_path(source.embeddings)
        extracted = read_embeddings(given, found, run, source.file_column if source.words is None else None)
    else:
        assert found is not None
        extracted = extract(found, settings, run)
    if not extracted.found:
        file, reason = extracted.skipped[0]
        if len(extracted.skipped) == 1:
            raise PictreeError(f"Cannot read {file}: {reason}.")
        raise PictreeError(f"None of the {len(extracted.skipped):,} pictures can be read. {file}: {reason}.")
    warn_skipped(extracted.skipped, run)
    return extracted


def read_pictures(
    found: list[Found] | None, source: Source, settings: FeatureSettings, run: Run
) -> tuple[Pictures, Extracted]:
    """Words come first where they can, so that a fault in their file is told before the long part."""
    gathered = None if found is None else gather(found, source.word_choice, run)
    extracted = read_features(found, source, settings, run)
    gathered = gathered or gather(extracted.found, source.word_choice, run)
    row_of = {picture.file: row for row, picture in enumerate(found or ())}
    rows = np.array([row_of[picture.file] for picture in extracted.found] if found else range(len(extracted.found)))
    homes = [picture.folder if real else None for picture, real in zip(extracted.found, extracted.on_disk, strict=True)]
    index = {folder: number for number, folder in enumerate(dict.fromkeys(filter(None, homes)))}
    pictures = Pictures(
        files=[picture.file for picture in extracted.found],
        folders=[str(folder) for folder in index],
        folder=np.array([index[folder] if folder else -1 for folder in homes], np.int32),
        relative=[picture.relative for picture in extracted.found],
        digests=list(extracted.digests),
        sizes=extracted.sizes,
        words=[gathered.words[row] for row in rows.tolist()],
        file_words=[gathered.file_words[row] for row in rows.tolist()],
        thumbnails=extracted.thumbnails,
        skipped=[list(row) for row in extracted.skipped],
        columns={name: column.take(rows) for name, column in gathered.columns.items()},
    )
    return pictures, extracted


def settings_of(view: View, source: Source, weights: PathLike | None) -> FeatureSettings:
    """The settings with which new pictures are seen as `view` sees the model's."""
    if view.settings.kind == "embeddings" and source.embeddings is None:
        raise PictreeError(
            "This model was fitted on your own vectors, so give those of the new pictures: --embeddings."
        )
    if view.settings.kind != "embeddings" and source.embeddings is not None:
        raise PictreeError(f"This model was fitted on {view.settings.kind} features, so it takes no --embeddings.")
    return FeatureChoice(weights=weights).settings(source, view.settings)


def check_width(view: View, extracted: Extracted) -> None:
    due, got = view.descriptors.shape[1], extracted.descriptors.shape[1]
    if due != got:
        raise PictreeError(f"The new pictures have {got} features each, but the model's have {due}.")


def seen_through(view: View, source: Source, weights: PathLike | None, run: Run) -> Extracted:
    """The features of pictures that are to be compared with the model's."""
    settings = settings_of(view, source, weights)
    extracted = read_features(source.find(run.progress), source, settings, run)
    check_width(view, extracted)
    return extracted


def merged_words(own: Sequence[list[str]], rows: Sequence[int], more: Sequence[list[str]]) -> list[list[str]]:
    """`own`, with `more[i]` added to picture `rows[i]` as far as it lacks them."""
    merged = list(own)
    for row, words in zip(rows, more, strict=True):
        known = {fold(word) for word in merged[row]}
        merged[row] = merged[row] + [word for word in words if fold(word) not in known]
    return merged
