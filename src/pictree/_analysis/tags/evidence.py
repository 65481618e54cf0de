"""What a ridge regression and the nearest examples say about a picture's words, and the blend of the two."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from pictree._analysis.logistic import fit_logistic
from pictree._analysis.ridge import fit_ridge, similarities
from pictree._core.neighbours import nearest
from pictree._core.threads import blocks, in_order, serial_blas

CANDIDATES = 32  # words weighed for each picture
# Where the blend's weights start, and stay when there are too few examples to learn from. In the order of `_inputs`.
USUAL_BLEND = np.array([-2.2, 5.0, 0.0, 1.0, 1.0, -0.5, 0.9, 1.0, 1.0, 2.0])
_COMMON_WORDS = 1024  # those that the regression covers
_PENALTY = 0.2
_NEIGHBOURS = 16
_VOTE_SHARPNESS = 8.0
_BLEND_EXAMPLES = 4096


class _Evidence(NamedTuple):
    """On the likeliest words of some pictures."""

    words: np.ndarray  # (pictures, candidates)
    inputs: np.ndarray  # (pictures, candidates, inputs of the blend)
    has: np.ndarray  # (pictures, candidates) bool: the picture was given the word
    is_known: np.ndarray  # and so was another
    own_inputs: np.ndarray  # (uses, inputs): for the words that they were given
    nearest: np.ndarray  # (pictures,): the cosine with the nearest example


@dataclass(frozen=True)
class Examples:
    """The pictures that have words, and what has been learned from them. `Tagger` and `Ridge` describe the fields."""

    vectors: np.ndarray
    uses: csr_array
    anchors: np.ndarray
    coefficients: np.ndarray
    leverage: np.ndarray
    blend: np.ndarray

    @classmethod
    def learn(cls, vectors: np.ndarray, uses: csr_array, seed: int, jobs: int) -> "Examples":
        rng = np.random.default_rng(seed)
        examples = cls(
            vectors, uses, **vars(fit_ridge(vectors, uses[:, :_COMMON_WORDS], _PENALTY, rng)), blend=USUAL_BLEND
        )
        some = np.sort(rng.permutation(len(vectors))[:_BLEND_EXAMPLES])
        found = _Evidence(
            *map(np.concatenate, zip(*examples._weigh(vectors[some], some, CANDIDATES, jobs), strict=True))
        )
        with serial_blas():
            blend = fit_logistic(found.inputs[found.is_known], found.has[found.is_known], USUAL_BLEND, pull=1.0)
        return replace(examples, blend=blend)

    def judge(self, vectors: np.ndarray, itself: np.ndarray, candidates: int, jobs: int) -> list[np.ndarray]:
        """Each picture's likeliest words, their probabilities, its `nearest`, and the probabilities of its own words.

        `itself` is the example that each picture is, whose words are hidden from it, or -1.
        """
        parts = []
        for found in self._weigh(vectors, itself, candidates, jobs):
            chances, own = (
                expit(inputs @ self.blend).astype(np.float32) for inputs in (found.inputs, found.own_inputs)
            )
            chances *= found.is_known
            order = np.argsort(-chances, axis=1, kind="stable")
            parts.append((*(np.take_along_axis(part, order, 1) for part in (found.words, chances)), found.nearest, own))
        return [np.concatenate(part) for part in zip(*parts, strict=True)]

    def _weigh(self, vectors: np.ndarray, itself: np.ndarray, candidates: int, jobs: int) -> Iterator[_Evidence]:
        """A block of pictures at a time, each of which costs little however large the vocabulary."""
        neighbours, cosines = nearest(self.vectors, _NEIGHBOURS + 1, jobs, vectors)
        cosines[neighbours == itself[:, None]] = -np.inf
        cosines[np.isfinite(cosines).all(axis=1), _NEIGHBOURS:] = -np.inf
        counts, anchors, common = self.uses.sum(axis=0), self.vectors[self.anchors], self.coefficients.shape[1]
        first = np.arange(min(max(common, candidates), len(counts)))

        def weigh(rows: slice) -> _Evidence:
            around, is_example = neighbours[rows], (itself[rows, None] >= 0).astype(np.float32)
            weights = np.exp(_VOTE_SHARPNESS * cosines[rows])
            weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
            ballots = weights.ravel(), around.ravel(), np.arange(0, around.size + 1, around.shape[1])
            votes, own = csr_array(ballots, (len(around), len(self.vectors))) @ self.uses, self.uses[itself[rows]]
            # Rare words come into question only where a neighbour has them.
            words = np.union1d(first, np.concatenate([votes.indices, own.indices])).astype(np.int32)
            vote, has = votes[:, words].toarray(), own[:, words].toarray() * is_example
            linear, leverage = 0.5 * vote, self.leverage[itself[rows], None] * is_example
            predicted = similarities(vectors[rows], anchors) @ self.coefficients
            linear[:, :common] = (predicted - leverage * has[:, :common]) / (1 - leverage)
            others, kept = counts[words] - has, min(candidates, len(first))
            best = np.sort(np.argpartition(np.where(others > 0, linear + 0.5 * vote, -np.inf), -kept)[:, -kept:])
            at = np.arange(len(best))[:, None], best
            inputs, own_inputs = (_inputs(linear[some], vote[some], others[some]) for some in (at, has > 0))
            return _Evidence(words[best], inputs, has[at] > 0, others[at] > 0, own_inputs, cosines[rows].max(axis=1))

        with serial_blas():
            yield from in_order(weigh, blocks(len(vectors), 128), jobs)


def _inputs(linear: np.ndarray, vote: np.ndarray, count: np.ndarray) -> np.ndarray:
    """From the regression's estimate, the share of the neighbours that have a word, and the examples that do.

    Hinges let the blend bend the regression's scale.
    """
    linear, rarity = np.clip(linear, -0.1, 1.2), 1 / np.sqrt(np.maximum(count, 1))
    hinges = (np.minimum(linear, knot) for knot in (0.03, 0.1, 0.25, 0.6))
    columns = np.ones_like(linear), linear, *hinges, np.log(vote + 0.01), vote, rarity, rarity * linear
    return np.stack(columns, axis=-1, dtype=np.float32)
