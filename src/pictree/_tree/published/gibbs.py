"""A picture's whole path, by plain Gibbs sampling in the nested Chinese restaurant process.

The weights, Dirichlet(counts, gamma) without the picture, enter by their mean, which gives the same move as drawing
them. An unborn child is scored by the prior predictive, and draws its parameters from their posterior when chosen.
"""

import math

import numpy as np

from pictree._sampling.jit import kernel
from pictree._sampling.streams import open_stream, uniform
from pictree._tree.published.evidence import Evidence, add_row, score_nodes
from pictree._tree.published.table import Prior, Table, append_child, count_path, draw_row, log_add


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
    weights, totals, onward = np.empty(len(nodes)), np.empty(len(nodes)), np.empty(len(nodes), np.int64)
    for row in range(len(scores)):
        picture, size = first + row, table.size[0]
        stream, depth, path = open_stream(key, picture), evidence.depth[picture], paths[picture]
        if size + depth > len(nodes):
            return row
        count_path(nodes, path, np.int64(-1))
        score_nodes(evidence, picture, nodes, table.rows, scored, size, weights)
        for node in range(size):
            if node < scored:
                weights[node] = scores[row, node]
            if nodes[node]["depth"] < depth:
                totals[node], onward[node] = log_gamma + predictive[row, nodes[node]["depth"] + 1], 0

        for node in range(size - 1, 0, -1):
            through, parent = nodes[node]["through"], nodes[node]["parent"]
            if through > 0 and nodes[node]["depth"] <= depth:
                share = float(through)
                if nodes[node]["depth"] < depth:
                    weights[node] += totals[node]
                    share /= onward[node] + prior.gamma
                weights[node] += math.log(share)
                totals[parent] = log_add(totals[parent], weights[node])
                onward[parent] += through

        for level in range(1, depth + 1):
            parent, left = path[level - 1], uniform(stream)
            child = nodes[parent]["first"]
            while child >= 0:
                if nodes[child]["through"] > 0:
                    left -= math.exp(weights[child] - totals[parent])
                    if left <= 0.0:
                        break
                child = nodes[child]["next"]
            if child < 0:
                child, seen = append_child(nodes, table.size, parent), np.zeros(len(prior.counts))
                add_row(evidence, picture, level, seen)
                draw_row(nodes[child]["address"], seen, prior, table.rows[child])
            path[level] = child
        count_path(nodes, path, np.int64(1))
    return len(scores)
