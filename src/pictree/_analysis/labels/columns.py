"""Every picture's label and its probability, from all that the user has said."""

from dataclasses import replace

import numpy as np

from pictree._analysis.audit.stated import classes_of
from pictree._analysis.labels.from_names import memberships
from pictree._analysis.labels.given import given_labels, named_classes
from pictree._analysis.labels.graph import Graph
from pictree._analysis.labels.spread import spread
from pictree._analysis.words.score import along, probability, standard_scores
from pictree._analysis.words.seeing import semantics_of
from pictree._core.errors import PictreeError
from pictree._core.text import fold
from pictree._records.columns import Column
from pictree._records.contents import Contents
from pictree._records.semantics import Semantics

LABEL_COLUMNS = ("label", "label_probability")
_STRANGE = 0.15  # a familiarity; while half of all pictures have less, the labelling has only begun


def known_classes(contents: Contents) -> list[str]:
    """Those of the labels that were given, of `--names`, and of the folders or words that stand for classes."""
    texts = [*classes_of(contents).texts, *named_classes(contents).values()]
    return sorted({fold(text): text for text in texts}.values(), key=fold)


def label_columns(contents: Contents, graph: Graph, newcomers: Semantics | None = None) -> dict[str, Column]:
    """`LABEL_COLUMNS` for the pictures of `graph`, or nothing if no label was given and no class named.

    The pictures are the model's and any newcomers. Named classes need the naming network's view of those too.
    """
    named = named_classes(contents) if contents.semantics else {}
    said = given_labels(contents).take(np.where(contents.kept(), np.arange(graph.members), -1)).cells()
    everything = Column.of_texts([*said, *[None] * graph.newcomers, *named.values()])  # type: ignore[list-item]
    if not everything.texts:
        return {}
    given, class_of_name = np.split(everything.values, [len(graph.vectors)])
    prior = None
    if named:
        seen = [semantics_of(contents), *([newcomers] if newcomers else [])]
        by_name = _by_name(graph, seen, np.array([contents.class_vectors[name] for name in named]))
        prior = np.zeros((len(given), len(everything.texts)), np.float32)
        np.add.at(prior.T, class_of_name, by_name.T)
    classes, chances, familiarity = spread(graph, given, prior)
    if len(everything.texts) == 1 or (not named and np.median(familiarity[: graph.members]) < _STRANGE):
        classes = np.where(chances < 0.5, -1, classes)
    return {"label": replace(everything, values=classes), "label_probability": Column.of_numbers(chances.round(4))}


def _by_name(graph: Graph, seen: list[Semantics], vectors: np.ndarray) -> np.ndarray:
    """How rare a word is bears on whether it fits, but not on the choice among the user's own classes."""
    if vectors.shape[1] != seen[0].vectors.shape[1]:
        raise PictreeError('The classes are of another network. Take them back: pictree label MODEL --names ""')
    scores = np.concatenate([along(part, vectors) for part in seen])
    return memberships(graph, scores, probability(np.concatenate([standard_scores(part, vectors) for part in seen])))
