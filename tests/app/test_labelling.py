import shutil

import pytest

import pictree
from pictree._analysis.labels.columns import known_classes
from pictree._app.label import rename_class
from pictree._app.select import selected
from pictree._core.run import Run
from pictree._io.store.reader import read_model
from pictree._render.exports.folders import folder_names
from tests.app.helpers import HOG, identity, refusal, rows, subject, succeed


def labels(model):
    return {row["file"]: (row.get("label"), row.get("label_probability")) for row in rows("export", model)}


def given(model):
    return {file: text for file, (text, chance) in labels(model).items() if chance and float(chance) == 1}


def test_select_then_label_then_class_folders(model, tmp_path):
    chosen = [row["file"] for row in rows("select", model, "--count", 8)]
    lines = ["file,label", *(f'{file},"{subject(file)}, old"' for file in chosen), "cup-01.jpg,", "nowhere.jpg,cup"]
    (tmp_path / "sheet.csv").write_text("\n".join(lines))
    told = succeed("label", model, tmp_path / "sheet.csv").err
    assert "nowhere.jpg" in told and "8 labels given, in 4 classes" in told
    assert given(model) == {file: f"{subject(file)}, old" for file in chosen}
    assert sum(text == f"{subject(file)}, old" for file, (text, _) in labels(model).items()) >= 34
    rest = rows("select", model, "--count", 100)
    assert len(rest) == 32 and not {row["file"] for row in rest} & set(chosen) and all(row["guess"] for row in rest)

    succeed("export", model, "--classes", tmp_path / "sure", "--min-probability", 1)
    made = {link.name: link.parent.name for link in (tmp_path / "sure").glob("*/*") if link.is_symlink()}
    assert made == given(model)
    assert "is not empty" in refusal("export", model, "--classes", tmp_path / "sure")


def test_a_node_and_single_files_are_labelled_and_taken_back(model):
    node = rows("export", model, "--what", "nodes")[1]
    succeed("label", model, "--node", node["node"], "--as", "Thing")
    inside = given(model)
    assert len(inside) == int(node["size"])
    other = next(file for file in labels(model) if file not in inside)
    succeed("label", model, "--file", other, "--as", " thing ")
    assert given(model) == {**inside, other: "Thing"}
    succeed("label", model, "--node", 0, "--as", "")
    assert set(labels(model).values()) == {(None, None)}


def test_folders_give_labels_to_the_pictures_still_to_be_sorted(collection, tmp_path):
    for number, file in enumerate(sorted((collection / "first").glob("[bg]*"))):
        folder = tmp_path / "pictures" / (f"{subject(file.name)}/train" if number % 2 else "inbox")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)
    succeed("fit", tmp_path / "pictures", "-o", tmp_path / "model", *HOG)
    assert "bricks, galaxies, inbox" in refusal("label", tmp_path / "model", "--folder-words", "--unsorted", "new")
    succeed("label", tmp_path / "model", "--folder-words", "--unsorted", "Inbox")
    assert all(text == subject(file) for file, (text, _) in labels(tmp_path / "model").items())
    assert len(given(tmp_path / "model")) == 10


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("file,label\ncup-01.jpg,a\ncup-01.jpg,b", (), "both 'a' and 'b'"),
        ("file,label\nx.jpg,a", (), "matches a picture"),
        ("file,label\ncup-01.jpg,", (), "No picture has a label"),
        ("file,label\ncup-01.jpg,a", ("--folder-words",), "one source"),
        ("file,label\ncup-01.jpg,a", ("--names", "a,b"), "goes alone"),
        (None, ("--names", "missing.txt"), "missing.txt"),
        (None, ("--node", 1), "--as"),
        (None, ("--node", 999, "--as", "a"), "no node 999"),
        (None, ("--file", "x.jpg", "--as", "a"), "x.jpg"),
        (None, ("--node", 1, "--as", "a" * 201), "200 characters"),
        (None, ("--folder-words",), "No picture is in a folder"),
    ],
)
def test_a_mistake_changes_nothing(model, tmp_path, table, options, message):
    before = identity(model)
    (tmp_path / "sheet.csv").write_text(table or "")
    assert message in refusal("label", model, *[tmp_path / "sheet.csv"] * bool(table), *options)
    assert identity(model) == before


def test_in_python(fitted, tmp_path):
    model = pictree.load(fitted)
    with pytest.raises(pictree.PictreeError, match="no labels"):
        model.export_classes(tmp_path / "none")
    sheet = model.select(6)
    sheet["label"] = sheet["file"].map(subject)
    model.label(sheet).export_classes(tmp_path / "all", copy=True)
    assert len([file for file in (tmp_path / "all").glob("*/*") if not file.is_symlink()]) == len(model)


def test_pictures_that_were_passed_over_are_not_offered_again(fitted):
    contents = read_model(fitted).contents
    first = selected(contents, 8, Run(1)).tolist()
    assert len({*first, *selected(contents, 8, Run(1), passed=first).tolist()}) == 16


def test_a_class_is_renamed_in_one_edit_even_if_it_came_from_words(fitted):
    contents = read_model(fitted).contents
    assert known_classes(contents) == ["bricks", "cup", "face", "galaxies"]
    renamed = rename_class(contents, "cup", "Mug")
    assert known_classes(renamed) == ["bricks", "face", "galaxies", "Mug"] and len(renamed.history) == 1
    assert known_classes(rename_class(renamed, "mug", "FACE")) == ["bricks", "face", "galaxies"]


def test_names_alone_sort_the_pictures_and_are_an_edit_like_any_other(model, collection, tmp_path, tiny_naming):
    succeed("name", model, *tiny_naming)
    (tmp_path / "classes.txt").write_text("wall\nmug\nStars\n")
    assert "Named 3 classes" in succeed("label", model, "--names", tmp_path / "classes.txt").err
    by_names = labels(model)
    assert {text for text, _ in by_names.values()} <= {"wall", "mug", "Stars"} and not given(model)
    placed = rows("place", model, collection / "unseen", collection / "first" / "cup-01.jpg")
    assert all(row["label"] and float(row["label_probability"]) < 1 for row in placed)
    assert by_names["cup-01.jpg"] in [(row["label"], row["label_probability"]) for row in placed]

    succeed("label", model, "--file", "cup-01.jpg", "--as", "stars")
    assert given(model) == {"cup-01.jpg": "Stars"}
    renamed = rename_class(read_model(model).contents, "wall", "mug")
    assert renamed.pictures.columns["label"].texts == ["Stars", "mug"]
    succeed("edit", model, "undo")
    succeed("label", model, "--names", " wall, mug,Stars,,MUG")
    assert labels(model) == by_names
    succeed("label", model, "--names", "")
    assert set(labels(model).values()) == {(None, None)}


def test_every_label_gets_a_harmless_folder_of_its_own():
    names = folder_names(["..", ".", "a/b", "a:b", "NUL", "../up", "cat"])
    assert sorted(names.values()) == ["_", "_ (2)", "_NUL", "_up", "a_b", "a_b (2)", "cat"]
