"""The published tree with the printed moves and with ours: recovery, mixing, and what the posterior prefers."""

import statistics
import time
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path

import numpy as np
from arviz_stats import ess, rhat
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import pictree
from benchmarks.common import print_table, scorer
from benchmarks.tree_sets import Labelled
from examples.digits import patches_of
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._core.space import Space
from pictree._records.shape import Shape
from pictree._samplers.nested.fit import Problem, fit_published
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.nested.start import nested_k_means, usual_depth
from pictree._samplers.streams import generator
from pictree._subjects.settings import TreeSettings
from tests.subjects.planted import planted_patches

MOVES = ("printed", "mixing")
TRACED = ["log_joint", "log_likelihood", "nodes"]
CHAINS = (4, None, 600), (4, 1.0, 600), (256, None, 120)
MIXING = ["Atoms", "alpha", "Sweeps", "Moves", "CPU s", "Log joint"]
MIXING += [f"{what}, {name.replace('_', ' ')}" for name in TRACED for what in ("R-hat", "Effective draws/s")]
MIXING += ["ARI of two chains' groups"]
REAL = ["Set", "Sampler", "AMI", "Purity", "Nodes", "Log joint", "Mean probability", "CPU s"]


def published(moves: str, seed: int = 0, **options) -> pictree.NestedDictionaryLearning:
    return pictree.NestedDictionaryLearning("published", moves=moves, random_state=seed, n_jobs=1, **options)


def recovery(moves: str) -> list:
    scores = []
    for seed in range(3):
        images, truth = planted_patches([[20] * 3] * 6, seed)
        paths = published(moves, seed).fit(images).paths_
        levels = [([str(path[:depth]) for path in own] for own in (truth, paths)) for depth in (1, 2, None)]
        scores.append([adjusted_rand_score(*level) for level in levels])
    return [moves, *map(statistics.median, zip(*scores, strict=True))]


def mixing(images: list[np.ndarray], atoms: int, alpha: float | None, sweeps: int, moves: str, seed: int) -> list:
    """Four chains on one core. The seconds include burn-in."""
    started = time.process_time()
    tree = published(moves, seed, n_components=atoms, alpha=alpha, n_sweeps=sweeps, n_chains=4).fit(images)
    seconds, traces = time.process_time() - started, tree.traces()
    hats, draws = rhat(traces, var_names=TRACED), ess(traces, var_names=TRACED)
    groups = [shape.leaf for _, draw, shape in tree._tree.sampling.draws.shapes() if draw == len(tree.draws_[0]) - 1]
    agreement = statistics.mean(adjusted_rand_score(*pair) for pair in combinations(groups, 2))
    columns = [cell for name in TRACED for cell in (float(hats[name]), float(draws[name]) / seconds)]
    return [seconds, float(traces.posterior["log_joint"].mean()), *columns, agreement]


def mixing_rows(images: list[np.ndarray]) -> Iterator[list]:
    for (atoms, alpha, sweeps), moves in product(CHAINS, MOVES):
        runs = [mixing(images, atoms, alpha, sweeps, moves, seed) for seed in range(3)]
        yield [atoms, alpha or "drawn", sweeps, moves, *map(statistics.median, zip(*runs, strict=True))]


def real(name: str, patches: ArrayPatches, descriptors: np.ndarray, labels: list, data: Path) -> Iterator[list]:
    def scores(shape: Shape) -> list[float]:
        found = scorer(data).tree_scores([shape.path(node) for node in shape.leaf], labels)
        return [found["ami"], found["purity"]]

    embedded, classes = Space.learn(descriptors).embed(descriptors), np.unique(labels, return_inverse=True)[1]
    start = nested_k_means(embedded, usual_depth(len(labels)), generator(0, "published start"))
    yield [name, "the start", *scores(start), len(start.parent), "", "", ""]
    truth = Shape(np.append(-1, np.zeros(classes.max() + 1, int)), classes + 1)
    runs = [(moves, moves, None) for moves in MOVES] + [("mixing, from the true classes", "mixing", truth)]
    for title, moves, first in runs:
        problem = Problem(patches, descriptors, np.zeros((len(labels), 0), int), None, first)
        settings, started = TreeSettings.of("published", published=PublishedSettings(moves=moves)), time.process_time()
        fit = fit_published(problem, settings, 0, Run())
        summary = int(fit.trace["nodes"][-1]), fit.trace["log_joint"][-5:].mean(), float(fit.probability.mean())
        yield [name, title, *scores(fit.shape), *summary, time.process_time() - started]


def main(data: Path) -> None:
    digits, aerial = load_digits(), Labelled.named(data, "aerial")
    images = [own.astype(np.float32) for own in patches_of(digits.images, side=4, step=2)]
    print_table(["Planted tree, ARI", "Branches", "Second level", "Whole paths"], map(recovery, MOVES))  # compiles all
    print("Four chains on 100 digits, the median of three seeds:")
    print_table(MIXING, mixing_rows(images[:100]))
    sets = {
        "digits": (ArrayPatches.of(images), np.mean(images, axis=1), list(digits.target)),
        "aerial": (aerial.patches, aerial.descriptors, aerial.labels),
    }
    print_table(REAL, (row for name, own in sets.items() for row in real(name, *own, data)))
