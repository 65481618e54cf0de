import functools
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pictree._io.pictures.display import BACKGROUND, DARK_BACKGROUND
from pictree._io.pictures.jpeg import without_detail
from pictree._io.pictures.loader import NEEDS_HEIC, Unreadable, load_picture, read_bytes, warn_skipped
from tests.io.inputs.made import (
    CORNERS,
    PILLOW_WARNINGS,
    STORED,
    Heard,
    assert_scene,
    chunk,
    corners,
    encoded,
    lay_out,
    quick,
    scene,
    turned,
)

pytestmark = PILLOW_WARNINGS

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "BMP", "TIFF", "GIF", "PPM", "JPEG2000"]


def pixels(image, format, **options):
    return np.asarray(load_picture(encoded(image, format, **options)).image)


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_is_read_by_its_content(format, tmp_path):
    assert_scene(load_picture(lay_out(tmp_path, {"a.GIF": encoded(scene(), format)}) / "a.GIF"))


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "TIFF LZW"])
def test_pictures_are_turned_upright_once(format, orientation, tmp_path):
    data = turned(orientation, format.split()[0], **({"compression": "tiff_lzw"} if "LZW" in format else {}))
    for source in (data, lay_out(tmp_path, {"a": data}) / "a"):
        loaded = load_picture(source)
        assert_scene(loaded)
        assert loaded.image.size == (48, 32)
        assert 0x0112 not in loaded.image.getexif()


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_heic_is_read_upright_with_the_extra(orientation):
    pytest.importorskip("pillow_heif").register_heif_opener()
    assert_scene(load_picture(turned(orientation, "HEIF", (96, 64), quality=90)), (96, 64))


def test_without_the_extra_heic_files_get_one_line(tmp_path):
    heic = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(40)
    lay_out(tmp_path, {"a.heic": heic, "b.jpg": heic, "c.png": None})
    program = (
        "import sys; sys.modules['pillow_heif'] = None\n"
        "from pictree._app.scan import Run, Source, scan\n"
        "print([row['status'] for row in scan(Source(sys.argv[1]), Run())])"
    )
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str([NEEDS_HEIC, NEEDS_HEIC, "ok"])
    assert done.stderr.count("Skipped 2 HEIC pictures. To read HEIC: pip install 'pictree[heic]'") == 1


def test_damaged_exif_does_not_lose_the_picture():
    assert_scene(load_picture(encoded(scene(), "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12")))


@pytest.mark.parametrize(("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("YCbCr", "JPEG")])
def test_other_colour_modes_become_rgb(mode, format):
    image = scene().quantize(4) if mode == "P" else scene().convert(mode)
    assert_scene(load_picture(encoded(image, format)))


def test_grey_and_one_bit_become_rgb():
    assert pixels(Image.fromarray(np.uint8([[0, 77]])), "PNG").tolist() == [[[0] * 3, [77] * 3]]
    assert pixels(Image.fromarray(np.array([[False, True]])), "TIFF").tolist() == [[[0] * 3, [255] * 3]]


@pytest.mark.parametrize(
    ("dtype", "format"), [("<u2", "PNG"), ("<u2", "TIFF"), (">u2", "TIFF"), ("i4", "TIFF"), ("f4", "TIFF")]
)
def test_deep_grey_is_stretched_by_its_range(dtype, format):
    assert pixels(Image.fromarray(np.array([[300, 400, 800]], dtype)), format)[0, :, 1].tolist() == [0, 51, 255]


def test_deep_grey_that_is_blank_or_has_holes():
    assert pixels(Image.fromarray(np.full((1, 1), 100 * 257, np.uint16)), "PNG").tolist() == [[[100] * 3]]
    assert pixels(Image.fromarray(np.float32([[np.nan, -1, 3, 0]])), "TIFF")[0, :, 0].tolist() == [255, 0, 255, 64]
    assert pixels(Image.fromarray(np.uint16([[0, 300, 400]])), "PNG", transparency=0)[0, :, 0].tolist() == [255, 0, 255]


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_transparency_is_composited(format):
    image = Image.fromarray(np.uint8([[[9, 99, 9, 0], [0, 0, 0, 128], [200, 0, 0, 255]]]))
    assert pixels(image, format, lossless=True).tolist() == [[list(BACKGROUND), [127] * 3, [200, 0, 0]]]


def test_a_white_drawing_stays_visible():
    logo = Image.fromarray(np.uint8([[[0, 0, 0, 0], [255, 255, 255, 255]]]))
    assert pixels(logo, "PNG").tolist() == [[list(DARK_BACKGROUND), [255] * 3]]


def test_a_transparent_colour_or_palette_entry_is_composited():
    palette = scene().quantize(4)
    for image, format, key in [
        (palette, "GIF", palette.getpixel((0, 0))),
        (palette, "PNG", palette.getpixel((0, 0))),
        (scene(), "PNG", CORNERS[0]),
    ]:
        loaded = load_picture(encoded(image, format, transparency=key))
        np.testing.assert_array_equal(corners(loaded.image), [BACKGROUND, *CORNERS[1:]])
    assert pixels(Image.new("LA", (1, 1), (0, 0)), "PNG").tolist() == [[list(BACKGROUND)]]


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "MPO"])
def test_only_the_first_frame_is_read(format):
    assert_scene(load_picture(encoded(scene(), format, save_all=True, append_images=[Image.new("RGB", (48, 32))])))


