"""Attributes beside k-means, PCA and FastICA on the same features; recovery; and growth with rows."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA, FastICA

from benchmarks import scores
from benchmarks.common import features_of, fresh_process, peak_megabytes, print_table, read_rows, timed
from pictree import InfiniteSparseFactorAnalysis
from pictree._analysis.attributes.fit import fit_attributes
from pictree._core.run import Run
from tests.samplers.factors.planted import plant


def beside_peers(data: Path, name: str):
    """A peer's attribute is present on three patches, as ours is, or on a picture beyond one standard deviation."""
    extracted, truth = features_of(data, name), read_rows(data / name / "tags.csv")
    descriptors, patches = extracted.descriptors, extracted.patches

    def row(method: str, strengths: np.ndarray, seconds: float) -> list:
        export = [
            {"file": picture.file, **dict(enumerate(values))}
            for picture, values in zip(extracted.found, strengths.tolist(), strict=True)
        ]
        found = scores.presence(export, truth)
        return [name, method, found["correlation"], found["attributes"], found["per_picture"], seconds]

    def of_patches(clusters: int) -> np.ndarray:
        nearest = MiniBatchKMeans(clusters, random_state=0).fit_predict(patches.read(0, len(descriptors)))
        return np.array([np.bincount(own, minlength=clusters) >= 3 for own in np.split(nearest, patches.offsets[1:-1])])

    def of_pictures(peer) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            along = peer.fit_transform(descriptors.astype(np.float32))
        return along * (np.abs(along) > along.std(axis=0))

    yield row("pictree", *timed(lambda: fit_attributes(descriptors, patches, "default", 0, Run()).strengths))
    yield row(
        "pictree, whole pictures", *timed(lambda: fit_attributes(descriptors, None, "default", 0, Run()).strengths)
    )
    yield row("k-means of patches", *timed(lambda: of_patches(32)))
    yield row("PCA of pictures", *timed(lambda: of_pictures(PCA(32, random_state=0))))
    yield row("FastICA of pictures", *timed(lambda: of_pictures(FastICA(32, random_state=0))))


def recovery(kind: str, fits: int = 10) -> list:
    counts, cosines = [], []
    for seed in range(fits):
        rng = np.random.default_rng(seed)
        rows, features = rng.integers(300, 800), rng.integers(30, 100)
        planted = plant(seed, rows, features, 10, rng.uniform(0.1, 0.3), rng.uniform(0.1, 0.6), kind)
        model = InfiniteSparseFactorAnalysis(random_state=seed).fit(planted.data)
        counts.append(model.n_components_)
        cosines.append(planted.worst_cosine(model.components_))
    return [kind, fits, f"{min(counts)} to {max(counts)}", min(cosines)]


def fit_rows(rows: int) -> dict[str, float]:
    data = plant(rows=rows, features=64, count=20, share=0.1).data
    InfiniteSparseFactorAnalysis(n_sweeps=2, random_state=0).fit(data[:100])  # loads the kernel
    model, seconds = timed(lambda: InfiniteSparseFactorAnalysis(random_state=0).fit(data))
    return {"attributes": model.n_components_, "seconds": seconds}


def growth():
    before = None
    for rows in (1000, 10_000, 100_000):
        output, _, megabytes = fresh_process(["-m", "benchmarks.attributes", str(rows)])
        result = json.loads(output)
        yield [rows, result["attributes"], result["seconds"], result["seconds"] / before if before else "", megabytes]
        before = result["seconds"]


def main(data: Path) -> None:
    print_table(
        ["Strengths of 10 planted attributes", "Fits", "Found", "Worst cosine"],
        map(recovery, ["gaussian", "positive", "signed"]),
    )
    print_table(
        ["Set", "Method", "Presence", "Attributes", "For each picture", "Seconds"],
        (row for name in ("aerial", "styles") for row in beside_peers(data, name)),
    )
    print(f"Peak memory: {peak_megabytes():.0f} MB\n")
    print_table(["Rows (20 planted attributes)", "Found", "Seconds", "Times the row above", "Peak MB"], growth())


if __name__ == "__main__":
    print(json.dumps(fit_rows(int(sys.argv[1]))))
