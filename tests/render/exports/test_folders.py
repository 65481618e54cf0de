import errno
import shutil

import pytest

from pictree._core.errors import PictreeError
from pictree._records.names import Name
from pictree._render.exports.folders import export_folders
from tests.io.inputs.made import Heard, lay_out
from tests.render.exports.made import FILES, model, snapshot

LEAF = "1 _x/3 boats__&__u001b (auto, guess)"
PLACES = [f"{LEAF}/a_1.png", f"{LEAF}/b_1.png", "2 =1+1/=1+1.png", "1 _x/é #%.png", "top.png"]


@pytest.fixture
def contents(tmp_path):
    return model(tmp_path / "in")


def export(contents, folder, copy=False, overwrite=False, heard=None):
    export_folders(contents, folder, copy, overwrite, (heard or Heard()).run, subjects=False)


@pytest.mark.parametrize("copy", [False, True])
def test_the_tree_becomes_named_folders(contents, tmp_path, copy):
    export(contents, tmp_path / "out", copy)
    sources = [tmp_path / "in" / file for file in FILES]
    assert snapshot(tmp_path / "out") == {
        place: source.read_bytes() if copy else source for place, source in zip(PLACES, sources, strict=True)
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_long_and_colliding_names_all_get_a_place(tmp_path):
    files = ["A.png", "a.png", f"{'d' * 200}/{'é' * 100}.png", f"{'d' * 200}x/{'é' * 100}.png", "1"]
    contents = model(
        tmp_path / "in", files, [2, 2, 3, 3, 0], [None, None, Name("..", "user"), Name("猫" * 200, "user")]
    )
    export(contents, tmp_path / "out")
    made = snapshot(tmp_path / "out")
    assert sorted(made.values()) == sorted(tmp_path / "in" / file for file in files)
    assert {"2/A.png", "2/a (2).png", "1 (2)"} <= set(made)


def test_nothing_is_written_if_anything_is_in_the_way(contents, tmp_path):
    lay_out(tmp_path / "out", {"top.png": "notes", "other.txt": "mine"})
    with pytest.raises(PictreeError, match="--overwrite"):
        export(contents, tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["other.txt", "top.png"]
    export(contents, tmp_path / "out", overwrite=True)
    assert set(snapshot(tmp_path / "out")) == {*PLACES, "other.txt"}
    assert (tmp_path / "out/top.png").is_symlink()


def test_copies_replace_links_without_writing_through_them(contents, tmp_path):
    export(contents, tmp_path / "out")
    (tmp_path / "out/top.png").unlink()
    (tmp_path / "out/top.png").symlink_to(tmp_path / "in/a/1.png")
    before = snapshot(tmp_path / "in")
    for _ in range(2):
        export(contents, tmp_path / "out", copy=True, overwrite=True)
        assert snapshot(tmp_path / "out") == {place: before[file] for place, file in zip(PLACES, FILES, strict=True)}
    assert snapshot(tmp_path / "in") == before


@pytest.mark.parametrize("copy", [False, True])
def test_a_picture_is_never_overwritten(contents, tmp_path, copy):
    before = snapshot(lay_out(tmp_path, {"out/top.png": None}))
    with pytest.raises(PictreeError, match="never overwrites"):
        export(contents, tmp_path / "out", copy, overwrite=True)
    assert snapshot(tmp_path) == before
    export(contents, tmp_path / "in", copy, overwrite=True)  # top.png lands on itself
    assert before.items() <= snapshot(tmp_path).items()


def test_folders_that_are_files_links_or_models_are_refused(contents, tmp_path):
    lay_out(
        tmp_path, {"file": "", "blocked/1 _x": "", "taken/top.png/x": "", "model/pictree.json": "{}", "linked/x": ""}
    )
    (tmp_path / "linked/1 _x").symlink_to(tmp_path / "in")
    before = snapshot(tmp_path)
    for folder, message in {
        "file": "not a folder",
        "file/x": "Cannot export",
        "blocked": "not a folder",
        "taken": "in the way",
        "model/x": "pictree model",
        "linked": "a link",
    }.items():
        with pytest.raises(PictreeError, match=message):
            export(contents, tmp_path / folder, overwrite=True)
    assert snapshot(tmp_path) == before


def test_missing_pictures_are_named(contents, tmp_path):
    heard = Heard()
    (tmp_path / "in/top.png").unlink()
    export(contents, tmp_path / "out", heard=heard)
    assert len(snapshot(tmp_path / "out")) == 4 and "top.png" in heard.warned[0]
    shutil.rmtree(tmp_path / "in")
    with pytest.raises(PictreeError, match="no longer in"):
        export(contents, tmp_path / "again")
    with pytest.raises(PictreeError, match="embeddings"):
        export(model(tmp_path, on_disk=False), tmp_path / "again")


def test_a_full_disk_leaves_no_half_copy(contents, tmp_path, monkeypatch):
    def fill(source, target):
        target.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill)
    with pytest.raises(PictreeError, match="No space left"):
        export(contents, tmp_path / "out", copy=True)
    assert snapshot(tmp_path / "out") == {}
