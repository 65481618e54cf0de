"""Correcting a tree from the command line."""

import numpy as np
import pytest

from pictree._app import edit as editing
from pictree._io.store.reader import read_model
from pictree._render.tables.tree import nodes_table, pictures_table
from tests.app.helpers import identity, paths, refusal, rows, snapshot, succeed


def nodes(model):
    return {row["node"]: row for row in rows("export", model, "--what", "nodes")}


def leaf(model, file):
    return paths(model)[file].split("/")[-1]


def tables(model):
    """The tagger is fitted again when a drop takes a word away, which may reorder the equal parts of a name."""
    listed = [*rows("export", model), *nodes(model).values()]
    listed = [{**row, "name": set(row["name"].split(", ")), "subject_name": None} for row in listed]
    return listed, [row["word"] for row in rows("tag", model, "--top", 1)]


def test_each_edit_does_what_it_says_and_undo_takes_them_back_exactly(model, collection):
    files, states = snapshot(collection / "first"), []

    def edit(*arguments):
        states.append(tables(model))
        return succeed("edit", model, *arguments).out

    bricks, cups, faces, stars = (leaf(model, f"{name}-01.jpg") for name in ("bricks", "cup", "face", "galaxies"))
    edit("move", bricks, "cup-02.jpg", collection / "first/cup-03.jpg")
    assert leaf(model, "cup-02.jpg") == leaf(model, "cup-03.jpg") == bricks
    edit("merge", cups, faces)
    assert leaf(model, "face-01.jpg") == cups and faces not in nodes(model)
    halves = edit("split", cups).strip(".\n").replace(",", "").split()[-2:]
    assert {leaf(model, "cup-01.jpg"), leaf(model, "face-01.jpg")} == set(halves) and cups not in nodes(model)
    assert min(map(int, halves)) > max(int(row["node"]) for row in states[0][0])
    made = edit("new", 0, "--name", "<b>sky</b>").split()[2]
    assert (nodes(model)[made]["name"], nodes(model)[made]["size"]) == ("<b>sky</b>", "0")
    edit("move-node", stars, made)
    assert paths(model)["galaxies-01.jpg"] == f"{made}/{stars}"
    edit("drop", *(file for file, path in paths(model).items() if path.endswith(f"/{stars}") or path == stars))
    assert "galaxies-01.jpg" not in paths(model) and stars not in nodes(model) and made in nodes(model)
    assert "galaxies-01.jpg" not in succeed("search", model, "--image", collection / "first/galaxies-01.jpg").out
    assert "unchanged" in succeed("add", model, collection / "first/galaxies-01.jpg").out
    assert [row["edit"] for row in rows("edit", model, "history")] == [
        "move",
        "merge",
        "split",
        "new",
        "move-node",
        "drop",
    ]
    while states:
        succeed("edit", model, "undo")
        assert tables(model) == states.pop()
    assert "nothing to undo" in refusal("edit", model, "undo") and snapshot(collection / "first") == files


def test_a_node_merged_from_unlike_subjects_is_no_longer_stable(fitted):
    contents = read_model(fitted).contents
    cup, bricks = contents.tree.ids[contents.tree.subjects()[contents.tree.pictures.node[[10, 0]]]].tolist()
    stars = np.flatnonzero(["galaxies" in file for file in contents.pictures.files])
    mixed = editing.move(editing.merge(contents, cup, [bricks]), cup, stars[:5]).tree
    assert mixed.stability[mixed.row_of(cup)] < 0.85 < contents.tree.stability[contents.tree.row_of(cup)]


