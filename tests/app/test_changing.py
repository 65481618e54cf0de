"""Joining, replacing, adding, moving, and models of the user's own vectors."""

import shutil

import numpy as np
import pytest

from pictree._io.store.reader import read_model
from tests.app.helpers import HOG, identity, paths, refusal, rows, snapshot, subject, succeed


def test_the_order_of_fit_and_attributes_and_the_threads_do_not_matter(fitted, collection, tmp_path):
    first, model = collection / "first", tmp_path / "model"
    succeed("attributes", first, "-o", model, *HOG, "--jobs", 3)
    assert "no tree" in refusal("place", model, first)
    assert list(rows("show", model)[0])[:2] == ["attribute", "share"]
    succeed("fit", first, "-o", model, *HOG, "--words", collection / "tags.csv", "--jobs", 3)
    assert identity(model) == identity(fitted)


def test_overwriting_keeps_only_attributes_of_the_same_pictures(model, collection):
    strengths = read_model(model).contents.attributes.strengths
    succeed("fit", collection / "first", "-o", model, "--features", "pixels", "--overwrite", "--max-depth", 1)
    contents = read_model(model).contents
    assert (contents.view.settings.kind, contents.attribute_view.settings.kind) == ("pixels", "hog")
    assert np.array_equal(contents.attributes.strengths, strengths) and contents.tree.shape.depths().max() == 1

    succeed("add", model, collection / "unseen")
    exported = {row["file"]: row for row in rows("export", model, "--what", "attributes")}
    assert all(exported[row["file"]] == row for row in rows("score", model, collection / "unseen"))

    succeed("fit", collection / "unseen", "-o", model, *HOG, "--overwrite", "--no-attributes")
    assert read_model(model).contents.attributes is None


def test_attributes_of_other_pictures_never_cost_the_tree(model, collection):
    before = snapshot(model)
    assert "pictree add" in refusal("attributes", collection / "other", "-o", model, "--overwrite")
    some = sorted((collection / "first").iterdir())[:5]
    assert "all the model's" in refusal("attributes", *some, "-o", model, "--overwrite", "--features", "pixels")
    assert snapshot(model) == before


def test_a_damaged_model_is_replaced_only_on_request(model, collection):
    (model / "pictree.json").write_text("{")
    fit = ("fit", collection / "unseen", "-o", model, *HOG)
    assert "damaged" in refusal("show", model) and "damaged" in refusal(*fit)
    succeed(*fit, "--overwrite")
    assert len(paths(model)) == 8


def test_add_keeps_what_was_there_and_doing_it_twice_changes_nothing(model, collection):
    succeed("rename", model, 1, "mine")
    before, nodes, report = paths(model), rows("export", model, "--what", "nodes"), identity(model)[1]
    add = ("add", model, collection / "unseen", collection / "other", "--words", model.parent / "tags.csv")
    add[-1].write_text("file,tags\n" + "".join(f"rocket-0{number}.jpg,rocket\n" for number in range(1, 9)))
    assert "Added 20 pictures" in succeed(*add).out
    after, grown = paths(model), rows("export", model, "--what", "nodes")
    assert {file: after[file] for file in before} == before and len(after) == 60
    assert [node["parent"] for node in grown[: len(nodes)]] == [node["parent"] for node in nodes]
    assert grown[1]["name"] == "mine" and "rocket" in [node["name"] for node in grown[len(nodes) :]]
    assert {subject(row["file"]) for row in rows("search", model, "--text", "rocket", "--top", 12)} == {"rocket"}
    assert len(rows("export", model, "--what", "attributes")) == 60 and identity(model)[1] != report
    assert {row["file"]: row["path"] for row in rows("place", model, collection / "other")}.items() <= after.items()

    files = snapshot(model)
    assert "unchanged" in succeed(*add).out and "unchanged" in succeed("add", model, collection / "first").out
    assert snapshot(model) == files


def test_a_different_picture_under_a_taken_name_gets_its_folders_name(model, collection, tmp_path):
    folders = [tmp_path / "2023" / "trip", tmp_path / "2024" / "trip"]
    for number, folder in enumerate(folders, 1):
        folder.mkdir(parents=True)
        shutil.copy(collection / "other" / f"rocket-0{number}.jpg", folder / "cup-01.jpg")
        shutil.copy(collection / "first" / "cup-02.jpg", folder / "twin.jpg")
    for folder in folders * 2:
        succeed("add", model, folder)
    after = paths(model)
    assert list(after)[40:] == ["trip/cup-01.jpg", "twin.jpg", "trip/cup-01 (2).jpg"]
    assert after["twin.jpg"] == after["cup-02.jpg"]
    assert "unchanged" in succeed("add", model, tmp_path / "2023").out
    assert read_model(model).contents.pictures.location(42) == folders[1] / "cup-01.jpg"


