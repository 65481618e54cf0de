"""Write the lower parts of the command and Python references, from the help texts and the docstrings."""

import inspect
import re
from collections import Counter
from pathlib import Path

import typer.main

import pictree
from pictree._cli.main import app

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
MARK = "<!-- scripts/write_reference.py writes the rest of this page. -->\n"


def _paragraphs(text):
    return [" ".join(part.split()) for part in inspect.cleandoc(text).split("\n\n")]


def _list(entries):
    return "\n".join(f"- `{name}`: {text}".rstrip(": ") for name, text in entries)


def _usages(group, prefix):
    for name, command in group.commands.items():
        arguments = (p.metavar or p.name.upper() for p in command.params if p.opts[0][0] != "-")
        yield " ".join([*prefix, name, *arguments]), command


def _options(command):
    """Each option's spelling, and what it means."""
    context = command.make_context(command.name, [], resilient_parsing=True)
    for option in command.params:
        if option.opts[0].startswith("-") and not option.hidden:
            stated = option.default and not option.is_flag and option.default != "default"
            yield option.get_help_record(context)[0], option.help + f" (Default: {option.default}.)" * bool(stated)


def _flags(options):
    return ", ".join(f"`{name.split(', ')[-1].split()[0]}`" for name, _ in options)


def commands():
    found = dict(_usages(typer.main.get_command(app), ["pictree"]))
    counts = Counter(option for command in found.values() for option in _options(command))
    yield from ("## Options of several commands", _list(option for option, count in counts.items() if count > 1))
    for usage, command in found.items():
        options = list(_options(command))
        shared = [option for option in options if counts[option] > 1 and not option[0].startswith(("-j", "-q"))]
        yield f"## `{usage}`"
        yield _paragraphs(command.help)[0] + f" It takes {_flags(shared)}." * bool(shared)
        if own := [option for option in options if counts[option] == 1]:
            yield _list(own)
        if hasattr(command, "commands"):
            yield _list(_action(*action, counts) for action in _usages(command, []))


def _action(usage, command, counts):
    own = (f"[{name}]" for name, text in _options(command) if (name, text) not in counts)
    return " ".join([usage, *own]), command.help


def _call(name, function):
    """A keyword's default is left out where it is None or False."""
    parts = []
    for p in inspect.signature(function).parameters.values():
        if p.name != "self":
            plain = p.default is p.empty or (p.kind is p.KEYWORD_ONLY and (p.default is None or p.default is False))
            parts += ["*"] * (p.kind is p.KEYWORD_ONLY and "*" not in parts)
            parts.append(p.name if plain else f"{p.name}={p.default!r}")
    return f"{name}({', '.join(parts)})"


def _methods(kind):
    """Those that pictree wrote: scikit-learn adds its `set_..._request` to the class itself."""
    names = dict.fromkeys(name for owner in kind.__mro__ for name in vars(owner) if name[0] != "_")
    found = {name: getattr(kind, name, None) for name in names}
    return {name: m for name, m in found.items() if inspect.isfunction(m) and m.__doc__ and "pictree" in m.__module__}


def _estimator(kind, described):
    """The docstring's sections as lists. What the top of the page has `described` is only named."""
    summary, *sections = re.split(r"\n\n\w+\n-+\n", inspect.getdoc(kind))
    defaults = {name: value for name, value in kind().get_params().items() if value is not None}
    yield " ".join(_paragraphs(summary))
    for title, section in zip(("Parameters:", "After a fit:"), sections, strict=True):
        entries = []
        for names, form, text in re.findall(r"^(\S.*?) : (.*)((?:\n .*)*)", section, re.MULTILINE):
            spelt = [f"{n}={defaults[n]!r}" if n in defaults else n for n in names.split(", ") if n not in described]
            choices = f" One of {form[1:].partition('}')[0]}." if form[0] == "{" else ""
            shape = re.findall(r"^ndarray of shape (\(.*?\))", form)
            if spelt:
                entries.append((" ".join([", ".join(spelt), *shape]), " ".join(text.split()) + choices))
        yield from (title, _list(entries))
    methods = {_call(name, method): (name, method) for name, method in _methods(kind).items()}
    named = ", ".join(f"`{call}`" for call, (name, _) in methods.items() if name in described)
    yield f"Methods: {named}, and:" if named else "Methods:"
    yield _list((call, _paragraphs(m.__doc__)[0]) for call, (name, m) in methods.items() if name not in described)


def python():
    top = (FOLDER / "python.md").read_text("utf-8").partition(MARK)[0]
    described = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^- (`.*?`):", top, re.MULTILINE))))
    public = {name: getattr(pictree, name) for name in pictree.__all__}
    functions = {name: thing for name, thing in public.items() if inspect.isfunction(thing)}
    yield from ("## Functions", _list((_call(n, f), _paragraphs(f.__doc__)[0]) for n, f in functions.items()))
    yield from ("## Model", " ".join(_paragraphs(pictree.Model.__doc__)))
    yield _list((_call(name, m), _paragraphs(m.__doc__)[0]) for name, m in _methods(pictree.Model).items())
    for name, thing in public.items():
        if hasattr(thing, "get_params"):
            yield from (f"## {name}", *_estimator(thing, described))


def pages():
    """The text that each page should have."""
    for write in (commands, python):
        page = FOLDER / f"{write.__name__}.md"
        yield page, page.read_text("utf-8").partition(MARK)[0] + MARK + "\n" + "\n\n".join(write()) + "\n"


if __name__ == "__main__":
    for file, text in pages():
        file.write_text(text, "utf-8", newline="\n")
