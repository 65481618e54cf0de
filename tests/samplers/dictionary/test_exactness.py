"""Each move against its target, worked out the slow way, beside a control that must fail."""

import itertools
import math

import numpy as np
import pytest
from scipy import sparse, special, stats

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._samplers.dictionary import flat, gibbs, sampler
from pictree._samplers.dictionary.codes import Codes, Moments, residuals_of
from pictree._samplers.dictionary.conditionals import draw_atoms, draw_precision
from pictree._samplers.dictionary.normals import positive_normal
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.usage_prior import draw_usage
from pictree._samplers.streams import open_stream
from tests.exactness import AGREES, DIFFERS, frequency_gap, geweke, moment_gap


def as_codes(dense):
    matrix = sparse.csr_array(dense)
    return Codes(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint16), matrix.data.astype(np.float32))


def quantile_gap(shares):
    """Whether draws, each given as its target's distribution function, are uniform: tails included."""
    edges = np.array([0, 0.01, *np.linspace(0.1, 0.9, 9), 0.99, 1])
    bins = np.searchsorted(edges[1:-1], shares).tolist()
    return frequency_gap(bins, dict(enumerate(np.log(np.diff(edges)))))


# Which atoms a patch uses, and with what weights.

LIVE = [2, 63, 66]  # of 70 atoms: on both sides of a boundary between vectors
ATOMS = np.array([[1.0, 0.2, 0.0], [0.6, 0.7, 0.1], [-0.5, 0.3, 0.9]])
NOISE_PRECISION, WEIGHT_PRECISION, LARGE = 6.0, 1.5, 0.6
CASES = {
    "even odds": ([0.9, 0.6, 0.2], [0.3, 0.5, 0.4]),
    "rare atoms with strong evidence": ([1.6, 1.1, 0.8], [0.002, 0.001, 0.02]),
    "common atoms against the evidence": ([-0.8, -0.9, -0.4], [0.95, 0.9, 0.6]),
}


def code_posterior(patch, usage):
    """The log joint of each atom being off, small or large, with the weights summed out on a grid."""
    step = 0.04
    grid = np.arange(step / 2, 4, step)
    values = [np.zeros(1), grid[grid < LARGE], grid[grid > LARGE]]
    log_joint = {}
    for state in itertools.product(range(3), repeat=3):
        weights = np.stack(np.meshgrid(*(values[size] for size in state)), axis=-1).reshape(-1, 3)
        on = np.array(state) > 0
        logs = -0.5 * NOISE_PRECISION * ((patch - weights @ ATOMS) ** 2).sum(axis=1)
        logs += (stats.halfnorm.logpdf(weights[:, on], scale=WEIGHT_PRECISION**-0.5) + math.log(step)).sum(axis=1)
        log_joint[state] = special.logsumexp(logs) + np.log(np.where(on, usage, 1 - usage)).sum()
    return log_joint


def code_gap(case, spoil=lambda coder: coder, chains=20_000):
    patch, usage = map(np.array, CASES[case])
    atoms = np.random.default_rng(0).standard_normal((70, 3)).astype(np.float32)
    atoms[LIVE] = ATOMS
    logits = np.full((2, 70), -1e9)
    logits[1, LIVE] = special.logit(usage)
    coder = spoil(gibbs.Coder.of(atoms, NOISE_PRECISION, WEIGHT_PRECISION))
    patches, nodes, codes = (
        np.tile(patch.astype(np.float32), (chains, 1)),
        np.ones(chains, np.int32),
        Codes.room(chains, 0),
    )
    for sweep in range(60 if case.startswith("rare") else 15):
        residuals = residuals_of(patches, codes, atoms)
        codes = gibbs.draw_codes(residuals, codes, nodes, coder.log_odds(logits), coder, sweep, 0)
    assert set(codes.atoms) <= set(LIVE)
    sizes = np.zeros((chains, 70), int)
    sizes[codes.owners(), codes.atoms] = 1 + (codes.weights > LARGE)
    return frequency_gap(list(map(tuple, sizes[:, LIVE].tolist())), code_posterior(patch, usage))


@pytest.mark.parametrize("case", CASES)
def test_codes_follow_the_enumerated_posterior(case):
    assert code_gap(case).sigmas < AGREES


