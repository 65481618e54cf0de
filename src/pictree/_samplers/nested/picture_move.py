"""A picture's path together with the levels of its patches, by Metropolis-Hastings in the collapsed tree.

The nodes that only this picture has are its tail. They keep their patches, and hang from wherever the rest of the path
goes. Every other node is ranked by how well the way down to it could explain the other patches, and the one of rank
`r` is proposed with the chance `1 / (r (r + 1))`. Those patches then take their levels one after another.
"""

import math

import numpy as np

from pictree._samplers.jit import kernel
from pictree._samplers.nested.beta import log_add
from pictree._samplers.nested.collapsed import Change, CollapsedTree, Counts, Target, relocate
from pictree._samplers.streams import open_stream, uniform

_FULL_RATE_NODES = 200  # in a larger tree only some pictures are tried, which keeps the cost of a sweep linear
_LEVEL_COST = 2.0  # roughly what one more level costs a picture in the prior


def move_pictures(tree: CollapsedTree, rng: np.random.Generator) -> int:
    """Try each picture in turn, and return how many changed their paths. The move keeps the number of nodes."""
    count, key = len(tree.counts.paths), int(rng.integers(2**63))
    pictures = np.flatnonzero(rng.random(count) * len(tree.living()) < _FULL_RATE_NODES)
    moved = np.zeros(count, bool)
    while len(pictures):
        pictures = pictures[_move(tree.target, tree.counts, pictures, key, moved) :]
        tree.widen(tree.counts.paths.shape[1] + bool(len(pictures)))
    return int(moved.sum())


@kernel
def _set_odds(seen: np.ndarray, target: Target, node: int, odds: np.ndarray) -> None:
    """Set the node's column of `odds` to the log odds of each atom in a new patch, and the log chance of none."""
    atoms = len(odds) - 1
    a, b, none = target.prior.counts[0], target.prior.counts[atoms], 0.0
    for atom in range(atoms):
        on, off = a + max(seen[atom], 0.0), b + max(seen[atoms] - seen[atom], 0.0)
        odds[atom, node] = math.log(on / off)
        none += math.log(off / (on + off))
    odds[atoms, node] = none


@kernel
def _rank_nodes(target: Target, counts: Counts, picture: int, fits: np.ndarray, has_tail: bool) -> np.ndarray:
    """A score for each node as the picture's last shared one. `fits` is (patches outside the tail, nodes)."""
    observed, nodes, path = target.observed, counts.nodes, counts.paths[picture]
    scores, best = np.full(len(nodes), -np.inf), np.empty((len(nodes), len(fits)), np.float32)
    for depth in range(len(path)):
        for node in range(len(nodes)):
            own = path[depth] == node
            if nodes[node]["depth"] != depth or nodes[node]["through"] == own:
                continue
            score = 0.0
            for patch in range(len(fits)):
                above = best[nodes[node]["parent"], patch] if depth else fits[patch, node]
                best[node, patch] = max(above, fits[patch, node])
                score += best[node, patch]
            score = observed.power[picture] * score + math.log(nodes[node]["through"] - own) - _LEVEL_COST * depth
            if not has_tail:
                ends = own and (depth + 1 == len(path) or path[depth + 1] < 0)
                others = nodes[node]["through"] - nodes[node]["onward"] - ends
                for word in range(observed.word_starts[picture], observed.word_starts[picture + 1]):
                    column, count = observed.word_columns[word], observed.word_counts[word]
                    weight = counts.seen[node, column] - ends * count + target.prior.counts[column]
                    score += count * math.log(weight / (others + 1.0))
            scores[node] = score
    return scores


@kernel
def _log_levels(fits: np.ndarray, path: np.ndarray, power: float, levels: np.ndarray, stream: np.ndarray) -> float:
    """The log chance of proposing `levels` along `path`. With a `stream` that is not empty they are drawn first."""
    taken, weights, total = np.ones(len(path)), np.empty(len(path)), 0.0
    for patch in range(len(levels)):
        so_far = -math.inf
        for level in range(len(path)):
            weights[level] = power * fits[patch, path[level]] + math.log(taken[level])
            so_far = log_add(so_far, weights[level])
            if len(stream) and uniform(stream) < math.exp(weights[level] - so_far):
                levels[patch] = level
        total += weights[levels[patch]] - so_far
        taken[levels[patch]] += 1.0
    return total


