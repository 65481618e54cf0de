"""SigLIP: pictures and texts as unit vectors in one space."""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.run import Run
from pictree._core.space import unit_rows
from pictree._core.threads import blocks, in_order
from pictree._features.cluster import on_workers
from pictree._features.networks.runtime import choose_backend
from pictree._features.networks.session import VERSION, Network
from pictree._features.networks.transformer import Block, Linear, Transformer, cut_into_patches, normalised
from pictree._features.networks.weights import TENSORS, Release, Weights
from pictree._io.cache import Arrays
from pictree._io.pictures.files import Unreadable
from pictree._io.pictures.loader import load_picture

T = TypeVar("T")

RELEASE = Release(
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    model_type="siglip",
    files={
        "config.json": "cd85b3d28829722820bcb89a2cfbb4160e55fd359249a3044da724166a8d9688",
        "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
        TENSORS: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    },
    megabytes=815,
    advice="Naming and free-text search need it: try again online, or give its folder with --weights.",
)
_DEFAULTS = {  # what transformers assumes where config.json is silent
    "hidden_size": 768,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
    "image_size": 224,
    "patch_size": 16,
    "max_position_embeddings": 64,
}
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Siglip:
    """Each tower is downloaded, built and loaded at its first use. A vector depends on its own input alone."""

    def __init__(self, weights: str | Path | None, run: Run, precision: str = "auto") -> None:
        self._folder, self._run = weights, run
        backend = choose_backend(run.device, precision, run.progress)
        name = ["siglip", RELEASE.identity(weights)]
        self.identity = [*name, backend, VERSION]  # for the keys of cached vectors
        self.batch = backend.batch
        self.maker = (_for_worker, weights, "cuda" if backend.on_gpu else "cpu", precision)
        self._vision = Network([*name, "vision"], backend, lambda: _read_vision(self._weights), run.jobs)
        self._text = Network([*name, "text"], backend, lambda: _read_text(self._weights), run.jobs)

    @cached_property
    def _weights(self) -> Weights:
        return Weights(RELEASE.locate(self._folder, self._run.progress), RELEASE)

    @cached_property
    def side(self) -> int:
        """Of the square that a picture is resized to."""
        return int(_config(self._weights, "vision")["image_size"])

    def embed_pictures(self, images: Sequence[Image.Image], advance: Callable[[int], None] | None = None) -> np.ndarray:
        """(pictures, width) float32 unit rows, for RGB images."""
        return self._rows(self._of_pictures, images, advance)

    def embed_files(self, files: Iterable[tuple[T, bytes]], run: Run) -> Iterator[tuple[T, np.ndarray | str]]:
        """Each label with its file's vector, or the reason why it cannot be read, in order and as they become ready.

        The files are decoded and embedded on the threads of `run`, or on its cluster.
        """
        if run.client is not None:
            return on_workers(files, self, run)

        def embed(batch: list[tuple[T, bytes]]) -> Iterable[tuple[T, np.ndarray | str]]:
            return zip([label for label, _ in batch], self(data for _, data in batch), strict=True)

        remaining = iter(files)
        return chain.from_iterable(in_order(embed, iter(lambda: list(islice(remaining, self.batch)), []), run.jobs))

    def __call__(self, files: Iterable[bytes]) -> list[np.ndarray | str]:
        squares = [self._decoded(data) for data in files]
        vectors = iter(self.embed_pictures([square for square in squares if not isinstance(square, str)]))
        return [square if isinstance(square, str) else next(vectors) for square in squares]

    def _decoded(self, data: bytes) -> Image.Image | str:
        try:
            return load_picture(data, self.side).image.resize((self.side, self.side), Image.Resampling.BICUBIC)
        except Unreadable as error:
            return error.reason

    def embed_texts(self, texts: Sequence[str], advance: Callable[[int], None] | None = None) -> np.ndarray:
        """(texts, width) float32 unit rows."""
        return self._rows(self._of_texts, list(self.tokenize(texts)), advance)

    def tokenize(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, 64) int64: lower case, without punctuation, cut or padded to the length seen in training."""
        length = _config(self._weights, "text")["max_position_embeddings"]
        rows = np.empty((len(texts), length), np.int64)
        for row, text in zip(rows, texts, strict=True):
            *ids, end = self._tokenizer.encode(text.encode(errors="replace").decode().translate(_NO_PUNCTUATION)).ids
            ids = ids[: length - 1]
            row[:] = ids + [end] * (length - len(ids))  # the end mark also pads
        return rows

    @cached_property
    def _tokenizer(self) -> Any:
        file = self._weights.folder / "tokenizer.json"
        read = library("tokenizers").Tokenizer.from_file
        try:
            tokenizer = read(str(file))
        except Exception as error:  # the library raises nothing more precise
            raise PictreeError(f"{file} is not a SigLIP tokenizer.") from error
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # a step that came with 1.0

    def _of_pictures(self, images: Sequence[Image.Image]) -> list[np.ndarray]:
        config = _config(self._weights, "vision")
        squares = (np.asarray(image.resize((self.side, self.side), Image.Resampling.BICUBIC)) for image in images)
        streams = self._vision.run([cut_into_patches(square, config["patch_size"]) for square in squares])
        return [_pooled(stream, self._vision.head) for stream in streams]

    def _of_texts(self, texts: Sequence[np.ndarray]) -> list[np.ndarray]:
        table = "text_model.embeddings.token_embedding.weight"
        streams = self._text.run([self._weights.rows(table, ids.tolist()) for ids in texts])
        return [Linear(self._text.head["matrix"], self._text.head["bias"])(stream[-1]) for stream in streams]

    def _rows(
        self,
        tower: Callable[[Sequence[T]], list[np.ndarray]],
        items: Sequence[T],
        advance: Callable[[int], None] | None,
    ) -> np.ndarray:
        rows = np.empty((len(items), _config(self._weights, "vision")["hidden_size"]), np.float32)

        def embed(span: slice) -> int:
            rows[span] = unit_rows(np.array(tower(items[span])))
            return span.stop - span.start

        spans = blocks(len(items), self.batch)
        for count in in_order(embed, spans, self._run.jobs if len(spans) > 1 else 1):
            if advance:
                advance(count)
        return rows


def _for_worker(weights: str | Path | None, device: str, precision: str) -> Siglip:
    return Siglip(weights, Run(jobs=1, device=device), precision)


def _config(weights: Weights, tower: str) -> dict[str, Any]:
    return {**_DEFAULTS, **weights.config.get(f"{tower}_config", {})}


def _transformer(weights: Weights, tower: str, start: np.ndarray, embedding: np.ndarray | None) -> Transformer:
    config = _config(weights, tower)
    heads, epsilon = config["num_attention_heads"], config["layer_norm_eps"]
    return Transformer(start, embedding, _blocks(weights, tower), heads, epsilon, config["hidden_act"])


def _blocks(weights: Weights, tower: str) -> Iterator[Block]:
    for index in range(_config(weights, tower)["num_hidden_layers"]):
        at = f"{tower}_model.encoder.layers.{index}"
        qkv = Linear.read(weights, *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        yield Block(
            qkv=qkv.after_norm(weights, f"{at}.layer_norm1"),
            merge=Linear.read(weights, f"{at}.self_attn.out_proj"),
            expand=Linear.read(weights, f"{at}.mlp.fc1").after_norm(weights, f"{at}.layer_norm2"),
            contract=Linear.read(weights, f"{at}.mlp.fc2"),
        )


def _read_text(weights: Weights) -> tuple[Transformer, Arrays]:
    head = Linear.read(weights, "text_model.head").after_norm(weights, "text_model.final_layer_norm")
    return _transformer(weights, "text", weights["text_model.embeddings.position_embedding.weight"], None), vars(head)


def _read_vision(weights: Weights) -> tuple[Transformer, Arrays]:
    half, at = np.full(3, 0.5), "vision_model.head"
    pixels = Linear.read(weights, "vision_model.embeddings.patch_embedding").of_pixels(half, half)
    start = weights["vision_model.embeddings.position_embedding.weight"] + pixels.bias
    transformer = _transformer(weights, "vision", start, pixels.matrix)

    matrices, biases = (np.split(weights[f"{at}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    query, keys, values = (Linear(matrix.T, bias) for matrix, bias in zip(matrices, biases, strict=True))
    keys, values = (layer.after_norm(weights, "vision_model.post_layernorm") for layer in (keys, values))
    queries = query(weights[f"{at}.probe"].ravel()).reshape(transformer.heads, -1)
    layers = {
        "values": values,
        "merge": Linear.read(weights, f"{at}.attention.out_proj"),
        "expand": Linear.read(weights, f"{at}.mlp.fc1").after_norm(weights, f"{at}.layernorm"),
        "contract": Linear.read(weights, f"{at}.mlp.fc2"),
    }
    head = {f"{name}.{part}": array for name, layer in layers.items() for part, array in vars(layer).items()}
    head["probes"] = np.einsum("ihd,hd->hi", keys.matrix.reshape(-1, *queries.shape), queries) / len(queries.T) ** 0.5
    return transformer, head


def _pooled(stream: np.ndarray, head: Arrays) -> np.ndarray:
    """One learned query attends to all tokens, and a perceptron follows. The query is folded into the keys' matrix."""
    values, merge, expand, contract = (
        Linear(head[f"{name}.matrix"], head[f"{name}.bias"]) for name in ("values", "merge", "expand", "contract")
    )
    scores = np.einsum("hi,ti->ht", head["probes"], stream).astype(np.float64)
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    gathered = np.einsum("ht,ti->hi", (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32), stream)
    by_head = values.matrix.reshape(len(values.matrix), len(gathered), -1)
    x = merge(np.einsum("hi,ihd->hd", gathered, by_head).ravel() + values.bias)
    hidden = expand(normalised(x, head["epsilon"].item())).astype(np.float64)
    hidden *= (1 + np.tanh(np.sqrt(2 / np.pi) * (hidden + 0.044715 * hidden**3))) / 2  # GELU
    return np.asarray(x + contract(hidden.astype(np.float32)))
