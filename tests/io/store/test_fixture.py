"""A model written in version 1 of the format opens whole, and is usable, for ever. See scripts/make_fixture.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pictree
from pictree._core.run import Progress
from pictree._io.store.manifest import VERSION
from pictree._io.store.reader import read_model
from pictree._io.store.writer import writing
from tests.app.helpers import rows, snapshot

FIXTURE = Path(__file__).with_name("version-1")
PATHS = json.loads((FIXTURE / "paths.json").read_text())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE / "model", tmp_path / "model")


def values(document):
    """Every array's name and every text in a JSON value."""
    if isinstance(document, dict | list):
        return {
            value for part in (document.values() if isinstance(document, dict) else document) for value in values(part)
        }
    return {document} if isinstance(document, str) else set()


def test_nothing_in_it_is_lost_when_it_is_written_again(folder):
    manifest = json.loads((folder / "pictree.json").read_text())
    assert manifest["version"] == 1 and all(
        manifest["contents"][part] for part in ("attributes", "tagger", "semantics")
    )
    with writing(folder, Progress()) as writer:
        writer.commit(read_model(folder).contents, {}, "")
    assert json.loads((folder / "pictree.json").read_text())["version"] == VERSION
    seen = manifest["contents"].pop("semantics")  # whose vectors are now kept in bytes, and whose map is made anew
    embedded = np.load(FIXTURE / "model" / "arrays" / seen["embedded"])
    assert np.flatnonzero(read_model(folder).contents.semantics.seen).tolist() == sorted(embedded)
    assert values([manifest["contents"], seen["terms"]]) <= values(
        [json.loads(part.read_text()) for part in (folder / "parts").iterdir()]
    )


def test_opening_it_writes_nothing_so_it_may_be_read_only(folder):
    before = snapshot(folder)
    assert "subject" in pictree.load(folder, progress=False).export()
    assert rows("export", folder)[0]["subject"] and snapshot(folder) == before


def test_its_names_can_be_taken_back_like_any_edit(folder):
    model = pictree.load(folder, progress=False)
    assert model.export("history").summary.tolist() == ['Named 1 "my own name"']
    assert model.undo().export("nodes").name[1] != "my own name"


def test_it_answers_questions(folder):
    model = pictree.load(folder, progress=False)
    assert dict(model.export()[["file", "path"]].values) == PATHS
    assert model.export("nodes").name[1] == "my own name"
    assert model.place(FIXTURE / "bricks-01.jpg").path[0] == PATHS["bricks-01.jpg"]
    assert model.place(FIXTURE / "cup-10.jpg").path[0] in {PATHS[file] for file in PATHS if "cup" in file}
    assert model.tag(FIXTURE / "cup-10.jpg", top=1).word[0] == "cup"
    assert model.search("galaxies", top=5).file.str.startswith("galaxies").all()
    assert model.search(image=FIXTURE / "bricks-01.jpg").file[0] == "bricks-01.jpg"
    assert list(model.score(FIXTURE / "cup-10.jpg").columns) == list(model.export("attributes").columns)


def test_it_grows_and_gets_a_report(folder):
    pictree.load(folder, progress=False).add(FIXTURE / "cup-10.jpg").save()
    grown = pictree.load(folder, progress=False)
    paths = dict(grown.export()[["file", "path"]].values)
    assert paths == {**PATHS, "cup-10.jpg": paths["cup-10.jpg"]}
    assert grown.export("nodes").name[1] == "my own name"
    assert "</html>" in (folder / "report.html").read_text()


@pytest.mark.parametrize("version", range(2, VERSION + 1))
def test_later_versions_open_with_their_edits_and_labels(tmp_path, version):
    fixture = FIXTURE.with_name(f"version-{version}")
    model = pictree.load(shutil.copytree(fixture / "model", tmp_path / "model"), progress=False)
    pictures = model.export().set_index("file")
    assert all(jpeg[:2] + jpeg[-2:] == b"\xff\xd8\xff\xd9" for jpeg in model._contents.pictures.thumbnails)
    assert dict(pictures.path) == json.loads((fixture / "paths.json").read_text())
    assert pictures.label["cup-01.jpg"] == "mug" and {"my own name", "made"} <= set(model.export("nodes").name)
    assert model.export("history").edit.tolist() == ["rename", "label", "new", "drop"]
    assert model.tag(FIXTURE / "cup-10.jpg", top=1).word[0] == "cup" and len(model.score(FIXTURE / "cup-10.jpg")) == 1
    assert model.undo().undo().add(FIXTURE / "cup-10.jpg").save().is_dir() and len(model) == 30
