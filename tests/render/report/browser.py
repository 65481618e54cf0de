"""A headless browser for the tests, the benchmark and the screenshot. It is Chromium unless TEST_BROWSER=firefox."""

import csv
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

IN_FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"
_CHROMIUM = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, ("firefox", "firefox-esr") if IN_FIREFOX else _CHROMIUM)), None)


@contextmanager
def headless() -> Iterator[Browser]:
    executable = find_browser()
    if executable is None:
        raise RuntimeError("There is no browser on PATH.")
    with sync_playwright() as playwright:
        if IN_FIREFOX:
            browser = playwright.firefox.launch(executable_path=executable, channel="moz-firefox")
        else:
            browser = playwright.chromium.launch(executable_path=executable, args=[*_QUIET, "--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


def new_page(browser: Browser, width: int = 1440, height: int = 900, **options: Any) -> Page:
    options = {"reduced_motion": "reduce", "offline": not IN_FIREFOX, **options}
    return browser.new_page(viewport={"width": width, "height": height}, **options)


def open_report(page: Page, file: Path, address: str = "") -> None:
    page.goto(file.as_uri() + address)
    page.wait_for_selector("body[data-ready]", timeout=120_000)


def downloaded(page: Page, button: str = "Download CSV") -> str:
    if IN_FIREFOX:  # its driver tells of no download, so the file is read on its way there
        page.evaluate("() => { URL.createObjectURL = blob => void (window.saved = blob); }")
        page.evaluate("() => { HTMLAnchorElement.prototype.click = () => {}; }")
        page.get_by_role("button", name=button).first.click()
        return page.evaluate("saved.text()")
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path().read_text(encoding="utf-8")


def downloaded_rows(page: Page) -> list[dict[str, str]]:
    return list(csv.DictReader(downloaded(page).split("\n")))
