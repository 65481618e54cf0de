import gzip
import io
import os
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictree._core.run import Run
from pictree._features.extract import extract
from pictree._io import limits
from pictree._io.pictures import archives
from pictree._io.pictures.discover import discover, survey
from pictree._io.pictures.files import Unreadable, archive_of, file_exists, list_files, read_file
from pictree._io.pictures.loader import load_picture
from pictree._records.features import FeatureSettings
from tests.features.samples import everything, picture
from tests.io.inputs.made import assert_scene, encoded, lay_out, quick, scene

PNG = encoded(scene())


def pack(path: Path, members, method=zipfile.ZIP_DEFLATED):
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path, "w", method) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(path, "w:" + {".tar": "", ".tgz": "gz"}.get(path.suffix, path.suffix[1:])) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def reason(location):
    with pytest.raises(Unreadable) as caught:
        load_picture(location)
    return caught.value.reason


@pytest.mark.parametrize("name", ["a.ZIP", "a.tar", "a.tgz", "a.tar.bz2", "a.tar.xz"])
def test_an_archive_is_read_as_a_folder_is(name, tmp_path):
    clutter = {"__MACOSX/cats/._1.png": PNG, "._x.png": PNG, "model/pictree.json": b"{}", "model/0.png": PNG}
    members = {"./cats/é 1.png": PNG, "./cats/é 1.txt": b"a cat", "bare": PNG, "clip.mp4": b"", "more.zip": b""}
    archive = pack(tmp_path / name, members | clutter)
    assert [found.file for found in discover(tmp_path)] == [f"{name}/bare", f"{name}/cats/é 1.png"]
    assert survey(archive).remark == "Passed over 1 archive inside an archive, 1 video."
    bare, cat = discover(archive)
    assert (bare.file, cat.file, cat.size) == ("bare", "cats/é 1.png", len(PNG))
    assert_scene(load_picture(cat.path))
    assert list_files(cat.path.parent, (".txt",)) == ["é 1.txt"]
    assert list_files(archive, ("e",)) == ["bare"]
    assert read_file(cat.path.with_suffix(".txt")) == b"a cat"
    assert (file_exists(cat.path), file_exists(archive / "dog.png"), archive_of(cat.path)) == (True, False, archive)
    assert list(tmp_path.iterdir()) == [archive]


def test_a_folder_named_like_an_archive_is_a_folder(tmp_path):
    (found,) = discover(lay_out(tmp_path, {"a.zip/1.png": None}))
    assert archive_of(found.path) is None and read_file(found.path) == PNG


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_members_give_the_features_of_their_files_and_follow_a_change(name, tmp_path, monkeypatch):
    members = {f"{n}.bmp": encoded(picture(n, (250, 200)), "BMP") for n in range(5)}
    results = []
    for source in (lay_out(tmp_path / "plain", members), pack(tmp_path / name, members)):
        monkeypatch.setenv("PICTREE_CACHE", str(tmp_path / f"cache of {source.name}"))
        results.append(everything(extract(discover(source), FeatureSettings("pixels"), Run(jobs=3))))
    assert results[0] == results[1]
    pack(tmp_path / name, {"0.bmp": PNG})
    assert_scene(load_picture(tmp_path / name / "0.bmp"))


def test_names_in_utf8_that_do_not_say_so(tmp_path):
    archive = pack(tmp_path / "a.zip", {"cafXX.png": PNG})
    archive.write_bytes(archive.read_bytes().replace(b"XX", "é".encode()))
    assert discover(archive)[0].file == "café.png"


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_no_name_leads_out_of_its_archive(name, tmp_path):
    archive = pack(tmp_path / name, dict.fromkeys(["../up.png", "/root.png", "C:\\a\\..\\b.png"], PNG))
    assert [found.file for found in discover(archive)] == ["C_/a/__/b.png", "__/up.png", "root.png"]
    assert all(read_file(found.path) == PNG for found in discover(archive))


@quick
@given(st.text("/\\.:aC\0 "))
def test_any_name_stays_inside(name):
    parts = archives._harmless(name).split("/")
    assert parts == [""] or not ({"", ".", ".."} & set(parts) or "\0" in "".join(parts) or parts[0][:2] == "C:")


