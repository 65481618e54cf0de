"""Finding the nodes and attributes whose pictures are marked far more often than the others, or far less often."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import bdtrc, xlogy

from pictree._analysis.membership import membership
from pictree._records.shape import Shape

_FALSE_FINDING = 0.01  # at most the chance of any finding, where the marks fall at random
_ATTRIBUTE_WEIGHT = 0.9  # of a node and an attribute that fit about as well, the node is reported


@dataclass(frozen=True)
class Slice:
    kind: Literal["node", "attribute"]
    row: int  # of the node or the attribute
    sign: int  # -1 for the pictures that have the opposite of an attribute
    members: np.ndarray  # its pictures
    more: bool  # whether they are marked more often than the others


def unusual_slices(
    shape: Shape | None, strengths: np.ndarray, marked: np.ndarray, least_odds: float, either_way: bool = False
) -> list[Slice]:
    """The slices in which the odds of a mark are `least_odds` times those elsewhere, the one that explains most first.

    Each finding's pictures are set aside before the next is sought, so that nothing is found twice.
    `shape.leaf`, `strengths` and `marked` have a row for each picture.
    """
    nodes, attributes = len(shape.parent) if shape else 0, strengths.shape[1]
    parts = [*([membership(shape)] if shape else []), *map(sparse.csr_array, (strengths.T > 0, strengths.T < 0))]
    members = sparse.vstack(parts, format="csr", dtype=np.float64)  # nodes, attributes, and their opposites
    weights = np.repeat([1, _ATTRIBUTE_WEIGHT], [nodes, 2 * attributes])
    allowed = _FALSE_FINDING / max(int(np.count_nonzero(members.sum(axis=1) > 1)), 1) / (1 + either_way)
    hits, sizes = members @ marked, members.sum(axis=1)
    more = hits * len(marked) > sizes * marked.sum()
    unexplained, candidates = np.ones(len(marked), bool), more | either_way
    found: list[Slice] = []
    while True:
        hits, misses = members @ (unexplained & marked), members @ (unexplained & ~marked)
        other_hits, other_misses = (unexplained & marked).sum() - hits, (unexplained & ~marked).sum() - misses
        counts = np.where(more, [hits, misses, other_hits, other_misses], [misses, hits, other_misses, other_hits])
        plain = counts[0] * counts[3] > least_odds * counts[1] * counts[2]
        candidates &= 2 * (hits + misses) >= sizes  # the rest of what is mostly explained is the same finding again
        fits = weights * _gain(counts) * (candidates & plain & (_chance(counts) < allowed))
        if not fits.any():
            return found
        best = int(fits.argmax())
        pictures = members[[best]].indices
        unexplained[pictures] = False
        if shape and best < nodes:
            candidates[list(shape.path(best))] = False
            found.append(Slice("node", best, 1, pictures, bool(more[best])))
        else:
            negative, attribute = divmod(best - nodes, attributes)
            found.append(Slice("attribute", attribute, -1 if negative else 1, pictures, bool(more[best])))


def _gain(counts: np.ndarray) -> np.ndarray:
    """The log-likelihood that is gained by giving the slice a rate of its own."""

    def fit(hits: np.ndarray, misses: np.ndarray) -> np.ndarray:
        return xlogy(hits, hits) + xlogy(misses, misses) - xlogy(hits + misses, hits + misses)

    return np.asarray(fit(*counts[:2]) + fit(*counts[2:]) - fit(*(counts[:2] + counts[2:])))


def _chance(counts: np.ndarray) -> np.ndarray:
    """Of at least so many hits in the slice, by the sharper of two binomial bounds on Fisher's exact test."""
    hits, misses, other_hits, _ = counts.astype(np.int64)
    total, size, all_hits = np.maximum(counts.sum(axis=0), 1), hits + misses, hits + other_hits
    return np.minimum(bdtrc(hits - 1, size, all_hits / total), bdtrc(hits - 1, all_hits, size / total))
