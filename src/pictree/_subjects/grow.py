"""Add pictures to a fitted tree. Those that are like each other and unlike the rest open new branches."""

from dataclasses import fields, replace

import numpy as np
from scipy import sparse

from pictree._core.patches import Patches, SomePatches
from pictree._core.run import Run
from pictree._core.space import spread_rows
from pictree._core.threads import blocks
from pictree._records.copies import Copies
from pictree._records.shape import Shape
from pictree._records.tree import Placement, Tree
from pictree._samplers.dictionary.encode import encode
from pictree._samplers.driver import drive
from pictree._subjects import place
from pictree._subjects.chain import MOST_CHILDREN, Summary, TreeChain
from pictree._subjects.metric import centres_of, learn_metric, measure, neighbour_graph, neighbours_of, smooth
from pictree._subjects.node_atoms import node_atoms_of
from pictree._subjects.observed import SHOWN_NEIGHBOURS, count_words, neighbours_wanted, observe, shown_neighbours
from pictree._subjects.regions import extend_regions
from pictree._subjects.settings import DETAILS, USUAL_DEPTH, TreeSettings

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
    assert tree.is_subject is not None and tree.stability is not None
    known, fitted = tree.geometry, len(fitted_descriptors)
    copies = Copies.of(descriptors, np.diff(patches.offsets))
    distinct, group = copies.distinct, copies.group
    seen = place.measure_new(known, fitted_descriptors, descriptors[distinct], run)
    placed = place.assign(tree, seen)
    among = neighbours_of(seen.vectors, SHOWN_NEIGHBOURS, run.jobs)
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
        branches = _branches(
            descriptors[distinct[novel]], vectors, counts if counts is None else counts[novel], settings, seed, run
        )
        parent, node[novel], origin = _graft(tree, branches, seen.neighbours[novel], settings.max_depth or USUAL_DEPTH)
        is_subject = _as_cut(Shape(parent, node), np.append(is_subject, branches.is_subject[origin]), len(tree.parent))
        stability = np.append(stability, branches.stability[origin])
    old_nodes = len(tree.parent)
    centres = np.concatenate([known.node_centres, centres_of(seen.vectors, node, len(parent))[old_nodes:]])
    placed.typicality[fresh] = place.typicality(seen.vectors, centres[node], known.spacing)[fresh]
    placed.outlier[fresh] = place.is_outlier(place.spacing_of(squares), neighbours, spacing)[fresh]

    own = SomePatches.of(patches, distinct)
    noise = float(tree.sampling.settings["noise"] or 0.0)
    parts = [
        encode(tree.dictionary.atoms, own.read(b.start, b.stop), noise=noise, jobs=run.jobs)
        for b in blocks(len(distinct), 512)
    ]
    # Atoms and regions need only the nodes on the new pictures' paths, of which the new nodes are the last.
    grown = Shape(parent, np.concatenate([tree.pictures.node, node[group]]))
    passed = np.isin(np.arange(len(parent)), grown.paths()[node])
    grown, opened = cut_to(grown, passed), np.count_nonzero(passed[:old_nodes])
    paths = grown.paths()[grown.leaf[fitted + distinct]]
    usage, node_atoms, examples = node_atoms_of(sparse.vstack(parts, format="csr"), own.offsets, paths, grown.parent)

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
        neighbours=np.concatenate([tree.neighbours, shown_neighbours(neighbours)[group]]),
        dictionary=replace(
            tree.dictionary,
            usage=np.concatenate([tree.dictionary.usage, usage[opened:]]),
            marking=np.concatenate([tree.dictionary.marking, node_atoms[opened:]]),
            examples=np.concatenate([tree.dictionary.examples, copies.renumber_examples(examples[opened:], fitted)]),
        ),
        regions=extend_regions(tree.regions, patches, grown, seed, run.jobs),
        geometry=known,
        sampling=replace(tree.sampling, draws=tree.sampling.draws and tree.sampling.draws.with_later(len(group))),
        is_subject=is_subject,
        stability=stability,
    )
    if len(novel):  # whose nodes were not there when they were first placed
        rows = fitted + np.flatnonzero(np.isin(group, novel))
        pictures, vectors = tree.pictures, known.vectors[rows].astype(np.float32)
        assert pictures.subject_probability is not None
        chances = place.left_out_probabilities(tree, vectors, neighbours[group[rows - fitted]], pictures.node[rows])
        pictures.probability[rows], pictures.subject_probability[rows] = chances
    return tree


def cut_to(shape: Shape, kept: np.ndarray) -> Shape:
    """The tree of the nodes `kept`, which include all above them. Other nodes' pictures end at the lowest of these."""
    rows = np.append(np.cumsum(kept) - 1, -1)
    return Shape(rows[shape.parent[kept]], rows[shape.lowest(kept)][shape.leaf])


def _nearest_of_both(seen: place.Measured, indices: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    indices, squares = np.hstack([seen.neighbours, indices]), np.hstack([seen.squares, squares])
    order = np.argsort(squares, axis=1, kind="stable")[:, :SHOWN_NEIGHBOURS]
    return np.take_along_axis(indices, order, axis=1), np.take_along_axis(squares, order, axis=1)


def _branch_settings(tree: Tree) -> TreeSettings:
    """New branches are found by the default sampler whatever the preset, at the tree's detail and depth."""
    return TreeSettings.of(max_depth=tree.sampling.settings["max_depth"], detail=tree.sampling.settings["detail"])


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
    nearest, squares = neighbours_of(old, SHOWN_NEIGHBOURS, run.jobs, new)
    hosts, which = np.unique(nearest, return_inverse=True)
    usual = place.spacing_of(neighbours_of(old, SHOWN_NEIGHBOURS, run.jobs, old[hosts])[1][:, 1:])  # less themselves
    among = neighbours_of(new, SHOWN_NEIGHBOURS, run.jobs)
    standards = usual[which.reshape(nearest.shape)].mean(axis=1), place.spacing_of(among[1][:, : fewest - 1])
    clues = np.log((place.spacing_of(squares)[:, None] + 1e-9) / (np.column_stack(standards) + 1e-9))
    by_old, by_new = np.exp((clues + smooth(np.clip(clues, -1.5, 1.5), neighbour_graph(*among), 3)) / 2).T
    novel = np.flatnonzero((by_old > _STRANGER) & (by_new > _CLOSER) & fresh)
    novel = novel if len(novel) >= fewest else novel[:0]
    return novel, new[novel]


def _branches(
    descriptors: np.ndarray,
    vectors: np.ndarray,
    words: sparse.csr_array | None,
    settings: TreeSettings,
    seed: int,
    run: Run,
) -> Summary:
    """A tree of the novel pictures alone."""
    neighbours = neighbours_of(vectors, neighbours_wanted(settings, words is not None), run.jobs)
    chain = TreeChain(
        observe(descriptors, vectors, neighbours, np.zeros(len(vectors)), words, settings), None, settings, seed
    )
    drive(chain, chain.sweeps, replace(run, checkpoints=None), "branches", "Opening new branches")
    return chain.summary(run.jobs)


def _graft(
    tree: Tree, branches: Summary, neighbours: np.ndarray, max_depth: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hang each top branch above the subjects, under the lowest node with room and most of its fitted neighbours.

    Returns the parents of all nodes, the node of each novel picture, and each new node's row in `branches`.
    """
    old = tree.shape
    old_depths, widths = old.depths(), np.bincount(tree.parent[1:], minlength=len(tree.parent))
    assert tree.is_subject is not None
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
