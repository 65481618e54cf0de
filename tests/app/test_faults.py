"""Kills, Ctrl-C, full disks and second writers, in real processes."""

import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from pictree._core.run import Progress
from pictree._io.store.checkpoints import FolderCheckpoints
from pictree._io.store.manifest import current_text
from pictree._io.store.writer import writing
from pictree._samplers import driver
from tests.app.faults import KILLED, forked, interrupt, kill, no_space, strike_at, wrecks
from tests.app.helpers import HOG, command, identity, paths, refusal, rows, snapshot, succeed

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture
def fit(collection, fitted):
    """`fitted` has warmed this process."""
    return ("fit", collection / "unseen", *HOG, "--jobs", 1, "-o")


def leftovers(model):
    manifest = current_text(model).decode()
    manifest += "".join(part.read_text() for part in (model / "parts").glob("*.json") if part.name in manifest)
    known = {"pictree.json", "report.html", ".pictree-lock"}
    return [
        file for file in model.rglob("*") if file.is_file() and file.name not in known and file.name not in manifest
    ]


@pytest.mark.parametrize("verb", ["fit", "add", "rename"])
def test_any_fault_while_writing_leaves_the_old_model_or_the_new_with_its_report(verb, model, collection):
    arguments = {
        "fit": lambda: ("fit", collection / "unseen", *HOG, "-o", model, "--overwrite"),
        "add": lambda: ("add", model, collection / "other"),
        "rename": lambda: ("rename", model, 1, "mine"),
    }[verb]()
    old = identity(model)
    found = wrecks(arguments, model, [kill, no_space, interrupt] if verb in ("add", "rename") else [kill])
    new = identity(model)
    assert old[0] != new[0] and old[1] != new[1] and not leftovers(model)
    states = {folder: identity(folder) for folder, _ in found}
    assert {states[folder] for folder, result in found if result == KILLED} == {old, new}
    for folder, result in found:
        assert states[folder] in {"OSError": [old], "absorbed": [new], None: [new]}.get(result, [old, new]), folder
        assert result != "OSError" or not leftovers(folder)
        with writing(folder, Progress()):  # the next writer tidies up without changing the outcome
            pass
        assert identity(folder) == states[folder] and not list(folder.glob(".pictree-next*"))
    wreck = next(folder for folder, _ in reversed(found) if states[folder] == old)
    succeed("report", wreck)
    assert identity(wreck) == old and not leftovers(wreck)


@pytest.mark.parametrize("release", ["this", "first"])
def test_any_fault_in_an_edit_or_a_migration_leaves_the_old_model_or_the_new(release, model):
    if release == "first":
        shutil.rmtree(model)
        shutil.copytree(Path(__file__).parents[1] / "io/store/version-1/model", model)
    old = paths(model)
    found = wrecks(("edit", model, "move", 0, "cup-01.jpg"), model, [kill, no_space])
    new = {**old, "cup-01.jpg": ""}
    assert paths(model) == new != old and not leftovers(model)
    assert any(paths(folder) == old for folder, result in found if result == KILLED)
    for folder, result in found:
        assert paths(folder) in {"OSError": [old], "absorbed": [new], None: [new]}.get(result, [old, new]), folder


