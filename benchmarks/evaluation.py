"""`place`, `compare` and `evaluate` on a model of two thirds of a set, less three classes that it never sees."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

import pictree
from benchmarks.common import print_table
from pictree._analysis.slices.failures import Evaluation
from pictree._analysis.slices.search import unusual_slices
from pictree._core.space import Space

SETS = ("aerial", "objects", "things")
TRIALS = 10
FAILING, USUAL = 0.41, 0.06  # shares of errors


class Trial:
    def __init__(self, folder, held_out=3, seed=0):
        self.name, self.images, self.rng = folder.name, folder / "images", np.random.default_rng(seed)
        table = pd.read_csv(folder / "labels.csv")
        if (folder / "tags.csv").exists():
            table = table.merge(pd.read_csv(folder / "tags.csv"))
        self.unseen = self.rng.choice(table.label.unique(), held_out, replace=False)
        is_unseen, is_own = table.label.isin(self.unseen), self.rng.random(len(table)) < 2 / 3
        self.own, self.later, self.strangers = table[is_own & ~is_unseen], table[~is_own & ~is_unseen], table[is_unseen]
        self.model = pictree.fit(self.paths(self.own), name=False, progress=False)
        self.label_of = table.set_index("file").label

    def paths(self, *tables):
        return [self.images / file for table in tables for file in table.file]

    def is_right(self, table):
        return table.label.to_numpy() == self.label_of[table.file].to_numpy()


def new_labels(trial):
    """With every picture labelled, accuracy on the model's own is that of a fifth whose labels are held back."""
    model, unlabelled = trial.model, trial.model._contents
    few = model.select(2 * trial.own.label.nunique()).file
    for given, files in (
        ("two a class", few),
        ("four in five", trial.own.file[trial.rng.random(len(trial.own)) < 0.8]),
    ):
        own = model.label(dict(trial.label_of[files])).export()
        known, strangers = (model.place(trial.paths(table)) for table in (trial.later, trial.strangers))
        added = model.add(trial.paths(trial.strangers)).export()[len(own) :]
        accuracy = trial.is_right(own[own.label_probability < 1]).mean(), trial.is_right(known).mean()
        yield (
            trial.name,
            given,
            *accuracy,
            *((one.label_probability >= 0.8).mean() for one in (known, strangers, added)),
        )
        model._become(unlabelled)


def batches(trial):
    def classes(changes, change):
        examples = changes.examples[changes.change == change]
        return {trial.label_of[files].mode()[0] for files in examples}

    model, later = trial.model, trial.later
    alike = [later, *(later.sample(frac=0.3, random_state=seed) for seed in range(3))]
    false = sum(len(model.compare(trial.paths(batch))) for batch in alike)
    mixed = model.compare(trial.paths(alike[1], trial.strangers[trial.strangers.label != trial.unseen[0]]))
    grown, shrunk = later.label.value_counts().index[[1, 0]]
    others = later[~later.label.isin([grown, shrunk])]
    shifted = model.compare(trial.paths(later[later.label == grown], others.sample(frac=0.2, random_state=0)))
    thinned = model.compare(trial.paths(later[later.label != shrunk]))
    found = grown in classes(shifted, "grown"), shrunk in classes(thinned, "shrunk")
    return (
        trial.name,
        false,
        len(classes(mixed, "new") & set(trial.unseen)),
        len(mixed),
        *found,
        len(shifted) + len(thinned),
    )


def failures(trial, what, groups):
    """The mean F1 between a planted group and the first finding, and the mean number of findings."""
    model, contents = trial.model, trial.model._contents
    table = trial.own.set_index("file").loc[contents.pictures.files].reset_index()
    vectors = Space.learn(contents.view.descriptors).embed(contents.view.descriptors)
    clusters = KMeans(contents.tree.is_subject.sum(), random_state=0).fit_predict(vectors)
    k_means, results = np.eye(clusters.max() + 1)[clusters], []
    for planted in groups(table):
        wrong = trial.rng.random(len(table)) < np.where(planted, FAILING, USUAL)
        model.evaluate(table.assign(prediction=table.label.mask(wrong, "another"))[["file", "label", "prediction"]])
        ours = [one.where for one in Evaluation.of(model._contents).failures(model._contents)]
        for found in (ours, unusual_slices(None, k_means, wrong, 2.5)):
            first = found[0].members if found else []
            results += [2 * planted[first].sum() / max(planted.sum() + len(first), 1), len(found)]
    return trial.name, what, *np.reshape(results, (-1, 4)).mean(axis=0).tolist()


def by_class(table):
    return [(table.label == label).to_numpy() for label in table.label.value_counts().index[:TRIALS]]


def by_tag(*tags):
    return lambda table: [table.tags.fillna("").str.contains(tag).to_numpy() for tag in tags for _ in range(3)]


def nowhere(table):
    return np.zeros((5 * TRIALS, len(table)), bool)


def main(data: Path) -> None:
    trials = {name: Trial(data / name) for name in SETS}
    sure = "0.8 or more: known", "unseen, placed", "unseen, added"
    columns = "Set", "Labels", "Accuracy on its own", "On new pictures", *sure
    print_table(columns, (row for trial in trials.values() for row in new_labels(trial)))
    columns = (
        "Set",
        "Rows for 4 like batches",
        "Of 2 unseen classes, new",
        "Rows",
        "Grown found",
        "Shrunk found",
        "Rows",
    )
    print_table(columns, map(batches, trials.values()))
    styles = Trial(data / "styles", held_out=0)
    plans = [
        *((trials[name], "a class", by_class) for name in ("aerial", "things")),
        (styles, "a style", by_tag("sketch", "cartoon", "painting")),
        (trials["aerial"], "a thing in view", by_tag("water", "cars", "sand")),
        *((trial, "none", nowhere) for trial in (trials["things"], styles)),
    ]
    print_table(("Set", "Planted failure", "F1", "Rows", "k-means: F1", "Rows"), (failures(*plan) for plan in plans))
