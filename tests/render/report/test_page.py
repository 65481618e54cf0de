"""What goes into the page, without a browser."""

import base64
import io
import json
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from pictree._core.run import Run
from pictree._records.blobs import Blobs
from pictree._records.patch_layout import map_regions
from pictree._render import summary
from pictree._render.report.overlays import overlay_chunks
from pictree._render.report.packing import as_json
from pictree._render.report.page import render
from pictree._render.report.thumbnails import shared_tables
from tests.render.report.synthetic import jpeg, planted


def thumbnails_in(page: str) -> list[bytes]:
    chunks = re.findall(r'id="thumbnails-\d+">([^<]*)<', page)
    return [base64.b64decode(line) for chunk in chunks for line in chunk.split("\n")]


def notes_in(page: str) -> str:
    return " ".join(json.loads(re.findall(r'id="notes">([^<]*)<', page)[0]))


def test_thumbnails_that_fit_go_in_untouched():
    contents = planted(300)
    page = render(contents, Run(jobs=1))
    assert thumbnails_in(page) == list(contents.pictures.thumbnails)
    assert notes_in(page) == ""
    assert "default-src 'none'" in page and "unsafe" not in page and "Copyright" in page


@pytest.mark.parametrize(("limit", "complete"), [(1_800_000, True), (900_000, True), (500_000, False)])
def test_a_page_keeps_to_its_limit_and_says_how(limit, complete):
    contents = planted(600, thumbnails=[jpeg(seed, (160, 120)) for seed in range(7)])
    page = render(contents, Run(jobs=1), limit)
    thumbnails = thumbnails_in(page)
    assert 0.7 * limit < len(page) <= limit
    assert thumbnails[0] == contents.pictures.thumbnails[0]
    assert all(thumbnails) == complete
    whole = [one if one[:2] == b"\xff\xd8" else base64.b64decode(shared_tables()) + one for one in thumbnails if one]
    widths = [Image.open(io.BytesIO(thumbnail)).width for thumbnail in whole]
    assert f"{widths.count(min(widths))} thumbnails are reduced to {min(widths)} pixels" in notes_in(page)
    assert (f"{thumbnails.count(b'')} are left out" in notes_in(page)) != complete
    assert page == render(contents, Run(jobs=2), limit)


def test_a_later_report_shrinks_only_what_has_changed(monkeypatch, tmp_path):
    monkeypatch.setenv("PICTREE_CACHE", str(tmp_path / "kept"))
    contents = planted(1200, thumbnails=[jpeg(seed, (160, 120)) for seed in range(7)])
    render(contents, Run(jobs=1), 1_800_000)
    others = Blobs.of(
        [jpeg(9, (160, 120)) if row == 1100 else own for row, own in enumerate(contents.pictures.thumbnails)]
    )
    changed = replace(contents, pictures=replace(contents.pictures, thumbnails=others))
    entries = set(tmp_path.rglob("*.safetensors"))
    page = render(changed, Run(jobs=1), 1_800_000)
    assert len(entries) == 5 and len(set(tmp_path.rglob("*.safetensors")) - entries) == 1
    monkeypatch.setenv("PICTREE_CACHE", str(tmp_path / "empty"))
    assert page == render(changed, Run(jobs=1), 1_800_000)


def test_overlays_keep_to_their_budget():
    contents, rng = planted(200), np.random.default_rng(0)
    regions = Blobs.of([map_regions(rng.integers(16, size=(40, 300))) for _ in range(200)])
    laid_out = replace(contents.tree.regions, layouts=regions)
    contents = replace(
        contents, view=replace(contents.view, regions=regions), tree=replace(contents.tree, regions=laid_out)
    )
    (chunk,), note = overlay_chunks(contents, np.arange(200), 10_000)
    data = zlib.decompress(base64.b64decode(chunk))
    assert len(chunk) < 12_000 and "of the 200 pictures" in note
    assert tuple(data[:2]) == (13, 96) and data.endswith(bytes(2))


def test_typical_pictures_cover_the_leaves_and_outliers_come_last():
    contents = planted()
    outlier = np.arange(120) == 14
    tree = replace(contents.tree, pictures=replace(contents.tree.pictures, outlier=outlier))
    members = summary.typical_members(replace(contents, tree=tree))[4].tolist()
    assert members[:3] == [4, 8, 9] and members[-4:] == [114, 118, 119, 14]


def test_a_crop_is_the_box_of_its_patch():
    contents = planted()
    contents.tree.dictionary.examples[3, 0] = [[13, 6], *[[-1, -1]] * 5]
    assert summary.node_atoms(contents, 3)[0].crops == [summary.Crop(13, 0.5, 0.25, 0.25, 0.25)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text() | st.sampled_from(["</script>", "<!--", "\udcff", "\\u003c"])).map("".join))
def test_any_text_survives_and_cannot_end_its_element(text):
    encoded = as_json({text: [text]})
    assert encoded.isascii() and "<" not in encoded
    assert json.loads(encoded) == {text: [text]}
