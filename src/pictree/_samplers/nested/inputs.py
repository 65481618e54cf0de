"""Checks of the arrays and words that `NestedDictionaryLearning` takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from pictree._core.errors import PictreeError
from pictree._core.text import fold

Words = Sequence[Sequence[str] | None] | None


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(values, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise PictreeError(f"{what} must be numbers: {error}") from None
    if array.ndim != 2 or not array.size:
        raise PictreeError(f"{what} must be a 2-D array that is not empty, not one of shape {array.shape}.")
    if not np.isfinite(array).all():
        raise PictreeError(f"{what} hold NaN or infinite values.")
    return array


def check_images(patches: Sequence[Any], features: int | None = None) -> list[np.ndarray]:
    """One float32 array an image, with as many `features` as a fit had, if that is given."""
    if getattr(patches, "ndim", None) == 2:
        raise PictreeError("Each image must be a 2-D array of patches. For one vector an image, use SubjectTree.")
    arrays = [_numbers(own, f"The patches of image {image}") for image, own in enumerate(patches)]
    if not arrays:
        raise PictreeError("There are no images.")
    for image, own in enumerate(arrays):
        if own.shape[1] != arrays[0].shape[1]:
            raise PictreeError(f"Image {image} has {own.shape[1]} features, but image 0 has {arrays[0].shape[1]}.")
    if features not in (None, arrays[0].shape[1]):
        raise PictreeError(f"The tree was fitted on {features} features a patch, but these have {arrays[0].shape[1]}.")
    return arrays


def check_descriptors(descriptors: Any, images: int) -> np.ndarray | None:
    rows = None if descriptors is None else _numbers(descriptors, "The descriptors")
    if rows is not None and len(rows) != images:
        raise PictreeError(f"There are descriptors for {len(rows)} images but patches for {images}.")
    return rows


def check_words(words: Words, images: int) -> list[list[str]]:
    """Each image's words, in the form in which they are compared."""
    if words is None:
        return [[] for _ in range(images)]
    if len(words) != images:
        raise PictreeError(f"There are {len(words)} lists of words for {images} images.")
    if any(isinstance(own, str) for own in words):
        raise PictreeError("Each image's words must be a list of strings, not one string.")
    return [[] if own is None else [fold(str(word)) for word in own] for own in words]


def refuse_words_as_y(y: Any) -> None:
    """`y` is ignored, so words that were passed in its place would be lost without a sign."""
    lists = [own for own in y if isinstance(own, list | tuple | set)] if isinstance(y, Iterable) else []
    if any(isinstance(word, str) for own in lists for word in own):
        raise PictreeError("The second argument is y, which is ignored. Pass the images' words as words=.")


def count_words(words: list[list[str]], vocabulary: Sequence[str]) -> sparse.csr_array:
    """(images, vocabulary): how often each image has each word. Other words are left out."""
    if not vocabulary:
        return sparse.csr_array((len(words), 0))
    return sparse.csr_array(CountVectorizer(analyzer=list, vocabulary=vocabulary).transform(words))
