"""Editing as people do it, in a real browser. `planted` says what each picture is."""

import re
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from pictree._api.functions import fit
from pictree._app import edit, storing
from pictree._core.run import Progress, Run
from pictree._io.store.reader import read_model
from pictree._io.store.writer import writing
from pictree._records.edits import latest_texts
from pictree._server.serving import serving
from tests.render.report.browser import IN_FIREFOX, downloaded_rows, new_page

expect.set_options(timeout=20_000)


@pytest.fixture
def editor(browser):
    """Serve a model and open it in the one page of the test. A script error fails the test."""
    page, faults = new_page(browser, height=1400, offline=False), []
    page.on("pageerror", lambda error: faults.append(str(error)))

    @contextmanager
    def open_editor(folder, address=""):
        with serving(folder, 0, Run(jobs=1)) as url:
            page.goto(url + address)
            page.wait_for_selector("body[data-ready]")
            yield page

    yield open_editor
    page.close()
    assert faults == []


def shot(page, picture):
    return page.locator(f'.grid [data-picture="{picture}"]')


def ask(page, command, text):
    """Press a key, or a button of the dock, and answer the question."""
    if len(command) == 1:
        page.keyboard.press(command)
    else:
        page.locator("#dock").get_by_role("button", name=command, exact=True).click()
    page.get_by_role("dialog").get_by_role("combobox").fill(text)
    page.keyboard.press("Enter")


def select(page, *pictures):
    for picture in pictures:
        shot(page, picture).click(modifiers=["Control"])


def given(folder):
    return latest_texts(read_model(folder).contents.history, "label")


def drag(source, target):
    if not IN_FIREFOX:
        return source.drag_to(target)
    carried = {"dataTransfer": source.page.evaluate_handle("new DataTransfer()")}  # its driver's mouse starts no drag
    for element, event in ((source, "dragstart"), (target, "dragover"), (target, "drop")):
        element.dispatch_event(event, carried)


def says(page, text):
    expect(page.locator("#dock .saved")).to_contain_text(text)


def ends(folder):
    tree = read_model(folder).contents.tree
    return tree.ids[tree.pictures.node]


def test_edits_outlast_the_server(editor, folder):
    with editor(folder, "#/node/3") as page:
        shot(page, 3).click(position={"x": 12, "y": 12})
        shot(page, 53).click(modifiers=["Shift"])
        shot(page, 23).click()
        ask(page, "m", "kind6")
        says(page, "Saved. Moved 5 pictures to “kind6")
        assert page.locator("#dock").bounding_box()["height"] < 140  # the offer of similar pictures is one line
        page.get_by_role("button", name="No", exact=True).click()
        shot(page, 23).focus()
        page.keyboard.press("Space")
        page.keyboard.press("Delete")
        says(page, "Dropped 1 picture")
        expect(shot(page, 63)).to_be_focused()
        page.keyboard.press("Space")
        ask(page, "N", "<b>gulls</b>")
        says(page, "Made “<b>gulls</b>”")
        ask(page, "Rename", "terns")
        expect(page.locator("h1")).to_have_text("terns")
        ask(page, "Label all", "bird")
        expect(page.locator(".tag.given")).to_have_count(5)
        page.get_by_role("treeitem", name="gulls").click()
        ask(page, "Merge", "terns")
        expect(page.locator(".facts")).to_contain_text("6 pictures")
        page.get_by_role("button", name="Split").dblclick()
        says(page, "Saved. Split")
        page.keyboard.press("Control+z")
        says(page, "Took back: Split")
    says(page, "The server has stopped")
    ask(page, "Rename", "lost")
    says(page, "Not saved")

    with editor(folder, "#/node/3") as page:
        expect(page.locator("h1")).to_have_text("terns")
        expect(page.locator(".grid a")).to_have_count(6)
        assert np.flatnonzero(ends(folder) == 6)[:4].tolist() == [3, 6, 13, 16]
        for said in ("Merged", "Labelled", "Named", "Made"):
            page.get_by_role("button", name=f"Undo: {said}").click()
            says(page, f"Took back: {said}")
        page.get_by_role("button", name="Undo").click()  # of the drop, which this page has never held
        expect(page.locator('.grid [title="img/00023.jpg"]')).to_be_visible()


def test_dragging_followers_and_what_others_change(editor, folder):
    with editor(folder, "#/node/3") as page:
        shot(page, 3).click(modifiers=["Control"])
        shot(page, 43).click(modifiers=["Shift"])
        drag(shot(page, 13), page.locator('.row[data-node="5"]'))
        says(page, "Moved 5 pictures")
        page.get_by_role("button", name="Look at them").click()
        offered = page.locator(".candidates button")
        spared = int(offered.first.get_attribute("title")[4:9])
        offered.first.click()
        count = offered.count() - 1
        page.get_by_role("button", name=f"Move {count} too").click()
        expect(page.locator(".grid a")).to_have_count(7 - count)
        assert ends(folder)[spared] == 3 and (ends(folder) == 5).sum() == 17 + count

        drag(page.locator('.row[data-node="3"]'), page.locator('.row[data-node="2"]'))
        page.get_by_role("option", name="inside").click()
        expect(page.locator(".crumbs a")).to_have_count(2)
        storing.change(folder, lambda old: edit.rename(old, 3, "from a command"), Run(jobs=1), report=False)
        expect(page.locator("h1")).to_have_text("from a command")


