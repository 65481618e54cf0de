"""What corrections teach a refit, and how quickly a model of 100,000 pictures takes an edit and a `sync`."""

import gc
import os
import statistics
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import pictree
from benchmarks.common import fresh_process, print_table, read_rows, timed
from pictree._analysis.identity.folders import survey_folders
from pictree._app import edit
from pictree._core.run import Progress, Run
from pictree._io.store.change import change_model
from pictree._io.store.reader import read_model
from pictree._io.store.writer import writing

CORRECTIONS, SEEDS, LARGE = 50, (0, 1, 2), 100_000


def main(data: Path) -> None:
    labels = {row["file"]: row["label"] for row in read_rows(data / "aerial" / "labels.csv")}
    rows = []
    for seed in SEEDS:
        model = pictree.fit(data / "aerial" / "images", seed=seed, name=False, progress=False)
        contents = model._contents
        rows.append((seed, *corrected(model, labels, seed)))
    print_table(["Seed", "Misplaced", "Net gain of other pictures", "Net gain of a refit without corrections"], rows)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Work on 100,000 pictures", "Seconds"], timings(contents, Path(scratch)))


def misplaced(model: pictree.Model, labels: dict[str, str]) -> tuple[set[str], dict[str, int]]:
    """The pictures in a subject whose commonest class is not theirs, and each class's largest subject."""
    subjects = dict(model.export()[["file", "subject"]].values)
    usual, homes = {}, {}
    for (subject, label), _ in Counter((subjects[file], labels[file]) for file in subjects).most_common():
        if usual.setdefault(subject, label) == label:
            homes.setdefault(label, subject)
    return {file for file, subject in subjects.items() if usual[subject] != labels[file]}, homes


def corrected(model: pictree.Model, labels: dict[str, str], seed: int) -> tuple[int, int, int]:
    """Misplaced pictures, chosen at random, go to their class's subject, or to a new node where it has none."""
    wrong, homes = misplaced(model, labels)
    chosen = set(np.random.default_rng(seed).permutation(sorted(wrong))[:CORRECTIONS].tolist())
    control = pictree.Model(model._stored, None, model._options).refit()
    for label in sorted({labels[file] for file in chosen}):
        files = [file for file in chosen if labels[file] == label]
        model.move(homes[label], files) if label in homes else model.new_node(0, files)
    gains = [len(wrong - chosen) - len(misplaced(one, labels)[0] - chosen) for one in (model.refit(), control)]
    return len(wrong), *gains


def timings(contents, scratch: Path) -> list[tuple[str, float]]:
    """On the fitted model with its pictures repeated. The files are empty, so any that was read would be noticed."""
    large, folder, model = (
        contents.take(np.arange(LARGE) % len(contents.pictures)),
        scratch / "pictures",
        scratch / "model",
    )
    files = [f"{row // 1000:03}/{row:06}.jpg" for row in range(LARGE)]
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    stamps = np.array([(0, (folder / file).stat().st_mtime_ns) for file in files])
    pictures = replace(large.pictures, files=files, relative=files, folders=[str(folder)], stamps=stamps, next_id=0)
    with writing(model, Progress()) as writer:
        held = [writer.commit(replace(large, pictures=pictures), {}, "")]
    subjects = large.tree.ids[large.tree.is_subject].tolist()

    def in_memory(change) -> float:
        stored, seconds = timed(lambda: change_model(model, change, Progress(), held=held[-1]))
        held.append(stored)
        return seconds

    def command(*arguments) -> float:
        return fresh_process(["-m", "pictree", *arguments])[1]

    def listing() -> None:
        for inside in os.scandir(folder):
            [(entry.name, entry.stat().st_size) for entry in os.scandir(inside)]

    gc.set_threshold(50_000)  # as the command does
    work = {
        "Move 100 pictures, with the model open as in `serve`": lambda n: in_memory(
            lambda old: edit.move(old, subjects[n], range(100 * n, 100 * n + 100))
        ),
        "Merge two subjects, likewise": lambda n: in_memory(
            lambda old: edit.merge(old, subjects[n], [subjects[-1 - n]])
        ),
        "Undo, likewise": lambda n: in_memory(edit.undo),
        "`pictree edit move`, from the start of Python": lambda n: command(
            "edit", model, "move", subjects[n], files[n]
        ),
        "Listing the files with their sizes": lambda n: timed(listing)[1],
        "`sync` with nothing changed, with the model open": lambda n: timed(
            lambda: survey_folders(held[-1].contents, False, Run())
        )[1],
        "`pictree sync`, from the start of Python": lambda n: command("sync", model),
    }
    rows = [(name, statistics.median(map(one, range(3)))) for name, one in work.items()]
    assert not survey_folders(read_model(model).contents, False, Run())
    return rows
