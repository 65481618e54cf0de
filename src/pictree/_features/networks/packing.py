"""A transformer's weights in eight bits, laid out for the loop in `int8.py`.

The residual stream and each head's values are turned by a fixed rotation, which is folded into the matrices. That
changes no result in exact arithmetic, but spreads the few very large channels of a trained transformer over all, so
that eight bits suffice without calibration.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.threads import in_order
from pictree._features.networks.transformer import Block, Linear, Transformer
from pictree._io.cache import Arrays

STRIP = 64  # columns of a matrix that are multiplied at once
HEAD = STRIP  # the only width of an attention head that is supported
RUN = 2  # steps whose products x86 without VNNI adds up in 16 bits
QKV, EXPAND, ADD = range(3)  # what becomes of a layer's result: attention, GELU, or a change to the stream

# GELU is x / (1 + 2 ** (x * (a + b * x**2 + c * x**4))): exactly in its tanh form, and to 3e-5 in its usual one.
_GELU = {"gelu": (-2.301122, -0.1067757, 0.001014266), "gelu_pytorch_tanh": (-2.302208, -0.1029432, 0.0)}


class _Packed(NamedTuple):
    layer: tuple[int, ...]  # its role, rows and columns
    strips: np.ndarray
    terms: np.ndarray  # (3, columns): the step, the sum and the bias of each


def pack(transformer: Transformer, jobs: int) -> Arrays:
    """The arrays of an `Int8Encoder`."""
    width, packed = transformer.width, []
    if transformer.embedding is not None:  # in two layers, of which the second makes up for the rounding of the first
        matrix = np.pad(rotate(transformer.embedding), [(0, -len(transformer.embedding) % STRIP), (0, 0)])
        coarse = np.multiply(*quantise(matrix))
        packed += [_packed(ADD, Linear(part, np.zeros(width))) for part in (coarse, matrix - coarse)]
    for layers in in_order(lambda block: _packed_block(block, width), transformer.blocks, jobs):
        packed += layers
    layers, strips, terms = zip(*packed, strict=True)
    return {
        "start": rotate(transformer.start),
        "layers": np.array(layers, np.int64),
        "strips": np.vstack(strips),
        "terms": np.hstack(terms, dtype=np.float32),
        "numbers": np.array([transformer.epsilon, *_GELU[transformer.activation]]),
    }


def rotate(rows: np.ndarray, width: int | None = None, back: bool = False) -> np.ndarray:
    """Turn each run of `width` values along the last axis, by shifting the phase of its every frequency.

    The rotation keeps a row's mean and length, and so commutes with layer normalisation.
    """
    width = width or rows.shape[-1]
    frequency = np.arange(width // 2 + 1)
    phase = np.exp((-2j if back else 2j) * np.pi * (frequency**2 * (np.sqrt(5) - 1) / 2 % 1))
    if width % 2 == 0:
        phase[-1] = 1
    spectra = np.fft.rfft(np.ascontiguousarray(rows, np.float64).reshape(-1, width))
    spectra *= phase
    return np.fft.irfft(spectra, width).reshape(rows.shape).astype(np.float32)


def quantise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`levels` (int8) and one `step` a column, with `levels * step` close to `matrix`.

    x86 without VNNI adds four products in 16 bits: those of rows 2i and 2i + 1, in two steps. So their positive levels
    sum to at most 128, and so do their negative ones, which cannot overflow when multiplied by bytes.
    """
    runs = np.ascontiguousarray(matrix).reshape(-1, RUN, 2, 2, matrix.shape[1])
    both = np.abs(runs).sum(axis=(1, 3)) + np.abs(runs.sum(axis=(1, 3)))  # twice the larger of the two sums
    step = both.max(axis=(0, 1)).clip(1e-20) / (2 * 126.4)  # and rounding adds up to 2
    return np.rint(matrix / step).astype(np.int8), step


def as_strips(levels: np.ndarray) -> np.ndarray:
    """The int8 rows of a strip for each STRIP columns, as `products.py` describes them."""
    count = levels.shape[1] // STRIP
    steps = levels.reshape(-1, 4, count, STRIP).transpose(2, 0, 3, 1).reshape(count, -1)
    sums = (128 * levels.sum(axis=0, dtype=np.int32)).view(np.int8).reshape(count, -1)
    return np.hstack([steps, sums]).reshape(-1, 4 * STRIP)


def _packed_block(block: Block, width: int) -> list[_Packed]:
    hidden = len(block.expand.bias)
    due = [(width, 3 * width), (width, width), (width, hidden), (hidden, width)]
    if [layer.matrix.shape for layer in block] != due:  # the loop checks no index
        raise PictreeError("The weights do not fit together: their layers differ in width.")
    return [
        _packed(QKV, _writing(_reading(block.qkv), HEAD)),
        _packed(ADD, _writing(_reading(block.merge, HEAD))),
        _packed(EXPAND, _reading(block.expand)),
        _packed(ADD, _writing(block.contract)),
    ]


def _reading(layer: Linear, width: int | None = None) -> Linear:
    return Linear(rotate(layer.matrix.T, width).T, layer.bias)


def _writing(layer: Linear, width: int | None = None) -> Linear:
    return Linear(rotate(layer.matrix, width), rotate(layer.bias, width))


def _packed(role: int, layer: Linear) -> _Packed:
    rows, columns = ((0, -length % STRIP) for length in layer.matrix.shape)  # zeros fill up a layer of an odd size
    levels, step = quantise(np.pad(layer.matrix, [rows, columns]))
    terms = [step, levels.sum(axis=0, dtype=np.int32) * step, np.pad(layer.bias, columns)]
    return _Packed((role, *levels.shape), as_strips(levels), np.array(terms))
