"""The score of a text against a picture.

Each text is judged alone, so a picture may show many things. Its cosine with the picture is measured from the picture's
mean cosine with the built-in terms, in their standard deviations, and the text's prior is added.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from pictree._analysis.words.embedding import Embedder
from pictree._analysis.words.terms import Terms, terms_of
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.text import clean
from pictree._core.threads import by_rows
from pictree._records.semantics import MATCH, Semantics

# Both were fitted on the outlined objects of everyday photographs.
MATCHING = 2.4  # the score of a probability of one half
_SLOPE = 2.1

_USUAL_BEST, _OUTSHONE = 4.3, 0.2  # where one term fits far better than is usual, the next are often its look-alikes
_RIVALRY = 0.7  # of the lead of the best kind of a thing, which the other kinds lose: a dog is of one breed
_INHERITED = 0.4  # by which a term scores less for a narrower one than that does, as the best of many is partly luck


def probability(scores: np.ndarray) -> np.ndarray:
    """That the picture shows what the text says."""
    return expit(_SLOPE * (scores - MATCHING))


def embed_texts(semantics: Semantics, texts: Sequence[str], run: Run) -> np.ndarray:
    """(texts, width) float32. The network runs only for texts that are not built-in terms, and only once for each."""
    plain = [clean(text.replace("_", " ")).lower() for text in texts]
    vectors = Embedder(semantics.weights, run).terms(plain, semantics.background is None)
    if vectors.shape[1] != semantics.vectors.shape[1]:
        raise PictreeError("These weights are not the ones that named this model. Run `pictree name MODEL` again.")
    return vectors.astype(np.float32)


def standard_scores(semantics: Semantics, text_vectors: np.ndarray) -> np.ndarray:
    """(pictures, texts) float32, for the vectors of any texts."""
    terms = terms_of(semantics)
    return along(semantics, terms.directions_of(text_vectors)) + terms.priors_of(text_vectors)


def along(semantics: Semantics, directions: np.ndarray) -> np.ndarray:
    """(pictures, directions) float32: the scores before their priors."""
    vectors = semantics.vectors
    products = by_rows(lambda rows: vectors[rows].astype(np.float32) @ directions.T, len(vectors), 256, 1)
    return products * semantics.scale[:, None] - semantics.bar[:, None]


def mean_scores(semantics: Semantics, rows: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The mean score of each term, or of the `chosen` ones, in some pictures."""
    terms, mean = terms_of(semantics), semantics.scale[rows] @ semantics.vectors[rows].astype(np.float32) / len(rows)
    return terms.directions[chosen] @ mean - semantics.bar[rows].mean() + terms.priors[chosen]


def term_scores(terms: Terms, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For some pictures' vectors: every term's score, and their `Semantics.scale` and `Semantics.bar`."""
    products = vectors @ terms.background.T
    scale = 1 / np.maximum(products.std(axis=1, keepdims=True), 1e-6)
    bar = _OUTSHONE * (products.max(axis=1, keepdims=True) * scale - _USUAL_BEST)
    if terms.directions is not terms.background:
        products = vectors @ terms.directions.T
    scores = products * scale - bar + terms.priors

    pictures, kinds = np.nonzero((scores >= MATCHING - 1) & (terms.family >= 0))
    best, families = np.zeros_like(scores), (pictures, terms.family[kinds])
    np.maximum.at(best, families, scores[pictures, kinds])
    scores[pictures, kinds] -= _RIVALRY * (best[families] - scores[pictures, kinds])
    return scores, scale[:, 0], bar[:, 0]


def matches_of(terms: Terms, scores: np.ndarray) -> list[bytes]:
    """`Semantics.matches`, from `term_scores`. What clearly shows a beagle also shows a dog, and an animal."""
    pictures, clear = np.nonzero(scores >= MATCHING + _INHERITED)
    broader, scores = terms.above[clear].tocoo(), scores.copy()
    np.maximum.at(scores, (pictures[broader.row], broader.col), scores[pictures, clear][broader.row] - _INHERITED)
    pictures, found = np.nonzero((scores >= MATCHING) & ~terms.is_heading)
    matches = np.empty(len(found), MATCH)
    matches["term"], matches["score"] = found, scores[pictures, found]
    return [own.tobytes() for own in np.split(matches, np.searchsorted(pictures, np.arange(1, len(scores))))]


def stored_matches(semantics: Semantics) -> csr_array:
    """(pictures, terms): the scores of `MATCHING` or more."""
    matches, shape = semantics.matches.joined().view(MATCH), (len(semantics.seen), len(semantics.vocabulary.terms))
    scores = np.maximum(matches["score"].astype(np.float32), MATCHING + 1e-4)  # whichever way they were rounded
    return csr_array((scores, matches["term"].astype(np.int32), semantics.matches.offsets // MATCH.itemsize), shape)


def main_subjects(semantics: Semantics) -> csr_array:
    """(pictures, terms): the chance that a picture is *of* each term, for which it must be near the picture's best.

    This is for naming groups. A rare term has only half its prior here, since it has many pictures to bear it out.
    """
    terms, matches = terms_of(semantics), stored_matches(semantics)
    matches.data -= terms.priors.clip(max=0)[matches.indices] / 2
    best = (matches * terms.is_subject).max(axis=1).toarray().ravel()
    behind = np.maximum(np.repeat(best, np.diff(matches.indptr)) - _INHERITED - matches.data, 0)
    matches.data = probability(matches.data - behind * terms.is_subject[matches.indices])
    return matches
