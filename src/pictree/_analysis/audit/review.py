"""Tags that look wrong. Unlike a label, a tag is one of several words on a picture."""

import numpy as np

from pictree._analysis.identity.pixels import first_copies
from pictree._core.neighbours import groups_of
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._records.contents import Contents

_FEWEST_USES = 5
_PREDICTABLE = 0.4  # the median probability of a word's uses, below which a low one says nothing
_DOUBTFUL = 0.05  # times that median


def doubtful_tags(contents: Contents, run: Run) -> list[tuple[int, str, float]]:
    """(picture, word, probability) for given words that the other pictures speak against, least likely first.

    Only words that can usually be told from the picture are doubted, so "holiday" or a rare word never is.
    """
    tagger = contents.tagger
    if tagger is None:
        return []
    ids, chance = tagger.word_ids, tagger.use_probability
    counts = np.bincount(ids, minlength=len(tagger.vocabulary))
    median = chance[np.lexsort((chance, ids))][np.cumsum(counts) - counts + counts // 2]
    judged = (counts >= _FEWEST_USES) & (median >= _PREDICTABLE)
    uses = np.flatnonzero(judged[ids] & (chance < _DOUBTFUL * median[ids]))
    examples = tagger.examples[np.searchsorted(tagger.word_offsets, uses, side="right") - 1]
    first = first_copies(contents.pictures, run.jobs) if len(uses) else uses
    copies = dict(groups_of(first))
    doubts = {
        (picture, word, float(chance[use]))
        for use, example in zip(uses.tolist(), examples.tolist(), strict=True)
        for picture in copies[first[example]].tolist()
        for word in contents.pictures.words[picture]
        if fold(word) == fold(tagger.vocabulary[ids[use]])
    }
    return sorted(doubts, key=lambda doubt: (doubt[2], doubt[0], doubt[1]))
