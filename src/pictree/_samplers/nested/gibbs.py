"""A picture's whole path, by plain Gibbs sampling in the nested Chinese restaurant process.

The weights, Dirichlet(counts, gamma) without the picture, enter by their mean, which gives the same move as drawing
them. An unborn child is scored by the prior predictive, and draws its parameters from their posterior when chosen.
"""

import math

import numpy as np

from pictree._samplers.jit import kernel
from pictree._samplers.nested.beta import NEGLIGIBLE, log_add
from pictree._samplers.nested.evidence import Evidence, add_row, score_node
from pictree._samplers.nested.table import Prior, Table, append_child, count_path, draw_row, int64
from pictree._samplers.streams import open_stream, uniform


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
    """As `retrospective.move_paths`. The table's sticks are neither read nor kept up."""
    nodes, scored, log_gamma = table.nodes, scores.shape[1], math.log(prior.gamma)
    weights, totals, queue = np.empty(len(nodes)), np.empty(len(nodes)), np.zeros(len(nodes), np.int64)
    for row in range(len(scores)):
        picture = first + row
        stream, depth, path = open_stream(key, picture), evidence.depth[picture], paths[picture]
        if table.size[0] + depth > len(nodes):
            return row
        count_path(nodes, path, int64(-1))

        # From the root down, queue the nodes that could matter beside an unborn sibling: going deeper only lowers a
        # node's weight. In a shattered tree that leaves few.
        done, queued = 0, 1
        while done < queued:
            parent, onward = queue[done], 0
            done += 1
            if nodes[parent]["depth"] == depth:
                totals[parent] = 0.0
                continue
            totals[parent] = log_gamma + predictive[row, nodes[parent]["depth"] + 1]
            floor = totals[parent] + NEGLIGIBLE - math.log1p(nodes[parent]["through"])
            child = nodes[parent]["first"]
            while child >= 0:
                through, weights[child] = nodes[child]["through"], -math.inf
                if through > 0:
                    onward += through
                    own = scores[row, child] if child < scored else score_node(evidence, picture, table, child)
                    if own > floor:
                        weights[child], queue[queued] = own + math.log(through), child
                        queued += 1
                child = nodes[child]["next"]
            if parent > 0:
                weights[parent] -= math.log(onward + prior.gamma)
        for index in range(queued - 1, 0, -1):
            child = queue[index]
            weights[child] += totals[child]
            totals[nodes[child]["parent"]] = log_add(totals[nodes[child]["parent"]], weights[child])

        for level in range(1, depth + 1):
            parent, left = path[level - 1], uniform(stream)
            child = nodes[parent]["first"]
            while child >= 0:
                if weights[child] > -math.inf:
                    left -= math.exp(weights[child] - totals[parent])
                    if left <= 0.0:
                        break
                child = nodes[child]["next"]
            if child < 0:
                child, seen = append_child(nodes, table.size, parent), np.zeros(len(prior.counts))
                add_row(evidence, picture, level, seen)
                draw_row(nodes[child]["address"], seen, prior, table.rows[child])
            path[level] = child
        count_path(nodes, path, int64(1))
    return len(scores)
