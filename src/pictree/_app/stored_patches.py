"""The patches of a model's own pictures, which the model does not hold."""

from functools import partial
from pathlib import Path

import numpy as np

from pictree._app.sources import FeatureChoice, Source, check_width, read_features
from pictree._core.checks import PathLike
from pictree._core.errors import PictreeError
from pictree._core.patches import ArrayPatches, Patches, offsets_of
from pictree._core.run import Run
from pictree._features.extract import cached_patches
from pictree._io.pictures.discover import Found
from pictree._records.contents import Contents, tree_of
from pictree._records.patch_layout import label_map


def stored_patches(contents: Contents, embeddings: PathLike | None, weights: PathLike | None, run: Run) -> Patches:
    """The raw patches that the tree was fitted on: from the cache, the picture files, or the user's vectors."""
    view, pictures = contents.view, contents.pictures
    source = Source(embeddings=embeddings)
    if view.settings.kind != "embeddings":
        if embeddings is not None:
            raise PictreeError(f"This model was fitted on {view.settings.kind} features, so it takes no --embeddings.")
        places = [pictures.location(row) or Path() for row in range(len(pictures))]
        found = [Found(file, place.parent, place.name) for file, place in zip(pictures.files, places, strict=True)]
        settings = FeatureChoice(weights=weights).settings(source, view.settings)
        counts = {layout: _patch_count(layout) for layout in set(view.regions)}
        offsets = offsets_of([counts[layout] for layout in view.regions])
        cached = partial(cached_patches, found, pictures.digests, offsets, settings=settings, run=run)
        return cached(dim=len(view.projection.mean) if view.projection else cached(dim=0).read(0, 1).shape[1])
    assert view.projection is not None
    width = len(view.projection.mean)
    if tree_of(contents).regions is None and width == view.descriptors.shape[1]:
        return ArrayPatches(view.descriptors, np.arange(len(pictures) + 1))  # one vector for each picture
    if embeddings is None:
        raise PictreeError("This model was fitted on your own patch vectors, so give their file again: --embeddings.")
    extracted = read_features(None, source, view.settings, run)
    check_width(view, extracted)
    rows = _same_rows(extracted.descriptors, view.descriptors)
    if (rows < 0).any():
        raise PictreeError(f"{embeddings} lacks the vectors that {pictures.files[rows.argmin()]} was fitted with.")
    return extracted.take(rows).patches


def _same_rows(given: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """By their values, as the names in the file need not be those of the pictures."""
    row_of = {row.tobytes(): number for number, row in enumerate(given)}
    return np.array([row_of.get(row.tobytes(), -1) for row in wanted])


def _patch_count(layout: bytes) -> int:
    labels = label_map(layout)
    return 0 if labels is None else int(labels.max()) + 1
