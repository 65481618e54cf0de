"""How much of each node comes back when the pictures are grouped afresh.

Part of the pictures are left out at random, the rest get a rough tree of their own, and each node is matched with the
group most like it (Hennig, 2007).
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from pictree._core.space import spread_rows
from pictree._core.threads import in_order, serial_blas
from pictree._records.shape import Shape
from pictree._records.tree import Tree
from pictree._subjects.hierarchy import rough_tree
from pictree._subjects.metric import NEIGHBOURS, graph_of, membership, neighbours_of

_TRIALS = 4
_KEPT = 0.75  # the share of the pictures in each trial
_AFTER_AN_EDIT = 300  # pictures of each node that has changed, and of the whole tree, on which it is judged again


def stability_of(shape: Shape, points: np.ndarray, graph: sparse.csr_array, seed: int, jobs: int) -> np.ndarray:
    """(nodes,) float32: the mean Jaccard index between each node and its best match in the trials."""

    def matches(trial: int) -> np.ndarray:
        order = np.random.default_rng([seed, trial]).permutation(len(points))
        kept = np.sort(order[: int(np.ceil(_KEPT * len(points)))])
        own, afresh = Shape(shape.parent, shape.leaf[kept]), rough_tree(points[kept], graph[kept][:, kept])
        ends = membership(afresh.leaf, len(afresh.parent)) @ membership(own.leaf, len(own.parent)).T
        shared = own.totals(afresh.totals(ends.toarray()).T.copy())
        return (shared / (shared[:, :1] + shared[:1] - shared)).max(axis=1)

    with serial_blas():
        found = np.stack(list(in_order(matches, range(_TRIALS), min(jobs, 2))))  # each holds a copy of the points
    tried = np.count_nonzero(found, axis=0)  # a node that a trial has no picture of is not held against it
    return np.where(tried, found.sum(axis=0) / np.maximum(tried, 1), 1).astype(np.float32)


def with_stability(tree: Tree, nodes: np.ndarray) -> Tree:
    """`tree` with the stability of the rows `nodes` measured again, as it must be once their pictures have changed."""
    nodes = nodes[nodes > 0]
    if not len(nodes):
        return tree
    distinct = tree.geometry.distinct
    members = tree.shape.members()
    own = np.concatenate([members[node][spread_rows(len(members[node]), _AFTER_AN_EDIT)] for node in nodes])
    rows = np.unique(
        np.concatenate([own, tree.neighbours[own], distinct[spread_rows(len(distinct), _AFTER_AN_EDIT)]], None)
    )
    rows = rows[rows >= 0]
    points = tree.geometry.vectors[rows].astype(np.float32)
    graph = graph_of(*neighbours_of(points, NEIGHBOURS, 1))
    stability = tree.stability.copy()
    stability[nodes] = stability_of(Shape(tree.parent, tree.pictures.node[rows]), points, graph, 0, 1)[nodes]
    return replace(tree, stability=stability)
