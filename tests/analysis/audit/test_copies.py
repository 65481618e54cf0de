import hashlib
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from pictree._analysis.audit import inspection
from pictree._analysis.audit.audit import Audit
from pictree._app.audit import mark
from pictree._core.run import Run
from pictree._records.audit import Relation
from pictree._records.columns import Column
from tests.analysis.audit.made import RUN, of_images, of_vectors, photo

CUP = photo("coffee")
OTHERS = [photo(name, 96) for name in ("astronaut", "chelsea", "rocket", "camera", "brick", "gravel", "coins", "moon")]


def signed(image):
    image = image.copy()
    ImageDraw.Draw(image).text((110, 95), "(c) 2026", fill="white")
    return image


EDITS = {
    "mirrored": ImageOps.mirror(CUP),
    "turned": CUP.rotate(90, expand=True),
    "cropped": CUP.crop((70, 10, 200, 130)),
    "turned, cropped": CUP.rotate(6, Image.Resampling.BICUBIC).crop((25, 20, 215, 140)),
    "framed": ImageOps.expand(CUP, 20, "white"),
    "grey": CUP.convert("L").convert("RGB"),
    "faded": ImageEnhance.Brightness(CUP).enhance(0.35),
    "smaller": signed(CUP.resize((180, 120))),
    "enlarged": CUP.resize((480, 320)),
    "enlarged, blurred": CUP.filter(ImageFilter.GaussianBlur(4)).resize((480, 320)),
    "the same file": CUP,
}


def groups(contents):
    return [group.rows for group in Audit(contents, RUN).copies]


@pytest.mark.parametrize("reason", EDITS)
def test_an_edited_copy_comes_after_its_original_with_the_reason(reason, tmp_path):
    [group] = Audit(of_images([CUP, EDITS[reason], *OTHERS], tmp_path, alike=[0, 1]), RUN).copies
    assert (group.rows, group.reasons[1]) == ([0, 1], reason)


def test_the_original_is_kept_wherever_it_stands_and_sketches_need_no_descriptors(tmp_path):
    images = [EDITS[name] for name in ("enlarged", "framed", "grey", "enlarged, blurred")]
    assert groups(of_images([*images, CUP, *OTHERS], tmp_path)) == [[4, 1, 0, 2, 3]]


def test_pictures_of_one_kind_are_not_copies_however_close_their_descriptors():
    wall = photo("brick", 512)
    tiles = [wall.crop((x, y, x + 128, y + 128)) for x in (0, 190, 380) for y in (0, 190)]
    plain = [Image.new("RGB", (50, 50), colour) for colour in ("white", "black", "red")]
    assert groups(of_images([*tiles, *plain, *OTHERS[:4]], alike=range(6))) == []


def test_plain_shapes_in_a_crowd_of_their_like_are_not_copies_but_a_mirror_image_is():
    rng, shirts = np.random.default_rng(0), []
    for _ in range(60):
        corners = np.array([[40, 10], [88, 10], [120, 50], [92, 55], [92, 120], [36, 120], [36, 55], [8, 50]])
        shirt = Image.new("RGB", (128, 128), "black")
        ImageDraw.Draw(shirt).polygon((corners + rng.normal(0, 2, (8, 2))).ravel().tolist(), fill="#ccc")
        shirts.append(shirt.reduce(2))
    assert groups(of_images([*shirts, ImageOps.mirror(shirts[7])])) == [[7, 60]]


def test_shots_of_one_scene_are_a_burst_with_the_sharpest_first_and_leak_if_they_share_pixels():
    scene = photo("coffee", 300)
    shots = [scene.crop((x, 0, x + 240, 180)) for x in (0, 12, 30)]
    shots[0] = shots[0].filter(ImageFilter.GaussianBlur(1))
    ImageDraw.Draw(shots[2]).ellipse((10, 10, 70, 70), fill="blue")
    audit = Audit(of_images([*shots, *OTHERS], alike=range(3), splits=["test", *["train"] * 10]), RUN)
    assert audit.copies == [] and sorted(audit.bursts[0]) == [0, 1, 2] and audit.bursts[0][-1] == 0
    assert [(one.picture, one.suggestion) for one in audit.findings if one.issue == "leak"] == [(0, "move to train")]


