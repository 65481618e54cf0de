"""Add pictures to a fitted tree. Those that are like each other and unlike the rest open new branches."""

from dataclasses import fields, replace

import numpy as np

from pictree._core.patches import Patches, SomePatches
from pictree._core.run import Run
from pictree._core.space import spread_rows
from pictree._records.blobs import Blobs
from pictree._records.copies import Copies
from pictree._records.node_atoms import NodeAtoms
from pictree._records.shape import Shape
from pictree._records.tree import Placement, Tree
from pictree._subjects import place
from pictree._subjects.infer import Inferred, infer
from pictree._subjects.metric import (
    NEIGHBOURS,
    centres_of,
    learn_metric,
    measure,
    neighbour_graph,
    neighbours_of,
    smooth,
)
from pictree._subjects.node_atoms import coded_node_atoms
from pictree._subjects.observed import count_words, neighbours_wanted, observe
from pictree._subjects.settings import DETAILS, MOST_CHILDREN, USUAL_DEPTH, SubjectSettings
from pictree._subjects.stability import stability_of

# A novel picture's squared distance from the fitted ones is this many times theirs from each other,
_STRANGER = 1.15
_CLOSER = 1.25  # and this many times its own from other new ones


def grow(
    tree: Tree,
    fitted_descriptors: np.ndarray,
    patches: Patches,
    descriptors: np.ndarray,
    words: list[list[str]] | None,
    seed: int,
    run: Run,
) -> Tree:
    """The tree with more pictures. Its nodes keep their ids, and its pictures their places."""
    known, fitted = tree.geometry, len(fitted_descriptors)
    copies = Copies.of(descriptors, np.diff(patches.offsets))
    distinct, group = copies.distinct, copies.group
    seen = place.measure_new(known, fitted_descriptors, descriptors[distinct], run)
    placed = place.assign(tree, seen)
    among = neighbours_of(seen.vectors, NEIGHBOURS, run.jobs)
    neighbours, squares = _nearest_of_both(seen, fitted + distinct[among[0]], among[1])
    spacing = np.concatenate([known.spacing, place.spacing_of(squares)[group]])

    settings = _branch_settings(tree)
    parent, node, fresh = tree.parent, placed.node, seen.copy_of < 0
    is_subject, stability = tree.is_subject, tree.stability
    novel, vectors = _novel(
        tree, fitted_descriptors, descriptors[distinct], seen, DETAILS[settings.detail].min_leaf, run
    )
    if len(novel):
        counts = count_words(words, group)
        counts = counts if counts is None else counts[novel]
        their_own = neighbours_of(vectors, neighbours_wanted(counts), run.jobs)
        observed = observe(descriptors[distinct[novel]], vectors, their_own, counts, run.jobs)
        branches = infer(observed, settings, seed, replace(run, checkpoints=None))
        parent, node[novel], origin = _graft(tree, branches, seen.neighbours[novel], settings.max_depth)
        is_subject = _as_cut(Shape(parent, node), np.append(is_subject, branches.is_subject[origin]), len(tree.parent))
        own = stability_of(branches.shape, observed.by_looks(observed.points), observed.graph, seed, 1)
        stability = np.append(stability, own[origin])
    old_nodes = len(tree.parent)
    centres = np.concatenate([known.node_centres, centres_of(seen.vectors, node, len(parent))[old_nodes:]])
    placed.typicality[fresh] = place.typicality(seen.vectors, centres[node], known.spacing)[fresh]
    placed.outlier[fresh] = place.is_outlier(place.spacing_of(squares), neighbours, spacing)[fresh]

    dictionary = _with_new_nodes(tree, SomePatches.of(patches, distinct), Shape(parent, node), copies, run)

    known = replace(
        known,
        vectors=np.concatenate([known.vectors, seen.vectors.astype(np.float16)[group]]),
        distinct=np.concatenate([known.distinct, fitted + distinct[fresh]]),
        spacing=spacing,
        node_centres=centres,
    )
    columns = [(getattr(tree.pictures, field.name), getattr(placed, field.name)) for field in fields(Placement)]
    tree = replace(
        tree,
        parent=parent.astype(np.int32),
        pictures=Placement(*(np.concatenate([old, new[group]]) for old, new in columns)),
        neighbours=np.concatenate([tree.neighbours, place.shown_neighbours(neighbours)[group]]),
        dictionary=dictionary,
        geometry=known,
        sampling=replace(tree.sampling, draws=tree.sampling.draws and tree.sampling.draws.with_later(len(group))),
        is_subject=is_subject,
        stability=stability,
    )
    if len(novel):  # whose nodes were not there when they were first placed
        rows = fitted + np.flatnonzero(np.isin(group, novel))
        pictures, vectors = tree.pictures, known.vectors[rows].astype(np.float32)
        chances = place.left_out_probabilities(tree, vectors, neighbours[group[rows - fitted]], pictures.node[rows])
        pictures.probability[rows], pictures.subject_probability[rows] = chances
    return tree


