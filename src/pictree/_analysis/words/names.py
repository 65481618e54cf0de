"""Names for a model's nodes and attributes, from what the model holds. No network runs."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from pictree._analysis.membership import membership
from pictree._analysis.words.by_terms import name_by_terms
from pictree._analysis.words.by_words import name_by_words
from pictree._analysis.words.for_attributes import name_attributes
from pictree._analysis.words.seeing import semantics_of
from pictree._core.threads import serial_blas
from pictree._records.contents import Contents
from pictree._records.names import Name
from pictree._records.shape import Shape

ROOT_NAME = "all pictures"
_OWN_WORD = 0.5  # the score from which a word names an attribute. Most name the subject that stands beside it.


def with_names(contents: Contents) -> Contents:
    """`contents` with one entry for each node and each attribute. The user's own come first, and then their words."""
    if contents.semantics is not None:
        contents = replace(contents, semantics=semantics_of(contents))
    shown = contents.visible()
    by_words = any(shown.pictures.words) and not (shown.semantics and shown.semantics.over_words)
    with serial_blas():
        return replace(contents, node_names=_of_nodes(shown, by_words), attribute_names=_of_attributes(shown, by_words))


def _of_nodes(contents: Contents, by_words: bool) -> list[Name | None]:
    if contents.tree is None:
        return []
    shape, semantics = contents.tree.shape, contents.semantics
    names, spare = dict[int, Name](), dict[int, Name]()
    if by_words:
        names, spare = name_by_words(contents, shape, membership(shape))
    if by_words or semantics:
        spare[0] = Name(ROOT_NAME, "machine" if semantics else "words")
    names |= _own(contents.node_names)
    if semantics:
        spare |= name_by_terms(semantics, contents.tree, names)
    return [names.get(node) or spare.get(node) for node in range(len(shape.parent))]


def _of_attributes(contents: Contents, by_words: bool) -> list[Name | None]:
    if contents.attributes is None:
        return []
    strengths, names = contents.attributes.strengths, dict[int, Name]()
    if by_words:  # as the children of a root that holds every picture
        shape = Shape(np.array([-1] + [0] * strengths.shape[1]), np.zeros(0, np.int64))
        groups = csr_array(np.vstack([np.ones(len(strengths), bool), strengths.T > 0]), dtype=np.float32)
        worded = name_by_words(contents, shape, groups)[0]
        names = {group - 1: name for group, name in worded.items() if name.candidates[0].score >= _OWN_WORD}
    names |= _own(contents.attribute_names)
    if contents.semantics and strengths.shape[1]:
        names |= name_attributes(contents.semantics, strengths, names)
    return [names.get(attribute) for attribute in range(strengths.shape[1])]


def _own(names: list[Name | None]) -> dict[int, Name]:
    return {number: name for number, name in enumerate(names) if name and name.source == "user"}
