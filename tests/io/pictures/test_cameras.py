"""Raw files, the previews inside large JPEGs, and the memory that decoding may take."""

import io
import struct
import threading
import time

import numpy as np
import pytest
import rawpy
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from pictree._core.threads import in_order
from pictree._io.metadata.embedded import read_embedded
from pictree._io.pictures import loader
from pictree._io.pictures.budget import Budget
from pictree._io.pictures.files import Unreadable
from pictree._io.pictures.loader import load_picture, open_picture
from tests.io.inputs.made import PILLOW_WARNINGS, STORED, assert_scene, corners, encoded, packet, quick, scene, turned
from tests.io.pictures.damage import assert_read_or_refused

pytestmark = PILLOW_WARNINGS


def dng(preview=None, orientation=1, **options):
    """A sensor of 192 x 128 that saw the scene, under a first page that holds `preview`."""
    light = STORED[orientation](np.asarray(scene(192, 128), np.uint16)) * 16
    rows, columns = np.indices(light.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2]
    file = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Maker"), (272, "s", 0, "One"), (274, "H", 1, orientation)]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        if preview:
            stored = STORED[orientation](np.asarray(preview))
            writer.write(stored, subfiletype=1, subifds=1, extratags=file, metadata=None, **options)
        writer.write(mosaic, photometric="cfa", extratags=sensor + file * (not preview), metadata=None)
    return stream.getvalue()


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("options", [{}, {"compression": "jpeg"}])
def test_a_raw_file_is_seen_through_its_preview_at_its_sensors_size(orientation, options):
    loaded = load_picture(dng(scene(96, 64), orientation, **options))
    assert_scene(loaded, (192, 128))
    assert loaded.image.size == (96, 64)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_raw_file_without_a_preview_is_developed(orientation):
    loaded = load_picture(dng(None, orientation))
    assert loaded.size == (192, 128)
    assert (corners(loaded.image) > 170).tolist() == (corners(scene()) > 170).tolist()


