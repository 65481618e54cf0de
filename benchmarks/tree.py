"""What each part of the tree's model adds, and planted trees."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import pictree
from benchmarks.common import print_table
from benchmarks.tree_sets import SEEDS, Labelled
from tests.subjects.planted import UNEVEN, planted_patches, planted_vectors

SETS = ("aerial", "objects", "faces")
VARIANTS = {
    "**pictree**": {},
    "start only": {"n_sweeps": 0},
    "without moves on nodes": {"node_moves": False},
    "without the split test": {"split_test": False},
    "without patches": {"patch_count": 0},
    "without neighbours": {"n_neighbours": 0},
    "without descriptors, but with their neighbours": {"descriptor_weight": 0},
    "without tempering": {"patch_count": 10**6},
    "without the graph start: nested k-means": {"start": "kmeans"},
    "published preset": {"preset": "published"},
}


def ablation(sets: list[Labelled]) -> Iterator[list[str]]:
    for name, options in VARIANTS.items():
        scores = [one.scores(one.fit(0, **options)) for one in sets]
        yield [name, *("{subject_ami:.3f} / {ami:.3f} / {purity:.3f}".format(**own) for own in scores)]


def collages(data: Path) -> Labelled:
    """Things pasted on aerial grounds that all classes share."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "collages"
        command = [sys.executable, data.parent / "plant.py", "collages", data / "things", data / "aerial", out]
        subprocess.run(command, check=True)
        return Labelled(data, out / "pictures", out / "truth.csv")


def planted(options: dict) -> list[str]:
    def fit(images: object, seed: int) -> list[tuple[int, ...]]:
        return pictree.NestedDictionaryLearning(random_state=seed, **options).fit(images).paths_

    cells = []
    for plant in (planted_patches, planted_vectors):
        indices = []
        for seed in SEEDS:
            images, truth = plant(UNEVEN, seed, features=64)
            both = truth, fit(images, seed)
            indices.append([adjusted_rand_score(*([str(p[:d]) for p in side] for side in both)) for d in (1, None)])
        cells.append("{:.2f} / {:.2f}".format(*np.min(indices, axis=0)))
    clouds = (np.random.default_rng(seed).normal(size=(600, 1, 64)) / np.sqrt(np.arange(1, 65)) for seed in SEEDS)
    patches = (planted_patches(400, seed)[0] for seed in SEEDS)
    return [*cells, *(str(max(len(set(fit(images, 0))) for images in kind)) for kind in (patches, clouds))]


def main(data: Path) -> None:
    sets = [*(Labelled.named(data, name) for name in SETS), collages(data)]
    print("AMI of the subjects / AMI of the best level / dendrogram purity, with no words and one seed.\n")
    print_table(["Method", *SETS, "collages"], ablation(sets))
    print("Planted trees, the worst of three seeds: adjusted Rand index at the top / at the leaves.\n")
    print_table(
        ["Method", "Patches", "Vectors", "Leaves in one group of patches", "Leaves in one cloud of vectors"],
        ([name, *planted(VARIANTS[name])] for name in list(VARIANTS)[:4]),
    )
