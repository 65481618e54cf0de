"""The flat beta-process dictionary, as a scikit-learn estimator."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run, count_jobs
from pictree._core.threads import serial_blas
from pictree._samplers.dictionary.encode import encode, matching_noise
from pictree._samplers.dictionary.fitted import FittedDictionary, by_blocks
from pictree._samplers.dictionary.flat import fit_flat
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.dictionary.usage_prior import beta_parameters
from pictree._samplers.posterior_data import FLOATS, fingerprint, rows_and_mask
from pictree._samplers.posterior_export import for_arviz
from pictree._samplers.posterior_settings import check_gamma_prior, check_positive, kept_sweeps
from pictree._samplers.streams import generator, seed_from

_GROUP = 256  # rows that stand in for one picture


class BetaProcessDictionaryLearning(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn atoms such that each row is a sparse, positive combination of them plus noise.

    How many atoms are needed, how many a row uses and the noise level are all inferred, by Gibbs sampling from a
    greedy start. Rows are not centred. Every method that takes rows takes a `mask`, which is true where an entry is
    missing, or a masked array.

    Parameters
    ----------
    n_components : int, default=256
        The most atoms there may be.
    max_iter : int, default=10
        Gibbs sweeps over all rows. The atoms are averaged over those after burn-in.
    atoms_per_patch : float or None, default=5.0
        Raises the noise floor so that the sweeps start with about this many atoms in a row, unless a few more explain
        nearly everything. None leaves the floor at `noise_floor`, and adds a move of the atoms' scales to each sweep.
    noise_floor : float, default=1e-4
        The least noise variance, as a share of the data's mean square.
    a0, b0 : float, default=1.0
        The prior of each atom's usage is Beta(a0 / K, b0 (K - 1) / K).
    warm_up_batches : int, default=120
        Batches of greedy learning before the first sweep. With 0, the atoms start as random rows.
    noise_prior, weight_prior : (shape, rate)
        The Gamma priors of the two precisions. The rates are multiples of the data's mean square.
    burn_in, thin : int or None, default=None
        The sweeps before the first kept draw, by default half, and from one to the next.
    n_chains : int, default=1
        The results are those of the chain with the highest log joint.
    warm_start : bool, default=False
        Whether `fit` goes on from the last fit: with its chains on the same rows, else from its atoms.
    random_state : int, RandomState, Generator or None, default=None
        One seed gives one result, whatever `n_jobs` is.
    n_jobs : int or None, default=None
        Threads; all cores by default.
    client : dask.distributed.Client, str or None, default=None
        Not used: the sweeps run on this machine's threads, which is faster than on Dask workers.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Atoms of unit length, the most used first. Those past `n_components_` are unused and mean nothing.
    n_components_ : int
        The number of atoms in use.
    usage_ : ndarray of shape (n_components,)
        The share of rows that use each atom.
    noise_variance_ : float
        Never below the floor, so it overstates the error where `atoms_per_patch` binds.
    trace_ : dict of ndarray
        For each sweep: `log_likelihood`, `log_joint`, `atoms` in use, `noise` variance, `atoms_per_patch` and `nodes`.
    draws_ : list of list
        Each chain's kept draws of the `atoms`, their `usage`, the `noise` variance and the `weight_variance`.
    n_iter_ : int
    """

    components_: np.ndarray
    n_components_: int
    _exponent: int  # the kernels see the data divided by 2 to this power
    _identity: tuple[Any, ...]  # what the chains' states are of
    _states: list[dict[str, np.ndarray]]
    _noise: float  # that `transform` assumes, in those units

    def __init__(
        self,
        n_components: int = 256,
        *,
        max_iter: int = 10,
        atoms_per_patch: float | None = DictionarySettings.atoms_per_patch,
        noise_floor: float = DictionarySettings.noise_floor,
        a0: float = DictionarySettings.a0,
        b0: float = DictionarySettings.b0,
        warm_up_batches: int = DictionarySettings.warm_up_batches,
        noise_prior: tuple[float, float] = (DictionarySettings.noise_shape, DictionarySettings.noise_rate),
        weight_prior: tuple[float, float] = (DictionarySettings.weight_shape, DictionarySettings.weight_rate),
        burn_in: int | None = None,
        thin: int | None = None,
        n_chains: int = 1,
        warm_start: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        n_jobs: int | None = None,
        client: Any = None,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.atoms_per_patch = atoms_per_patch
        self.noise_floor = noise_floor
        self.a0 = a0
        self.b0 = b0
        self.warm_up_batches = warm_up_batches
        self.noise_prior = noise_prior
        self.weight_prior = weight_prior
        self.burn_in = burn_in
        self.thin = thin
        self.n_chains = n_chains
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.client = client

    def fit(self, X: Any, y: Any = None, *, mask: Any = None) -> BetaProcessDictionaryLearning:
        """Learn the atoms from `X` (n_samples, n_features). `y` is ignored."""
        settings, sweeps = self._settings(), whole_number("max_iter", self.max_iter, 1)
        self._burn_in, kept = kept_sweeps(sweeps, self.burn_in, self.thin)
        warm = self.warm_start and hasattr(self, "components_")
        X, missing = rows_and_mask(self, X, mask, reset=not warm)
        self._exponent = _exponent_beyond_float32(X)
        patches = ArrayPatches(self._shifted(X), np.append(np.arange(0, len(X), _GROUP), len(X)))
        identity = fingerprint(X), self.n_components, self.n_chains
        earlier: list[dict[str, np.ndarray]] = [{}] * whole_number("n_chains", self.n_chains, 1)
        if warm:
            same = identity == self._identity
            earlier = (
                self._states if same else [{"atoms": self.components_[: max(self.n_components_, 1)]}] * len(earlier)
            )
        run = Run(jobs=count_jobs(self.n_jobs))
        fit = fit_flat(patches, missing, settings, self._burn_in, kept, earlier, seed_from(self.random_state), run)

        self._identity, self._states, self._dictionary = identity, fit.states, fit.dictionary
        self.components_, self.usage_ = fit.atoms.astype(X.dtype), fit.usage
        self.n_components_ = int(np.count_nonzero(fit.usage))
        noise, per_patch = (fit.traces[name][fit.best, -1] for name in ("noise", "atoms_per_patch"))
        sample = patches.values[:: -(-len(X) // 512)]
        self._noise = noise if missing.any() else matching_noise(fit.atoms[fit.usage > 0], sample, noise, per_patch)
        self._traces = self._unshifted(fit.traces, int(np.count_nonzero(~missing)))
        self.trace_ = {name: values[fit.best] for name, values in self._traces.items()}
        self.draws_ = [[draw.scaled(self._exponent) for draw in chain] for chain in fit.draws]
        self.noise_variance_ = float(self.trace_["noise"][self._burn_in :].mean())
        self.n_iter_ = sweeps
        return self

    def fit_transform(self, X: Any, y: Any = None, *, mask: Any = None) -> np.ndarray:
        return self.fit(X, mask=mask).transform(X, mask=mask)

    def transform(self, X: Any, *, mask: Any = None) -> np.ndarray:
        """Sparse, non-negative codes (n_samples, n_components). A row's code depends on that row alone."""
        check_is_fitted(self)
        X, missing = rows_and_mask(self, X, mask)
        used = self.components_[: self.n_components_]
        codes = np.zeros((len(X), len(self.components_)), X.dtype)
        found = encode(used, self._shifted(X), self._noise, jobs=count_jobs(self.n_jobs)).tocoo()
        codes[found.row, found.col] = np.ldexp(found.data.astype(X.dtype), self._exponent)
        if (partial_rows := missing.any(axis=1)).any():
            weights = self._by_rows(self._dictionary.codes, X[partial_rows], missing[partial_rows])
            lengths = np.linalg.norm(self._dictionary.atoms, axis=1)
            codes[partial_rows, : len(used)] = np.ldexp(weights * lengths, self._exponent)
        return codes

    def reconstruct(self, X: Any, *, mask: Any = None, n_sweeps: int = 12) -> np.ndarray:
        """The posterior mean of each row without its noise, and with its missing entries filled in."""
        check_is_fitted(self)
        X, missing = rows_and_mask(self, X, mask)
        mean = partial(self._dictionary.posterior_mean, sweeps=whole_number("n_sweeps", n_sweeps, 1))
        return np.ldexp(self._by_rows(mean, X, missing), self._exponent).astype(X.dtype)

    def score_samples(self, X: Any, *, mask: Any = None) -> np.ndarray:
        """A lower bound on the log density of each row, with its code integrated out."""
        check_is_fitted(self)
        X, missing = rows_and_mask(self, X, mask)
        shift = (~missing).sum(axis=1) * self._exponent * math.log(2.0)
        return self._by_rows(self._dictionary.log_density, X, missing) - shift

    def score(self, X: Any, y: Any = None, *, mask: Any = None) -> float:
        """The mean of `score_samples`. On held-out rows it compares settings; higher is better."""
        return float(self.score_samples(X, mask=mask).mean())

    def sample(self, n_samples: int = 1, *, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """New rows from the fit, and their codes over `components_`."""
        check_is_fitted(self)
        rng, count = generator(seed_from(random_state), "sample"), whole_number("n_samples", n_samples, 1)
        rows, codes = self._dictionary.draw_rows(np.tile(self._dictionary.usage, (count, 1)), rng)
        codes = np.pad(
            codes * np.linalg.norm(self._dictionary.atoms, axis=1), ((0, 0), (0, len(self.usage_) - codes.shape[1]))
        )
        return np.ldexp(rows, self._exponent), np.ldexp(codes, self._exponent)

    def sample_prior(
        self,
        n_samples: int = 1,
        *,
        n_features: int,
        noise_variance: float = 0.01,
        weight_variance: float = 1.0,
        random_state: Any = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, codes and atoms from the prior; it needs no fit. The variances are given, as their priors are vague."""
        check_positive("noise_variance", noise_variance)
        check_positive("weight_variance", weight_variance)
        rng, features = generator(seed_from(random_state), "sample"), whole_number("n_features", n_features, 1)
        usage = rng.beta(*beta_parameters(self._settings()), self.n_components)
        atoms = rng.normal(0.0, features**-0.5, (self.n_components, features))
        dictionary = FittedDictionary(atoms, usage, noise_variance, weight_variance)
        return *dictionary.draw_rows(np.tile(usage, (whole_number("n_samples", n_samples, 1), 1)), rng), atoms

    def traces(self) -> Any:
        """The trace of every chain, in the form that ArviZ reads."""
        check_is_fitted(self)
        return for_arviz(self._traces, self._burn_in)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The rows that the codes `X` (n_samples, n_components) stand for."""
        check_is_fitted(self)
        X = check_array(X, dtype=FLOATS, accept_sparse=True)
        if X.shape[1] != len(self.components_):
            raise PictreeError(
                f"Codes need one column for each of the {len(self.components_)} atoms, not {X.shape[1]}."
            )
        with serial_blas():
            return X @ self.components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __sklearn_clone__(self) -> BetaProcessDictionaryLearning:
        """A live client cannot be copied, so clones share it."""
        bare = type(self).__new__(type(self))
        bare.__dict__ = {**vars(self), "client": None}
        return BaseEstimator.__sklearn_clone__(bare).set_params(client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        """A live client cannot be pickled either; the copy works without one."""
        return {**super().__getstate__(), "client": self.client if isinstance(self.client, str) else None}

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _settings(self) -> DictionarySettings:
        priors = check_gamma_prior("noise_prior", self.noise_prior) + check_gamma_prior(
            "weight_prior", self.weight_prior
        )
        return DictionarySettings(
            self.n_components, self.noise_floor, self.a0, self.b0, *priors, self.atoms_per_patch, self.warm_up_batches
        )

    def _by_rows(self, work: Callable[..., np.ndarray], X: np.ndarray, missing: np.ndarray) -> np.ndarray:
        return by_blocks(work, self._shifted(X), missing, count_jobs(self.n_jobs))

    def _shifted(self, X: np.ndarray) -> np.ndarray:
        return np.ldexp(X, -self._exponent, dtype=np.float64) if self._exponent else X

    def _unshifted(self, trace: Mapping[str, np.ndarray], values: int) -> dict[str, np.ndarray]:
        with np.errstate(over="ignore"):
            noise = np.ldexp(trace["noise"], 2 * self._exponent)
        shift = values * self._exponent * math.log(2.0)
        return {**trace, "noise": noise, **{name: trace[name] - shift for name in ("log_likelihood", "log_joint")}}


def _exponent_beyond_float32(X: np.ndarray) -> int:
    """The power of two to take out of `X` before the kernels see it; 0 for all but extreme data."""
    exponent = math.frexp(max(X.max(), -X.min()))[1]
    return exponent if abs(exponent) > 60 else 0
