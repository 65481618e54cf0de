"""A tree that can be edited, scored and put back, in arrays that kernels can work on.

Each node holds the log target of its subtree and a Gaussian message about its own mean, so an edit costs one pass up
the paths that it touches. Slot 0 stands above the root, which lets the root be replaced like any other node.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from pictree._records.shape import Shape, tidy
from pictree._samplers.inner import inner, inner_with, refer
from pictree._samplers.jit import kernel_with
from pictree._subjects.shape.target import Evidence, Rules

# Columns of State.links; a free slot has the parent FREE.
# PINS counts the pinned pictures below, and KEPT is the lowest kept node that has them all. A leaf also has the sum and
# the sum of squares of their kept nodes, which show at once whether those are all the same.
PARENT, DEPTH, HEIGHT, SIZE, WIDTH, PINS, KEPT, PIN_SUM, PIN_SQUARES, CHILD = range(10)
FREE = -2
# Columns of State.numbers. From MESSAGE on: a precision per channel, the mean's squared length per channel, the mean.
SCORE, INSIDE, MESSAGE = range(3)
# Entries of State.counters.
TOUCHED, SPARE, SPARE_BEFORE, NODES, NODES_BEFORE, HIGHEST, MARK = range(7)

# These kernels allocate nothing, so they need not count references to the two dozen arrays that they are handed.
entry = kernel_with(_nrt=False)
summing = inner_with({"reassoc", "contract"})  # for finite numbers; vectorises


class State(NamedTuple):
    links: np.ndarray  # (slots, CHILD + max_children) int64
    numbers: np.ndarray  # (slots, MESSAGE + 2 channels + dimensions) float64; INSIDE: a leaf's weight of inner edges
    old_links: np.ndarray  # both as they were before the edit in hand, for the slots in `touched`
    old_numbers: np.ndarray
    is_touched: np.ndarray
    touched: np.ndarray
    spare: np.ndarray  # stack of free slots
    counters: np.ndarray
    leaf: np.ndarray  # (pictures,); this and the two below change only once an edit is accepted
    head: np.ndarray  # (slots,): a leaf's first picture, or -1
    chain: np.ndarray  # (pictures, 2): the one before and the one after it in its leaf, or -1
    marks: np.ndarray  # (pictures,) scratch
    listed: np.ndarray  # (pictures,) scratch
    parts: np.ndarray  # (2, pictures) scratch: what a move divides, and the share of it that moves
    chances: np.ndarray  # (pictures,) scratch
    points: np.ndarray  # (3, dimensions) scratch
    queue: np.ndarray  # (slots,) scratch
    pull: np.ndarray  # (slots,) scratch, zero between moves
    of_width: np.ndarray  # the terms of the shape's log prior that follow from a node's children being so many,
    of_size: np.ndarray  # and from a child's pictures being so many


def build(shape: Shape, evidence: Evidence, rules: Rules) -> State:
    pictures, nodes = len(shape.leaf), len(shape.parent)
    slots = max(nodes, 2 * pictures // rules.min_leaf) + 2 * np.count_nonzero(evidence.pinned >= 0) + 8
    link_shape = slots, CHILD + 2 * rules.max_children  # room for a merge that the prior then rejects
    number_shape = slots, MESSAGE + 2 * len(evidence.power) + evidence.values.shape[1]
    widths = np.arange(2 * rules.max_children + 1)
    state = State(
        links=np.zeros(link_shape, np.int64),
        numbers=np.zeros(number_shape),
        old_links=np.zeros(link_shape, np.int64),
        old_numbers=np.zeros(number_shape),
        is_touched=np.zeros(slots, np.int64),
        touched=np.zeros(slots, np.int64),
        spare=np.arange(slots - 1, -1, -1),
        counters=np.array([0, slots - nodes - 1, 0, nodes, 0, nodes, 0]),
        leaf=shape.leaf + 1,
        head=np.full(slots, -1),
        chain=np.full((pictures, 2), -1),
        marks=np.zeros(pictures, np.int64),
        listed=np.zeros(pictures, np.int64),
        parts=np.zeros((2, pictures), np.int64),
        chances=np.zeros(pictures),
        points=np.zeros((3, evidence.values.shape[1])),
        queue=np.zeros(slots, np.int64),
        pull=np.zeros(slots),
        of_width=gammaln(widths + 1) + gammaln(widths * rules.balance) - widths * gammaln(rules.balance),
        of_size=gammaln(np.arange(pictures + 1) + rules.balance),
    )
    state.links[:, PARENT] = FREE
    state.links[0, : DEPTH + 1] = -1
    state.links[1 : nodes + 1, DEPTH] = shape.depths()
    _plant(state, evidence, shape.parent + 1)
    rescore(state, evidence, rules)
    return state


def shape_of(state: State) -> Shape:
    return tidy(state.links[1:, PARENT] - 1, state.leaf - 1)


@inner
def score(state: State) -> float:
    """The log target, up to a constant."""
    return state.numbers[state.links[0, CHILD], SCORE]


@inner
def touch(state: State, node: int) -> None:
    """Call before changing a node, so that `finish` can put it back."""
    if not state.is_touched[node]:
        state.is_touched[node] = 1
        state.touched[state.counters[TOUCHED]] = node
        state.counters[TOUCHED] += 1
        _copy_row(state.links, state.old_links, state.numbers, state.old_numbers, node)


@inner
def _copy_row(links: np.ndarray, to_links: np.ndarray, numbers: np.ndarray, to_numbers: np.ndarray, node: int) -> None:
    for column in range(links.shape[1]):
        to_links[node, column] = links[node, column]
    for column in range(numbers.shape[1]):
        to_numbers[node, column] = numbers[node, column]


@inner
def finish(state: State, accept: bool) -> bool:
    """Keep the edit in hand, or undo it."""
    counters = state.counters
    for index in range(counters[TOUCHED]):
        node = state.touched[index]
        state.is_touched[node] = 0
        if not accept:
            _copy_row(state.old_links, state.links, state.old_numbers, state.numbers, node)
        elif state.links[node, PARENT] == FREE:
            state.spare[counters[SPARE]] = node
            counters[SPARE] += 1
    if not accept:
        counters[SPARE], counters[NODES] = counters[SPARE_BEFORE], counters[NODES_BEFORE]
    counters[TOUCHED], counters[SPARE_BEFORE], counters[NODES_BEFORE] = 0, counters[SPARE], counters[NODES]
    return accept


@inner
def attach(state: State, node: int, parent: int) -> None:
    touch(state, node)
    touch(state, parent)
    links = state.links
    links[node, PARENT] = parent
    links[parent, CHILD + links[parent, WIDTH]] = node
    links[parent, WIDTH] += 1


@inner
def detach(state: State, node: int) -> None:
    links = state.links
    parent = links[node, PARENT]
    touch(state, parent)
    links[parent, WIDTH] -= 1
    for column in range(CHILD, CHILD + links[parent, WIDTH]):
        if links[parent, column] == node:
            links[parent, column] = links[parent, CHILD + links[parent, WIDTH]]


@inner
def create(state: State, parent: int) -> int:
    """A new, empty child of `parent`."""
    counters = state.counters
    counters[SPARE] -= 1
    counters[NODES] += 1
    node = state.spare[counters[SPARE]]
    counters[HIGHEST] = max(counters[HIGHEST], node)
    touch(state, node)
    for column in range(CHILD):
        state.links[node, column] = 0
    for column in range(state.numbers.shape[1]):
        state.numbers[node, column] = 0.0
    state.links[node, DEPTH] = state.links[parent, DEPTH] + 1
    attach(state, node, parent)
    return node


@inner
def remove(state: State, node: int, heir: int) -> None:
    """Take a node out, and hand its children, if any, to `heir`."""
    touch(state, node)
    detach(state, node)
    for column in range(CHILD, CHILD + state.links[node, WIDTH]):
        attach(state, state.links[node, column], heir)
    state.links[node, PARENT] = FREE
    state.counters[NODES] -= 1


@inner
def set_leaf(state: State, picture: int, leaf: int) -> None:
    """Record that an accepted edit has put `picture` in `leaf`."""
    chain = state.chain
    before, after = chain[picture, 0], chain[picture, 1]
    if before >= 0:
        chain[before, 1] = after
    elif state.head[state.leaf[picture]] == picture:
        state.head[state.leaf[picture]] = after
    if after >= 0:
        chain[after, 0] = before
    chain[picture, 0], chain[picture, 1] = -1, state.head[leaf]
    if state.head[leaf] >= 0:
        chain[state.head[leaf], 0] = picture
    state.head[leaf] = picture
    state.leaf[picture] = leaf


@inner
def _queue_subtree(state: State, node: int) -> int:
    """List `node` and all below it in `state.queue`, parents first, and count them."""
    state.queue[0] = node
    done, count = 0, 1
    while done < count:
        for column in range(CHILD, CHILD + state.links[state.queue[done], WIDTH]):
            state.queue[count] = state.links[state.queue[done], column]
            count += 1
        done += 1
    return count


@inner
def list_members(state: State, node: int, found: np.ndarray) -> None:
    """Write the pictures under `node` to the start of `found`."""
    count = 0
    for index in range(_queue_subtree(state, node)):
        picture = state.head[state.queue[index]]
        while picture >= 0:
            found[count] = picture
            count += 1
            picture = state.chain[picture, 1]


@inner
def mark(state: State, pictures: np.ndarray) -> None:
    state.counters[MARK] += 1
    for picture in pictures:
        state.marks[picture] = state.counters[MARK]


@inner
def weight_within(state: State, evidence: Evidence, pictures: np.ndarray) -> float:
    """The weight of the edges among `pictures`."""
    mark(state, pictures)
    total = 0.0
    for picture in pictures:
        for edge in range(evidence.edge_offsets[picture], evidence.edge_offsets[picture + 1]):
            if state.marks[evidence.edge_ends[edge]] == state.counters[MARK]:
                total += evidence.edge_weights[edge]
    return total / 2


@inner
def absorb(state: State, evidence: Evidence, leaf: int, picture: int, sign: float) -> None:
    """Add a picture's vectors to a leaf's message, or with `sign` -1 take them out."""
    touch(state, leaf)
    if len(evidence.pinned) and evidence.pinned[picture] >= 0:
        state.links[leaf, PINS] += int(sign)
        state.links[leaf, PIN_SUM] += int(sign) * evidence.pinned[picture]
        state.links[leaf, PIN_SQUARES] += int(sign) * evidence.pinned[picture] ** 2
    row, values, channels = state.numbers[leaf], evidence.values[picture], len(evidence.power)
    mean = row[MESSAGE + 2 * channels :]
    for channel in range(channels):
        weight = sign * evidence.precision[picture, channel]
        if weight != 0.0:
            total = row[MESSAGE + channel] + weight
            emptied = total < 1e-9 * abs(weight)
            row[MESSAGE + channel] = 0.0 if emptied else total
            share = 0.0 if emptied else weight / total
            start, stop = evidence.bounds[channel], evidence.bounds[channel + 1]
            blend(mean[start:stop], values[start:stop], share)


@summing
def blend(mean: np.ndarray, towards: np.ndarray, share: float) -> None:
    for index in range(len(mean)):
        mean[index] += share * (towards[index] - mean[index])


@summing
def _square(vector: np.ndarray) -> float:
    total = 0.0
    for index in range(len(vector)):
        total += vector[index] * vector[index]
    return total


@inner
def _honours_pins(links: np.ndarray, kept: np.ndarray, node: int) -> bool:
    """Update a node's PINS and KEPT. A leaf may not mix kept nodes, and an inner node may join only whole ones."""
    row = links[node]
    if row[WIDTH] == 0:
        row[KEPT] = row[PIN_SUM] // max(row[PINS], 1)
        return row[PINS] * row[PIN_SQUARES] == row[PIN_SUM] ** 2
    row[PINS] = 0
    for child in row[CHILD : CHILD + row[WIDTH]]:
        if links[child, PINS]:
            one = links[child, KEPT]
            other = row[KEPT] if row[PINS] else one
            while one != other:
                one, other = min(one, other), kept[max(one, other), 0]
            row[KEPT] = one
            row[PINS] += links[child, PINS]
    for child in row[CHILD : CHILD + row[WIDTH]]:
        if links[child, PINS] and links[child, KEPT] != row[KEPT]:
            branch = links[child, KEPT]
            while kept[branch, 0] != row[KEPT]:
                branch = kept[branch, 0]
            if links[child, PINS] != kept[branch, 1]:
                return False
    return True


