"""A start that honours the user's constraints, and the rows that the kept nodes have in a tree that does."""

import numpy as np
from scipy import sparse

from pictree._core.libraries import library
from pictree._records.constraints import Constraints
from pictree._records.shape import Shape, tidy
from pictree._subjects.metric import smooth
from pictree._subjects.shape.start import ward_start
from pictree._subjects.shape.target import Rules
from pictree._subjects.ward import ward

_PIN = 25.0  # a pinned picture's say in where its neighbours start; that of a free picture is 1
_SPREADING_STEPS = 6


def spread_pins(constraints: Constraints, graph: sparse.csr_array) -> np.ndarray:
    """The kept node in which each picture starts: where it is now, unless pinned pictures near it say otherwise."""
    pinned = constraints.pinned
    is_pinned = pinned >= 0
    now = np.where(is_pinned, pinned, 0 if constraints.current is None else constraints.current)
    # A kept node without pins of its own may not be there in the end, so its pictures count for the next one up.
    stands_for = np.arange(len(constraints.parent))
    for node in np.setdiff1d(stands_for[1:], pinned):
        stands_for[node] = stands_for[constraints.parent[node]]
    nodes, column = np.unique(stands_for[now], return_inverse=True)
    votes = np.zeros((len(now), len(nodes)), np.float32)
    votes[np.arange(len(now)), column] = np.where(is_pinned, _PIN, 1.0)
    return np.where(is_pinned, pinned, nodes[smooth(votes, graph, _SPREADING_STEPS).argmax(axis=1)])


def constrained_start(
    vectors: np.ndarray, constraints: Constraints, homes: np.ndarray, rules: Rules, rng: np.random.Generator
) -> Shape:
    """The kept tree, with Ward's linkage of the pictures that start in each node. It may pass `rules.max_depth`."""
    kept = constraints.shape
    children, pins = kept.children(), kept.sizes()
    if np.count_nonzero(homes == 0) < rules.min_leaf and not (constraints.pinned == 0).any():  # too few for a leaf
        pinned = np.flatnonzero(constraints.pinned >= 0)
        homes = homes.copy()
        for picture in np.flatnonzero(homes == 0):
            homes[picture] = homes[pinned[(vectors[pinned] @ vectors[picture]).argmax()]]
    members = Shape(kept.parent, homes).members()
    parent, leaf = [-1], np.zeros(len(vectors), np.int64)

    def add(above: int) -> int:
        parent.append(above)
        return len(parent) - 1

    def hang(parts: list[tuple[int, np.ndarray]], row: int, depth: int) -> None:
        """Each part is a kept node, or -1 for pictures that are grouped freely, with its pictures."""
        if len(parts) > rules.max_children:
            centres = np.stack([vectors[pictures].mean(axis=0) for _, pictures in parts])
            cut_tree = library("scipy.cluster.hierarchy").cut_tree
            groups = cut_tree(ward(centres), min(rules.max_children, 2 + len(parts) // 4))[:, 0]
            for group in np.unique(groups):
                hang([parts[index] for index in np.flatnonzero(groups == group)], add(row), depth + 1)
            return
        depth += len(parts) > 1  # an only child takes its parent's place
        for node, pictures in parts:
            if node >= 0:
                own = pictures[homes[pictures] == node]
                below = [(child, members[child]) for child in children[node] if pins[child]]
                hang(below + [(-1, part) for part in divided(own, bool(below), depth)], add(row), depth)
            else:
                free = ward_start(vectors[pictures], rules._replace(max_depth=max(rules.max_depth - depth, 0)), rng)
                leaf[pictures] = len(parent) + free.leaf
                parent.extend([row, *(len(parent) + free.parent[1:]).tolist()])

    def divided(pictures: np.ndarray, has_company: bool, depth: int) -> list[np.ndarray]:
        """Beside kept nodes, a node's own pictures stand as their main groups and not as one."""
        if not has_company or not len(pictures) or depth >= rules.max_depth:
            return [pictures] if len(pictures) else []
        top = ward_start(vectors[pictures], rules._replace(max_depth=1), rng).leaf
        return [pictures[top == group] for group in np.unique(top)]

    hang([(0, members[0])], 0, 0)
    return tidy(np.array(parent), leaf)


def kept_rows(shape: Shape, constraints: Constraints, homes: np.ndarray) -> np.ndarray:
    """For each kept node, the row that holds just its pinned pictures and is most like its start; -1 if it has none.

    Kept nodes that have the same pinned pictures may get the same row.
    """
    kept, pinned = constraints.shape, np.flatnonzero(constraints.pinned >= 0)
    paths, sizes, pins = shape.paths(), shape.sizes(), Shape(shape.parent, shape.leaf[pinned]).sizes()
    rows = np.full(len(kept.parent), -1)
    rows[0] = 0
    started = Shape(kept.parent, homes).members()
    for node, own in enumerate(kept.members()[1:], 1):
        if len(own):
            ways = paths[shape.leaf[pinned[own]]]
            above = ways[0][(ways == ways[0]).all(axis=0) & (ways[0] >= rows[kept.parent[node]])]
            above = above[pins[above] == len(own)]
            shared = (paths[shape.leaf[started[node]]][:, :, None] == above).sum(axis=(0, 1))
            rows[node] = above[(shared / (sizes[above] + len(started[node]) - shared)).argmax()]
    return rows


def zones_of(shape: Shape, rows: np.ndarray) -> np.ndarray:
    """For each picture, the lowest of `rows` that holds it. Leaves of one zone can be merged without harm."""
    return shape.lowest(np.isin(np.arange(len(shape.parent)), rows))[shape.leaf]


def with_own_rows(shape: Shape, rows: np.ndarray) -> tuple[Shape, np.ndarray]:
    """Where kept nodes share a row, give each later one a new row under it, which takes all that the row held."""
    parent, leaf, rows = shape.parent, shape.leaf, rows.copy()
    for node in np.flatnonzero(rows >= 0):
        if (row := rows[node]) in rows[:node]:
            parent = np.insert(parent + (parent >= row), row + 1, row)
            leaf = leaf + (leaf >= row)
            rows += (rows > row) | ((rows == row) & (np.arange(len(rows)) >= node))
    return Shape(parent, leaf), rows
