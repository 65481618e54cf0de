"""A network's tokens as the cache holds them, in bytes, and the coarser patches that are pooled from those."""

import math
from functools import cache

import numpy as np

from pictree._io.cache import Arrays

PATCHES_ACROSS = 8  # at most, for the tree and the attributes
TOKENS_ACROSS = 16  # at most, for the regions


def stored_tokens(tokens: np.ndarray) -> Arrays:
    """`tokens` has a row for each cell of a square grid."""
    if len(tokens) > TOKENS_ACROSS**2:
        tokens = np.einsum("pt,td->pd", _overlaps(len(tokens), TOKENS_ACROSS), tokens) / len(tokens)
    step = np.float32(max(np.abs(tokens).max(), 1e-20) / 127)
    return {"tokens": np.rint(tokens / step).astype(np.int8), "step": np.array([step])}


def tokens_of(entry: Arrays) -> np.ndarray:
    return np.asarray(entry["tokens"] * entry["step"])


def patches_of(entry: Arrays) -> np.ndarray:
    """The sums are of whole numbers, and so the same from any BLAS on any number of threads."""
    count = len(entry["tokens"])
    sums: np.ndarray = _overlaps(count, min(PATCHES_ACROSS, math.isqrt(count))) @ entry["tokens"].astype(np.float32)
    sums *= entry["step"] / count
    return sums


@cache
def _overlaps(tokens: int, across: int) -> np.ndarray:
    """(cells, tokens): the area that each cell of a coarser grid shares with each token. A row sums to `tokens`."""
    side = math.isqrt(tokens)
    cells, starts = side * np.arange(across)[:, None], across * np.arange(side)
    lengths = (np.minimum(cells + side, starts + across) - np.maximum(cells, starts)).clip(0)
    return np.kron(lengths, lengths).astype(np.float32)
