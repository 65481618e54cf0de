"""Features for picture files, through the cache. Each entry is stored as it is made, so an interrupt loses little."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pictree._core.errors import PictreeError
from pictree._core.patches import Patches, SomePatches, offsets_of
from pictree._core.printable import printable
from pictree._core.run import Run
from pictree._core.threads import in_order
from pictree._features.cluster import on_workers
from pictree._features.describer import Describer
from pictree._features.extracted import Extracted
from pictree._features.tokens import patches_of, tokens_of
from pictree._io.cache import Arrays, ArrayStore, cache_folder
from pictree._io.digests import Stamp, digest_store
from pictree._io.pictures.budget import READING
from pictree._io.pictures.discover import Found
from pictree._io.pictures.files import Unreadable, archive_of
from pictree._io.pictures.loader import read_bytes, say_bands
from pictree._records.blobs import Blobs
from pictree._records.features import FeatureSettings

_SUMMARY = ("shape", "descriptor", "thumbnail", "regions", "more_bands")  # all of an entry but its patches
_PATCHES = ("patches", "tokens", "step")  # a network's entry has the last two, and any other the first
_SMALL_FILE = 1 << 17  # bytes; up to here a file is hashed as quickly as its digest is looked up
_UNSTORED_BYTES = 1 << 30  # the most to hold in memory for want of a cache


@dataclass(frozen=True)
class _Row:
    digest: str
    shape: list[int]  # width, height, patches, raw features
    descriptor: np.ndarray
    thumbnail: bytes
    regions: bytes
    more_bands: bool

    @classmethod
    def of(cls, digest: str, entry: Arrays) -> _Row:
        thumbnail, regions = entry["thumbnail"].tobytes(), entry["regions"].tobytes()
        return cls(digest, entry["shape"].tolist(), entry["descriptor"], thumbnail, regions, "more_bands" in entry)


@dataclass(frozen=True)
class _Missing:
    path: Path
    size: int
    stamp: Stamp | None = None
    digest: str = ""  # these two once the file has been read
    data: bytes = b""


class _Entries:
    """The cache for one kind of features. What the disk refuses is held in memory, up to a limit."""

    _lock = threading.Lock()

    def __init__(self, describer: Describer) -> None:
        self.describer = describer
        self.refusal: str | None = None
        self._store = ArrayStore.named(describer.settings.kind, describer.identity)
        self._digests = digest_store()
        self._held: dict[str, Arrays] = {}

    def look_up(self, picture: Found) -> _Row | _Missing | str:
        """Without reading a large file. A string is the reason why the picture cannot be read."""
        path = picture.path
        if 0 < picture.size <= _SMALL_FILE:
            return self.read(_Missing(path, picture.size))
        try:
            status = (archive_of(path) or path).stat()
        except OSError:  # the loader has the words for it
            return _Missing(path, picture.size)
        stamp = Stamp.of(path, status)
        digest = stamp.recall(self._digests)
        return (digest and self._cached(digest)) or _Missing(path, picture.size, stamp)

    def read(self, missing: _Missing) -> _Row | _Missing | str:
        """Look again, by the file's content."""
        if missing.data:
            return missing
        try:
            data = read_bytes(missing.path)
        except Unreadable as error:
            return error.reason
        digest = hashlib.sha256(data).hexdigest()
        if missing.stamp:
            missing.stamp.remember(self._digests, digest)
        return self._cached(digest) or replace(missing, digest=digest, data=data)

    def compute(self, batch: list[tuple[int, _Missing]]) -> list[tuple[int, _Row | str]]:
        """While one thread waits for a GPU to take its batch, the others decode theirs."""
        results: list[tuple[int, _Row | str]] = []
        sent: list[tuple[int, str]] = []

        def files() -> Generator[bytes]:
            for index, missing in batch:
                with READING.reserve(missing.size):
                    if isinstance(result := self.read(missing), _Missing):
                        sent.append((index, result.digest))
                        yield result.data
                    else:
                        results.append((index, result))

        with closing(files()) as contents:
            entries = self.describer(contents)
        return results + [
            (index, self.keep(digest, entry)) for (index, digest), entry in zip(sent, entries, strict=True)
        ]

    def _cached(self, digest: str) -> _Row | None:
        entry = self._store.get(digest, _SUMMARY)
        return None if entry is None else _Row.of(digest, entry)

    def keep(self, digest: str, entry: Arrays | str) -> _Row | str:
        if isinstance(entry, str):
            return entry
        if error := self._store.put(digest, entry):
            with self._lock:
                self.refusal = f"Cannot write to the cache in {cache_folder()}: {error.strerror}."
                self._held[digest] = entry
                if len(self._held) * sum(array.nbytes for array in entry.values()) > _UNSTORED_BYTES:
                    raise PictreeError(f"{self.refusal} Make room, or set PICTREE_CACHE to another folder.")
        return _Row.of(digest, entry)

    def patches(self, picture: Found, digest: str) -> Arrays:
        """Computed again if the entry has been damaged or deleted since `extract`."""
        if digest in self._held:
            return self._held[digest]
        entry = self._store.get(digest, _PATCHES)
        if entry is None:
            try:
                data = read_bytes(picture.path)
            except Unreadable:
                data = b""
            if hashlib.sha256(data).hexdigest() != digest:
                raise PictreeError(
                    printable(f"{picture.file} has changed or is gone. Run `pictree sync` or `pictree relink`.")
                )
            (again,) = self.describer([data])
            if isinstance(again, str):
                raise PictreeError(printable(f"Cannot read {picture.file} any more: {again}."))
            self.keep(digest, again)
            return again
        return entry