def _with_new_nodes(tree: Tree, patches: Patches, added: Shape, copies: Copies, run: Run) -> NodeAtoms:
    """The tree's dictionary with the atoms of the nodes that the `added` pictures have opened, if they have."""
    known, nodes = tree.dictionary, len(tree.parent)
    if known.levels is not None:  # which only a fit samples
        known = replace(known, levels=known.levels.join(Blobs.of([b""] * len(copies.group))))
    if len(added.parent) == nodes:
        return known
    new = coded_node_atoms(known.atoms, float(tree.sampling.settings["noise"] or 0), patches, added, run.jobs)
    examples = copies.renumber_examples(new.examples[nodes:], len(tree.pictures.node))
    return replace(
        known,
        usage=np.concatenate([known.usage, new.usage[nodes:]]),
        marking=np.concatenate([known.marking, new.marking[nodes:]]),
        examples=np.concatenate([known.examples, examples]),
    )


def _nearest_of_both(seen: place.Measured, indices: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    indices, squares = np.hstack([seen.neighbours, indices]), np.hstack([seen.squares, squares])
    order = np.argsort(squares, axis=1, kind="stable")[:, :NEIGHBOURS]
    return np.take_along_axis(indices, order, axis=1), np.take_along_axis(squares, order, axis=1)


def _branch_settings(tree: Tree) -> SubjectSettings:
    """New branches are found as the default tree is, whatever the preset, at the tree's detail and depth."""
    settings = tree.sampling.settings
    return SubjectSettings(int(settings["max_depth"] or USUAL_DEPTH), str(settings["detail"]))


def _novel(
    tree: Tree, fitted: np.ndarray, new: np.ndarray, seen: place.Measured, fewest: int, run: Run
) -> tuple[np.ndarray, np.ndarray]:
    """The `new` descriptors that are far from the `fitted` ones, by the fitted ones' standard and by each other's.

    The fitted measure of distance is blind to what only the new pictures show, so one is learned from both. The novel
    pictures' vectors in it are returned too. In a large tree it is applied only to a sample of the fitted pictures,
    and to those within two steps of a new one.
    """
    fresh, distinct = seen.copy_of < 0, tree.geometry.distinct
    if np.count_nonzero(fresh) < fewest:
        return np.zeros(0, np.int64), new[:0]
    sample = distinct[spread_rows(len(distinct), 4000)]
    space = learn_metric(np.concatenate([fitted[sample], new[spread_rows(len(new), 2000)]]), run.jobs)
    near = np.unique(np.concatenate([sample, seen.neighbours, tree.neighbours[np.unique(seen.neighbours)]], axis=None))
    old, new = measure(space, fitted[near[near >= 0]]), measure(space, new)
    nearest, squares = neighbours_of(old, NEIGHBOURS, run.jobs, new)
    hosts, which = np.unique(nearest, return_inverse=True)
    usual = place.spacing_of(neighbours_of(old, NEIGHBOURS, run.jobs, old[hosts])[1][:, 1:])  # less themselves
    among = neighbours_of(new, NEIGHBOURS, run.jobs)
    standards = usual[which.reshape(nearest.shape)].mean(axis=1), place.spacing_of(among[1][:, : fewest - 1])
    clues = np.log((place.spacing_of(squares)[:, None] + 1e-9) / (np.column_stack(standards) + 1e-9))
    by_old, by_new = np.exp((clues + smooth(np.clip(clues, -1.5, 1.5), neighbour_graph(*among), 3)) / 2).T
    novel = np.flatnonzero((by_old > _STRANGER) & (by_new > _CLOSER) & fresh)
    novel = novel if len(novel) >= fewest else novel[:0]
    return novel, new[novel]


def _graft(
    tree: Tree, branches: Inferred, neighbours: np.ndarray, max_depth: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hang each top branch above the subjects, under the lowest node with room and most of its fitted neighbours.

    Returns the parents of all nodes, the node of each novel picture, and each new node's row in `branches`.
    """
    old = tree.shape
    old_depths, widths = old.depths(), np.bincount(tree.parent[1:], minlength=len(tree.parent))
    may_host = ((widths > 0) & (old.lowest(tree.is_subject) < 0) & (old_depths < max_depth)) | (old_depths == 0)
    paths = branches.shape.paths()[branches.shape.leaf]
    top = 0 if branches.is_subject[0] else 1
    parent, node = tree.parent.tolist(), np.zeros(len(paths), np.int64)
    rows: dict[int, int] = {}
    for branch in np.unique(paths[:, top]):
        inside = np.flatnonzero(paths[:, top] == branch)
        ends = tree.pictures.node[neighbours[inside].ravel()]
        share = old.totals(np.bincount(ends, minlength=len(widths))) / len(ends)
        has_room, home = may_host & (widths < MOST_CHILDREN), share > 0.75
        host = int(np.lexsort((share, home * old_depths, home, has_room))[-1])
        host = host if has_room[host] else 0
        widths[host] += 1
        for picture in inside:
            node[picture] = host
            for step in paths[picture, top : top + max_depth - old_depths[host]]:
                if step >= 0:
                    if step not in rows:
                        rows[step] = len(parent)
                        parent.append(int(node[picture]))
                    node[picture] = rows[step]
    return np.array(parent), node, np.array(list(rows))


def _as_cut(shape: Shape, is_subject: np.ndarray, old_nodes: int) -> np.ndarray:
    """A root that was the one subject hands that on to its children, as do subjects that lay too deep to be grafted."""
    if is_subject[0]:
        is_subject[:old_nodes] = shape.parent[:old_nodes] == 0
    is_leaf = np.bincount(shape.parent[1:], minlength=len(is_subject)) == 0
    is_subject[old_nodes:] |= (is_leaf & (shape.lowest(is_subject) < 0))[old_nodes:]
    return is_subject
