"""What each picture shows, in a few words."""

from pictree._analysis.words.seeing import semantics_of
from pictree._analysis.words.terms import terms_of
from pictree._records.contents import Contents

SURE = 0.85  # the probability from which a keyword is not a guess. About nine in ten of those are true.


def keywords(contents: Contents) -> list[list[tuple[str, float]]]:
    """Each picture's keywords with their probabilities, best first. A model that has not been named has none."""
    if contents.semantics is None:
        return [[] for _ in contents.pictures.files]
    semantics = semantics_of(contents)
    texts = terms_of(semantics).texts
    rows = zip(semantics.keywords.tolist(), semantics.keyword_probability.tolist(), strict=True)
    return [[(texts[term], chance) for term, chance in zip(*row, strict=True) if term >= 0] for row in rows]
