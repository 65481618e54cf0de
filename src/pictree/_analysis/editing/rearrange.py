"""Giving a tree another arrangement of nodes and pictures, with all that hangs on them kept in step."""

import heapq
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from pictree._records import axes
from pictree._records.contents import Contents, tree_of
from pictree._records.tree import Tree
from pictree._subjects.metric import centres_of
from pictree._subjects.place import typicality
from pictree._subjects.stability import with_stability

_NOTABLE = 0.05  # the share of its pictures that a node may gain or lose, and keep its stability


@dataclass
class Arrangement:
    """A tree by its nodes' ids, in a form that is easy to change."""

    parents: dict[int, int]  # the root, 0, has the parent -1
    ends: np.ndarray  # (pictures,): where each ends
    in_subject: set[int]  # the nodes that are subjects unless one above them is

    @classmethod
    def of(cls, tree: Tree) -> "Arrangement":
        parents = np.where(tree.parent < 0, -1, tree.ids[tree.parent])
        inside = tree.ids[tree.is_subject[tree.subjects()]]
        return cls(
            dict(zip(tree.ids.tolist(), parents.tolist(), strict=True)),
            tree.ids[tree.pictures.node],
            set(inside.tolist()),
        )

    def dissolve(self, node: int, into: int) -> None:
        """Remove `node`, and hand its children and its own pictures to `into`."""
        del self.parents[node]
        self.parents.update({child: into for child, parent in self.parents.items() if parent == node})
        self.ends[self.ends == node] = into

    def is_below(self, node: int, other: int) -> bool:
        """Whether `node` is `other` or descends from it."""
        while node not in (other, -1):
            node = self.parents[node]
        return node == other

    def order(self) -> list[int]:
        """Parents before their children, and otherwise by id."""
        children: dict[int, list[int]] = {}
        for node, parent in self.parents.items():
            children.setdefault(parent, []).append(node)
        order, ready = [], [0]
        while ready:
            order.append(heapq.heappop(ready))
            for child in children.get(order[-1], ()):
                heapq.heappush(ready, child)
        return order


def rearranged(contents: Contents, plan: Arrangement) -> Contents:
    """`contents` as `plan` has it. The arrays of its placement and its nodes are new, and may still be changed."""
    old = tree_of(contents)
    ids = np.array(plan.order())
    next_id = max(old.next_id, int(ids.max()) + 1)
    earlier, row_of = rows_by_id(old.ids, next_id)[ids], rows_by_id(ids, next_id)
    tree = axes.take(old, axes.NODES, earlier, len(old.ids))
    placement = axes.take(old.pictures, axes.PICTURES, np.arange(len(plan.ends)), len(plan.ends))
    tree = replace(
        tree,
        parent=row_of[[plan.parents[node] for node in ids.tolist()]].astype(np.int32),
        pictures=replace(placement, node=row_of[plan.ends].astype(np.int32)),
        ids=ids,
        next_id=next_id,
    )
    for made in np.flatnonzero(earlier < 0):
        tree.dictionary.usage[made], tree.dictionary.marking[made] = tree.dictionary.usage[tree.parent[made]], -1
    tree.stability[earlier < 0] = 1
    tree.is_subject[:] = cut_through(tree, np.isin(ids, list(plan.in_subject)))
    before = old.ids[old.pictures.node]
    moved = before != plan.ends
    _centre_again(tree, np.isin(plan.ends, np.union1d(before[moved], plan.ends[moved])), moved)
    names = contents.node_names and [contents.node_names[row] if row >= 0 else None for row in earlier.tolist()]
    return replace(contents, tree=tree, node_names=names)


def without_empty_nodes(contents: Contents, spared: Collection[int]) -> Contents:
    """Remove the nodes that have no pictures but dropped ones, except those in `spared` and the nodes above them."""
    tree = tree_of(contents)
    own = np.bincount(tree.pictures.node[contents.kept()], minlength=len(tree.ids)) + np.isin(tree.ids, list(spared))
    empty = tree.ids[1:][tree.shape.totals(own)[1:] == 0].tolist()
    if not empty:
        return contents
    plan = Arrangement.of(tree)
    for node in reversed(empty):
        plan.dissolve(node, plan.parents[node])
    return rearranged(contents, plan)


def stability_renewed(old: Tree, contents: Contents) -> Contents:
    """`contents` with the stability measured again of each node that is new, or has grown or shrunk, since `old`."""
    tree = tree_of(contents)
    sizes = tree.shape.sizes()
    earlier = np.append(old.shape.sizes(), 0)[rows_by_id(old.ids, tree.next_id)[tree.ids]]
    changed = np.flatnonzero((np.abs(sizes - earlier) > _NOTABLE * earlier) & (sizes > 0))
    return replace(contents, tree=with_stability(tree, changed)) if len(changed) else contents


def rows_by_id(ids: np.ndarray, next_id: int) -> np.ndarray:
    """The row of each id below `next_id`, or -1. The id -1 has the row -1."""
    rows = np.full(next_id + 1, -1)
    rows[ids] = np.arange(len(ids))
    return rows


def cut_through(tree: Tree, wanted: np.ndarray) -> np.ndarray:
    """The highest of the `wanted` nodes on each path, or else its leaf."""
    wanted = wanted | (np.bincount(tree.parent[1:], minlength=len(wanted)) == 0)
    paths = tree.shape.paths()
    return np.asarray(wanted & ((wanted[paths] & (paths >= 0)).sum(axis=1) == 1))


def _centre_again(tree: Tree, affected: np.ndarray, moved: np.ndarray) -> None:
    """Work out the centres of the nodes where the `affected` pictures end, and how typical the `moved` are there."""
    nodes, node = np.unique(tree.pictures.node[affected], return_inverse=True)
    vectors = tree.geometry.vectors[affected].astype(np.float32)
    tree.geometry.node_centres[nodes] = centres = centres_of(vectors, node, len(nodes))
    tree.pictures.typicality[moved] = typicality(vectors, centres[node], tree.geometry.spacing)[moved[affected]]


def made_certain(contents: Contents, rows: np.ndarray) -> Contents:
    """Mark pictures of a model fresh from `rearranged` as placed by the user."""
    placement = tree_of(contents).pictures
    placement.probability[rows], placement.outlier[rows] = 1, False
    placement.subject_probability[rows] = 1
    return contents
