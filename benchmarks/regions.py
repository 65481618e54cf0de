"""Regions on collages, whose subjects are pasted at known places, beside the first principal axis and a control."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import pictree
from benchmarks.common import print_table, read_rows, scorer
from benchmarks.tree_sets import SEEDS
from pictree._app.stored_patches import stored_patches
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._core.space import principal_axes
from pictree._subjects.regions import infer_regions


def compare(data: Path, folder: Path, seed: int):
    model = pictree.fit(folder / "pictures", seed=seed, name=False, progress=False)
    table, truth = model.export("regions"), read_rows(folder / "truth.csv")

    def row(method: str, below: np.ndarray) -> list:
        scores = scorer(data).regions(table.assign(depth=below).to_dict("records"), truth)
        return [method, float(scores["overlap"]), float(scores["area_correlation"])]

    contents = model._contents
    raw = stored_patches(contents, None, None, Run())
    values = contents.view.projection.apply(raw.read(0, len(contents.pictures)))
    shuffled = ArrayPatches(np.random.default_rng(0).permutation(values), raw.offsets)
    control = infer_regions(shuffled, contents.tree.shape, seed)
    yield row("pictree", table["depth"])
    yield row("pictree, with the patches shuffled among the pictures", control.levels.data)
    along = values @ principal_axes(values, 1)[0][:, 0]
    sides = [row("The better side of the first principal axis", side * along > 0) for side in (1, -1)]
    yield max(sides, key=lambda scores: scores[1])
    yield row("Every patch", np.ones(len(table), int))


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        plant = [sys.executable, data.parent / "plant.py", "collages", data / "things", data / "aerial", folder]
        subprocess.run(plant, check=True)
        methods = zip(*(list(compare(data, Path(folder), seed)) for seed in SEEDS), strict=True)
        rows = ([runs[0][0], *np.median([run[1:] for run in runs], axis=0)] for runs in methods)
        print_table(["Method, median of three seeds", "Overlap", "Area correlation"], rows)
