"""The evidence and the level of each patch of one picture."""

from functools import lru_cache

import numpy as np
from scipy.special import expit

from pictree._core.space import unit_rows
from pictree._core.threads import blocks
from pictree._records.patch_layout import patch_centres
from pictree._records.regions import CERTAIN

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
    patches: np.ndarray, layout: bytes, signatures: np.ndarray, subject: int, scales: np.ndarray, salience: np.ndarray
) -> np.ndarray:
    """(3, patches) bytes: levels, probabilities and evidence.

    `signatures` are those of the picture's path from the root down, and `subject` is the depth of its subject.
    """
    sums, standing_out = pooled(patches, salience)
    standing_out += _ORDINARY - max(standing_out.mean(), 0)  # or all of an unusual picture would stand out alike
    cosines = unit_rows(sums * scales) @ signatures.T
    # Salience only ranks what is typical of the group. So a watermark or a ground that the group rests on is lit, and
    # a striking thing that has nothing to do with the group is not.
    evidence = np.tanh(cosines[:, subject].clip(0) / _TYPICAL) * expit(standing_out)
    if layout:
        evidence = _blur(layout) @ evidence
    found = np.zeros((3, len(patches)), np.float32)
    found[1], found[2] = CERTAIN, CERTAIN * evidence
    if cosines[:, subject].max() > _CHANCE / np.sqrt(len(scales)):
        inside = expit((evidence - _threshold(evidence)) / (_EDGE * evidence.max() + 1e-20))
        odds = np.exp(cosines[:, 1:] / _CHOICE)
        found[0] = np.where(inside > 0.5, 1 + odds.argmax(axis=1), 0)
        found[1] *= np.where(inside > 0.5, inside * odds.max(axis=1) / odds.sum(axis=1), 1 - inside)
    return np.rint(found).astype(np.uint8)


def _threshold(evidence: np.ndarray) -> float:
    """Otsu's: between the two levels that fit best. Where these are close, the whole picture is the region."""
    sums, count = np.sort(evidence).cumsum(), np.arange(1, len(evidence))
    if not len(count):
        return 0.0
    low, high = sums[:-1] / count, (sums[-1] - sums[:-1]) / count[::-1]
    best = (count * count[::-1] * np.square(high - low)).argmax()
    return float(low[best] + _RIM * (high[best] - low[best])) if low[best] < _EVEN * high[best] else 0.0


def pooled(patches: np.ndarray, salience: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patch summed with those that are very like it, and its salience averaged over those that are somewhat so."""
    units, own = unit_rows(patches), np.stack([patches @ salience, np.ones(len(patches), np.float32)], axis=1)
    sums, means = [], []
    for rows in blocks(len(units), 1024):
        weights = np.exp(_POOLING * units[rows] @ units.T)
        means.append(np.divide(*(weights @ own).T))
        sums.append(np.square(weights, out=weights) @ patches)
    return np.concatenate(sums), np.concatenate(means)


@lru_cache(maxsize=4)
def _blur(layout: bytes) -> np.ndarray:
    """Its rows sum to 1, so that the edges of a picture are no darker than its middle."""
    centres = patch_centres(layout)
    assert centres is not None
    x, y = (centres.T * np.sqrt(len(centres)) / _BLUR).astype(np.float32)
    weights = np.exp(-(np.square(x[:, None] - x) + np.square(y[:, None] - y)).clip(max=100) / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