@inner
def refresh(state: State, evidence: Evidence, rules: Rules, node: int) -> None:
    touch(state, node)
    _work_out(state, evidence, rules, node)


@inner
def _work_out(state: State, evidence: Evidence, rules: Rules, node: int) -> None:
    """Set a node's score, height and message from its children's, which must be up to date."""
    links, numbers = state.links, state.numbers
    depth, size, width = links[node, DEPTH], links[node, SIZE], links[node, WIDTH]
    row, channels = numbers[node], len(evidence.power)
    mean_at = MESSAGE + 2 * channels
    children = links[node, CHILD : CHILD + width]
    links[node, HEIGHT] = 0
    if width == 0:
        allowed = depth <= rules.max_depth and (size >= rules.min_leaf or depth == 0 or links[node, PINS] > 0)
        total = row[INSIDE] * rules.edge_reward
    else:
        allowed = depth < rules.max_depth and 2 <= width <= rules.max_children
        total = state.of_width[width] - math.lgamma(size + width * rules.balance) - rules.node_cost
        for child in children:
            total += numbers[child, SCORE] + state.of_size[links[child, SIZE]]
            links[node, HEIGHT] = max(links[node, HEIGHT], links[child, HEIGHT] + 1)
    rest = math.exp(rules.scales[depth + 1]) if depth + 1 < rules.max_depth else 0.0
    to_inner = math.exp(rules.scales[min(depth, rules.max_depth - 1)]) - rest
    to_leaf = to_inner + rest / (1.0 + math.exp(-2.0 * rules.scales[-1]))
    for channel in range(channels):
        start, stop = mean_at + evidence.bounds[channel], mean_at + evidence.bounds[channel + 1]
        half_power, mean = evidence.power[channel] / 2, row[start:stop]
        unit = evidence.spread[channel] * math.exp(rules.scales[rules.max_depth + channel])
        if width:
            row[MESSAGE + channel] = 0.0
        for child in children:
            if numbers[child, MESSAGE + channel] > 0.0:
                step = unit * (to_inner if links[child, WIDTH] else to_leaf)
                weight = 1.0 / (1.0 / numbers[child, MESSAGE + channel] + step)
                total += half_power * (
                    len(mean) * math.log(weight) - weight * numbers[child, MESSAGE + channels + channel]
                )
                row[MESSAGE + channel] += weight
                blend(mean, numbers[child, start:stop], weight / row[MESSAGE + channel])
        weight = row[MESSAGE + channel]
        if weight > 0.0:
            row[MESSAGE + channels + channel] = square = _square(mean)
            total -= half_power * (len(mean) * math.log(weight) - weight * square)
        else:
            for index in range(len(mean)):
                mean[index] = 0.0
    if len(evidence.pinned) and not _honours_pins(links, evidence.kept, node):
        allowed = False
    row[SCORE] = total if allowed else -math.inf


