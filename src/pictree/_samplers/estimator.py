"""What the three estimators share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pictree._core.errors import PictreeError
from pictree._samplers.traces import for_arviz

FLOATS = [np.float64, np.float32]


@dataclass(eq=False, repr=False, kw_only=True)
class SampledEstimator(BaseEstimator):
    """A model that is fitted by Markov chains."""

    burn_in: int | None = None
    thin: int | None = None
    n_chains: int = 1
    warm_start: bool = False
    random_state: Any = None
    n_jobs: int | None = None

    def traces(self) -> Any:
        """The trace of every chain, in the form that ArviZ reads."""
        check_is_fitted(self)
        return for_arviz(self._traces, self._skipped)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def _is_warm(self) -> bool:
        return self.warm_start and self.__sklearn_is_fitted__()

    def _earlier(self, identity: tuple[Any, ...]) -> Sequence[dict[str, np.ndarray] | None]:
        """For each chain, the state to go on from, if the last fit had this `identity` of data and settings."""
        return self._states if self._is_warm() and identity == self._identity else [None] * self.n_chains


class MatrixEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SampledEstimator):
    """A model of rows that may have missing entries."""

    components_: np.ndarray

    def fit_transform(self, X: Any, y: Any = None, *, mask: Any = None) -> np.ndarray:
        return self.fit(X, mask=mask).transform(X, mask=mask)

    def score(self, X: Any, y: Any = None, *, mask: Any = None) -> float:
        """The mean of `score_samples`. On held-out rows it compares settings; higher is better."""
        return float(self.score_samples(X, mask=mask).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _rows(self, X: Any, mask: Any, fitting: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """`X` with 0 where it is missing, and where that is: where `mask` is true, or a masked array is masked."""
        if not fitting:
            check_is_fitted(self)
        rows = validate_data(self, X, dtype=FLOATS, reset=fitting and not self._is_warm(), ensure_all_finite=False)
        missing = np.ma.getmaskarray(X) if np.ma.isMaskedArray(X) else np.broadcast_to(False, rows.shape)
        if mask is not None:
            mask = np.asarray(mask)
            if mask.shape != rows.shape or mask.dtype != bool:
                raise PictreeError(
                    f"The mask must be booleans of shape {rows.shape}, not {mask.dtype} of {mask.shape}."
                )
            missing = missing | mask
        if missing.any():
            rows = np.where(missing, 0, rows)
        if len(broken := np.flatnonzero(~np.isfinite(rows).all(axis=1))):
            raise PictreeError(
                f"The data holds NaN or infinite values, first in row {broken[0]}. If missing, pass mask=np.isnan(X)."
            )
        if fitting and missing.all():
            raise PictreeError("The mask hides every entry. It should be true where a value is missing.")
        return rows, missing


def fingerprint(rows: np.ndarray) -> tuple[Any, ...]:
    """By which a warm start knows the rows that it was last fitted to."""
    return rows.shape, xxhash.xxh3_128_hexdigest(np.ascontiguousarray(rows).data)
