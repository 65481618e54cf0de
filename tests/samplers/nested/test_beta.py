"""The Beta draws behind usage probabilities, down to those far too small for a double."""

import numpy as np
import pytest
from scipy import special

from pictree._samplers.nested.beta import envelope_of, rare_log_odds
from pictree._samplers.streams import open_stream
from tests.exactness import AGREES, DIFFERS, frequency_gap

CUTS = np.array([-600, -300, -100, -45, -20, -10, -7, -5, -3, -2, -1, 0, 1, 3])  # of the log odds


def gap(a, b, envelope):
    stream = open_stream(0, 0)
    draws = np.array([rare_log_odds(stream, a, b, envelope) for _ in range(40_000)])
    assert np.isfinite(draws).all()
    chances = np.diff([0, *special.betainc(a, b, special.expit(CUTS)), 1])
    exact = {interval: np.log(chance) for interval, chance in enumerate(chances) if chance > 0}
    return frequency_gap(np.searchsorted(CUTS, draws).tolist(), exact).sigmas


@pytest.mark.parametrize(("a", "b"), [(1 / 256, 255 / 256), (1 / 256, 5000.0), (0.4, 0.3), (1.0, 7.0), (2.5, 1.0)])
def test_rare_log_odds(a, b):
    assert gap(a, b, envelope_of(a, b)) < AGREES


def test_control_envelope_that_lies_below_the_density():
    log_cut, _, lower = envelope_of(0.4, 0.3)
    assert gap(0.4, 0.3, (log_cut, 0.0, lower)) > DIFFERS
