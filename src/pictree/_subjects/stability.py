"""How much of each node comes back when the pictures are grouped afresh.

A chain stays near one mode, so its draws cannot show this. Instead, part of the pictures are left out at random, the
rest are grouped by Ward's linkage, and each node is matched with the group most like it (Hennig, 2007).
"""

from itertools import islice, product

import numpy as np

from pictree._core.space import spread_rows, unit_rows
from pictree._core.threads import in_order, serial_blas
from pictree._records.shape import Shape
from pictree._subjects.metric import neighbour_graph, neighbours_of, smooth
from pictree._subjects.ward import ward

_TRIALS = 6
_KEPT = 0.7  # the share of the pictures in each trial
_BLOCK = 2400  # linkage is quadratic, so a larger node is judged on a sample
_ENOUGH = 16  # pictures of a node in such a sample; with fewer it is judged within a lower ancestor
_NEIGHBOURS = 10


def stability_of(shape: Shape, points: np.ndarray, seed: int, jobs: int) -> np.ndarray:
    """(nodes,) float32: the mean Jaccard index between each node and its best match in the trials."""
    members, children, paths, depths = shape.members(), shape.children(), shape.paths(), shape.depths()
    stability = np.ones(len(shape.parent), np.float32)
    blocks, tops = [], [0]
    for top in tops:
        # Each child has its place in the sample, however rare it is.
        share = min(1.0, _BLOCK / max(len(members[top]), 1))
        shown = [members[child][spread_rows(len(members[child]), _ENOUGH)] for child in children[top]]
        sample = np.unique(np.concatenate([members[top][spread_rows(len(members[top]), _BLOCK)], *shown]))
        nodes = list(children[top])
        for node in nodes:
            if share > 0.5 or all(share * len(members[child]) >= _ENOUGH for child in children[node]):
                nodes += children[node]
            else:
                tops.append(node)
        if nodes and len(sample) > 3:
            blocks.append((top, nodes, sample))

    def trial(task: tuple[int, int]) -> np.ndarray:
        top, nodes, sample = blocks[task[0]]
        kept = np.random.default_rng([seed, top, task[1]]).permutation(sample)[: int(np.ceil(_KEPT * len(sample)))]
        kept.sort()
        holds = (paths[shape.leaf[kept]][:, depths[nodes]] == nodes).T
        return _matches(holds, points[kept])

    with serial_blas():
        found = in_order(trial, product(range(len(blocks)), range(_TRIALS)), jobs)
        for _, nodes, _ in blocks:
            matches = np.stack(list(islice(found, _TRIALS)))
            stability[nodes] = matches.sum(axis=0) / np.maximum(np.count_nonzero(matches, axis=0), 1)
    return stability


def _matches(holds: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`holds` says which of the `points` each node has. A node that has none gets 0."""
    graph = neighbour_graph(*neighbours_of(points, min(_NEIGHBOURS, max(2, len(points) // 6)), 1))
    order, starts, sizes = _runs(ward(unit_rows(smooth(points, graph, 4))))
    before = np.pad(holds[:, order].T.cumsum(axis=0, dtype=np.float32), ((1, 0), (0, 0)))
    shared = before[starts + sizes] - before[starts]
    return (shared / (before[-1] + sizes[:, None].astype(np.float32) - shared)).max(axis=0)


def _runs(merges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An order of the points in which each cluster of a dendrogram is a run, and the runs' starts and lengths."""
    points = len(merges) + 1
    sizes, starts = [1] * points + merges[:, 3].astype(int).tolist(), [0] * (2 * points - 1)
    for merge, (left, right) in reversed(list(enumerate(merges[:, :2].astype(int).tolist(), points))):
        starts[left], starts[right] = starts[merge], starts[merge] + sizes[left]
    return np.argsort(starts[:points]), np.array(starts), np.array(sizes)
