"""What the cleaned set leaves out: only what is certain, and never the last copy."""

import hashlib
import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps
from skimage import data

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.inspection import inspected
from pictree._app.audit import Cleaning, mark
from pictree._records.columns import Column
from tests.analysis.audit.made import RUN, found, of_images, photo

CUP = photo("coffee", 400)
OTHERS = [photo(name, 200) for name in ("chelsea", "rocket", "camera", "coins")]
NOON = datetime(2024, 5, 1, 12)


def left_out(contents, **options):
    return [row for row, kept in enumerate(Cleaning(**options).of(Audit(contents, RUN)).kept) if not kept]


def groups(contents):
    return [group.rows for group in Audit(contents, RUN).copies]


def bill(total):
    page, font = Image.new("RGB", (480, 640), "white"), ImageFont.load_default(14)
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 480, 70), fill="#248")
    for line in range(10):
        draw.text((30, 110 + 45 * line), f"Item number {line} of the bill", "black", font)
    draw.text((380, 560), total, "black", font)
    return page


def with_times(contents, *times):
    return contents.with_columns(taken=Column.of_times([*times, *[None] * (len(contents.pictures) - len(times))]))


def test_bills_that_differ_in_one_digit_are_unrelated_but_a_forwarded_one_is_redundant(tmp_path):
    images = [bill("18.30"), bill("18.80"), bill("13.30"), bill("18.80").resize((360, 480))]
    contents = of_images(images, tmp_path, splits=["train", "test", "test", "test"], formats={1: "PNG", 3: 70})
    audit = Audit(contents, RUN)
    assert [(one.picture, one.issue, one.related) for one in audit.findings] == [(3, "copy", 1)]
    assert audit.bursts == [] and left_out(audit.contents) == [3]


def test_a_forwarded_bill_is_found_in_a_crowd_of_its_like(tmp_path):
    bills = [bill(f"{100 + 7 * n}.{n:02}") for n in range(14)]
    contents = of_images([*bills, bills[9].resize((360, 480))], tmp_path, formats=dict.fromkeys(range(14), "PNG"))
    assert groups(contents) == [[9, 14]]


def test_exposures_that_differ_only_by_their_noise_both_stay(tmp_path):
    noisy = np.asarray(CUP.convert("L")) / 3 + 90 + np.random.default_rng(0).normal(0, 2, (2, CUP.height, CUP.width))
    assert left_out(of_images([Image.fromarray(frame.astype(np.uint8)) for frame in noisy], tmp_path)) == []


@pytest.mark.parametrize("how", ["PNG", 90])
def test_frames_that_differ_by_a_small_defect_are_not_copies_and_leak_only_within_a_class(how, tmp_path):
    flawed = np.array(CUP)
    flawed[100:103, 300:303] //= 2
    images, splits = [CUP, Image.fromarray(flawed)], ["train", "test"]
    contents = inspected(of_images(images, tmp_path, splits=splits, formats={0: how, 1: how}), RUN)
    assert groups(contents) == [] and left_out(contents) == [] and found(contents) == {1: "leak"}
    assert found(replace(contents, pictures=replace(contents.pictures, words=[["good"], ["scratch"]]))) == {}


def test_edits_stay_and_what_was_only_saved_again_or_shrunk_goes(tmp_path):
    edits = [
        ImageOps.grayscale(CUP).convert("RGB"),
        ImageEnhance.Brightness(CUP).enhance(0.95),
        CUP.filter(ImageFilter.UnsharpMask(1.5, 80)),
        ImageOps.mirror(CUP),
    ]
    for edit in edits:
        contents = inspected(of_images([CUP, edit, CUP, CUP.resize((300, 200))], tmp_path, formats={2: 60}), RUN)
        assert sorted(*groups(contents)) == [0, 1, 2, 3] and left_out(contents) == [2, 3]
    assert left_out(contents, follow="copy") == [1, 2, 3]


def test_the_copy_with_a_date_is_kept_and_a_second_frame_of_that_second_too(tmp_path):
    CUP.save(tmp_path / "first", "JPEG", quality=90)
    first = Image.open(tmp_path / "first").copy()
    contents = inspected(of_images([first, first, CUP], tmp_path, formats={0: "PNG", 1: 97}), RUN)
    assert left_out(with_times(contents, None, None, NOON)) == [0, 1]
    frames = of_images([CUP, CUP], tmp_path, formats={1: 89})
    assert left_out(frames) == [1] and left_out(with_times(frames, NOON, NOON)) == []


def test_a_worse_copy_that_knows_more_stays_beside_the_better_one(tmp_path):
    contents = of_images([CUP, CUP, CUP.resize((300, 200))], tmp_path, formats={0: 95, 1: 40})
    assert left_out(contents) == [1, 2]
    assert left_out(with_times(contents, None, NOON, NOON + timedelta(hours=1))) == []


def test_of_equal_files_the_one_with_a_companion_is_kept_and_both_if_each_has_its_own(tmp_path):
    contents = inspected(of_images([CUP, CUP], tmp_path), RUN)
    (tmp_path / "1.mov").write_bytes(b"a video")
    assert left_out(contents) == [0]
    (tmp_path / "0.aae").write_bytes(b"an edit")
    assert left_out(contents) == []


def test_an_animation_is_not_redundant_beside_its_first_frame(tmp_path):
    contents = of_images([CUP, CUP, CUP], tmp_path, formats=dict.fromkeys(range(3), "PNG"))
    for row in (1, 2):
        CUP.save(file := tmp_path / f"{row}.jpg", "PNG", save_all=True, append_images=[CUP.rotate(90 * row)])
        contents.pictures.digests[row] = hashlib.sha256(file.read_bytes()).hexdigest()
    assert left_out(contents) == [0]


