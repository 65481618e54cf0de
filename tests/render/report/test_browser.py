"""The report as people use it, in real Chromium. `planted` says what each picture is."""

import json
import re
from dataclasses import replace

import arviz_base
import numpy as np
import pytest
from playwright.sync_api import Page, expect

from pictree._analysis.tags.tagger import fit_tagger
from pictree._core.run import Run
from pictree._records.features import FeatureSettings
from pictree._records.names import Name
from tests.render.report.browser import IN_FIREFOX, downloaded, downloaded_rows
from tests.render.report.synthetic import (
    jpeg,
    planted,
    random_parents,
    with_subjects,
    without_thumbnails,
    without_words,
)

expect.set_options(timeout=20_000)

HOSTILE = [
    "</script><script>alert(1)</script>",
    '"><img src=x onerror=alert(2)>',
    "<!--<script>",
    "=1+1",
    "$title ${x} \\u003c #%& \u2028 猫😀",
    "__proto__",
]
VIEWS = ["#/node/0", "#/node/1", "#/attributes", "#/review/skipped", "#/trust"]


def shown(page: Page, within: str = ".grid") -> list[int]:
    return page.locator(f"{within} a.shot").evaluate_all("all => all.map(a => Number(a.dataset.picture))")


def go(page: Page, address: str) -> None:
    page.evaluate("to => new Promise(done => { addEventListener('hashchange', done); location.hash = to; })", address)


def test_drilling_down_and_back(visit):
    page = visit(planted(), reduced_motion="no-preference")
    large, small = (page.locator(f'.tile[data-node="{node}"]').first.bounding_box() for node in (1, 3))
    assert large["width"] * large["height"] / (small["width"] * small["height"]) == pytest.approx(5, rel=0.1)

    page.locator(".tile .label", has_text="kind1").click()
    expect(page.locator("h1")).to_have_text("kind1")
    expect(page.locator(".layer")).to_have_count(1)
    page.locator('.tile[data-node="8"]').click()
    expect(page.locator(".crumbs a")).to_have_text(["All pictures", "kind1", "kind4"])
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("kind8")
    expect(page.locator(".atom .crop")).to_have_count(36)
    assert page.url.endswith("#/node/8")
    assert shown(page) == list(range(8, 120, 10))
    page.get_by_role("button", name="Odd first").click()
    expect(page).to_have_url(re.compile("order=odd$"))
    page.reload()
    expect(page.locator(".grid a")).to_have_count(12)
    assert shown(page) == list(range(118, 0, -10))

    page.go_back()
    expect(page.locator("h1")).to_have_text("kind1")
    page.locator('.tile[data-node="1"]').click()
    expect(page.locator(".facts")).to_contain_text("12 of 60 pictures")
    page.reload()
    expect(page.locator(".facts")).to_contain_text("12 of 60 pictures")
    assert shown(page) == list(range(1, 120, 10))


def test_the_keyboard_alone(visit):
    page = visit(planted())
    page.get_by_role("treeitem", selected=True).focus()
    for key in ("ArrowDown", "ArrowRight", "ArrowLeft", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("kind4")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Alt+ArrowUp")
    expect(page.locator("h1")).to_have_text("kind1")

    page.locator(".grid a").first.focus()
    page.keyboard.press("ArrowRight")
    second, third = shown(page)[1:3]
    page.keyboard.press("Enter")
    expect(page.locator("#viewer-title")).to_have_text(f"img/{second:05}.jpg")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-title")).to_have_text(f"img/{third:05}.jpg")
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator(f'.grid [data-picture="{second}"]')).to_be_focused()
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()
    assert page.locator("#main :is(a, button, summary):not([tabindex='-1'])").count() < 20


