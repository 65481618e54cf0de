"""Everything that a model folder holds. Records are frozen, and made of plain arrays and JSON values only."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pictree._tree.record import Tree

if TYPE_CHECKING:
    from pictree._attributes.record import Attributes
    from pictree._features.record import Blobs, FeatureSettings, Projection
    from pictree._naming.record import Semantics
    from pictree._words.record import Tagger


@dataclass(frozen=True)
class Pictures:
    """One row per picture. Every other per-picture array of the model has this order, and `add` appends."""

    files: list[str]  # unique; the `file` column
    folders: list[str]  # the absolute folders that pictures came from
    folder: np.ndarray  # (pictures,) int32 into folders; -1 for a row of --embeddings that has no picture
    relative: list[str]  # each picture's path inside its folder
    digests: list[str]  # of the file's bytes
    sizes: np.ndarray  # (pictures, 2) int32: upright width and height
    words: list[list[str]]
    thumbnails: Blobs  # JPEG of the whole upright picture; empty where there is no picture
    skipped: list[list[str]]  # [file, reason] of those that could not be read

    def location(self, picture: int) -> Path | None:
        folder = self.folder[picture]
        return None if folder < 0 else Path(self.folders[folder], self.relative[picture])


@dataclass(frozen=True)
class View:
    """The pictures as one kind of features sees them."""

    settings: FeatureSettings
    descriptors: np.ndarray  # (pictures, features) float16 or float32
    regions: Blobs  # where each picture's patches lie; see `_features.regions`
    projection: Projection | None  # from raw patches to the ones that the tree was fitted on


@dataclass(frozen=True)
class Name:
    text: str
    source: str  # "user" (renamed), "words" (from the user's tags or captions) or "machine" (from `name`)
    guess: bool = False  # a weak match


@dataclass(frozen=True)
class Contents:
    pictures: Pictures
    view: View  # behind the tree, tagging and search
    tree: Tree | None = None
    attributes: Attributes | None = None
    attribute_view: View | None = None  # only where the attributes use other features than `view`
    tagger: Tagger | None = None
    semantics: Semantics | None = None  # left by `name`
    node_names: list[Name | None] = field(default_factory=list)  # one per node
    attribute_names: list[Name | None] = field(default_factory=list)  # one per attribute
