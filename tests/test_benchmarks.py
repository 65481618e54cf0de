"""The benchmarks import, build their sets from archives laid out like the public ones, and score known answers."""

import io
import json
import zipfile
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from benchmarks import data, scores


def png(size=(40, 20)):
    stream = io.BytesIO()
    Image.new("RGB", size, "red").save(stream, "png")
    return stream.getvalue()


@pytest.fixture
def publish(monkeypatch):
    """Every download gives an archive of these members, and every single picture is a plain one."""

    def serve(members):
        def retrieve(address, file):
            with zipfile.ZipFile(file, "w") as archive:
                for name, content in members.items():
                    archive.writestr(f"top/{name}", content or png())
            return file, None

        monkeypatch.setattr(data, "urlretrieve", retrieve)
        monkeypatch.setattr(data, "urlopen", lambda address: io.BytesIO(png((896, 448))))

    return serve


@pytest.mark.parametrize("file", sorted(Path(data.__file__).parent.glob("[a-z]*.py")), ids=lambda file: file.stem)
def test_each_imports(file):
    assert import_module(f"benchmarks.{file.stem}").__doc__


@pytest.mark.parametrize(
    ("name", "members", "labels"),
    [
        ("faces", ["faces/s1/1.pgm", "copy/s1/1.pgm", "faces/s2/1.pgm", "plot.png"], ["s1", "s2"]),
        ("objects", ["test/fox/a.png", "train/bee/b.png"], ["fox"]),
        ("styles", ["PACS/sketch/dog/a.png", "plot.png"], ["dog"]),
        ("things", [f"101_ObjectCategories/{k}/{i}.jpg" for k in ("ant", "Faces_easy") for i in range(7)], ["ant"] * 2),
        ("web", ["n01484850_great_white_shark.JPEG"], ["great white shark"]),
    ],
)
def test_class_folders_become_a_set(publish, tmp_path, name, members, labels):
    publish(dict.fromkeys(members))
    data.build_missing(tmp_path, [name])
    table = pd.read_csv(tmp_path / name / "labels.csv")
    assert sorted(table.label) == labels
    assert sorted(file.name for file in (tmp_path / name / "images").iterdir()) == list(table.file)


def test_classes_get_their_groups(publish, tmp_path):
    classes = ["tench", "goldfish", "stingray", "triceratops", "banjo"]
    publish(dict.fromkeys(f"n{number:08}_{name}.JPEG" for number, name in enumerate(classes)))
    data.build_missing(tmp_path, ["web"])
    groups = pd.read_csv(tmp_path / "web" / "labels.csv").set_index("label").group.fillna("")
    assert list(groups[classes]) == ["fish", "fish", "fish", "", "musical instrument"]


def test_aerial_words_follow_their_tiles(publish, tmp_path):
    captions = json.dumps({"images": [{"filename": "2.tif", "sentences": [{"raw": "A river."}]}]})
    tags = "IMAGE\tsand\twater\nbeach00\t1\t1\nriver00\t0\t1\n"
    publish({"a/beach00.tif": None, "b/river00.tif": None, "data/multilabels.csv": tags, "data/dataset.json": captions})
    data.build_missing(tmp_path, ["aerial"])
    labels, tags, said = (pd.read_csv(tmp_path / "aerial" / f"{n}.csv") for n in ("labels", "tags", "captions"))
    assert labels.merge(tags).merge(said)[["label", "tags"]].values.tolist() == [["river", "water"]]


def test_outlines_shrink_with_their_photograph(publish, tmp_path):
    things = [
        {"image_id": 7, "iscrowd": 0, "category_id": kind, "area": area, "segmentation": [[0, 0, 100, 50]]}
        for kind, area in ((1, 50_000), (2, 50))
    ]
    coco = {
        "images": [{"id": 7, "file_name": "7.jpg", "width": 896, "height": 448}],
        "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "cup"}],
        "annotations": things,
    }
    said = {"annotations": [{"id": 1, "image_id": 7, "caption": "A dog."}]}
    publish({"instances_val2017.json": json.dumps(coco), "captions_val2017.json": json.dumps(said)})
    (tmp_path / "images").mkdir()
    data.everyday(tmp_path, count=1)
    assert pd.read_csv(tmp_path / "tags.csv").values.tolist() == [["7.jpg", "dog", "cup"]]
    assert pd.read_csv(tmp_path / "captions.csv").values.tolist() == [["7.jpg", "A dog."]]
    assert json.loads((tmp_path / "instances.json").read_text())["annotations"][0]["segmentation"][0] == [0, 0, 50, 25]


def test_scores_of_a_known_tree():
    assert scores.tree_scores([(1,), (1,), (2,), (2,)], list("aabb"))["purity"] == 1
    assert scores.tree_scores([(1,), (2,), (1,), (2,)], list("aabb"))["purity"] == 0.5
    truth = [{"file": "a", "issue": "dark"}, {"file": "b", "issue": "dark"}]
    assert scores.audit([{"file": "a", "issue": "dark"}], truth) == {"dark": pytest.approx(2 / 3)}
