"""The search for the levels above the leaves. It is not reversible, so it runs in burn-in and in the summary only.

A tree can hold on to an arbitrary level because the levels below it have the variances that suit them, and no move on
one node gets it out of that. So whole levels are taken out, and small trees regrouped under other scales.
"""

import numpy as np

from pictree._records.shape import Shape, tidy
from pictree._subjects.shape.moves import LEVEL, REGRAFT, Heat
from pictree._subjects.shape.sampler import CLIMB, EXACT, USUAL_GAP, ShapeSampler
from pictree._subjects.shape.target import Evidence, Rules

_LUCK = 3.0  # nats that the best of many groupings of unrelated nodes gains by chance
_RESTART_WORK = 160  # nodes times restarts
_SMALL = 40  # nodes


def arrange(shape: Shape, evidence: Evidence, rules: Rules, rng: np.random.Generator) -> Shape:
    """The best hierarchy found over the leaves of `shape`, where each inner node must gain more than luck would."""
    rules = rules._replace(node_cost=_LUCK)
    best = _polish(drop_weak_levels(ShapeSampler(shape, evidence, rules)), 3, rng)
    for _ in range(min(8, _RESTART_WORK // len(shape.parent)) if len(shape.parent) > 3 else 0):
        scales, levels = best.rules.scales.copy(), rules.max_depth
        scales[1:levels] = scales[0] - np.cumsum(rng.uniform(0.3, 1.2, levels - 1))
        scales[-1] = rng.normal()
        other = ShapeSampler(best.shape, evidence, rules._replace(scales=scales))
        for heat in (Heat(0.3), Heat(0.6), EXACT):
            _regroup(other, len(shape.parent), rng, heat)
        best = max(best, _polish(other, 1, rng), key=ShapeSampler.height)
    for gap in (0.35, 0.5, 0.7) if 3 < len(shape.parent) <= _SMALL else ():
        # A level that only just pays is found by first taking all that gain anything under even scales.
        scales = best.rules.scales.copy()
        scales[: rules.max_depth] = scales[0] - gap * np.arange(rules.max_depth)
        eager = ShapeSampler(best.shape, evidence, rules._replace(scales=scales, node_cost=-1.0))
        _regroup(eager, len(shape.parent), rng, CLIMB)
        other = ShapeSampler(eager.shape, evidence, rules._replace(scales=scales))
        best = max(best, _polish(other, 0, rng), key=ShapeSampler.height)
    return best.shape


def _regroup(shapes: ShapeSampler, nodes: int, rng: np.random.Generator, heat: Heat) -> None:
    for move in (LEVEL, REGRAFT):
        shapes.move(move, 800 + 2 * nodes, rng, heat)


def _polish(shapes: ShapeSampler, rounds: int, rng: np.random.Generator) -> ShapeSampler:
    nodes = len(shapes.shape.parent)
    for _ in range(rounds):
        _regroup(shapes, nodes, rng, EXACT)
        shapes.move_scales(rng)
    for _ in range(2):
        shapes.climb_scales()
        _regroup(shapes, nodes, rng, CLIMB)
    return drop_weak_levels(shapes)


def drop_weak_levels(shapes: ShapeSampler) -> ShapeSampler:
    """Take out each level that gains no more than luck would give its nodes."""
    shapes.climb_scales()
    level = 1
    while level < (depths := (shape := shapes.shape).depths()).max():
        gone = (depths == level) & (np.bincount(shape.parent[1:], minlength=len(depths)) > 0)
        flatter = _without(shape, gone)
        if np.bincount(flatter.parent[1:]).max() <= shapes.rules.max_children:
            scales, levels = shapes.rules.scales.copy(), shapes.rules.max_depth
            scales[level:levels] = [*scales[level + 1 : levels], scales[levels - 1] - USUAL_GAP]
            rules = shapes.rules._replace(scales=scales)
            margin = 1.0 + (_LUCK - rules.node_cost) * (gone.sum() + 1)
            other = ShapeSampler(flatter, shapes.evidence, rules)
            other.climb_scales()
            if other.score + margin > shapes.score:
                shapes = other
                continue
        level += 1
    return shapes


def _without(shape: Shape, gone: np.ndarray) -> Shape:
    parent = np.where(gone[shape.parent], shape.parent[shape.parent], shape.parent)
    return tidy(parent, shape.leaf)
