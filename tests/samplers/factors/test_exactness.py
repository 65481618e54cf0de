"""Each move, and the whole sweep, leaves the joint distribution alone; a wrong version of each does not."""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from pictree._samplers.factors import births, conditionals, strengths
from pictree._samplers.factors.sweep import sweep
from pictree._samplers.settings import NOISE_MODELS
from tests.exactness import AGREES, DIFFERS, mean_gap, moment_gap
from tests.samplers.factors.joint import draw_data, draw_joint, measure, tiny

DRAWS = 2000
SWEEPS = 2500
MODELS = {name: tiny(name) for name in NOISE_MODELS} | {"floor": tiny(noise_floor=1.5, fit_offset=False)}


@cache
def independent(model):
    rng = np.random.default_rng(1)
    draws = [draw_joint(MODELS[model], rng) for _ in range(DRAWS)]
    return draws, [measure(*draw) for draw in draws]


def geweke_gap(model, sweeps=SWEEPS):
    settings, rng = MODELS[model], np.random.default_rng(2)
    state, data = draw_joint(settings, rng)
    chain, born = [], 0
    for _ in range(sweeps):
        born += sweep(state, data, settings, rng)["births"]
        chain.append(measure(state, data))
        data = draw_data(state, rng)
    assert born > sweeps / 10
    return moment_gap(chain, independent(model)[1])


def move_gap(move, model="isotropic"):
    """An exact move, made on a draw from the joint distribution, changes no statistic on average."""
    rng, changes = np.random.default_rng(3), []
    for (state, data), before in zip(*independent(model), strict=True):
        state = copy.deepcopy(state)
        move(state, data, MODELS[model], rng)
        changes.append({name: value - before[name] for name, value in measure(state, data).items()})
    assert any(any(change.values()) for change in changes)
    return mean_gap(changes, dict.fromkeys(changes[0], 0.0))


MOVES = {
    "shared": lambda state, data, settings, rng: strengths.draw_shared(state, data, rng),
    "births": births.replace_own,
    "loadings": conditionals.draw_loadings,
    "noise": conditionals.draw_noise,
    "precisions": lambda state, data, settings, rng: conditionals.draw_precisions(state, settings, rng),
    "scales": lambda state, data, settings, rng: conditionals.draw_scales(state, settings, rng),
    "alpha": lambda state, data, settings, rng: conditionals.draw_alpha(state, settings, rng),
}
right = copy.copy(vars(conditionals))


def odds_with_one_row_too_many(rows):
    return np.arange(rows) / (rows + 1 - np.arange(rows))


def precisions_without_the_half(state, settings, rng):
    shape, rate = settings.strength_prior
    state.precisions = rng.standard_gamma(shape + state.counts() / 2) / (rate + (state.strengths**2).sum(axis=0))


def no_proposal_ratio(count, rate, settings):
    return births.log_poisson(count, rate)


def new_loadings_from_the_prior(residual, variance, family, strengths, rng):
    return rng.standard_normal((len(family), residual.shape[1]))


def loadings_with_variance_for_precision(state, data, settings, rng):
    state.noise = 1 / state.noise
    right["draw_loadings"](state, data, settings, rng)
    state.noise = 1 / state.noise


def noise_without_the_half(shape, rates, most, rng):
    return right["gamma_below"](shape, 2 * rates - MODELS["isotropic"].noise_prior[1], most, rng)


def clipped_noise(shape, rates, most, rng):
    return np.minimum(rng.standard_gamma(shape, len(rates)) / rates, most)


def scales_without_the_jacobian(state, settings, rng):
    shape, rate = settings.strength_prior
    right["draw_scales"](state, replace(settings, strength_prior=(shape - state.loadings.shape[1] / 2, rate)), rng)


def alpha_without_the_harmonic_number(state, settings, rng):
    state.alpha = rng.standard_gamma(settings.alpha_prior[0] + len(state.loadings)) / (settings.alpha_prior[1] + 1)


@pytest.mark.parametrize("model", MODELS)
def test_geweke(model):
    gap = geweke_gap(model)
    assert gap.sigmas < AGREES, gap


@pytest.mark.parametrize(
    ("module", "name", "wrong"),
    [
        (strengths, "prior_odds", odds_with_one_row_too_many),
        (conditionals, "draw_precisions", precisions_without_the_half),
        (births, "log_proposal", no_proposal_ratio),
    ],
)
def test_geweke_rejects_a_wrong_conditional(monkeypatch, module, name, wrong):
    monkeypatch.setattr(module, name, wrong)
    gap = geweke_gap("isotropic", 2 * SWEEPS)
    assert gap.sigmas > DIFFERS, gap


@pytest.mark.parametrize(
    ("move", "model"),
    [(move, "isotropic") for move in MOVES]
    + [(move, model) for move in ("shared", "births", "loadings", "noise") for model in ("feature", "sample")]
    + [("noise", "floor")],
)
def test_move_is_exact(move, model):
    gap = move_gap(MOVES[move], model)
    assert gap.sigmas < AGREES, gap


@pytest.mark.parametrize(
    ("move", "model", "module", "name", "wrong"),
    [
        ("shared", "isotropic", strengths, "prior_odds", odds_with_one_row_too_many),
        ("births", "isotropic", births, "log_proposal", no_proposal_ratio),
        ("births", "isotropic", births, "_draw_new_loadings", new_loadings_from_the_prior),
        ("noise", "isotropic", conditionals, "gamma_below", noise_without_the_half),
        ("noise", "floor", conditionals, "gamma_below", clipped_noise),
        ("precisions", "isotropic", conditionals, "draw_precisions", precisions_without_the_half),
        ("scales", "isotropic", conditionals, "draw_scales", scales_without_the_jacobian),
        ("alpha", "isotropic", conditionals, "draw_alpha", alpha_without_the_harmonic_number),
    ],
)
def test_wrong_move_is_rejected(monkeypatch, move, model, module, name, wrong):
    monkeypatch.setattr(module, name, wrong)
    gap = move_gap(MOVES[move], model)
    assert gap.sigmas > DIFFERS, gap


def test_wrong_loadings_are_rejected():
    gap = move_gap(loadings_with_variance_for_precision)
    assert gap.sigmas > DIFFERS, gap


@pytest.mark.parametrize(("shape", "most"), [(3.0, 1.0), (500.0, 300.0), (1e6, 5e5)])
def test_truncated_gamma_has_its_mean_however_far_out_the_limit_is(shape, most):
    drawn = conditionals.gamma_below(shape, np.ones(4000), most, np.random.default_rng(0))
    grid = np.linspace(max(most - 60, 1e-9), most, 200_001)
    log_density = stats.gamma.logpdf(grid, shape)
    expected = np.average(grid, weights=np.exp(log_density - log_density.max()))
    assert drawn.max() <= most
    assert mean_gap([{"draw": value} for value in drawn], {"draw": expected}).sigmas < AGREES
