"""The retrospective path move on a finite tree with known weights and likelihoods, where its stand-ins are poor."""

import itertools

import numpy as np

from pictree._samplers.nested import retrospective
from pictree._samplers.nested.table import Table, draw_nodes, lay_out
from tests.exactness import AGREES, DIFFERS, frequency_gap
from tests.samplers.nested.reference import Toy, block_of

WEIGHTS = np.array([0.3, 0.3, 0.4])  # of each node's three children
LEAVES = list(itertools.product(range(3), repeat=2))
UPPER = np.array([[0.05, 0.3, 0.9], [0.9, 0.2, 0.05]])  # each picture's likelihood at the root's children
LOWER = np.array([[0.1, 0.3, 0.9], [0.5, 0.9, 0.1]])  # and at theirs
# Each picture has an atom of its own at both levels, and the prior predictive of such a patch is about 0.1.
TOY = Toy(codes=[[[1, 0], [1, 0]], [[0, 1], [0, 1]]], vocabularies=[], usage_prior=(0.1, 0.7))


def gap(draws):
    parent, leaf_paths = lay_out(np.array([(0, *leaf) for leaf in LEAVES]), keep_places=True)
    nodes = draw_nodes(parent, leaf_paths, True, 1.0, np.random.default_rng(0))
    place, left = nodes["place"], np.array([0.7, 0.4, 0.0])
    with np.errstate(divide="ignore"):
        logs = np.log([WEIGHTS, left, WEIGHTS / (WEIGHTS + left)])
    nodes["log_weight"], nodes["log_rest"], nodes["log_stick"] = logs[:, place]
    rows = np.zeros((len(nodes), 3), np.float32)
    rows[:, :2] = np.log(np.where(nodes["depth"] == 1, UPPER[:, place], LOWER[:, place])).T
    paths = leaf_paths[[0, 0]]
    nodes["through"] = np.bincount(paths.ravel(), minlength=len(nodes))
    tree, states = block_of(TOY, ((1, 2), (1, 2))), []
    for key in range(draws):
        retrospective.move_paths(tree.target, Table(nodes, rows), len(nodes), paths, tree.levels, key, 0)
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
