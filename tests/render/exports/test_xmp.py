import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictree._core.errors import PictreeError
from pictree._io.metadata.record import Metadata
from pictree._io.metadata.xmp import NAMESPACES, read_xmp
from pictree._records.names import Name
from pictree._render.exports import xmp
from pictree._render.exports.xmp_packet import Additions, merged_packet
from tests.io.inputs.made import Heard, encoded, gathered, iptc, lay_out, packet, quick, scene
from tests.render.exports.made import FILES, model, snapshot

THEIRS = """<?xml version="1.0" encoding="UTF-16"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:d="http://purl.org/dc/elements/1.1/"
 xmp:Rating="5" xmp:Label="two&#xA;lines"><d:subject><rdf:Bag><rdf:li>Zoë</rdf:li><rdf:li>=1+1</rdf:li></rdf:Bag>
</d:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""
LISTS = SUBJECT, HIERARCHY, DIGIKAM = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"


def bag(data, name):
    elements = ElementTree.fromstring(data).findall(f".//{name}", NAMESPACES)
    assert len(elements) <= 1
    return [item.text for element in elements for item in element[0]]


def without(file, name, item):
    """As a photo manager removes a keyword: from its own list alone."""
    before, start, rest = file.read_text().partition(f"<{name}>")
    file.write_text(before + start + rest.replace(f"<rdf:li>{item}</rdf:li>", "", 1))
    assert item not in bag(file.read_bytes(), name)


def export(contents, folder, heard=None, overwrite=False, guesses=False, subjects=False, withdraw=False):
    """Returns how many sidecars in `folder` have pictree's keywords."""
    xmp.export_xmp(contents, folder, overwrite, (heard or Heard()).run, guesses, subjects, withdraw)
    return sum(isinstance(data, bytes) and b"pictree:Path" in data for data in snapshot(folder).values())


def named(contents, text):
    return replace(contents, node_names=[None, None, Name(text, "user")])


def test_a_sidecar_has_the_path_in_all_three_lists(tmp_path):
    assert export(model(tmp_path / "in"), tmp_path / "out", guesses=True) == 5
    made = snapshot(tmp_path / "out")
    assert set(made) == {f"{file}.xmp" for file in FILES}
    leaf = "boats/<&>\\u001b (auto, guess)"
    assert [bag(made["a/1.png.xmp"], name) for name in LISTS] == [
        ["../x", leaf],
        [f"pictree|../x|{leaf}"],
        [f"pictree/..|x/{leaf.replace('/', '|')}"],
    ]
    assert ElementTree.fromstring(made["a/1.png.xmp"]).findtext(".//{*}Path") == "1/3"


def test_a_guess_stays_out_and_a_path_can_stop_at_its_subject(tmp_path):
    contents = model(tmp_path)
    export(contents, tmp_path)
    assert bag(snapshot(tmp_path)["a/1.png.xmp"], HIERARCHY) == ["pictree|../x"]
    tree = replace(contents.tree, is_subject=np.array([False, True, True, False]))
    export(replace(contents, tree=tree), tmp_path, subjects=True)
    assert bag(snapshot(tmp_path)["a/1.png.xmp"], SUBJECT) == ["../x"]


def test_the_sure_keywords_that_a_picture_lacks_are_marked_as_machine_made(tmp_path, monkeypatch):
    monkeypatch.setattr(xmp, "keywords", lambda _: [[("Boat", 0.99), ("sea", 0.9), ("sky", 0.3)]] * len(FILES))
    export(model(tmp_path, names=[]), tmp_path)
    assert [bag(snapshot(tmp_path)["a/1.png.xmp"], name) for name in LISTS] == [
        *(["sea (auto)"], ["pictree tags|sea (auto)"], ["pictree tags/sea (auto)"])
    ]
    assert not any(gathered(tmp_path).values())


def test_a_name_that_lists_several_kinds_is_no_plain_keyword(tmp_path):
    export(model(tmp_path, names=[None, Name("birds, cups", "machine"), None, Name("swans", "machine")]), tmp_path)
    sidecar = snapshot(tmp_path)["a/1.png.xmp"]
    assert bag(sidecar, SUBJECT) == ["swans (auto)"] and "birds, cups" in bag(sidecar, HIERARCHY)[0]


