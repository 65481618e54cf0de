"""Random streams tied to a seed, a step and an item, never to a thread.

A stream is a one-element uint64 array advanced by SplitMix64. Kernels in other files embed these functions in their
cached code, so empty Numba's cache after editing this file.
"""

import math
import numbers
import zlib

import numpy as np

from pictree._core.errors import PictreeError
from pictree._samplers.jit import kernel, lean_kernel

STEP = np.uint64(0x9E3779B97F4A7C15)


def seed_from(random_state: int | np.random.RandomState | np.random.Generator | None) -> int:
    """The whole number that a scikit-learn `random_state` stands for."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if not isinstance(random_state, numbers.Integral) or random_state < 0:
        raise PictreeError(f"The seed must be a whole number, 0 or more, not {random_state!r}.")
    return int(random_state)


def generator(seed: int, purpose: str, sweep: int = 0) -> np.random.Generator:
    """A NumPy generator for serial work in Python."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), sweep])


@lean_kernel
def mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def restart(stream: np.ndarray, step_key: int, item: int) -> None:
    """Point `stream` at the start of the stream of `item`."""
    stream[0] = mix(mix(np.uint64(step_key) + STEP) + np.uint64(item) * STEP)


@kernel
def open_stream(step_key: int, item: int) -> np.ndarray:
    stream = np.empty(1, np.uint64)
    restart(stream, step_key, item)
    return stream


@lean_kernel
def uniform(stream: np.ndarray) -> float:
    """Uniform strictly between 0 and 1."""
    stream[0] += STEP
    return (float(np.int64(mix(stream[0]) >> np.uint64(12))) + 0.5) * 2.0**-52


@lean_kernel
def normal(stream: np.ndarray) -> float:
    """By Kinderman and Monahan's ratio of uniforms, which seldom needs its logarithm."""
    while True:
        height = uniform(stream)
        draw = 1.7155277699214135 * (uniform(stream) - 0.5) / height  # the square root of 8 / e
        if draw * draw <= 5.0 - 5.1362 * height or draw * draw <= -4.0 * math.log(height):
            return draw


@lean_kernel
def positive_normal(stream: np.ndarray, mean: float) -> float:
    """Normal(mean, 1) above 0: by plain rejection if that accepts half the draws, or from Robert's proposal."""
    while mean > 0.0:
        draw = mean + normal(stream)
        if draw > 0.0:
            return draw
    rate = 0.5 * (math.sqrt(mean * mean + 4.0) - mean)
    while True:
        draw = -math.log(uniform(stream)) / rate
        if not math.log(uniform(stream)) > -0.5 * (draw - 1.0 / rate) ** 2:
            return draw


@kernel
def log_gamma(stream: np.ndarray, shape: float) -> float:
    """The log of a Gamma(shape, 1) draw, by Marsaglia and Tsang's method; finite however small the shape."""
    boost = 0.0
    if shape < 1.0:
        boost = math.log(uniform(stream)) / shape
        shape += 1.0
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        x = normal(stream)
        v = (1.0 + c * x) ** 3
        if v > 0.0 and math.log(uniform(stream)) < 0.5 * x * x + d - d * v + d * math.log(v):
            return math.log(d * v) + boost
