"""What there is to say about each attribute: how common it is, its strongest pictures and crops, and its words."""

import numpy as np
from scipy.special import ndtri

from pictree._analysis.lexicon import index_words
from pictree._records.attributes import Attributes
from pictree._records.contents import Contents, attributes_of
from pictree._records.patch_layout import patch_centres
from pictree._records.regions import CERTAIN

FALSE_TIES = 0.05  # the chance that an attribute gets a word when the words are unrelated to it
LEAST_CORRELATION = 0.1
_LEAST_SIDE = 0.5  # of a crop, as a share of the picture's
_CANDIDATES = 3  # of the strongest pictures, for each crop

Box = tuple[float, float, float, float]  # left, top, width and height, as shares of the upright picture


def shares(attributes: Attributes) -> np.ndarray:
    """(attributes,) the share of the pictures that have each, at either sign."""
    return np.count_nonzero(attributes.strengths, axis=0) / max(len(attributes.strengths), 1)


def strongest(attributes: Attributes, k: int, sign: int = 1, top: int | None = 12) -> np.ndarray:
    """At most `top` pictures that have attribute `k` at `sign` (1 or -1), the strongest first."""
    strengths = sign * attributes.strengths[:, k]
    having = np.flatnonzero(strengths > 0)
    return having[np.argsort(-strengths[having], kind="stable")[:top]]


def best_crops(contents: Contents, k: int, count: int) -> list[tuple[int, Box]]:
    """`count` crops of different pictures that attribute `k` fills, and strongly. Empty if it is of whole pictures."""
    attributes, pictures = attributes_of(contents), contents.pictures
    layouts = (contents.attribute_view or contents.view).regions
    crops: dict[str, tuple[float, int, Box]] = {}
    for picture in strongest(attributes, k, top=None).tolist() if attributes.heat is not None else ():
        centres = patch_centres(layouts[picture])
        if len(crops) == _CANDIDATES * count or centres is None:
            break
        if pictures.thumbnails[picture]:
            filled, box = _hottest(attributes.heat_of(picture)[k] / CERTAIN, centres)
            crops.setdefault(pictures.digests[picture], (filled * attributes.strengths[picture, k], picture, box))
    return [crop[1:] for crop in sorted(crops.values(), key=lambda crop: -crop[0])[:count]]


def _hottest(heat: np.ndarray, centres: np.ndarray) -> tuple[float, Box]:
    """The largest window that is nearly as hot as the hottest small one, after its mean heat."""
    windows = []
    for side in np.linspace(_LEAST_SIDE, 1, 5).tolist():
        steps = np.linspace(0, 1 - side, 11)
        across, down = (np.abs(axis - side / 2 - steps[:, None]) <= side / 2 - 1e-6 for axis in centres.T)
        means = (down * heat) @ across.T / np.maximum(1.0 * down @ across.T, 1)
        row, column = np.unravel_index(means.argmax(), means.shape)
        windows.append((means.max(), (float(steps[column]), float(steps[row]), side, side)))
    return [window for window in windows if window[0] >= 0.85 * windows[0][0]][-1]


def tied_words(attributes: Attributes, words: list[list[str]], top: int = 3) -> list[list[str]]:
    """For each attribute, the words whose presence correlates most with its strength, best first.

    Pictures without words are left out, and so are words whose tie could be chance.
    """
    worded = [picture for picture, own in enumerate(words) if own]
    if len(worded) < 3:
        return [[] for _ in attributes.components]
    vocabulary, has = index_words([words[picture] for picture in worded])
    has = has.T.astype(np.float64)
    uses = has.sum(axis=1)
    word_spread = np.sqrt(uses * (1 - uses / len(worded)))
    # One picture is no tie, however strong it is.
    needed = max(LEAST_CORRELATION, -ndtri(FALSE_TIES / len(vocabulary)) / np.sqrt(len(worded)))
    tied = []
    for column in attributes.strengths.T:
        strength = np.maximum(column[worded].astype(np.float64), 0.0)
        shared = has @ (strength > 0)
        strength -= strength.mean()
        correlation = has @ strength / np.maximum(word_spread * np.linalg.norm(strength), 1e-300)
        fitting = np.flatnonzero((correlation > needed) & (shared >= 2) & (word_spread > 0))
        tied.append([vocabulary[word] for word in fitting[np.argsort(-correlation[fitting], kind="stable")[:top]]])
    return tied