@kernel
def log_rank_chance(scores: np.ndarray, node: int) -> float:
    """Nodes of equal score share the chances of their ranks evenly."""
    better = equal = 0
    for score in scores:
        better += score > scores[node]
        equal += score == scores[node]
    return -math.log((better + 1.0) * (better + equal + 1.0))


@kernel
def _draw_by_rank(scores: np.ndarray, stream: np.ndarray) -> int:
    """A node, or -1 if the rank that was drawn is beyond the last."""
    rank, ceiling = 1.0 / uniform(stream) - 1.0, math.inf
    while True:
        top, node, equal = -math.inf, -1, 0
        for other, score in enumerate(scores):
            if top < score < ceiling:
                top, node, equal = score, other, 1
            elif score == top and node >= 0:
                equal += 1
                node = other if uniform(stream) * equal < 1.0 else node
        if node < 0 or rank < equal:
            return node
        rank, ceiling = rank - equal, top


@kernel
def _move(target: Target, counts: Counts, pictures: np.ndarray, key: int, moved: np.ndarray) -> int:
    """Returns how many `pictures` were done, which is fewer than all if the paths need more room."""
    observed, (paths, levels, nodes, seen) = target.observed, counts
    atoms = target.prior.bounds[0] - 1
    odds = np.empty((atoms + 1, len(nodes)), np.float32)
    for node in range(len(nodes)):
        _set_odds(seen[node], target, node, odds)
    for done, picture in enumerate(pictures):
        stream, power, first = open_stream(key, picture), observed.power[picture], observed.offsets[picture]
        old, old_levels = paths[picture].copy(), levels[first : observed.offsets[picture + 1]]
        shared = length = 0
        for node in old:
            length += node >= 0
            shared += node >= 0 and nodes[node]["through"] > 1
        if not shared:
            continue
        free = np.nonzero(old_levels < shared)[0]

        without = np.empty((shared, atoms + 1))
        for level in range(shared):
            for column in range(atoms + 1):
                without[level, column] = seen[old[level], column]
        for patch in free:
            without[old_levels[patch], atoms] -= power
            for use in range(observed.code_starts[first + patch], observed.code_starts[first + patch + 1]):
                without[old_levels[patch], observed.code_atoms[use]] -= power
        for level in range(shared):
            _set_odds(without[level], target, old[level], odds)
        fits, free_levels = np.empty((len(free), len(nodes)), np.float32), np.empty(len(free), np.int64)
        for row, patch in enumerate(free):
            fit, free_levels[row] = fits[row], old_levels[patch]
            for node in range(len(fit)):
                fit[node] = odds[atoms, node]
            for use in range(observed.code_starts[first + patch], observed.code_starts[first + patch + 1]):
                column = odds[observed.code_atoms[use]]
                for node in range(len(fit)):
                    fit[node] += column[node]

        scores = _rank_nodes(target, counts, picture, fits, length > shared)
        end = _draw_by_rank(scores, stream)
        reach = nodes[end]["depth"] + 1
        if end >= 0 and reach + length - shared <= target.deepest + 1:
            if reach + length - shared > len(old):
                return done
            change = Change(pictures[done : done + 1], np.full((1, len(old)), -1, np.int64), old_levels.copy())
            new, node = change.paths[0], end
            for level in range(reach - 1, -1, -1):
                new[level], node = node, nodes[node]["parent"]
            for level in range(shared, length):
                new[level - shared + reach] = old[level]
            ratio = log_rank_chance(scores, old[shared - 1]) - log_rank_chance(scores, end)
            ratio += _log_levels(fits, old[:shared], power, free_levels, stream[:0])
            ratio -= _log_levels(fits, new[:reach], power, free_levels, stream)
            for row in range(len(old_levels)):
                change.levels[row] = old_levels[row] + reach - shared
            reached = length > shared
            for row, patch in enumerate(free):
                change.levels[patch] = free_levels[row]
                reached |= free_levels[row] == reach - 1
            if reached:  # a path ends at its deepest patch
                if math.log(uniform(stream)) < relocate(target, counts, change) + ratio:
                    moved[picture] = end != old[shared - 1]
                else:
                    relocate(target, counts, change)
        for level in range(len(old)):
            if old[level] >= 0:
                _set_odds(seen[old[level]], target, old[level], odds)
            if paths[picture, level] >= 0 and paths[picture, level] != old[level]:
                _set_odds(seen[paths[picture, level]], target, paths[picture, level], odds)
    return len(pictures)
