"""A labelled set with its features, for the benchmarks of the tree."""

import statistics
from pathlib import Path

import numpy as np

from benchmarks.common import read_rows, scorer
from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._features.extract import extract
from pictree._features.projection import learn_projection, projected
from pictree._io.pictures.discover import discover
from pictree._records.features import FeatureSettings
from pictree._records.tree import Tree

SEEDS = (0, 1, 2)


class Labelled:
    def __init__(self, data: Path, pictures: Path, truth: Path) -> None:
        extracted, self.score = extract(discover(pictures), FeatureSettings(), Run()), scorer(data)
        with projected(extracted.patches, learn_projection(extracted, FeatureSettings(), Run()), Run()) as patches:
            self.patches = ArrayPatches(patches.read(0, len(extracted.found)), patches.offsets)
        self.descriptors = extracted.descriptors
        label_of = {row["file"]: row["label"] for row in read_rows(truth)}
        self.labels = [label_of[found.file] for found in extracted.found]
        self.files = [found.path for found in extracted.found]

    @classmethod
    def named(cls, data: Path, name: str) -> "Labelled":
        return cls(data, data / name / "images", data / name / "labels.csv")

    def fit(self, seed: int, **options: object) -> Tree:
        return fit_tree(self.patches, self.descriptors, None, TreeSettings.of(**options), seed, Run())

    def scores(self, tree: Tree) -> dict[str, float]:
        """Those of `score.py tree`, and those of `score.py subjects` with `subject_ami` for its AMI."""
        placed, subjects = tree.pictures, tree.subjects()[tree.pictures.node]
        rows = [
            {"file": row, "subject": str(subject), "subject_probability": chance, "label": label}
            for row, (subject, chance, label) in enumerate(
                zip(subjects, placed.subject_probability, self.labels, strict=True)
            )
        ]
        of_subjects, paths = self.score.subjects(rows, rows), [tree.path(node) or (0,) for node in placed.node]
        labels = np.unique(self.labels, return_inverse=True)[1]
        commonest = sum(np.bincount(labels[subjects == subject]).max() for subject in np.unique(subjects))
        return {
            **of_subjects,
            "subject_ami": of_subjects["ami"],
            "probability": float(placed.subject_probability.mean()),
            "right": commonest / len(labels),
            **self.score.tree_scores(paths, self.labels),
        }


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}