def exif_block(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()[6:]


def unknown_camera(kind):
    """The container of a maker, with a model and orientation, a thumbnail and a preview, but no sensor data."""
    tags = {0x0110: "One", 0x0112: 6}
    block, stored = exif_block(tags), Image.fromarray(STORED[6](np.asarray(scene(96, 64))))
    preview = encoded(stored, "JPEG", exif=b"Exif\0\0" + block)
    jpegs = encoded(Image.new("RGB", (16, 12)), "JPEG") + preview
    return {
        "CR3": b"\0\0\0\x10ftypcrx \0\0\0\1...CMT1" + block + b"CMT2" + exif_block({0x9003: "2019:07:01"}) + jpegs,
        "ORF": b"MMOR" + block[4:] + jpegs,
        "RAF": b"FUJIFILMCCD-RAW ".ljust(84, b"\0") + struct.pack(">II", 92, len(preview)) + preview,
        "DNG": exif_block({**tags, 50706: b"\1\4\0\0"}) + jpegs,
    }[kind]


@pytest.mark.parametrize("kind", ["CR3", "ORF", "RAF", "DNG"])
def test_a_camera_that_libraw_does_not_know_still_gives_its_preview_and_metadata(kind):
    assert_scene(load_picture(unknown_camera(kind)), (96, 64))
    with open_picture(io.BytesIO(unknown_camera(kind))) as image:
        assert image.getexif()[0x0110] == "One"
        assert kind != "CR3" or image.getexif().get_ifd(ExifTags.IFD.Exif)[0x9003] == "2019:07:01"


def test_a_raw_file_with_nothing_to_show_gets_its_reason():
    for data in (b"\0\0\0\x10ftypcrx " + bytes(5000), dng()[:20_000]):
        with pytest.raises(Unreadable, match="unsupported camera raw"):
            load_picture(data)


def with_preview(preview, labelled=True, whole=None):
    """As a camera stores a portrait: on its side."""
    frames = [Image.fromarray(STORED[6](np.asarray(image))) for image in (whole or scene(1536, 2304), preview)]
    exif = b"Exif\0\0" + exif_block({0x0112: 6})
    data = encoded(frames[0], "MPO", save_all=True, append_images=frames[1:], exif=exif)
    at = data.index(struct.pack("<L", 0x030000), data.index(b"MPF\0") + 50) + 16
    return data[:at] + struct.pack("<L", 0x010002 * labelled) + data[at + 4 :]


@pytest.mark.parametrize("labelled", [True, False])
def test_a_large_jpeg_is_seen_through_its_preview(labelled):
    data = with_preview(scene(240, 360), labelled)
    for at_least, size in {160: (240, 360), 300: (384, 576), None: (1536, 2304)}.items():
        loaded = load_picture(data, at_least)
        assert_scene(loaded, (1536, 2304))
        assert loaded.image.size == size


def test_a_preview_that_is_not_true_to_the_picture_is_not_used():
    true = scene(240, 360)
    stale = [true.transpose(Image.Transpose.FLIP_LEFT_RIGHT), true.point(lambda level: level * 0.8), scene(240, 320)]
    for data in [*map(with_preview, stale), with_preview(true)[:-300]]:
        loaded = load_picture(data, 160)
        assert_scene(loaded, (1536, 2304))
        assert loaded.image.size == (192, 288)
    night = with_preview(Image.new("RGB", (240, 360)), labelled=False, whole=Image.new("RGB", (1536, 2304)))
    assert load_picture(night, 160).image.size == (192, 288)


SMALL = [
    with_preview(scene(32, 48), whole=scene(128, 192)),
    turned(1, "JPEG", (256, 256), progressive=True),
    *map(unknown_camera, ["CR3", "ORF", "RAF"]),
]


@quick
@given(st.sampled_from(SMALL), st.lists(st.tuples(st.integers(16, 400), st.integers(0, 2)), min_size=1, max_size=3))
def test_a_damaged_file_is_read_or_refused(whole, changes):
    assert_read_or_refused(whole, changes)


@pytest.mark.parametrize(("pictures_allowed", "at_once"), [(0.5, 1), (2.5, 2)])
def test_threads_share_one_budget_for_decoding(pictures_allowed, at_once, monkeypatch):
    active, counts, shown, together = set(), [], loader.shown, threading.Barrier(at_once, timeout=60)

    def slowly(*arguments):
        active.add(threading.get_ident())
        together.wait()
        time.sleep(0.01)
        counts.append(len(active))
        together.wait()
        active.remove(threading.get_ident())
        return shown(*arguments)

    monkeypatch.setattr(loader, "DECODING", Budget(int(pictures_allowed * loader._USUAL_BYTES * 48 * 32)))
    monkeypatch.setattr(loader, "shown", slowly)
    assert len(list(in_order(load_picture, [encoded(scene())] * 8, 4))) == 8
    assert max(counts) == at_once


def test_a_raw_file_whose_preview_is_h265_is_developed(monkeypatch):
    class Canon(rawpy.RawPy):
        def extract_thumb(self):
            raise NotImplementedError("thumb type: 4")  # as rawpy does

    monkeypatch.setattr(rawpy, "RawPy", Canon)
    loaded = load_picture(dng(Image.new("RGB", (96, 64))))
    assert (corners(loaded.image) > 170).tolist() == (corners(scene()) > 170).tolist()


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "CMYK", "P", "jpeg"])
def test_big_endian_bigtiff(mode):
    image, stream = scene().convert("RGB" if mode == "jpeg" else mode, palette=Image.Palette.ADAPTIVE), io.BytesIO()
    options = {"CMYK": {"photometric": "separated"}, "jpeg": {"compression": "jpeg"}}.get(mode, {})
    if mode == "P":
        options = {"colormap": np.resize(np.array(image.getpalette(), np.uint16), (256, 3)).T * 257}
    tags = [(274, "H", 1, 6), (700, "B", len(xmp := packet(["sea"])), xmp)]
    tifffile.imwrite(stream, STORED[6](np.asarray(image)), bigtiff=True, byteorder=">", extratags=tags, **options)
    assert_scene(load_picture(stream.getvalue()))
    stream.seek(0)
    assert read_embedded(stream, pytest.fail)[0].keywords == ["sea"]
