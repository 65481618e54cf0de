"""What is one picture, what is passed over, and what is never opened."""

from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from pictree._app import in_memory
from pictree._core.errors import PictreeError
from pictree._io.pictures import files, walk
from pictree._io.pictures.discover import discover, prefix_of, survey
from tests.io.inputs.made import Heard, lay_out


def names(images):
    return [picture.file for picture in discover(images)]


@pytest.fixture
def opened(monkeypatch):
    paths, real = [], Path.open
    monkeypatch.setattr(
        Path,
        "open",
        lambda path, mode="r", *rest, **more: (
            paths.extend([path.name] * (mode == "rb")) or real(path, mode, *rest, **more)
        ),
    )
    return paths


def test_only_files_whose_names_tell_nothing_are_opened(tmp_path, opened):
    lay_out(tmp_path, dict.fromkeys(["a.jpg", "a.xmp", "a.jpg.json", "b.MOV", "notes.docx", "download"]))
    picture, _ = discover(tmp_path)
    assert opened == ["download"]
    status = (tmp_path / "a.jpg").stat()
    assert (picture.size, picture.modified) == (status.st_size, status.st_mtime_ns)


def test_media_that_are_not_read_are_counted_in_one_line(tmp_path):
    lay_out(
        tmp_path, dict.fromkeys(["a.mp4", "sub/b.MOV", "._a.mp4", "c.pdf", "d.svg", "e.exr", "f.tga", "g.txt"], "x")
    )
    line = "Passed over 2 pictures in an unread format, 2 videos, 1 PDF file, 1 SVG drawing."
    with pytest.raises(PictreeError, match=f"no pictures in .* {line}"):
        discover(tmp_path)
    heard = Heard()
    discover(lay_out(tmp_path, {"a.png": None}), heard)
    assert heard.warned == [line]


def test_a_link_and_its_target_are_one_picture_under_the_targets_name(tmp_path):
    lay_out(tmp_path, dict.fromkeys(["photos/z/own.png", "other/outside.png", "other/far.png"]))
    links = {"a.png": "z/own.png", "b.png": "a.png", "c.png": "../other/outside.png", "d.png": "c.png", "y": "z"}
    for link, target in {**links, "e.png": "y/own.png"}.items():
        (tmp_path / "photos" / link).symlink_to(target)
    assert names(tmp_path / "photos") == ["c.png", "z/own.png"]
    assert names([tmp_path / "photos/a.png", tmp_path / "photos/z/own.png"]) == ["own.png"]
    (tmp_path / "photos/more").symlink_to("../other")
    assert names([tmp_path / "photos", tmp_path / "other"]) == ["far.png", "outside.png", "z/own.png"]


def test_bins_snapshots_and_backups_are_passed_over_in_silence(tmp_path):
    own = ["#1 favourites/a.jpg", "@home/a.jpg", "a.jpg_large", "a_original.jpg", "snapshots/a.jpg"]
    folders = ["#snapshot", "@Recently-Snapshot", "@Recycle", "$RECYCLE.BIN", "~snapshot", "@GMT-2024.05.01-03.00.01"]
    backups = ["a.jpg_original", "a.jpg~", "a.JPG.bak", "a.png.orig", ".trashed-1700-a.jpg", "a.jpg.crdownload"]
    seen = survey(lay_out(tmp_path, dict.fromkeys([*own, *backups, *(f"{folder}/a.jpg" for folder in folders)])))
    assert ([picture.file for picture in seen.found], seen.remark) == (own, "")


def test_pictures_on_two_drives_of_windows_get_relative_names():
    paths = [*map(PureWindowsPath, ["C:/a/b/1.jpg", "C:/a/c/1.jpg", "D:/a/1.jpg", "//nas/share/1.jpg"])]
    roots = in_memory._common_folders(paths)
    assert sorted(prefix_of(root.parts) for root in roots.values()) == ["C/a/", "D/a/", "nas/share/"]


def test_library_packages_are_entered_only_when_named_and_then_for_their_originals(tmp_path):
    library = "Photos Library.photoslibrary"
    inside = [f"{library}/originals/0/a.jpg", f"{library}/resources/derivatives/a.jpg", "Previews.lrdata/0/a.jpg"]
    seen = survey(lay_out(tmp_path, dict.fromkeys([*inside, "b.jpg"])))
    assert ([picture.file for picture in seen.found], seen.remark) == (
        ["b.jpg"],
        "Passed over 2 photo library packages.",
    )
    assert (names(tmp_path / library), names(tmp_path / library / "originals")) == (["originals/0/a.jpg"], ["0/a.jpg"])


def test_the_marks_of_a_cloud_placeholder():
    pinned, archived = SimpleNamespace(st_file_attributes=0x80420), SimpleNamespace(st_flags=0x10000)
    windows, macos = SimpleNamespace(st_file_attributes=0x400420), SimpleNamespace(st_flags=0x40000020)
    assert [files.is_placeholder(status) for status in (pinned, archived, windows, macos)] == [False, False, True, True]


def test_cloud_placeholders_are_counted_and_never_opened(tmp_path, opened, monkeypatch):
    away = dict.fromkeys(["b.jpg", "bare", "c.zip", "a.xmp"], "cloud")
    lay_out(tmp_path, {"a.jpg": None, ".d.heic.icloud": "stub", ".a.txt.icloud": "stub", **away})
    monkeypatch.setattr(walk, "_HAS_PLACEHOLDERS", True)
    for module in (walk, files):
        monkeypatch.setattr(module, "is_placeholder", lambda status: status.st_size == len("cloud"))
    seen = survey(tmp_path)
    assert [picture.file for picture in seen.found] == ["a.jpg"]
    assert sorted(path.name for path in seen.in_cloud) == ["b.jpg", "bare", "c.zip", "d.heic"]
    assert seen.remark == "Passed over 4 files stored only in the cloud."
    assert files.list_files(tmp_path, (".xmp",)) == [] and not files.file_exists(tmp_path / "b.jpg")
    assert files.head_of(str(tmp_path / "b.jpg"), 4) == b"" != files.head_of(str(tmp_path / "a.jpg"), 4)
    for location in ("b.jpg", "c.zip/1.png"):
        with pytest.raises(files.Unreadable, match="only in the cloud"):
            files.read_file(tmp_path / location)
    assert opened == []