def test_subjects_come_first_and_nodes_go_by_their_ids(visit):
    contents = with_subjects(planted())
    names = [*contents.node_names[:3], None, Name("cats", "machine", guess=True), *contents.node_names[5:]]
    tree = replace(contents.tree, ids=np.arange(10) * 10, next_id=91)
    tree.pictures.subject_probability[64] = 0.3
    page = visit(replace(contents, tree=tree, node_names=names))
    expect(page.locator(".facts")).to_contain_text("4 subjects")
    assert sorted(page.locator(".tile .name").all_inner_texts()) == [
        "Group 30",
        "In no subject",
        "cats?",
        "kind2",
        "kind5",
    ]
    expect(page.locator(".tile.unstable")).to_have_attribute("href", "#/node/50")
    expect(page.locator(".guess")).to_have_count(2)  # in the mosaic and in the outline
    last = {row["file"]: row for row in downloaded_rows(page)}["img/00119.jpg"]
    assert (last["path"], last["subject"], last["subject_probability"]) == ("10/40/90", "40", "0.93")

    page.get_by_role("button", name="Whole tree").click()
    expect(page.locator(".tile.depth-0 .name").first).to_have_text("kind1")
    go(page, "#/node/40?order=unsure")
    assert shown(page)[0] == 64
    go(page, "#/node/0?own=subject")
    expect(page.locator(".facts")).to_contain_text("24 of 120")
    go(page, "#/node/50?picture=5")
    expect(page.locator(".facts .badge")).to_have_text(["subject", "stability 20%"])
    expect(page.locator(".panel")).to_contain_text("Its subject is kind5, with probability 93%")
    go(page, "#/node/5")
    expect(page.get_by_role("alert")).to_contain_text("There is no group 5")


def test_search_filter_and_download(visit):
    page = visit(planted(), "#/node/2")
    for query, facts in {"00017": "1 of 120", "dd": "0 of 120", "ÓDD kind3": "12 of 120", "odd": "60 of 120"}.items():
        page.fill("#search", query)
        expect(page.locator(".facts")).to_have_text(re.compile(f"^{facts}"))
    page.locator(".menu summary").click()
    page.locator(".option", has_text="Opposite of Attribute 0").click()
    expect(page.locator(".facts")).to_contain_text("20 of 120")
    expect(page.get_by_role("treeitem", name="kind3").locator(".count")).to_have_text("4")

    table = downloaded_rows(page)
    assert [row["file"] for row in table] == [f"img/{i:05}.jpg" for i in range(115, 0, -6)]
    assert list(table[1].values()) == ["img/00109.jpg", "1/4/9", "0.875", "kind9", "kind9;odd", "1", "0.875"]
    page.get_by_label("Remove filter: “odd”").click()
    expect(page.locator(".facts")).to_contain_text("40 of 120")
    expect(page.locator("#search")).to_have_value("")

    page.get_by_role("link", name="Attributes").click()
    expect(page.locator(".attribute")).to_have_count(3)
    assert shown(page, "[data-attribute='2']")[:3] == [115, 110, 105]
    page.get_by_label("Filter by Attribute 2").click()
    expect(page.locator(".facts")).to_contain_text("24 of 120")


def test_an_open_picture(visit):
    page = visit(planted(), "#/node/5?picture=15")
    expect(page.locator(".panel .badge")).to_have_text("probability 88%")
    expect(page.locator(".traits .part")).to_have_count(2)
    expect(page.get_by_role("link", name="Original")).to_have_attribute(
        "href", "file:///pictures/holiday/img/00015.jpg"
    )

    page.locator(".similar a").first.click()
    expect(page.locator("#viewer-title")).to_have_text("img/00025.jpg")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#viewer")).to_be_hidden()
    page.locator(".grid a").first.click()
    page.locator(".levels a", has_text="kind1").click()
    expect(page.locator("h1")).to_have_text("kind1")
    expect(page.locator("#viewer")).to_be_hidden()


