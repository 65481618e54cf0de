"""How each attribute lies across the tree: the subjects that it turns up under, or the node that it only repeats."""

from dataclasses import dataclass

import numpy as np

from pictree._analysis.membership import membership
from pictree._records.contents import Contents, attributes_of

_FEWEST_PICTURES = 2  # of a subject that have an attribute, for it to turn up there
_LEAST_SHARE = 0.1  # and their least share of the subject's pictures
_REPEATS = 0.6  # the F1 between an attribute's pictures and a node's, from which it says what the node says


@dataclass(frozen=True)
class Crossing:
    attribute: int
    subjects: list[int]  # rows of nodes, the one with most of the attribute's pictures first
    repeats: int | None  # the row of a subject, or of a node inside one


def crossings(contents: Contents) -> list[Crossing]:
    """One for each attribute, in the order in which they are shown.

    Those that cross most subjects come first, then those that repeat a node, and last those whose name is in doubt.
    """
    names = contents.attribute_names
    doubtful = {k for k, name in enumerate(names) if name is None or name.guess}
    if not any(name and name.source != "user" for name in names):  # nothing has named them, so none is in doubt
        doubtful = set()
    return sorted(
        _crossings(contents), key=lambda one: (one.attribute in doubtful, one.repeats is not None, -len(one.subjects))
    )


def _crossings(contents: Contents) -> list[Crossing]:
    strengths, tree = attributes_of(contents).strengths, contents.tree
    if tree is None:
        return [Crossing(k, [], None) for k in range(strengths.shape[1])]
    present, members = strengths > 0, membership(tree.shape)
    below, sizes = members @ present, members.sum(axis=1)[:, None]
    subjects = np.flatnonzero(tree.is_subject[1:]) + 1
    is_there = below >= np.maximum(_FEWEST_PICTURES, _LEAST_SHARE * sizes)
    match = 2 * below / np.maximum(sizes + present.sum(axis=0), 1) * tree.is_subject[tree.subjects(), None]
    match[0] = 0
    return [
        Crossing(
            k, under[is_there[under, k]].tolist(), int(match[:, k].argmax()) if match[:, k].max() >= _REPEATS else None
        )
        for k, under in enumerate(subjects[np.argsort(-below[subjects].T, kind="stable")])
    ]