def test_only_what_was_asked_for_is_saved(editor, folder):
    with editor(folder, "#/node/3") as page:
        page.keyboard.type("sea gulls\n")
        expect(page.locator("#search")).to_have_value("sea gulls")
        page.goto(page.url.split("#")[0] + "#/node/3")
        select(page, 3)
        page.get_by_role("treeitem", name="kind5").click()
        expect(page.locator("h1")).to_contain_text("kind5")
        page.keyboard.press("Delete")
        select(page, 5)
        ask(page, "l", "hot dog")
        select(page, 15)
        ask(page, "l", "dog")
        says(page, 'as "dog"')
        assert given(folder) == {5: "hot dog", 15: "dog"} and len(read_model(folder).contents.history) == 2

        page.get_by_role("link", name="Labels").click()
        page.locator("a.group", has_text="hot dog").click()
        expect(page.get_by_role("button", name="Rename", exact=True)).to_have_count(0)
        ask(page, "Rename class", "sausage")
        expect(page.locator("h1")).to_have_text("Label: sausage")
        assert given(folder) == {5: "sausage", 15: "dog"}


def test_the_viewer_keeps_its_place_and_every_key_while_saving(editor, folder):
    with editor(folder, "#/node/3?picture=3") as page:
        expect(page.locator("#viewer .count").first).to_have_text("1 of 12")
        with writing(folder, Progress()):  # which keeps the server waiting
            page.keyboard.type("lgull\n")
            for key in ("ArrowRight", ".", "ArrowRight", "ArrowRight", "."):
                page.keyboard.press(key)
        ask(page, "m", "kind5")
        says(page, "Moved 1 picture")
        assert given(folder) == dict.fromkeys((3, 13, 33), "gull")
        expect(page.locator("#viewer .count").first).to_have_text("4 of 12")
        page.keyboard.press("Delete")
        expect(page.locator("#viewer-title")).to_have_text("img/00043.jpg")
        page.locator("#viewer").get_by_role("button", name="Remove").click()
        says(page, "Marked")
        assert latest_texts(read_model(folder).contents.history, "mark") == {43: "remove"}


def test_an_edit_from_elsewhere_is_undone_only_by_name(editor, folder):
    with editor(folder, "#/node/3") as page:
        ask(page, "Rename", "terns")
        says(page, "Named it")
        storing.change(folder, lambda old: edit.rename(old, 5, "boats"), Run(jobs=1), report=False)
        page.get_by_role("button", name=re.compile("^Undo: .*boats")).click()
        page.get_by_role("option", name=re.compile("^Take back: .*boats")).click()
        page.get_by_role("button", name=re.compile("^Redo: .*boats")).click()
        expect(page.get_by_role("treeitem", name="boats")).to_be_visible()


def test_choosing_again_offers_other_pictures(editor, folder):
    with editor(folder, "#/labels") as page:
        titles = "all => all.map(a => a.title)"
        expect(page.locator(".grid a")).to_have_count(24)
        first = page.locator(".grid a").evaluate_all(titles)
        page.get_by_role("button", name="Choose again").click()
        expect(page.locator(f'.grid [title="{first[0]}"]')).to_have_count(0)
        second = page.locator(".grid a").evaluate_all(titles)
        assert len(second) == 24 and not set(first) & set(second)


def test_searching_and_labelling_real_files(editor, tmp_path):
    rng, (across, down) = np.random.default_rng(0), np.mgrid[:96, :96] // 8 % 2 * 200
    (pictures := tmp_path / "pictures").mkdir()
    words = {f"{kind}-{i}.tif": [kind] for kind in ("bars", "posts") for i in range(12)}
    for file in words:
        pixels = (across if "bars" in file else down) + rng.integers(40, size=(96, 96))
        Image.fromarray(pixels.astype(np.uint8)).save(pictures / file)
    Image.fromarray(down.astype(np.uint8)).save(example := tmp_path / "example.png")
    folder = fit(pictures, words=words, features="hog", jobs=1, progress=False).save(tmp_path / "model")

    with editor(folder) as page:
        page.fill("#search", "bars")
        expect(page.locator(".facts")).to_have_text("12 of 24 pictures")
        assert {row["file"] for row in downloaded_rows(page)} == {file for file in words if "bars" in file}
        page.get_by_label("Remove filter").click()
        page.set_input_files("[type=file]", example)
        expect(page.locator("h1")).to_have_text("Most like example.png")
        page.locator(".grid a").first.click()
        expect(page.locator("#viewer-title")).to_contain_text("posts")
        expect(page.locator(".original")).to_have_js_property("naturalWidth", 96)
        ask(page, "l", "upright")
        expect(page.locator(".panel")).to_contain_text("given by you")
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Labels").click()
        page.locator(".grid [title^=bars]").first.click(modifiers=["Control"])
        ask(page, "l", "level")
        expect(page.locator(".group .count")).to_have_text(["12 pictures · 1 given"] * 2)
        assert sorted(row["label"] for row in downloaded_rows(page) if row["given"] == "true") == ["level", "upright"]
