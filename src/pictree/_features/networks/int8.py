"""A transformer's blocks as one compiled loop, which scales, adds and activates sums while they are at hand.

For a matrix product each token is rounded to bytes on a scale of its own. Attention multiplies in 16 bits, and the
residual stream stays in float32.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pictree._features.networks.lanes import (
    LANES,
    exp2,
    filled,
    highest,
    larger,
    load,
    lowest,
    product,
    smaller,
    store,
    store_pairs,
    times_plus,
    total,
)
from pictree._features.networks.packing import EXPAND, HEAD, QKV, STRIP, pack, rotate
from pictree._features.networks.products import ROWS
from pictree._features.networks.transformer import Transformer
from pictree._io.cache import Arrays
from pictree._samplers.jit import kernel, kernel_with

_GELU_STRAIGHT = 7.0  # from where on it is 0 or x
_NEGLIGIBLE = -80.0  # as a power of two
_SHORT = 32_000  # the scale of values in 16 bits, and of their weights, which sum to it
_PRODUCT_SHORT = 5_000  # that of queries and keys, so that HEAD products fit in 32 bits
_CACHE_LINE = 64
_inlined = kernel_with(inline="always")


class _Work(NamedTuple):
    """The arrays of one call. Rows are filled up to whole tiles, and tokens along a row to whole strips."""

    stream: np.ndarray  # (rows, width)
    hidden: np.ndarray  # (rows, widest): queries, keys and values side by side, or the inside of a perceptron
    levels: np.ndarray  # (rows, widest) uint8: the input of a layer, which is `levels * step + least`
    scales: np.ndarray  # (rows, 2): that step and least
    tile: np.ndarray  # (ROWS, STRIP): the sums of the last product
    scores: np.ndarray  # (ROWS + 1, tokens); the last row masks what lies past the last token
    shorts: np.ndarray  # (ROWS, tokens) int16: queries, or the weights of the values
    pairs: np.ndarray  # the same memory as int32
    keys: np.ndarray  # one head's, as pairs of int16 in strips of tokens
    values: np.ndarray  # one head's, as pairs of int16 from two tokens


class Int8Encoder:
    """Runs the arrays from `pack`. May be called from several threads."""

    def __init__(self, arrays: Arrays) -> None:
        self._layers, self._terms, self._start = arrays["layers"], arrays["terms"], arrays["start"]
        self._numbers = tuple(arrays["numbers"].tolist())
        self._strips = _aligned(len(arrays["strips"]), 4 * STRIP, np.int8)
        self._strips[:] = arrays["strips"]

    def __call__(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [rotate(self._stream(rows), back=True) for rows in inputs]

    def _stream(self, inputs: np.ndarray) -> np.ndarray:
        tokens, width = self._start.shape
        rows, padded = -(-tokens // ROWS) * ROWS, -(-tokens // STRIP) * STRIP
        widest = self._layers.max() + STRIP  # so that the rows do not all fall into the same sets of the cache
        shorts = _aligned(ROWS, padded, np.int16)
        work = _Work(
            stream=_aligned(rows, width),
            hidden=_aligned(rows, widest),
            levels=_aligned(rows, widest, np.uint8),
            scales=_aligned(rows, 2),
            tile=_aligned(ROWS, STRIP),
            scores=_aligned(ROWS + 1, padded),
            shorts=shorts,
            pairs=shorts.view(np.int32),
            keys=_aligned(padded // 2, STRIP, np.int32),
            values=_aligned(padded // 2, STRIP, np.int32),
        )
        work.stream[:tokens], work.stream[tokens:] = self._start, 0
        if self._layers[0, 0] == QKV:
            work.stream[:tokens] += rotate(inputs)
        else:
            work.hidden[:, : self._layers[0, 1]] = 0
            work.hidden[:tokens, : inputs.shape[1]] = inputs
        work.scores[ROWS, :tokens], work.scores[ROWS, tokens:] = 0, -1e30
        _encode(self._layers, self._strips, self._terms, self._numbers, tokens, work)
        return work.stream[:tokens]


def compile_loop() -> None:
    """By running a transformer of one token and no blocks."""
    token = np.zeros((1, HEAD))
    Int8Encoder(pack(Transformer(token, np.eye(HEAD), [], 1, 1e-6, "gelu"), 1))([token])


def _aligned(rows: int, columns: int, dtype: type = np.float32) -> np.ndarray:
    size = rows * columns * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(rows, columns)


@kernel
def _encode(
    layers: np.ndarray, strips: np.ndarray, terms: np.ndarray, numbers: tuple[float, ...], tokens: int, work: _Work
) -> None:
    epsilon, linear, cubic, quintic = numbers
    levels, scales, tile = work.levels, work.scales, work.tile
    strip = 0  # where the next one starts, in `strips`
    term = 0  # and in `terms`
    for layer in range(len(layers)):
        role, depth, columns = layers[layer, 0], layers[layer, 1], layers[layer, 2]
        widens = role in (QKV, EXPAND)
        source, target = (work.stream, work.hidden) if widens else (work.hidden, work.stream)
        _round(source, depth, widens, epsilon, levels, scales)
        for first in range(0, columns, STRIP):
            for top in range(0, len(levels), ROWS):
                product(levels, top, strips, strip, depth // 4, tile)
                for lane in range(0, STRIP, LANES):
                    column, at = first + lane, term + lane
                    step, sums, bias = load(terms, 0, at), load(terms, 1, at), load(terms, 2, at)
                    for row in range(top, top + ROWS):
                        x = load(tile, row - top, lane) * step
                        x = times_plus(x, scales[row, 0], times_plus(sums, scales[row, 1], bias))
                        if role == EXPAND:
                            held = smaller(larger(x, -_GELU_STRAIGHT), _GELU_STRAIGHT)
                            square = held * held
                            x = x / (1 + exp2(held * times_plus(square, times_plus(square, quintic, cubic), linear)))
                        elif not widens:
                            x = x + load(target, row, column)
                        store(target, row, column, x)
            strip, term = strip + depth // 4 + 1, term + STRIP
        if role == QKV:
            for head in range(0, depth, HEAD):
                _attend(head, depth, tokens, work)


@_inlined
def _round(
    source: np.ndarray, width: int, normalise: bool, epsilon: float, levels: np.ndarray, scales: np.ndarray
) -> None:
    """Each row to bytes. Its layer norm changes only their scale."""
    for row in range(len(source)):
        low = high = load(source, row, 0)
        sums = squares = filled(0)
        for column in range(0, width, LANES):
            x = load(source, row, column)
            low, high, sums, squares = smaller(low, x), larger(high, x), sums + x, times_plus(x, x, squares)
        least = lowest(low)
        step = (highest(high) - least) / 255 + 1e-20
        for column in range(0, width, LANES):
            store(levels, row, column, (load(source, row, column) - least) * (1 / step))
        mean, spread = 0.0, 1.0
        if normalise:
            mean = total(sums) / width
            spread = math.sqrt(abs(total(squares) / width - mean * mean) + epsilon)
        scales[row, 0], scales[row, 1] = step / spread, (least - mean) / spread


@_inlined
def _attend(head: int, width: int, tokens: int, work: _Work) -> None:
    """Replace the queries in the columns from `head` on by the values that they gather."""
    qkv, scores, shorts, pairs, keys, values = work.hidden, work.scores, work.shorts, work.pairs, work.keys, work.values
    key_at, value_at = width + head, 2 * width + head
    tile = work.tile
    query_top, key_top, value_top = _largest(qkv, head), _largest(qkv, key_at), _largest(qkv, value_at)
    for token in range(tokens):
        for lane in range(0, HEAD, LANES):
            store(shorts, 0, lane, load(qkv, token, key_at + lane) * (_PRODUCT_SHORT / key_top))
        for pair in range(HEAD // 2):
            keys[np.uintp(token // STRIP * (HEAD // 2) + pair), token % STRIP] = pairs[0, pair]
    for token in range(0, tokens, 2):
        for lane in range(0, HEAD, LANES):
            even, odd = load(qkv, token, value_at + lane), load(qkv, min(token + 1, tokens - 1), value_at + lane)
            store_pairs(values, token // 2, lane, even * (_SHORT / value_top), odd * (_SHORT / value_top))
    scale = query_top * key_top * math.log2(math.e) / math.sqrt(HEAD) / _PRODUCT_SHORT**2
    for top in range(0, len(qkv), ROWS):
        for row in range(ROWS):
            for lane in range(0, HEAD, LANES):
                store(shorts, row, lane, load(qkv, top + row, head + lane) * (_PRODUCT_SHORT / query_top))
        for first in range(0, tokens, STRIP):
            product(shorts, 0, keys, first // 2, HEAD // 2, tile)
            for lane in range(0, STRIP, LANES):
                mask = load(scores, ROWS, first + lane)
                for row in range(ROWS):
                    store(scores, row, first + lane, times_plus(load(tile, row, lane), scale, mask))
        for row in range(ROWS):
            high, sums = load(scores, row, 0), filled(0)
            for column in range(LANES, tokens, LANES):
                high = larger(high, load(scores, row, column))
            most = highest(high)
            for column in range(0, tokens, LANES):
                x = exp2(larger(load(scores, row, column) - most, _NEGLIGIBLE))
                store(scores, row, column, x)
                sums = sums + x
            share = _SHORT / total(sums)
            for column in range(0, tokens, LANES):
                store(shorts, row, column, load(scores, row, column) * share)
        product(shorts, 0, values, 0, (tokens + 1) // 2, tile)
        for row in range(ROWS):
            for lane in range(0, HEAD, LANES):
                store(qkv, top + row, head + lane, load(tile, row, lane) * (value_top / _SHORT**2))


@_inlined
def _largest(rows: np.ndarray, head: int) -> float:
    """The largest magnitude in the HEAD columns from `head` on."""
    high = filled(1e-20)
    for row in range(len(rows)):
        for lane in range(0, HEAD, LANES):
            x = load(rows, row, head + lane)
            high = larger(high, x * x)
    return math.sqrt(highest(high))
