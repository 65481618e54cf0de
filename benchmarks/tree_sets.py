"""Labelled sets with their features, for the benchmarks of the tree."""

import statistics
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import scores
from benchmarks.common import read_rows
from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._features.extract import extract
from pictree._features.projection import learn_projection, projected
from pictree._io.pictures.discover import discover
from pictree._records.features import FeatureSettings
from pictree._records.tree import Tree

SEEDS = (0, 1, 2)
# Each part is a set, how many of its classes are taken, the largest first, and the most pictures of each.
MIXTURES = {
    "2 + 5 large, 40 faces": [("things", 2, 250), ("aerial", 5, 100), ("faces", 40, 10)],
    "5 large, 21 aerial": [("things", 5, 250), ("aerial", 21, 20)],
    "7 large, 40 objects": [("aerial", 7, 100), ("objects", 40, 20)],
    "3 in four styles, 21 aerial": [("styles", 3, 280), ("aerial", 21, 25)],
    "50 things, 40 faces": [("things", 50, 250), ("faces", 40, 10)],
}


class Labelled:
    def __init__(self, patches: ArrayPatches, descriptors: np.ndarray, labels: list[str]) -> None:
        self.patches, self.descriptors, self.labels = patches, descriptors, labels

    @classmethod
    def named(cls, data: Path, name: str, kind: str = "dinov2") -> "Labelled":
        settings = FeatureSettings(kind=kind)
        extracted = extract(discover(data / name / "images"), settings, Run())
        with projected(extracted.patches, learn_projection(extracted, settings, Run()), Run()) as projection:
            patches = ArrayPatches(projection.read(0, len(extracted.found)), projection.offsets)
        label_of = {row["file"]: row["label"] for row in read_rows(data / name / "labels.csv")}
        return cls(patches, extracted.descriptors, [label_of[found.file] for found in extracted.found])

    @classmethod
    def of_rows(cls, rows: np.ndarray, labels: list[str]) -> "Labelled":
        """Vectors without patches, as `--embeddings` gives them."""
        return cls(ArrayPatches.of(list(rows[:, None])), rows.astype(np.float32), labels)

    @classmethod
    def mixed(cls, sets: dict[str, "Labelled"], parts: list[tuple[str, int, int]]) -> "Labelled":
        rows, labels = [], []
        for name, classes, most in parts:
            for label, _ in Counter(sets[name].labels).most_common(classes):
                rows.append(sets[name].descriptors[np.array(sets[name].labels) == label][:most])
                labels += [f"{name}/{label}"] * len(rows[-1])
        order = np.random.default_rng(0).permutation(len(labels))
        return cls.of_rows(np.concatenate(rows)[order], [labels[row] for row in order])

    def fit(self, seed: int, **options: object) -> Tree:
        return fit_tree(self.patches, self.descriptors, None, TreeSettings.of(**options), seed, Run())

    def scores(self, tree: Tree) -> dict[str, float]:
        """Those of the tree, and those of its subjects with `subject_ami` for their AMI."""
        placed, subjects = tree.pictures, tree.subjects()[tree.pictures.node]
        export = [
            {"file": str(row), "subject": str(subject), "subject_probability": chance}
            for row, (subject, chance) in enumerate(zip(subjects, placed.subject_probability, strict=True))
        ]
        truth = [{"file": str(row), "label": label} for row, label in enumerate(self.labels)]
        of_subjects, paths = scores.subjects(export, truth), [tree.path(node) or (0,) for node in placed.node]
        return {**of_subjects, "subject_ami": of_subjects["ami"], **scores.tree_scores(paths, self.labels)}


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}
