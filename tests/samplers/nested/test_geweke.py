"""The whole sampler: dictionary, words, births, deaths, unbounded depth, alpha and gamma."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from scipy import sparse

from pictree._core.patches import ArrayPatches, offsets_of
from pictree._core.run import Run
from pictree._samplers.dictionary.sampler import PatchSampler
from pictree._samplers.nested import block
from pictree._samplers.nested.chain import Problem, PublishedChain
from pictree._samplers.nested.settings import PublishedSettings
from tests.exactness import AGREES, DIFFERS, moment_gap
from tests.samplers.dictionary.planted import set_variables, variables_of
from tests.samplers.nested.reference import draw_choices, draw_paths, padded, unpadded

SIZES, WORDS_EACH = [2, 1, 3], [2, 0, 2]
OFFSETS = offsets_of(SIZES)
PICTURE = np.repeat(np.arange(len(SIZES)), SIZES)
ATOMS, DIM, VOCABULARY, ETA = 2, 2, 3, 0.4
A0, B0 = 0.6, 0.8
ALPHA, GAMMA, NOISE, WEIGHT = (4.0, 4.0), (3.0, 3.0), (6.0, 3.0), (6.0, 6.0)  # Gamma priors: shape, rate
PRIORS = {"a0": A0, "b0": B0, "alpha_prior": ALPHA, "gamma_prior": GAMMA, "noise_prior": NOISE, "weight_prior": WEIGHT}


@dataclass
class World:
    paths: tuple
    levels: np.ndarray
    alpha: float
    gamma: float
    codes: np.ndarray
    atoms: np.ndarray
    noise_precision: float
    weight_precision: float

    def homes(self):
        return [self.paths[picture][:level] for picture, level in zip(PICTURE, self.levels, strict=True)]

    def draw_data(self, rng):
        self.patches = rng.normal(self.codes @ self.atoms, self.noise_precision**-0.5)
        psi = defaultdict(lambda: rng.dirichlet([ETA] * VOCABULARY))
        self.words = np.array([rng.multinomial(n, psi[path]) for n, path in zip(WORDS_EACH, self.paths, strict=True)])
        return self


def draw_world(rng):
    alpha, gamma, noise, weight = (rng.gamma(shape) / rate for shape, rate in (ALPHA, GAMMA, NOISE, WEIGHT))
    levels = [draw_choices(size, alpha, rng) for size in SIZES]
    paths = draw_paths([own.max() for own in levels], gamma, rng)
    atoms = rng.normal(0, DIM**-0.5, (ATOMS, DIM))
    world = World(paths, np.concatenate(levels), alpha, gamma, None, atoms, noise, weight)
    pi = defaultdict(lambda: rng.beta(A0 / ATOMS, B0 * (ATOMS - 1) / ATOMS, ATOMS))
    on = np.array([rng.random(ATOMS) < pi[home] for home in world.homes()])
    world.codes = on * np.abs(rng.normal(0, weight**-0.5, on.shape))
    return world.draw_data(rng)


def measure(world):
    paths, homes, on = world.paths, world.homes(), world.codes > 0
    pairs = [(i, j) for i in range(len(homes)) for j in range(i) if homes[i] == homes[j]]
    tops = [path[0] for path in paths if path]
    return {
        "log alpha": np.log(world.alpha),
        "log gamma": np.log(world.gamma),
        "log nodes": np.log(len({path[:depth] for path in paths for depth in range(len(path) + 1)})),
        "log depth": np.log1p(max(map(len, paths))),
        "patches at the root": np.mean(world.levels == 0),
        "children of the root": len(set(tops)),
        "pictures that share a child": len(tops) - len(set(tops)),
        "first and last end together": paths[0] == paths[2],
        "depth against alpha": np.log1p(len(paths[2])) * np.log(world.alpha),
        "sharing against gamma": (len(tops) - len(set(tops))) * np.log(world.gamma),
        "atoms on": on.mean(),
        "unlike patches": np.sum(on[:, None] != on),
        "disagreements within nodes": sum(np.sum(on[i] != on[j]) for i, j in pairs),
        "log noise precision": np.log(world.noise_precision),
        "log weight precision": np.log(world.weight_precision),
        "atoms' length": np.linalg.norm(world.atoms),
        "codes' length": np.linalg.norm(world.codes),
        "patches' length": np.linalg.norm(world.patches),
        "shared words": world.words[0] @ world.words[2],
        "highest place": min(max(tops, default=0), 4),
    }


@cache
def independent():
    rng = np.random.default_rng(1)
    return [measure(draw_world(rng)) for _ in range(5000)]


def geweke_gap(moves, sweeps, burn_in=0, counted=0):
    rng = np.random.default_rng(0)
    world, rows = draw_world(rng), []
    patches = ArrayPatches(np.ones(world.patches.shape, np.float32), OFFSETS)  # whose mean square is the priors' unit
    lengths = {"n_sweeps": sweeps, "burn_in": burn_in, "thin": sweeps}
    settings = PublishedSettings(n_components=ATOMS, noise_floor=0.0, moves=moves, **lengths, **PRIORS)
    chain = PublishedChain(Problem(patches), settings, 0, Run(jobs=1))
    sampler, tree = chain.sampler, chain.tree
    set_variables(sampler, world.codes, world.atoms, world.noise_precision, world.weight_precision)
    tree.places, tree.levels = padded(world.paths), world.levels.astype(np.uint8)
    tree.alpha, tree.gamma = world.alpha, world.gamma
    for sweep in range(sweeps):
        patches.values[:] = world.patches
        tree.observe_words([(sparse.csr_array(world.words), ETA)])
        chain.step(sweep)
        world = World(unpadded(tree.places), tree.levels.copy(), tree.alpha, tree.gamma, *variables_of(sampler))
        rows.append(measure(world.draw_data(rng)))
    expected = independent()
    if moves == "mixing":  # its children have no order
        expected = [{name: value for name, value in row.items() if name != "highest place"} for row in expected]
    return moment_gap(rows[counted:], expected)


@pytest.mark.parametrize("moves", ["printed", "mixing"])
def test_whole_sampler(moves):
    gap = geweke_gap(moves, 1600, burn_in=100, counted=100)
    assert gap.sigmas < AGREES, gap


def test_control_draws_taken_during_the_annealing():
    assert geweke_gap("mixing", 600, burn_in=599).sigmas > DIFFERS


def test_control_concentration_that_counts_two_sticks_too_many(monkeypatch):
    right = block.draw_concentration
    monkeypatch.setattr(block, "draw_concentration", lambda prior, sticks, *rest: right(prior, sticks + 2, *rest))
    assert geweke_gap("printed", 400).sigmas > DIFFERS


def test_control_codes_that_all_take_the_roots_prior(monkeypatch):
    right = PatchSampler.sweep
    monkeypatch.setattr(PatchSampler, "sweep", lambda self, odds, nodes: right(self, odds, 0 * nodes))
    assert geweke_gap("printed", 800).sigmas > DIFFERS
