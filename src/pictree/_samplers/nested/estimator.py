"""Nested dictionary learning on plain arrays."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax
from sklearn.preprocessing import normalize
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run, count_jobs
from pictree._core.threads import in_order, serial_blas
from pictree._records.draws import Draws
from pictree._records.shape import Shape
from pictree._samplers.dictionary.encode import encode
from pictree._samplers.estimator import SampledEstimator, fingerprint
from pictree._samplers.nested import inputs
from pictree._samplers.nested.chain import Problem
from pictree._samplers.nested.fit import fit_nested
from pictree._samplers.nested.inputs import Words
from pictree._samplers.nested.predictive import Predictive
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.simulation import Simulation, root_from_prior
from pictree._samplers.settings import checked
from pictree._samplers.streams import generator, seed_from


@dataclass(eq=False, repr=False)
class NestedDictionaryLearning(SampledEstimator):
    """The tree of Li, Zhang, Zhou and Carin (2012), sampled from its exact posterior.

    An image is a path down a tree of unbounded width and depth. Each of its patches belongs to one node of the path,
    which says what atoms of a shared dictionary the patch is likely to use, and its words belong to the node where the
    path ends. To group one vector an image, use `SubjectTree`.

    Parameters
    ----------
    n_components : int, default=256
        The most atoms there may be, K.
    max_depth : int or None, default=None
        The most levels below the root.
    alpha, gamma : float or None, default=None
        A larger alpha sends patches deeper, and a larger gamma gives a node more children. None infers them.
    alpha_prior, gamma_prior, noise_prior, weight_prior : (shape, rate)
        Gamma priors. The last two are of precisions, and their rates are multiples of the patches' mean square.
    a0, b0 : float, default=1.0
        The prior of how often a node uses an atom is Beta(a0 / K, b0 (K - 1) / K).
    eta : float, default=0.1
        The Dirichlet weight of each word.
    noise_floor : float, default=1e-4
        The least noise variance, as a share of the patches' mean square.
    moves : "mixing" or "printed", default="mixing"
        "printed" runs the paper's start and moves alone. Both have the same posterior.
    n_sweeps : int or None, default=None
        The length of each chain: by default 60 for up to 40,000 patches, and fewer for more, down to 20.
    burn_in, thin : int or None, default=None
        The sweeps before the first kept draw, by default half, and from one to the next, by default to keep 50 at most.
    n_chains : int, default=1
        The results are those of the chain with the highest log joint, but `probabilities_` counts the draws of all.
    warm_start : bool, default=False
        Whether `fit` goes on from the last fit: with its chains on the same images, else from its tree and atoms.
    random_state : int, RandomState, Generator or None, default=None
    n_jobs : int or None, default=None
        Threads; all cores by default. It does not change the result.

    Attributes
    ----------
    paths_ : list of tuple
        For each image, the nodes from the root's child down to where it ends. This tree sums up the draws, and leaves
        out the nodes that do not divide the images.
    labels_ : ndarray of shape (n_images,)
        The node where each image ends.
    probabilities_ : ndarray of shape (n_images,)
        The share of the draws in which it ends there.
    parents_ : ndarray of shape (n_nodes,)
        The root is node 0, with the parent -1.
    components_ : ndarray of shape (n_components, n_features)
        The atoms.
    usage_ : ndarray of shape (n_nodes, n_components)
        The probability that a patch at a node uses an atom.
    levels_ : list of ndarray
        For each patch of each image, the depth of the node that explains it.
    vocabulary_ : list of str
        The words, in the order of the columns of a draw's `psi` and of `word_proba`.
    draws_ : list of list of Draw
        Each chain's kept draws, each with its own tree and every variable of the model. The last has the codes too.
    trace_ : dict of ndarray
        For each sweep: `log_joint`, `log_likelihood`, `nodes`, `depth`, `atoms`, `noise`, `alpha`, `gamma`, the changes
        of path for each image (`moved`), and the accepted `node_moves`.
    """

    n_components: int = PublishedSettings.n_components
    _: KW_ONLY
    max_depth: int | None = None
    alpha: float | None = None
    gamma: float | None = None
    alpha_prior: tuple[float, float] = PublishedSettings.alpha_prior
    gamma_prior: tuple[float, float] = PublishedSettings.gamma_prior
    noise_prior: tuple[float, float] = PublishedSettings.noise_prior
    weight_prior: tuple[float, float] = PublishedSettings.weight_prior
    a0: float = PublishedSettings.a0
    b0: float = PublishedSettings.b0
    eta: float = PublishedSettings.eta
    noise_floor: float = PublishedSettings.noise_floor
    moves: str = PublishedSettings.moves
    n_sweeps: int | None = None

    def fit(self, patches: Sequence[Any], y: Any = None, *, words: Words = None, descriptors: Any = None) -> Self:
        """Fit to one (n_patches, n_features) array an image and, if given, one list of `words` an image.

        `y` is ignored. `descriptors` only start the chain: they have a row an image.
        """
        inputs.refuse_words_as_y(y)
        settings, images = self._settings(), inputs.check_images(patches)
        stacked, listed = ArrayPatches.of(images), inputs.check_words(words, len(images))
        vocabulary = sorted(set().union(*listed))
        counts = inputs.count_words(listed, vocabulary)
        settings = settings.with_sweeps(self.n_sweeps, len(stacked.values))
        layout = fingerprint(stacked.offsets), self.n_components, self.n_chains, self.max_depth, self.moves
        identity = fingerprint(stacked.values), *layout

        earlier, first_tree, first_atoms = self._earlier(identity), None, None
        if self._is_warm() and not earlier[0]:
            first_tree, first_atoms = Shape(self.parents_, self.predict_proba(images).argmax(axis=1)), self.components_
        rows = inputs.check_descriptors(descriptors, len(images))
        problem = Problem(stacked, rows, words=counts, first_tree=first_tree, first_atoms=first_atoms)
        run = Run(jobs=count_jobs(self.n_jobs))
        fit = fit_nested(problem, settings, seed_from(self.random_state), run, keep_draws=True, earlier=earlier)

        self.parents_: np.ndarray = fit.shape.parent
        self.labels_, self.probabilities_ = fit.shape.leaf, fit.probability
        self.paths_ = [fit.shape.path(node) for node in self.labels_]
        self.components_: np.ndarray = fit.best.sampler.atoms
        self.usage_, self.levels_ = fit.usage, np.split(fit.levels, stacked.offsets[1:-1])
        self.draws_, self.trace_ = [chain.draws for chain in fit.chains], fit.trace
        self.n_features_in_, self.vocabulary_ = stacked.dim, vocabulary
        self._identity, self._states = identity, [chain.state() for chain in fit.chains]
        self._fitted_settings, self._traces, self._skipped = settings, fit.chain_traces, settings.n_skipped
        self._groups = Draws.of([chain.groups for chain in fit.chains], np.arange(len(images)))
        last = fit.best.draws[-1]
        self._predictive = Predictive.of(last, stacked.offsets, counts, settings.usage_prior, settings.eta)
        ends = np.unique(last.labels, return_inverse=True)[1]
        shared = sparse.csr_array((np.ones(len(ends)), (ends, self.labels_)), (ends.max() + 1, len(self.parents_)))
        self._nodes_of_ends = normalize(shared, "l1")
        return self

    def predict_proba(self, patches: Sequence[Any], *, words: Words = None) -> np.ndarray:
        """(n_images, n_nodes): the probability that each new image ends at each node, by the model's predictive."""
        return softmax(self._log_joints(patches, words), axis=1) @ self._nodes_of_ends

    def predict(self, patches: Sequence[Any], *, words: Words = None) -> list[tuple[int, ...]]:
        """The likeliest path of each new image, in the form of `paths_`."""
        nodes = self.predict_proba(patches, words=words).argmax(axis=1)
        return [Shape(self.parents_, nodes).path(node) for node in nodes]

    def word_proba(self, patches: Sequence[Any]) -> np.ndarray:
        """(n_images, len(vocabulary_)): tagging as published, by the `psi` of the paths that the patches point to."""
        return softmax(self._log_joints(patches, None), axis=1) @ self._predictive.psi

    def score_samples(self, patches: Sequence[Any], *, words: Words = None) -> np.ndarray:
        """A lower bound on the log density of each new image's patches, and of its `words` that the fit has seen."""
        return logsumexp(self._log_joints(patches, words), axis=1)

    def score(self, patches: Sequence[Any], y: Any = None, *, words: Words = None) -> float:
        """The mean of `score_samples`. On held-out images it compares settings; higher is better. `y` is ignored."""
        inputs.refuse_words_as_y(y)
        return float(self.score_samples(patches, words=words).mean())

    def transform(self, patches: Sequence[Any]) -> list[sparse.csr_array]:
        """For each image, the sparse and positive codes of its patches, of shape (n_patches, n_components)."""
        check_is_fitted(self)
        images = ArrayPatches.of(inputs.check_images(patches, self.n_features_in_))
        codes = encode(self.components_, images.values, self.trace_["noise"][-1], jobs=count_jobs(self.n_jobs))
        return [codes[start:stop] for start, stop in pairwise(images.offsets)]

    def inverse_transform(self, codes: Sequence[Any]) -> list[np.ndarray]:
        """For each image, the patches that its `codes` stand for."""
        check_is_fitted(self)
        if any(np.shape(own)[1:] != self.components_.shape[:1] for own in codes):
            raise PictreeError(f"Each image's codes need one column for each of the {len(self.components_)} atoms.")
        return [own @ self.components_ for own in codes]

    def co_clustering(self, depth: int | None = None) -> np.ndarray:
        """(n_images, n_images): the share of the kept draws in which two images end in the same group.

        With `depth`, their paths only have to agree that far down.
        """
        check_is_fitted(self)
        return self._groups.co_clustering(depth)

    def sample(self, n_images: int = 1, n_patches: int = 50, n_words: int = 0, *, random_state: Any = None) -> Bunch:
        """New images from one kept draw, chosen at random: patches, words, paths, levels, codes and components."""
        check_is_fitted(self)
        rng, draws = generator(seed_from(random_state), "sample"), [draw for chain in self.draws_ for draw in chain]
        simulation = Simulation(draws[rng.integers(len(draws))], self._fitted_settings, rng)
        return simulation.images(n_images, n_patches, n_words, self.vocabulary_)

    def sample_prior(
        self,
        n_images: int = 1,
        n_patches: int = 50,
        n_words: int = 0,
        *,
        n_features: int,
        vocabulary: Sequence[str] = (),
        noise_variance: float = 0.01,
        weight_variance: float = 1.0,
        random_state: Any = None,
    ) -> Bunch:
        """As `sample`, from the prior; it needs no fit. The two variances are given, as their priors are vague."""
        variances = checked("noise_variance", noise_variance), checked("weight_variance", weight_variance)
        settings, rng = self._settings(), generator(seed_from(random_state), "sample")
        sizes = whole_number("n_features", n_features, 1), len(vocabulary)
        root = root_from_prior(settings, *sizes, variances, rng)
        return Simulation(root, settings, rng).images(n_images, n_patches, n_words, vocabulary)

    def _settings(self) -> PublishedSettings:
        return PublishedSettings.of({name: value for name, value in self.get_params().items() if name != "n_sweeps"})

    def _log_joints(self, patches: Sequence[Any], words: Words) -> np.ndarray:
        """(images, the nodes where the last draw's images end)."""
        check_is_fitted(self)
        images = inputs.check_images(patches, self.n_features_in_)
        counts = inputs.count_words(inputs.check_words(words, len(images)), self.vocabulary_)
        with serial_blas():
            of_patches = np.array(list(in_order(self._predictive.log_joints, images, count_jobs(self.n_jobs))))
        return of_patches + counts @ np.log(self._predictive.psi).T
