"""A pre-norm transformer encoder as plain matrices, with its layer-norm gains and layer scales folded in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pictree._core.errors import PictreeError
from pictree._features.networks.weights import Weights


@dataclass(frozen=True)
class Linear:
    """`x @ matrix + bias`. Products here are by `einsum`, since BLAS rounds by its processor and its threads."""

    matrix: np.ndarray
    bias: np.ndarray

    @classmethod
    def read(cls, weights: Weights, *names: str) -> Linear:
        """Layers in PyTorch's layout, side by side."""
        matrix = np.concatenate([weights[f"{name}.weight"] for name in names])
        return cls(matrix.reshape(len(matrix), -1).T, np.concatenate([weights[f"{name}.bias"] for name in names]))

    def __call__(self, row: np.ndarray) -> np.ndarray:
        return np.asarray(np.einsum("i,ij->j", row, self.matrix) + self.bias)

    def after(self, gain: np.ndarray, shift: np.ndarray) -> Linear:
        """This layer applied to `x * gain + shift`. The bias is summed in float64, as ARM would round otherwise."""
        return Linear(self.matrix * gain[:, None], self(shift.astype(np.float64)).astype(np.float32))

    def after_norm(self, weights: Weights, name: str) -> Linear:
        return self.after(weights[f"{name}.weight"], weights[f"{name}.bias"])

    def times(self, scale: np.ndarray) -> Linear:
        return Linear(self.matrix * scale, self.bias * scale)

    def of_pixels(self, mean: np.ndarray, spread: np.ndarray) -> Linear:
        """A convolution over standardised channels, as a layer that reads the rows of `cut_into_patches`."""
        pixels = len(self.matrix) // 3
        channels_last = self.matrix.reshape(3, pixels, -1).transpose(1, 0, 2).reshape(3 * pixels, -1)
        gain, shift = np.tile(1 / (255 * spread), pixels), np.tile(-mean / spread, pixels)
        return Linear(channels_last, self.bias).after(gain, shift)


class Block(NamedTuple):
    """One encoder layer. `qkv` and `expand` read layer-normalised rows without gain or shift."""

    qkv: Linear
    merge: Linear
    expand: Linear
    contract: Linear


@dataclass(frozen=True)
class Transformer:
    """The stream begins as `start + inputs @ embedding`, or without an embedding as `start + inputs`."""

    start: np.ndarray  # (tokens, width)
    embedding: np.ndarray | None  # (features, width)
    blocks: Iterable[Block]  # read one at a time
    heads: int
    epsilon: float
    activation: str

    def __post_init__(self) -> None:
        if self.activation not in ("gelu", "gelu_pytorch_tanh"):
            raise PictreeError(f"Networks with the activation {self.activation} are not supported.")
        if self.heads < 1 or self.width % self.heads:
            raise PictreeError(
                f"The weights do not fit their config.json: {self.heads} heads cannot share {self.width} channels."
            )

    @property
    def width(self) -> int:
        return self.start.shape[1]


def cut_into_patches(square: np.ndarray, patch: int) -> np.ndarray:
    """(side, side, 3) as a row for each square of `patch` pixels."""
    across = len(square) // patch
    return square.reshape(across, patch, across, 3 * patch).swapaxes(1, 2).reshape(across**2, -1)


def normalised(rows: np.ndarray, epsilon: float) -> np.ndarray:
    """Layer normalisation without gain or shift."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(centred / np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + epsilon))
