"""The part of the infinite tree that has been looked at, with one draw of its sticks and parameters.

A node is known by its place in the stick order of each ancestor. Its address, a hash of those places, opens the
random streams of its stick and parameters. So a node that is not in the table yet already has its draw from the
prior, the same for every picture and thread that reaches it.

A node's parameters are one row: the log odds of each atom; the log probability of a patch that uses no atom; the log
probability of each word. The log likelihood of anything at the node is a dot product with that row.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from pictree._samplers.jit import kernel
from pictree._samplers.nested.beta import envelope_of, log_add, log_beta, log_odds, rare_log_odds
from pictree._samplers.streams import log_gamma, mix, open_stream, restart, uniform

# Numba compiles a kernel anew for each literal or narrower integer that it is passed.
int64 = cast(Callable[[Any], int], np.int64)

NODE = np.dtype(
    [
        ("parent", np.int64),
        ("depth", np.int64),
        ("place", np.int64),
        ("first", np.int64),  # child, or -1; a node's children fill places 0, 1, ... and come after it in the table
        ("next", np.int64),  # sibling, or -1
        ("through", np.int64),  # pictures at the node or below
        ("address", np.int64),
        ("log_stick", np.float64),
        ("log_weight", np.float64),
        ("log_rest", np.float64),  # the weight of all later siblings
    ]
)


class Table(NamedTuple):
    nodes: np.ndarray  # (capacity,) NODE
    rows: np.ndarray  # (capacity, columns) float32
    size: np.ndarray  # (1,) int64: how many are in use

    def doubled(self) -> "Table":
        nodes, rows = (np.concatenate([part, np.zeros_like(part)]) for part in (self.nodes, self.rows))
        return Table(nodes, rows, self.size)


class Prior(NamedTuple):
    counts: np.ndarray  # (columns,) float64: Beta's first parameter for each atom, its second, Dirichlet's for words
    bounds: np.ndarray  # (vocabularies + 1,) int64: the columns of each vocabulary; the first is atoms + 1
    gamma: float


@kernel
def address_of(parent_address: int, place: int) -> int:
    return int64(mix(mix(np.uint64(parent_address)) + np.uint64(place + 1)) >> np.uint64(1))


@kernel
def draw_stick(address: int, a: float, b: float) -> tuple[float, float]:
    return log_beta(open_stream(address, int64(-1)), a, b)


@kernel
def draw_row(address: int, seen: np.ndarray, prior: Prior, row: np.ndarray) -> None:
    """Draw a node's parameters given `seen`, the sum of its evidence by column."""
    counts, bounds = prior.counts, prior.bounds
    atoms = bounds[0] - 1
    stream = open_stream(address, atoms)
    for vocabulary in range(len(bounds) - 1):
        total = -math.inf
        for word in range(bounds[vocabulary], bounds[vocabulary + 1]):
            row[word] = log_gamma(stream, counts[word] + seen[word])
            total = log_add(total, float(np.float64(row[word])))
        for word in range(bounds[vocabulary], bounds[vocabulary + 1]):
            row[word] -= total
    a, b, none = counts[0], counts[atoms], 0.0
    envelope = envelope_of(a, b + seen[atoms])
    for atom in range(atoms):
        restart(stream, address, atom)
        if seen[atom] == 0.0:
            row[atom] = rare_log_odds(stream, a, b + seen[atoms], envelope)
        else:
            row[atom] = log_odds(stream, a + seen[atom], b + max(seen[atoms] - seen[atom], 0.0))
        none -= log_add(0.0, float(np.float64(row[atom])))
    row[atoms] = none


@kernel
def draw_rows(table: Table, seen: np.ndarray, prior: Prior, start: int, stop: int) -> None:
    for node in range(start, stop):
        draw_row(table.nodes[node]["address"], seen[node], prior, table.rows[node])


@kernel
def may_exceed(address: int, columns: np.ndarray, value: float, prior: Prior, floor: float) -> bool:
    """Whether an unborn node's log likelihood may exceed `floor`, for evidence of at least `value` in `columns`.

    It looks only at the atoms in use, and usually at one or two: most of the prior's probabilities are minute.
    """
    atoms = prior.bounds[0] - 1
    a, b, ceiling = prior.counts[0], prior.counts[atoms], 0.0
    stream, envelope = open_stream(address, atoms), envelope_of(a, b)
    for atom in columns:
        if atom < atoms and ceiling > floor:
            restart(stream, address, int64(atom))
            ceiling -= value * log_add(0.0, -rare_log_odds(stream, a, b, envelope))
    return ceiling > floor


