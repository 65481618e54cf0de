"""A picture's whole path, by retrospective Metropolis-Hastings (Papaspiliopoulos and Roberts, 2008).

From each node, a child up to the last occupied one is proposed by its weight times `fit`, the likelihood of all that
the picture shows at the child and below. Later children take the best of those fits as a stand-in; where no child is
occupied, the prior predictive. The stand-ins depend on who occupies what, so the reverse proposal is worked out anew.
"""

import math

import numpy as np

from pictree._samplers.jit import int64, kernel
from pictree._samplers.nested.beta import log_add
from pictree._samplers.nested.collapsed import Observed, Prior, Target, log_marginal
from pictree._samplers.nested.table import Table, address_of, draw_row, may_exceed, pick_child, unborn_stick
from pictree._samplers.streams import open_stream, uniform

PROPOSAL = np.dtype(
    [
        ("fit", np.float64),
        ("total", np.float64),  # log C: the sum of the proposal's weights over the node's children
        ("best", np.float64),  # log M: the stand-in
        ("last", np.int64),  # the last occupied child, or -1
    ]
)


@kernel
def pass_up(nodes: np.ndarray, proposals: np.ndarray, order: np.ndarray, own: np.ndarray, unborn: np.ndarray) -> None:
    """Set the proposals of the nodes in `order`, from its end. `unborn` is the predictive from each level down."""
    levels = len(unborn) - 1
    for index in range(len(order) - 1, -1, -1):
        node = order[index]
        below = nodes[node]["depth"] + 1
        if below > levels:
            continue
        best = total = unborn[below]
        highest = inside = -math.inf
        child, last = nodes[node]["first"] if below < levels else -1, -1
        while child >= 0:
            highest = max(highest, proposals[child]["fit"])
            inside = log_add(inside, nodes[child]["log_weight"] + proposals[child]["fit"])
            if nodes[child]["through"] > 0:
                last, best, total = child, highest, inside
            child = nodes[child]["next"]
        if last >= 0:
            total = log_add(total, best + nodes[last]["log_rest"])
        proposal = proposals[node]
        proposal["fit"], proposal["total"], proposal["best"], proposal["last"] = own[node] + total, total, best, last


@kernel
def log_excess(nodes: np.ndarray, proposals: np.ndarray, path: np.ndarray, places: np.ndarray) -> float:
    """The log of the chance of proposing `path` over its chance under the weights alone."""
    excess = 0.0
    for level in range(1, len(path)):
        if path[level - 1] >= 0:
            proposal = proposals[path[level - 1]]
            within = proposal["last"] >= 0 and places[level] <= nodes[proposal["last"]]["place"]
            excess += (proposals[path[level]]["fit"] if within else proposal["best"]) - proposal["total"]
    return excess


@kernel
def _propose(nodes: np.ndarray, proposals: np.ndarray, gamma: float, stream: np.ndarray, drawn: np.ndarray) -> None:
    """Draw a path from the root down: its nodes, which are -1 where it has left the table, places and addresses."""
    path, places, addresses, address = drawn[0], drawn[1], drawn[2], nodes[0]["address"]
    for level in range(1, len(path)):
        parent = path[level - 1]
        child, place, found = int64(-1), int64(0), False
        if parent >= 0:
            child, proposal, left = nodes[parent]["first"], proposals[parent], uniform(stream)
            while not found and proposal["last"] >= 0 and place <= nodes[proposal["last"]]["place"]:
                left -= math.exp(nodes[child]["log_weight"] + proposals[child]["fit"] - proposal["total"])
                found = left <= 0.0
                if not found:
                    child, place = nodes[child]["next"], place + 1
        if not found:
            child, place = pick_child(nodes, child, place, address, gamma, stream)
        address = nodes[child]["address"] if child >= 0 else address_of(address, place)
        path[level], places[level], addresses[level] = child, place, address


@kernel
def _shown(observed: Observed, picture: int, levels: np.ndarray, length: int, prior: Prior) -> np.ndarray:
    """What the picture has at each level of its path, in the columns of a node."""
    shown, power = np.zeros((length, len(prior.counts))), observed.power[picture]
    for patch in range(observed.offsets[picture], observed.offsets[picture + 1]):
        shown[levels[patch], prior.bounds[0] - 1] += power
        for use in range(observed.code_starts[patch], observed.code_starts[patch + 1]):
            shown[levels[patch], observed.code_atoms[use]] += power
    for word in range(observed.word_starts[picture], observed.word_starts[picture + 1]):
        shown[length - 1, observed.word_columns[word]] = observed.word_counts[word]
    return shown


