"""The manual fits the product: its references are current, its links lead somewhere, and its examples run."""

import re
import shlex
import shutil
import signal
from contextlib import chdir
from pathlib import Path

import pytest
import typer.main

from pictree._app.demo import write_pictures
from pictree._cli.main import app
from pictree._features.networks import dinov2, siglip
from pictree._server import serving
from scripts.check_install import fill_in
from scripts.write_reference import pages
from tests.app.helpers import succeed

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
# Lines that install, that run the project's own scripts, or that need another machine.
CANNOT_RUN = re.compile(r"(pip|source|python|dask) |.*\bHOST\b")
READERS_FILES = {
    "tags.csv": "file,tags\ncat-02.jpg,tabby\ncup-02.jpg,espresso\n",
    "predictions.csv": "file,prediction,label\ncat-02.jpg,cat,cat\ncup-02.jpg,cat,cup\n",
    "birds.txt": "finch\n  goldfinch, chaffinch\n",
}


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_references_are_those_of_the_help_texts_and_docstrings():
    for page, text in pages():
        assert page.read_text("utf-8") == text, "run python scripts/write_reference.py"


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_each_command_has_help(name):
    assert "Usage" in succeed(name, "--help").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES if f"({page.relative_to(ROOT).as_posix()})" not in readme] == ["README.md"]


def test_the_files_that_contributors_are_sent_to_exist():
    named = re.findall(r"`([\w/]+(?:\.py|\.js|/))`", (ROOT / "CONTRIBUTING.md").read_text("utf-8"))
    folders = [ROOT / name for name in ("src", "scripts", "tests")]
    present = [path.as_posix() for folder in folders for path in (folder, *folder.rglob("*"))]
    assert len(named) > 10
    assert [name for name in named if not any(path.endswith("/" + name.rstrip("/")) for path in present)] == []


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory):
    """What the guides suppose that their reader has, and a spare copy of it."""
    if any(network.RELEASE.needs_download(None) for network in (dinov2, siglip)):
        pytest.skip("needs both networks: python scripts/test.py --networks")
    folder, spare = tmp_path_factory.mktemp("reader"), tmp_path_factory.mktemp("spare")
    with chdir(folder):
        write_pictures(Path("photos"), crops=4, side=96)
        Path("new-photos").mkdir()
        for name in ("cat-04.jpg", "rocket-04.jpg"):
            shutil.move(f"photos/{name}", "new-photos")
        shutil.copytree("photos", "pictree-demo/demo-pictures")
        for name, text in READERS_FILES.items():
            Path(name).write_text(text)
        succeed("fit", "photos", "-o", "out")
    return folder, shutil.copytree(folder, spare, dirs_exist_ok=True)


@pytest.fixture
def interrupted_server(monkeypatch):
    """`serve` starts, and then gets a Ctrl-C."""
    handler = signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(serving, "sleep", lambda _: signal.raise_signal(signal.SIGINT))
    monkeypatch.setattr(serving.webbrowser, "open", lambda _: None)
    yield
    signal.signal(signal.SIGTERM, handler)


@pytest.mark.usefixtures("interrupted_server")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_examples_run(page, readers_folder):
    folder, spare = readers_folder
    shutil.rmtree(folder)
    shutil.copytree(spare, folder)  # in the same place, as the model knows where its pictures are
    if page.stem in ("README", "tutorial"):
        shutil.rmtree(folder / "out")
    names = {}
    with chdir(folder):
        for language, text in examples(page):
            if language == "python":
                exec(text, names)
                continue
            for line in text.splitlines():
                if line and not CANNOT_RUN.match(line):
                    program, *arguments = shlex.split(line, comments=True)
                    assert program == "pictree" and "skipped" not in succeed(*arguments).err.lower(), line
                    if arguments[0] == "select":
                        fill_in(Path(arguments[-1]))
