"""Running a transformer: converted once for its backend, and kept in the cache."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._features.networks.graph import GraphEncoder, build_graph
from pictree._features.networks.packing import HEAD, pack
from pictree._features.networks.runtime import Backend, providers
from pictree._features.networks.transformer import Transformer, normalised
from pictree._io.cache import Arrays, ArrayStore, key_of

Encoder = Callable[[Sequence[np.ndarray]], list[np.ndarray]]

VERSION = 3  # part of every cache key; raise it with any change to what a network computes

_HEAD = "head/"
_INT8 = "pictree._features.networks.int8"  # imported only when it is used, as it needs Numba


class Network:
    """Loaded at its first use. Call it from as many threads as there are cores.

    `read` gives the transformer, and any other arrays that are needed for what follows it. These become `head`.
    """

    def __init__(
        self, identity: list[object], backend: Backend, read: Callable[[], tuple[Transformer, Arrays]], jobs: int = 1
    ) -> None:
        self._identity, self._backend, self._read, self._jobs = identity, backend, read, jobs
        self._lock = threading.Lock()
        self._encoder: Encoder | None = None
        self._failure: PictreeError | None = None
        self.head: Arrays = {}

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each of at most `Backend.batch` inputs of (tokens, features): the last stream, layer-normalised."""
        with self._lock:
            if self._failure:  # threads that waited must not each try the download again
                raise self._failure
            try:
                self._encoder = self._encoder or self._load()
            except PictreeError as error:
                self._failure = error
                raise
        return [normalised(stream, self.head["epsilon"].item()) for stream in self._encoder(inputs)]

    def _load(self) -> Encoder:
        providers(self._backend)  # so that a missing GPU is reported before any download
        store, key = ArrayStore.named("networks", VERSION), key_of(self._identity, self._backend)
        if (arrays := store.get(key)) is None:
            with ThreadPoolExecutor(1) as helper:
                if self._backend is Backend.INT8:  # a first run compiles while it downloads and converts
                    helper.submit(lambda: library(_INT8).compile_loop())
                arrays = self._converted()
            store.put(key, arrays)
        self.head = {name.removeprefix(_HEAD): arrays.pop(name) for name in list(arrays) if name.startswith(_HEAD)}
        if "graph" in arrays:
            return GraphEncoder(arrays, self._backend)
        encoder: Encoder = library(_INT8).Int8Encoder(arrays)
        return encoder

    def _converted(self) -> Arrays:
        transformer, head = self._read()
        in_int8 = self._backend is Backend.INT8 and transformer.width == transformer.heads * HEAD
        arrays = pack(transformer, self._jobs) if in_int8 else build_graph(transformer, self._backend)
        head = {**head, "epsilon": np.array([transformer.epsilon])}
        return arrays | {_HEAD + name: np.ascontiguousarray(array) for name, array in head.items()}
