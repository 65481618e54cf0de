"""The naming network's vectors of pictures and texts, each computed once."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from pictree._analysis.words.shipped import prompt, shipped_vectors
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.threads import blocks
from pictree._features.networks.siglip import RELEASE, Siglip
from pictree._io.cache import ArrayStore, key_of
from pictree._io.pictures.files import Unreadable
from pictree._io.pictures.loader import read_bytes
from pictree._records.pictures import Pictures

_BATCH = 32  # texts between writes to the cache, so that an interrupted run keeps its work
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
        self._weights, self._warned = weights, False

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        keys = [key_of("text", prompt(text)) for text in texts]
        vectors = [self._cached(key) for key in keys]
        missing = [index for index, vector in enumerate(vectors) if vector is None]
        if missing:
            self._download()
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
            if (vector := self._cached(key_of("picture", pictures.digests[row]))) is None:
                missing.setdefault(pictures.digests[row], []).append(row)
            else:
                yield row, vector

        if not missing:
            return
        self._download()

        def originals(digests: list[str]) -> Iterator[tuple[str, bytes]]:
            for digest in digests:
                with suppress(Unreadable):
                    location = pictures.location(missing[digest][0])
                    if location and hashlib.sha256(data := read_bytes(location)).hexdigest() == digest:
                        yield digest, data

        with self._run.progress.task("Looking at pictures", len(missing)) as advance:
            for digest, found in self._network.embed_files(originals(list(missing)), self._run):
                if not isinstance(found, str):
                    vector = self._keep(key_of("picture", digest), found)
                    yield from ((row, vector) for row in missing.pop(digest))
                    advance(1)
            if not missing:
                return
            self._run.progress.warn(
                f"Using thumbnails for {len(missing):,} of {len(rows):,} pictures whose files have moved or changed. "
                "`pictree relink` finds a folder that has moved, and `pictree name --exact` then looks at the files."
            )
            thumbnails = ((digest, pictures.thumbnails[copies[0]]) for digest, copies in missing.items())
            for digest, found in self._network.embed_files(thumbnails, self._run):
                if isinstance(found, str):
                    raise PictreeError(f"The thumbnail of {pictures.files[missing[digest][0]]} is damaged: {found}.")
                yield from ((row, found.astype(np.float16)) for row in missing[digest])
                advance(1)

    def _download(self) -> None:
        """Before any bar is shown, so that its size is stated first."""
        if self._weights is None and RELEASE.needs_download(None):
            RELEASE.locate(None, self._run.progress)

    def _cached(self, key: str) -> np.ndarray | None:
        entry = self._store.get(key, ["vector"])
        return None if entry is None else entry["vector"]

    def _keep(self, key: str, row: np.ndarray) -> np.ndarray:
        vector = row.astype(np.float16)
        if (error := self._store.put(key, {"vector": vector})) and not self._warned:
            self._warned = True
            self._run.progress.warn(f"Could not write to the cache in {self._store.folder}: {error.strerror}.")
        return vector
