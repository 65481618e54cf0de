"""The moves of scale keep what the patches see, so on draws from the prior they must leave the prior as it is."""

import numpy as np
import pytest
from scipy import sparse

from pictree._samplers.dictionary import conditionals
from tests.exactness import AGREES, DIFFERS, moment_gap

SHAPE, RATE, DIM = 2.0, 3.0, 3
OWNERS = np.array([0, 0, 0, 0, 0, 1])  # the third atom is not in use


def from_the_prior(rng):
    precision = rng.gamma(SHAPE) / RATE
    weights = np.abs(rng.normal(0, precision**-0.5, len(OWNERS)))
    atoms = rng.normal(0, DIM**-0.5, (3, DIM))
    return atoms, sparse.csr_array((weights, OWNERS, np.arange(7)), (6, 3)), precision


def measure(state):
    lengths, precision = np.log(np.linalg.norm(state[0], axis=1)), np.log(state[2])
    weights = np.log(np.sqrt(np.bincount(OWNERS, state[1].data ** 2)))
    return dict(enumerate([*lengths, *weights, precision, *(weights + 0.5 * precision)]))


def gap(shape=SHAPE):
    rng = np.random.default_rng(0)
    moved = [measure(conditionals.rescaled(*from_the_prior(rng), shape, RATE, rng)) for _ in range(1000)]
    return moment_gap(moved, [measure(from_the_prior(rng)) for _ in range(2000)]).sigmas


def test_scales_keep_the_prior():
    assert gap() < AGREES


def test_control_without_the_jacobian_of_the_precision():
    assert gap(SHAPE - 1) > DIFFERS


def test_control_without_the_jacobian_of_the_weights(monkeypatch):
    right = conditionals.draw_squared_factors
    monkeypatch.setattr(conditionals, "draw_squared_factors", lambda power, *rest: right(0 * power + 0.5 * DIM, *rest))
    assert gap() > DIFFERS


def test_scales_change_the_atoms_but_not_what_they_add_up_to():
    rng = np.random.default_rng(0)
    states = [before := from_the_prior(rng), conditionals.rescaled(*before, SHAPE, RATE, rng)]
    first, second = (codes @ atoms for atoms, codes, _ in states)
    assert second == pytest.approx(first, rel=1e-5)
    assert (states[1][0] != before[0]).all(axis=1).tolist() == [True, True, False]