def test_a_rare_word_is_not_spread_over_the_library(tmp_path, monkeypatch):
    files = [f"{row:02}" for row in range(40)]
    contents = replace(model(tmp_path, files, [0] * 40, on_disk=False), tagger=object())
    words = [["Ann"], *[["sea"]] * 3, *[["sand"]] * 8, *[[]] * 28]
    likely = [[("Ann", 0.99), ("sea", 0.9 - row / 1000), ("sand", 0.4)] for row in range(40)]
    monkeypatch.setattr(xmp, "suggest_own", lambda *_: likely)
    export(replace(contents, pictures=replace(contents.pictures, words=words)), tmp_path)
    made = snapshot(tmp_path)
    assert [bag(made[f"{file}.xmp"], HIERARCHY) for file in files] == [
        ["pictree tags|sea"] if row == 0 or 4 <= row < 18 else [] for row in range(40)
    ]


def test_pictrees_own_keywords_are_not_read_back(tmp_path):
    contents = model(tmp_path)
    export(contents, lay_out(tmp_path, {"=1+1.png.xmp": THEIRS.encode("utf-16")}), guesses=True)
    assert gathered(tmp_path) == {**{file: [] for file in FILES}, "=1+1.png": ["Zoë", "=1+1"]}


def test_names_from_embeddings_stay_inside_the_folder(tmp_path):
    files = ["../x", "/x", "x", "a/../../y", "", "n" * 300]
    export(model(tmp_path, files, [0] * 6, on_disk=False), tmp_path / "deep/out")
    assert len(snapshot(tmp_path / "deep/out")) == len(snapshot(tmp_path)) == 6


@pytest.mark.parametrize("sidecar", ["=1+1.png.xmp", "=1+1.xmp", "=1+1.XMP"])
def test_an_existing_sidecar_is_merged_into_and_keeps_what_is_the_users(tmp_path, sidecar):
    contents = model(tmp_path)
    lay_out(tmp_path, {sidecar: THEIRS.encode("utf-16")})
    for text in ("=1+1", "old", "new"):
        export(named(contents, text), tmp_path)
    made = snapshot(tmp_path)
    assert {name for name in made if name.startswith("=")} == {"=1+1.png", sidecar}
    assert [bag(made[sidecar], name) for name in LISTS] == [
        ["Zoë", "=1+1", "new"],
        ["Zoë", "=1+1", "pictree|new"],
        ["Zoë", "=1+1", "pictree/new"],
    ]
    assert b'xmp:Rating="5" xmp:Label="two&#xA;lines"' in made[sidecar]


def test_a_raw_file_gets_a_sidecar_for_darktable_and_one_for_lightroom(tmp_path):
    contents = model(tmp_path, ["a.NEF", "b.cr2", "b.png", "c.dng", "d.CR2", "e.CR2"], [2] * 6, on_disk=False)
    lay_out(tmp_path, {"d.xmp": packet(["theirs"]), "e.CR2.xmp": packet(["theirs"])})
    for _ in range(2):
        export(contents, tmp_path)
    made = snapshot(tmp_path)
    assert set(made) == {"a.xmp", "a.NEF.xmp", "b.cr2.xmp", "b.png.xmp", "c.dng.xmp", "d.xmp", "e.CR2.xmp"}
    assert all("pictree|=1+1" in bag(data, HIERARCHY) for data in made.values())


def test_a_keyword_of_pictrees_that_the_user_takes_up_stays():
    first = merged_packet(b"", Additions(["sea"]), Metadata())
    taken_up = first.replace("<rdf:li>pictree/sea", "<rdf:li>sea</rdf:li><rdf:li>pictree/sea", 1)
    second = merged_packet(taken_up.encode(), Additions(), Metadata())
    assert [bag(second, name) for name in LISTS] == [["sea"]] * 3


def two_folders(root):
    """Each has an IMG_0001.jpg. The model calls the one in `b` by its plain name."""
    for width, name in enumerate("ab", 20):
        lay_out(root / name, {"IMG_0001.jpg": encoded(scene(width, 20), "JPEG", xmp=packet([name], [], f"In {name}"))})
    lay_out(root / "b", {"only.jpg": encoded(scene(), "JPEG")})
    contents = model(root, ["IMG_0001.jpg", "a/IMG_0001.jpg", "only.jpg"], [1, 2, 1], on_disk=False)
    places = {"folder": np.array([0, 1, 0]), "relative": ["IMG_0001.jpg", "IMG_0001.jpg", "only.jpg"]}
    return replace(contents, pictures=replace(contents.pictures, folders=[f"{root}/b", f"{root}/a"], **places))


