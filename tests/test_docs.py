"""The manual fits the product. `scripts/check_install.py` runs the tutorial and the examples."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main

from pictree._cli.main import app
from scripts.write_reference import pages
from tests.app.helpers import succeed

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_references_are_those_of_the_help_texts_and_docstrings():
    for page, text in pages():
        assert page.read_text("utf-8") == text, "run python scripts/write_reference.py"


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_each_command_has_help(name):
    assert "Usage" in succeed(name, "--help").out


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES if f"({page.relative_to(ROOT).as_posix()})" not in readme] == ["README.md"]


@each_page
def test_commands_in_examples_take_those_options(page):
    for line in re.findall(r"^pictree (.*)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.MULTILINE):
        name, *arguments = shlex.split(re.split(r" [|>] ", line)[0], comments=True)
        command = typer.main.get_command(app).commands[name]
        if name == "edit":
            command, arguments = command.commands[arguments[1]], arguments[2:]
        assert command.make_context(name, arguments).args == [], line
