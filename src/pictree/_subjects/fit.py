"""The default tree of a collection of pictures."""

from dataclasses import replace
from typing import Any

import numpy as np

from pictree._core.patches import Patches, SomePatches
from pictree._core.run import Run
from pictree._core.threads import helper
from pictree._records.constraints import Constraints
from pictree._records.copies import Copies
from pictree._records.sampling import Sampling
from pictree._records.tree import Tree
from pictree._subjects.focus import focused_neighbours
from pictree._subjects.infer import infer
from pictree._subjects.node_atoms import coded_node_atoms, learn_atoms
from pictree._subjects.observed import observe
from pictree._subjects.settings import SubjectSettings
from pictree._subjects.stability import stability_of
from pictree._subjects.survey import Survey


def fit_subjects(
    patches: Patches,
    descriptors: np.ndarray,
    words: list[list[str]] | None,
    settings: SubjectSettings,
    seed: int,
    run: Run,
    constraints: Constraints | None = None,
) -> Tree:
    """Pictures with one descriptor and as many patches are taken to be copies, and are fitted once.

    With `constraints`, the node that a kept node has become has that kept node's row as its id, and all other nodes
    have higher ids.
    """
    copies = Copies.of(descriptors, np.diff(patches.offsets))
    if constraints:
        copies, constraints = _on_distinct(copies, constraints)
    patches = SomePatches.of(patches, copies.distinct)

    with helper(run.jobs) as start:
        learned = start(lambda: learn_atoms(patches, seed, run.jobs))
        survey = Survey.of(descriptors, words, copies, run)
        atoms, noise = learned()
        neighbours = focused_neighbours(survey, patches, atoms, run.jobs)
        observed = observe(survey.descriptors, survey.vectors, neighbours, survey.words, run.jobs)

        found = infer(observed, settings, seed, run, constraints)

        coded = start(lambda: coded_node_atoms(atoms, noise, patches, found.shape, run.jobs))
        with run.progress.task("Judging the nodes", 1) as advance:
            stability = stability_of(found.shape, observed.by_looks(observed.points), observed.graph, seed, run.jobs)
            advance(1)
        stored: dict[str, Any] = {"preset": "default", "max_depth": settings.max_depth, "detail": settings.detail}
        sampling = Sampling({**stored, "n_sweeps": settings.sweeps, "seed": seed, "noise": noise}, found.trace, 0)
        tree = survey.tree(found.shape, found.is_subject, stability, sampling, run.jobs)
        dictionary = coded()

    ids = _ids(found.kept, len(tree.parent))
    dictionary = replace(dictionary, examples=copies.renumber_examples(dictionary.examples))
    return replace(tree, dictionary=dictionary, ids=ids, next_id=int(ids.max()) + 1)


def _on_distinct(copies: Copies, constraints: Constraints) -> tuple[Copies, Constraints]:
    """A free copy follows a pinned one, and copies that are pinned apart are fitted apart."""
    followed = np.full(len(copies.distinct), -1)
    np.maximum.at(followed, copies.group, constraints.pinned)
    pinned = np.where(constraints.pinned >= 0, constraints.pinned, followed[copies.group])
    copies = Copies.among(copies.group, pinned + 1)
    return copies, replace(constraints, pinned=pinned).take(copies.distinct)


def _ids(kept: np.ndarray, nodes: int) -> np.ndarray:
    ids = np.full(nodes, -1)
    ids[kept[kept >= 0]] = np.flatnonzero(kept >= 0)
    ids[ids < 0] = len(kept) + np.arange(np.count_nonzero(ids < 0))
    return ids