@kernel
def append_child(nodes: np.ndarray, size: np.ndarray, parent: int) -> int:
    """Give `parent` a child at its next place, as yet with no stick. There must be room."""
    child = size[0]
    size[0] += 1
    node = nodes[child]
    node["parent"], node["depth"] = parent, nodes[parent]["depth"] + 1
    node["first"], node["next"], node["through"], node["place"] = -1, -1, 0, 0
    node["log_rest"] = 0.0
    last = nodes[parent]["first"]
    if last < 0:
        nodes[parent]["first"] = child
    else:
        while nodes[last]["next"] >= 0:
            last = nodes[last]["next"]
        nodes[last]["next"] = child
        node["place"], node["log_rest"] = nodes[last]["place"] + 1, nodes[last]["log_rest"]
    node["address"] = address_of(nodes[parent]["address"], node["place"])
    return child


@kernel
def break_stick(nodes: np.ndarray, child: int, before: float, a: float, b: float) -> None:
    """Give `child` a Beta(a, b) share of the weight `exp(before)` that its earlier siblings left."""
    node = nodes[child]
    taken, left = draw_stick(node["address"], a, b)
    node["log_stick"], node["log_weight"], node["log_rest"] = taken, before + taken, before + left


@kernel
def child_at(nodes: np.ndarray, parent: int, place: int) -> int:
    """The child at `place`, or -1 if it is not in the table."""
    child = nodes[parent]["first"]
    while child >= 0 and nodes[child]["place"] != place:
        child = nodes[child]["next"]
    return child


@kernel
def pick_child(
    nodes: np.ndarray, child: int, place: int, parent_address: int, gamma: float, stream: np.ndarray
) -> tuple[int, int]:
    """Pick by weight among the siblings from `child` (-1 if unborn) at `place` on. Returns the same pair."""
    while True:
        taken = (
            nodes[child]["log_stick"] if child >= 0 else draw_stick(address_of(parent_address, place), 1.0, gamma)[0]
        )
        if math.log(uniform(stream)) < taken:
            return child, place
        if child >= 0:
            child = nodes[child]["next"]
        place += 1


@kernel
def count_path(nodes: np.ndarray, path: np.ndarray, change: int) -> None:
    for node in path:
        if node >= 0:
            nodes[node]["through"] += change


@kernel
def _link(places: np.ndarray, keep_places: bool, nodes: np.ndarray, size: np.ndarray, paths: np.ndarray) -> bool:
    """Fill `nodes` a depth at a time, and `paths` with each picture's nodes. False if there is too little room."""
    for depth in range(1, places.shape[1]):
        for picture in range(len(places)):
            parent, place = paths[picture, depth - 1], places[picture, depth]
            if place < 0:
                continue
            child = child_at(nodes, parent, place)
            while child < 0:
                if size[0] == len(nodes):
                    return False
                new = append_child(nodes, size, parent)
                if not keep_places:
                    nodes[new]["place"] = place
                if nodes[new]["place"] == place:
                    child = new
            nodes[child]["through"] += 1
            paths[picture, depth] = child
    return True


@kernel
def draw_sticks(nodes: np.ndarray, keep_places: bool, gamma: float) -> tuple[int, float]:
    """Number each node's children in the table's order and draw their weights given the paths.

    Where places mean nothing the weights are Dirichlet(counts, gamma), which is stick-breaking without the 1.
    Returns what gamma's conditional needs: the number of sticks, and the sum of the logs of what each left.
    """
    log_left = 0.0
    for parent in range(len(nodes)):
        later = 0
        child = nodes[parent]["first"]
        while child >= 0:
            later += nodes[child]["through"]
            child = nodes[child]["next"]
        child, place, before = nodes[parent]["first"], int64(0), 0.0
        while child >= 0:
            node = nodes[child]
            node["place"], node["address"] = place, address_of(nodes[parent]["address"], place)
            later -= node["through"]
            break_stick(nodes, child, before, node["through"] + (1.0 if keep_places else 0.0), gamma + later)
            child, place, before = node["next"], place + 1, node["log_rest"]
        log_left += before
    return len(nodes) - 1, log_left


def lay_out(places: np.ndarray, keep_places: bool, key: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The nodes in order of depth, and each picture's path through them, padded with -1.

    `places` is (pictures, levels): 0 for the root, then the place of each node of the path, padded with -1. With
    `keep_places`, every place before an occupied one gets a node too.
    """
    capacity = 64
    while True:
        nodes, size = np.zeros(capacity, NODE), np.ones(1, np.int64)
        nodes[0] = (-1, 0, 0, -1, -1, len(places), key, 0.0, 0.0, -np.inf)
        paths = np.full(places.shape, -1, np.int64)
        paths[:, 0] = 0
        if _link(places, keep_places, nodes, size, paths):
            return nodes[: size[0]], paths
        capacity *= 4


def places_of(nodes: np.ndarray, paths: np.ndarray) -> np.ndarray:
    return np.where(paths >= 0, nodes["place"][paths], -1)
