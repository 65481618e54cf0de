"""The table of regions, for a model's own pictures and for placed ones."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pictree
from pictree._app.regions import own_regions
from pictree._core.run import Run
from pictree._io.store.reader import read_model
from pictree._records.blobs import Blobs
from tests.app.helpers import paths, rows, succeed


def test_each_patch_has_its_place_and_a_node_on_its_pictures_path(fitted):
    regions, path_of = rows("export", fitted, "--what", "regions"), paths(fitted)
    assert list(regions[0]) == ["file", "x", "y", "node", "depth", "probability", "evidence"]
    assert [(float(row["x"]), float(row["y"])) for row in regions[7:9]] == [(15 / 16, 1 / 16), (1 / 16, 3 / 16)]
    assert len(regions) == 64 * len(path_of) and any(row["depth"] != "0" for row in regions)
    assert all(["0", *path_of[row["file"]].split("/")][int(row["depth"])] == row["node"] for row in regions)


def test_a_placed_copy_gets_the_regions_of_the_fitted_picture(fitted, collection):
    own = pictree.load(fitted).export("regions")
    file = own["file"][0]
    placed = pictree.load(fitted).place(collection / "first" / file, what="regions")
    # Not to the bit, as the fitted picture was left out of what it was compared with.
    np.testing.assert_allclose(placed["evidence"], own["evidence"][:64], atol=0.05)
    assert placed["evidence"].max() > 0.2


def test_regions_follow_additions_and_edits(model, collection):
    succeed("add", model, collection / "unseen")
    first, second = list(paths(model))[:2]
    succeed("edit", model, "move", 0, first)
    succeed("edit", model, "drop", second)
    regions = rows("export", model, "--what", "regions")
    assert {row["file"] for row in regions} == set(paths(model))
    assert {row["depth"] for row in regions if row["file"] == first} == {"0"}


def test_a_tree_without_regions_gets_its_regions_when_asked(fitted):
    contents = read_model(fitted).contents
    none = dict.fromkeys(("levels", "probabilities", "evidence"), Blobs.of([bytes(64)] * len(contents.pictures)))
    old = replace(contents.tree, regions=replace(contents.tree.regions, **none))
    depths = [[row["depth"] for row in own_regions(one, Run())] for one in (contents, replace(contents, tree=old))]
    assert np.array_equal(*depths)


def test_pictures_of_one_vector_have_no_regions():
    model = pictree.fit(embeddings=np.random.default_rng(0).normal(size=(20, 8)), progress=False)
    with pytest.raises(pictree.PictreeError, match="one vector for each picture"):
        model.export("regions")


@pytest.mark.parametrize("version", [1, 3])
def test_an_older_model_keeps_its_regions_only_if_they_had_evidence(version):
    contents = read_model(Path(__file__).parents[1] / "io" / "store" / f"version-{version}" / "model").contents
    regions = contents.tree.regions
    assert regions.levels.data.any() and list(regions.layouts) == list(contents.view.regions)
    assert {regions.are_known(row) for row in range(len(contents.pictures))} == {version > 1}
    assert regions.summaries.shape == (len(contents.pictures), len(contents.view.projection.axes))
