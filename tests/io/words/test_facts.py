"""Time, place, camera, rating and split, and the sidecars and archives that they and words come from."""

import json
import tarfile

import pandas as pd
import pytest
from PIL import ExifTags, Image

from pictree._io.metadata.xmp import NAMESPACES
from pictree._io.pictures.discover import discover
from pictree._io.words.gather import WordChoice, gather
from tests.io.inputs.made import Heard, encoded, gathered, iptc, lay_out, packet, photoshop, scene, with_segments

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


def photograph(format="JPEG", time="2019:07:14 09:30:05", zone="", south=(33, 51, 27), east=(151, 12, 54)):
    exif = Image.Exif()
    exif.update({271: "NIKON CORPORATION", 272: "NIKON D750\0", 306: "2024:01:01 00:00:00", 18246: 3})
    exif[ExifTags.IFD.Exif] = {36867: time, 36881: zone}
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


def described(properties):
    spaces = NAMESPACES | {"ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"}
    declared = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in spaces.items())
    inner = "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
    return f"<rdf:RDF {declared}><rdf:Description>{inner}</rdf:Description></rdf:RDF>"


@pytest.mark.parametrize(
    ("zone", "written", "taken"),
    [
        ("+08:00", "2019-07-14T01:30:05Z", CAMERA["taken"]),
        ("+08:00", "2019-07-14T03:30:05.25+02:00", CAMERA["taken"]),
        ("", "2019-07-13T23:45:05+00:00", CAMERA["taken"]),
        ("", "2019-07-14", CAMERA["taken"]),
        ("", "2019", CAMERA["taken"]),
        ("", "1987-03", "1987-03-01T00:00:00"),
        ("", "2019-07-14T10:30:05", "2019-07-14T10:30:05"),
        ("+08:00", "2020-01-01T01:00:00Z", "2020-01-01T09:00:00"),
        ("+08:00", "2020-01-01T01:00:00-05:00", "2020-01-01T01:00:00"),
    ],
)
def test_a_time_is_on_the_cameras_clock(tmp_path, zone, written, taken):
    sidecar = described({"photoshop:DateCreated": written, "xmp:CreateDate": "2024-01-01"})
    assert facts(lay_out(tmp_path, {"a.jpg": photograph(zone=zone), "a.xmp": sidecar}))["taken"] == taken


@pytest.mark.parametrize(
    ("latitude", "side"), [("33.5", "S"), ("-33.5", ""), ("33/1 300/10 0/1", "South"), ("33 deg 30' 0.00\" S", "")]
)
def test_times_and_places_as_other_programs_write_them(tmp_path, latitude, side):
    place = {"exif:GPSLatitude": latitude, "exif:GPSLatitudeRef": side, "exif:GPSLongitude": "70,45E"}
    lay_out(tmp_path, {"a.jpg": None, "a.xmp": described({**place, "xmp:CreateDate": CAMERA["taken"]})})
    assert facts(tmp_path) == {"taken": CAMERA["taken"], "latitude": -33.5, "longitude": 70.75}


def test_place_names_are_columns_and_no_words(tmp_path):
    block = iptc([]) + b"\x1c\x02\x5a\0\x05K\xc3\xb6ln\x1c\x02\x65\0\x07Germany"
    shown = '<rdf:Bag><rdf:li ext:City="Lima"><ext:CountryName>Peru</ext:CountryName></rdf:li></rdf:Bag>'
    files = {
        "a.jpg": with_segments(encoded(scene(), "JPEG"), (0xED, b"Photoshop 3.0\0" + photoshop(block)[18:])),
        **{"b.jpg": None, "b.xmp": described({"photoshop:State": "Utah", "photoshop:Country": "USA"})},
        **{"c.jpg": None, "c.xmp": described({"ext:LocationShown": shown})},
    }
    names = {"city": ["Köln", None, "Lima"], "state": [None, "Utah", None], "country": ["Germany", "USA", "Peru"]}
    assert facts(lay_out(tmp_path, files)) == names
    assert not any(gathered(tmp_path).values())


def test_the_words_of_a_file_are_told_from_those_of_a_table(tmp_path):
    found = discover(lay_out(tmp_path, {"a.jpg": None, "a.xmp": packet(["cat", "Dog"])}))
    both = gather(found, WordChoice({"a.jpg": "dog;DOG;sea"}), Heard().run)
    assert (both.words, both.file_words) == ([["dog", "sea", "cat"]], [["cat"]])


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
    words |= {
        "a-bearbeitet.jpg": ["cat"],
        "a-modifie\u0301(1).jpg": ["dog"],
        "b-編集済み.png": ["owl"],
        "b-side.jpg": [],
    }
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
