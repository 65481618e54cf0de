"""Where `attributes` gets its patches from, and what `score` and `add` make of new ones."""

import shutil
from pathlib import Path

import numpy as np

import pictree
from pictree._analysis.attributes.score import score
from pictree._io.store.reader import read_model
from tests.analysis.attributes.planted import THINGS, scenes
from tests.app.helpers import HOG, identity, refusal, rows, subject, succeed


def attributes_in(model):
    return read_model(model).contents.attributes


def test_without_images_the_patches_are_those_of_the_models_own_pictures(model):
    before = attributes_in(model)
    succeed("attributes", "-o", model, "--overwrite")
    assert before.heat is not None and before.strengths.any()
    np.testing.assert_array_equal(attributes_in(model).strengths, before.strengths)


def test_patches_outlive_either_the_cache_or_the_pictures_but_not_both(collection, tmp_path, monkeypatch):
    pictures, model = shutil.copytree(collection / "first", tmp_path / "pictures"), tmp_path / "model"
    succeed("attributes", pictures, "-o", model, *HOG)
    for lose in (lambda: monkeypatch.setenv("PICTREE_CACHE", str(tmp_path / "cache")), lambda: shutil.rmtree(pictures)):
        lose()
        succeed("attributes", "-o", model, "--overwrite")
        assert attributes_in(model).heat is not None
    shutil.rmtree(tmp_path / "cache")
    assert "of whole pictures" in succeed("attributes", "-o", model, "--overwrite").err
    assert attributes_in(model).heat is None


def test_your_own_patch_vectors_are_scored_and_added(tmp_path):
    values = scenes(100)[0].reshape(100, 6, 6, -1)
    for name, part in (("old", slice(90)), ("new", slice(90, 100))):
        np.savez(tmp_path / name, files=[f"{row:03}.jpg" for row in range(100)][part], embeddings=values[part])
    model, new = tmp_path / "model", ("--embeddings", tmp_path / "new.npz")
    succeed("attributes", "--embeddings", tmp_path / "old.npz", "-o", model)
    strengths, chances = rows("score", model, *new), rows("score", model, *new, "--probabilities")
    assert len(strengths[0]) == 1 + THINGS
    succeed("add", model, *new)
    assert rows("export", model, "--what", "attributes")[90:] == strengths
    assert rows("export", model, "--what", "attribute-probabilities")[90:] == chances


def having(model, name):
    """The files that have the attribute which the user called `name`."""
    table = rows("export", model, "--what", "attributes")
    (column,) = [column for column in table[0] if column.endswith(f": {name}")]
    return {Path(row["file"]).name for row in table if float(row[column])}


def test_a_named_attribute_outlives_new_attributes_and_a_new_fit(model, collection):
    succeed("rename", model, 1, "mine", "--attribute")
    before = having(model, "mine")
    pictree.load(model, progress=False).attributes(seed=3).save()
    assert having(model, "mine") == before
    succeed("fit", collection / "first", collection / "other", "-o", model, "--overwrite", *HOG)
    assert {file for file in having(model, "mine") if subject(file) != "rocket"} == before
    succeed("edit", model, "undo")
    assert "mine" not in succeed("show", model).out


def test_a_name_that_no_attribute_of_another_kind_can_take_stops_their_fit(model, collection, tmp_path):
    succeed("rename", model, 1, "mine", "--attribute")
    files = read_model(model).contents.pictures.files
    np.savez(tmp_path / "noise", files=files, embeddings=np.random.default_rng(0).normal(size=(len(files), 8)))
    before, noise = identity(model), ("--embeddings", tmp_path / "noise.npz")
    assert '"mine"' in refusal("attributes", collection / "first", "-o", model, "--overwrite", *noise)
    assert identity(model) == before
    succeed("rename", model, 1, "", "--attribute")
    assert (
        "No attributes were found"
        in succeed("attributes", collection / "first", "-o", model, "--overwrite", *noise).err
    )


def test_the_attributes_of_format_version_1_are_found_as_they_were():
    contents = read_model(Path(__file__).parents[1] / "io/store/version-1/model").contents
    again = score(contents.attributes, contents.view.descriptors, None)
    np.testing.assert_allclose(again.strengths, contents.attributes.strengths, atol=1e-4)


def test_attributes_stay_in_step_through_add_sync_and_refit(collection, tmp_path):
    pictures = shutil.copytree(collection / "first", tmp_path / "pictures")
    model = pictree.fit(pictures, features="hog", progress=False).add(collection / "unseen")
    (pictures / "cup-01.jpg").unlink()
    shutil.copy(collection / "other" / "rocket-01.jpg", pictures / "cup-02.jpg")
    model.sync()
    own = model.refit().export("attributes").set_index("file").sort_index()
    again = model.score([pictures, collection / "unseen"])
    assert own.shape[1] and len(own) == len(again) == 47
    again = again.set_index(again.file.map(lambda file: Path(file).name)).drop(columns="file").sort_index()
    np.testing.assert_allclose(own, again, atol=1e-3)
