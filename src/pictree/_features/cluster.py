"""Running a network, or other features, on the workers of a Dask cluster.

The files' bytes go out and their features come back, so the workers need neither the pictures nor the cache.
"""

from __future__ import annotations

import functools
import threading
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, Protocol, TypeVar

from pictree._core.cluster import live_workers
from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.run import Run

T = TypeVar("T")

_BATCH_PICTURES = 8
_BATCH_BYTES = 4 << 20
_IN_FLIGHT_BYTES = 512 << 20
_lock = threading.Lock()


class FileReader(Protocol):
    batch: int  # how many files to give it at once
    identity: list[object]  # all that its results depend on

    @property
    def maker(self) -> tuple[Any, ...]:
        """A function and its arguments, with which a worker makes its own."""

    def __call__(self, files: Iterable[bytes]) -> list[Any]:
        """For each file its features, or the reason why it cannot be read."""


def on_workers(files: Iterable[tuple[T, bytes]], reader: FileReader, run: Run) -> Iterator[tuple[T, Any]]:
    """Each label with what `reader` makes of its file, in order."""
    pending: deque[tuple[list[T], int, Any]] = deque()
    try:
        threads = _threads(run)
        for labels, batch in _batches(files, reader.batch):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                # As arguments, the bytes stay with the scheduler, which runs a lost worker's tasks again.
                task = run.client.submit(_read, reader.maker, reader.identity, batch, pure=False)
            pending.append((labels, sum(map(len, batch)), task))
            while len(pending) > 3 * threads or sum(size for _, size, _ in pending) > _IN_FLIGHT_BYTES:
                yield from _oldest(pending, run)
        while pending:
            yield from _oldest(pending, run)
    except library("distributed").KilledWorker as error:
        raise PictreeError("Several workers died on the same pictures. They may need more memory.") from error
    except (OSError, CancelledError) as error:
        raise PictreeError("The Dask scheduler was lost. The features so far are kept in the cache.") from error
    finally:
        for _, _, task in pending:
            task.release()


def _threads(run: Run) -> int:
    return sum(live_workers(run.client).values())


def _oldest(pending: deque[tuple[list[T], int, Any]], run: Run) -> Iterator[tuple[T, Any]]:
    labels, _, task = pending[0]
    while True:
        try:
            entries = task.result(timeout=10)
            break
        except TimeoutError:
            _threads(run)
    pending.popleft()
    return zip(labels, entries, strict=True)


def _batches(files: Iterable[tuple[T, bytes]], at_once: int) -> Iterator[tuple[list[T], list[bytes]]]:
    """A GPU, which takes several pictures `at_once`, gets them all in one task even if they are large."""
    labels, batch = [], []
    for label, data in files:
        labels.append(label)
        batch.append(data)
        if len(batch) == max(_BATCH_PICTURES, at_once) or sum(map(len, batch)) >= _BATCH_BYTES * at_once:
            yield labels, batch
            labels, batch = [], []
    if batch:
        yield labels, batch


def _read(maker: tuple[Any, ...], identity: list[object], batch: list[bytes]) -> list[Any]:
    """Runs on a worker, which keeps both networks loaded between tasks."""
    try:
        with _lock:
            reader = _reader(maker, str(identity))
        if reader.identity != identity:
            raise PictreeError("Its version of pictree, or its copy of the weights, differs from this machine's.")
        return reader(batch)
    except PictreeError as error:
        _reader.cache_clear()
        raise type(error)(f"On a Dask worker: {error}") from None


@functools.lru_cache(maxsize=2)
def _reader(maker: tuple[Any, ...], identity: str) -> FileReader:
    reader: FileReader = maker[0](*maker[1:])
    return reader
