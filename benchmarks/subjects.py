"""The subjects beside UMAP + HDBSCAN and EVoC, what probability and stability are worth, and 100,000 vectors."""

import warnings
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.common import print_table, timed
from benchmarks.peers import evoc, hdbscan
from benchmarks.scores import calibration_error
from benchmarks.tree_sets import MIXTURES, SEEDS, Labelled, medians
from pictree import SubjectTree
from pictree._analysis.editing.keeping import overlaps
from pictree._records.shape import Shape
from pictree._records.tree import STABLE, Tree
from pictree._subjects.probability import WEIGHTS, clues

SETS = ("aerial", "objects", "faces", "things", "styles")
ROWS = {
    "**pictree's subjects**: AMI": "{subject_ami:.3f}",
    "UMAP + HDBSCAN: AMI": "{hdbscan:.3f}",
    "EVoC: AMI": "{evoc:.3f}",
    "Subjects / classes": "{subjects:g} / {classes:g}",
    "`subject_probability`: AUC / calibration error": "{probability_auc:.2f} / {calibration_error:.3f}",
    "AMI of the best level / dendrogram purity": "{ami:.3f} / {purity:.3f}",
    "Levels / most children / leaves / median leaf": "{depth:g} / {most_children:g} / {leaves:g} / {median_leaf:g}",
}
BANDS = (0.0, STABLE, 0.75, 0.9, 1.01)


def beside_peers(sets: dict[str, Labelled], trees: dict[str, list[Tree]]) -> None:
    """What a peer leaves as noise counts as one more group."""
    figures = []
    for name, one in sets.items():
        figures.append({**medians([one.scores(tree) for tree in trees[name]]), "classes": len(set(one.labels))})
        for peer in (hdbscan, evoc):
            with warnings.catch_warnings(action="ignore"):
                groups = peer(one.descriptors.astype(np.float32), 0)
            figures[-1][peer.__name__] = adjusted_mutual_info_score(one.labels, groups)
    print_table(["", *sets], ([title, *(form.format(**own) for own in figures)] for title, form in ROWS.items()))


def probability(sets: dict[str, Labelled], trees: dict[str, list[Tree]]) -> None:
    """Fit the weights of the clues. Each set counts alike, and the five labelled ones four times."""
    cases = {}
    for name, one in sets.items():
        tree, labels = trees[name][0], np.unique(one.labels, return_inverse=True)[1]
        subjects, vectors = tree.subjects()[tree.pictures.node], tree.geometry.vectors.astype(np.float32)
        usual = {subject: np.bincount(labels[subjects == subject]).argmax() for subject in np.unique(subjects)}
        right = labels == [usual[subject] for subject in subjects]
        weights = np.full(len(right), (4000 if name in SETS else 1000) / len(right))
        cases[name] = clues(tree, vectors, tree.neighbours, tree.pictures.node, fitted=True), right, weights

    def fitted(without: str) -> LogisticRegression:
        parts = zip(*(case for name, case in cases.items() if name != without), strict=True)
        return LogisticRegression(C=1e4, solver="newton-cholesky").fit(*map(np.concatenate, parts))

    whole = fitted("")
    print(f"The weights in use are {WEIGHTS}, and fitted again {np.append(whole.coef_, whole.intercept_).round(2)}.\n")
    print_table(
        ["Set", "Right", "Mean probability", "Calibration error", "The same, with weights from the other sets"],
        (
            [
                name,
                right.mean(),
                float((chances := trees[name][0].pictures.subject_probability).mean()),
                calibration_error(right, chances),
                calibration_error(right, fitted(name).predict_proba(own)[:, 1]),
            ]
            for name, (own, right, _) in cases.items()
        ),
    )


def stability(sets: dict[str, Labelled], trees: dict[str, list[Tree]]) -> None:
    print("A node's stability, and the Jaccard index of its best match in a fit of nine tenths of the descriptors.\n")
    stated, matches = [], []
    for name, one in sets.items():
        tree, rows = trees[name][0], np.flatnonzero(np.arange(len(one.labels)) % 10)
        other = SubjectTree(random_state=1).fit(one.descriptors[rows])
        again = Shape(other.parents_, np.array([path[-1] for path in other.paths_]))
        stated += tree.stability[1:].tolist()
        matches += overlaps(Shape(tree.parent, tree.pictures.node[rows]), again).toarray().max(axis=1)[1:].tolist()
    bands, found = np.digitize(stated, BANDS) - 1, np.array(matches)
    print_table(
        ["Stability from", "Share of nodes", "Mean match", "Match above a half"],
        (
            [f"{low:g}", f"{own.mean():.0%}", f"{found[own].mean():.2f}", f"{(found[own] > 0.5).mean():.0%}"]
            for low, own in ((low, bands == band) for band, low in enumerate(BANDS[:-1]))
        ),
    )


def clouds(groups: np.ndarray, centres: np.ndarray) -> Labelled:
    rows = centres.astype(np.float32)[groups]
    rows += np.random.default_rng(0).standard_normal(rows.shape, np.float32)
    return Labelled.of_rows(rows, groups.astype(str).tolist())


def at_size() -> None:
    print("100,000 vectors of 384 columns, in 500 groups whose sizes differ a hundredfold.\n")
    rng, shares = np.random.default_rng(1), np.geomspace(1, 100, 500)
    one = clouds(rng.choice(500, 100_000, p=shares / shares.sum()), rng.normal(0, 0.6, (500, 384)))
    rows = []
    for name, method in (("SubjectTree", SubjectTree(random_state=0).fit_predict), ("EVoC", evoc)):
        method(one.descriptors[:3000])  # which loads and compiles what it needs
        labels, seconds = timed(lambda method=method: method(one.descriptors))
        rows.append([name, seconds, adjusted_mutual_info_score(one.labels, labels), len(set(labels))])
    print_table(["", "Seconds", "AMI", "Groups"], rows)


def main(data: Path) -> None:
    sets = {name: Labelled.named(data, name) for name in SETS}
    mixtures = {name: Labelled.mixed(sets, parts) for name, parts in MIXTURES.items()}
    digits, rng = load_digits(), np.random.default_rng(1)
    others = {
        "aerial, HOG": Labelled.named(data, "aerial", "hog"),
        "faces, pixels": Labelled.named(data, "faces", "pixels"),
        "digits": Labelled.of_rows(digits.data, digits.target.astype(str).tolist()),
        "clouds that touch": clouds(np.arange(720) % 12, rng.normal(0, 0.55, (12, 64))),
        "clouds in a plane": clouds(np.arange(720) % 9, 5.0 * np.indices((3, 3)).reshape(2, -1).T),
    }
    trees = {name: [one.fit(seed) for seed in SEEDS] for name, one in sets.items()}
    trees |= {name: [one.fit(0)] for name, one in (mixtures | others).items()}
    print("With no words, as the median of three seeds. pictree has patches too, and the peers descriptors alone.\n")
    beside_peers(sets, trees)
    print("Uneven mixtures of those sets, by their descriptors alone and with one seed.\n")
    beside_peers(mixtures, trees)
    probability(sets | mixtures | others, trees)
    stability(sets, trees)
    at_size()
