import os

import pytest

from pictree._app.scan import scan
from pictree._app.sources import Source
from pictree._core.errors import PictreeError
from pictree._io.pictures.discover import discover
from tests.io.inputs.made import Heard, encoded, lay_out, scene


def files(images):
    return [picture.file for picture in discover(images)]


def test_content_decides_what_is_a_picture(tmp_path):
    lay_out(tmp_path, {"a.JPG": None, "bare": None, "c.dat": None, "notes.txt": "BMW P1 P6 GIF", "empty.png": b""})
    assert files(tmp_path) == ["a.JPG", "bare", "c.dat", "empty.png"]


def test_clutter_and_models_are_passed_over(tmp_path):
    clutter = ["._x.jpg", "__MACOSX/x.jpg", "sub/@eaDir/x.jpg/t.jpg", ".thumbnails/x.png", "out/thumbs/0.jpg"]
    others = {".DS_Store": b"\0\0\0\1Bud1", "Thumbs.db": b"\xd0\xcf\x11\xe0", "out/pictree.json": "{}"}
    lay_out(tmp_path, {**dict.fromkeys(clutter), **others, "sub/x.jpg": None})
    assert files(tmp_path) == ["sub/x.jpg"]
    with pytest.raises(PictreeError, match="is a pictree model"):
        discover(tmp_path / "out")


def test_pictures_are_keyed_by_relative_path(tmp_path):
    names = ["a/1.png", "b/1.png", "[x] (y)/é \"q\" 'r' #1 100%41.png", "~a.png", "back\\slash.png", "line\nbreak.png"]
    found = discover(lay_out(tmp_path, dict.fromkeys(names)))
    assert [picture.file for picture in found] == sorted(names)
    assert all(picture.path.is_file() for picture in found)


def test_links_are_followed_but_loops_are_not(tmp_path):
    lay_out(tmp_path, {"photos/z/1.png": None, "elsewhere/2.png": None, "stranger.png": None})
    for link, target in {"a": "z", "z/up": "..", "above": "..", "self": "self", "more": "../elsewhere"}.items():
        (tmp_path / "photos" / link).symlink_to(target)
    assert files(tmp_path / "photos") == ["more/2.png", "z/1.png"]


def test_names_that_are_not_utf8_get_a_readable_unique_file(tmp_path):
    try:
        lay_out(tmp_path, {os.fsdecode(b"caf\xe9.png"): encoded(scene(8, 8)), "café.png": None})
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    rows = scan(Source(tmp_path), Heard().run)
    assert [(row["file"], row["width"]) for row in rows] == [("café (2).png", 8), ("café.png", 48)]


def test_several_sources_get_their_folders_in_front_only_if_names_collide(tmp_path):
    lay_out(tmp_path, dict.fromkeys(["cats/1.png", "cats/2.png", "dogs/1.png"]))
    assert files([tmp_path / "cats/2.png", tmp_path / "dogs", tmp_path / "dogs/1.png"]) == ["1.png", "2.png"]
    assert files([tmp_path / "cats", tmp_path / "dogs"]) == ["cats/1.png", "cats/2.png", "dogs/1.png"]


def test_mistakes_get_a_plain_message(tmp_path):
    for images, message in [
        (tmp_path, "no pictures in"),
        (tmp_path / "x", "does not exist"),
        ([], "No pictures"),
        ("", "empty"),
        ([3], "not as int"),
    ]:
        with pytest.raises(PictreeError, match=message):
            discover(images)


def test_folders_nested_past_the_limit_are_refused(tmp_path):
    assert len(files(lay_out(tmp_path, {"d/" * 100 + "a.png": None}))) == 1
    with pytest.raises(PictreeError, match="nested more than 100"):
        discover(lay_out(tmp_path, {"d/" * 101 + "a.png": None}))


def test_scan_keeps_rows_aligned_around_bad_files_and_lists_copies(tmp_path):
    cut = encoded(scene(200, 200), "JPEG")[:-300]
    lay_out(tmp_path, {"a.png": None, "b.jpg": cut, "c.png": None, "metadata.csv": "file,tags\nb.jpg,x\nc.png,y;z\n"})
    table = scan(Source(tmp_path), Heard().run)
    assert list(table.columns) == ["file", "width", "height", "words", "status"]
    assert [list(row) for row in table.rows] == [
        ["a.png", 48, 32, [], "ok"],
        ["b.jpg", None, None, ["x"], "truncated JPEG file"],
        ["c.png", 48, 32, ["y", "z"], "ok"],
    ]
