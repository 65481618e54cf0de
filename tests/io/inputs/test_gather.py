from pathlib import Path

import numpy as np

from pictree._core.run import Run
from pictree._io.pictures.discover import discover
from pictree._io.words.gather import WordChoice, gather
from tests.io.inputs.made import Heard, encoded, gathered, lay_out, packet, scene


def test_all_sources_add_up(tmp_path):
    files = {
        "in/trip/a.jpg": encoded(scene(), "JPEG", xmp=packet(["inside", "Shared"])),
        "in/trip/a.jpg.xmp": packet(["full"]),
        "in/trip/A.XMP": packet(["stem", "shared"]),
        "in/trip/a.txt": "typed, by me",
        "in/metadata.csv": "file_name,tags\ntrip/a.jpg,listed\n",
        "in/other.csv": "file,tags\na.jpg,unasked\n",
        "named.csv": "file,tags\na.jpg,named\n",
    }
    words = gathered(lay_out(tmp_path, files) / "in", tmp_path / "named.csv")["trip/a.jpg"]
    assert sorted(words) == ["by me", "full", "inside", "listed", "named", "shared", "stem", "typed"]


def test_folder_names_are_words_only_when_asked(tmp_path):
    lay_out(tmp_path, {"New York/night/a.jpg": None, "b.jpg": None})
    assert gathered(tmp_path) == {"New York/night/a.jpg": [], "b.jpg": []}
    assert gathered(tmp_path, folder_words=True) == {"New York/night/a.jpg": ["New York", "night"], "b.jpg": []}


def test_metadata_files_speak_only_of_their_own_folder(tmp_path):
    metadata = {
        "train/metadata.jsonl": '{"file_name": "1.jpg", "text": "A cat"}\n{"file_name": "2.jpg", "text": "gone"}\n',
        "test/metadata.csv": "file_name,text\n1.jpg,A dog\nsub/1.jpg,A bird\n",
    }
    heard = Heard()
    lay_out(tmp_path, {**dict.fromkeys(["train/1.jpg", "test/1.jpg", "test/2.jpg", "test/sub/1.jpg"]), **metadata})
    expected = {"train/1.jpg": ["cat"], "test/1.jpg": ["dog"], "test/2.jpg": [], "test/sub/1.jpg": ["bird"]}
    assert gathered(tmp_path, heard=heard) == expected
    assert heard.said == ["Found words for 3 of 4 pictures."]
    assert heard.warned == ["In train/metadata.jsonl, 1 name matches no picture: 2.jpg."]


def test_a_sidecar_belongs_to_the_pictures_of_its_name(tmp_path):
    lay_out(
        tmp_path, {**dict.fromkeys(["a.jpg", "a.png", "a.b.png", "sub/a.jpg"]), "a.txt": "both", "a.png.txt": "one"}
    )
    assert gathered(tmp_path) == {"a.jpg": ["both"], "a.png": ["one", "both"], "a.b.png": [], "sub/a.jpg": []}
    assert gathered(tmp_path / "a.jpg") == {"a.jpg": ["both"]}


def test_a_faulty_source_that_was_not_named_is_only_a_warning(tmp_path):
    heard = Heard()
    lay_out(tmp_path, {"a.jpg": None, "a.xmp": "<cut", "a.txt": "cat", "metadata.csv": "file_name,year\na.jpg,1\n"})
    assert gathered(tmp_path, heard=heard) == {"a.jpg": ["cat"]}
    assert [line.partition(":")[0] for line in heard.warned] == [
        "Cannot read the words of metadata.csv",
        "Cannot read the words of a.xmp",
    ]


def test_a_few_unmatched_names_are_shown(tmp_path):
    heard = Heard()
    words = {name: ["x"] for name in ["a/1.jpg", "1.jpg", "p\x1b.jpg", "q.jpg", "r.jpg", "s.jpg"]}
    assert gathered(lay_out(tmp_path, {"a/1.jpg": None, "b/1.jpg": None}), words, heard=heard)["b/1.jpg"] == []
    assert "4 names match no picture: p\\u001b.jpg, q.jpg, r.jpg and 1 more" in heard.warned[0]
    assert "1 name is ambiguous" in heard.warned[1]


def test_words_from_python(tmp_path):
    lay_out(tmp_path, dict.fromkeys(["a.jpg", "b.jpg", "c.jpg", "d.jpg"]))
    words = {Path("a.jpg"): np.array(["Isle of Man", "cat"]), "b": "dog;sea", "c.jpg": float("nan"), "d.jpg": {2006}}
    assert gathered(tmp_path, words) == {
        "a.jpg": ["Isle of Man", "cat"],
        "b.jpg": ["dog", "sea"],
        "c.jpg": [],
        "d.jpg": ["2006"],
    }


def test_the_few_pictures_with_words_are_found_among_many_bare_ones(tmp_path):
    tagged = {n: encoded(scene(), "JPEG", xmp=packet([f"w{n}"])) for n in (0, 255, 256, 599)}
    bare = encoded(scene(), "JPEG")
    files = {f"{n:03}.jpg": tagged.get(n, bare) for n in range(600)}
    words = gather(discover(lay_out(tmp_path, files)), WordChoice(), Run(jobs=3)).words
    assert words == [[f"w{n}"] if n in tagged else [] for n in range(600)]
