"""Fixed runs of pictures, and the work done on each. The work is pure, so it may run anywhere and run again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from pictree._core.patches import Patches
from pictree._core.threads import blocks, in_order
from pictree._samplers.dictionary import gibbs
from pictree._samplers.dictionary.codes import Codes, Moments, Tally, residuals_of
from pictree._samplers.dictionary.pursuit import pursue

_SHARDS = 16
_BLOCK = 4 * gibbs.BLOCK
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


class ShardState(NamedTuple):
    """What stays with a shard between sweeps."""

    codes: Codes
    levels: np.ndarray  # (patches,) uint8

    @classmethod
    def empty(cls, shard: Shard) -> ShardState:
        return cls(Codes.room(shard.offsets[-1], 0), np.zeros(shard.offsets[-1], np.uint8))


# (shard, its patches, what it holds, what every shard is sent, what this one is sent) -> (what it holds now, reply)
Work = Callable[[Shard, np.ndarray, ShardState, Any, Any], tuple[ShardState, Any]]
# From a shard's number to what it is sent. It must keep giving the same answers, so that lost work can be done again.
Own = Callable[[int], Any]


def nothing(index: int) -> None:
    return None


class Shards(Protocol):
    def apply(self, work: Work, common: Any, own: Own = nothing) -> Iterator[Any]:
        """Run `work` on every shard, and yield the replies in order."""

    def fetch(self) -> list[ShardState]: ...

    def put(self, held: Iterable[ShardState]) -> None: ...

    def close(self) -> None: ...


class LocalShards:
    """Shards on this machine's threads. Patches are read afresh for each piece of work."""

    def __init__(self, patches: Patches, shards: list[Shard], jobs: int) -> None:
        self._patches, self._shards, self._jobs = patches, shards, min(jobs, len(shards))
        self._held = [ShardState.empty(shard) for shard in shards]

    def apply(self, work: Work, common: Any, own: Own = nothing) -> Iterator[Any]:
        def one(index: int) -> Any:
            shard = self._shards[index]
            values = self._patches.read(shard.pictures.start, shard.pictures.stop)
            self._held[index], reply = work(shard, values, self._held[index], common, own(index))
            return reply

        return in_order(one, range(len(self._shards)), self._jobs)

    def fetch(self) -> list[ShardState]:
        return self._held

    def put(self, held: Iterable[ShardState]) -> None:
        self._held = list(held)

    def close(self) -> None:
        """Nothing to release, and the codes stay readable."""


def sum_squares(
    shard: Shard, values: np.ndarray, held: ShardState, common: None, own: None
) -> tuple[ShardState, float]:
    return held, float(np.einsum("ij,ij->", values, values, dtype=np.float64))


def take_rows(
    shard: Shard, values: np.ndarray, held: ShardState, common: None, rows: np.ndarray
) -> tuple[ShardState, np.ndarray]:
    return held, values[rows]


class Greedy(NamedTuple):
    """What every shard needs for its first codes."""

    scale: np.float32  # takes patches to the sampler's units
    atoms: np.ndarray  # (K, P), of unit length, those in use first
    in_use: int
    price: float


def first_codes(
    shard: Shard, values: np.ndarray, held: ShardState, greedy: Greedy, own: None
) -> tuple[ShardState, tuple[Moments, Tally]]:
    atoms = greedy.atoms[: greedy.in_use]
    gram = atoms @ atoms.T

    def code(patches: np.ndarray, rows: slice) -> Codes:
        return pursue(patches @ atoms.T, gram, greedy.price)[0]

    codes, moments = _code_in_blocks(code, values, greedy.scale, greedy.atoms)
    levels = np.zeros(len(values), np.uint8)
    return ShardState(codes, levels), (moments, Tally.of(codes, levels, shard.offsets, 1, len(greedy.atoms)))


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
    shard: Shard, values: np.ndarray, held: ShardState, sweep: Sweep, tree: Branches
) -> tuple[ShardState, tuple[Moments, Tally]]:
    codes, first = held.codes, shard.patches.start
    levels = held.levels if tree.levels is None else tree.levels
    if tree.log_mix is not None:
        levels = np.empty_like(levels)
        prior = tree.paths, tree.log_mix, tree.logits, tree.log_none
        gibbs.draw_levels(codes.starts, codes.atoms, shard.offsets, *prior, sweep.level_key, first, levels)
    nodes = tree.paths[np.arange(len(tree.paths)).repeat(shard.offsets[1:] - shard.offsets[:-1]), levels]
    if nodes.min() < 0:
        raise ValueError("A patch's level is beyond the end of its picture's path.")
    coder, log_odds = sweep.coder, sweep.coder.log_odds(tree.logits)

    def code(patches: np.ndarray, rows: slice) -> Codes:
        old = held.codes.rows(rows.start, rows.stop)
        residuals = residuals_of(patches, old, coder.atoms)
        return gibbs.draw_codes(residuals, old, nodes[rows], log_odds, coder, sweep.code_key, first + rows.start)

    codes, moments = _code_in_blocks(code, values, sweep.scale, coder.atoms)
    return ShardState(codes, levels), (
        moments,
        Tally.of(codes, levels, shard.offsets, tree.paths.shape[1], len(coder.atoms)),
    )


def _code_in_blocks(
    code: Callable[[np.ndarray, slice], Codes], values: np.ndarray, scale: np.float32, atoms: np.ndarray
) -> tuple[Codes, Moments]:
    """Code and sum up a few patches at a time, so that the temporary arrays stay in the processor's cache."""
    parts, moments = [], Moments.zero(*atoms.shape)
    for rows in blocks(len(values), _BLOCK):
        patches = values[rows] * scale
        parts.append(code(patches, rows))
        moments.add(residuals_of(patches, parts[-1], atoms), parts[-1])
    return Codes.joined(parts), moments
