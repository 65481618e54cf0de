"""Fit a tree to patches, descriptors and words, with either preset."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.patches import Patches, SomePatches
from pictree._core.run import Run
from pictree._core.threads import by_rows, helper
from pictree._records.axes import PICTURES, take
from pictree._records.blobs import Blobs
from pictree._records.constraints import Constraints
from pictree._records.copies import Copies
from pictree._records.draws import Draws
from pictree._records.node_atoms import NodeAtoms
from pictree._records.sampling import Sampling
from pictree._records.tree import Geometry, Placement, Tree
from pictree._samplers.nested.fit import Problem, PublishedFit, fit_published
from pictree._subjects import place
from pictree._subjects.chain import Summary
from pictree._subjects.channels import are_means
from pictree._subjects.default import Distinct, Inferred, graph_start, infer_default
from pictree._subjects.metric import centres_of, learn_metric, measure, neighbours_of
from pictree._subjects.node_atoms import node_atoms_of
from pictree._subjects.observed import (
    SHOWN_NEIGHBOURS,
    count_words,
    graph_of,
    neighbours_wanted,
    shown_neighbours,
)
from pictree._subjects.regions import infer_regions, learn_looks
from pictree._subjects.settings import DETAILS, TreeSettings
from pictree._subjects.stability import stability_of
from pictree._subjects.subjects import choose_subjects


def fit_tree(
    patches: Patches,
    descriptors: np.ndarray,
    words: list[list[str]] | None,
    settings: TreeSettings,
    seed: int,
    run: Run,
    copies: Copies | None = None,
    raw_patches: Patches | None = None,
    infer_published: Callable[[Problem, TreeSettings, int, Run], PublishedFit] = fit_published,
    constraints: Constraints | None = None,
) -> Tree:
    """Unless `copies` says otherwise, pictures with one descriptor and as many patches are taken to be copies.

    `raw_patches` are what `patches` were projected from, if they were. With `constraints`, the node that a kept node
    has become has that kept node's row as its id, and all other nodes have higher ids.
    """
    if not np.isfinite(descriptors).all():
        raise PictreeError("The features hold NaN or infinite values.")
    copies = copies or Copies.of(descriptors, np.diff(patches.offsets))
    if constraints:
        if settings.preset == "published":
            raise PictreeError("The published preset cannot take corrections into account.")
        copies, constraints = _on_distinct(copies, constraints)
    distinct, group = copies.distinct, copies.group
    own_patches = SomePatches.of(patches, distinct)
    with run.progress.task("Finding neighbours", 2) as advance, helper(run.jobs) as start:
        learned_looks = start(lambda: learn_looks(own_patches, seed, run.jobs))
        own = descriptors if len(distinct) == len(descriptors) else descriptors[distinct]
        space = learn_metric(own, run.jobs)
        advance(1)
        vectors, counts = measure(space, own), count_words(words, group)
        indices, squares = neighbours_of(vectors, neighbours_wanted(settings, counts is not None), run.jobs)
        looks = learned_looks()
        advance(1)

    found: Inferred | PublishedFit
    if settings.preset == "published":
        first = graph_start(vectors, settings, seed) if settings.start == "graph" else None
        found = infer_published(Problem(own_patches, own, indices, counts, first), settings, seed, run)
        is_subject = choose_subjects(
            found.shape, vectors, graph_of(indices, squares), DETAILS[settings.detail].resolution
        )
        summary = Summary(found.shape, is_subject, stability_of(found.shape, vectors, seed, run.jobs))
        coded = np.arange(len(own))
    else:
        means = are_means(raw_patches or patches, descriptors)
        given = Distinct(own_patches, own, means, vectors, (indices, squares), counts, looks, constraints)
        found = infer_default(given, settings, seed, run)
        summary, coded = found.summary, found.coded
    parent, node = summary.shape

    spacing, centres = place.spacing_of(squares), centres_of(vectors, node, len(parent))
    weights = place.learn_weights(vectors, indices, node, centres)
    known = Geometry(
        space.centre, space.axes, vectors.astype(np.float16)[group], distinct, spacing[group], centres, weights
    )
    offsets = SomePatches.of(own_patches, coded).offsets
    usage, node_atoms, examples = node_atoms_of(found.codes, offsets, summary.shape.paths()[node[coded]], parent)
    examples[..., 0] = np.where(examples[..., 0] < 0, -1, coded[examples[..., 0]])
    regions = infer_regions(own_patches, summary.shape, seed, run.jobs, looks)
    if isinstance(found, PublishedFit):  # which has sampled both
        levels = Blobs(found.levels.astype(np.uint8), own_patches.offsets)
        usage, regions = found.usage, replace(regions, levels=levels, probabilities=None, evidence=None)
    sweeps = len(found.trace.get("nodes", ()))
    stored = {**asdict(settings), "n_sweeps": sweeps, "seed": seed, "noise": float(found.noise)}
    stored["published"] = str(settings.published or "")
    ids = _ids(summary)
    typicality = by_rows(
        lambda part: place.typicality(vectors[part], centres[node[part]], spacing), len(node), 2**16, 1
    )
    tree = Tree(
        parent=parent.astype(np.int32),
        pictures=Placement(
            node.astype(np.int32)[group],
            np.ones(len(group), np.float32),
            typicality[group],
            place.is_outlier(spacing, indices[:, :SHOWN_NEIGHBOURS], spacing)[group],
        ),
        neighbours=shown_neighbours(distinct[indices])[group],
        dictionary=NodeAtoms(found.atoms, usage, node_atoms, copies.renumber_examples(examples)),
        regions=take(regions, PICTURES, group, len(distinct)),
        sampling=Sampling(stored, found.trace, found.burn_in),
        geometry=known,
        is_subject=summary.is_subject,
        stability=summary.stability,
        ids=ids,
        next_id=int(ids.max()) + 1,
    )
    of_node, of_subject = place.left_out_probabilities(tree, vectors, distinct[indices], node, run.jobs)
    if isinstance(found, PublishedFit):  # whose draws say how likely each path is
        of_node, draws = found.probability, Draws.of([chain.groups for chain in found.chains], group)
        tree = replace(
            tree, sampling=Sampling(stored | found.for_tagging, found.trace, found.burn_in, found.chain_traces, draws)
        )
    pictures = replace(tree.pictures, probability=of_node[group], subject_probability=of_subject[group])
    return replace(tree, pictures=pictures)


def _on_distinct(copies: Copies, constraints: Constraints) -> tuple[Copies, Constraints]:
    """A free copy follows a pinned one, and copies that are pinned apart are fitted apart."""
    followed = np.full(len(copies.distinct), -1)
    np.maximum.at(followed, copies.group, constraints.pinned)
    pinned = np.where(constraints.pinned >= 0, constraints.pinned, followed[copies.group])
    copies = Copies.among(copies.group, pinned + 1)
    return copies, replace(constraints, pinned=pinned).take(copies.distinct)


def _ids(summary: Summary) -> np.ndarray:
    ids = np.full(len(summary.is_subject), -1)
    ids[summary.kept[summary.kept >= 0]] = np.flatnonzero(summary.kept >= 0)
    ids[ids < 0] = len(summary.kept) + np.arange(np.count_nonzero(ids < 0))
    return ids
