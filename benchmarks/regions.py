"""Regions against people's outlines on photographs, and against the boxes of pasted subjects on collages."""

import json
import tempfile
from pathlib import Path

import numpy as np

import pictree
from benchmarks import planting, scores
from benchmarks.common import print_table

SEEDS = (0, 1, 2)


def regions_of(pictures: Path, seed: int):
    return pictree.fit(pictures, seed=seed, name=False, attributes=False, progress=False).export("regions")


def on_photographs(folder: Path, seed: int) -> list[float]:
    table = regions_of(folder / "images", seed)
    found = scores.outlines(table, json.loads((folder / "instances.json").read_bytes()))
    return [found["auc"], found["auc_at_one_place"], (table.groupby("file")["depth"].max() == 0).mean()]


def on_collages(folder: Path, truth: list, seed: int) -> list[float]:
    table = regions_of(folder / "pictures", seed)
    found, every = scores.regions(table, truth), scores.regions(table.assign(depth=1), truth)
    return [found["overlap"], found["area_correlation"], every["overlap"]]


def main(data: Path) -> None:
    print("Each figure is the median of three seeds.\n")
    figures = np.median([on_photographs(data / "everyday", seed) for seed in SEEDS], axis=0)
    print_table(["Set", "AUC", "AUC at one place", "Share without a region"], [["everyday", *figures]])
    with tempfile.TemporaryDirectory() as folder:
        truth = planting.collages(data / "things", data / "aerial", Path(folder), 0)
        figures = np.median([on_collages(Path(folder), truth, seed) for seed in SEEDS], axis=0)
    print_table(["Set", "Overlap", "Area correlation", "Overlap of every patch"], [["collages", *figures]])
