"""Metropolis-Hastings moves on the tree. Each leaves the distribution in `target` invariant.

A move edits the state, and `_decide` keeps or undoes the edit. Moves on large nodes are tried less often, by a rule
that gives the move and its reverse the same chance, so that a round costs time in proportion to the pictures.
"""

import math
from typing import NamedTuple

import numpy as np

from pictree._samplers.inner import inner, refer
from pictree._samplers.streams import below, uniform
from pictree._subjects.shape.proposals import draw, gather, halve, list_parts, log_chance
from pictree._subjects.shape.state import (
    CHILD,
    DEPTH,
    FREE,
    HEIGHT,
    HIGHEST,
    INSIDE,
    MARK,
    NODES,
    PARENT,
    PINS,
    SIZE,
    WIDTH,
    State,
    absorb,
    attach,
    create,
    detach,
    entry,
    finish,
    list_members,
    mark,
    refresh,
    refresh_above,
    refresh_below,
    remove,
    score,
    set_leaf,
    touch,
    weight_within,
)
from pictree._subjects.shape.target import Evidence, Rules

PICTURE, SPLIT_MERGE, LEVEL, REGRAFT = range(4)
MOVES = "picture", "split_merge", "level", "regraft"

_FAR = 0.25  # how often a proposal ignores the neighbour graph


class Heat(NamedTuple):
    """How moves are made. Only powers of 1 and 1 sample the target; a large one and 0 climb it."""

    target: float = 1.0  # the power on the ratio of the targets
    proposal: float = 1.0  # and on that of the proposals
    leaf_effort: float = 48.0  # a move on a leaf with more pictures than this is tried less often, in proportion
    node_effort: float = 512.0  # likewise on any other node


@inner
def _decide(state: State, heat: Heat, stream: np.ndarray, before: float, log_back_over_forth: float) -> bool:
    log_ratio = heat.target * (score(state) - before) + heat.proposal * log_back_over_forth
    return finish(state, math.log(uniform(stream)) < log_ratio)


@inner
def _neighbour(evidence: Evidence, stream: np.ndarray, picture: int) -> int:
    start, stop = evidence.edge_offsets[picture], evidence.edge_offsets[picture + 1]
    return evidence.edge_ends[start + below(stream, stop - start)] if stop > start else picture


@inner
def _pull(state: State, evidence: Evidence, pictures: np.ndarray, keep: bool) -> int:
    """Count the edges that leave the marked `pictures`.

    `state.pull` gets each node's chance of being picked by `_near_node`, times that count. Without `keep` the same
    entries are cleared.
    """
    count = 0
    for picture in pictures:
        for edge in range(evidence.edge_offsets[picture], evidence.edge_offsets[picture + 1]):
            if state.marks[evidence.edge_ends[edge]] != state.counters[MARK]:
                count += 1
                node = state.leaf[evidence.edge_ends[edge]]
                chance = 1.0 / (state.links[node, DEPTH] + 1)
                while node > 0:
                    state.pull[node] = state.pull[node] + chance if keep else 0.0
                    node = state.links[node, PARENT]
    return count


@inner
def _carry(state: State, node: int, size: int) -> None:
    """Add to the size of `node` and its ancestors."""
    while node > 0:
        touch(state, node)
        state.links[node, SIZE] += size
        node = state.links[node, PARENT]


@inner
def move_picture(state: State, evidence: Evidence, rules: Rules, heat: Heat, stream: np.ndarray, picture: int) -> bool:
    """Offer a picture the leaf of a neighbour, or now and then of any other picture."""
    others = len(state.leaf) - 1
    start, stop = evidence.edge_offsets[picture], evidence.edge_offsets[picture + 1]
    far = _FAR / 4 if stop > start else 1.0
    if uniform(stream) < far:
        partner = (picture + 1 + below(stream, others)) % (others + 1)
    else:
        partner = _neighbour(evidence, stream, picture)
    old, new = state.leaf[picture], state.leaf[partner]
    if old == new or state.links[old, SIZE] <= (1 if state.links[old, PINS] else rules.min_leaf):
        return False
    back, forth = far * (state.links[old, SIZE] - 1) / others, far * state.links[new, SIZE] / others

    before = score(state)
    for leaf, sign in ((old, -1), (new, 1)):
        _carry(state, leaf, sign)
        absorb(state, evidence, leaf, picture, float(sign))
    for edge in range(start, stop):
        if state.leaf[evidence.edge_ends[edge]] == old:
            back += (1 - far) / (stop - start)
            state.numbers[old, INSIDE] -= evidence.edge_weights[edge]
        elif state.leaf[evidence.edge_ends[edge]] == new:
            forth += (1 - far) / (stop - start)
            state.numbers[new, INSIDE] += evidence.edge_weights[edge]
    common = _meeting(state, old, new)
    while old != common:
        refresh(state, evidence, rules, old)
        old = state.links[old, PARENT]
    refresh_above(state, evidence, rules, new)
    accepted = _decide(state, heat, stream, before, math.log(back / forth))
    if accepted:
        set_leaf(state, picture, new)
    return accepted


