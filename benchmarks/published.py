"""The paper's tree with the printed moves and with ours: recovery, real patches, and how well chains agree."""

import statistics
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from arviz_stats import rhat
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import pictree
from benchmarks import scores
from benchmarks.common import print_table
from benchmarks.tree_sets import Labelled
from examples.digits import patches_of
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._records.shape import Shape
from pictree._samplers.nested.chain import Problem
from pictree._samplers.nested.fit import fit_nested
from pictree._samplers.nested.settings import PublishedSettings
from pictree._samplers.settings import MOVES
from tests.subjects.planted import planted_patches

SEEDS = range(3)
TRACED = ["log_joint", "log_likelihood", "nodes"]


def medians(runs: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def recovery(moves: str, seed: int) -> list[float]:
    """Six branches of three leaves, with 20 pictures a leaf."""
    images, truth = planted_patches([[20] * 3] * 6, seed)
    paths = pictree.NestedDictionaryLearning(moves=moves, random_state=seed).fit(images).paths_
    levels = [([str(path[:depth]) for path in own] for own in (truth, paths)) for depth in (1, 2, None)]
    return [adjusted_rand_score(*level) for level in levels]


def on_digits(images: list[np.ndarray], labels: np.ndarray, moves: str, first: Shape | None, seed: int) -> list[float]:
    started = time.process_time()
    patches = ArrayPatches.of(images)
    settings = PublishedSettings(moves=moves).with_sweeps(None, len(patches.values))
    fit = fit_nested(Problem(patches, first_tree=first), settings, seed, Run(1))
    seconds = time.process_time() - started
    found = scores.tree_scores([fit.shape.path(node) for node in fit.shape.leaf], list(labels))
    return [found["ami"], found["purity"], fit.trace["log_joint"][-5:].mean(), seconds]


def digit_rows(images: list[np.ndarray], labels: np.ndarray) -> Iterator[list]:
    truth = Shape(np.append(-1, np.zeros(10, int)), labels + 1)
    for moves, start, first in ("printed", "its own", None), ("mixing", "its own", None), ("mixing", "true", truth):
        yield [moves, start, *medians([on_digits(images, labels, moves, first, seed) for seed in SEEDS])]


def on_photographs(pictures: Labelled) -> list:
    """The whole tree of `--preset published`: the sampler, its subjects and its regions."""
    started = time.process_time()
    tree = pictures.fit(0, preset="published")
    seconds, subjects = time.process_time() - started, tree.subjects()[tree.pictures.node]
    ami = adjusted_mutual_info_score(pictures.labels, subjects)
    return [ami, len(set(subjects)), len(tree.parent), tree.sampling.settings["n_sweeps"], seconds]


def agreement(images: list[np.ndarray], atoms: int, alpha: float | None, sweeps: int, moves: str) -> list:
    options = {"alpha": alpha, "n_sweeps": sweeps, "moves": moves, "n_chains": 4, "random_state": 0}
    hats = rhat(pictree.NestedDictionaryLearning(atoms, **options).fit(images).traces(), var_names=TRACED)
    return [atoms, alpha or "drawn", sweeps, moves, *(float(hats[name]) for name in TRACED)]


def main(data: Path) -> None:
    digits = load_digits()
    images = [own.astype(np.float32) for own in patches_of(digits.images, side=4, step=2)]
    planted = ([moves, *medians([recovery(moves, seed) for seed in SEEDS])] for moves in MOVES)  # which compiles all
    print_table(["Planted tree, ARI", "Branches", "Second level", "Whole paths"], planted)
    print_table(["Digits: moves", "Start", "AMI", "Purity", "Log joint", "CPU s"], digit_rows(images, digits.target))
    columns = ["aerial: subjects' AMI", "Subjects", "Nodes", "Sweeps", "CPU s"]
    print_table(columns, [on_photographs(Labelled.named(data, "aerial"))])
    columns = ["Four chains on 100 digits: atoms", "alpha", "Sweeps", "Moves", *(f"R-hat, {name}" for name in TRACED)]
    chains = product([(4, 1.0, 600), (256, None, 120)], MOVES)
    print_table(columns, (agreement(images[:100], *chain, moves) for chain, moves in chains))
