"""Labelling from two labels a class, beside random and k-means choices; and from the classes' names alone."""

from copy import copy
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin

import pictree
from benchmarks import scores
from benchmarks.common import print_table, read_rows
from pictree._core.space import Space

SETS = ("aerial", "objects", "things")
_RUN_TOGETHER = (
    "baseball diamond,dense residential,golf course,medium residential,mobile home park,parking lot,"
    "sparse residential,storage tanks,tennis court"
)
SPACED = {name.replace(" ", ""): name for name in _RUN_TOGETHER.split(",")}
SEEDS = range(3)  # of the peers; pictree's choice has none


def ours(model, label_of, counts):
    for count in counts:
        model.label({file: label_of[file] for file in model.select(count)["file"]})
    return model.export().to_dict("records")


def at_random(vectors, count, seed):
    return np.random.default_rng(seed).permutation(len(vectors))[:count]


def by_k_means(vectors, count, seed):
    return pairwise_distances_argmin(KMeans(count, random_state=seed).fit(vectors).cluster_centers_, vectors)


def logistic(files, vectors, labels, chosen):
    fitted = LogisticRegression(C=100, max_iter=500).fit(vectors[chosen], labels[chosen])
    guesses, chances = fitted.predict(vectors), fitted.predict_proba(vectors).max(axis=1)
    guesses[chosen], chances[chosen] = labels[chosen], 1
    return [dict(file=f, label=g, label_probability=p) for f, g, p in zip(files, guesses, chances, strict=True)]


def compare(data, name, model):
    truth, score = read_rows(data / name / "labels.csv"), scores.labelling
    label_of, contents = {row["file"]: row["label"] for row in truth}, model._contents
    classes, files = len(set(label_of.values())), contents.pictures.files
    for method, counts in (("pictree", [2 * classes]), ("pictree, in two rounds", [classes, classes])):
        yield name, method, *score(ours(model._become(contents), label_of, counts), truth).values()
    descriptors, labels = contents.view.descriptors, np.array([label_of[file] for file in files])
    vectors = Space.learn(descriptors).embed(descriptors)  # half whitened, which serves the peers better than raw
    for method, choose in (("random", at_random), ("k-means", by_k_means)):
        tables = [logistic(files, vectors, labels, choose(vectors, 2 * classes, seed)) for seed in SEEDS]
        medians = np.median([list(score(table, truth).values()) for table in tables], axis=0)
        yield name, f"{method}, logistic regression", *medians.tolist()


def from_names(data, name, model):
    """The peer is each picture's nearest name, by the same network."""
    truth, contents = read_rows(data / name / "labels.csv"), model._contents
    truth = [row | {"label": SPACED.get(row["label"], row["label"]).replace("_", " ")} for row in truth]
    names, label_of = sorted({row["label"] for row in truth}), {row["file"]: row["label"] for row in truth}
    sorted_by_names = scores.labelling(model.label(names=names).export(), truth)
    cosines = contents.semantics.vectors @ np.array([model._contents.class_vectors[text] for text in names]).T
    nearest = np.mean(np.array(names)[cosines.argmax(axis=1)] == [label_of[file] for file in contents.pictures.files])
    improved = scores.labelling(ours(model, label_of, [len(names) // 2]), truth)
    return name, nearest, *sorted_by_names.values(), *improved.values()


def main(data: Path) -> None:
    models = {name: pictree.fit(data / name / "images", attributes=False, progress=False) for name in SETS}
    columns = (
        "Set",
        "Nearest name",
        "From names",
        "Calibration error",
        "With half a label a class",
        "Its error",
    )
    print_table(columns, (from_names(data, name, copy(models[name])) for name in SETS))
    rows = (row for name in SETS for row in compare(data, name, models[name]))
    print_table(["Set", "Choice and spreading", "Accuracy", "Calibration error"], rows)
