"""How far from the examples their words can be trusted.

Held-out predictions vouch only for pictures like those that have words. People often tag some subjects and not
others, and a new picture may be of something else altogether; then every known word is less likely than it seems.
"""

import numpy as np

_COSINES = np.linspace(0, 1, 51)
_BINS = 12


def learn_coverage(tagged: np.ndarray, untagged: np.ndarray) -> np.ndarray:
    """A rising curve over `_COSINES`, from the cosines of pictures with and without words to their nearest example."""
    tagged = tagged[np.isfinite(tagged)]
    reach = np.clip(np.quantile(tagged, 0.02), 0.2, 0.6) if len(tagged) else 0.5
    curve = np.clip(_COSINES / reach, 0.05, 1) ** 2
    if len(tagged) >= 3 and len(untagged):
        curve = np.minimum(curve, _share_covered(tagged, untagged))
    return curve.astype(np.float32)


def coverage(curve: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """(pictures, 1): the factor on the probabilities of pictures with these cosines to their nearest example."""
    return np.interp(cosines[:, None], _COSINES, curve).astype(np.float32)


def _share_covered(tagged: np.ndarray, untagged: np.ndarray) -> np.ndarray:
    """Had pictures been tagged at random, the two kinds would mix in one proportion at every cosine."""
    middle = np.median(tagged)
    far = untagged[untagged < middle]
    if not len(far):
        return np.ones(len(_COSINES))
    near = len(untagged) - len(far)
    proportion = np.count_nonzero(tagged >= middle) / (near + np.sqrt(near) + 1)
    edges = np.unique([*np.quantile(far, np.linspace(0, 1, _BINS + 1)[:-1]), middle])
    bins = np.array([-np.inf, *edges[1:]])
    found = np.histogram(tagged, bins)[0]
    due = np.maximum(proportion * np.histogram(far, bins)[0], 1e-9)
    # Allow for chance in the counts, so that tagging at random costs next to nothing.
    share = np.maximum.accumulate(np.minimum((found + np.sqrt(found) + 1) / due, 1))
    return np.interp(_COSINES, [*(edges[:-1] + edges[1:]) / 2, middle], [*share, 1])
