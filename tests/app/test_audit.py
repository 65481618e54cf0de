import shutil
from contextlib import chdir

import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from skimage import data

import pictree
from tests.app.helpers import command, identity, refusal, rows, snapshot, succeed


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    """A small training set with four faults in it, and its model."""
    folder, tiles = tmp_path_factory.mktemp("worked"), {}
    for label, pixels in {"brick": data.brick(), "gravel": data.gravel()}.items():
        for n in range(16):
            x, y = 128 * (n % 4), 128 * (n // 4)
            tiles[f"{'test' if n > 12 else 'train'}/{label}/{n}"] = Image.fromarray(pixels[y : y + 128, x : x + 128])
    tiles["test/gravel/seen"] = ImageOps.mirror(tiles["train/gravel/1"])
    tiles["train/gravel/wall"] = tiles.pop("train/brick/5")
    tiles["train/gravel/3"] = tiles["train/gravel/3"].filter(ImageFilter.GaussianBlur(3))
    tiles["train/brick/4"] = ImageEnhance.Brightness(tiles["train/brick/4"]).enhance(0.2)
    for name, tile in tiles.items():
        (folder / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        tile.save(folder / "set" / f"{name}.png")
    succeed("fit", folder / "set", "-o", folder / "model", "--folder-words", "--features", "hog")
    return folder


@pytest.fixture
def audited(worked, tmp_path):
    return shutil.copytree(worked / "model", tmp_path / "model")


def test_what_is_uncertain_is_listed_and_stays_until_it_is_asked_for(worked, tmp_path):
    findings = rows("audit", worked / "model")
    assert list(findings[0])[:5] == ["file", "issue", "score", "related", "suggestion"]
    assert {(row["file"], row["issue"], row["suggestion"]) for row in findings} == {
        ("test/gravel/seen.png", "leak", "move to train"),
        ("test/gravel/seen.png", "copy", "look"),
        ("train/gravel/wall.png", "label", "brick"),
        ("train/gravel/3.png", "blurred", "look"),
        ("train/brick/4.png", "dark", "look"),
    }
    succeed("audit", worked / "model", "--clean", tmp_path / "safe")
    moved = {file.replace("test/gravel/seen", "train/gravel/seen") for file in snapshot(worked / "set")}
    assert set(snapshot(tmp_path / "safe")) == moved
    succeed("audit", worked / "model", "--clean", tmp_path / "all", "--follow", "any", "--split", "80/20")
    links = list((tmp_path / "all").glob("*/*/*"))
    assert len(links) == 30 and all(link.is_symlink() for link in links)
    assert sum(link.parts[-3] == "test" for link in links) == 6
    assert [link.parent.name for link in links if link.name == "wall.png"] == ["brick"]


def test_a_gate_and_the_exports_see_the_folders_as_they_are_now(worked, tmp_path):
    pictures, model = shutil.copytree(worked / "set", tmp_path / "set"), tmp_path / "model"
    (pictures / "test/gravel/seen.png").unlink()
    succeed("fit", pictures, "-o", model, "--folder-words", "--features", "hog")
    succeed("audit", model, "--fail-on", "leak")
    shutil.copy(pictures / "train/brick/0.png", pictures / "test/brick/late.png")
    assert command("audit", model, "--fail-on", "leak").status == 3
    succeed("export", model, "--folders", tmp_path / "tree")
    assert list((tmp_path / "tree").rglob("late.png"))
    pictures.rename(tmp_path / "away")
    assert str(pictures) in refusal("audit", model, "--fail-on", "leak").replace("\n", "")


def test_a_large_model_leaves_its_pixels_to_the_first_audit(worked, tmp_path, monkeypatch):
    monkeypatch.setattr("pictree._app.storing._INSPECTED_AT_ONCE", 10)
    model = tmp_path / "model"
    succeed("fit", worked / "set", "-o", model, "--folder-words", "--features", "hog")
    assert '"uninspected":33' in (model / "report.html").read_text()
    assert rows("audit", model) == rows("audit", worked / "model")
    assert (model / "report.html").read_bytes() == (worked / "model" / "report.html").read_bytes()
    before = identity(model)
    succeed("audit", model)
    assert identity(model) == before


def test_marks_overrule_suggestions_and_settle_the_exit_status(worked, audited, tmp_path):
    before = snapshot(worked / "set")
    assert [command("audit", audited, "--fail-on", one).status for one in ("leak", "tiny,blank", "any")] == [3, 0, 3]
    marks = "file,mark\ntest/gravel/seen.png,Keep\ntrain/brick/0.png,remove\nwall.png,relabel\ntrain/brick/1.png,none"
    (tmp_path / "marks.csv").write_text(marks)
    succeed("audit", audited, "--marks", tmp_path / "marks.csv", "--fail-on", "leak")
    saved = [(row["mark"], row["label"]) for row in rows("audit", audited, "--what", "marks")]
    assert saved == [("keep", ""), ("remove", ""), ("relabel", "brick")]
    assert [row["keep"] for row in rows("export", audited, "--what", "near-copies")] == ["true", "false"]

    succeed("audit", audited, "--clean", tmp_path / "out", "--marked-only", "--copy")
    expected = {file.replace("gravel/wall", "brick/wall"): data for file, data in before.items()}
    del expected["train/brick/0.png"]
    assert snapshot(tmp_path / "out") == expected and snapshot(worked / "set") == before
    succeed("edit", audited, "undo")
    assert rows("audit", audited, "--what", "marks") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--fail-on", "leaks"), "must be one of leak"),
        (("--what", "cleaned", "--split", "80"), "two or three shares"),
        (("--what", "cleaned", "--split", "80/nan"), "two or three shares"),
        (("--split", "80/20"), "go with --clean"),
        (("--what", "cleaned", "--follow", "dark", "--marked-only"), "does not go with"),
        (("--marks", "bare.csv"), "No label is suggested"),
        (("--clean", "."), "is not empty"),
        (("--marks", "marks.csv"), "not 'delete'"),
    ],
)
def test_a_mistake_changes_nothing(audited, tmp_path, options, message):
    before = identity(audited)
    (tmp_path / "marks.csv").write_text("file,mark\nwall.png,delete")
    (tmp_path / "bare.csv").write_text("file,mark,label\nwall.png,relabel,stone\ntrain/brick/0.png,relabel,")
    with chdir(tmp_path):
        assert message in refusal("audit", audited, *options)
    assert identity(audited) == before


def test_a_check_that_could_not_fail_is_refused(fitted):
    assert "two splits" in refusal("audit", fitted, "--fail-on", "leak")


def test_in_python_dropped_pictures_and_given_labels_settle_findings(worked):
    model = pictree.load(worked / "model", progress=False)
    assert model.audit(issues="dark")["file"].tolist() == ["train/brick/4.png"]
    assert all(model.audit(what).empty for what in ("bursts", "classes", "splits"))
    model.drop(["train/gravel/1.png"]).label(files="wall.png", text="brick").mark({"train/brick/4.png": "keep"})
    assert model.audit()["issue"].tolist() == ["blurred", "dark"]
    assert model.audit("cleaned", follow="any").query("not keep")["file"].tolist() == ["train/gravel/3.png"]