def test_ctrl_c_while_starting_prints_no_traceback():
    script = (
        "import runpy, signal, sys\n"
        "sys.addaudithook(lambda e, a: e == 'import' and a[0] == 'typer' and signal.raise_signal(signal.SIGINT))\n"
        "runpy.run_module('pictree', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("options", [("--to", "out/rows.csv"), ("--folders", "out", "--copy", "--overwrite")], ids=str)
def test_an_export_that_is_stopped_leaves_no_temporary_file_for_long(options, model, monkeypatch):
    def stopped(fault):
        def work():
            sys.addaudithook(lambda event, arguments: event == "os.rename" and fault())
            return command("export", model, *options).status

        return forked(work), list(Path("out").rglob(".pictree-*.tmp"))

    monkeypatch.chdir(model.parent)
    assert stopped(interrupt) == (130, [])
    status, drafts = stopped(kill)
    assert status == KILLED and drafts
    succeed("export", model, *options)
    assert not list(Path("out").rglob(".pictree-*.tmp"))


def test_a_first_fit_that_is_killed_anywhere_resumes_to_the_same_model(fit, tmp_path):
    found = wrecks((*fit, tmp_path / "model"), tmp_path / "model", [kill])
    whole, early = identity(tmp_path / "model"), []
    for point in range(4):  # making the folder, locking it and claiming it
        early.append(tmp_path / f"early-{point}")
        assert forked(lambda point=point: (strike_at(point, early[-1], kill), command(*fit, early[-1]))) == KILLED
        assert "Error" in refusal("show", early[-1])
    for folder, _ in found:
        shown = command("show", folder)
        assert identity(folder) == whole if shown.status == 0 else "--resume" in shown.err
    for folder in [early[2], *(folder for folder, _ in found[-6::2])]:
        succeed(*fit, folder, "--resume")
        assert identity(folder) == whole and not leftovers(folder)


def stopped_at_checkpoint(arguments, number, fault):
    def work():
        save, calls = FolderCheckpoints.save, count(1)

        def save_and_strike(*parts):
            save(*parts)
            if next(calls) == number:
                fault()

        driver.CHECKPOINT_SECONDS, FolderCheckpoints.save = -1, save_and_strike
        return command(*arguments)

    return forked(work)


@pytest.mark.parametrize("verb", [("fit",), ("fit", "--preset", "published"), ("attributes",)], ids=" ".join)
def test_resuming_after_ctrl_c_and_a_kill_ends_as_an_unbroken_run(verb, collection, tmp_path, monkeypatch):
    start, model = (*verb, collection / "first", *HOG, "--jobs", 1, "-o"), tmp_path / "model"
    succeed(*start, tmp_path / "unbroken")
    result = stopped_at_checkpoint((*start, model), 1, interrupt)
    assert result.status == 130 and "--resume" in result.err and "Traceback" not in result.err
    assert "--resume" in refusal("show", model)
    assert stopped_at_checkpoint((*start, model, "--resume"), 2, kill) == KILLED

    load, loaded = FolderCheckpoints.load, []
    monkeypatch.setattr(FolderCheckpoints, "load", lambda *parts: loaded.append(load(*parts)) or loaded[-1])
    succeed(*start, model, "--resume")
    assert any(loaded) and identity(model) == identity(tmp_path / "unbroken") and not leftovers(model)
    assert "finished already" in succeed(*start, model, "--resume").err


def test_a_checkpoint_of_other_settings_is_not_used_and_resume_overwrites_nothing(fit, tmp_path):
    model = tmp_path / "model"
    succeed(*fit, tmp_path / "unbroken", "--seed", 1)
    assert stopped_at_checkpoint((*fit, model), 3, kill) == KILLED
    assert "starts afresh" in succeed(*fit, model, "--resume", "--seed", 1).err
    assert identity(model) == identity(tmp_path / "unbroken")
    assert "--overwrite" in refusal(*fit, model, "--resume")


def test_a_disk_that_fills_in_the_middle_of_a_file_is_told_plainly(model, collection):
    def work():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
        return command("add", model, collection / "other")

    succeed("place", model, collection / "other")  # puts the features in the cache
    before, result = snapshot(model), forked(work)
    assert result.status == 1 and f"Cannot write the model in {model}" in result.err and snapshot(model) == before


def test_two_processes_that_change_one_model_both_count(model, collection):
    commands = [("rename", model, 1, "mine"), ("add", model, collection / "unseen")]
    with writing(model, Progress()):
        processes = [
            subprocess.Popen([sys.executable, "-m", "pictree", *map(str, arguments)], stderr=subprocess.PIPE, text=True)
            for arguments in commands
        ]
        assert all("Waiting" in process.stderr.readline() for process in processes)
        assert len(paths(model)) == 40
    assert [process.communicate() and process.returncode for process in processes] == [0, 0]
    assert len(paths(model)) == 48 and rows("export", model, "--what", "nodes")[1]["name"] == "mine"