def test_a_crop_that_fits_two_shots_does_not_make_them_copies_but_two_crops_share_their_original():
    scene = photo("coffee", 300)
    left, right, middle = (scene.crop(box) for box in ((0, 0, 240, 180), (50, 10, 290, 190), (70, 20, 220, 170)))
    assert groups(of_images([left, right, middle, *OTHERS], alike=range(3))) in ([[0, 2]], [[1, 2]])
    assert groups(of_images([left, right, scene, *OTHERS], alike=range(3))) == [[2, 0, 1]]


@pytest.mark.parametrize(("seconds", "copies"), [(0, 1), (2, 0), (3600, 1)])
def test_equal_pixels_taken_at_another_time_are_another_shot(seconds, copies):
    noon = datetime(2024, 5, 1, 12)
    contents = of_images([CUP, CUP.point(lambda level: level + 1), *OTHERS])
    taken = Column.of_times([noon, noon + timedelta(seconds=seconds), *[None] * len(OTHERS)])
    audit = Audit(contents.with_columns(taken=taken), RUN)
    assert (len(audit.copies), len(audit.bursts)) == (copies, 1 - copies)


def test_a_leak_is_on_the_later_split_and_an_edited_copy_is_only_to_be_looked_at():
    images, splits = [EDITS["grey"], CUP, EDITS["framed"], *OTHERS], ["train", "valid", "test", *["train"] * 8]
    findings = Audit(of_images(images, splits=splits, labels=["cup", "cup", "mug", *"abcdefgh"]), RUN).findings
    assert {(one.picture, one.issue, one.related, one.suggestion) for one in findings} == {
        (0, "copy", 1, "look"),
        (2, "copy", 1, "look"),
        (1, "leak", 0, "move to train"),
        (2, "leak", 0, "move to train"),
        (2, "label", 1, "cup"),
    }


def test_when_the_best_copy_is_marked_for_removal_the_next_is_kept():
    contents = of_images([CUP, EDITS["grey"], EDITS["framed"], *OTHERS])
    assert groups(mark(contents, {0: "remove"})) == [[2, 1, 0]]


def test_only_new_pictures_are_looked_at_and_any_may_be_taken_out(monkeypatch):
    whole = of_images([CUP, *OTHERS, EDITS["mirrored"]])
    earlier = inspection.inspected(whole.take(np.arange(9)), RUN).inspection
    looked, measure = [], inspection.measure
    monkeypatch.setattr(inspection, "measure", lambda shot: looked.append(shot) or measure(shot))
    later = inspection.inspected(replace(whole, inspection=earlier), Run(jobs=2))
    assert inspection.inspected(later, RUN) is later
    assert groups(later) == [[0, 9]] and groups(later.take(np.array([9, 3, 0]))) == [[0, 2]]
    assert groups(later.take(np.arange(1, 10))) == [] and len(looked) == 1


def test_many_files_with_the_same_pixels_are_one_group(tmp_path):
    contents = of_images([OTHERS[0]] * 30, tmp_path)
    for row, file in enumerate(contents.pictures.files):
        (tmp_path / file).write_bytes(data := (tmp_path / file).read_bytes() + bytes(row))
        contents.pictures.digests[row] = hashlib.sha256(data).hexdigest()
    assert groups(contents) == [list(range(30))]


def test_without_pictures_only_equal_vectors_are_copies():
    vectors = 1 + 0.01 * np.random.default_rng(0).normal(size=(6, 8))
    assert groups(of_vectors(np.concatenate([vectors, vectors[2:3]]))) == [[2, 6]]


def test_pictures_of_any_shape_are_compared():
    noise = Image.effect_noise((400, 400), 60).convert("RGB")
    sizes = [(1, 1), (2, 300), (300, 2), (9, 9), (400, 30), (25, 25), (40, 160)]
    images = [edit(noise.resize(size)) for size in sizes for edit in (ImageOps.mirror, ImageOps.flip)]
    assert all(abs(one - other) == 1 for one, other in groups(of_images(images, alike=range(6))))


def test_overlapping_crops_get_the_same_links_on_any_number_of_threads():
    scene = photo("astronaut", 512)
    contents = of_images([scene.crop((x, y, x + 200, y + 200)) for x in (0, 40, 150) for y in (0, 140)], alike=range(6))
    one, other = (inspection.inspected(contents, Run(jobs)).inspection for jobs in (1, 3))
    assert {Relation.OVERLAP, Relation.TILE} <= {*one.relations.tolist()}
    assert all(np.array_equal(getattr(one, name), getattr(other, name)) for name in ("pairs", "relations", "likeness"))
