"""No command replaces the user's work, passes on a stale model, or shares what they have taken out."""

import base64
import re
import shutil
import zlib
from contextlib import suppress

import pytest

import pictree
from tests.app.helpers import HOG, command, identity, refusal, rows, succeed
from tests.app.test_same_picture import photo, tag, write


def decoded(report):
    """The page, and all that is packed into it."""
    page = report.read_bytes()
    parts = [page]
    for text in re.findall(rb"[A-Za-z0-9+/]{12,}={0,2}", page):
        with suppress(ValueError, zlib.error):
            parts.append(zlib.decompress(base64.b64decode(text)))
    return b"\n".join(parts).lower()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("set")
    for number in range(18):
        folder = "test" if number > 14 else "train"
        write(
            file := home / "set" / folder / ("xyzzy", "plain", "other")[number % 3] / f"{number:02}.jpg", photo(number)
        )
        tag(file, ("plugh", "frotz", "common")[number % 3])
    succeed("fit", home / "set", "-o", home / "out", *HOG, "--folder-words")
    return home


@pytest.fixture
def library(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return tmp_path / "out", tmp_path / "set"


def test_the_report_holds_nothing_of_dropped_pictures_or_stripped_keywords(library):
    model, folder = library
    succeed("relink", model, folder)
    private = [row["file"] for row in rows("export", model) if "xyzzy" in row["file"]]
    succeed("label", model, "--as", "gnusto", *(part for file in private for part in ("--file", file)))
    succeed("label", model, "--as", "public", "--file", "train/plain/01.jpg")
    words = b"xyzzy", b"plugh", b"gnusto", b"frotz"
    assert all(word in decoded(model / "report.html") for word in words)
    succeed("edit", model, "drop", *private)
    assert [word for word in words if word in decoded(model / "report.html")] == [b"frotz"]
    for file in folder.glob("*/plain/*.jpg"):
        tag(file)
    succeed("sync", model)
    assert not [word for word in words if word in decoded(model / "report.html")]
    succeed("edit", model, "undo")
    assert b"plugh" in decoded(model / "report.html")


def test_the_audit_and_the_exports_follow_folders_that_have_changed(library, tmp_path):
    model, folder = library
    succeed("relink", model, folder)
    succeed("label", model, "--folder-words")
    succeed("audit", model, "--fail-on", "leak")
    files = rows("export", model)
    shutil.copy(folder / "train/plain/01.jpg", folder / "test/plain/copy.jpg")
    assert command("audit", model, "--fail-on", "leak").status == 3
    (folder / "train/other/02.jpg").rename(folder / "train/plain/02.jpg")
    succeed("export", model, "--classes", tmp_path / "classes")
    assert (tmp_path / "classes/plain/02.jpg").is_file() and rows("export", model) == files
    folder.rename(tmp_path / "unplugged")
    assert "cannot be checked" in refusal("audit", model, "--fail-on", "leak")
    assert "cannot be checked" in succeed("audit", model).err


def test_a_sheet_is_replaced_only_once_its_labels_are_in_the_model(library, tmp_path):
    model, sheet = library[0], tmp_path / "sheet.csv"
    select = "select", model, "--count", 3, "--to", sheet
    for label in ("cat", "dog"):
        succeed(*select)
        lines = sheet.read_text("utf-8-sig").replace(",,", f",{label},").replace(",", ";")
        sheet.write_text(lines, "cp1252")  # as a spreadsheet may save it
        assert "left as it is" in refusal(*select) and "left as it is" in refusal("export", model, "--to", sheet)
        assert sheet.read_text("cp1252") == lines
        succeed("label", model, sheet)
    for edited in (lines.replace("guess", "guess;notes"), "file,label,guess\ntrain/plain/01.jpg,,corrected"):
        sheet.write_text(edited)
        assert "left as it is" in refusal(*select)


@pytest.mark.parametrize("line", ["export --to a.csv", "export --to a.parquet", "export --what tree --to a.json"])
def test_to_replaces_what_pictree_wrote_and_nothing_else(library, tmp_path, line):
    *options, name = line.split()
    arguments, file = (options[0], library[0], *options[1:], tmp_path / name), tmp_path / name
    succeed(*arguments)
    first = file.read_bytes()
    succeed("edit", library[0], "drop", "train/plain/01.jpg")
    succeed(*arguments)
    assert file.read_bytes() != first
    file.write_bytes(first + b"mine")
    assert "left as it is" in refusal(*arguments) and file.read_bytes() == first + b"mine"
    succeed(*arguments, "--overwrite")


def test_no_second_fit_or_save_replaces_a_labelled_model(library, original):
    model = library[0]
    stale = pictree.load(model, progress=False)
    succeed("label", model, "--as", "cat", "--file", "train/plain/01.jpg")
    before = identity(model)
    fit = "fit", original / "set", "-o", model, *HOG
    assert "1 edit of yours" in refusal(*fit) and command(*fit, "--resume", "--seed", 1).status == 1
    assert command("demo", "-o", model).status == 1
    with pytest.raises(pictree.PictreeError, match="has changed"):
        stale.rename(0, "all").save()
    assert identity(model) == before