@pytest.mark.parametrize(
    ("case", "spoil"),
    [
        ("even odds", lambda coder: coder._replace(log_shrink=coder.log_shrink - math.log(2))),
        ("even odds", lambda coder: coder._replace(spread=1.15 * coder.spread)),
        ("even odds", lambda coder: coder._replace(gram=coder.gram * np.eye(*coder.gram.shape, dtype=np.float32))),
        ("rare atoms with strong evidence", lambda coder: coder._replace(to_bar=np.float32(1.15) * coder.to_bar)),
    ],
    ids=["odds without their 2", "weights too wide", "stale correlations", "a cheap bound that is no bound"],
)
def test_control_wrong_code_moves_are_caught(case, spoil):
    assert code_gap(case, spoil).sigmas > DIFFERS


@pytest.mark.parametrize("t", [-300.0, -25.1, -24.9, -3.0, 0.0, 0.7, 5.0, 30.0])
@pytest.mark.parametrize("log_odds", [-6.0, 0.0, 2.0])
def test_the_switch_turns_at_the_exact_probability(t, log_odds):
    prior = log_odds - max(t, 0) ** 2 / 2
    chance = special.expit(prior + math.log(2) + t**2 / 2 + special.log_ndtr(t))
    assert gibbs.is_on(chance * (1 - 1e-7), prior, t)
    assert not gibbs.is_on(chance * (1 + 1e-7), prior, t)


@pytest.mark.parametrize("mean", [-40.0, -0.5, 0.3, 9.0])
def test_positive_normal_draws(mean):
    stream = open_stream(1, 0)
    draws = np.array([positive_normal(stream, mean) for _ in range(40_000)])
    assert quantile_gap(stats.truncnorm.cdf(draws, -mean, np.inf, loc=mean)).sigmas < AGREES
    assert quantile_gap(stats.truncnorm.cdf(draws, -mean / 1.1, np.inf, loc=mean, scale=1.1)).sigmas > DIFFERS


# The whole dictionary.


def atoms_gap(independent_atoms):
    rng = np.random.default_rng(0)
    weights = np.array([[1.0, 0.8, 0], [0.5, 1.2, 0], [0, 0.7, 0], [1.4, 0.9, 0]])
    patches, before = rng.standard_normal((4, 2), np.float32), rng.standard_normal((3, 2), np.float32)
    codes = as_codes(weights)
    moments = Moments.zero(3, 2).add(residuals_of(patches, codes, before), codes)
    if independent_atoms:
        moments.code_code *= np.eye(3)
    # Condition the joint Normal of atoms and patches, in covariance form.
    gain = weights.T / 2 @ np.linalg.inv(weights @ weights.T / 2 + np.eye(4) / 3.0)
    mean, covariance = gain @ patches, (np.eye(3) - gain @ weights) / 2
    expected = mean + np.linalg.cholesky(covariance) @ rng.standard_normal((3000, 3, 2))

    def measure(atoms):
        sums = {"sum": atoms[0, 0] + atoms[1, 0], "difference": atoms[0, 1] - atoms[1, 1], "across": atoms[0].sum()}
        return {**{str(place): value for place, value in np.ndenumerate(atoms)}, **sums}

    return moment_gap(
        [measure(draw_atoms(before, moments, 3.0, rng, before.shape[1])) for _ in expected],
        list(map(measure, expected)),
    )


def test_atoms_are_drawn_jointly():
    assert atoms_gap(independent_atoms=False).sigmas < AGREES


def test_control_atoms_drawn_as_if_independent_are_caught():
    assert atoms_gap(independent_atoms=True).sigmas > DIFFERS


# Precisions: (values, their squares, the ceiling that a floor on the noise sets).

PRECISIONS = {
    "no floor": (6, 4.0, math.inf),
    "floor in the bulk": (6, 4.0, 1.2),
    "floor in the tail": (40, 20.0, 1.2),
    "floor beyond floating point": (10**6, 10**5, 2.0),
}


def precision_gap(case, draw):
    count, squares, most = PRECISIONS[case]
    rng = np.random.default_rng(0)
    draws = [draw(count, squares, 2.0, 1.5, rng, most) for _ in range(5000)]
    grid = np.linspace(most - 1e-4 if count > 1000 else 1e-9, min(most, 20), 200_001)
    logs = stats.gamma.logpdf(grid, 2.0, scale=1 / 1.5) + 0.5 * count * np.log(grid) - 0.5 * squares * grid
    return quantile_gap(np.interp(draws, grid, special.softmax(logs).cumsum()))


@pytest.mark.parametrize("case", PRECISIONS)
def test_precisions_follow_the_truncated_posterior(case):
    assert precision_gap(case, draw_precision).sigmas < AGREES


@pytest.mark.parametrize("case", list(PRECISIONS)[1:])
def test_control_a_floor_that_clips_is_caught(case):
    assert precision_gap(case, lambda *given: min(draw_precision(*given[:-1]), given[-1])).sigmas > DIFFERS


