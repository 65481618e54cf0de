"""Time, place, camera, rating and split, and the sidecars and archives that they and words come from."""

import json
import tarfile

import pandas as pd
import pytest
from PIL import ExifTags, Image

from pictree._io.metadata.xmp import NAMESPACES
from pictree._io.pictures.discover import discover
from pictree._io.words.gather import WordChoice, gather
from tests.io.inputs.made import Heard, encoded, gathered, lay_out, packet, scene

CAMERA = {
    "taken": "2019-07-14T09:30:05",
    "latitude": -33.8575,
    "longitude": 151.215,
    "camera": "NIKON D750",
    "rating": 3,
}


def facts(folder, **choice):
    heard = Heard()
    columns = gather(discover(folder), WordChoice(**choice), heard.run).columns
    assert not heard.warned
    return {name: cells[0] if len(cells := column.cells()) == 1 else cells for name, column in columns.items()}


def photograph(format="JPEG", time="2019:07:14 09:30:05", south=(33, 51, 27), east=(151, 12, 54)):
    exif = Image.Exif()
    exif.update({271: "NIKON CORPORATION", 272: "NIKON D750\0", 306: "2024:01:01 00:00:00", 18246: 3})
    exif[ExifTags.IFD.Exif] = {36867: time}
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: south, 3: "E", 4: east}
    return encoded(scene(), format, exif=exif.tobytes())


def takeout(text, latitude=0.0):
    place = {"latitude": latitude, "longitude": latitude}
    return json.dumps(
        {"title": "x.jpg", "description": text, "photoTakenTime": {"timestamp": "86400"}, "geoData": place}
    )


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif(tmp_path, format):
    assert facts(lay_out(tmp_path, {"a.jpg": photograph(format)})) == CAMERA


def test_a_clock_that_was_never_set_and_a_device_without_a_fix_say_nothing(tmp_path):
    lay_out(tmp_path, {"a.jpg": photograph(time="0000:00:00 00:00:00", south=(0, 0, 0), east=(0, 0, 0))})
    assert facts(tmp_path).keys() == {"camera", "rating"}


def test_a_sidecar_corrects_the_camera(tmp_path):
    declared = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
    sidecar = f"""<rdf:RDF {declared}><rdf:Description xmp:Rating="0" exif:GPSLatitude="48,51.6N">
        <exif:GPSLongitude>2,17,42W</exif:GPSLongitude>
        <photoshop:DateCreated>1962-03-04T05:06+02:00</photoshop:DateCreated></rdf:Description></rdf:RDF>"""
    corrected = {"taken": "1962-03-04T05:06:00", "latitude": 48.86, "longitude": -2.295, "rating": 0}
    assert facts(lay_out(tmp_path, {"a.jpg": photograph(), "a.xmp": sidecar})) == CAMERA | corrected


def test_takeout_fills_in_what_the_picture_lacks(tmp_path):
    lay_out(tmp_path, {"a/a.jpg": None, "a/a.jpg.json": takeout("", 1.5), "b/b.jpg": photograph()})
    assert facts(tmp_path / "a") == {"taken": "1970-01-02T00:00:00", "latitude": 1.5, "longitude": 1.5}
    assert facts(lay_out(tmp_path / "b", {"b.jpg.json": takeout("", 1.5)})) == CAMERA  # whose time is the local one


def test_takeouts_many_names_and_other_sidecars(tmp_path):
    long = "x" * 50
    sidecars = {
        "a.jpg.json": takeout("The cat"),
        "a.jpg.supplemental-metadata(1).json": takeout("The dog"),
        "b.jpg.supplemental-me.json": takeout("The owl"),
        f"{long[:46]}.json": takeout("The fox"),
        "c.caption": "A cow in a field",
        "c.json": '{"shapes": [], "description": 5}',
        "metadata.parquet": pd.DataFrame({"file_name": ["d.jpg"], "text": ["A hen"]}).to_parquet(),
    }
    words = {"a.jpg": ["cat"], "a(1).jpg": ["dog"], "b.jpg": ["owl"], "b-edited.jpg": ["owl"], f"{long}.jpg": ["fox"]}
    words |= {"c.jpg": ["cow", "field"], "d.jpg": ["hen"]}
    assert gathered(lay_out(tmp_path, dict.fromkeys(words) | sidecars)) == words


def test_what_a_program_writes_for_itself_is_not_a_word(tmp_path):
    sidecar = packet(
        ["darktable", "format", "jpg", "changed", "boats"], ["darktable|format|jpg", "darktable|changed", "Art|format"]
    )
    assert gathered(lay_out(tmp_path, {"a.jpg": None, "a.xmp": sidecar})) == {"a.jpg": ["format", "boats", "Art"]}


def test_the_folder_of_a_split_is_a_column_and_no_word(tmp_path):
    lay_out(tmp_path, dict.fromkeys(["Train/cat/1.jpg", "valid/dog/2.jpg", "extra/3.jpg"]))
    assert list(gathered(tmp_path, folder_words=True).values()) == [["cat"], ["extra"], ["dog"]]
    assert facts(tmp_path, folder_words=True) == facts(tmp_path) == {"split": ["train", None, "valid"]}
    assert facts([tmp_path / "Train", tmp_path / "valid"]) == {"split": ["train", "valid"]}
    assert facts(tmp_path / "Train") == {}
    assert facts(tmp_path / "extra", table=pd.DataFrame({"file": ["3.jpg"], "split": ["Test"]})) == {"split": "test"}


def test_some_pictures_are_judged_beside_the_folders_of_the_others(tmp_path):
    lay_out(tmp_path, {"train/1.jpg": None})
    assert facts(tmp_path, folder_words=True, beside=("bus/1.jpg",)) == {}
    assert facts(tmp_path, beside=("test/1.jpg",)) == {"split": "train"}


def test_words_and_facts_inside_an_archive(tmp_path):
    lay_out(tmp_path / "loose", {"sea/0.jpg": photograph(), "sea/0.txt": "A boat", "sea/0.cls": "3"})
    (tmp_path / "in").mkdir()
    with tarfile.open(tmp_path / "in/train.tar", "w") as shard:
        shard.add(tmp_path / "loose/sea", "sea")
    assert gathered(tmp_path / "in", folder_words=True) == {"train.tar/sea/0.jpg": ["sea", "boat"]}
    assert facts(tmp_path / "in", folder_words=True) == CAMERA | {"split": "train"}


def test_other_names_are_no_fault_when_only_some_pictures_are_read(tmp_path):
    lay_out(tmp_path, {"a.jpg": None, "metadata.csv": "file,tags\nb.jpg,dog\n"})
    assert facts(tmp_path, table={"b.jpg": "dog"}, partial=True) == {}
