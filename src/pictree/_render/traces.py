"""The traces of a model's samplers."""

from typing import Any

import numpy as np

from pictree._core.errors import PictreeError
from pictree._records.attributes import Attributes
from pictree._records.contents import Contents
from pictree._records.sampling import Sampling
from pictree._samplers.traces import for_arviz, split_burn_in


def fits(contents: Contents) -> dict[str, Sampling | Attributes]:
    both: dict[str, Sampling | Attributes | None] = {
        "tree": contents.tree.sampling if contents.tree else None,
        "attributes": contents.attributes,
    }
    return {name: fit for name, fit in both.items() if fit is not None}


def groups(fit: Sampling | Attributes) -> dict[str, dict[str, np.ndarray]]:
    """The trace of the chain that the result comes from, after burn-in and during it."""
    return split_burn_in(fit.trace, fit.burn_in)


def traces(contents: Contents, of: str | None = None) -> Any:
    """Every chain of the "tree" or of the "attributes"; by default the tree's, if the model has one."""
    available = fits(contents)
    fit = available.get(of or next(iter(available), ""))
    if fit is None:
        raise PictreeError(f"This model has no traces of {of!r}, only of: {', '.join(available) or 'nothing'}.")
    return for_arviz(fit.chain_traces or fit.trace, fit.burn_in)
