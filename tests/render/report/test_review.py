from dataclasses import replace

from playwright.sync_api import expect

from pictree._app.audit import mark
from pictree._core.run import Run
from pictree._io.store.reader import read_model
from pictree._io.store.writer import writing
from pictree._records.columns import Column
from pictree._records.edits import latest_texts
from pictree._server.serving import serving
from tests.render.report.browser import downloaded_rows, new_page
from tests.render.report.synthetic import planted, with_subjects


def with_copies():
    """Pictures 60 to 89 are the files 0 to 29 again, in the test split."""
    contents = with_subjects(planted(90))
    pictures = replace(contents.pictures, digests=contents.pictures.digests[:60] + contents.pictures.digests[:30])
    return replace(contents, pictures=pictures).with_columns(split=Column.of_texts(["train"] * 60 + ["test"] * 30))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_marks_by_keyboard_outlast_a_reload_and_download_as_exactly_that_list(visit):
    page = visit(mark(with_copies(), {62: "remove"}), "#/review")
    expect(page.locator(".finding").first).to_contain_text("a copy is in train")
    expect(page.locator(".waiting")).to_contain_text("pictree audit MODEL")
    expect(page.locator(".absent")).not_to_contain_text("blurred")
    page.locator(".finding a").first.focus()
    press(page, "x", "K", "u", "ArrowDown", "ArrowRight", "o")
    page.reload()
    page.get_by_role("link", name="4 Your marks").click()
    expect(page.locator("h2")).to_have_text("Your marks")
    marks = {int(row["file"][4:9]): row["mark"] for row in downloaded_rows(page)}
    assert marks == {60: "remove", 61: "keep", 62: "none", 63: "remove", 3: "keep"}
    page.get_by_role("link", name="Leaks").click()
    page.get_by_role("button", name="Mark 27 to remove").click()
    expect(page.locator(".outcome")).to_contain_text("leave out 29, relabel 0, and leave a set of 61")
    expect(page.locator(".outcome code")).to_contain_text("--marks marks.csv --clean DIR --marked-only")


def test_no_button_for_a_list_takes_the_last_copy_and_a_relabel_holds_its_label(visit):
    page = visit(mark(with_copies(), {0: "remove", 40: "relabel:hot: dog"}), "#/review/leaks")
    page.get_by_role("button", name="Mark 29 to remove").click()
    expect(page.locator(".outcome")).to_contain_text("leave out 30, relabel 1,")
    page.locator('[data-row="60"]').get_by_role("button", name="Remove").click()
    expect(page.locator(".outcome")).to_contain_text("every copy of 1 picture")
    expect(page.locator('[data-row="60"] .last-copy')).to_be_visible()
    page.get_by_role("link", name="Your marks").click()
    expect(page.locator('[data-row="40"]')).to_contain_text("→ hot: dog")
    relabelled = [row for row in downloaded_rows(page) if row["mark"] == "relabel"]
    assert [(int(row["file"][4:9]), row["label"]) for row in relabelled] == [(40, "hot: dog")]


def test_served_marks_are_saved_and_the_focus_keeps_its_place_in_a_long_list(browser, tmp_path):
    run = Run(jobs=1)
    with writing(tmp_path / "model", run.progress) as writer:
        writer.commit(with_copies(), {"tree": "first"}, "")
    with serving(tmp_path / "model", 0, run) as address, new_page(browser, offline=False) as page:
        page.goto(f"{address}#/review/leaks")
        page.locator(".finding a").nth(46).focus()
        page.locator(".finding a").nth(52).focus()
        for count, key in enumerate("xk", 1):
            press(page, key)
            expect(page.get_by_role("link", name=f"{count} Your marks")).to_be_visible()
        expect(page.locator('[data-row="88"] a')).to_be_focused()
        with page.expect_navigation():
            page.get_by_role("button", name="Check them now").click()
        expect(page.locator(".absent")).to_contain_text("blank")
        expect(page.locator(".waiting")).to_have_count(0)
    assert latest_texts(read_model(tmp_path / "model").contents.history, "mark") == {86: "remove", 87: "keep"}
