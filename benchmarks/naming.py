"""Words in a default fit: search, keywords and names on the labelled sets, and a warm search of 100,000 pictures."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import pictree
from benchmarks import scores
from benchmarks.common import print_table, read_rows, timed
from pictree._app.search import search_for
from pictree._core.run import Run
from pictree._records.blobs import Blobs

SEEDS = 0, 1, 2
LARGE = 100_000
QUERIES = {"a term": ["dog", "beach", "kitchen"], "any text": ["a red bus", "two people cooking", "a cat on a desk"]}


def of_everyday(model, folder):
    tags, captions = read_rows(folder / "tags.csv"), read_rows(folder / "captions.csv")
    search = scores.search(model, tags)
    return {
        "`search`, average precision": search["average_precision"],
        "`search`, F1": search["f1"],
        "`recall`, among ten": scores.recall(model, captions)["among_ten"],
        "`keywords`, among ten": scores.keywords(model.export("keywords"), captions)["among_ten"],
        "`reader`, share of the best": scores.reader(model.export(), model.export("nodes"), captions)["share_of_best"],
    }


def of_labelled(model, folder):
    found = scores.names(model.export(), model.export("nodes"), read_rows(folder / "labels.csv"))
    return {f"`names`, {column}": value for column, value in found.items() if not column.endswith("_best")}


def search_seconds(model):
    """The model's pictures are repeated, as the time does not depend on what they show."""
    contents = replace(model._contents, tree=None, node_names=[], attributes=None, attribute_names=[], inspection=None)
    view = replace(contents.view, descriptors=contents.view.descriptors[:, :1])
    pictures = replace(contents.pictures, thumbnails=Blobs.of([b"."] * len(model)))
    large = replace(contents, view=view, pictures=pictures).take(np.arange(LARGE) % len(model))

    def seconds(text):
        return timed(lambda: search_for(large, text, None, None, True, None, None, Run()).to_frame())[1]

    yield "the first", seconds("a first search, which also loads the network")
    for kind, texts in QUERIES.items():  # the suffix keeps a text's vector out of the cache
        suffix = f" {np.random.default_rng().integers(10**6)}" * (kind == "any text")
        yield kind, float(np.median([seconds(text + suffix) for text in texts]))


def main(data: Path) -> None:
    rows = []
    for name, measure in (("web", of_labelled), ("things", of_labelled), ("everyday", of_everyday)):
        models = [pictree.fit(data / name / "images", seed=seed, attributes=False, progress=False) for seed in SEEDS]
        runs = [measure(model, data / name) for model in models]
        rows += [[name, score, float(np.median([run[score] for run in runs]))] for score in runs[0]]
    print_table(["Set", "Score", "Median of three seeds"], rows)
    print_table([f"Search of {LARGE:,} pictures", "Seconds"], search_seconds(models[0]))
