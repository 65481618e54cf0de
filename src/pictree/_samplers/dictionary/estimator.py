"""The flat beta-process dictionary, as a scikit-learn estimator."""

from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run, count_jobs
from pictree._core.threads import by_rows, serial_blas
from pictree._samplers.chains import Chains
from pictree._samplers.dictionary.chain import FlatChain
from pictree._samplers.dictionary.encode import encode
from pictree._samplers.dictionary.fitted import FittedDictionary
from pictree._samplers.dictionary.masked import MaskedSampler
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.dictionary.settings import DictionarySettings
from pictree._samplers.estimator import FLOATS, MatrixEstimator, fingerprint
from pictree._samplers.settings import checked
from pictree._samplers.streams import generator, seed_from


class _Rows(ArrayPatches):
    def read(self, start: int, stop: int) -> np.ndarray:
        """In their own type, since float64 may lie beyond float32's range until the sampler has scaled it."""
        return self.values[self.offsets[start] : self.offsets[stop]]


@dataclass(eq=False, repr=False)
class BetaProcessDictionaryLearning(MatrixEstimator):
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
        Ignored, and nothing is sent to it. The sweeps run on this machine's threads, which is faster.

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

    n_components: int = DictionarySettings.n_components
    _: KW_ONLY
    max_iter: int = 10
    atoms_per_patch: float | None = DictionarySettings.atoms_per_patch
    noise_floor: float = DictionarySettings.noise_floor
    a0: float = DictionarySettings.a0
    b0: float = DictionarySettings.b0
    warm_up_batches: int = DictionarySettings.warm_up_batches
    noise_prior: tuple[float, float] = DictionarySettings.noise_prior
    weight_prior: tuple[float, float] = DictionarySettings.weight_prior
    client: Any = None

    def fit(self, X: Any, y: Any = None, *, mask: Any = None) -> Self:
        """Learn the atoms from `X` (n_samples, n_features). `y` is ignored."""
        settings, (X, missing) = self._settings(), self._rows(X, mask, fitting=True)
        patches, masked = _Rows(X, np.append(np.arange(0, len(X), 256), len(X))), missing.any()
        identity = fingerprint(X), self.n_components, self.n_chains
        earlier = self._earlier(identity)
        first_atoms = self.components_[: max(np.count_nonzero(self.usage_), 1)] if self._is_warm() else None

        def make(index: int, seed: int, run: Run) -> FlatChain:
            common = settings, seed, run
            sampler = MaskedSampler(patches, missing, *common) if masked else PatchSampler(patches, *common)
            return FlatChain(sampler, earlier[index], first_atoms)

        chains = Chains(make, settings, seed_from(self.random_state), Run(jobs=count_jobs(self.n_jobs)))
        best, traces = chains.run("dictionary", "Sampling the dictionary")
        self.trace_ = {name: values[best] for name, values in traces.items()}
        self._traces, self._skipped = traces, settings.n_skipped
        self._identity, self._states = identity, [chain.state() for chain in chains.each]
        self.draws_, self.n_iter_ = [chain.draws for chain in chains.each], settings.n_sweeps

        atoms, lengths, used = chains.each[best].summary()
        self.components_, self.n_components_ = atoms.astype(X.dtype), int(np.count_nonzero(used))
        self.usage_: np.ndarray = used / len(X)
        self.noise_variance_ = float(self.trace_["noise"][settings.n_skipped :].mean())
        atoms, variances = atoms[used > 0], (self.noise_variance_, chains.each[best].sampler.weight_variance)
        self._dictionary = FittedDictionary(atoms * lengths[used > 0, None], used[used > 0] / (len(X) + 1), *variances)

        # Where rows are not truly sparse, sampled codes hold many atoms that are each too weak to be picked greedily.
        # So `transform` assumes less noise, down to half, until its codes are about as full.
        sample = X[:: -(-len(X) // 512)]
        for share in (1.0,) if masked else (1.0, 0.8, 0.65, 0.5):
            self._noise = share * self.trace_["noise"][-1]
            if encode(atoms, sample, self._noise).nnz >= 0.8 * self.usage_.sum() * len(sample):
                break
        return self

    def transform(self, X: Any, *, mask: Any = None) -> np.ndarray:
        """Sparse, non-negative codes (n_samples, n_components). A row's code depends on that row alone."""
        X, missing = self._rows(X, mask)
        codes, used = np.zeros((len(X), len(self.components_)), X.dtype), self.n_components_
        found = encode(self.components_[:used], X, self._noise, count_jobs(self.n_jobs)).tocoo()
        codes[found.row, found.col] = found.data
        if (holed := missing.any(axis=1)).any():
            weights = self._by_rows(self._dictionary.codes, X[holed], missing[holed])
            codes[holed, :used] = weights * np.linalg.norm(self._dictionary.atoms, axis=1)
        return codes

    def reconstruct(self, X: Any, *, mask: Any = None, n_sweeps: int = 12) -> np.ndarray:
        """The posterior mean of each row without its noise, and with its missing entries filled in."""
        X, missing = self._rows(X, mask)
        mean = partial(self._dictionary.posterior_mean, sweeps=checked("n_sweeps", n_sweeps))
        return self._by_rows(mean, X, missing).astype(X.dtype)

    def score_samples(self, X: Any, *, mask: Any = None) -> np.ndarray:
        """A lower bound on the log density of each row, with its code integrated out."""
        X, missing = self._rows(X, mask)
        return self._by_rows(self._dictionary.log_density, X, missing)

    def sample(self, n_samples: int = 1, *, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """New rows from the fit, and their codes over `components_`."""
        check_is_fitted(self)
        rng, count = generator(seed_from(random_state), "sample"), whole_number("n_samples", n_samples, 1)
        rows, codes = self._dictionary.draw_rows(np.tile(self._dictionary.usage, (count, 1)), rng)
        codes *= np.linalg.norm(self._dictionary.atoms, axis=1)
        return rows, np.pad(codes, ((0, 0), (0, len(self.components_) - self.n_components_)))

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
        variances = checked("noise_variance", noise_variance), checked("weight_variance", weight_variance)
        rng, features = generator(seed_from(random_state), "sample"), whole_number("n_features", n_features, 1)
        usage = rng.beta(*self._settings().usage_prior, self.n_components)
        atoms = rng.normal(0.0, features**-0.5, (self.n_components, features))
        dictionary = FittedDictionary(atoms, usage, *variances)
        return *dictionary.draw_rows(np.tile(usage, (whole_number("n_samples", n_samples, 1), 1)), rng), atoms

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The rows that the codes `X` (n_samples, n_components) stand for."""
        check_is_fitted(self)
        X = check_array(X, dtype=FLOATS, accept_sparse=True)
        if X.shape[1] != len(self.components_):
            raise PictreeError(f"Expected codes of {len(self.components_)} atoms, not {X.shape[1]}.")
        with serial_blas():
            return X @ self.components_

    def __getstate__(self) -> dict[str, Any]:
        """A live client can be neither pickled nor copied."""
        return {**super().__getstate__(), "client": self.client if isinstance(self.client, str) else None}

    def __sklearn_clone__(self) -> Self:
        return MatrixEstimator.__sklearn_clone__(copy(self)).set_params(client=self.client)

    def _settings(self) -> DictionarySettings:
        return DictionarySettings.of({**self.get_params(), "n_sweeps": whole_number("max_iter", self.max_iter, 1)})

    def _by_rows(self, work: Callable[..., np.ndarray], X: np.ndarray, missing: np.ndarray) -> np.ndarray:
        return by_rows(lambda part: work(X[part], missing[part]), len(X), 1024, count_jobs(self.n_jobs))
