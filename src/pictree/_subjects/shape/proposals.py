"""How a move divides the parts of a node: the pictures of a leaf, or the children of an inner node."""

import math

import numpy as np

from pictree._samplers.inner import inner
from pictree._samplers.streams import uniform
from pictree._subjects.shape.state import CHILD, WIDTH, State, blend, list_members, summing
from pictree._subjects.shape.target import Evidence


@inner
def list_parts(state: State, node: int, found: np.ndarray) -> None:
    if state.links[node, WIDTH] == 0:
        list_members(state, node, found)
    for index in range(state.links[node, WIDTH]):
        found[index] = state.links[node, CHILD + index]


@inner
def _read(state: State, evidence: Evidence, part: int, is_picture: bool, point: np.ndarray) -> None:
    """Write the vector of a part to `point`, with the channels on one scale."""
    values, mean = evidence.values[part * is_picture], state.numbers[part * (not is_picture), -len(point) :]
    for channel in range(len(evidence.power)):
        scale = math.sqrt(evidence.power[channel] / evidence.spread[channel])
        for column in range(np.uint64(evidence.bounds[channel]), np.uint64(evidence.bounds[channel + 1])):
            point[column] = scale * (values[column] if is_picture else mean[column])


@summing
def _distance(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for index in range(len(one)):
        total += (one[index] - other[index]) ** 2
    return total


@inner
def halve(
    state: State, evidence: Evidence, parts: np.ndarray, are_pictures: bool, first: int, second: int, blind: bool
) -> None:
    """Set each part's chance of going with `second` and not `first`: even if `blind`, else by 2-means from them."""
    chances, point = state.chances, state.points[2]
    doubt = min(0.1, 0.5 / len(parts))
    for index in range(len(parts)):
        chances[index] = 1.0 if parts[index] == second else 0.0 if parts[index] == first else 0.5
    for _ in range(0 if blind else 3):
        for side in range(2):
            count = 0
            for index in range(len(parts)):
                if abs(chances[index] - side) < 0.5:
                    _read(state, evidence, parts[index], are_pictures, point if count else state.points[side])
                    count += 1
                    if count > 1:
                        blend(state.points[side], point, 1.0 / count)
        for index in range(len(parts)):
            if 0.0 < chances[index] < 1.0:
                _read(state, evidence, parts[index], are_pictures, point)
                nearer = _distance(point, state.points[1]) < _distance(point, state.points[0])
                chances[index] = 1.0 - doubt if nearer else doubt


@inner
def gather(state: State, evidence: Evidence, stream: np.ndarray, nodes: np.ndarray, first: int, second: int) -> None:
    """Set each node's chance of joining `first` and `second`: high within a random multiple of their distance."""
    one, other, point = state.points[0], state.points[1], state.points[2]
    _read(state, evidence, first, False, one)
    _read(state, evidence, second, False, other)
    limit = (1 + 3 * uniform(stream)) * _distance(one, other)
    for index, node in enumerate(nodes):
        _read(state, evidence, node, False, point)
        near = _distance(point, one) + _distance(point, other) < limit
        state.chances[index] = 1.0 if node in (first, second) else 0.9 if near else 0.05


@inner
def draw(state: State, stream: np.ndarray, parts: np.ndarray, chosen: np.ndarray) -> int:
    """Write the parts that win their chance to `chosen`, and count them."""
    count = 0
    for index in range(len(parts)):
        if uniform(stream) < state.chances[index]:
            chosen[count] = parts[index]
            count += 1
    return count


@inner
def log_chance(state: State, parts: np.ndarray, chosen: np.ndarray) -> float:
    """Of `draw` giving `chosen`, which is in the order of `parts`."""
    total, count = 0.0, 0
    for index in range(len(parts)):
        won = count < len(chosen) and parts[index] == chosen[count]
        count += won
        total += math.log(state.chances[index] if won else 1.0 - state.chances[index])
    return total
