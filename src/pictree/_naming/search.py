"""Search by free text."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pictree._errors import PictreeError
from pictree._inputs.words.text import clean
from pictree._naming.embedding import Embedder
from pictree._naming.mapping import PictureVectors

if TYPE_CHECKING:
    from pictree._model.contents import Contents
    from pictree._naming.record import Semantics
    from pictree._run import Run


def search_free_text(contents: Contents, semantics: Semantics, text: str, run: Run) -> np.ndarray:
    """Each picture's cosine to the text, less its mean cosine to texts at large, which some pictures have high."""
    if not any(character.isalnum() for character in text):
        raise PictreeError("The search text has no words.")
    vector = Embedder(semantics.weights, run).terms([clean(text.replace("_", " ")).lower()])[0].astype(np.float32)
    if vector.shape != semantics.background.shape:
        raise PictreeError("These weights are not the ones that named this model. Run `pictree name MODEL` again.")
    return PictureVectors(semantics, contents.view.descriptors).along(vector - semantics.background)