@dataclass(frozen=True)
class _CachedPatches:
    entries: _Entries
    found: list[Found]
    digests: list[str]
    offsets: np.ndarray
    dim: int
    of_network: Callable[[Arrays], np.ndarray] = patches_of

    def read(self, start: int, stop: int) -> np.ndarray:
        entries = map(self.entries.patches, self.found[start:stop], self.digests[start:stop])
        parts = [self.of_network(entry) if "tokens" in entry else entry["patches"] for entry in entries]
        return np.concatenate(parts, dtype=np.float32) if parts else np.empty((0, self.dim), np.float32)


def finest(raw: Patches) -> Patches:
    """The network's own square grid of tokens, if `raw` were pooled from one, and otherwise `raw`."""
    if isinstance(raw, SomePatches):
        return SomePatches.of(finest(raw.whole), raw.chosen)
    if not isinstance(raw, _CachedPatches) or not (each := raw.entries.describer.tokens):
        return raw
    return replace(raw, offsets=each * np.arange(len(raw.offsets)), of_network=tokens_of)


def extract(found: Sequence[Found], settings: FeatureSettings, run: Run) -> Extracted:
    """The features of the pictures that can be read, which may be none. The caller reports those `skipped`."""
    entries = _Entries(Describer(settings, run.device, run.progress))
    results = _rows(found, entries, run)
    skipped = [[picture.file, row] for picture, row in zip(found, results, strict=True) if isinstance(row, str)]
    read = [picture for picture, row in zip(found, results, strict=True) if isinstance(row, _Row)]
    rows = [row for row in results if isinstance(row, _Row)]
    if entries.refusal:
        run.progress.warn(f"{entries.refusal} The next run will compute these features again.")
    say_bands(sum(row.more_bands for row in rows), run)
    digests = [row.digest for row in rows]
    shapes = np.array([row.shape for row in rows], np.int32).reshape(-1, 4)
    return Extracted(
        found=read,
        skipped=skipped,
        digests=digests,
        sizes=shapes[:, :2].copy(),
        thumbnails=Blobs.of([row.thumbnail for row in rows]),
        descriptors=np.stack([row.descriptor for row in rows]) if rows else np.empty((0, 0), np.float16),
        regions=Blobs.of([row.regions for row in rows]),
        patches=_CachedPatches(entries, read, digests, offsets_of(shapes[:, 2]), int(shapes[:, 3].max(initial=0))),
    )


def cached_patches(
    found: list[Found], digests: list[str], offsets: np.ndarray, dim: int, settings: FeatureSettings, run: Run
) -> Patches:
    """The patches of pictures that `extract` has seen before. A file is opened only if the cache has lost its entry."""
    return _CachedPatches(_Entries(Describer(settings, run.device, run.progress)), found, digests, offsets, dim)


def _rows(found: Sequence[Found], entries: _Entries, run: Run) -> list[_Row | str]:
    """The cache is searched on this thread, where it is quickest, and only what it lacks goes to threads or workers."""
    results: dict[int, _Row | str] = {}
    with run.progress.task("Reading pictures", len(found)) as advance:

        def unsettled(outcomes: Iterable[tuple[int, _Row | _Missing | str]]) -> Iterator[tuple[int, _Missing]]:
            for index, outcome in outcomes:
                if isinstance(outcome, _Missing):
                    yield index, outcome
                else:
                    results[index] = outcome
                    advance(1)

        missing = unsettled(enumerate(map(entries.look_up, found)))
        computed: Iterable[tuple[int, _Row | str]]
        if run.client is None:
            batches = iter(lambda: list(islice(missing, entries.describer.batch)), [])
            computed = chain.from_iterable(in_order(entries.compute, batches, run.jobs))
        else:
            missing = unsettled(in_order(lambda item: (item[0], entries.read(item[1])), missing, run.jobs))
            computed = _on_cluster(missing, entries, run)
        for index, row in computed:
            results[index] = row
            advance(1)
    return [results[index] for index in range(len(found))]


def _on_cluster(
    missing: Iterable[tuple[int, _Missing]], entries: _Entries, run: Run
) -> Iterator[tuple[int, _Row | str]]:
    files = (((index, file.digest), file.data) for index, file in missing)
    for (index, digest), entry in on_workers(files, entries.describer, run):
        yield index, entries.keep(digest, entry)
