"""Features for picture files, through the cache. Each entry is stored as it is made, so an interrupt loses little."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pictree._errors import PictreeError
from pictree._features.cache import Arrays, ArrayStore, cache_folder
from pictree._features.describer import Describer
from pictree._features.extracted import Extracted
from pictree._features.record import Blobs, FeatureSettings
from pictree._inputs.discover import Found
from pictree._inputs.loader import Unreadable, read_bytes
from pictree._patches import offsets_of
from pictree._printable import printable
from pictree._run import Run
from pictree._sampling.threads import in_order

__all__ = ["Extracted", "extract"]

_SUMMARY = ("shape", "descriptor", "thumbnail", "regions")  # all of an entry but its patches
_UNSTORED_BYTES = 1 << 30  # the most to hold in memory for want of a cache


@dataclass(frozen=True)
class _Row:
    digest: str
    shape: list[int]  # width, height, patches, raw features
    descriptor: np.ndarray
    thumbnail: bytes
    regions: bytes

    @classmethod
    def of(cls, digest: str, entry: Arrays) -> _Row:
        shape, descriptor, thumbnail, regions = (entry[name] for name in _SUMMARY)
        return cls(digest, shape.tolist(), descriptor, thumbnail.tobytes(), regions.tobytes())


@dataclass(frozen=True)
class _Missing:
    digest: str
    data: bytes


class _Entries:
    """The cache for one kind of features. What the disk refuses is held in memory, up to a limit."""

    _lock = threading.Lock()

    def __init__(self, describer: Describer) -> None:
        self.describer = describer
        self.refusal: str | None = None
        self._store = ArrayStore.named(describer.settings.kind, describer.identity)
        self._held: dict[str, np.ndarray] = {}

    def look_up(self, picture: Found) -> _Row | _Missing | str:
        """A string is the reason why the picture cannot be read."""
        try:
            data = read_bytes(picture.path)
        except Unreadable as error:
            return error.reason
        digest = hashlib.sha256(data).hexdigest()
        entry = self._store.get(digest, _SUMMARY)
        return _Missing(digest, data) if entry is None else _Row.of(digest, entry)

    def row(self, picture: Found) -> _Row | str:
        result = self.look_up(picture)
        if not isinstance(result, _Missing):
            return result
        try:
            return self.keep(result.digest, self.describer(result.data))
        except Unreadable as error:
            return error.reason

    def keep(self, digest: str, entry: Arrays) -> _Row:
        if error := self._store.put(digest, entry):
            with self._lock:
                self.refusal = f"Cannot write to the cache in {cache_folder()}: {error.strerror}."
                self._held[digest] = entry["patches"]
                if len(self._held) * entry["patches"].nbytes > _UNSTORED_BYTES:
                    raise PictreeError(f"{self.refusal} Make room, or set PICTREE_CACHE to another folder.")
        return _Row.of(digest, entry)

    def patches(self, picture: Found, digest: str) -> np.ndarray:
        """Computed again if the entry has been damaged or deleted since `extract`."""
        if digest in self._held:
            return self._held[digest]
        entry = self._store.get(digest, ["patches"])
        if entry is None:
            try:
                data = read_bytes(picture.path)
            except Unreadable:
                data = b""
            if hashlib.sha256(data).hexdigest() != digest:
                raise PictreeError(printable(f"{picture.file} changed while pictree was working. Run it again."))
            entry = self.describer(data)
            self.keep(digest, entry)
        return entry["patches"]


@dataclass(frozen=True)
class _CachedPatches:
    entries: _Entries
    found: list[Found]
    digests: list[str]
    offsets: np.ndarray
    dim: int

    def read(self, start: int, stop: int) -> np.ndarray:
        parts = list(map(self.entries.patches, self.found[start:stop], self.digests[start:stop]))
        return np.concatenate(parts, dtype=np.float32) if parts else np.empty((0, self.dim), np.float32)


def extract(found: Sequence[Found], settings: FeatureSettings, run: Run) -> Extracted:
    """The features of the pictures that can be read, which may be none. The caller reports those `skipped`."""
    entries = _Entries(Describer(settings, run.device, run.progress))
    with run.progress.task("Reading pictures", len(found)) as advance:
        results = (_here if run.client is None else _on_cluster)(found, entries, advance, run)
    skipped = [[picture.file, row] for picture, row in zip(found, results, strict=True) if isinstance(row, str)]
    read = [picture for picture, row in zip(found, results, strict=True) if isinstance(row, _Row)]
    rows = [row for row in results if isinstance(row, _Row)]
    if entries.refusal:
        run.progress.warn(f"{entries.refusal} The next run will compute these features again.")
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


def _here(found: Sequence[Found], entries: _Entries, advance: Callable[[int], None], run: Run) -> list[_Row | str]:
    results = []
    for row in in_order(entries.row, found, run.jobs):
        results.append(row)
        advance(1)
    return results


def _on_cluster(
    found: Sequence[Found], entries: _Entries, advance: Callable[[int], None], run: Run
) -> list[_Row | str]:
    from pictree._features.cluster import describe_remotely

    results: dict[int, _Row | str] = {}

    def missing() -> Iterator[tuple[tuple[int, str], bytes]]:
        for index, result in enumerate(in_order(entries.look_up, found, run.jobs)):
            if isinstance(result, _Missing):
                yield (index, result.digest), result.data
            else:
                results[index] = result
                advance(1)

    for (index, digest), entry in describe_remotely(missing(), entries.describer, run):
        results[index] = entry if isinstance(entry, str) else entries.keep(digest, entry)
        advance(1)
    return [results[index] for index in range(len(found))]