def test_a_large_jpeg_is_decoded_small_and_keeps_its_full_size():
    loaded = load_picture(turned(6, "JPEG", (1600, 1000)), at_least=100)
    assert_scene(loaded, (1600, 1000))
    assert loaded.image.size == (200, 125)


@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 3}, {"subsampling": 0}])
def test_a_large_progressive_jpeg_is_decoded_from_its_coarse_scans(options):
    data = turned(6, "JPEG", (1600, 1000), progressive=True, comment=b"\xff\xd9", **options)
    assert (data.count(b"\xff\xda"), without_detail(data).count(b"\xff\xda")) == (10, 2)
    loaded = load_picture(data, at_least=60)
    assert_scene(loaded, (1600, 1000))
    assert np.abs(np.asarray(loaded.image, float) - load_picture(data).image.reduce(8)).mean() < 2


@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 3}, {"progressive": True}])
@pytest.mark.parametrize("at_least", [None, 4])
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(options, at_least):
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    data = encoded(Image.fromarray(noise), "JPEG", **options)
    whole = load_picture(data, at_least).image
    for ending in (b"", b"\xff", bytes(3), b"junk" * 50):
        assert load_picture(data[:-2] + ending, at_least).image == whole
    for end in (len(data) - 30, len(data) // 2, data.rfind(b"\xff\xd0") if b"\xff\xdd" in data[:700] else 700):
        with pytest.raises(Unreadable, match="truncated"):
            load_picture(data[:end], at_least)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("at_least", [1, 30, 100, 151, 400])
def test_reduction_never_goes_below_what_was_asked(format, at_least):
    assert min(at_least, 301) <= min(load_picture(encoded(scene(500, 301), format), at_least).image.size) <= 301


def test_one_pixel():
    loaded = load_picture(encoded(Image.new("RGB", (1, 1), (1, 2, 3))), at_least=168)
    assert (loaded.size, loaded.image.getpixel((0, 0))) == ((1, 1), (1, 2, 3))


@functools.cache
def noisy(format):
    return encoded(Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)), format)


@pytest.mark.parametrize("at_least", [None, 8])
@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_refused(format, at_least):
    with pytest.raises(Unreadable, match=r"truncated|damaged"):
        load_picture(noisy(format)[: len(noisy(format)) * 2 // 3], at_least)


def test_what_is_no_picture_gets_its_reason(tmp_path):
    lay_out(tmp_path, {"empty.jpg": b"", "page.jpg": "<html>404</html>"})
    (tmp_path / "broken.jpg").symlink_to("nowhere")
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    reasons = {
        "empty": "empty",
        "page": "not a picture",
        "broken": "broken link",
        "loop": "broken link",
        "pipe": "not a regular",
        "gone": "no such file",
    }
    for name, reason in reasons.items():
        for read in (load_picture, read_bytes):
            with pytest.raises(Unreadable, match=reason):
                read(tmp_path / f"{name}.jpg")


def png_header(width, height):
    """A PNG that claims a size and has next to no pixels."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"x\x9c")


@pytest.mark.parametrize("side", [17_400, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    with pytest.raises(Unreadable, match="300 megapixels"):
        load_picture(png_header(side, side))


def test_200_megapixels_are_within_the_limit():
    with pytest.raises(Unreadable, match="truncated"):  # so it came as far as decoding
        load_picture(png_header(16_400, 12_300))


def test_too_large_a_file_is_refused(tmp_path):
    with (tmp_path / "a.png").open("wb") as file:
        file.truncate((2 << 30) + 1)
    with pytest.raises(Unreadable, match="larger than the limit of 2 GB"):
        read_bytes(tmp_path / "a.png")


@quick
@given(
    st.sampled_from(FORMATS[:7]), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=4)
)
def test_a_damaged_file_is_read_or_refused(format, changes):
    data = bytearray(noisy(format))
    for at, value in changes:
        data[at] = value
    try:
        loaded = load_picture(bytes(data), at_least=16)
    except Unreadable as error:
        assert error.reason.isprintable()
    else:
        assert loaded.image.mode == "RGB"


def test_skipped_files_are_named_with_their_reasons():
    heard = Heard()
    warn_skipped([["a\x1b.jpg", "empty file"], *([f"{n}.jpg", "broken link"] for n in range(13))], heard.run)
    assert heard.warned[:2] == ["Skipped a\\u001b.jpg: empty file.", "Skipped 0.jpg: broken link."]
    assert heard.warned[-1].startswith("Skipped 3 more: broken link.")
