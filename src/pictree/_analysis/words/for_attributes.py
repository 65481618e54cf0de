"""The network's names for attributes: the term whose score goes best with having each, and is true of most that do."""

import numpy as np

from pictree._analysis.words.score import main_subjects, mean_scores, term_scores
from pictree._analysis.words.terms import terms_of
from pictree._core.space import spread_rows
from pictree._core.text import fold
from pictree._records.names import LONGEST, SHOWN, Candidate, Name
from pictree._records.semantics import Semantics

_SAMPLE = 512  # pictures
# A term's merit is its correlation with having the attribute, plus:
_PRIOR = 0.2  # times its prior, if it is rare
_TRUTH = 0.3  # if it is true
# It is true if it has this correlation, and is a subject of this share of the pictures or a look with this mean score.
_LEAST_CORRELATION, _TRUE_SHARE, _TRUE_LOOK = 0.35, 0.55, 2.2
_CLOSE, _PRESENT = 0.62, 1.7  # failing any such, the best is true if it has this correlation and this mean score


def name_attributes(semantics: Semantics, strengths: np.ndarray, given: dict[int, Name]) -> dict[int, Name]:
    """For those that some but not all of the pictures have, and that are not among the `given`."""
    terms, count, matches = terms_of(semantics), len(strengths), main_subjects(semantics)
    sample = semantics.vectors[spread_rows(count, _SAMPLE)].astype(np.float32)
    spread, usual = term_scores(terms, sample)[0].std(axis=0), mean_scores(semantics, spread_rows(count, 16 * _SAMPLE))
    overall = matches.sum(axis=0) / count
    offers, candidates = [], {}
    for attribute, column in enumerate(strengths.T):
        having = np.flatnonzero(column > 0)
        if attribute in given or not 0 < len(having) < count:
            continue
        inside = mean_scores(semantics, having[spread_rows(len(having), _SAMPLE)])
        shares = matches[having].sum(axis=0) / len(having)
        # A broad term such as "vehicle" is known by its matches, which include those of the narrower ones.
        lead = np.maximum(
            (inside - usual) / (spread + 1e-6), (shares - overall) / np.sqrt(overall * (1 - overall) + 1e-6)
        )
        correlation = (lead * np.sqrt(len(having) / (count - len(having)))).clip(0, 1)
        is_true = (shares >= _TRUE_SHARE) | (terms.is_look & (inside >= _TRUE_LOOK))
        is_true &= (correlation >= _LEAST_CORRELATION) & ~terms.is_filler
        merit = np.where(terms.is_filler, -np.inf, correlation + _PRIOR * terms.priors.clip(max=0))
        if not is_true.any():  # such as people, who are in many pictures whose subject is something else
            is_true = (merit == merit.max()) & (correlation >= _CLOSE) & (inside >= _PRESENT)
        merit += _TRUTH * is_true
        best = np.lexsort((-inside, -merit.round(2)))[: min(SHOWN, np.isfinite(merit).sum())]
        candidates[attribute] = [Candidate.of(terms.texts[t], "machine", shares[t], correlation[t]) for t in best]
        offers += [
            (-merit[t].round(2), -inside[t], attribute, terms.plurals[t][:LONGEST], not is_true[t]) for t in best
        ]

    names, taken = dict[int, Name](), {fold(name.text) for name in given.values()}
    for *_, attribute, text, guess in sorted(offers):
        if attribute not in names and fold(text) not in taken:
            names[attribute] = Name(text, "machine", guess, candidates[attribute])
            taken.add(fold(text))
    for *_, attribute, text, _ in sorted(offers):  # all its best terms are taken
        names.setdefault(attribute, Name(text, "machine", True, candidates[attribute]))
    return names
