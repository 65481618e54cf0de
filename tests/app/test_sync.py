"""A model follows its folder."""

import os
import shutil

import pytest
from PIL import Image, ImageOps

import pictree
from tests.app.helpers import HOG, identity, paths, refusal, rows, succeed


@pytest.fixture(scope="module")
def original(collection, tmp_path_factory):
    home = tmp_path_factory.mktemp("library")
    for file in (collection / "first").iterdir():
        (home / "pictures" / file.name.partition("-")[0]).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, home / "pictures" / file.name.partition("-")[0])
    succeed("fit", home / "pictures", "-o", home / "model", *HOG, "--folder-words")
    return home


@pytest.fixture
def library(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    succeed("relink", tmp_path / "model", tmp_path / "pictures")
    return tmp_path / "model", tmp_path / "pictures"


def changes(model, *options):
    return {(row["file"], row["change"], row["was"]) for row in rows("sync", model, *options)}


def test_it_follows_each_kind_of_change_and_keeps_what_the_user_said(library, collection):
    model, folder = library
    before = paths(model)
    leaf = before["bricks/bricks-01.jpg"].split("/")[-1]
    succeed("edit", model, "move", leaf, "cup/cup-01.jpg", "cup/cup-02.jpg")
    succeed("edit", model, "drop", "face/face-01.jpg")
    (folder / "cup/cup-01.jpg").rename(folder / "face/renamed.jpg")
    (folder / "face/face-01.jpg").rename(folder / "face/dropped.jpg")
    (folder / "galaxies/galaxies-01.jpg").unlink()
    ImageOps.grayscale(Image.open(folder / "cup/cup-02.jpg")).save(folder / "cup/cup-02.jpg")
    shutil.copy(collection / "unseen/galaxies-11.jpg", folder / "cup/cup-03.jpg")
    shutil.copy(collection / "unseen/bricks-11.jpg", folder / "bricks/new.jpg")
    os.utime(folder / "cup/cup-04.jpg", (0, 0))
    expected = {
        ("bricks/new.jpg", "new", ""),
        ("cup/cup-02.jpg", "changed", ""),
        ("cup/cup-03.jpg", "deleted", ""),
        ("cup/cup-03.jpg", "new", ""),
        ("face/renamed.jpg", "moved", "cup/cup-01.jpg"),
        ("face/dropped.jpg", "moved", "face/face-01.jpg"),
        ("galaxies/galaxies-01.jpg", "deleted", ""),
    }
    earlier = identity(model)
    assert changes(model, "--dry-run") == expected and identity(model) == earlier
    assert changes(model) == expected

    after = paths(model)
    on_disk = {file.relative_to(folder).as_posix() for file in folder.rglob("*.jpg")}
    assert set(after) == on_disk - {"face/dropped.jpg"}
    assert after["face/renamed.jpg"] == after["cup/cup-02.jpg"] == before["bricks/bricks-01.jpg"]
    assert after["cup/cup-03.jpg"] in {path for file, path in before.items() if "galaxies" in file}
    assert all(after[file] == before[file] for file in set(after) & set(before) - {"cup/cup-02.jpg", "cup/cup-03.jpg"})
    pictures = pictree.load(model)._contents.pictures
    words = dict(zip(pictures.files, pictures.words, strict=True))
    assert words["face/renamed.jpg"] == ["face"] and words["bricks/new.jpg"] == ["bricks"]
    assert changes(model) == set()
    succeed("edit", model, "undo")
    succeed("edit", model, "undo")
    assert paths(model)["face/renamed.jpg"] == before["cup/cup-01.jpg"] and "face/dropped.jpg" in paths(model)


def test_two_pictures_that_swap_names_keep_their_places(library):
    model, folder = library
    before = paths(model)
    one, other = folder / "cup/cup-01.jpg", folder / "face/face-01.jpg"
    data = one.read_bytes()
    other.replace(one)
    other.write_bytes(data)
    assert {change for _, change, _ in changes(model)} == {"moved"}
    assert paths(model) == {
        **before,
        "cup/cup-01.jpg": before["face/face-01.jpg"],
        "face/face-01.jpg": before["cup/cup-01.jpg"],
    }


def test_unchanged_files_are_not_opened(library, monkeypatch):
    model, folder = library
    (folder / "cup").rename(folder / "mugs")
    monkeypatch.setattr("pictree._app.changes.digest_of", lambda path: pytest.fail(f"read {path}"))
    assert len(changes(model)) == 10
    assert "No file has changed" in succeed("sync", model).out


@pytest.mark.parametrize("left", ["nothing", "an empty folder", "a few"])
def test_a_missing_drive_is_an_error_and_not_a_deletion(library, left):
    model, folder = library
    before = identity(model)
    for inside in [folder] if left != "a few" else [folder / name for name in ("cup", "face", "bricks")]:
        shutil.rmtree(inside)
    if left == "an empty folder":
        folder.mkdir()
    assert "unplugged" in refusal("sync", model) and identity(model) == before
    if left == "a few":
        assert len(changes(model, "--force")) == 30 and len(paths(model)) == 10
    else:
        assert "None of the model's pictures would be left" in refusal("sync", model, "--force")


def test_a_new_file_that_cannot_be_read_is_named_and_stops_nothing(library):
    model, folder = library
    (folder / "broken.jpg").write_text("no picture")
    (folder / "cup/cup-01.jpg").unlink()
    result = succeed("sync", model)
    assert "broken.jpg" in result.err and "0 new" in result.out and "1 deleted" in result.out


def test_a_model_of_named_files_takes_in_no_others(collection):
    model = pictree.fit(sorted((collection / "first").glob("*-0[1-4].jpg")), features="hog", progress=False)
    assert model.sync().empty and len(model) == 16