@pytest.mark.parametrize(("folder", "written"), [("a", "a"), ("b", "b"), (".", "ab")])
def test_a_sidecar_never_gets_what_belongs_to_a_namesake(tmp_path, folder, written):
    heard = Heard()
    export(two_folders(tmp_path), tmp_path / folder, heard)
    made = {name: read_xmp(data) for name, data in snapshot(tmp_path).items() if name.endswith("1.jpg.xmp")}
    assert {name: (own.keywords, own.captions) for name, own in made.items()} == {
        f"{name}/IMG_0001.jpg.xmp": ([name], [f"In {name}"]) for name in written
    }
    assert ("their own folder" in "".join(heard.warned)) == (folder != ".")


def test_a_picture_that_the_model_lacks_gets_nothing_of_another(tmp_path):
    contents, heard = model(tmp_path / "in"), Heard()
    lay_out(tmp_path / "in", {"top.jpg": encoded(scene(), "JPEG"), "top.xmp": packet(["both"])})
    lay_out(tmp_path / "other", {"top.png": encoded(scene()), "a/1.png": (tmp_path / "in/a/1.png").read_bytes()})
    before = snapshot(tmp_path)
    assert export(contents, tmp_path / "in") == 5 and export(contents, tmp_path / "other", heard) == 4
    made = snapshot(tmp_path)
    assert before.items() <= made.items() and "other/top.png.xmp" not in made and "other/a/1.png.xmp" in made


@pytest.mark.parametrize("name", LISTS)
def test_what_the_user_removes_in_a_photo_manager_stays_removed(tmp_path, name):
    contents, sidecar = library(tmp_path), tmp_path / "iptc.tif.xmp"
    export(contents, tmp_path)
    theirs, ours = "oil &amp; gas", {SUBJECT: "boats", HIERARCHY: "pictree|boats", DIGIKAM: "pictree/boats"}[name]
    without(sidecar, name, theirs)
    without(sidecar, name, ours)
    sidecar.write_text(re.sub("<dc:description>.*</dc:description>", "", sidecar.read_text()))
    for _ in range(2):
        export(contents, tmp_path)
        assert bag(sidecar.read_bytes(), name) == [] and b"Tanks" not in sidecar.read_bytes()
    sidecar.write_text(re.sub("<rdf:li>oil", "<rdf:li>new</rdf:li><rdf:li>oil", sidecar.read_text(), count=1))
    export(named(contents, "ships"), tmp_path)
    assert [item[-5:] for item in bag(sidecar.read_bytes(), name)] == ["new", "ships"]


def test_a_list_that_immich_wrote_earlier_gains_none_of_the_pictures_keywords(tmp_path):
    contents = library(tmp_path)
    tags = packet([], ["Places/Rome"]).replace(b"hierarchicalSubject", b"TagsList")
    lay_out(tmp_path, {"xmp.jpg.xmp": tags.replace(NAMESPACES["lr"].encode(), NAMESPACES["digiKam"].encode())})
    for _ in range(2):
        export(contents, tmp_path)
        assert bag((tmp_path / "xmp.jpg.xmp").read_bytes(), DIGIKAM) == ["Places/Rome", "pictree/boats"]


def test_withdrawing_leaves_only_what_is_the_users(tmp_path):
    contents = library(tmp_path)
    lay_out(tmp_path, {"two.png.xmp": THEIRS.encode("utf-16")})
    before = snapshot(tmp_path)
    export(contents, tmp_path)
    edited = tmp_path / "xmp.jpg.xmp"
    edited.write_text(edited.read_text().replace(">4<", ">5<"))
    assert export(contents, tmp_path, withdraw=True) == 0
    left = snapshot(tmp_path)
    assert left.keys() == {*before, edited.name} and not any(b"boats" in data for data in left.values())
    assert read_xmp(left[edited.name]).rating == 5 and bag(left["two.png.xmp"], SUBJECT) == ["Zoë", "=1+1"]


def library(folder):
    """Keywords inside a picture as XMP and as IPTC, and in a sidecar that two pictures share."""
    contents = model(
        folder, ["xmp.jpg", "iptc.tif", "two.jpg", "two.png"], [2, 2, 2, 1], [None, None, Name("boats", "user")]
    )
    inside = packet(["Rome", "AC/DC"], ["Places|Rome"], "By the river").replace(
        b"<r:Description",
        b'<r:Description xmlns:a="http://ns.adobe.com/xap/1.0/" a:Rating="4" a:CreateDate="2020-01-01"',
        1,
    )
    tiff = encoded(scene(), "TIFF", tiffinfo={33723: iptc([b"oil & gas"], b"Tanks"), 18246: 2})
    lay_out(folder, {"xmp.jpg": encoded(scene(), "JPEG", xmp=inside), "iptc.tif": tiff, "two.xmp": packet(["both"])})
    return contents


