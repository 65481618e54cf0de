"""Raw files, masks and boxes, which go with a picture."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from pictree._core.errors import PictreeError
from pictree._io.datasets.boxes import BoxReader, read_class_names
from pictree._io.datasets.companions import companions
from pictree._io.pictures.discover import discover, survey
from pictree._io.words.gather import WordChoice, gather
from pictree._records.pictures import Pictures
from tests.io.inputs.made import Heard, encoded, gathered, lay_out, packet, quick, scene
from tests.io.pictures.test_cameras import dng

PHOTO = encoded(Image.fromarray(np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)))
MASK = encoded(scene().convert("L").point(lambda level: 255 * (level > 100)))
BOX = "1 0.5 0.5 0.1 0.2\n"
VOC = "<annotation><object><name>dog</name><part><name>head</name></part></object></annotation>"


def shot(second, model="One", raw=False):
    exif = Image.Exif()
    exif.update({272: model, ExifTags.IFD.Exif: {36867: f"2023:06:04 10:21:{second:02}"}})
    return encoded(scene(), "TIFF" if raw else "JPEG", exif=exif.tobytes())


def companions_in(root, folder=""):
    found = discover(root / folder)
    files, blank = [picture.file for picture in found], dict.fromkeys(["digests", "sizes", "words", "thumbnails"])
    pictures = Pictures(files, [str(root / folder)], np.zeros(len(files), int), files, **blank, skipped=[])
    lists = (sorted(file.relative_to(root).as_posix() for file in own) for own in companions(pictures))
    return dict(zip(files, lists, strict=True))


def test_a_raw_file_and_a_jpeg_are_one_picture_when_they_are_one_shot(tmp_path):
    pairs = {
        "a/IMG_1.jpg": "a/IMG_1.CR2",
        "trip/JPG/DSC_2.jpg": "trip/RAW/DSC_2.nef",
        "b/PXL_0311.RAW-01.COVER.jpg": "b/PXL_0311.RAW-02.ORIGINAL.dng",
        "c/sunset.jpg": "c/DSC_4.arw",
    }
    files = {name: shot(5 * at, raw=raw) for at, pair in enumerate(pairs.items()) for raw, name in enumerate(pair)}
    apart = {"d/IMG_5.jpg": shot(30), "d/IMG_5.dng": shot(40, raw=True)}  # a name that was used again
    apart |= {"e/IMG_6.jpg": shot(45), "e/IMG_6.dng": shot(45, "Two", raw=True)}
    apart |= {"f/IMG_7.jpg": shot(50), "f/IMG_8.dng": shot(50, raw=True)}  # two frames of one second
    lay_out(tmp_path, files | apart)
    assert companions_in(tmp_path) == {jpeg: [raw] for jpeg, raw in pairs.items()} | {name: [] for name in apart}
    lay_out(tmp_path, {"trip/RAW/DSC_2.xmp": packet(["sea"])})
    assert gathered(tmp_path)["trip/JPG/DSC_2.jpg"] == ["sea"]


def test_without_a_time_the_pixels_tell_whether_it_is_one_shot(tmp_path):
    raw = dng(scene(96, 64))
    lay_out(tmp_path, {"a.dng": raw, "a.jpg": encoded(scene(), "JPEG"), "b.dng": raw, "b.jpg": PHOTO})
    assert companions_in(tmp_path) == {"a.jpg": ["a.dng"], "b.dng": [], "b.jpg": []}


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("images/{}.jpg", "masks/{}.png"),
        ("{}.jpg", "{}_mask.png"),
        ("img_{}.jpg", "mask_{}.png"),
        ("train/{}.jpg", "train_masks/{}_mask.gif"),
        ("images/val/{}.jpg", "annotations/val/{}.png"),
        ("images/{}.jpg", "annotations/trimaps/{}.png"),
        ("JPEGImages/{}.jpg", "SegmentationClass/{}.png"),
        ("leftImg8bit/val/ulm/u_{}_leftImg8bit.png", "gtFine/val/ulm/u_{}_gtFine_labelIds.png"),
        ("nut/test/cut/{}.png", "nut/ground_truth/cut/{}_mask.png"),
        ("{}/images/a.png", "{}/masks/b.png"),
        ("seg_{}/images/a.jpg", "seg_{}/masks/a.png"),
        ("images/img/{}.jpg", "masks/img/{}.png"),
        ("val/{}.png", "val_labels/{}_L.png"),
        ("rgb/{}.jpg", "depth/{}.png"),
    ],
)
def test_a_mask_goes_with_its_picture(tmp_path, picture, mask):
    lay_out(tmp_path, {name.format(n): content for n in (1, 2) for name, content in ((picture, PHOTO), (mask, MASK))})
    assert companions_in(tmp_path) == {picture.format(n): [mask.format(n)] for n in (1, 2)}
    assert survey(tmp_path).remark == f"Passed over 2 {'depth maps' if 'depth' in mask else 'masks'}."


def test_photographs_of_masks_are_pictures(tmp_path):
    names = ["images/1.jpg", "mask/1.jpg", "no_mask/1.jpg", "sea.jpg", "sea_depth.jpg", "venice.jpg", "venice_mask.jpg"]
    assert [picture.file for picture in discover(lay_out(tmp_path, dict.fromkeys(names, PHOTO)))] == names


def test_companions_beside_the_picture_and_outside_the_folder_given(tmp_path):
    others = ["images/a.MOV", "images/a.jpg.xmp", "images/a.aae", "labels/a.txt", "Annotations/a.xml", "masks/a.png"]
    lay_out(tmp_path, {"images/a.jpg": PHOTO, "images/b.jpg": PHOTO, "images/c.mov": "", **dict.fromkeys(others, MASK)})
    assert companions_in(tmp_path, "images") == {"a.jpg": sorted(others), "b.jpg": []}


COCO = {
    "images": [{"id": 7, "file_name": "a.jpg"}],
    "annotations": [{"image_id": 7, "category_id": 3}],
    "categories": [{"id": 3, "name": "dog"}],
}


@pytest.mark.parametrize(
    ("picture", "others", "split"),
    [
        ("train/images/a.jpg", {"train/labels/a.txt": BOX, "data.yaml": "names: [no, dog]"}, None),
        ("images/val/a.jpg", {"labels/val/a.txt": BOX * 2, "set.yml": "names:\n  0: cat\n  1: dog\n"}, None),
        ("a.jpg", {"a.txt": BOX, "classes.txt": "cat\r\ndog\r\n", "settings.yaml": "size: 3"}, None),
        ("JPEGImages/a.jpg", {"Annotations/a.xml": VOC, "ImageSets/Main/val.txt": "a\n"}, ["val"]),
        ("a.jpg", {"a.xml": VOC}, None),
        ("a.jpg", {"a.json": '{"shapes": [{"label": "dog"}]}'}, None),
        ("val2017/a.jpg", {f"annotations/instances_{n}2017.json": json.dumps(COCO) for n in ("train", "val")}, ["val"]),
        ("valid/a.jpg", {"valid/_annotations.coco.json": json.dumps(COCO)}, None),
    ],
)
def test_the_classes_of_boxes_are_tags(tmp_path, picture, others, split):
    lay_out(tmp_path / "set", {picture: None, **others})
    for source in (tmp_path / "set", shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")):
        heard = Heard()
        found = gather(discover(source), WordChoice(), heard.run)
        cells = {name: column.cells() for name, column in found.columns.items()}
        assert (found.words, cells.get("split"), heard.warned) == ([["dog"]], split, [])


def test_boxes_that_lie_elsewhere_or_are_faulty(tmp_path):
    files = {"in/a.jpg": None, "x/y/z/labels/a.txt": BOX, "x/data.yaml": "names: [cat, dog]", "voc/a.xml": VOC}
    lay_out(tmp_path, files)
    assert gathered(tmp_path / "in") == {"a.jpg": []}
    assert gathered(tmp_path / "in", tmp_path / "x/data.yaml") == gathered(tmp_path / "in", tmp_path / "voc")
    assert gathered(tmp_path / "in", tmp_path / "voc") == {"a.jpg": ["dog"]}
    assert read_class_names(tmp_path / "x/data.yaml") == ["cat", "dog"]
    heard = Heard()
    gathered(lay_out(tmp_path, {"in/a.txt": BOX, "in/classes.txt": "cat"}) / "in", heard=heard)
    assert heard.warned == [
        "Cannot read the words of a.txt: it has the class 1, which is not among the 1 that are named."
    ]


@quick
@given(st.sampled_from([("a.txt", BOX), ("a.xml", VOC)]), st.integers(0, 80), st.binary(max_size=4))
def test_a_damaged_file_of_boxes_gives_tidy_classes_or_is_refused(sample, at, inserted):
    data = sample[1].encode()
    with suppress(PictreeError):
        classes = BoxReader({0: "cat", 1: "dog"})(Path(sample[0]), data[:at] + inserted + data[at:])
        assert all(name and name == name.strip() for name in classes)
