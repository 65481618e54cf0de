"""The subjects beside UMAP + HDBSCAN and EVoC; what probability and stability are worth; rare groups and wild rows."""

import warnings
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.common import print_table
from benchmarks.peers import evoc, hdbscan
from benchmarks.tree_sets import SEEDS, Labelled, medians
from pictree._analysis.editing.keeping import overlaps
from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run

SETS = ("aerial", "objects", "faces", "things", "styles")
ROWS = {
    "**pictree's subjects**: AMI": "{subject_ami:.3f}",
    "UMAP + HDBSCAN: AMI": "{hdbscan:.3f}",
    "EVoC: AMI": "{evoc:.3f}",
    "Subjects / classes": "{subjects:g} / {classes:g}",
    "AUC of `subject_probability`": "{probability_auc:.2f}",
    "Its mean / the share in their subject's commonest class": "{probability:.2f} / {right:.2f}",
    "AMI of the best level / dendrogram purity": "{ami:.3f} / {purity:.3f}",
    "Levels / most children / leaves / median leaf": "{depth:g} / {most_children:g} / {leaves:g} / {median_leaf:g}",
}
BANDS = (0.0, 0.6, 0.75, 0.9, 1.01)


def peers(one: Labelled) -> dict[str, float]:
    """What either leaves as noise counts as one more group."""
    with warnings.catch_warnings(action="ignore"):
        found = {method.__name__: method(one.descriptors.astype(np.float32), 0) for method in (hdbscan, evoc)}
    return {name: adjusted_mutual_info_score(one.labels, groups) for name, groups in found.items()}


def rows_of_vectors() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    rare, six, fifty = np.repeat([0, 1, 2], [3000, 50, 30]), np.arange(1200) % 6, np.arange(50_000) % 50
    inputs = {
        "3,000, 50 and 30 rows, 16 standard deviations apart": (rare, 16 * np.eye(3, 64, -1)),
        "Six groups, and one value of 1e6": (six, 3 * rng.normal(size=(6, 64))),
        "50,000 rows in 50 groups": (fifty, 3 * rng.normal(size=(50, 64))),
        "One cloud in 8 dimensions": (np.zeros(2000, int), np.zeros((1, 8))),
    }
    for name, (groups, centres) in inputs.items():
        rows = (centres[groups] + rng.normal(size=(len(groups), centres.shape[1]))).astype(np.float32)
        if groups is six:
            rows[0, 0] = 1e6
        tree = fit_tree(ArrayPatches(rows, np.arange(len(rows) + 1)), rows, None, TreeSettings.of(), 0, Run())
        leaves, outliers = tree.pictures.node, tree.pictures.outlier.mean()
        yield [
            name,
            adjusted_mutual_info_score(groups, leaves),
            len(set(leaves)),
            tree.is_subject.sum(),
            f"{outliers:.2%}",
        ]


def main(data: Path) -> None:
    figures, stability, recurs = [], [], []
    for name in SETS:
        one = Labelled.named(data, name)
        trees = [one.fit(seed) for seed in SEEDS]
        figures.append({**medians([one.scores(tree) for tree in trees]), **peers(one), "classes": len(set(one.labels))})
        for tree, other in permutations(trees, 2):
            stability += tree.stability[1:].tolist()
            recurs += overlaps(tree.shape, other.shape).toarray().max(axis=1)[1:].tolist()
    print("With no words. pictree's figures are the median of three seeds.\n")
    print_table(["", *SETS], ([title, *(form.format(**own) for own in figures)] for title, form in ROWS.items()))
    print("A node's stability, and the Jaccard index of its best match in a fit with another seed.\n")
    bands, recurs = np.digitize(stability, BANDS) - 1, np.array(recurs)
    print_table(
        ["Stability from", "Share of nodes", "Mean match", "Match of 0.75 or more"],
        (
            [f"{low:g}", f"{own.mean():.0%}", f"{recurs[own].mean():.2f}", f"{(recurs[own] >= 0.75).mean():.0%}"]
            for low, own in ((low, bands == band) for band, low in enumerate(BANDS[:-1]))
        ),
    )
    print_table(["Rows of embeddings", "AMI of the leaves", "Leaves", "Subjects", "Outliers"], rows_of_vectors())
