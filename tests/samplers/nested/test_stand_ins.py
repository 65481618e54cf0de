"""The retrospective path move on a finite tree with known weights and likelihoods, where its stand-ins are poor."""

import itertools

import numpy as np

from pictree._samplers.nested import retrospective
from pictree._samplers.nested.evidence import Evidence
from pictree._samplers.nested.table import Prior, Table, lay_out
from tests.exactness import AGREES, DIFFERS, frequency_gap

WEIGHTS = np.array([0.3, 0.3, 0.4])  # of each node's three children
LEAVES = list(itertools.product(range(3), repeat=2))
UPPER = np.array([[0.05, 0.3, 0.9], [0.9, 0.2, 0.05]])  # each picture's likelihood at the root's children
LOWER = np.array([[0.1, 0.3, 0.9], [0.5, 0.9, 0.1]])  # and at theirs
PREDICTIVE = np.log([[0.02, 0.02, 0.1, 1.0]] * 2)


def gap(draws):
    nodes, leaf_paths = lay_out(np.array([(0, *leaf) for leaf in LEAVES]), keep_places=True)
    place, left = nodes["place"], np.array([0.7, 0.4, 0.0])
    with np.errstate(divide="ignore"):
        logs = np.log([WEIGHTS, left, WEIGHTS / (WEIGHTS + left)])
    nodes["log_weight"], nodes["log_rest"], nodes["log_stick"] = logs[:, place]
    scores = np.ascontiguousarray(np.log(np.where(nodes["depth"] == 1, UPPER[:, place], LOWER[:, place])))
    paths = leaf_paths[[0, 0]]
    nodes["through"] = np.bincount(paths.ravel(), minlength=len(nodes))
    table = Table(nodes, np.zeros((len(nodes), 2), np.float32), np.array([len(nodes)]))
    evidence = Evidence(np.zeros((2, 4), np.int64), np.zeros(0, np.int32), np.zeros(0), np.array([2, 2]))
    prior, states = Prior(np.ones(2), np.array([2]), 1.0), []
    for key in range(draws):
        retrospective.move_paths(evidence, table, prior, paths, key, 0, scores, PREDICTIVE)
        states.append(tuple(map(tuple, place[paths[:, 1:]].tolist())))
    exact = {
        state: sum(np.log(WEIGHTS[i] * WEIGHTS[j] * UPPER[m, i] * LOWER[m, j]) for m, (i, j) in enumerate(state))
        for state in itertools.product(LEAVES, repeat=2)
    }
    return frequency_gap(states, exact).sigmas


def test_paths_follow_weight_times_likelihood():
    assert gap(40_000) < AGREES


def test_control_without_the_proposal_ratio(monkeypatch):
    monkeypatch.setattr(retrospective, "move_paths", retrospective.move_paths.py_func)
    monkeypatch.setattr(retrospective, "log_excess", lambda *_: 0.0)
    assert gap(3000) > DIFFERS


def test_control_whose_reverse_proposal_keeps_the_forward_stand_ins(monkeypatch):
    def whole_passes_only(nodes, fans, order, *rest):
        if len(order) == len(nodes):
            right(nodes, fans, order, *rest)

    right = retrospective.pass_up
    monkeypatch.setattr(retrospective, "move_paths", retrospective.move_paths.py_func)
    monkeypatch.setattr(retrospective, "pass_up", whole_passes_only)
    assert gap(8000) > DIFFERS
