"""Take out whole levels that do not earn their place.

A tree can hold on to an arbitrary level because the levels below it sit on the rungs of the ladder that suit them, and
no move on one node gets it out of that. This search is not reversible, so it runs in burn-in and in the summary only.
"""

import numpy as np

from pictree._tree.shape.sampler import USUAL_GAP, ShapeSampler
from pictree._tree.shape.target import Shape, tidy

P = dict(m0=4.0, m1=2.0)


def drop_weak_levels(shapes: ShapeSampler) -> ShapeSampler:
    """The best of many groupings of unrelated nodes gains a few nats by luck, so a level must gain more than that."""
    shapes.climb_ladder()
    level = 1
    while level < (depths := (shape := shapes.shape).depths()).max():
        gone = (depths == level) & (np.bincount(shape.parent[1:], minlength=len(depths)) > 0)
        flatter = _without(shape, gone)
        if np.bincount(flatter.parent[1:]).max() <= shapes.rules.max_children:
            ladder, rungs = shapes.rules.ladder.copy(), shapes.rules.max_depth
            ladder[level:rungs] = [*ladder[level + 1 : rungs], ladder[rungs - 1] - USUAL_GAP]
            rules = shapes.rules._replace(ladder=ladder)
            margin = P["m0"] + P["m1"] * gone.sum()
            other = ShapeSampler(flatter, shapes.evidence, rules)
            other.climb_ladder()
            if other.score + margin > shapes.score:
                shapes = other
                continue
        level += 1
    return shapes


def _without(shape: Shape, gone: np.ndarray) -> Shape:
    parent = np.where(gone[shape.parent], shape.parent[shape.parent], shape.parent)
    return tidy(parent, shape.leaf)