@inner
def _meeting(state: State, one: int, other: int) -> int:
    """The lowest node above, or at, both."""
    while one != other:
        if state.links[one, DEPTH] < state.links[other, DEPTH]:
            one, other = other, one
        one = state.links[one, PARENT]
    return one


@inner
def _branch(state: State, node: int, picture: int) -> int:
    """The child of `node` that holds `picture`; in a leaf, the picture itself."""
    child = state.leaf[picture]
    if child == node:
        return picture
    while state.links[child, PARENT] != node:
        child = state.links[child, PARENT]
    return child


@inner
def _count_parts(state: State, node: int) -> int:
    return state.links[node, WIDTH] or state.links[node, SIZE]


@inner
def _hand_over(state: State, evidence: Evidence, parts: np.ndarray, are_pictures: bool, old: int, new: int) -> None:
    """Move pictures or children from `old` to `new`, with their count."""
    touch(state, old)
    touch(state, new)
    for part in parts:
        size = 1 if are_pictures else state.links[part, SIZE]
        state.links[old, SIZE] -= size
        state.links[new, SIZE] += size
        if are_pictures:
            absorb(state, evidence, old, part, -1.0)
            absorb(state, evidence, new, part, 1.0)
        else:
            detach(state, part)
            attach(state, part, new)


@inner
def _insert_above(state: State, node: int) -> int:
    """A new node that has `node` as its only child."""
    above = create(state, state.links[node, PARENT])
    detach(state, node)
    attach(state, node, above)
    state.links[above, SIZE] = state.links[node, SIZE]
    return above


@inner
def _lift_only_child(state: State, evidence: Evidence, rules: Rules, node: int) -> int:
    """If `node` is left with one child, put the child in its place. Return whichever stands there."""
    if state.links[node, WIDTH] != 1:
        return node
    child = state.links[node, CHILD]
    remove(state, node, state.links[node, PARENT])
    refresh_below(state, evidence, rules, child)
    return child


@inner
def _tried(heat: Heat, stream: np.ndarray, size: int, is_leaf: bool) -> bool:
    return uniform(stream) * size < (heat.leaf_effort if is_leaf else heat.node_effort)


@inner
def split(state: State, evidence: Evidence, rules: Rules, heat: Heat, stream: np.ndarray, one: int, other: int) -> bool:
    """Split the lowest node that holds two pictures, so as to part them: into siblings, or a leaf into children."""
    links = state.links
    node = _meeting(state, state.leaf[one], state.leaf[other])
    is_leaf, blind = links[node, WIDTH] == 0, uniform(stream) < 0.5
    deepen = is_leaf and uniform(stream) < 0.5
    if deepen:
        room = links[node, DEPTH] < rules.max_depth
    else:
        room = links[node, DEPTH] > 0 and links[links[node, PARENT], WIDTH] < rules.max_children
    if not room or (is_leaf and links[node, SIZE] < 2 * rules.min_leaf):
        return False
    if not _tried(heat, stream, links[node, SIZE], is_leaf):
        return False
    parts = state.parts[0, : _count_parts(state, node)]
    list_parts(state, node, parts)
    halve(state, evidence, parts, is_leaf, _branch(state, node, one), _branch(state, node, other), blind)
    leaving = state.parts[1, : draw(state, stream, parts, state.parts[1])]
    if min(len(leaving), len(parts) - len(leaving)) < (rules.min_leaf if is_leaf else 2):
        return False

    before = score(state)
    new = create(state, _insert_above(state, node) if deepen else links[node, PARENT])
    links[node, DEPTH] = links[new, DEPTH] = links[links[new, PARENT], DEPTH] + 1
    _hand_over(state, evidence, leaving, is_leaf, node, new)
    if is_leaf:
        state.numbers[new, INSIDE] = weight_within(state, evidence, leaving)
        staying = 0
        for picture in parts:
            state.listed[staying] = picture
            staying += state.marks[picture] != state.counters[MARK]
        state.numbers[node, INSIDE] = weight_within(state, evidence, state.listed[:staying])
    refresh(state, evidence, rules, node)
    refresh_above(state, evidence, rules, new)
    forth = log_chance(state, parts, leaving) + (math.log(0.5) if is_leaf else 0.0)
    accepted = _decide(state, heat, stream, before, -forth)
    if accepted and is_leaf:
        for picture in leaving:
            set_leaf(state, picture, new)
    return accepted


