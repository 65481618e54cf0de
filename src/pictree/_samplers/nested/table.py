"""The part of the infinite tree that has been looked at, with one draw of its sticks and parameters.

A node's address opens the random streams of its parameters. That of a node which is not in the table yet is a hash of
its parent's address and its place in the stick order. So it already has its stick and parameters from the prior, the
same for every picture and thread that reaches it.

A node's parameters are one row: the log odds of each atom; the log probability of a patch that uses no atom; the log
probability of each word. The log likelihood of anything at the node is a dot product with that row.
"""

import math
from typing import NamedTuple

import numpy as np

from pictree._records.shape import Shape
from pictree._samplers.distributions import log_beta
from pictree._samplers.jit import int64, kernel
from pictree._samplers.nested.beta import envelope_of, log_add, log_odds, prior_stick, rare_log_odds
from pictree._samplers.nested.collapsed import Prior
from pictree._samplers.streams import log_gamma, mix, open_stream, restart, uniform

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


def lay_out(places: np.ndarray, keep_places: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each node's parent, in increasing order, and each picture's path through the nodes, padded with -1.

    `places` is (pictures, levels): 0 for the root, then the place of each node of the path, padded with -1. With
    `keep_places`, every place before an occupied one gets a node too.
    """
    parent, paths, width = np.array([-1]), np.where(places < 0, -1, 0), places.max() + 1
    for depth in range(1, places.shape[1]):
        going = places[:, depth] >= 0
        wanted = paths[going, depth - 1] * width + places[going, depth]
        tier = np.unique(wanted)
        if keep_places:
            tier = np.unique([key for last in tier.tolist() for key in range(last - last % width, last + 1)])
        paths[going, depth] = len(parent) + np.searchsorted(tier, wanted)
        parent = np.append(parent, tier // width).astype(np.int64)
    return parent, paths


def draw_nodes(
    parent: np.ndarray, paths: np.ndarray, keep_places: bool, gamma: float, rng: np.random.Generator
) -> np.ndarray:
    """The NODE of each node of `lay_out`, with its stick drawn given the paths.

    Where places mean nothing the weights are Dirichlet(counts, gamma), which is stick-breaking without the 1.
    """
    nodes, index = np.zeros(len(parent), NODE), np.arange(len(parent))
    eldest, youngest = np.searchsorted(parent, parent), np.searchsorted(parent, parent, "right") - 1
    nodes["parent"], nodes["depth"], nodes["place"] = parent, Shape(parent, index).depths(), index - eldest
    nodes["first"] = np.where(np.isin(index, parent), np.searchsorted(parent, index), -1)
    nodes["next"] = np.where(index < youngest, index + 1, -1)
    nodes["through"] = through = np.bincount(paths[paths >= 0])
    nodes["address"] = rng.integers(2**63, size=len(nodes))

    taken, left = log_beta(through + float(keep_places), gamma + through.cumsum()[youngest] - through.cumsum(), rng)
    taken[0] = 0.0
    so_far = np.append(0.0, np.where(index < youngest, left, 0.0).cumsum())  # the youngest may leave next to nothing
    before = so_far[index] - so_far[eldest]
    nodes["log_stick"], nodes["log_weight"], nodes["log_rest"] = taken, before + taken, before + left
    return nodes


@kernel
def address_of(parent_address: int, place: int) -> int:
    return int64(mix(mix(np.uint64(parent_address)) + np.uint64(place + 1)) >> np.uint64(1))


@kernel
def unborn_stick(address: int, gamma: float) -> tuple[float, float]:
    return prior_stick(open_stream(address, int64(-1)), gamma)


@kernel
def pick_child(
    nodes: np.ndarray, child: int, place: int, parent_address: int, gamma: float, stream: np.ndarray
) -> tuple[int, int]:
    """Pick by weight among the siblings from `child` (-1 if unborn) at `place` on. Returns the same pair."""
    while True:
        taken = nodes[child]["log_stick"] if child >= 0 else unborn_stick(address_of(parent_address, place), gamma)[0]
        if math.log(uniform(stream)) < taken:
            return child, place
        if child >= 0:
            child = nodes[child]["next"]
        place += 1


@kernel
def draw_row(address: int, seen: np.ndarray, prior: Prior, row: np.ndarray) -> None:
    """Draw a node's `pi` and `psi` given `seen`, its counts by column."""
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
def draw_rows(nodes: np.ndarray, seen: np.ndarray, prior: Prior, rows: np.ndarray) -> None:
    for node in range(len(nodes)):
        draw_row(nodes[node]["address"], seen[node], prior, rows[node])


@kernel
def may_exceed(address: int, code: np.ndarray, power: float, prior: Prior, floor: float) -> bool:
    """Whether an unborn node's log likelihood may exceed `floor`, for patches that use the atoms of `code`.

    It usually looks at only one or two of them: most of the prior's probabilities are minute.
    """
    a, b, ceiling = prior.counts[0], prior.counts[prior.bounds[0] - 1], 0.0
    stream, envelope = np.empty(1, np.uint64), envelope_of(a, b)
    for atom in code:
        if ceiling > floor:
            restart(stream, address, int64(atom))
            ceiling -= power * log_add(0.0, -rare_log_odds(stream, a, b, envelope))
    return ceiling > floor
