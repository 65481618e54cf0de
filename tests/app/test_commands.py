"""Each command that reads a model, and how commands fail."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.app.helpers import HOG, identity, paths, refusal, rows, snapshot, subject, succeed

PICTREE = [sys.executable, "-m", "pictree"]


def test_fit_groups_the_subjects_and_show_prints_every_node(fitted):
    subjects = {}
    for file, path in paths(fitted).items():
        subjects.setdefault(path, set()).add(subject(file))
    assert len(subjects) >= 4 and all(len(found) == 1 for found in subjects.values())
    nodes, shown = rows("export", fitted, "--what", "nodes"), succeed("show", fitted).out
    assert list(nodes[0])[:5] == ["node", "parent", "depth", "size", "name"]
    assert all(f"[{node['node']}] {node['name']} ({node['size']})" in shown for node in nodes)
    assert "Attributes" in shown and rows("show", fitted) == nodes


def test_show_can_be_narrowed(fitted):
    assert [row["node"] for row in rows("show", fitted, "--node", 1, "--depth", 0)] == ["1"]
    assert "[0]" not in succeed("show", fitted, "--node", 1).out
    assert "groups in it" in succeed("show", fitted, "--depth", 0).out


def test_every_table_has_the_same_rows_in_every_format(fitted):
    for what in ("pictures", "nodes", "attributes", "attribute-summary", "outliers", "near-copies", "doubtful-tags"):
        records = json.loads(succeed("export", fitted, "--what", what, "--format", "json").out)
        assert [list(record) for record in records] == [list(row) for row in rows("export", fitted, "--what", what)]
        assert len(succeed("export", fitted, "--what", what).out.splitlines()) == len(records) + 1
    assert json.loads(succeed("export", fitted, "--what", "tree").out)["tree"]["size"] == 40


def test_export_writes_folders_and_sidecars(fitted, tmp_path):
    succeed("export", fitted, "--folders", tmp_path / "tree", "--copy", "--xmp", tmp_path / "xmp")
    copies = list((tmp_path / "tree").rglob("*.jpg"))
    assert len(copies) == len(list((tmp_path / "xmp").glob("*.xmp"))) == 40
    assert not any(copy.is_symlink() for copy in copies)


def test_questions_are_answered_and_leave_the_model_alone(fitted, collection):
    before, unseen, own = snapshot(fitted), collection / "unseen", paths(fitted)
    assert {row["file"]: row["path"] for row in rows("place", fitted, collection / "first")} == own
    for row in rows("place", fitted, unseen):
        assert row["path"] in {path for file, path in own.items() if subject(file) == subject(row["file"])}
    tags = rows("tag", fitted, unseen, "--top", 1)
    assert len(tags) == 8 and all(row["word"] == subject(row["file"]) for row in tags)
    assert len(rows("tag", fitted, "--top", 2)) == 80
    assert {subject(row["file"]) for row in rows("search", fitted, "--text", "cup", "--top", 10)} == {"cup"}
    assert subject(rows("search", fitted, "--image", unseen / "face-11.jpg")[0]["file"]) == "face"
    assert rows("search", fitted, "--image", "cup-03.jpg")[0]["file"] == "cup-03.jpg"
    scores = rows("score", fitted, unseen)
    assert len(scores) == 8 and list(scores[0]) == list(rows("export", fitted, "--what", "attributes")[0])
    assert snapshot(fitted) == before


def test_scan_and_fit_agree_on_what_is_skipped_and_copies_are_listed(collection, tmp_path):
    pictures = shutil.copytree(collection / "unseen", tmp_path / "holiday" / "beach")
    (pictures / "broken.jpg").write_bytes((pictures / "cup-11.jpg").read_bytes()[:700])
    shutil.copy(pictures / "cup-11.jpg", pictures / "twin.jpg")
    scanned = rows("scan", pictures.parent, "--folder-words")
    assert {row["words"] for row in scanned if row["status"] == "ok"} == {"beach"}
    result = succeed("fit", pictures, "-o", pictures / "model", *HOG, "--no-attributes")
    assert "broken.jpg" in result.err and "1 file skipped" in result.out
    assert result.err.splitlines()[-1].startswith("For names, keywords and search")
    skipped = rows("export", pictures / "model", "--what", "skipped")
    assert [row["reason"] for row in skipped] == [row["status"] for row in scanned if row["status"] != "ok"]
    assert {"cup-11.jpg", "twin.jpg"} <= {
        row["file"] for row in rows("export", pictures / "model", "--what", "near-copies")
    }
    assert "--words" in refusal("tag", pictures / "model", pictures)
    assert "pictree attributes" in refusal("score", pictures / "model", pictures)


def test_a_new_name_reaches_show_export_and_the_report_and_can_be_taken_back(model):
    before = identity(model)
    succeed("rename", model, 1, "  [red]mine\x1b[2J\n")
    succeed("rename", model, 0, "shiny", "--attribute")
    assert "[1] [red]mine\\u001b[2J (" in succeed("show", model).out
    assert "shiny" in next(iter(succeed("export", model, "--what", "attributes").out.splitlines()))
    assert identity(model)[1] != before[1]
    succeed("rename", model, 1, "")
    succeed("rename", model, 0, "", "--attribute")
    assert identity(model)[1] == before[1]


def test_report_writes_the_same_report_again(model, tmp_path):
    page = (model / "report.html").read_bytes()
    (model / "report.html").unlink()
    succeed("report", model)
    succeed("report", model, "-o", tmp_path / "copy.html")
    assert (model / "report.html").read_bytes() == (tmp_path / "copy.html").read_bytes() == page
    assert "--overwrite" in refusal("report", model, "-o", tmp_path / "copy.html")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit missing -o out", "missing does not exist"),
        ("fit empty -o out", "no pictures in empty"),
        ("fit -o out", "No pictures were given"),
        ("fit first/cup-01.jpg -o out", "at least two pictures"),
        ("fit first", "--output"),
        ("fit first -o first --overwrite", "not a pictree model"),
        ("fit first -o first/cup-01.jpg", "not a folder"),
        ("fit first -o first/cup-01.jpg/out", "cup-01.jpg"),
        ("fit first -o model", "--overwrite"),
        ("fit first -o out/deep --words missing.csv", "missing.csv"),
        ("fit first -o out --features sift", "sift"),
        ("fit first -o out --max-depth 0", "--max-depth"),
        ("fit first -o out --seed x", "--seed"),
        ("fit first -o out --jobs 0", "jobs"),
        ("fit first -o out --size 5", "size"),
        ("fit first -o out --features hog --size 224", "--size"),
        ("fit first -o out --features hog --embeddings e.npz", "only one"),
        ("fit first -o out --weights missing", "missing"),
        ("fit first -o out --no-name --exact", "--no-name"),
        ("fit first -o out --name --vocabulary missing.txt", "missing.txt"),
        ("fit first -o out --detial fine", "--detail"),
        ("attributes -o out", "No pictures were given"),
        ("demo -o model", "--overwrite"),
        ("shwo model", "shwo"),
        ("show missing", "no model at missing"),
        ("show first", "not a pictree model"),
        ("show model/report.html", "is a file"),
        ("show model --node 999", "no node 999"),
        ("export model --copy", "--folders"),
        ("export model --what tree --format csv", "JSON"),
        ("export model --xmp out --what nodes", "--what"),
        ("place model broken.jpg", "Cannot read broken.jpg"),
        ("place model first --embeddings e.npz", "no --embeddings"),
        ("tag model first --top 0", "--top"),
        ("search model", "--text"),
        ("search model --text cup --image cup-01.jpg", "either"),
        ("search model --image first", "one picture"),
        ("add out first", "no model at out"),
        ("rename model 999 x", "no node 999"),
        ("relink model empty", "None of the model's pictures"),
    ],
)
def test_a_mistake_is_told_plainly_and_changes_nothing(line, cause, model, collection, monkeypatch):
    monkeypatch.chdir(model.parent)
    shutil.copytree(collection / "first", "first")
    Path("empty").mkdir()
    Path("broken.jpg").write_text("no picture")
    before = snapshot(model.parent)
    assert cause in refusal(*line.split())
    assert snapshot(model.parent) == before and not Path("out").exists()


def test_an_empty_output_does_not_mean_the_current_folder(collection, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "not a path" in refusal("fit", collection / "first", "-o", "")


def imported_by(*arguments):
    script = "import sys; from pictree._cli.main import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True, check=True)
    return set(done.stdout.decode().splitlines()[-1].split())


def test_quick_commands_import_no_slow_library(fitted, collection):
    assert not imported_by("fit", "--help") & {"numpy", "PIL"}
    for verb in ("place", "tag"):
        assert not imported_by(verb, fitted, collection / "unseen") & {"sklearn", "pandas", "scipy.stats", "onnx"}


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes")
def test_a_closed_pipe_ends_a_command_silently(fitted):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PICTREE, "export", fitted], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_data_is_utf8_and_the_outline_survives_in_an_ascii_terminal(model):
    succeed("rename", model, 1, "café")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert b"`-- " in subprocess.check_output([*PICTREE, "show", model], env=environment)
    assert "café".encode() in subprocess.check_output([*PICTREE, "show", model, "--format", "csv"], env=environment)
