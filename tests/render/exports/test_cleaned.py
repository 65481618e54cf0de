"""A cleaned data set has its own layout, and every picture still has its own annotations."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from pictree._analysis.audit.cleaning import Cleaned
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.pictures.discover import discover
from pictree._records.blobs import Blobs
from pictree._records.contents import Contents
from pictree._records.features import FeatureSettings, View
from pictree._records.pictures import Pictures
from pictree._render.exports.cleaned import export_cleaned


def write(root, files):
    """A picture is given as its grey level."""
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, int):
            Image.new("L", (8, 8), data).save(root / name)
        else:
            (root / name).write_text(data if isinstance(data, str) else json.dumps(data), "utf-8")
    return root


def clean(folder, out, splits, labels=None):
    """`splits` has each picture that is kept. The result has each file's text, or a picture's grey level."""
    found = discover(folder)
    files, count, none = [one.file for one in found], len(found), Blobs.of([b""] * len(found))
    places = [str(found[0].folder)], np.zeros(count, int), [one.relative for one in found]
    pictures = Pictures(files, *places, files, np.ones((count, 2), int), [[]] * count, none, [])
    labels = [(labels or {}).get(file) for file in files]
    result = Cleaned([file in splits for file in files], labels, [splits.get(file) for file in files], [[]] * count)
    export_cleaned(
        Contents(pictures, View(FeatureSettings(), np.zeros((count, 1)), none, None)), result, out, False, Run()
    )
    return {
        file.relative_to(out).as_posix(): Image.open(file).getpixel((0, 0))
        if file.suffix in (".jpg", ".png")
        else file.read_text("utf-8", "replace")
        for file in out.rglob("*.*")
    }


def box(kind):
    return f"{kind} 0.5 0.5 0.2 0.2\n"


@pytest.mark.parametrize("layout", ["{split}/{kind}", "{kind}/{split}"])
def test_yolo_boxes_follow_a_picture_into_a_split_that_has_its_name(layout, tmp_path):
    def path(split, name):
        return layout.format(split=split, kind="labels" if name.endswith("txt") else "images") + "/" + name

    given = {"data.yaml": "path: /elsewhere\ntrain: ../a\nval: ../b\nnames:\n  0: no\n  1: é\n", "labels.cache": "old"}
    for level, (split, stem) in enumerate([("train", 1), ("valid", 1), ("valid", 2), ("valid", 3)]):
        given |= {path(split, f"{stem}.png"): level, path(split, f"{stem}.txt"): box(level)}
    kept = {path("train", "1.png"): "train", path("valid", "1.png"): "train", path("valid", "2.png"): "valid"}
    files = clean(write(tmp_path / "set", given), tmp_path / "out", kept)
    folders = {"train": path("train", "").rstrip("/"), "val": path("valid", "").rstrip("/")}
    assert yaml.safe_load(files.pop("data.yaml")) == {"names": {0: "no", 1: "é"}, **folders}
    assert files == {
        **{path("train", "1.png"): 0, path("train", "1_2.png"): 1, path("valid", "2.png"): 2},
        **{path("train", "1.txt"): box(0), path("train", "1_2.txt"): box(1), path("valid", "2.txt"): box(2)},
    }


def test_a_flat_set_that_was_fitted_on_its_images_gets_splits_around_boxes_and_masks(tmp_path):
    given = {"data.yaml": "train: images\nval: images\nnames: [a, b]"}
    for n in (0, 1):
        given |= {f"images/p{n}.jpg": 0, f"labels/p{n}.txt": box(n), f"masks/p{n}.png": n}
    files = clean(write(tmp_path / "set", given) / "images", tmp_path / "out", {"p0.jpg": "train", "p1.jpg": "test"})
    settings = yaml.safe_load(files["data.yaml"])
    assert [settings[split] for split in ("train", "val", "test")] == ["train/images", "test/images", "test/images"]
    assert (files["test/labels/p1.txt"], files["test/masks/p1.png"], len(files)) == (box(1), 1, 7)


def test_yolo_lists_lead_to_the_cleaned_pictures(tmp_path):
    root = tmp_path / "set"
    given = {"data.yaml": "train: train.txt\nval: val.txt\nnames: [a]", "val.txt": "./images/c.jpg\r\n./images/d.jpg"}
    given |= {"train.txt": f"{root}/images/a b.jpg\n{root}/images/b.jpg"}
    for stem in ("a b", "b", "c", "d"):
        given |= {f"images/{stem}.jpg": 0, f"labels/{stem}.txt": box(0)}
    kept = {"images/a b.jpg": None, "images/c.jpg": "train", "images/d.jpg": None}
    files = clean(write(root, given), tmp_path / "out", kept)
    assert (files["train.txt"], files["val.txt"]) == ("./images/a b.jpg\n./images/c.jpg\n", "./images/d.jpg\n")
    assert yaml.safe_load(files["data.yaml"])["val"] == "val.txt"


def coco(classes, **pictures):
    return {
        "info": {"year": 2017},
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "images": [{"id": number, "file_name": f"{stem}.png"} for number, stem in enumerate(pictures)],
        "annotations": [
            {"id": number, "image_id": number, "category_id": classes.index(name) + 1, "bbox": [0, 0, 1, 1]}
            for number, name in enumerate(pictures.values())
        ],
    }


def classes_in(text):
    document = json.loads(text)
    names, files = (
        {one["id"]: one[key] for one in document[part]}
        for part, key in (("categories", "name"), ("images", "file_name"))
    )
    assert len(files) == len(document["images"]) == len({one["id"] for one in document["annotations"]})
    return {files[one["image_id"]]: names[one["category_id"]] for one in document["annotations"]}


@pytest.mark.parametrize(
    ("folder", "listing"), [("{}2017", "annotations/instances_{}2017.json"), ("{}", "{}/_annotations.coco.json")]
)
def test_coco_entries_follow_their_pictures_with_free_ids_and_their_own_classes(folder, listing, tmp_path):
    train, val = folder.format("train"), folder.format("val")
    given = {f"{train}/a.png": 0, f"{val}/a.png": 1, f"{val}/b.png": 2, f"{val}/c.png": 3}
    given[listing.format("train")] = coco(["cat"], a="cat")
    given[listing.format("val")] = coco(["dog", "cat"], a="dog", b="cat", c="dog")
    kept = {f"{train}/a.png": "train", f"{val}/a.png": "train", f"{val}/b.png": "val"}
    files = clean(write(tmp_path / "set", given), tmp_path / "out", kept)
    assert classes_in(files.pop(listing.format("train"))) == {"a.png": "cat", "a_2.png": "dog"}
    assert classes_in(files.pop(listing.format("val"))) == {"b.png": "cat"}
    assert files == {f"{train}/a.png": 0, f"{train}/a_2.png": 1, f"{val}/b.png": 2}


def test_one_coco_file_becomes_one_for_each_new_split(tmp_path):
    given = {"images/a.png": 0, "images/b.png": 1, "annotations/instances.json": coco(["cat"], a="cat", b="cat")}
    files = clean(write(tmp_path / "set", given), tmp_path / "out", {"images/a.png": "train", "images/b.png": "test"})
    assert classes_in(files["annotations/instances_test.json"]) == {"b.png": "cat"} and len(files) == 4


def test_a_damaged_coco_file_is_named_and_nothing_is_written(tmp_path):
    given = {"images/a.png": 0, "annotations/instances.json": '{"images": ['}
    with pytest.raises(PictreeError, match=r"instances\.json, so nothing was written"):
        clean(write(tmp_path / "set", given), tmp_path / "out", {"images/a.png": None})
    assert not (tmp_path / "out").exists()


def test_voc_pictures_stay_and_their_lists_change(tmp_path):
    lists = {
        "train": "a\n",
        "val": "b\n",
        "trainval": "a\nb\n",
        "test": "c\nd\n",
        "cat_train": "a  1\n",
        "cat_test": "c -1\nd  1",
    }
    given = {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    for stem in "abcd":
        given |= {f"JPEGImages/{stem}.jpg": 0, f"Annotations/{stem}.xml": f"<annotation>{stem}</annotation>"}
    kept = {"JPEGImages/a.jpg": "train", "JPEGImages/c.jpg": "train", "JPEGImages/d.jpg": "test"}
    files = clean(write(tmp_path / "set", given), tmp_path / "out", kept)
    lists = {
        "train": "a\nc\n",
        "val": "",
        "trainval": "a\nc\n",
        "test": "d\n",
        "cat_train": "a  1\nc -1\n",
        "cat_test": "d  1\n",
    }
    assert files == {
        **{name: data for name, data in given.items() if Path(name).stem in "acd"},
        **{f"ImageSets/Main/{name}.txt": text for name, text in lists.items()},
    }


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_the_rows_of_a_metadata_file_follow_their_pictures(ending, tmp_path):
    root = write(tmp_path / "set", {"a.png": 0, "b.png": 1, "in/c.png": 2})
    table = pd.DataFrame({"file_name": ["a.png", "b.png", "in/c.png"], "text": ['=one, "é"', "two", "007"]})
    save, options = {
        "csv": (table.to_csv, {"index": False}),
        "jsonl": (table.to_json, {"orient": "records", "lines": True}),
    }.get(ending, (table.to_parquet, {}))
    save(root / f"metadata.{ending}", **options)
    clean(root, tmp_path / "out", {"a.png": "train", "in/c.png": "test"})
    read = {
        "csv": lambda file: pd.read_csv(file, dtype=str),
        "jsonl": lambda file: pd.read_json(file, lines=True, dtype=False),
    }
    for split, row in (("train", 0), ("test", 2)):
        [written] = read.get(ending, pd.read_parquet)(tmp_path / "out" / split / f"metadata.{ending}").to_dict(
            "records"
        )
        assert written == table.iloc[row].to_dict() and (tmp_path / "out" / split / written["file_name"]).exists()


def test_sidecars_still_pair_with_pictures_that_come_together_in_one_class(tmp_path):
    given = {"a/1.jpg": 0, "a/1.xmp": "of a", "b/1.png": 9, "b/1.png.xmp": "of b", "b/1.mov": "video", "b/2.png": 5}
    kept, labels = dict.fromkeys(["a/1.jpg", "b/1.png", "b/2.png"]), {"a/1.jpg": "cat", "b/1.png": "cat"}
    assert clean(write(tmp_path / "set", given), tmp_path / "out", kept, labels) == {
        **{"cat/a_1.jpg": 0, "cat/a_1.xmp": "of a", "b/2.png": 5},
        **{"cat/b_1.png": 9, "cat/b_1.png.xmp": "of b", "cat/b_1.mov": "video"},
    }


def test_a_data_set_in_an_archive_comes_out_unpacked(tmp_path):
    given = {"data.yaml": "train: images\nnames: [a]", "images/a.png": 3, "labels/a.txt": box(0)}
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for name in given:
            archive.write(write(tmp_path / "set", given) / name, name)
    [picture] = discover(tmp_path / "set.zip")
    files = clean(tmp_path / "set.zip", tmp_path / "out", {picture.file: None})
    assert yaml.safe_load(files.pop("data.yaml"))["train"] == "images"
    assert files == {"images/a.png": 3, "labels/a.txt": box(0)}
