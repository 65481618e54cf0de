"""What a researcher gets from the estimator: draws, chains, scores, samples and warm starts."""

import itertools
import pickle
from functools import cache

import numpy as np
import pytest
from arviz_stats import rhat
from scipy import integrate, stats
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import cross_val_score

from pictree import NestedDictionaryLearning
from pictree._samplers.dictionary.fitted import FittedDictionary
from tests.exactness import AGREES, frequency_gap
from tests.samplers.nested.reference import log_sticks
from tests.subjects.planted import planted_patches

IMAGES, PATHS = planted_patches([12, 12, 12], features=16, patches=16, atoms=3)
WORDS = [[f"Kind {path[0]}"] for path in PATHS]
KINDS = np.array(PATHS)[:, 0]


def model(**options):
    usual = {"n_components": 16, "n_sweeps": 12, "random_state": 0, "n_jobs": 1}
    return NestedDictionaryLearning(**usual | options)


@cache
def fitted():
    return model(n_chains=2, thin=2).fit(IMAGES[:30], words=WORDS[:30])


def test_a_draw_has_every_variable_and_they_fit_together():
    tree = fitted()
    assert [len(chain) for chain in tree.draws_] == [3, 3]
    assert [draw.codes is None for draw in tree.draws_[0]] == [True, True, False]
    draw = tree.draws_[1][-1]
    patches = np.concatenate(IMAGES[:30])
    assert np.var(patches - draw.codes @ draw.atoms) == pytest.approx(draw.noise_variance, rel=0.2)
    homes = draw.shape.paths()[np.repeat(draw.labels, 16), draw.levels]
    busiest = np.bincount(homes).argmax()
    np.testing.assert_allclose(draw.pi[busiest], (draw.codes[homes == busiest] > 0).mean(axis=0), atol=0.2)
    shares = np.array([np.bincount(own, minlength=draw.theta.shape[1]) / 16 for own in draw.levels.reshape(30, 16)])
    assert np.abs(draw.theta - shares).mean() < 0.1 and (draw.theta.sum(axis=1) < 1 + 1e-9).all()
    assert tree.vocabulary_ == ["kind 0", "kind 1", "kind 2"]
    assert np.mean(draw.psi[draw.labels[:30]].argmax(axis=1) == KINDS[:30]) > 0.9
    for children in filter(None, draw.shape.children()):
        left = 1 - np.cumsum(draw.weights[children]) + draw.weights[children]
        np.testing.assert_allclose(draw.sticks[children] * left, draw.weights[children], atol=1e-9)


def test_chains_open_in_arviz_and_do_not_depend_on_threads():
    tree = fitted()
    traces = tree.traces()
    assert traces.posterior["log_joint"].shape == (2, 6)
    assert np.isfinite(rhat(traces)["log_joint"])
    again = clone(tree).set_params(n_jobs=2).fit(IMAGES[:30], words=WORDS[:30])
    np.testing.assert_array_equal(again.traces().posterior["log_joint"], traces.posterior["log_joint"])
    assert pickle.loads(pickle.dumps(tree)).score(IMAGES[30:]) == tree.score(IMAGES[30:])


def test_co_clustering_finds_the_kinds():
    tree, same = fitted(), KINDS[:30, None] == KINDS[:30]
    together = tree.co_clustering(depth=1)[:30, :30]
    assert together[same].mean() > 0.9 and together[~same].mean() < 0.1
    assert (tree.co_clustering() <= tree.co_clustering(depth=1)).all()


def test_new_images_are_scored_tagged_and_coded():
    tree, new = fitted(), IMAGES[30:]
    assert tree.word_proba(new).argmax(axis=1).tolist() == KINDS[30:].tolist()
    wrong = [[f"kind {(kind + 1) % 3}"] for kind in KINDS[30:]]
    assert (tree.score_samples(new, words=WORDS[30:]) > tree.score_samples(new, words=wrong) + 1).all()
    mixed = np.concatenate([IMAGES[30 + row][:8] for row in np.unique(KINDS[30:], return_index=True)[1][:2]])
    assert tree.score([mixed]) < tree.score(new)
    assert np.var(np.array(tree.inverse_transform(tree.transform(new))) - new) < 0.1 * np.var(new)


