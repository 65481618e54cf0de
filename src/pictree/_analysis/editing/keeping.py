"""What a new fit of the tree has to keep of the old one: all that the user said, and the ids of nodes that recur."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pictree._analysis.editing.rearrange import Arrangement, made_certain, rearranged
from pictree._analysis.membership import membership
from pictree._records.constraints import Constraints
from pictree._records.contents import Contents, tree_of
from pictree._records.edits import edited_nodes, placed_ids
from pictree._records.shape import Shape
from pictree._records.tree import STABLE, Tree

_CORE = 5  # typical pictures of each subject in a kept node that stay in it, so that the node keeps its meaning
_SAME = 0.5  # two nodes are the same if they share more than this much of their pictures taken together


@dataclass(frozen=True)
class Kept:
    """The nodes that a new fit must have, and the constraints that say so."""

    rows: np.ndarray  # in the old tree, increasing: the root, the nodes spoken of, and others worth keeping
    spoken: np.ndarray  # (rows,) bool: made, named or edited by the user
    constraints: Constraints

    @classmethod
    def of(cls, contents: Contents, afresh: bool) -> "Kept":
        """Pictures that were moved or merged are pinned to the lowest kept node that holds them now.

        Subjects that moves drew from are kept. Whoever corrects a tree has accepted the rest of it, so unless it is
        wanted `afresh`, its stable subjects are kept too, with the nodes above them.
        """
        tree, history = tree_of(contents), contents.history
        spoken = np.isin(tree.ids, list(edited_nodes(history)))
        spoken[[row for row, name in enumerate(contents.node_names) if name and name.source == "user"]] = True
        marked, subjects = spoken.copy(), tree.subjects()
        left = [node for edit in history if edit.kind in ("move", "new") for node in edit.before.picture_nodes]
        marked[[0, *subjects[np.isin(tree.ids, left)]]] = True
        if spoken.any() and not afresh:
            marked |= tree.shape.totals(tree.is_subject & (tree.stability >= STABLE))
        rows = np.flatnonzero(marked)
        lowest = np.searchsorted(rows, tree.shape.lowest(marked))

        placement, present = tree.pictures, contents.kept()
        home = lowest[placement.node]
        merged = [picture for edit in history if edit.kind == "merge" for picture in edit.pictures]
        said = np.isin(contents.pictures.ids, [*placed_ids(history), *merged])
        group = home * len(marked) + subjects[placement.node]
        order = np.lexsort((-placement.typicality * placement.probability, said | ~present, group))
        is_core = np.empty(len(order), bool)
        is_core[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order]) < _CORE
        pinned = np.where(said | (is_core & (home > 0)), home, -1)
        parent = np.concatenate([[-1], lowest[tree.parent[rows[1:]]]])
        is_subject = tree.is_subject[rows] & (rows > 0)
        return cls(rows, spoken[rows], Constraints(parent, pinned[present], is_subject, home[present]))


def carried_over(old: Contents, fitted: Tree, kept: Kept) -> Contents:
    """`old` with the tree `fitted`, which is of the same pictures and has each kept node's number as its id."""
    tree = tree_of(old)
    ids = np.append(tree.ids[kept.rows], -1)[np.minimum(fitted.ids, len(kept.rows))]
    taken = set(tree.ids[kept.rows].tolist())
    for new_row, old_row in _recurring(fitted.shape, tree.shape, old.kept()):
        if ids[new_row] < 0 and tree.ids[old_row] not in taken:
            ids[new_row] = tree.ids[old_row]
            taken.add(int(ids[new_row]))
    fresh = np.flatnonzero(ids < 0)
    ids[fresh] = tree.next_id + np.arange(len(fresh))
    fitted = replace(fitted, ids=ids, next_id=tree.next_id + len(fresh))

    plan = _as_the_user_left_it(Arrangement.of(fitted), tree, kept)
    placed = np.isin(old.pictures.ids, placed_ids(old.history))
    at_spoken = placed & np.isin(tree.pictures.node, kept.rows[kept.spoken])  # which need not be a leaf
    plan.ends[at_spoken] = tree.ids[tree.pictures.node[at_spoken]]
    contents = made_certain(rearranged(replace(old, tree=fitted, node_names=[]), plan), placed)
    own = {int(tree.ids[row]): name for row, name in enumerate(old.node_names) if name and name.source == "user"}
    # What an earlier edit remembers of a node's arrays belongs to the old fit.
    history = [
        replace(edit, before=replace(edit.before, nodes=[replace(node, values={}) for node in edit.before.nodes]))
        for edit in old.history
    ]
    return replace(contents, node_names=[own.get(node) for node in tree_of(contents).ids.tolist()], history=history)


def _as_the_user_left_it(plan: Arrangement, tree: Tree, kept: Kept) -> Arrangement:
    """A kept node stays even if it is empty, and a leaf that the user spoke of stays a leaf."""
    ids, children = tree.ids[kept.rows].tolist(), tree.shape.children()
    for node, parent in zip(ids[1:], kept.constraints.parent[1:].tolist(), strict=True):
        plan.parents.setdefault(node, ids[parent])
    for node, row, spoken in zip(ids[1:], kept.rows[1:].tolist(), kept.spoken[1:], strict=True):
        if spoken and not children[row]:
            for below in [other for other in plan.parents if other != node and plan.is_below(other, node)]:
                plan.dissolve(below, node)
    return plan


def _recurring(new: Shape, old: Shape, counted: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of a new and an old node that hold much the same of the `counted` pictures, the most alike first."""
    alike = overlaps(Shape(new.parent, new.leaf[counted]), Shape(old.parent, old.leaf[counted]))
    order = np.lexsort((alike.col, alike.row, -alike.data))[: np.count_nonzero(alike.data > _SAME)]
    return list(zip(alike.row[order].tolist(), alike.col[order].tolist(), strict=True))


def overlaps(one: Shape, other: Shape) -> sparse.coo_array:
    """The Jaccard index of each node of `one` with each node of `other`, which is a tree of the same pictures."""
    shared = (membership(one) @ membership(other).T).astype(np.float64).tocoo()
    shared.data /= one.sizes()[shared.row] + other.sizes()[shared.col] - shared.data
    return shared