def test_the_original_is_read_only_on_request(visit, tmp_path):
    contents, name = planted(), "a #1 100% é?.jpg"
    (tmp_path / name).write_bytes(jpeg(0, (640, 480)))
    pictures = replace(contents.pictures, folders=[str(tmp_path)], relative=[name, *contents.pictures.relative[1:]])
    page = visit(replace(contents, pictures=pictures), "#/node/0?picture=0", allow=tmp_path.as_uri())
    expect(page.locator(".picture img")).to_have_count(1)
    page.get_by_role("button", name="Full size").click()
    expect(page.locator(".original")).to_have_js_property("naturalWidth", 640)

    page.keyboard.press("ArrowRight")  # to a picture whose file is not there
    expect(page.get_by_role("alert")).to_contain_text("is not where it was")
    page.get_by_role("button", name="Full size").click()
    page.locator(".similar a").first.click()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("link", name="Original", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("is not where it was")


def test_lists_to_review_and_suggested_tags(visit):
    contents = planted(300)
    words, digests = list(contents.pictures.words), list(contents.pictures.digests)
    words[3], words[13], digests[51] = ["kind7"], [], digests[41]
    descriptors = contents.view.descriptors.copy()
    descriptors[51] = descriptors[41]
    tagger = fit_tagger(descriptors, words, 0, Run(jobs=1))
    pictures, view = (
        replace(contents.pictures, words=words, digests=digests),
        replace(contents.view, descriptors=descriptors),
    )
    page = visit(replace(contents, pictures=pictures, view=view, tagger=tagger), "#/review/outliers")
    assert shown(page, ".finding")[0] == 299
    page.get_by_role("link", name="Near copies").click()
    expect(page.locator(".finding bdi")).to_have_text(["img/00041.jpg", "img/00051.jpg"])
    page.get_by_role("link", name="Doubtful tags").click()
    expect(page.locator(".doubts figure", has_text="00003")).to_contain_text("kind7")
    page.get_by_role("link", name="Skipped files").click()
    expect(page.locator(".skipped")).to_contain_text("cut short")
    assert downloaded_rows(page) == [{"file": "img/broken.jpg", "reason": "the file is cut short"}]

    go(page, "#/node/0?q=kind3&picture=13")
    expect(page.locator(".suggested")).to_contain_text("kind3")
    page.keyboard.press("Escape")
    inferred = downloaded_rows(page)[-2:]
    assert {row["file"] for row in inferred} == {"img/00003.jpg", "img/00013.jpg"}


def test_trust_warns_and_arviz_reads_the_traces(visit):
    contents = with_subjects(planted())
    trace = {"log_likelihood": np.arange(40.0), "nodes": np.full(40, 10.0)}
    page = visit(
        replace(contents, tree=replace(contents.tree, sampling=replace(contents.tree.sampling, trace=trace))), "#/trust"
    )
    expect(page.locator(".verdict h3")).to_contain_text(["Many subjects are uncertain", "Judge an attribute"])
    expect(page.locator(".unstable-subjects a")).to_have_attribute("href", "#/node/5")
    expect(page.get_by_label("has a warning")).to_be_visible()
    page.get_by_text("For researchers").click()
    expect(page.locator(".settings").first).to_contain_text("dinov2")
    groups = json.loads(downloaded(page, "Traces for ArviZ"))
    arrays = {group: {name: np.array(draws) for name, draws in values.items()} for group, values in groups.items()}
    data = arviz_base.from_dict(arrays, save_warmup=True)
    assert data.posterior["log_likelihood"].dims == ("chain", "draw")
    assert data.posterior["log_likelihood"].values.tolist() == [list(range(10, 40))]
    assert data.warmup_posterior.sizes["draw"] == 10


def test_hostile_names_stay_text(visit):
    contents = planted()
    files = [*HOSTILE, *contents.pictures.files[len(HOSTILE) :]]
    folder = "/" + HOSTILE[1] + "\udcff"
    pictures = replace(contents.pictures, files=files, folders=[folder], words=[HOSTILE] * 120, skipped=[HOSTILE[:2]])
    names = [Name(HOSTILE[i % len(HOSTILE)], "user") for i in range(10)]
    page = visit(replace(contents, pictures=pictures, node_names=names, attribute_names=names[:3]))
    table = downloaded_rows(page)
    assert {row["file"] for row in table} > {*HOSTILE[:3], "./=1+1", *HOSTILE[4:]}
    assert "'=1+1" in {row["name"] for row in table} & set(table[0]["words"].split(";"))
    for address in VIEWS:
        go(page, address)
        assert page.locator("img[src=x], body script:not([id])").count() == 3  # the page's own scripts
    for index, text in enumerate(HOSTILE):
        go(page, f"#/node/{index}?picture={index}")
        expect(page.locator("#viewer-title")).to_have_js_property("textContent", text)
        expect(page.locator("h1")).to_have_js_property("textContent", text)
    page.locator(".panel .chip").nth(4).click()
    expect(page.locator("#search")).to_have_value(HOSTILE[4])
    for address in ("#/constructor/1", "#/node/length?with=9,x,-&picture=120", "#/node/%zz?picture=-1"):
        go(page, address)
        expect(page.locator(".facts")).to_have_text(re.compile("^120 pictures"))


def kinds_of_model():
    full = planted()
    drawn = replace(full.view, settings=FeatureSettings("hog"))
    return {
        "no words": without_words(full),
        "vectors alone": without_thumbnails(without_words(full)),
        "only a root": planted(3, [-1], attributes=0),
        "only attributes": replace(full, tree=None, node_names=[]),
        "no attributes found": replace(
            full,
            attributes=replace(full.attributes, strengths=np.zeros((120, 0)), components=np.zeros((0, 48)), trace={}),
            attribute_names=[],
        ),
        "a thousand nodes": planted(1500, random_parents(1000, 60), thumbnails=[jpeg(0)]),
        "drawn atoms": replace(full, view=drawn, attributes=None),
    }


def test_many_subjects_without_pictures_open_as_the_tree_from_packed_lists(visit, monkeypatch):
    monkeypatch.setattr("pictree._render.report.payload._LONG_LIST", 10)
    monkeypatch.setattr("pictree._render.report.review._MOST_JUDGED", 10)
    contents = without_thumbnails(planted(400, [-1, 0, 0, *[1, 2] * 50], attributes=0))
    placed = replace(contents.tree.pictures, subject_probability=np.ones(400))
    tree = replace(contents.tree, pictures=placed, is_subject=np.arange(103) > 2, stability=np.ones(103))
    words = [words[:1] for words in contents.pictures.words]
    page = visit(replace(contents, tree=tree, pictures=replace(contents.pictures, words=words)))
    expect(page.get_by_role("button", name="Whole tree")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".grid a").first).to_contain_text("00000.jpg")
    page.get_by_role("button", name="Subjects").click()
    expect(page.locator(".mosaic .tile.depth-0, a.group")).to_have_count(101)
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".absent")).to_contain_text(
        re.compile("None found: near copies, bursts, doubtful tags. Not.*blurred")
    )
    expect(page.locator(".note")).to_contain_text("checks labels")