def test_cross_validation_prefers_enough_atoms():
    few, enough = (cross_val_score(model(n_components=count, n_sweeps=2), IMAGES, cv=2).mean() for count in (3, 16))
    assert enough > few + 50


def test_the_bound_on_a_patch_is_just_below_its_density():
    atoms, usage, row = np.array([[1.0, 0.2], [-0.3, 0.9]]), np.array([0.3, 0.6]), np.array([0.5, 0.7])
    grid = np.linspace(0, 6, 601)
    density = 0.0
    for on in itertools.product([False, True], repeat=2):
        first, second = np.meshgrid(grid * on[0], grid * on[1], indexing="ij")
        values = stats.norm.pdf(row, np.stack([first, second], axis=2) @ atoms, 0.3).prod(axis=2)
        for _ in on:
            values = integrate.simpson(values * stats.halfnorm.pdf(grid, scale=0.8), x=grid)
        density += values * np.where(on, usage, 1 - usage).prod()
    bound = FittedDictionary(atoms, usage, 0.09, 0.64).log_density(row[None], np.zeros((1, 2), bool))[0]
    assert np.log(density) - 0.1 < bound < np.log(density)


def test_samples_from_the_prior_have_its_levels_and_its_tree():
    prior = model(alpha=0.7, gamma=1.5, max_depth=2)
    drawn = prior.sample_prior(2000, 2, 1, n_features=3, vocabulary=["a", "b"], random_state=0)
    exact = {
        pair: log_sticks({level: pair.count(level) for level in range(max(pair) + 1)}, 0.7, cap=2)
        for pair in itertools.product(range(3), repeat=2)
    }
    assert frequency_gap([tuple(own.tolist()) for own in drawn.levels], exact).sigmas < AGREES
    assert np.var(np.array(drawn.patches) - [own @ drawn.components for own in drawn.codes]) == pytest.approx(0.01, 0.1)
    pairs = [prior.set_params(alpha=1e6).sample_prior(2, 1, n_features=1, random_state=seed) for seed in range(400)]
    assert np.mean([one[0] == other[0] for one, other in (pair.paths for pair in pairs)]) == pytest.approx(0.4, abs=0.1)


def test_samples_from_a_fit_are_like_its_images():
    tree = model(burn_in=11).fit(IMAGES, words=WORDS)
    ((draw,),), drawn = tree.draws_, tree.sample(200, 16, 1, random_state=0)
    assert np.var(drawn.patches) == pytest.approx(np.var(IMAGES), rel=0.4)
    tags = np.array(tree.vocabulary_)[tree.word_proba(drawn.patches).argmax(axis=1)]
    is_known = np.isin([(0, *path)[-1] for path in drawn.paths], draw.labels)  # elsewhere, words come from the prior
    assert np.mean((tags == np.ravel(drawn.words))[is_known]) > 0.75


def test_a_warm_start_goes_on_with_the_chain_or_from_the_tree():
    options = {"burn_in": 0, "alpha": 0.5}
    halves = model(n_sweeps=3, warm_start=True, **options).fit(IMAGES[:24]).fit(IMAGES[:24])
    np.testing.assert_array_equal(
        halves.trace_["log_joint"], model(n_sweeps=6, **options).fit(IMAGES[:24]).trace_["log_joint"][3:]
    )
    assert set(halves.trace_["alpha"]) == {0.5}
    atoms = halves.components_[halves.usage_.max(axis=0) > 0.2]
    assert len(halves.fit(IMAGES).paths_) == len(IMAGES)
    assert np.median(cosine_similarity(atoms, halves.components_).max(axis=1)) > 0.9