def test_add_gives_new_words_to_pictures_that_the_model_has(model, collection, tmp_path):
    before = paths(model)
    (tmp_path / "more.csv").write_text("file,tags\ncup-01.jpg,Cup;espresso\n")
    succeed("add", model, collection / "first", "--words", tmp_path / "more.csv")
    pictures = read_model(model).contents.pictures
    assert pictures.words[pictures.files.index("cup-01.jpg")] == ["cup", "espresso"] and paths(model) == before
    assert rows("search", model, "--text", "espresso")[0]["file"] == "cup-01.jpg"


def test_machine_names_follow_later_changes_and_leave_the_users_alone(collection, tmp_path, tiny_naming):
    model, (*vocabulary, _, weights) = tmp_path / "model", tiny_naming
    result = succeed("fit", collection / "first", "-o", model, *HOG, "--name", *vocabulary, "--name-weights", weights)
    assert "~" in result.out and "pictree name" not in result.err
    succeed("rename", model, 1, "mine")
    succeed("attributes", "-o", model)
    succeed("add", model, collection / "other")
    succeed("rename", model, 2, "for now")
    succeed("rename", model, 2, "")
    contents = read_model(model).contents
    assert {name.source for name in contents.node_names[2:] + contents.attribute_names} == {"machine"}
    succeed("name", model, *tiny_naming, "--exact")
    assert rows("show", model)[1]["name"] == "mine" and read_model(model).contents.semantics.seen.sum() == 52
    assert len(rows("search", model, "--text", "a red barn in snow", "--top", 99)) == 52


def test_a_model_follows_moves(collection, tmp_path):
    def originals(model):
        pictures = read_model(model).contents.pictures
        return {pictures.location(picture).parent for picture in range(len(pictures.files))}

    shutil.copytree(collection / "unseen", tmp_path / "old" / "pictures")
    succeed("fit", tmp_path / "old" / "pictures", "-o", tmp_path / "old" / "model", *HOG)
    together = (tmp_path / "old").rename(tmp_path / "new")
    model = together / "model"
    assert originals(model) == {together / "pictures"}

    apart = (together / "pictures").rename(tmp_path / "elsewhere")
    assert {row["file"]: row["path"] for row in rows("place", model, apart)} == paths(model)
    added = shutil.copytree(model, tmp_path / "added")
    assert "No new pictures" in succeed("add", added, apart).out and originals(added) == {apart}
    shutil.copy(collection / "other" / "rocket-01.jpg", apart / "cup-11.jpg")
    assert "Found 7 of 8" in succeed("relink", model, apart).err
    shutil.copy(collection / "unseen" / "cup-11.jpg", apart)
    succeed("relink", model, apart)
    assert originals(model) == {apart} and read_model(model).contents.pictures.folders == [str(apart)]


@pytest.mark.parametrize("patches", [(), (4,)], ids=["per picture", "per patch"])
def test_a_model_of_the_users_vectors_needs_no_pictures(tmp_path, patches):
    rng = np.random.default_rng(0)
    centres, model = 5 * rng.normal(size=(3, 16)), tmp_path / "model"

    def vectors(name, numbers, width=16):
        files = [f"{'abc'[number % 3]}-{number}.jpg" for number in numbers]
        values = [centres[number % 3, :width] + rng.normal(size=(*patches, width)) for number in numbers]
        np.savez(tmp_path / name, files=files, embeddings=values)
        return "--embeddings", tmp_path / name

    (tmp_path / "tags.csv").write_text(
        "file,tags\n" + "".join(f"{'abc'[n % 3]}-{n}.jpg,{'abc'[n % 3] * 3}\n" for n in range(30))
    )
    succeed("fit", *vectors("old.npz", range(36)), "-o", model, "--words", tmp_path / "tags.csv")
    succeed("attributes", "-o", model)
    new = vectors("new.npz", range(36, 39))
    home = {subject(file): path for file, path in paths(model).items()}
    assert {subject(row["file"]): row["path"] for row in rows("place", model, *new)} == home
    assert [row["word"] for row in rows("tag", model, *new, "--top", 1)] == ["aaa", "bbb", "ccc"]
    assert subject(rows("search", model, *vectors("one.npz", [40]))[0]["file"]) == "b"
    assert rows("search", model, "--image", "c-2.jpg")[0]["file"] == "c-2.jpg"
    assert "--embeddings" in refusal("place", model, tmp_path)
    assert "8 features" in refusal("add", model, *vectors("narrow.npz", [50], width=8))
    succeed("add", model, *new)
    assert "unchanged" in succeed("add", model, *new).out and len(paths(model)) == 39