def test_a_sharpened_thumbnail_never_takes_the_place_of_its_original(tmp_path):
    originals = [photo(name, 512) for name in ("coffee", "chelsea", "rocket", "astronaut")]
    small = [ImageOps.contain(one, (100, 100)).filter(ImageFilter.UnsharpMask(1, 200, 0)) for one in originals[:3]]
    contents = inspected(of_images([*small, *originals], tmp_path), RUN)
    assert sorted(groups(contents)) == [[3, 0], [4, 1], [5, 2]]
    assert left_out(contents, follow="any") == [0, 1, 2]


def test_poor_pictures_stay_unless_asked_and_no_rule_takes_the_last_copy(tmp_path):
    dark, stars = ImageEnhance.Brightness(CUP).enhance(0.1), Image.new("RGB", (1600, 1200))
    stars.putpixel((700, 500), (255, 255, 255))
    images = [dark, dark, OTHERS[0].filter(ImageFilter.GaussianBlur(4)).rotate(30), Image.new("RGB", (200, 200)), stars]
    contents = inspected(
        of_images([*images, *OTHERS[1:], photo("astronaut"), photo("gravel"), photo("grass")], tmp_path), RUN
    )
    assert left_out(contents) == [1, 3]
    assert left_out(contents, follow="dark") == [1, 3, 4]


def test_marks_do_what_they_say_and_no_more(tmp_path):
    contents = inspected(of_images([CUP, CUP.resize((300, 200)), *OTHERS], tmp_path, labels="aabbbb"), RUN)
    assert left_out(mark(contents, {1: "keep"})) == []
    assert left_out(mark(contents, {0: "remove"})) == [0]
    assert left_out(mark(contents, {0: "remove", 1: "remove"})) == [0, 1]
    result = Cleaning(marked_only=True).of(Audit(mark(contents, {2: "remove", 3: "relabel:A: b"}), RUN))
    assert result.kept == [True, True, False, True, True, True] and result.labels[2:5] == ["b", "A: b", "b"]


def test_files_that_were_away_confirm_nothing_until_they_are_back(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    contents = of_images([CUP, CUP.resize((300, 200))], folder)
    shutil.move(folder, tmp_path / "away")
    contents = inspected(contents, RUN)
    assert groups(contents) == [[0, 1]] and left_out(contents) == []
    shutil.move(tmp_path / "away", folder)
    assert left_out(contents) == [1]


@pytest.mark.parametrize("stride", [110, 165])
def test_tiles_that_overlap_leak_and_are_moved_or_split_together(stride, tmp_path):
    scene, apart = Image.fromarray(data.astronaut()), Image.fromarray(data.immunohistochemistry())
    tiles = [scene.crop((x, y, x + 220, y + 220)) for x, y in ((0, 0), (stride, 0), (0, stride))]
    tiles += [apart.crop((x, y, x + 220, y + 220)) for x in (0, 220) for y in (0, 220)]
    audit = Audit(of_images(tiles, tmp_path, splits=["train", "test", "test", "train", "test", "test", "test"]), RUN)
    assert [(one.picture, one.related) for one in audit.findings if one.issue == "leak"] in (
        [(1, 0), (2, 0)],
        [(2, 0), (1, 0)],
    )
    assert audit.copies == [] and audit.bursts == []
    assert Cleaning().of(audit).splits == ["train"] * 4 + ["test"] * 3
    assert len(set(Cleaning(split="50/50").of(audit).splits[:3])) == 1


def test_copies_are_told_by_what_they_show_however_much_is_ground(tmp_path):
    def placed(image, corner):
        page = Image.new("RGB", (1200, 1200), "white")
        page.paste(image, corner)
        return page

    cat, rocket = (one.resize((150, 110)) for one in OTHERS[:2])
    images = [cat, placed(cat, (500, 500)), placed(rocket, (500, 500)), CUP, placed(CUP, (0, 0))]
    assert groups(of_images(images, tmp_path)) == [[0, 1], [3, 4]]


def test_the_sharpest_of_a_burst_is_judged_in_the_files(tmp_path):
    scene = Image.fromarray(
        np.hstack([np.vstack([data.gravel(), data.grass()]), np.vstack([data.brick(), data.camera()])])
    )
    blurs = [1.2, 0.8, 0, 1.0]
    shots = [
        scene.crop((9 * n, 0, 9 * n + 800, 600)).filter(ImageFilter.GaussianBlur(blur)) for n, blur in enumerate(blurs)
    ]
    assert Audit(of_images(shots, tmp_path, alike=range(4)), RUN).bursts == [[2, 1, 3, 0]]


def test_shots_from_two_cities_are_no_burst():
    contents = inspected(of_images([CUP.crop((x, 0, x + 360, 260)) for x in (0, 15, 30)] + OTHERS, alike=range(3)), RUN)
    places = {
        "latitude": Column.of_numbers([48.85, 48.8501, 52.52, *[None] * 4]),
        "longitude": Column.of_numbers([2.35, 2.35, 13.4, *[None] * 4]),
    }
    assert [sorted(burst) for burst in Audit(contents.with_columns(**places), RUN).bursts] == [[0, 1]]


def test_a_screenshot_among_photographs_is_not_bright():
    assert found(of_images([bill("1.00"), CUP, *OTHERS]), "bright") == {}