def test_redo_makes_each_edit_again_exactly(fitted):
    def state(contents):
        return pictures_table(contents.visible()).records(), nodes_table(contents).records(), contents.history

    contents, states = read_model(fitted).contents, []
    leaves = contents.tree.ids[contents.tree.pictures.node[[0, 10, 20, 30]]].tolist()
    for change in (
        lambda old: editing.move(old, leaves[0], [11, 12]),
        lambda old: editing.merge(old, leaves[1], [leaves[2]]),
        lambda old: editing.split(old, leaves[1]),
        lambda old: editing.new_node(old, 0, "mine", [1]),
        lambda old: editing.move_node(old, leaves[3], old.history[-1].node),
        lambda old: editing.rename(old, leaves[0], "wall"),
        lambda old: editing.drop(old, [2]),
    ):
        states.append(state(contents := change(contents)))
    undone = contents.history
    for _ in undone:
        contents = editing.undo(contents)
    for edit, earlier in zip(undone, states, strict=True):
        contents = editing.redo(contents, edit)
        assert state(contents) == earlier


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("move 999 cup-01.jpg", "no node 999"),
        (f"move {10**30} cup-01.jpg", "no node"),
        ("move 1 cup-01.jpg absent.jpg", "no picture absent.jpg"),
        ("merge 1 1", "into itself"),
        ("merge 1 0", "inside it"),
        ("merge 1 2 999", "no node 999"),
        ("split 0", "root cannot"),
        ("move-node 0 1", "inside it"),
        ("drop absent.jpg", "no picture"),
        ("paint 1", "No such command"),
    ],
)
def test_a_wrong_edit_is_told_plainly_and_changes_nothing(line, cause, fitted):
    before = identity(fitted)
    assert cause in refusal("edit", fitted, *line.split()) and identity(fitted) == before


def test_new_pictures_go_where_the_user_put_their_like(model, collection):
    cups = [file for file in paths(model) if "cup" in file]
    first = succeed("edit", model, "new", 0, *cups[:6])
    made, offered = first.out.split()[2], {row["file"] for row in rows("export", model, "--what", "followers")}
    assert offered and offered <= set(cups[6:]) and "should probably follow" in first.err
    succeed("edit", model, "move", made, *cups[6:])
    assert rows("place", model, collection / "unseen/cup-11.jpg")[0]["path"] == made
    succeed("add", model, collection / "unseen/cup-11.jpg")
    assert paths(model)["cup-11.jpg"] == made
    fit = "fit", collection / "unseen", "-o", model, "--features", "hog"
    assert "2 edits" in refusal(*fit) and "discards 2 edits" in succeed(*fit, "--overwrite").err


def test_a_large_models_report_waits_until_it_is_asked_for(model, monkeypatch):
    monkeypatch.setattr("pictree._app.edit.REFRESHED_UP_TO", 10)
    before = identity(model)
    assert "pictree report" in succeed("edit", model, "move", 1, "cup-01.jpg").err
    assert identity(model)[0] != before[0] and identity(model)[1] == before[1]
    succeed("report", model)
    assert identity(model)[1] != before[1]
    succeed("edit", model, "drop", "cup-01.jpg")
    assert "cup-01.jpg" not in (model / "report.html").read_text()


@pytest.mark.parametrize("ending", ["csv", "json", "parquet"])
def test_a_listing_goes_to_a_file_by_its_ending(ending, model, tmp_path):
    import pandas as pd

    succeed("rename", model, 1, "café, 東京")
    assert succeed("export", model, "--what", "nodes", "--to", tmp_path / f"nodes.{ending}").out == ""
    assert getattr(pd, f"read_{ending}")(tmp_path / f"nodes.{ending}").name[1] == "café, 東京"
    assert ending != "csv" or (tmp_path / "nodes.csv").read_bytes().startswith(b"\xef\xbb\xbfnode,")
    succeed("export", model, "--what", "embeddings", "--to", tmp_path / f"vectors.{ending}")
    placed = tmp_path / "again"
    succeed("fit", "--embeddings", tmp_path / f"vectors.{ending}", "-o", placed, "--sweeps", 1)
    assert set(paths(placed)) == set(paths(model))
    assert "must end in" in refusal("export", model, "--to", tmp_path / "a.jpg")