# Usage.


@pytest.mark.parametrize(("n_atoms", "a", "b"), [(1, 2.0, 3.0), (4, 0.5, 2.25)])
def test_usage_follows_its_beta_posterior(n_atoms, a, b):
    settings = DictionarySettings(n_atoms, a0=2.0, b0=3.0)
    on, total = np.full((5000, n_atoms), 1.5), np.full(5000, 4.0)
    log_on, log_off = draw_usage(on, total, settings, np.random.default_rng(0))
    np.testing.assert_allclose(np.logaddexp(log_on, log_off), 0, atol=1e-12)
    assert quantile_gap(stats.beta.cdf(np.exp(log_on[:, 0]), a + 1.5, b + 2.5)).sigmas < AGREES
    assert quantile_gap(stats.beta.cdf(np.exp(log_on[:, 0]), a + 1.5, b + 4.0)).sigmas > DIFFERS


def test_usage_from_the_prior_does_not_underflow():
    log_on, log_off = draw_usage(np.zeros((4, 4096)), np.zeros(4), DictionarySettings(4096), np.random.default_rng(0))
    assert np.isfinite(log_on).all() and np.isfinite(log_off).all()
    assert log_on.mean() == pytest.approx(-4096, rel=0.05)


# The whole flat sampler.


def flat_gap(sweeps):
    count, dim, n_atoms, unit, floor = 3, 2, 2, 9.0, 0.7
    priors = {"noise_shape": 4.0, "noise_rate": 3.0, "weight_shape": 5.0, "weight_rate": 4.0}
    settings = DictionarySettings(n_atoms, floor, a0=2.0, b0=3.0, mean_square=unit, **priors)
    patches = ArrayPatches(np.zeros((count, dim), np.float32), np.array([0, 1, count]))

    def with_data(state, rng):
        codes = sparse.csr_array((state["code_data"], state["code_indices"], state["code_indptr"]), (count, n_atoms))
        state["codes"] = codes.toarray()
        state["noise"] = rng.standard_normal((count, dim)) / math.sqrt(state["noise_precision"])
        state["data"] = state["codes"] @ state["atoms"] + state["noise"]
        return state

    def draw(rng):
        while (noise_precision := rng.gamma(4.0, 1 / (3.0 * unit))) > 1 / (floor * unit):
            pass
        weight_precision = rng.gamma(5.0, 1 / (4.0 * unit))
        on = rng.random((count, n_atoms)) < rng.beta(2.0 / n_atoms, 3.0 * (n_atoms - 1) / n_atoms, n_atoms)
        state = {
            "atoms": rng.standard_normal((n_atoms, dim)) / math.sqrt(dim),
            "code_indptr": np.append(0, on.sum(axis=1).cumsum()),
            "code_indices": on.nonzero()[1],
            "code_data": np.abs(rng.standard_normal(on.sum())) / math.sqrt(weight_precision),
            "noise_precision": noise_precision,
            "weight_precision": weight_precision,
        }
        return with_data(state, rng)

    def measure(state):
        return {
            "used": np.count_nonzero(state["codes"]),
            "uses of one atom": np.count_nonzero(state["codes"][:, 0]),
            "weights": math.log1p(state["codes"].sum()),
            "atom": state["atoms"][0, 0],
            "overlap": math.tanh(state["atoms"][0] @ state["atoms"][1]),
            "noise precision": math.log(state["noise_precision"]),
            "weight precision": math.log(state["weight_precision"]),
            "data": math.log(np.square(state["data"]).sum()),
        }

    patch_sampler = PatchSampler(patches, settings, 0, Run(jobs=1))
    chain = flat.FlatChain(patch_sampler)

    def step(state, sweep, rng):
        patches.values[:] = state["data"]
        if sweep == 0:
            chain.restore(state)
        chain.step(sweep)
        return with_data(chain.state(), rng)

    return geweke(draw, step, measure, sweeps)


def test_geweke_of_the_flat_sampler():
    assert flat_gap(6000).sigmas < AGREES


def test_control_geweke_catches_a_rate_without_its_half(monkeypatch):
    monkeypatch.setattr(
        sampler, "draw_precision", lambda count, squares, *rest: draw_precision(count, 2 * squares, *rest)
    )
    assert flat_gap(1000).sigmas > DIFFERS


def test_control_geweke_catches_usage_that_forgets_unused_atoms(monkeypatch):
    monkeypatch.setattr(flat, "draw_usage", lambda on, total, *rest: draw_usage(on, 0 * total, *rest))
    assert flat_gap(1000).sigmas > DIFFERS
