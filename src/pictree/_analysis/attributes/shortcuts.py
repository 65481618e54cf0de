"""Labels that go with an attribute, so that a classifier could learn the attribute in place of the label."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from pictree._analysis.lexicon import index_words
from pictree._records.contents import Contents, attributes_of

_LEAST_SHARE = 0.7  # of a label's pictures that have the attribute
_LEAST_LIFT = 2.0  # that share, over the share among the other labelled pictures
_LEAST_OUTSIDE = 0.25  # of the attribute's pictures that lack the label; with fewer it is the labelled thing itself
_FALSE_FINDING = 0.05  # the chance of any finding where labels and attributes are unrelated


@dataclass(frozen=True)
class Shortcut:
    label: str
    attribute: int
    pictures: int  # that have the label
    share: float  # of those that have the attribute
    share_elsewhere: float  # of the labelled pictures without this label
    exceptions: list[int]  # the label's pictures that lack the attribute


def shortcuts(contents: Contents) -> list[Shortcut]:
    """The plainest first. Labels are those of `label` if there are any, and else the pictures' words."""
    column, present = contents.pictures.columns.get("label"), attributes_of(contents).strengths > 0
    labels, has = index_words(
        [[str(cell)] if cell else [] for cell in column.cells()] if column else contents.pictures.words
    )
    known, has = np.diff(has.indptr) > 0, has.T.tocsr().astype(np.int64)
    inside, sizes, having, count = has @ present, has.sum(axis=1)[:, None], present[known].sum(axis=0), known.sum()
    share, elsewhere = inside / sizes, (having - inside) / np.maximum(count - sizes, 1)
    plain = (share >= np.maximum(_LEAST_SHARE, _LEAST_LIFT * elsewhere)) & (having - inside >= _LEAST_OUTSIDE * having)
    found = []
    for label, k in np.argwhere(plain).tolist():
        rows = has.indices[has.indptr[label] : has.indptr[label + 1]]
        if bdtrc(inside[label, k] - 1, len(rows), having[k] / count) * inside.size < _FALSE_FINDING:
            shares = float(share[label, k]), float(elsewhere[label, k])
            found.append(Shortcut(labels[label], k, len(rows), *shares, rows[~present[rows, k]].tolist()))
    return sorted(found, key=lambda one: (one.share_elsewhere - one.share, one.label))