@inner
def refresh_below(state: State, evidence: Evidence, rules: Rules, node: int) -> None:
    """Refresh a subtree that may stand at a new depth."""
    count = _queue_subtree(state, node)
    for below in state.queue[:count]:
        touch(state, below)
        state.links[below, DEPTH] = state.links[state.links[below, PARENT], DEPTH] + 1
    for index in range(count - 1, -1, -1):
        refresh(state, evidence, rules, state.queue[index])


@inner
def refresh_above(state: State, evidence: Evidence, rules: Rules, node: int) -> None:
    """Refresh `node` and its ancestors."""
    while node > 0:
        refresh(state, evidence, rules, node)
        node = state.links[node, PARENT]


@entry
def rescore(whole: State, evidence: Evidence, rules: Rules) -> float:
    """The score after a change to the scales."""
    state = refer(whole)
    for index in range(_queue_subtree(state, state.links[0, CHILD]) - 1, -1, -1):
        _work_out(state, refer(evidence), refer(rules), state.queue[index])
    return score(state)


@entry
def _plant(whole: State, given: Evidence, parent: np.ndarray) -> None:
    state, evidence = refer(whole), refer(given)
    for index in range(len(parent)):
        attach(state, index + 1, parent[index])
    for picture in range(len(state.leaf)):
        node = state.leaf[picture]
        set_leaf(state, picture, node)
        absorb(state, evidence, node, picture, 1.0)
        for edge in range(evidence.edge_offsets[picture], evidence.edge_offsets[picture + 1]):
            if state.leaf[evidence.edge_ends[edge]] == node:
                state.numbers[node, INSIDE] += evidence.edge_weights[edge] / 2
        while node > 0:
            state.links[node, SIZE] += 1
            node = state.links[node, PARENT]
    finish(state, True)
