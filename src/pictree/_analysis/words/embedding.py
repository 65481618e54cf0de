"""The naming network's vectors of pictures and texts, each computed once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from pictree._analysis.words.shipped import prompt, shipped_vectors
from pictree._core.run import Run
from pictree._core.threads import blocks, in_order
from pictree._features.networks.siglip import Siglip
from pictree._io.cache import ArrayStore, key_of
from pictree._io.pictures.loader import load_original, load_picture
from pictree._records.pictures import Pictures

_BATCH = 32  # between writes to the cache, so that an interrupted run keeps its work
_SAME_NETWORK = 0.97


@lru_cache(1)
def _network(kind: Callable[[str | None, Run], Siglip], weights: str | None, device: str, jobs: int) -> Siglip:
    """Kept, since a tower takes a second and 250 MB to load."""
    return kind(weights, Run(jobs, device=device))


class Embedder:
    """The network behind the cache. Vectors are rounded to float16, so a cached run equals a fresh one."""

    def __init__(self, weights: str | None, run: Run) -> None:
        self._network, self._run = _network(Siglip, weights, run.device, run.jobs), run
        self._store = ArrayStore.named("siglip", *self._network.identity)
        self._warned = False

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        keys = [key_of("text", prompt(text)) for text in texts]
        vectors = [self._cached(key) for key in keys]
        missing = [index for index, vector in enumerate(vectors) if vector is None]
        with self._run.progress.task("Reading words", len(missing) * (len(missing) > _BATCH)) as advance:
            for block in blocks(len(missing), _BATCH):
                rows = self._network.embed_texts([prompt(texts[index]) for index in missing[block]])
                for index, row in zip(missing[block], rows, strict=True):
                    vectors[index] = self._keep(keys[index], row)
                advance(len(rows))
        return np.array(vectors, np.float16)

    def is_published(self) -> bool:
        """Whether the shipped vectors are this network's. A folder that the user gives is usually a copy of it."""
        probes = list(shipped_vectors())[:2]
        ours, theirs = np.array([shipped_vectors()[term] for term in probes]), self.texts(probes)
        return ours.shape == theirs.shape and (ours * theirs).sum(axis=1).min() >= _SAME_NETWORK

    def terms(self, terms: Sequence[str], is_published: bool) -> np.ndarray:
        """Like `texts`, taking what it can from the vectors that come with pictree."""
        shipped = shipped_vectors() if is_published else {}
        others = [term for term in terms if term not in shipped]
        known = shipped | dict(zip(others, self.texts(others), strict=True))
        return np.array([known[term] for term in terms], np.float16)

    def pictures(self, pictures: Pictures, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each row with its vector, in any order: from its file, or its thumbnail if that has gone or changed."""
        missing: dict[str, list[int]] = {}
        for row in rows.tolist():
            key = key_of("picture", pictures.digests[row])
            if (vector := self._cached(key)) is None:
                missing.setdefault(key, []).append(row)
            else:
                yield row, vector

        def load(key: str) -> tuple[str, Image.Image]:
            if image := load_original(pictures, missing[key][0], self._network.side):
                return key, image
            thumbnail = pictures.thumbnails[missing[key][0]]
            return key_of("thumbnail", thumbnail), load_picture(thumbnail).image

        keys, stand_ins = list(missing), 0
        with self._run.progress.task("Looking at pictures", len(keys)) as advance:
            for block in blocks(len(keys), _BATCH):
                loaded = list(in_order(load, keys[block], self._run.jobs))
                vectors = {source: self._cached(source) for source, _ in loaded}
                fresh = {source: image for source, image in loaded if vectors[source] is None}
                for source, vector in zip(fresh, self._network.embed_pictures(list(fresh.values())), strict=True):
                    vectors[source] = self._keep(source, vector)
                for key, (source, _) in zip(keys[block], loaded, strict=True):
                    stand_ins += source != key
                    yield from ((row, np.asarray(vectors[source])) for row in missing[key])
                advance(len(loaded))
        if stand_ins:
            self._run.progress.warn(
                f"Used thumbnails for {stand_ins:,} of {len(rows):,} pictures whose files have moved or changed. "
                "`pictree relink` finds a folder that has moved, and `pictree name --exact` then looks at the files."
            )

    def _cached(self, key: str) -> np.ndarray | None:
        entry = self._store.get(key, ["vector"])
        return None if entry is None else entry["vector"]

    def _keep(self, key: str, row: np.ndarray) -> np.ndarray:
        vector = row.astype(np.float16)
        if (error := self._store.put(key, {"vector": vector})) and not self._warned:
            self._warned = True
            self._run.progress.warn(f"Could not write to the cache in {self._store.folder}: {error.strerror}.")
        return vector
