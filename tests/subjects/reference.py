"""The tree's target as docs/tree-sampler.md states it, with dense matrices and no code of the sampler's.

A leaf is a tuple of pictures, and an inner node a frozenset of its children.
"""

from functools import cache
from itertools import combinations, product
from math import lgamma

import numpy as np
from scipy import sparse

from pictree._records.shape import Shape
from pictree._subjects.shape.target import Evidence


def is_leaf(tree):
    return isinstance(tree, tuple)


def members(tree):
    return list(tree) if is_leaf(tree) else [picture for child in tree for picture in members(child)]


def nodes(tree, depth=0):
    yield tree, depth
    for child in () if is_leaf(tree) else tree:
        yield from nodes(child, depth + 1)


def tree_of(shape, node=0):
    children = np.flatnonzero(shape.parent == node)
    if len(children):
        return frozenset(tree_of(shape, child) for child in children)
    return tuple(np.flatnonzero(shape.leaf == node).tolist())


def shape_of(tree):
    parent, leaf, queue = [], np.zeros(len(members(tree)), np.int64), [(tree, -1)]
    for index, (node, above) in enumerate(queue):
        parent.append(above)
        if is_leaf(node):
            leaf[list(node)] = index
        else:
            queue += [(child, index) for child in sorted(node, key=lambda child: min(members(child)))]
    return Shape(np.array(parent), leaf)


def _partitions(items):
    if not items:
        yield []
    for size in range(len(items)):
        for others in combinations(items[1:], size):
            for rest in _partitions(tuple(item for item in items[1:] if item not in others)):
                yield [(items[0], *others), *rest]


@cache
def all_trees(pictures, levels, max_children, min_leaf):
    trees = [pictures]
    for blocks in _partitions(pictures) if levels else ():
        if 2 <= len(blocks) <= max_children and min(map(len, blocks)) >= min_leaf:
            trees += map(frozenset, product(*(all_trees(own, levels - 1, max_children, min_leaf) for own in blocks)))
    return trees


def edge_matrix(evidence):
    count = len(evidence.values)
    return sparse.csr_array(
        (evidence.edge_weights, evidence.edge_ends, evidence.edge_offsets), (count, count)
    ).toarray()


def honours(tree, constraints):
    """Whether each kept node's pinned pictures are those of some node, and no leaf has those of two."""
    pinned = np.flatnonzero(constraints.pinned >= 0)
    held = [(node, set(members(node)) & set(pinned)) for node, _ in nodes(tree)]
    wanted = [set(pinned[own]) for own in constraints.shape.members()]
    unmixed = all(len({constraints.pinned[picture] for picture in own}) < 2 for node, own in held if is_leaf(node))
    return unmixed and all(own in [own for _, own in held] for own in wanted)


def log_prior(tree, edges, rules, pinned=()):
    total = 0.0
    for node, depth in nodes(tree):
        too_small = is_leaf(node) and len(node) < rules.min_leaf and set(node).isdisjoint(pinned)
        if depth > rules.max_depth or too_small or (not is_leaf(node) and len(node) > rules.max_children):
            return -np.inf
        if is_leaf(node):
            total += rules.edge_reward * sum(edges[one, other] for one, other in combinations(node, 2))
        else:
            width, sizes, b = len(node), [len(members(child)) for child in node], rules.balance
            total += lgamma(width + 1) + lgamma(width * b) - lgamma(sum(sizes) + width * b)
            total += sum(lgamma(size + b) - lgamma(b) for size in sizes) - rules.node_cost
    return total


def covariance(tree, evidence, rules, channel):
    """Of one column of a channel, given the root's mean, for the pictures that have that channel."""
    levels = np.append(np.exp(rules.scales[: rules.max_depth]), 0.0)
    share = 1 / (1 + np.exp(-2 * rules.scales[-1]))
    shared = np.zeros((len(evidence.values),) * 2)
    for node, depth in nodes(tree):
        if depth:
            step = levels[depth - 1] - levels[depth] + is_leaf(node) * share * levels[depth]
            shared[np.ix_(members(node), members(node))] += step
    known = np.flatnonzero(evidence.precision[:, channel])
    unit = evidence.spread[channel] * np.exp(rules.scales[rules.max_depth + channel])
    return known, unit * shared[np.ix_(known, known)] + np.diag(1 / evidence.precision[known, channel])


def log_target(tree, evidence, rules):
    total = log_prior(tree, edge_matrix(evidence), rules, np.flatnonzero(evidence.pinned >= 0))
    for channel, power in enumerate(evidence.power if total > -np.inf else ()):
        known, matrix = covariance(tree, evidence, rules, channel)
        values = evidence.values[known, evidence.bounds[channel] : evidence.bounds[channel + 1]].astype(float)
        contrasts = np.diff(np.eye(len(known)), axis=0)  # the root's mean has a flat prior, so it drops out
        matrix, values = contrasts @ matrix @ contrasts.T, contrasts @ values
        misfit = np.sum(values * np.linalg.solve(matrix, values))
        total -= power / 2 * (values.shape[1] * np.linalg.slogdet(matrix)[1] + misfit)
    return total


def some_evidence(pictures, seed=0, linked=0.5, power=(0.7, 1.0)):
    """Two channels, the second missing for one picture, and edges between a share `linked` of the pairs."""
    rng = np.random.default_rng(seed)
    edges = np.triu(rng.uniform(0.1, 0.4, (pictures, pictures)) * (rng.random((pictures, pictures)) < linked), 1)
    edges = sparse.csr_array(edges + edges.T)
    precision = rng.uniform(1, 4, (pictures, 2))
    precision[1, 1] = 0
    return Evidence(
        values=rng.normal(size=(pictures, 3)).astype(np.float32),
        bounds=np.array([0, 2, 3]),
        precision=precision,
        spread=np.array([1.0, 0.6]),
        power=np.array(power),
        edge_offsets=edges.indptr.astype(np.int64),
        edge_ends=edges.indices.astype(np.int64),
        edge_weights=edges.data,
    )
