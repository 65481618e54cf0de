"""DINOv2: from a picture to its class token, its mean token and its grid of tokens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.run import Progress
from pictree._features.networks.runtime import Backend
from pictree._features.networks.session import VERSION, Network
from pictree._features.networks.transformer import Block, Linear, Transformer, cut_into_patches
from pictree._features.networks.weights import TENSORS, Release, Weights
from pictree._io.cache import Arrays

RELEASE = Release(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    model_type="dinov2",
    files={
        "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
        TENSORS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    },
    megabytes=88,
    advice="Use --features hog, which needs no download, or --weights FOLDER.",
)
_BASE = replace(
    RELEASE,
    repository="facebook/dinov2-base",
    revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    files={
        "config.json": "f7ff4cfa73d2f70647dbf6950541ad25d73082d54c2e7e9bded160c7656b2a70",
        TENSORS: "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    },
    megabytes=346,
)
RELEASES = {"dinov2": RELEASE, "dinov2-base": _BASE}  # by their names in `--features`
PATCH = 14
_MEAN, _SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class Dinov2:
    """Cheap to make, as it loads its weights at the first call. `size` is rounded to whole tokens."""

    def __init__(
        self, weights: str | None, size: int, backend: Backend, progress: Progress, release: Release = RELEASE
    ) -> None:
        self.grid = round(size / PATCH)
        self.side = self.grid * PATCH
        name = ["dinov2", release.identity(weights), self.side]
        self.identity = [*name, backend, VERSION]
        self._network = Network(
            name, backend, lambda: _read(Weights(release.locate(weights, progress), release), self.grid)
        )

    def __call__(self, squares: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """A descriptor is the class token followed by the mean of the others."""
        inputs = [np.pad(cut_into_patches(square, PATCH), [(1, 0), (0, 0)]) for square in squares]
        streams, head = self._network.run(inputs), self._network.head
        results = [stream * head["gain"] + head["shift"] for stream in streams]
        return [(np.concatenate([rows[0], rows[1:].mean(axis=0)]), rows[1:]) for rows in results]


def _read(weights: Weights, across: int) -> tuple[Transformer, Arrays]:
    config = weights.config
    if config.get("use_swiglu_ffn") or config.get("patch_size", PATCH) != PATCH:
        raise PictreeError(f"{weights.folder} holds a kind of DINOv2 that is not supported. Use small, base or large.")
    table = weights["embeddings.position_embeddings"][0]
    pixels = Linear.read(weights, "embeddings.patch_embeddings.projection").of_pixels(_MEAN, _SPREAD)
    transformer = Transformer(
        start=np.vstack([weights["embeddings.cls_token"][0] + table[0], _positions(table[1:], across) + pixels.bias]),
        embedding=pixels.matrix,
        blocks=_blocks(weights),
        heads=config.get("num_attention_heads", 12),
        epsilon=config.get("layer_norm_eps", 1e-6),
        activation=config.get("hidden_act", "gelu"),
    )
    return transformer, {"gain": weights["layernorm.weight"], "shift": weights["layernorm.bias"]}


def _blocks(weights: Weights) -> Iterator[Block]:
    for index in range(weights.config.get("num_hidden_layers", 12)):
        at = f"encoder.layer.{index}"
        qkv = Linear.read(weights, *(f"{at}.attention.attention.{part}" for part in ("query", "key", "value")))
        yield Block(
            qkv=qkv.after_norm(weights, f"{at}.norm1"),
            merge=Linear.read(weights, f"{at}.attention.output.dense").times(weights[f"{at}.layer_scale1.lambda1"]),
            expand=Linear.read(weights, f"{at}.mlp.fc1").after_norm(weights, f"{at}.norm2"),
            contract=Linear.read(weights, f"{at}.mlp.fc2").times(weights[f"{at}.layer_scale2.lambda1"]),
        )


def _positions(table: np.ndarray, across: int) -> np.ndarray:
    """The square table of positions resampled as in training: by PyTorch's bicubic kernel, which is not Pillow's."""
    known = round(len(table) ** 0.5)
    centres = (np.arange(across) + 0.5) * known / across - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(taps - centres[:, None])
    kernel = np.where(gap <= 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (((gap - 5) * gap + 8) * gap - 4))
    square = table.reshape(known, known, -1)
    for _ in range(2):
        square = np.einsum("at,atbd->bad", kernel, square[np.clip(taps, 0, known - 1)])
    return square.reshape(across**2, -1)
