"""A small addition to a model that is too large to go through: here, to one of more than ten pictures."""

import shutil

import numpy as np
import pytest

import pictree
from pictree._app.look import looked
from pictree._core.run import Run
from pictree._io.store.reader import read_model
from tests.app.helpers import HOG, paths, rows, succeed


@pytest.fixture(autouse=True)
def large(monkeypatch):
    monkeypatch.setattr("pictree._app.refresh.REFRESHED_UP_TO", 10)
    monkeypatch.setattr("pictree._app.refresh._SMALL_GAIN", 0.5)
    monkeypatch.setattr("pictree._app.excerpt._SAMPLE", 5)
    monkeypatch.setattr("pictree._records.blobs._COPIED_UP_TO", 0)
    monkeypatch.setattr("pictree._records.blobs._LONGEST_TAIL", 1)


def test_new_pictures_get_words_names_and_labels_and_the_report_waits(model, collection, tmp_path):
    (tmp_path / "labels.csv").write_text("file,label\ncup-01.jpg,mug\nbricks-01.jpg,wall\n")
    succeed("label", model, tmp_path / "labels.csv")
    succeed("edit", model, "drop", "face-01.jpg")
    (tmp_path / "tags.csv").write_text("file,tags\n" + "".join(f"rocket-0{n}.jpg,rocket\n" for n in range(1, 9)))
    earlier, placed, report = read_model(model).contents, paths(model), (model / "report.html").read_bytes()
    added = succeed("add", model, collection / "unseen", collection / "other", "--words", tmp_path / "tags.csv")
    grown = read_model(model).contents
    assert "pictree report" in added.err and (model / "report.html").read_bytes() == report
    assert placed.items() <= paths(model).items() and len(paths(model)) == len(placed) + 20
    assert grown.node_names[: len(earlier.node_names)] == earlier.node_names
    assert "rocket" in [name.text for name in grown.node_names[len(earlier.node_names) :]]
    assert {row["file"]: row["label"] for row in rows("export", model)}["cup-12.jpg"] == "mug"
    assert rows("tag", model, collection / "other" / "rocket-12.jpg")[0]["word"] == "rocket"
    assert "cup-12.jpg" in [row["file"] for row in rows("search", model, "--text", "cup", "--top", 12)]
    assert grown.tagger.appended == 20
    assert np.array_equal(grown.pictures.thumbnails.data, earlier.pictures.thumbnails.data)

    succeed("report", model)
    stored = read_model(model)
    assert stored.report_is_current and not stored.contents.tagger.appended
    assert "rocket-12.jpg" in (model / "report.html").read_text()


def test_new_pictures_get_the_terms_that_they_would_in_a_small_model(model, collection, tiny_naming, monkeypatch):
    succeed("name", model, *tiny_naming)
    quickly = pictree.load(model, progress=False).add(collection / "other")._contents
    monkeypatch.setattr("pictree._app.refresh.REFRESHED_UP_TO", 10_000)
    fully = looked(pictree.load(model, progress=False).add(collection / "other")._contents, Run(1))
    assert quickly.tagger.appended and not fully.tagger.appended and quickly.node_names[-1].source == "machine"
    assert np.array_equal(quickly.semantics.keywords, fully.semantics.keywords) and quickly.semantics.seen.all()


def test_sync_does_likewise_in_a_model_without_words(collection, tmp_path):
    folder, model = shutil.copytree(collection / "first", tmp_path / "pictures"), tmp_path / "model"
    succeed("fit", folder, "-o", model, *HOG)
    for file in sorted((collection / "unseen").iterdir())[:2]:
        shutil.copy(file, folder)
        assert "pictree report" in succeed("sync", model).err
    assert len(paths(model)) == 42
    assert "pictree report" in succeed("add", model, folder).err


def test_the_report_does_not_wait_once_a_picture_has_gone(collection, tmp_path):
    photos, model = shutil.copytree(collection / "first", tmp_path / "photos"), tmp_path / "model"
    succeed("fit", photos, "-o", model, *HOG, "--no-attributes")
    assert "cup-01.jpg" in (model / "report.html").read_text()
    (photos / "cup-01.jpg").unlink()
    succeed("sync", model)
    assert "cup-01.jpg" not in (model / "report.html").read_text()
