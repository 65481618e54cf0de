"""The network's names for attributes: the term whose score goes best with having each, across the pictures."""

import numpy as np

from pictree._analysis.words.score import mean_scores, term_scores
from pictree._analysis.words.terms import terms_of
from pictree._core.space import spread_rows
from pictree._core.text import fold
from pictree._records.names import LONGEST, SHOWN, Candidate, Name
from pictree._records.semantics import Semantics

_SAMPLE = 512  # pictures
_PRIOR = 0.15  # of a term's prior, which is added to its correlation
_LEVEL = 0.05  # the same for its mean score in the pictures that have the attribute
_SURE_CORRELATION, _SURE_SCORE = 0.35, 1.6  # under either, the name is a guess


def name_attributes(semantics: Semantics, strengths: np.ndarray, given: dict[int, Name]) -> dict[int, Name]:
    """For those that some but not all of the pictures have, and that are not among the `given`."""
    terms, count = terms_of(semantics), len(strengths)
    everywhere = spread_rows(count, _SAMPLE)
    spread = term_scores(terms, semantics.vectors[everywhere].astype(np.float32))[0].std(axis=0) + 1e-6
    usual = mean_scores(semantics, spread_rows(count, 16 * _SAMPLE))
    offers, candidates = [], {}
    for attribute, column in enumerate(strengths.T):
        having = np.flatnonzero(column > 0)
        if attribute in given or not 0 < len(having) < count:
            continue
        inside = mean_scores(semantics, having[spread_rows(len(having), _SAMPLE)])
        correlation = ((inside - usual) / spread * np.sqrt(len(having) / (count - len(having)))).clip(-1, 1)
        merit = np.where(terms.is_filler, -np.inf, correlation + _PRIOR * terms.priors.clip(max=0) + _LEVEL * inside)
        best = np.argsort(-merit, kind="stable")[: min(SHOWN, np.isfinite(merit).sum())]
        shares = (
            term_scores(terms, semantics.vectors[having[spread_rows(len(having), 32)]].astype(np.float32))[0][:, best]
            > _SURE_SCORE
        ).mean(axis=0)
        candidates[attribute] = [
            Candidate.of(terms.texts[term], "machine", share, max(correlation[term], 0))
            for term, share in zip(best, shares, strict=True)
        ]
        is_sure = (correlation >= _SURE_CORRELATION) & (inside >= _SURE_SCORE)
        offers += [(-merit[term], attribute, terms.plurals[term][:LONGEST], not is_sure[term]) for term in best]

    names, taken = dict[int, Name](), {fold(name.text) for name in given.values()}
    for _, attribute, text, guess in sorted(offers):
        if attribute not in names and fold(text) not in taken:
            names[attribute] = Name(text, "machine", guess, candidates[attribute])
            taken.add(fold(text))
    for _, attribute, text, _ in sorted(offers):  # all its best terms are taken
        names.setdefault(attribute, Name(text, "machine", True, candidates[attribute]))
    return names
