"""Each move against its target, worked out the slow way, beside a control that must fail."""

import itertools
import math

import numpy as np
import pytest
from scipy import sparse, special, stats

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._samplers.dictionary import chain, gibbs, sampler
from pictree._samplers.dictionary.codes import Moments
from pictree._samplers.dictionary.conditionals import draw_atoms, draw_precision
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.distributions import log_beta
from pictree._samplers.streams import open_stream, positive_normal
from tests.exactness import AGREES, DIFFERS, frequency_gap, geweke, moment_gap
from tests.samplers.dictionary.planted import set_variables, variables_of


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
    coder = spoil(gibbs.Coder.of(atoms, NOISE_PRECISION, WEIGHT_PRECISION, logits))
    patches, nodes = np.tile(patch.astype(np.float32), (chains, 1)), np.ones(chains, np.int32)
    codes = sparse.csr_array((chains, 70), dtype=np.float32)
    for sweep in range(60 if case.startswith("rare") else 15):
        codes = coder.draw(patches, codes, nodes, sweep, 0)
    assert set(codes.indices) <= set(LIVE)
    sizes = (codes.toarray() > 0).astype(int) + (codes.toarray() > LARGE)
    return frequency_gap(list(map(tuple, sizes[:, LIVE].tolist())), code_posterior(patch, usage))


@pytest.mark.parametrize("case", CASES)
def test_codes_follow_the_enumerated_posterior(case):
    assert code_gap(case).sigmas < AGREES


@pytest.mark.parametrize(
    ("case", "spoil"),
    [
        ("even odds", lambda coder: coder._replace(log_odds=coder.log_odds - math.log(2))),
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
    moments = Moments.of(sparse.csr_array(weights), patches - weights @ before)
    if independent_atoms:
        moments.code_code[:] *= np.eye(3)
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
    prior = DictionarySettings(n_components=n_atoms, a0=2.0, b0=3.0).usage_prior
    log_on, log_off = log_beta(np.full(5000, prior[0] + 1.5), np.full(5000, prior[1] + 2.5), np.random.default_rng(0))
    np.testing.assert_allclose(np.logaddexp(log_on, log_off), 0, atol=1e-12)
    assert quantile_gap(stats.beta.cdf(np.exp(log_on), a + 1.5, b + 2.5)).sigmas < AGREES
    assert quantile_gap(stats.beta.cdf(np.exp(log_on), a + 1.5, b + 4.0)).sigmas > DIFFERS


def test_usage_from_the_prior_does_not_underflow():
    log_on, log_off = log_beta(np.full(16_000, 1 / 4096), np.ones(16_000), np.random.default_rng(0))
    assert np.isfinite(log_on).all() and np.isfinite(log_off).all()
    assert log_on.mean() == pytest.approx(-4096, rel=0.05)


# The whole flat sampler.


def flat_gap(sweeps):
    count, dim, n_atoms, unit, floor = 3, 2, 2, 9.0, 0.7
    priors = {"a0": 2.0, "b0": 3.0, "noise_prior": (4.0, 3.0), "weight_prior": (5.0, 4.0)}
    settings = DictionarySettings(n_components=n_atoms, noise_floor=floor, **priors)
    patches = ArrayPatches(np.zeros((count, dim), np.float32), np.array([0, 1, count]))

    def with_data(codes, atoms, noise_precision, weight_precision, rng):
        return codes, atoms, noise_precision, weight_precision, rng.normal(codes @ atoms, noise_precision**-0.5)

    def draw(rng):
        while (noise_precision := rng.gamma(4.0, 1 / (3.0 * unit))) > 1 / (floor * unit):
            pass
        weight_precision = rng.gamma(5.0, 1 / (4.0 * unit))
        on = rng.random((count, n_atoms)) < rng.beta(2.0 / n_atoms, 3.0 * (n_atoms - 1) / n_atoms, n_atoms)
        codes = on * np.abs(rng.normal(0, weight_precision**-0.5, on.shape))
        return with_data(codes, rng.normal(0, dim**-0.5, (n_atoms, dim)), noise_precision, weight_precision, rng)

    def measure(state):
        codes, atoms, noise_precision, weight_precision, data = state
        return {
            "used": np.count_nonzero(codes),
            "uses of one atom": np.count_nonzero(codes[:, 0]),
            "weights": math.log1p(codes.sum()),
            "atom": atoms[0, 0],
            "overlap": math.tanh(atoms[0] @ atoms[1]),
            "noise precision": math.log(noise_precision),
            "weight precision": math.log(weight_precision),
            "data": math.log(np.square(data).sum()),
        }

    flat = chain.FlatChain(PatchSampler(patches, settings, 0, Run(jobs=1), mean_square=unit))

    def step(state, sweep, rng):
        patches.values[:] = state[4]
        if sweep == 0:
            set_variables(flat.sampler, *state[:4])
        flat.step(sweep)
        return with_data(*variables_of(flat.sampler), rng)

    return geweke(draw, step, measure, sweeps)


def test_geweke_of_the_flat_sampler():
    assert flat_gap(6000).sigmas < AGREES


def test_control_geweke_catches_a_rate_without_its_half(monkeypatch):
    monkeypatch.setattr(
        sampler, "draw_precision", lambda count, squares, *rest: draw_precision(count, 2 * squares, *rest)
    )
    assert flat_gap(1000).sigmas > DIFFERS


def test_control_geweke_catches_usage_that_forgets_unused_atoms(monkeypatch):
    monkeypatch.setattr(chain, "log_beta", lambda on, off, rng: log_beta(on, np.full(len(off), 1.5), rng))
    assert flat_gap(1000).sigmas > DIFFERS