@inner
def merge(state: State, evidence: Evidence, rules: Rules, heat: Heat, stream: np.ndarray, one: int, other: int) -> bool:
    """The reverse of `split`: merge the two siblings that hold two pictures."""
    links = state.links
    parent = _meeting(state, state.leaf[one], state.leaf[other])
    if links[parent, WIDTH] == 0:
        return False
    node, gone = _branch(state, parent, one), _branch(state, parent, other)
    is_leaf, blind = links[node, WIDTH] == 0, uniform(stream) < 0.5
    if is_leaf != (links[gone, WIDTH] == 0) or (not is_leaf and links[parent, WIDTH] == 2):
        return False
    if links[node, WIDTH] + links[gone, WIDTH] > rules.max_children:
        return False
    if is_leaf and min(links[node, SIZE], links[gone, SIZE]) < rules.min_leaf:  # which `split` could not undo
        return False
    if not _tried(heat, stream, links[node, SIZE] + links[gone, SIZE], is_leaf):
        return False
    parts = state.parts[0, : _count_parts(state, node) + _count_parts(state, gone)]
    leaving = parts[_count_parts(state, node) :]
    list_parts(state, node, parts)
    list_parts(state, gone, leaving)
    halve(state, evidence, parts, is_leaf, _branch(state, node, one), _branch(state, gone, other), blind)

    before = score(state)
    _hand_over(state, evidence, leaving, is_leaf, gone, node)
    state.numbers[node, INSIDE] = weight_within(state, evidence, parts) if is_leaf else 0.0
    remove(state, gone, node)
    _lift_only_child(state, evidence, rules, parent)
    refresh_above(state, evidence, rules, node)
    back = log_chance(state, parts, leaving) + (math.log(0.5) if is_leaf else 0.0)
    accepted = _decide(state, heat, stream, before, back)
    if accepted and is_leaf:
        for picture in leaving:
            set_leaf(state, picture, node)
    return accepted


@inner
def add_level(
    state: State, evidence: Evidence, rules: Rules, heat: Heat, stream: np.ndarray, one: int, other: int
) -> bool:
    """Gather the two siblings that hold two pictures, and perhaps more of their siblings, under a new node."""
    links = state.links
    node = _meeting(state, state.leaf[one], state.leaf[other])
    if links[node, WIDTH] < 3 or not _tried(heat, stream, links[node, SIZE], False):
        return False
    parts = state.parts[0, : links[node, WIDTH]]
    list_parts(state, node, parts)
    gather(state, evidence, stream, parts, _branch(state, node, one), _branch(state, node, other))
    gathered = state.parts[1, : draw(state, stream, parts, state.parts[1])]
    if len(gathered) == len(parts):
        return False
    for child in gathered:
        if links[child, DEPTH] + links[child, HEIGHT] >= rules.max_depth:
            return False

    before = score(state)
    new = create(state, node)
    _hand_over(state, evidence, gathered, False, node, new)
    links[node, SIZE] += links[new, SIZE]
    refresh_below(state, evidence, rules, new)
    refresh_above(state, evidence, rules, node)
    return _decide(state, heat, stream, before, -log_chance(state, parts, gathered))


@inner
def remove_level(
    state: State, evidence: Evidence, rules: Rules, heat: Heat, stream: np.ndarray, one: int, other: int
) -> bool:
    """The reverse of `add_level`: hand the children of the lowest node that holds two pictures to its parent."""
    links = state.links
    node = _meeting(state, state.leaf[one], state.leaf[other])
    parent = links[node, PARENT]
    if links[node, WIDTH] == 0 or parent == 0 or links[parent, WIDTH] + links[node, WIDTH] - 1 > rules.max_children:
        return False
    if not _tried(heat, stream, links[parent, SIZE], False):
        return False

    before = score(state)
    gathered = state.parts[1, : links[node, WIDTH]]
    list_parts(state, node, gathered)
    remove(state, node, parent)
    for child in gathered:
        refresh_below(state, evidence, rules, child)
    refresh_above(state, evidence, rules, parent)
    parts = links[parent, CHILD : CHILD + links[parent, WIDTH]]
    gather(state, evidence, stream, parts, _branch(state, parent, one), _branch(state, parent, other))
    return _decide(state, heat, stream, before, log_chance(state, parts, gathered))


