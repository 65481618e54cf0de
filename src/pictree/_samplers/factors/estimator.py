"""Infinite sparse factor analysis as a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._core.run import Run, count_jobs
from pictree._core.threads import serial_blas
from pictree._samplers.estimator import FLOATS, MatrixEstimator
from pictree._samplers.factors.coding import Coder, Codes
from pictree._samplers.factors.fit import fit_factors
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.settings import checked
from pictree._samplers.streams import generator, seed_from


@dataclass(eq=False, repr=False, kw_only=True)
class InfiniteSparseFactorAnalysis(MatrixEstimator):
    """Explain each row as an offset plus a few of an inferred number of attributes, each at its own strength.

    The model is `X = offset + strengths @ components + noise`, with an Indian buffet process on which strengths are
    not 0 (Knowles and Ghahramani, "Nonparametric Bayesian Sparse Factor Models"). It is fitted by MCMC. Every
    method that takes rows takes a `mask`, which is true where an entry is missing, or a masked array.

    Parameters
    ----------
    noise : {"isotropic", "feature", "sample"}, default="isotropic"
        One noise variance in all, one per feature, or one per row.
    noise_floor : float, default=0.001
        The least noise variance, as a share of the features' mean variance (of each feature's own, with
        `noise="feature"`). Raise it for fewer attributes, and fewer in each row.
    fit_offset : bool, default=True
        Infer the row that has no attribute. If False, it is the mean row.
    n_sweeps : int, default=100
        The length of the chain. The results are means over the sweeps after burn-in.
    birth_probability : float, default=0.1
        How often a row is offered exactly one new attribute. At least 0 and less than 1.
    birth_boost : float, default=1.0
        The rate of the other offers, as a multiple of the prior's rate.
    init : {"grow", "empty"}, default="grow"
        Start from attributes found in the data, or from none, which leaves it to the births to find them.
    alpha : float or None, default=None
        The number of attributes that a row has on average, in the prior. None infers it.
    alpha_prior, strength_prior, noise_prior : (shape, rate)
        The Gamma priors of alpha and of the precisions of strengths and of noise, for data of variance 1.
    burn_in, thin : int or None, default=None
        The sweeps before the first kept draw, by default half, and from one to the next.
    n_chains : int, default=1
        The results are those of the chain with the highest log joint.
    warm_start : bool, default=False
        Whether `fit` starts from the attributes of the last fit.
    random_state : int, RandomState, Generator or None, default=None
        One seed gives one result on any number of threads.
    n_jobs : int or None, default=None
        Threads; all cores for None or -1.

    Attributes
    ----------
    n_components_ : int
        The number of attributes, which may be 0.
    components_ : ndarray of shape (n_components_, n_features)
        Rows of length 1, the most common attribute first, each signed so that its strengths are mostly positive.
    shares_ : ndarray of shape (n_components_,)
        The probability that a row has each attribute.
    offset_ : ndarray of shape (n_features,)
        The row that has no attribute.
    noise_variance_ : float, or ndarray of shape (n_features,) or (n_samples,)
        According to `noise`.
    trace_ : dict of str to ndarray
        For each sweep: log_likelihood, log_joint, attributes, attributes_per_row, noise, alpha and births. Empty if
        there were fewer than 3 rows, or no feature varied.
    draws_ : list of list
        Each chain's kept draws of `strengths`, `loadings`, `precisions`, `offset`, `noise_variance` and `alpha`.
    """

    noise: str = FactorSettings.noise
    noise_floor: float = FactorSettings.noise_floor
    fit_offset: bool = FactorSettings.fit_offset
    n_sweeps: int = FactorSettings.n_sweeps
    birth_probability: float = FactorSettings.birth_probability
    birth_boost: float = FactorSettings.birth_boost
    init: str = FactorSettings.init
    alpha: float | None = FactorSettings.alpha
    alpha_prior: tuple[float, float] = FactorSettings.alpha_prior
    strength_prior: tuple[float, float] = FactorSettings.strength_prior
    noise_prior: tuple[float, float] = FactorSettings.noise_prior

    def fit(self, X: ArrayLike, y: object = None, *, mask: Any = None) -> Self:
        """Infer the attributes of `X`, of shape (n_samples, n_features). `y` is ignored."""
        settings, (matrix, missing) = FactorSettings.of(self.get_params()), self._rows(X, mask, fitting=True)
        seed, run, skipped = seed_from(self.random_state), Run(jobs=count_jobs(self.n_jobs)), settings.n_skipped
        gaps, earlier = missing if missing.any() else None, self._coder if self._is_warm() else None
        factors = fit_factors(matrix, settings, seed, run, missing=gaps, keep_draws=True, earlier=earlier)
        self._coder: Coder = factors.coder
        self.components_, self.shares_, self.offset_ = self._coder.loadings, self._coder.shares, self._coder.offset
        self.n_components_ = len(self.components_)
        self.noise_variance_ = float(factors.noise[0]) if self.noise == "isotropic" else factors.noise
        self.draws_, self.trace_ = factors.draws, factors.trace
        self._traces, self._skipped = factors.chain_traces, skipped
        return self

    def transform(self, X: ArrayLike, *, mask: Any = None) -> np.ndarray:
        """Signed strengths, 0 where an attribute is more likely absent. A row's result depends on that row alone."""
        codes, dtype = self._encode(X, mask)
        return codes.strengths.astype(dtype, copy=False)

    def presence_proba(self, X: ArrayLike, *, mask: Any = None) -> np.ndarray:
        """The probability that each row has each attribute, of shape (n_samples, n_components_)."""
        return self._encode(X, mask)[0].presence

    def reconstruct(self, X: ArrayLike, *, mask: Any = None) -> np.ndarray:
        """Each row without its noise, and with its missing entries filled in."""
        codes, dtype = self._encode(X, mask)
        return self.inverse_transform((codes.strengths * codes.presence).astype(dtype))

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The rows, without noise, that have the strengths `X`."""
        check_is_fitted(self)
        strengths = check_array(X, dtype=FLOATS, ensure_min_features=0)
        if strengths.shape[1] != self.n_components_:
            raise PictreeError(f"Expected strengths of {self.n_components_} attributes, not {strengths.shape[1]}.")
        return (strengths @ self.components_ + self.offset_).astype(strengths.dtype, copy=False)

    def score_samples(self, X: ArrayLike, *, mask: Any = None) -> np.ndarray:
        """A lower bound on the log-density of each row, with its strengths integrated out."""
        return self._encode(X, mask)[0].bound

    def sample(self, n_samples: int = 1, *, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """New rows from the fitted attributes, and their strengths."""
        check_is_fitted(self)
        coder, rng = self._coder, generator(seed_from(random_state), "sample")
        shape = whole_number("n_samples", n_samples, 1), self.n_components_
        strengths = (rng.random(shape) < coder.shares) * rng.normal(0.0, np.sqrt(coder.variances), shape)
        noise = rng.choice(coder.noise_levels, (n_samples, 1)) * coder.noise
        return rng.normal(strengths @ coder.loadings + coder.offset, np.sqrt(noise)), strengths

    def sample_prior(
        self, n_samples: int = 1, *, n_features: int, noise_variance: float = 0.01, random_state: Any = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, strengths and loadings from the prior; it needs no fit. The noise is given, as its prior is vague."""
        checked("noise_variance", noise_variance)
        settings, rng = FactorSettings.of(self.get_params()), generator(seed_from(random_state), "sample")
        alpha = settings.alpha or rng.standard_gamma(settings.alpha_prior[0]) / settings.alpha_prior[1]
        rows = np.arange(whole_number("n_samples", n_samples, 1))
        # Row n is the first to take Poisson(alpha / (n + 1)) attributes, each with a Beta(1, n + 1) share.
        first = np.repeat(rows, rng.poisson(alpha / (rows + 1)))
        later = (rng.random((len(rows), len(first))) < rng.beta(1, first + 1)) & (rows[:, None] > first)
        precisions = rng.standard_gamma(settings.strength_prior[0], len(first)) / settings.strength_prior[1]
        strengths = (later | (rows[:, None] == first)) * rng.normal(0.0, precisions**-0.5, later.shape)
        loadings = rng.standard_normal((len(first), whole_number("n_features", n_features, 1)))
        offset = settings.fit_offset * rng.standard_normal(n_features)
        return rng.normal(strengths @ loadings + offset, noise_variance**0.5), strengths, loadings

    def _encode(self, X: ArrayLike, mask: Any) -> tuple[Codes, np.dtype]:
        matrix, missing = self._rows(X, mask)
        with serial_blas():
            return self._coder.encode_partial(matrix, missing, count_jobs(self.n_jobs)), matrix.dtype
