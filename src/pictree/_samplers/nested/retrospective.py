"""A picture's whole path, by retrospective Metropolis-Hastings (Papaspiliopoulos and Roberts, 2008).

From each node, a child up to the last occupied one is proposed by its weight times `fit`, the likelihood of all that
the picture shows at the child and below. Later children take the best of those fits as a stand-in; where no child is
occupied, the prior predictive. The stand-ins depend on who occupies what, so the reverse proposal is worked out anew.
"""

import math

import numpy as np

from pictree._samplers.jit import kernel
from pictree._samplers.nested.beta import log_add
from pictree._samplers.nested.evidence import Evidence, score_node
from pictree._samplers.nested.table import (
    Prior,
    Table,
    address_of,
    append_child,
    break_stick,
    child_at,
    count_path,
    draw_row,
    int64,
    may_exceed,
    pick_child,
)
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
    """Set the proposals of the nodes in `order`, from its end. `unborn` is the picture's row of `predict_block`."""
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
def _propose(
    nodes: np.ndarray, proposals: np.ndarray, gamma: float, stream: np.ndarray, path: np.ndarray, places: np.ndarray
) -> None:
    """Draw `places` from the root down, and `path`, which is -1 where it has left the table."""
    address = nodes[0]["address"]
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
        path[level], places[level], address = child, place, address_of(address, place)


@kernel
def _sure_to_be_refused(
    evidence: Evidence,
    picture: int,
    nodes: np.ndarray,
    prior: Prior,
    path: np.ndarray,
    places: np.ndarray,
    floor: float,
) -> bool:
    """Whether one of the path's unborn nodes alone brings their log likelihood to `floor` or less."""
    address = nodes[0]["address"]
    for level in range(1, len(path)):
        address = address_of(address, places[level])
        start, stop = evidence.starts[picture, level], evidence.starts[picture, level + 1]
        if path[level] < 0:
            least = math.inf
            for entry in range(start, stop):
                least = min(least, evidence.values[entry])
            if not may_exceed(address, evidence.columns[start:stop], least, prior, floor):
                return True
    return False


@kernel
def _add_unborn(table: Table, prior: Prior, path: np.ndarray, places: np.ndarray) -> None:
    """Enter the path's unborn nodes, and their earlier siblings, in the table."""
    nodes, nothing = table.nodes, np.zeros(len(prior.counts))
    for level in range(1, len(path)):
        while path[level] < 0:
            child = append_child(nodes, table.size, path[level - 1])
            break_stick(nodes, child, nodes[child]["log_rest"], 1.0, prior.gamma)
            draw_row(nodes[child]["address"], nothing, prior, table.rows[child])
            path[level] = child_at(nodes, path[level - 1], places[level])


@kernel
def move_paths(
    evidence: Evidence,
    table: Table,
    prior: Prior,
    paths: np.ndarray,
    key: int,
    first: int,
    scores: np.ndarray,
    predictive: np.ndarray,
) -> int:
    """Move the pictures from `first` on in turn, given `score_block` and `predict_block` for them.

    Returns how many were done, which is fewer than all if the table needs more room.
    """
    nodes, scored = table.nodes, scores.shape[1]
    own, proposals, everyone = np.empty(len(nodes)), np.empty(len(nodes), PROPOSAL), np.arange(len(nodes))
    for row in range(len(scores)):
        picture, size = first + row, table.size[0]
        stream, length = open_stream(key, picture), evidence.depth[picture] + 1
        old, unborn = paths[picture, :length], predictive[row, : length + 1]
        for node in range(size):
            own[node] = scores[row, node] if node < scored else score_node(evidence, picture, table, node)
        pass_up(nodes, proposals, everyone[:size], own, unborn)

        new, places, old_places = np.zeros(length, np.int64), np.zeros(length, np.int64), np.zeros(length, np.int64)
        _propose(nodes, proposals, prior.gamma, stream, new, places)
        if new[-1] == old[-1]:
            continue
        # The move is accepted if the new nodes' likelihood and the reverse proposal's excess make up `needed`.
        needed = math.log(uniform(stream)) + log_excess(nodes, proposals, new, places)
        old_weight, births = 0.0, 0
        for level in range(1, length):
            old_places[level] = nodes[old[level]]["place"]
            old_weight += nodes[old[level]]["log_weight"]
            needed += own[old[level]]
            if new[level] >= 0:
                needed -= own[new[level]]
            else:
                births += places[level] + 1
        if births:
            # The reverse proposal's chance is at most 1, so its excess is at most `-old_weight`.
            if _sure_to_be_refused(evidence, picture, nodes, prior, new, places, needed + old_weight):
                continue
            if size + births > len(nodes):
                return row
            _add_unborn(table, prior, new, places)
            for node in range(size, table.size[0]):
                own[node] = score_node(evidence, picture, table, node)
            pass_up(nodes, proposals, everyone[size : table.size[0]], own, unborn)
            for node in new:
                if node >= size:
                    needed -= own[node]

        count_path(nodes, old, int64(-1))
        count_path(nodes, new, int64(1))
        pass_up(nodes, proposals, old, own, unborn)
        pass_up(nodes, proposals, new, own, unborn)
        if log_excess(nodes, proposals, old, old_places) > needed:
            for level in range(length):
                old[level] = new[level]
        else:
            count_path(nodes, new, int64(-1))
            count_path(nodes, old, int64(1))
    return len(scores)
