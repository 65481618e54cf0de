"""Where the chain starts: Ward's linkage of graph-smoothed vectors, cut once for each level."""

import math

import numpy as np

from pictree._records.shape import Shape, tidy
from pictree._samplers.nested.start import nested_k_means
from pictree._subjects.shape.target import Rules
from pictree._subjects.ward import ward

_EXACT = 2500  # linkage is quadratic, so a larger group is first divided on a sample
_TOP = 5  # groups at the first level
_FAN = 2.8  # children of a later node
_LEAF = 2.5  # pictures in a leaf, in smallest leaves


def k_means_start(vectors: np.ndarray, rules: Rules, rng: np.random.Generator) -> Shape:
    """The published start, as deep as leaves of the smallest size allow."""
    parent, leaf = nested_k_means(vectors, min(4, rules.max_depth), rng)
    while len(parent) > 1:
        sizes = np.bincount(leaf)
        small = np.flatnonzero((sizes > 0) & (sizes < rules.min_leaf))
        if not len(small):
            break
        paths = Shape(parent, leaf).paths()[leaf]
        leaf[(paths == parent[small[-1]]).any(axis=1)] = parent[small[-1]]
        parent, leaf = tidy(parent, leaf)
    return tidy(parent, leaf)


def ward_start(vectors: np.ndarray, rules: Rules, rng: np.random.Generator) -> Shape:
    parent = [-1]
    leaf = np.zeros(len(vectors), np.int64)
    pending = [(0, np.arange(len(vectors)), rules.max_depth)]
    for top, pictures, levels in pending:
        counts = _group_counts(len(pictures), levels, rules)
        if not counts:
            continue
        sample = np.sort(rng.permutation(len(pictures))[:_EXACT])
        sampled = len(sample) < len(pictures)
        below, ends = _cut(ward(vectors[pictures[sample]]), counts[:1] if sampled else counts, rules)
        ids = np.array([top, *range(len(parent), len(parent) + len(below) - 1)])
        parent += ids[below[1:]].tolist()
        if sampled and len(below) > 1:
            centres = np.stack([vectors[pictures[sample[ends == end]]].mean(axis=0) for end in range(1, len(below))])
            nearest = 1 + (vectors[pictures] @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
            nearest[sample] = ends
            pending += [(ids[end], pictures[nearest == end], levels - 1) for end in range(1, len(below))]
            leaf[pictures] = ids[nearest]
        elif not sampled:
            leaf[pictures] = ids[ends]
    return tidy(np.array(parent), leaf)


def _group_counts(pictures: int, levels: int, rules: Rules) -> list[int]:
    """How many groups to cut at each level."""
    leaves = pictures / (_LEAF * max(rules.min_leaf, 2))
    if levels == 0 or leaves < 1.5:
        return []
    levels = int(np.clip(1 + round(math.log(leaves / _TOP, _FAN)), 1, levels))
    top = max(_TOP, leaves ** (1 / levels))
    if levels == 1:
        return [round(leaves)]
    return [round(top * (leaves / top) ** (step / (levels - 1)) ** 0.9) for step in range(levels)]


def _cut(merges: np.ndarray, counts: list[int], rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Flatten a dendrogram to parents and leaves, with about `counts[l]` groups at level `l + 1`."""
    points = len(merges) + 1
    pairs = merges[:, :2].astype(np.int64).tolist()
    sizes = [1] * points + merges[:, 3].astype(np.int64).tolist()
    heights = merges[:, 2]

    def halves(cluster: int) -> list[int]:
        """The first split below `cluster` that leaves enough on both sides; strays are left out."""
        while cluster >= points and heights[cluster - points] > 0:
            small, large = sorted(pairs[cluster - points], key=sizes.__getitem__)
            if sizes[small] >= rules.min_leaf:
                return [small, large]
            cluster = large
        return []

    parent, node_of = [-1], {2 * points - 2: 0}
    level = [2 * points - 2]
    for count in counts:
        lowest = 2 * points - min(count, points)  # the merges from here up are undone
        following = []
        for cluster in level:
            parts = [cluster]
            whole: list[int] = []
            while parts and max(parts) >= lowest and len(parts) + len(whole) < rules.max_children:
                parts.remove(highest := max(parts))
                if split := halves(highest):
                    parts += split
                else:
                    whole.append(highest)
            parts += whole
            if len(parts) == 1:
                following.append(cluster)
                continue
            for part in parts:
                node_of[part] = len(parent)
                parent.append(node_of[cluster])
            following += parts
        level = following

    # Hand each cluster's leaf down the dendrogram. A stray takes the leaf of its larger sibling.
    leaf_of = np.full(2 * points - 1, -1)
    leaf_of[level] = [node_of[cluster] for cluster in level]
    for merge, (small, large) in enumerate(sorted(pair, key=sizes.__getitem__) for pair in pairs):
        if leaf_of[points + merge] < 0:
            leaf_of[points + merge] = leaf_of[large] if leaf_of[large] >= 0 else leaf_of[small]
    for merge in range(points - 2, -1, -1):
        for child in pairs[merge]:
            if leaf_of[child] < 0:
                leaf_of[child] = leaf_of[points + merge]
    return np.array(parent), leaf_of[:points]
