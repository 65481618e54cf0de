"""Fixed runs of pictures, which are read and coded one at a time, so that the patches need not fit in memory."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pictree._core.threads import blocks
from pictree._samplers.dictionary import gibbs
from pictree._samplers.dictionary.codes import Codes, Moments, residuals_of

_SHARDS = 16
_BLOCK = 4 * gibbs.BLOCK
_SMALLEST, _LARGEST = 2048, 16384  # patches; a shard ends with the picture that takes it past its size

# From some patches, and which of all the patches they are, to their codes.
Coding = Callable[[np.ndarray, slice], Codes]


class Shard(NamedTuple):
    pictures: slice
    patches: slice


def cut(offsets: np.ndarray) -> list[Shard]:
    """Shards depend on the data alone, so sums over them come out the same on any number of threads."""
    size = min(max(-(-offsets[-1] // _SHARDS), _SMALLEST), _LARGEST)
    edges = np.unique([*np.searchsorted(offsets, np.arange(0, offsets[-1], size)), len(offsets) - 1]).tolist()
    return [
        Shard(slice(start, stop), slice(int(offsets[start]), int(offsets[stop]))) for start, stop in pairwise(edges)
    ]


def code_shard(
    shard: Shard, values: np.ndarray, scale: np.float32, atoms: np.ndarray, code: Coding
) -> tuple[Codes, Moments]:
    """Code and sum up a few patches at a time, so that the temporary arrays stay in the processor's cache."""
    parts, moments, first = [], Moments.zero(*atoms.shape), shard.patches.start
    for rows in blocks(len(values), _BLOCK):
        patches = values[rows] * scale
        parts.append(code(patches, slice(first + rows.start, first + rows.stop)))
        moments.add(residuals_of(patches, parts[-1], atoms), parts[-1])
    return Codes.joined(parts), moments