@pytest.mark.parametrize("kind", kinds_of_model())
def test_every_view_of_every_kind_of_model_fits_a_phone(visit, kind):
    page = visit(kinds_of_model()[kind], width=360, height=740, color_scheme="dark")
    for address in [*VIEWS, "#/node/0?picture=1"]:
        go(page, address)
        expect(page.locator("h1")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not re.search(r"undefined|NaN|null|\[object|false", page.locator("#frame").inner_text())
        assert page.locator("img:not([alt]), a.shot img[alt='']").count() == 0
    expect(page.locator("#viewer-title")).to_have_text("img/00001.jpg")
    assert not re.search(r"undefined|NaN|null|\[object|false", page.locator("#viewer").inner_text())


def test_a_large_collection_is_drawn_as_it_scrolls_and_says_what_it_lacks(visit):
    page = visit(planted(3000, thumbnails=[jpeg(0, (160, 120))]), limit=900_000)
    expect(page.locator(".note")).to_contain_text("left out")
    page.locator(".grid a").first.focus()
    page.keyboard.press("End")
    expect(page.locator('.grid [data-picture="2999"]')).to_be_in_viewport()
    assert len(shown(page)) < 150


def test_shrunk_thumbnails_show(visit):
    page = visit(planted(300, thumbnails=[jpeg(0, (160, 120))]), "#/node/9?order=odd", limit=500_000)
    assert "reduced to" in page.locator("#notes").text_content()
    assert 20 < page.locator(".grid img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") < 160


@pytest.mark.skipif(IN_FIREFOX, reason="its driver cannot ask for a colour scheme")
def test_light_and_dark(visit):
    page = visit(planted(), color_scheme="dark")
    brightness = "Number(getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(brightness) < 50
    page.get_by_label("Switch between light and dark").click()
    assert page.evaluate(brightness) > 200
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert page.evaluate(brightness) > 200


@pytest.mark.parametrize("width", [360, 1440])
def test_every_tile_shows_its_whole_name(visit, width):
    contents = planted(1500, [-1, *[0] * 52], attributes=0, thumbnails=[jpeg(0)])
    names = [Name(["dogs", "fire hydrant, parking meter", "skateboarding"][at % 3], "machine") for at in range(53)]
    ends = np.minimum(np.random.default_rng(0).geometric(0.08, 1500), 52).astype(np.int32)
    tree = replace(contents.tree, pictures=replace(contents.tree.pictures, node=ends))
    page = visit(replace(contents, tree=tree, node_names=names), width=width, height=800)
    whole = "all => all.map(name => name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight + 1)"
    assert page.locator(".tile .name").evaluate_all(whole) == [True] * page.locator(".tile").count()
    assert page.locator(".tile, a.group").count() == len(set(ends)) and page.locator(".tile").count() >= 15


def test_a_leaf_shows_its_pictures_before_what_they_are_made_of(visit):
    page = visit(planted(), "#/node/8", width=360, height=740)
    expect(page.locator("section h2")).to_have_text(["Pictures", "What it is made of"])
    assert not re.search(r"Atom \d", page.locator("#main").inner_text())
