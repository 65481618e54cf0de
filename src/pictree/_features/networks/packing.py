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

HEAD = 64  # the only width of an attention head that is supported, and that of a strip
QKV, EXPAND, ADD = range(3)  # what becomes of a layer's result: attention, GELU, or a change to the stream

# GELU is x / (1 + 2 ** (x * (a + b * x**2 + c * x**4))): exactly in its tanh form, and to 3e-5 in its usual one.
_GELU = {"gelu": (-2.301122, -0.1067757, 0.001014266), "gelu_pytorch_tanh": (-2.302208, -0.1029432, 0.0)}


class _Packed(NamedTuple):
    layer: tuple[int, ...]  # its role, rows and columns
    strips: np.ndarray  # int8: for each HEAD columns, four rows of the matrix to a row, and a last row of sums
    terms: np.ndarray  # (3, columns): the step, the sum and the bias of each


def pack(transformer: Transformer, jobs: int) -> Arrays:
    """The arrays of an `Int8Encoder`."""
    width, packed = transformer.width, []
    if transformer.embedding is not None:  # in two layers, of which the second makes up for the rounding of the first
        matrix = rotate(transformer.embedding)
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

    x86 without VNNI adds the products for rows 2i and 2i + 1 in 16 bits, and clips silently. So each such pair of
    levels sums to at most 128, which cannot overflow when multiplied by bytes.
    """
    pairs = matrix[:-1:2] + matrix[1::2]
    step = np.maximum(np.abs(matrix).max(axis=0), np.abs(pairs).max(axis=0)).clip(1e-20) / 127
    return np.rint(matrix / step).astype(np.int8), step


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
    levels, step = quantise(layer.matrix)
    rows, columns = ((0, -length % HEAD) for length in levels.shape)  # zeros fill up a layer of an odd size
    levels, (step, bias) = np.pad(levels, [rows, columns]), np.pad([step, layer.bias], [(0, 0), columns])
    sums, count = levels.sum(axis=0, dtype=np.int32), levels.shape[1] // HEAD
    strips = levels.reshape(-1, 4, count, HEAD).transpose(2, 0, 3, 1).reshape(count, -1)
    strips = np.hstack([strips, (128 * sums).view(np.int8).reshape(count, -1)])
    return _Packed((role, *levels.shape), strips.reshape(-1, 4 * HEAD), np.array([step, sums * step, bias]))
