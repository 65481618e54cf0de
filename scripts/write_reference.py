"""Write the lower parts of the command and Python references, from the help texts and the docstrings."""

import inspect
from collections import Counter
from pathlib import Path

import typer.main

import pictree
from pictree._cli.main import app

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
MARK = "<!-- scripts/write_reference.py writes the rest of this page. -->\n"
SHARED_BY = 3  # commands, from which an option is described only once


def _paragraphs(text):
    return "\n\n".join(" ".join(part.split()) for part in inspect.cleandoc(text).split("\n\n"))


def _commands(group, prefix):
    for name, command in group.commands.items():
        words = [*prefix, name, *(p.metavar or p.name.upper() for p in command.params if p.opts[0][0] != "-")]
        yield " ".join(words), command
        if hasattr(command, "commands"):
            yield from _commands(command, words)


def _options(command):
    """Each option's spelling, and what it means."""
    context = command.make_context(command.name, [], resilient_parsing=True)
    for option in command.params:
        if option.opts[0].startswith("-") and not option.hidden:
            default = f" The default is {option.default}." if not option.is_flag and option.default else ""
            yield option.get_help_record(context)[0], option.help + default


def _table(options):
    rows = [("Option", "Meaning"), ("---", "---"), *((f"`{name}`", text) for name, text in options)]
    return "\n".join("| {} | {} |".format(*(cell.replace("|", "\\|") for cell in row)) for row in rows)


def commands():
    found = {usage: (c, list(_options(c))) for usage, c in _commands(typer.main.get_command(app), ["pictree"])}
    counts = Counter(option for _, options in found.values() for option in options)
    shared = [option for option, count in counts.items() if count >= SHARED_BY]
    yield from ("## Options of several commands", _table(shared))
    for usage, (command, options) in found.items():
        yield from (f"## `{usage}`", _paragraphs(command.help))
        if own := [option for option in options if option not in shared]:
            yield _table(own)
        if others := [f"`{name.split(', ')[-1].split()[0]}`" for name, text in options if (name, text) in shared]:
            yield f"It {'also ' * bool(own)}takes {', '.join(others)}."


def _call(name, function):
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return f"{name}{inspect.Signature([p for p in parameters if p.name != 'self'])}"


def _entry(name, function, paragraphs=None):
    return f"`{_call(name, function)}`\\\n" + "\n\n".join(_paragraphs(function.__doc__).split("\n\n")[:paragraphs])


def _methods(kind, paragraphs=None):
    for owner in kind.__mro__:
        if owner.__module__.startswith("pictree"):
            own = ((name, getattr(kind, name)) for name in vars(owner) if name[0] != "_")
            yield from (_entry(name, method, paragraphs) for name, method in own if callable(method) and method.__doc__)


def python():
    public = {name: getattr(pictree, name) for name in pictree.__all__}
    yield "## Functions"
    yield from (_entry(name, thing) for name, thing in public.items() if inspect.isfunction(thing))
    yield from ("## Model", _paragraphs(pictree.Model.__doc__), *_methods(pictree.Model))
    for name, thing in public.items():
        if hasattr(thing, "get_params"):
            yield from (f"## {name}", f"```text\n{inspect.getdoc(thing)}\n```")
            yield from _methods(thing, paragraphs=1)


def pages():
    """The text that each page should have."""
    for write in (commands, python):
        page = FOLDER / f"{write.__name__}.md"
        yield page, page.read_text("utf-8").partition(MARK)[0] + MARK + "\n" + "\n\n".join(write()) + "\n"


if __name__ == "__main__":
    for file, text in pages():
        file.write_text(text, "utf-8", newline="\n")