@kernel
def _score(table: Table, start: int, stop: int, shown: np.ndarray, own: np.ndarray) -> None:
    """Set `own` of these nodes to the log likelihood of what is `shown` at their depth."""
    for level in range(len(shown)):
        columns = np.nonzero(shown[level])[0]
        for node in range(start, stop):
            if table.nodes[node]["depth"] == level:
                total = 0.0
                for column in columns:
                    total += shown[level, column] * table.rows[node, column]
                own[node] = total


@kernel
def _add_unborn(table: Table, size: int, prior: Prior, path: np.ndarray, places: np.ndarray) -> int:
    """Enter the path's unborn nodes, and their earlier siblings, in a table of `size` nodes. Returns its new size."""
    nodes, nothing = table.nodes, np.zeros(len(prior.counts))
    for level in range(1, len(path)):
        parent, last = nodes[path[level - 1]], nodes[path[level - 1]]["first"]
        while path[level] < 0:
            while last >= 0 and nodes[last]["next"] >= 0:
                last = nodes[last]["next"]
            node, before = nodes[size], nodes[last]["log_rest"] if last >= 0 else 0.0
            node["parent"], node["depth"], node["first"], node["next"] = path[level - 1], level, -1, -1
            if last >= 0:
                nodes[last]["next"], node["place"] = size, nodes[last]["place"] + 1
            else:
                parent["first"] = last = size
            node["address"] = address_of(parent["address"], node["place"])
            taken, left = unborn_stick(node["address"], prior.gamma)
            node["log_stick"], node["log_weight"], node["log_rest"] = taken, before + taken, before + left
            draw_row(node["address"], nothing, prior, table.rows[size])
            if node["place"] == places[level]:
                path[level] = size
            size += 1
    return size


@kernel
def _move_count(nodes: np.ndarray, left: np.ndarray, joined: np.ndarray) -> None:
    for level in range(len(left)):
        nodes[left[level]]["through"] -= 1
        nodes[joined[level]]["through"] += 1


@kernel
def move_paths(
    target: Target, table: Table, size: int, paths: np.ndarray, levels: np.ndarray, key: int, first: int
) -> tuple[int, int]:
    """Move the pictures from `first` on in turn, in a table of `size` nodes and then rows of zeros.

    Returns the picture at which it stopped, which is not the end if the table needs more room, and the new size.
    """
    (observed, prior, _, _), nodes = target, table.nodes
    own, proposals, everyone = np.zeros(len(nodes)), np.empty(len(nodes), PROPOSAL), np.arange(len(nodes))
    for picture in range(first, len(paths)):
        stream, length = open_stream(key, picture), 0
        for node in paths[picture]:
            length += node >= 0
        old, shown = paths[picture, :length], _shown(observed, picture, levels, length, prior)
        unborn, drawn, old_places = np.zeros(length + 1), np.zeros((3, length), np.int64), np.zeros(length, np.int64)
        for level in range(length - 1, 0, -1):
            unborn[level] = unborn[level + 1] + log_marginal(shown[level], prior)
        _score(table, int64(0), size, shown, own)
        pass_up(nodes, proposals, everyone[:size], own, unborn)

        _propose(nodes, proposals, prior.gamma, stream, drawn)
        new, places, addresses = drawn[0], drawn[1], drawn[2]
        if new[-1] == old[-1]:
            continue
        # The move is accepted if the new nodes' likelihood and the reverse proposal's excess make up `needed`.
        needed = math.log(uniform(stream)) + log_excess(nodes, proposals, new, places)
        old_weight, births, hopeful = 0.0, 0, True
        for level in range(1, length):
            old_places[level] = nodes[old[level]]["place"]
            old_weight += nodes[old[level]]["log_weight"]
            needed += own[old[level]] - (own[new[level]] if new[level] >= 0 else 0.0)
        for level in range(1, length):
            if new[level] < 0:
                # The reverse proposal's chance is at most 1, so its excess is at most `-old_weight`.
                code, power = np.nonzero(shown[level, : prior.bounds[0] - 1])[0], observed.power[picture]
                hopeful = hopeful and may_exceed(addresses[level], code, power, prior, needed + old_weight)
                births += places[level] + 1
        if not hopeful:
            continue
        if births:
            if size + births > len(nodes):
                return picture, size
            before, size = size, _add_unborn(table, size, prior, new, places)
            _score(table, before, size, shown, own)
            pass_up(nodes, proposals, everyone[before:size], own, unborn)
            for node in new:
                if node >= before:
                    needed -= own[node]

        _move_count(nodes, old, new)
        pass_up(nodes, proposals, old, own, unborn)
        pass_up(nodes, proposals, new, own, unborn)
        if log_excess(nodes, proposals, old, old_places) > needed:
            for level in range(length):
                old[level] = new[level]
        else:
            _move_count(nodes, new, old)
    return len(paths), size
