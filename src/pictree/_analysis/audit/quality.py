"""Blank, dark, bright, blurred and tiny pictures, each judged against its own collection."""

from collections.abc import Iterator

import numpy as np

from pictree._analysis.audit.finding import LOOK, REMOVE, Finding
from pictree._records.audit import MEASURES, Inspection, places_in

_SPREADS = 2.5  # by which a value must lie below the usual one, so that a varied collection allows more
BLANK = 12  # levels between the darkest pixels and the lightest
_DARK = 80  # the level that the highlights of a dark picture stay below
_PALE = 150  # the level that the darkest pixels of a washed-out picture stay above
BURNT = 0.35  # the share of an overexposed picture that is pure white
_TINY = 256  # pixels along the side of a square of the same area


def measures_of(inspection: Inspection, keys: np.ndarray) -> dict[str, np.ndarray]:
    """Each of `MEASURES` for every picture; NaN where there is no picture, or it has not been looked at."""
    known = np.vstack([inspection.measures, np.full((1, len(MEASURES)), np.nan, np.float32)])
    return dict(zip(MEASURES, known[places_in(inspection.keys, keys)].T, strict=True))


def poor_pictures(sizes: np.ndarray, measures: dict[str, np.ndarray]) -> Iterator[Finding]:
    sharpness, contrast, darkest, shadows, highlights, burnt = (measures[name] for name in MEASURES)
    sides = np.where(np.isnan(contrast), np.nan, np.sqrt(sizes.astype(np.float64).prod(axis=1)))
    tiny = _short_of_usual(sides, 0.25) * (sides < _TINY)
    blank = _short_of_usual(contrast, 0.25) * (contrast < BLANK)
    dark = _short_of_usual(highlights, 0.36) * (highlights < _DARK) * (blank == 0)
    bright = _short_of_usual(255 - shadows, 0.7) * ((darkest > _PALE) | (burnt > BURNT)) * (blank == 0)
    # Detail that a poor exposure has taken away says nothing of the focus.
    blurred = _short_of_usual(sharpness, 0.51) * (blank + dark + bright == 0)
    for issue, scores, values, reason in (
        ("blank", blank, contrast, "its tones span {:.0f} levels of 255; {:.0f} is usual here"),
        ("dark", dark, highlights, "its highlights reach level {:.0f} of 255; {:.0f} is usual here"),
        ("bright", bright, shadows, "its shadows are at level {:.0f} of 255; {:.0f} is usual here"),
        ("blurred", blurred, sharpness, "its sharpness is {:.2f}; {:.2f} is usual here"),
        ("tiny", tiny, sides, "it is about {:.0f} pixels across; {:.0f} is usual here"),
    ):
        rows = np.flatnonzero(scores).tolist()
        usual = np.nanmedian(values) if rows else 0
        for row in rows:
            advice = REMOVE if issue == "blank" else LOOK
            yield Finding(row, issue, float(scores[row]), -1, advice, reason.format(values[row], usual))


def _short_of_usual(values: np.ndarray, share: float) -> np.ndarray:
    """For values below `share` of the median and far outside the others' spread, a score from 0.5 to 1; else 0."""
    known = values[~np.isnan(values)]
    if not len(known) or not (usual := np.median(known)):
        return np.zeros(len(values))
    spread = 1.48 * np.median(np.abs(np.log(np.maximum(known / usual, 1e-3))))
    limit = usual * min(share, np.exp(-_SPREADS * spread))
    return np.where(values < limit, 1 - values / (2 * limit), 0)
