"""Shards that stay on the workers of a Dask cluster.

A shard's patches are sent once, to one worker, and its codes stay there. The client keeps a log of the steps taken
since it last saw the codes. Steps are deterministic, so when a worker is lost, another takes over its shards by
replaying that log, and arrives at the same bits.
"""

from __future__ import annotations

import copy
import functools
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that the kernels call, so that `_blas` finds it)
from threadpoolctl import ThreadpoolController

from pictree._core.cluster import live_workers
from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.patches import Patches
from pictree._samplers.dictionary.shards import Own, Shard, ShardState, Work, nothing

_LONGEST_LOG = 32  # steps; then the codes are fetched, which bounds both the log and a replay
_MOST_LOSSES = 5  # of one shard in one step: more means that the shard is what kills the workers

_Delivery = tuple[Shard, np.ndarray | None, ShardState]  # without the patches if the worker has them


class _Step(NamedTuple):
    work: Work
    common: Any
    own: Own


class _Resident(NamedTuple):
    shard: Shard
    values: np.ndarray
    held: ShardState
    version: int  # steps taken


class _Shelf:
    """One worker's shards. It is the result of a task, so Dask frees it when the client lets go or disappears."""

    def __init__(self) -> None:
        self.residents: dict[int, _Resident] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Shelf, ()  # a copy would be stale: wherever Dask moves or spills the shelf, it arrives empty


class _Missing:
    """The reply of a worker that does not hold the shard as of the step before."""


@dataclass(frozen=True)
class _Order:
    """One task: take these steps on one shard, and reply to the last."""

    index: int
    version: int  # that the shard must have to begin with
    steps: list[tuple[Work, Any, Any]]
    delivery: _Delivery | None  # what to begin with instead

    def __call__(self, shelf: _Shelf) -> Any:
        _blas().limit(limits=1)  # not put back, as other threads of the worker may be in the middle of a shard
        resident = shelf.residents.get(self.index)
        if self.delivery is not None:
            shard, values, held = _unpacked(self.delivery)
            if values is None and resident is not None:
                values = resident.values
        elif resident is not None and resident.version == self.version:
            shard, values, held, _ = resident
        else:
            return _Missing()
        if values is None:
            return _Missing()
        for work, common, own in _unpacked(self.steps):
            held, reply = work(shard, values, held, common, own)
        shelf.residents[self.index] = _Resident(shard, values, held, self.version + len(self.steps))
        return reply


def _unpacked(parcel: Any) -> Any:
    """Arrays may come off the wire unaligned or read-only; NumPy then rounds differently and Numba compiles again."""
    return copy.deepcopy(parcel)


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def _hand_over(
    shard: Shard, values: np.ndarray, held: ShardState, common: None, own: None
) -> tuple[ShardState, ShardState]:
    return held, held


class RemoteShards:
    def __init__(self, patches: Patches, shards: list[Shard], client: Any) -> None:
        self._patches, self._shards, self._client = patches, shards, client
        self._shelves: dict[str, Any] = {}  # a future for each worker's address
        self._homes: dict[int, str] = {}
        self._workers: dict[str, int] = {}
        self._seen = [ShardState.empty(shard) for shard in shards]  # as of `_version`
        self._version = 0
        self._log: list[_Step] = []
        self._replaced = False  # whether the workers have yet to get `_seen`
        self._taking = False  # whether the log's last step has replies still to come

    def apply(self, work: Work, common: Any, own: Own = nothing) -> Iterator[Any]:
        if len(self._log) >= _LONGEST_LOG:
            self.fetch()
        return self._take(_Step(work, common, own))

    def fetch(self) -> list[ShardState]:
        if self._log:
            self._seen = list(self._take(_Step(_hand_over, None, nothing)))
            self._version, self._log = self._version + len(self._log), []
        return self._seen

    def put(self, held: Iterable[ShardState]) -> None:
        self._seen, self._replaced = list(held), True
        self._version, self._log = self._version + len(self._log) + 1, []

    def close(self) -> None:
        self._shelves.clear()
        self._homes.clear()

    def _take(self, step: _Step) -> Iterator[Any]:
        if self._taking:
            raise RuntimeError("A pass over the shards began before the last one had ended.")
        self._taking = True
        self._log.append(step)
        self._call_roll()
        pending: deque[tuple[int, Any]] = deque()
        for index in range(len(self._shards)):
            pending.append((index, self._submit(index)))
            if len(pending) > 4 * sum(self._workers.values()):
                yield self._reply(*pending.popleft())
        self._replaced = False
        while pending:
            yield self._reply(*pending.popleft())
        self._taking = False

    def _call_roll(self) -> None:
        self._workers = live_workers(self._client)
        self._homes = {index: home for index, home in self._homes.items() if home in self._workers}
        self._shelves = {home: shelf for home, shelf in self._shelves.items() if home in self._workers}

    def _submit(self, index: int) -> Any:
        shard, log = self._shards[index], self._log
        delivery: _Delivery | None = None
        if index not in self._homes:
            homes = list(self._homes.values())
            self._homes[index] = min(self._workers, key=lambda home: (homes.count(home) + 1) / self._workers[home])
            delivery = shard, self._patches.read(shard.pictures.start, shard.pictures.stop), self._seen[index]
        elif self._replaced:
            delivery = shard, None, self._seen[index]
        else:
            log = log[-1:]
        steps = [(step.work, step.common, step.own(index)) for step in log]
        order = _Order(index, self._version + len(self._log) - len(log), steps, delivery)
        home = self._homes[index]
        if home not in self._shelves:
            self._shelves[home] = self._client.submit(_Shelf, workers=[home], pure=False)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(order, self._shelves[home], workers=[home], pure=False)

    def _reply(self, index: int, future: Any) -> Any:
        for _ in range(_MOST_LOSSES):
            reply = self._await(index, future)
            if not isinstance(reply, _Missing):
                return _unpacked(reply)
            self._homes.pop(index, None)
            self._call_roll()
            future = self._submit(index)
        raise PictreeError("Dask workers keep dying on the same patches. They may need more memory.")

    def _await(self, index: int, future: Any) -> Any:
        while index in self._homes:
            try:
                future.exception(timeout=0.5)  # waits for the task, not for the transfer of its result
                return future.result(timeout=30)
            except TimeoutError:
                self._call_roll()
            except (library("distributed").KilledWorker, CancelledError):
                self._shelves.pop(self._homes[index], None)
                break
            except ImportError as error:
                raise PictreeError(f"The Dask scheduler and workers need this version of pictree: {error}") from error
        return _Missing()
