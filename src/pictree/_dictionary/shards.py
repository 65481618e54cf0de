"""Fixed runs of pictures, and the work done on each. The work is pure, so it may run anywhere and run again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from pictree._dictionary import gibbs
from pictree._dictionary.codes import Codes, Moments, Tally, residuals_of
from pictree._dictionary.pursuit import pursue
from pictree._patches import Patches
from pictree._sampling.threads import in_order

_SHARDS = 16
_SMALLEST, _LARGEST = 2048, 16384  # patches; a shard ends with the picture that takes it past its size


class Shard(NamedTuple):
    pictures: slice
    patches: slice
    offsets: np.ndarray  # of its pictures, from 0


def cut(offsets: np.ndarray) -> list[Shard]:
    """Shards depend on the data alone, so sums over them come out the same on any number of threads or machines."""
    size = min(max(-(-offsets[-1] // _SHARDS), _SMALLEST), _LARGEST)
    edges = np.unique([*np.searchsorted(offsets, np.arange(0, offsets[-1], size)), len(offsets) - 1]).tolist()
    offsets = offsets.astype(np.int64)
    return [
        Shard(
            slice(start, stop),
            slice(int(offsets[start]), int(offsets[stop])),
            offsets[start : stop + 1] - offsets[start],
        )
        for start, stop in pairwise(edges)
    ]


class Held(NamedTuple):
    """What stays with a shard between sweeps."""

    codes: Codes
    levels: np.ndarray  # (patches,) uint8

    @classmethod
    def empty(cls, shard: Shard) -> Held:
        return cls(Codes.room(shard.offsets[-1], 0), np.zeros(shard.offsets[-1], np.uint8))


# (shard, its patches, what it holds, what every shard is sent, what this one is sent) -> (what it holds now, reply)
Work = Callable[[Shard, np.ndarray, Held, Any, Any], tuple[Held, Any]]


class Shards(Protocol):
    def apply(self, work: Work, common: Any, own: Iterable[Any]) -> Iterator[Any]:
        """Run `work` on every shard, and yield the replies in order."""

    def fetch(self, field: str) -> list[Any]:
        """One field of what each shard holds."""

    def put(self, held: Iterable[Held]) -> None: ...

    def close(self) -> None: ...


class LocalShards:
    """Shards on this machine's threads. Patches are read afresh for each piece of work."""

    def __init__(self, patches: Patches, shards: list[Shard], jobs: int) -> None:
        self._patches, self._shards, self._jobs = patches, shards, min(jobs, len(shards))
        self._held = [Held.empty(shard) for shard in shards]

    def apply(self, work: Work, common: Any, own: Iterable[Any]) -> Iterator[Any]:
        def one(item: tuple[int, Any]) -> Any:
            index, sent = item
            shard = self._shards[index]
            values = self._patches.read(shard.pictures.start, shard.pictures.stop)
            self._held[index], reply = work(shard, values, self._held[index], common, sent)
            return reply

        return in_order(one, enumerate(own), self._jobs)

    def fetch(self, field: str) -> list[Any]:
        return [getattr(held, field) for held in self._held]

    def put(self, held: Iterable[Held]) -> None:
        self._held = list(held)

    def close(self) -> None:
        """Nothing to release, and the codes stay readable."""


def sum_squares(shard: Shard, values: np.ndarray, held: Held, common: None, own: None) -> tuple[Held, float]:
    return held, float(np.einsum("ij,ij->", values, values, dtype=np.float64))


def take_rows(shard: Shard, values: np.ndarray, held: Held, common: None, rows: np.ndarray) -> tuple[Held, np.ndarray]:
    return held, values[rows]


class Greedy(NamedTuple):
    """What every shard needs for its first codes."""

    scale: np.float32  # takes patches to the sampler's units
    atoms: np.ndarray  # (K, P), of unit length, those in use first
    in_use: int
    price: float


def first_codes(
    shard: Shard, values: np.ndarray, held: Held, greedy: Greedy, own: None
) -> tuple[Held, tuple[Moments, Tally]]:
    patches, atoms = values * greedy.scale, greedy.atoms[: greedy.in_use]
    codes, _ = pursue(patches @ atoms.T, atoms @ atoms.T, greedy.price)
    return _report(shard, patches, Held(codes, np.zeros(len(patches), np.uint8)), greedy.atoms, 1)


class Sweep(NamedTuple):
    """What every shard needs for one sweep."""

    scale: np.float32
    coder: gibbs.Coder
    level_key: int
    code_key: int


class Branches(NamedTuple):
    """The part of the tree that one shard's pictures are on, with its nodes numbered afresh."""

    logits: np.ndarray  # (nodes, K) log(pi / (1 - pi))
    log_none: np.ndarray  # (nodes,) sum of log(1 - pi)
    paths: np.ndarray
    log_mix: np.ndarray | None
    levels: np.ndarray | None


def sweep_codes(
    shard: Shard, values: np.ndarray, held: Held, sweep: Sweep, tree: Branches
) -> tuple[Held, tuple[Moments, Tally]]:
    patches, codes, first = values * sweep.scale, held.codes, shard.patches.start
    levels = held.levels if tree.levels is None else tree.levels
    if tree.log_mix is not None:
        levels = np.empty_like(levels)
        prior = tree.paths, tree.log_mix, tree.logits, tree.log_none
        gibbs.draw_levels(codes.starts, codes.atoms, shard.offsets, *prior, sweep.level_key, first, levels)
    nodes = tree.paths[np.arange(len(tree.paths)).repeat(shard.offsets[1:] - shard.offsets[:-1]), levels]
    if nodes.min() < 0:
        raise ValueError("A patch's level is beyond the end of its picture's path.")
    residuals = residuals_of(patches, codes, sweep.coder.atoms)
    codes = gibbs.draw_codes(residuals, codes, nodes, tree.logits, sweep.coder, sweep.code_key, first)
    return _report(shard, patches, Held(codes, levels), sweep.coder.atoms, tree.paths.shape[1])


def _report(
    shard: Shard, patches: np.ndarray, held: Held, atoms: np.ndarray, depth: int
) -> tuple[Held, tuple[Moments, Tally]]:
    moments = Moments.of(residuals_of(patches, held.codes, atoms), held.codes, len(atoms))
    return held, (moments, Tally.of(held.codes, held.levels, shard.offsets, depth, len(atoms)))
