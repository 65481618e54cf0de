"""The harness itself, on chains whose distribution is known."""

import numpy as np
import pytest

from tests.exactness import AGREES, DIFFERS, autocorrelation_time, frequency_gap, geweke, mean_gap

WEIGHTS = np.array([5.0, 3.0, 1.0, 0.5, 0.01, 0.001])
LOG_JOINT = dict(enumerate(np.log(WEIGHTS)))


def sticky_draws(weights, count=20_000, repeats=20):
    rng = np.random.default_rng(0)
    return np.repeat(rng.choice(len(weights), count // repeats, p=weights / weights.sum()), repeats).tolist()


def test_autocorrelation_time_of_repeated_draws():
    series = np.repeat(np.random.default_rng(0).normal(size=5000), 10)
    assert autocorrelation_time(series) == pytest.approx(10, rel=0.2)


def test_frequencies_of_a_slow_but_right_chain_agree():
    assert frequency_gap(sticky_draws(WEIGHTS), LOG_JOINT).sigmas < AGREES


@pytest.mark.parametrize(
    "draws",
    [
        sticky_draws(np.sqrt(WEIGHTS)),
        sticky_draws(WEIGHTS * [1, 1, 1, 0, 1, 1]),
        [0] * 20_000,
        [*sticky_draws(WEIGHTS), 9],
    ],
    ids=["wrong weights", "a state never drawn", "stuck", "impossible state"],
)
def test_frequencies_of_a_wrong_chain_differ(draws):
    assert frequency_gap(draws, LOG_JOINT).sigmas > DIFFERS


def test_means_against_known_values():
    chain = [{"x": x} for x in np.repeat(np.random.default_rng(0).normal(size=1000), 10)]
    assert mean_gap(chain, {"x": 0.0}).sigmas < AGREES
    assert mean_gap(chain, {"x": 0.3}).sigmas > DIFFERS


def normal_mean_gap(posterior_variance):
    def draw(rng):
        mean = rng.normal()
        return mean, rng.normal(mean)

    def step(state, sweep, rng):
        mean = rng.normal(state[1] / 2, np.sqrt(posterior_variance))
        return mean, rng.normal(mean)

    return geweke(draw, step, lambda state: {"mean": state[0], "datum": state[1]}, 5000)


def test_geweke_sees_an_error_that_leaves_the_means_right():
    assert normal_mean_gap(0.5).sigmas < AGREES
    wrong = normal_mean_gap(1.0)
    assert wrong.sigmas > DIFFERS
    assert "second moment" in wrong.where
