"""What `NestedDictionaryLearning` offers with the published preset alone, which is a whole probability model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.utils import Bunch
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._core.run import count_jobs
from pictree._core.text import fold
from pictree._core.threads import in_order, serial_blas
from pictree._records.copies import Copies
from pictree._records.tree import Tree
from pictree._samplers.dictionary.usage_prior import beta_parameters
from pictree._samplers.nested.draw import Draw
from pictree._samplers.nested.fit import PublishedFit
from pictree._samplers.nested.inputs import check_images, check_words
from pictree._samplers.nested.predictive import Predictive, Simulation, root_from_prior
from pictree._samplers.nested.settings import PARAMETERS, PublishedSettings
from pictree._samplers.posterior_settings import check_positive
from pictree._samplers.streams import generator, seed_from

Words = Sequence[Sequence[str] | None] | None


@dataclass(frozen=True)
class Posterior:
    """What the estimator keeps of a published fit. Images that are exact copies were fitted as one."""

    draws: list[list[Draw]]
    states: list[Any]  # from which each chain can go on
    predictive: Predictive
    usage_prior: tuple[float, float]
    settings: PublishedSettings

    @classmethod
    def of(cls, fit: PublishedFit, copies: Copies) -> "Posterior":
        chain = fit.chains[fit.best]
        offsets, prior = chain.tree.offsets, chain.tree.usage_prior
        patches = np.concatenate([np.arange(offsets[image], offsets[image + 1]) for image in copies.group.tolist()])

        def with_copies(draw: Draw) -> Draw:
            labels, theta, levels = draw.labels[copies.group], draw.theta[copies.group], draw.levels[patches]
            codes = None if draw.codes is None else draw.codes[patches]
            return replace(draw, labels=labels, theta=theta, levels=levels, codes=codes)

        return cls(
            [list(map(with_copies, each.draws)) for each in fit.chains],
            [each.earlier for each in fit.chains],
            Predictive.of(chain.draws[-1], offsets, chain.problem.words, prior, chain.settings.eta),
            prior,
            chain.settings,
        )


def _published(estimator: Any) -> bool:
    if estimator.preset != "published":
        raise AttributeError('This needs preset="published": the default preset is not one probability model.')
    return True


class PublishedMethods:
    max_depth: int | None
    n_components: int
    n_jobs: int | None
    n_features_in_: int
    vocabulary_: list[str]
    _posterior: Posterior
    _tree: Tree

    @available_if(_published)
    def co_clustering(self, depth: int | None = None) -> np.ndarray:
        """(n_images, n_images): the share of the kept draws in which two images end in the same group.

        With `depth`, their paths only have to agree that far down.
        """
        check_is_fitted(self)
        return self._tree.sampling.kept_draws().co_clustering(depth)

    @available_if(_published)
    def score_samples(self, patches: Sequence[Any], words: Words = None) -> np.ndarray:
        """A lower bound on the log density of each new image's patches, and of its `words` that the fit has seen."""
        log_joints = self._log_joints(patches)
        column = {word: index for index, word in enumerate(self.vocabulary_)}
        for row, own in zip(log_joints, check_words(words, len(log_joints)) or (), strict=False):
            known = sorted(column[word] for word in set(map(fold, own)) if word in column)
            row += np.log(self._posterior.predictive.psi[:, known]).sum(axis=1)
        return logsumexp(log_joints, axis=1)

    @available_if(_published)
    def score(self, patches: Sequence[Any], words: Words = None) -> float:
        """The mean of `score_samples`. On held-out images it compares settings; higher is better."""
        return float(self.score_samples(patches, words).mean())

    @available_if(_published)
    def word_proba(self, patches: Sequence[Any]) -> np.ndarray:
        """(n_images, len(vocabulary_)): tagging as published, by the `psi` of the paths that the patches point to."""
        return softmax(self._log_joints(patches), axis=1) @ self._posterior.predictive.psi

    @available_if(_published)
    def sample(self, n_images: int = 1, n_patches: int = 50, n_words: int = 0, *, random_state: Any = None) -> Bunch:
        """New images from one kept draw, chosen at random: patches, words, paths, levels, codes and components."""
        check_is_fitted(self)
        rng, posterior = generator(seed_from(random_state), "sample"), self._posterior
        draws = [draw for chain in posterior.draws for draw in chain]
        simulation = Simulation(draws[rng.integers(len(draws))], posterior.usage_prior, posterior.settings, rng)
        return _images(simulation, n_images, n_patches, n_words, self.vocabulary_)

    @available_if(_published)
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
        check_positive("noise_variance", noise_variance)
        check_positive("weight_variance", weight_variance)
        settings = replace(self._published_settings(), max_depth=self.max_depth)
        rng, prior = (
            generator(seed_from(random_state), "sample"),
            beta_parameters(settings.dictionary(self.n_components)),
        )
        sizes = self.n_components, whole_number("n_features", n_features, 1), len(vocabulary)
        root = root_from_prior(settings, *sizes, (noise_variance, weight_variance), rng)
        return _images(Simulation(root, prior, settings, rng), n_images, n_patches, n_words, vocabulary)

    def _published_settings(self) -> PublishedSettings:
        return PublishedSettings(**{name: getattr(self, name) for name in PARAMETERS})

    def _log_joints(self, patches: Sequence[Any]) -> np.ndarray:
        check_is_fitted(self)
        images = check_images(patches, self.n_features_in_)
        with serial_blas():
            return np.array(list(in_order(self._posterior.predictive.log_joints, images, count_jobs(self.n_jobs))))


def _images(simulation: Simulation, count: int, patches: int, words: int, vocabulary: Sequence[str]) -> Bunch:
    if whole_number("n_words", words, 0) and not len(vocabulary):
        raise PictreeError("Words cannot be drawn without a vocabulary.")
    drawn = Bunch(**simulation.images(whole_number("n_images", count, 1), whole_number("n_patches", patches, 1), words))
    drawn.words = [[vocabulary[word] for word in own] for own in drawn.words]
    return drawn
