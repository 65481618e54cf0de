"""The evidence and the level of each part of a picture."""

from functools import lru_cache

import numpy as np
from scipy.special import expit

from pictree._records.patch_layout import patch_centres
from pictree._records.regions import CERTAIN

_MOST_POOLED = 2048  # patches of one picture; of more, a sample is used
_POOLING = 2.5  # two patches of a picture are averaged with the weight exp(this * their cosine)
_TYPICAL = 0.23  # the cosine with a signature from which more hardly counts
_ORDINARY = 0.3  # the log-odds that an ordinary patch stands out
_CHANCE = 2.0  # a picture has a region only if some cosine is this many times that of a random direction
_BLUR = 1.0  # in patches
_RIM = 0.4  # how far the threshold lies from the dim level to the bright; under half, as blurring dims a rim
_EVEN = 0.92  # the least ratio of the dim part's evidence to the bright part's, for them to be one region
_EDGE = 0.1  # the change of relative evidence in which the odds of being in the region grow e-fold
_CHOICE = 0.05  # and likewise of a cosine, between the nodes of a path


def explain(
    patches: np.ndarray,
    layout: bytes,
    signatures: np.ndarray,
    subjects: np.ndarray,
    scales: np.ndarray,
    salience: np.ndarray,
) -> np.ndarray:
    """(3, pictures, patches) bytes: levels, probabilities and evidence. Each array begins with an axis of pictures.

    `signatures` are those of each path from the root down, padded with NaN, and `subjects` the depths of the subjects.
    """
    sums, standing_out = pooled(patches, salience)
    # Without its mean taken off, all of an unusual picture would stand out alike.
    standing_out += _ORDINARY - standing_out.mean(axis=1, keepdims=True).clip(0)
    sums *= scales
    cosines = signatures @ sums.mT / _lengths(sums)[:, None]
    typical = cosines[np.arange(len(subjects)), subjects]
    # Salience only ranks what is typical of the group. So a watermark or a ground that the group rests on is lit, and
    # a striking thing that has nothing to do with the group is not.
    evidence = np.tanh(typical.clip(0) / _TYPICAL) * expit(standing_out)
    if layout:
        evidence = (evidence[:, None] @ _blur(layout).T)[:, 0]
    inside = expit((evidence - _thresholds(evidence)) / (_EDGE * evidence.max(axis=1, keepdims=True) + 1e-20))
    inside *= typical.max(axis=1, keepdims=True) > _CHANCE / np.sqrt(len(scales))
    odds = np.nan_to_num(np.exp(cosines / _CHOICE), copy=False)
    odds[:, 0] = 1e-20  # the root has what is outside the region
    levels = np.where(inside > 0.5, odds.argmax(axis=1), 0)
    probabilities = np.where(inside > 0.5, inside * odds.max(axis=1) / odds.sum(axis=1), 1 - inside)
    return np.rint([levels, CERTAIN * probabilities, CERTAIN * evidence]).astype(np.uint8)


def _thresholds(evidence: np.ndarray) -> np.ndarray:
    """Otsu's: between the two levels that fit best. Where these are close, the whole picture is the region."""
    sums, count = np.sort(evidence).cumsum(axis=1), np.arange(1, evidence.shape[1])
    if not len(count):
        return np.zeros_like(evidence)
    low, high = sums[:, :-1] / count, (sums[:, -1:] - sums[:, :-1]) / count[::-1]
    best = (count * count[::-1] * np.square(high - low)).argmax(axis=1, keepdims=True)
    low, high = np.take_along_axis(low, best, 1), np.take_along_axis(high, best, 1)
    return np.where(low < _EVEN * high, low + _RIM * (high - low), 0)


def pooled(patches: np.ndarray, salience: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patch summed with those that are very like it, and its salience averaged over those that are somewhat so."""
    units, some = patches / _lengths(patches)[..., None], np.s_[..., :: 1 + patches.shape[-2] // _MOST_POOLED, :]
    weights = units @ np.ascontiguousarray(_POOLING * units[some].mT)
    own = np.stack([patches @ salience, np.ones_like(patches[..., 0])], axis=-1)
    totals = np.exp(weights, out=weights) @ own[some]
    return np.square(weights, out=weights) @ patches[some], totals[..., 0] / totals[..., 1]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)) + np.float32(1e-20))


@lru_cache(maxsize=4)
def _blur(layout: bytes) -> np.ndarray:
    """Its rows sum to 1, so that the edges of a picture are no darker than its middle."""
    centres = patch_centres(layout)
    assert centres is not None
    x, y = (centres.T * np.sqrt(len(centres)) / _BLUR).astype(np.float32)
    weights = np.exp(-(np.square(x[:, None] - x) + np.square(y[:, None] - y)).clip(max=100) / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