@inner
def _any_node(state: State, stream: np.ndarray) -> int:
    while True:
        node = 1 + below(stream, state.counters[HIGHEST])
        if state.links[node, PARENT] != FREE:
            return node


@inner
def _near_node(state: State, evidence: Evidence, stream: np.ndarray, pictures: np.ndarray, edges: int) -> int:
    """Follow one of the `edges` that leave the marked `pictures`, and pick any node on the path at its end."""
    wanted, node = below(stream, edges), 0
    for picture in pictures:
        for edge in range(evidence.edge_offsets[picture], evidence.edge_offsets[picture + 1]):
            if state.marks[evidence.edge_ends[edge]] != state.counters[MARK]:
                node = state.leaf[evidence.edge_ends[edge]] if wanted == 0 else node
                wanted -= 1
    for _ in range(below(stream, state.links[node, DEPTH] + 1)):
        node = state.links[node, PARENT]
    return node


@inner
def regraft(state: State, evidence: Evidence, rules: Rules, heat: Heat, stream: np.ndarray) -> bool:
    """Cut out a subtree, and make it a child of another node, or pair it with one under a new parent.

    The old and the new place are both drawn from the tree that is left, so their chances can be compared.
    """
    links = state.links
    node, nodes_before = _any_node(state, stream), state.counters[NODES]
    parent, size = links[node, PARENT], links[node, SIZE]
    if parent == 0 or not _tried(heat, stream, size, False):
        return False

    before = score(state)
    pictures = state.listed[:size]
    list_members(state, node, pictures)
    mark(state, pictures)
    detach(state, node)
    old = _lift_only_child(state, evidence, rules, parent)
    edges = _pull(state, evidence, pictures, True)
    left = old if old == parent else links[old, PARENT]
    _carry(state, left, -size)
    refresh_above(state, evidence, rules, left)

    far = _FAR if edges else 1.0
    new = _any_node(state, stream) if uniform(stream) < far else _near_node(state, evidence, stream, pictures, edges)
    pair = uniform(stream) < 0.5
    above = new
    while above != 0 and above != node:
        above = links[above, PARENT]
    room = links[new, DEPTH] + links[new, HEIGHT] < rules.max_depth if pair else links[new, WIDTH] > 0
    room = room and above == 0 and links[new, DEPTH] + links[node, HEIGHT] < rules.max_depth
    if not room or (new == old and pair == (old != parent)):
        _pull(state, evidence, pictures, False)
        return finish(state, False)
    back = far / state.counters[NODES] + (1 - far) * state.pull[old] / max(edges, 1)
    forth = far / state.counters[NODES] + (1 - far) * state.pull[new] / max(edges, 1)

    host = _insert_above(state, new) if pair else new
    attach(state, node, host)
    _carry(state, host, size)
    _pull(state, evidence, pictures, False)
    if pair:
        refresh_below(state, evidence, rules, new)
    if links[node, DEPTH] != links[host, DEPTH] + 1:
        refresh_below(state, evidence, rules, node)
    refresh_above(state, evidence, rules, host)
    return _decide(state, heat, stream, before, math.log(back / forth * nodes_before / state.counters[NODES]))


@entry
def attempt(whole: State, given: Evidence, prior: Rules, heat: Heat, stream: np.ndarray, move: int, times: int) -> int:
    """Try one kind of move several times, and count those accepted."""
    state, evidence, rules = refer(whole), refer(given), refer(prior)
    pictures, accepted = len(state.leaf), 0
    for turn in range(times):
        if move == PICTURE:
            accepted += move_picture(state, evidence, rules, heat, stream, turn % pictures)
        elif move == REGRAFT:
            accepted += regraft(state, evidence, rules, heat, stream)
        else:
            # Two pictures chosen without a look at the tree, so the reverse move is as likely to get them.
            one = below(stream, pictures)
            other = below(stream, pictures) if uniform(stream) < _FAR else _neighbour(evidence, stream, one)
            while uniform(stream) < 0.6:
                other = _neighbour(evidence, stream, other)
            if one == other:
                continue
            forwards = uniform(stream) < 0.5
            if move == SPLIT_MERGE and forwards:
                accepted += split(state, evidence, rules, heat, stream, one, other)
            elif move == SPLIT_MERGE:
                accepted += merge(state, evidence, rules, heat, stream, one, other)
            elif forwards:
                accepted += add_level(state, evidence, rules, heat, stream, one, other)
            else:
                accepted += remove_level(state, evidence, rules, heat, stream, one, other)
    return accepted
