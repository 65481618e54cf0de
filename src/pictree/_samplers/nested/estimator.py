"""Nested dictionary learning on plain arrays."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pictree._core.errors import PictreeError
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run, count_jobs
from pictree._core.text import fold
from pictree._records.copies import Copies
from pictree._records.shape import Shape
from pictree._samplers.dictionary.encode import encode
from pictree._samplers.nested.fit import Problem, PublishedFit, fit_published
from pictree._samplers.nested.inputs import check_descriptors, check_images, check_words
from pictree._samplers.nested.posterior import Posterior, PublishedMethods, Words
from pictree._samplers.nested.settings import PARAMETERS, PublishedSettings
from pictree._samplers.posterior_export import for_arviz
from pictree._samplers.streams import seed_from
from pictree._subjects.fit import fit_tree
from pictree._subjects.place import place
from pictree._subjects.settings import TreeSettings

_USUAL = PublishedSettings()


class NestedDictionaryLearning(PublishedMethods, BaseEstimator):
    """Infer a tree of images, and a dictionary of their patches, together.

    A parameter left at None takes its value from the preset. Those from `alpha` to `warm_start` are for the published
    preset alone, as are `score`, `score_samples`, `word_proba`, `co_clustering`, `sample` and `sample_prior`.

    Parameters
    ----------
    preset : "default" or "published"
        "published" is the model of Li, Zhang, Zhou and Carin (2012) with its exact sampler.
    max_depth : int or None
        The most levels below the root: 8 by default, and no limit when published.
    detail : "coarse", "normal" or "fine"
        How much evidence a split needs. Default preset only.
    n_components : int
        The most atoms.
    n_sweeps : int or None
        The length of the chain; a sixth of it is burn-in, or half when published. With 0,
        the default preset returns its start.
    start : "graph", "kmeans" or None
    patch_count : float or None
        How many independent patches an image counts as: 2 by default, and all of them when published.
    n_neighbours : int or None
        How many similar images each is tied to: 12 by default, and none when published.
    descriptor_weight, word_weight : float or None
        Powers on the evidence of descriptors and of words; 0 leaves it out. Default preset only.
    node_moves, split_test : bool or None
        Whether whole nodes move, and whether leaves with no gap between them are merged. Default preset only.
    alpha, gamma : float or None
        A larger alpha sends patches deeper, and a larger gamma gives a node more children. None infers them.
    alpha_prior, gamma_prior, noise_prior, weight_prior : (shape, rate)
        Gamma priors. The last two are of precisions, and their rates are multiples of the patches' mean square.
    a0, b0 : float
        The prior of how often a node uses an atom is Beta(a0 / K, b0 (K - 1) / K).
    eta : float
        The Dirichlet weight of each word.
    noise_floor : float
        The least noise variance, as a share of the patches' mean square.
    moves : "mixing" or "printed"
        "printed" runs the paper's moves alone. Both have the same posterior.
    anneal : bool
        Whether the burn-in of the mixing moves begins with a prior that favours a shallow, wide tree.
    start_branching, start_depth : tuple of int, int or None
        The children of a node at each level of nested k-means, the last number for all deeper ones, and its depth.
    burn_in, thin : int or None
        The sweeps before the first kept draw, and from one to the next. By default a chain keeps at most 50.
    n_chains : int
        The summary is of the chain with the highest log joint, but `probabilities_` counts the draws of all.
    keep_codes : bool
        Whether every kept draw has its codes, which are large. The last of each chain always does.
    warm_start : bool
        Whether `fit` goes on from the last fit: with its chains on the same images, else from its tree and atoms.
    random_state : int, RandomState, Generator or None
    n_jobs : int or None
        Threads; all cores by default. It does not change the result.

    Attributes
    ----------
    paths_ : list of tuple
        For each image, the node ids from the root's child down to where it ends.
    probabilities_ : (n_images,) array
        The chance of each path were the image new, or when published, the share of the draws that agree with it.
    subjects_, subject_probabilities_ : (n_images,) arrays
        The node at the level of subjects that each path passes through, and the chance that the image belongs there.
    is_subject_, stability_ : (n_nodes,) arrays
        Which nodes are subjects, and how well each node recurs when the images are resampled, from 0 to 1.
    labels_ : (n_images,) array
        The node where each image ends.
    parents_ : (n_nodes,) array
        The root is node 0, with the parent -1.
    components_ : (n_atoms, n_features) array
    usage_ : (n_nodes, n_atoms) array
        The probability that a patch at a node uses an atom.
    levels_ : list of arrays
        For each patch of each image, the depth of the node that explains it.
    trace_ : dict of arrays
        Per sweep: log_likelihood, nodes, atoms, noise and more; log_joint when published.
    draws_ : list of list of Draw
        When published, each chain's kept draws, each with its own tree and every variable of the model.
    vocabulary_ : list of str
        The words, in the order of the columns of `psi` and of `word_proba`.
    """

    parents_: np.ndarray
    components_: np.ndarray
    _identity: tuple[Any, ...]

    def __init__(
        self,
        preset: str = "default",
        *,
        max_depth: int | None = None,
        detail: str = "normal",
        n_components: int = 256,
        n_sweeps: int | None = None,
        start: str | None = None,
        patch_count: float | None = None,
        n_neighbours: int | None = None,
        descriptor_weight: float | None = None,
        word_weight: float | None = None,
        node_moves: bool | None = None,
        split_test: bool | None = None,
        alpha: float | None = _USUAL.alpha,
        gamma: float | None = _USUAL.gamma,
        alpha_prior: tuple[float, float] = _USUAL.alpha_prior,
        gamma_prior: tuple[float, float] = _USUAL.gamma_prior,
        a0: float = _USUAL.a0,
        b0: float = _USUAL.b0,
        eta: float = _USUAL.eta,
        noise_prior: tuple[float, float] = _USUAL.noise_prior,
        weight_prior: tuple[float, float] = _USUAL.weight_prior,
        noise_floor: float = _USUAL.noise_floor,
        moves: str = _USUAL.moves,
        anneal: bool = _USUAL.anneal,
        start_branching: tuple[int, ...] = _USUAL.start_branching,
        start_depth: int | None = _USUAL.start_depth,
        burn_in: int | None = _USUAL.burn_in,
        thin: int | None = _USUAL.thin,
        n_chains: int = _USUAL.n_chains,
        keep_codes: bool = False,
        warm_start: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.preset = preset
        self.max_depth = max_depth
        self.detail = detail
        self.n_components = n_components
        self.n_sweeps = n_sweeps
        self.start = start
        self.patch_count = patch_count
        self.n_neighbours = n_neighbours
        self.descriptor_weight = descriptor_weight
        self.word_weight = word_weight
        self.node_moves = node_moves
        self.split_test = split_test
        self.alpha = alpha
        self.gamma = gamma
        self.alpha_prior = alpha_prior
        self.gamma_prior = gamma_prior
        self.a0 = a0
        self.b0 = b0
        self.eta = eta
        self.noise_prior = noise_prior
        self.weight_prior = weight_prior
        self.noise_floor = noise_floor
        self.moves = moves
        self.anneal = anneal
        self.start_branching = start_branching
        self.start_depth = start_depth
        self.burn_in = burn_in
        self.thin = thin
        self.n_chains = n_chains
        self.keep_codes = keep_codes
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        patches: Sequence[Any],
        words: Words = None,
        *,
        descriptors: Any = None,
        client: Any = None,
    ) -> "NestedDictionaryLearning":
        """Fit to one (n_patches, n_features) array per image and, if given, one list of strings per image.

        `descriptors` has a row per image, and defaults to its mean patch. With a Dask `client`, patches are coded on
        its workers.
        """
        settings, seed = self._settings(), seed_from(self.random_state)
        checked = ArrayPatches.of(check_images(patches))
        rows = check_descriptors(descriptors, checked)
        contents = np.array([zlib.crc32(checked.read(image, image + 1)) for image in range(len(rows))])  # type: ignore[arg-type]
        copies = Copies.of(rows, np.diff(checked.offsets), contents)
        listed = check_words(words, len(rows))
        # What a chain's state has to be of, for the chain to go on.
        identity = contents[copies.distinct].tolist(), self.n_components, self.n_chains, self.max_depth, self.moves

        def infer(problem: Problem, *arguments: Any) -> PublishedFit:
            earlier = []
            if self.warm_start and hasattr(self, "draws_"):
                if identity == self._identity:
                    earlier = self._posterior.states
                else:
                    check_images(patches, self.n_features_in_)
                    first = Shape(self.parents_, self._nodes_of(rows[copies.distinct]))
                    problem = replace(problem, first_tree=first, first_atoms=self.components_)
            fit = fit_published(problem, *arguments, keep="codes" if self.keep_codes else "variables", earlier=earlier)  # type: ignore[misc]
            self._posterior = Posterior.of(fit, copies)
            self.draws_ = self._posterior.draws
            return fit

        run = Run(jobs=count_jobs(self.n_jobs), client=client)
        tree = fit_tree(checked, rows, listed, settings, seed, run, copies, infer_published=infer)
        self._tree, self._descriptors, self._identity = tree, rows, identity
        self.n_features_in_ = checked.dim
        self.vocabulary_ = sorted({fold(word) for word in set().union(*listed or ())})
        self.paths_ = [tree.path(node) for node in tree.pictures.node]
        self.probabilities_, self.labels_, self.parents_ = tree.pictures.probability, tree.pictures.node, tree.parent
        self.subjects_, self.subject_probabilities_ = tree.subjects()[self.labels_], tree.pictures.subject_probability
        self.is_subject_, self.stability_ = tree.is_subject, tree.stability
        self.components_, self.usage_, self.trace_ = tree.dictionary.atoms, tree.dictionary.usage, tree.sampling.trace
        self.levels_ = np.split(tree.regions.levels.data, tree.regions.levels.offsets[1:-1])
        return self

    def predict(self, patches: Sequence[Any], *, descriptors: Any = None) -> list[tuple[int, ...]]:
        """The paths of new images. Give `descriptors` if `fit` had them."""
        check_is_fitted(self)
        rows = check_descriptors(descriptors, ArrayPatches.of(check_images(patches)))
        return [self._tree.path(node) for node in self._nodes_of(rows)]

    def transform(self, patches: Sequence[Any]) -> list[sparse.csr_array]:
        """For each image, the sparse and positive codes of its patches, of shape (n_patches, n_components)."""
        check_is_fitted(self)
        images = ArrayPatches.of(check_images(patches, self.n_features_in_))
        noise = float(self._tree.sampling.settings["noise"] or 0)
        codes = encode(self.components_, images.values, noise, jobs=count_jobs(self.n_jobs))
        return [codes[start:stop] for start, stop in pairwise(images.offsets)]

    def inverse_transform(self, codes: Sequence[Any]) -> list[np.ndarray]:
        """For each image, the patches that its `codes` stand for."""
        check_is_fitted(self)
        if any(np.shape(own)[1:] != self.components_.shape[:1] for own in codes):
            raise PictreeError(f"Each image's codes need one column for each of the {len(self.components_)} atoms.")
        return [own @ self.components_ for own in codes]

    def traces(self) -> Any:
        """The trace of every chain, in the form that ArviZ reads."""
        check_is_fitted(self)
        return for_arviz(self._tree.sampling.chain_traces or self.trace_, self._tree.sampling.burn_in)

    def _settings(self) -> TreeSettings:
        others = {*PARAMETERS, "keep_codes", "warm_start", "random_state", "n_jobs"}
        parameters = {name: value for name, value in self.get_params().items() if name not in others}
        published = self._published_settings()
        settings = TreeSettings.of(**parameters, published=None if published == _USUAL else published)
        if (self.warm_start or self.keep_codes) and self.preset != "published":
            raise PictreeError("Only the published preset takes warm_start and keep_codes.")
        return settings

    def _nodes_of(self, rows: np.ndarray) -> np.ndarray:
        if rows.shape[1] != self._descriptors.shape[1]:
            fitted = self._descriptors.shape[1]
            raise PictreeError(f"The tree was fitted on {fitted} features an image, but these have {rows.shape[1]}.")
        return place(self._tree, self._descriptors, rows, Run(jobs=count_jobs(self.n_jobs))).node