def test_links_in_a_tar_are_not_followed(tmp_path):
    archive = pack(tmp_path / "a.tar", {"1.png": PNG})
    with tarfile.open(archive, "a") as more:
        link = tarfile.TarInfo("2.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(lay_out(tmp_path, {"own.png": None}) / "own.png")
        more.addfile(link)
    assert [found.file for found in discover(archive)] == ["1.png"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz"])
def test_a_faulty_or_excessive_archive_is_named_with_the_reason(name, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 0)
    monkeypatch.setattr(archives, "MAX_ARCHIVE_MEMBERS", 3)
    pack(tmp_path / f"bomb-{name}", {"1.png": bytes(2 << 20)})
    pack(tmp_path / f"many-{name}", {f"{n}.png": PNG for n in range(4)})
    cut = pack(tmp_path / f"cut-{name}", {"1.png": os.urandom(50_000)})
    os.truncate(cut, 30_000)
    assert [reason(found.path) for found in discover(tmp_path)] == [
        "unpacks to more than its limit of 1 MB",
        "damaged or truncated archive",
        "has more than the limit of 3 members",
    ]


def test_a_tar_with_a_damaged_header_is_not_cut_short_in_silence(tmp_path):
    archive = pack(tmp_path / "a.tar", {"1.png": PNG, "2.png": PNG})
    archive.write_bytes(archive.read_bytes().replace(b"2.png", b"3.png"))
    assert [reason(found.path) for found in discover(archive)] == ["damaged or truncated archive"]


def test_a_member_that_cannot_be_read_does_not_lose_the_others(tmp_path):
    archive = pack(tmp_path / "a.zip", {"1.png": PNG, "2.png": PNG, "3.png": PNG}, zipfile.ZIP_STORED)
    data = bytearray(archive.read_bytes())
    data[data.index(b"IDAT") + 9] ^= 1
    data[data.rindex(b"PK\1\2") + 8] |= 1
    archive.write_bytes(data)
    assert "damaged" in reason(archive / "1.png") and reason(archive / "3.png") == "locked with a password"
    assert_scene(load_picture(archive / "2.png"))
    assert "method" in reason(pack(tmp_path / "b.zip", {"1.png": PNG}, zipfile.ZIP_BZIP2) / "1.png")


@quick
@given(st.sampled_from(["a.zip", "a.tar"]), st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=4))
def test_a_damaged_archive_is_read_or_refused(tmp_path_factory, name, changes):
    archive = pack(tmp_path_factory.mktemp("damaged") / name, {"a/1.png": PNG, "bare": PNG})
    data = bytearray(archive.read_bytes())
    for at, value in changes:
        data[at % min(len(data), 1500)] = value
    archive.write_bytes(gzip.compress(data) if len(changes) == 2 else data)
    for found in survey(archive).found:
        try:
            assert load_picture(found.path).image.mode == "RGB"
        except Unreadable as error:
            assert error.reason.isprintable()


@pytest.mark.parametrize(
    ("code_page", "names"),
    [
        ("cp932", ["写真/表.png", "猫.png"]),
        ("gbk", ["照片/猫.png", "新建文件夹/狗.png"]),
        ("cp949", ["사진/고양이.png"]),
        ("cp866", ["Фото/кот.png", "Фото/собака.png"]),
        ("cp437", ["Größe.png", "über.png", "école.png"]),
        ("cp437", ["España/niño.png", "café.png"]),
        ("cp737", ["γάτα.png"]),
    ],
)
def test_a_zip_with_names_in_a_code_page(tmp_path, code_page, names):
    stored = {name: name.encode(code_page) for name in names}
    stand_ins = {name: chr(65 + at) * len(stored[name]) for at, name in enumerate(names)}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in names:
            member = zipfile.ZipInfo(stand_ins[name])
            if code_page == "cp737":  # which only the field for Unicode can give
                field = struct.pack("<BL", 1, zlib.crc32(stored[name])) + name.encode()
                member.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(member, encoded(scene()))
    data = (tmp_path / "a.zip").read_bytes()
    for name in names:
        data = data.replace(stand_ins[name].encode(), stored[name])
    found = discover(lay_out(tmp_path, {"a.zip": data}) / "a.zip")
    assert [picture.file for picture in found] == sorted(names)
    assert load_picture(found[0].path).size == (48, 32)
