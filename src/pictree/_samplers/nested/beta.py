"""Beta draws as logs, which stay finite however small a parameter is."""

import math

import numpy as np

from pictree._samplers.jit import kernel
from pictree._samplers.streams import log_gamma, uniform

NEGLIGIBLE = -40.0  # the log of a term that leaves a sum of doubles as it is

Envelope = tuple[float, float, float]


@kernel
def log_add(x: float, y: float) -> float:
    high, low = max(x, y), min(x, y)
    return high if low <= high + NEGLIGIBLE else high + math.log1p(math.exp(low - high))


@kernel
def log_odds(stream: np.ndarray, a: float, b: float) -> float:
    """The log odds of a Beta(a, b) draw."""
    return log_gamma(stream, a) - log_gamma(stream, b)


@kernel
def prior_stick(stream: np.ndarray, concentration: float) -> tuple[float, float]:
    """The logs of a Beta(1, concentration) draw and of one minus it."""
    left = math.log(uniform(stream)) / concentration
    return math.log(-math.expm1(left)), left


@kernel
def envelope_of(a: float, b: float) -> Envelope:
    """What `rare_log_odds` needs for Beta(a, b).

    The density is bounded by `x^(a - 1) h` below the cut `t = 1 / (1 + b)`, and by `t^(a - 1) (1 - x)^(b - 1)` above.
    Returns log t, log h and the lower piece's share of that envelope.
    """
    log_cut, log_above = -math.log1p(b), -math.log1p(1.0 / b)
    log_height = max(0.0, (b - 1.0) * log_above)
    return log_cut, log_height, 1.0 / (1.0 + a / b * math.exp(b * log_above - log_cut - log_height))


@kernel
def rare_log_odds(stream: np.ndarray, a: float, b: float, envelope: Envelope) -> float:
    """`log_odds`, by rejection. For the small `a` of an atom that a node does not use, it costs about one logarithm."""
    if a > 1.0:
        return log_odds(stream, a, b)
    log_cut, log_height, lower = envelope
    while True:
        if uniform(stream) < lower:
            on = log_cut + math.log(uniform(stream)) / a
            off = 0.0 if on < log_cut + NEGLIGIBLE else math.log1p(-math.exp(on))
            log_chance = (b - 1.0) * off - log_height
        else:
            off = math.log(uniform(stream)) / b - math.log1p(1.0 / b)
            on = math.log(-math.expm1(off))
            log_chance = (a - 1.0) * (on - log_cut)
        if log_chance == 0.0 or math.log(uniform(stream)) < log_chance:
            return on - off