@pytest.mark.parametrize("folder", ["in", "elsewhere"])
def test_a_new_sidecar_hides_nothing(tmp_path, folder):
    contents = library(tmp_path / "in")
    before = snapshot(tmp_path / "in")
    export(contents, tmp_path / folder)
    made = snapshot(tmp_path / folder)
    assert before.items() <= snapshot(tmp_path / "in").items()
    assert bag(made["xmp.jpg.xmp"], DIGIKAM) == ["Places/Rome", "AC|DC", "pictree/boats"]
    assert b"CreateDate" not in made["xmp.jpg.xmp"]
    read = {name: read_xmp(data) for name, data in made.items() if name.count(".") == 2}
    assert {name: (own.keywords, own.captions, own.rating) for name, own in read.items()} == {
        "xmp.jpg.xmp": (["Rome", "AC/DC"], ["By the river"], 4),
        "iptc.tif.xmp": (["oil & gas"], ["Tanks"], 2),
        "two.jpg.xmp": (["both"], [], None),
        "two.png.xmp": (["both"], [], None),
    }
    export(contents, tmp_path / folder)
    assert snapshot(tmp_path / folder) == made


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
def test_exiftool_reads_what_is_written(tmp_path):
    export(library(tmp_path), tmp_path)
    command = ["exiftool", "-json", "-validate", "-warning", "-XMP:all", tmp_path / "iptc.tif.xmp"]
    (read,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [
        read[key] for key in ("Validate", "Subject", "HierarchicalSubject", "TagsList", "Description", "Rating")
    ] == [*("OK", ["oil & gas", "boats"], ["oil & gas", "pictree|boats"], ["oil & gas", "pictree/boats"], "Tanks", 2)]


@pytest.mark.parametrize(
    "files",
    [
        {"top.png.xmp": THEIRS.replace("Zoë", "oil & gas")},
        {"top.xmp": "not XML"},
        {"top.png.xmp": "<notes>XML, but not XMP</notes>"},
        {"top.png.xmp": THEIRS.replace("Zoë", "<a>" * 2000 + "</a>" * 2000)},
        {"top.png.xmp": None},
        {"top.png": encoded(scene(), "JPEG", xmp=packet(["a"]).replace(b">a<", b">a & b<"))},
    ],
    ids=["ampersand", "text", "other", "deep", "picture", "embedded"],
)
def test_what_cannot_be_read_is_left_as_it_is_and_named(tmp_path, files):
    contents, heard = model(tmp_path), Heard()
    before = snapshot(lay_out(tmp_path, files))
    assert export(contents, tmp_path, heard) == 4
    after = snapshot(tmp_path)
    assert before.items() <= after.items() and not [name for name in after.keys() - before if "top" in name]
    assert len(heard.warned) == 1 and next(iter(files)) in heard.warned[0]


def test_a_link_or_a_read_only_sidecar_is_left_and_a_folder_in_the_way_is_an_error(tmp_path):
    contents = model(tmp_path)
    (tmp_path / "a/1.png.xmp").symlink_to("../b/1.xmp")
    (lay_out(tmp_path, {"b/1.xmp": THEIRS}) / "b/1.xmp").chmod(0o444)
    before = snapshot(tmp_path)
    (tmp_path / "top.png.xmp").mkdir()
    with pytest.raises(PictreeError, match="in the way"):
        export(contents, tmp_path)
    assert snapshot(tmp_path) == before
    (tmp_path / "top.png.xmp").rmdir()
    assert export(contents, tmp_path) == 3
    assert before.items() <= snapshot(tmp_path).items()
    assert export(contents, tmp_path, overwrite=True) == 5
    assert [read_xmp(snapshot(tmp_path)[name]).keywords for name in ("a/1.png.xmp", "b/1.xmp")] == [["Zoë", "=1+1"]] * 2


texts = st.text(st.sampled_from('<&>"|/{}] \x00\uffff\udce9\ufdd0') | st.characters()).map("k{}k".format)


@quick
@given(st.lists(texts, min_size=1, max_size=3), st.lists(st.text("aé&</ ", max_size=4).map("u{}u".format), max_size=3))
def test_any_name_gives_valid_xml_that_a_second_export_leaves_alike(levels, keywords):
    additions = Additions(levels, fields={"Path": "1"})
    first = merged_packet(packet(keywords), additions, Metadata()).encode()
    assert bag(first, HIERARCHY)[-1].count("|") == bag(first, DIGIKAM)[-1].count("/") == len(levels)
    assert set(read_xmp(first).words()) == set(read_xmp(packet(keywords)).words())
    assert merged_packet(first, additions, Metadata()).encode() == first
