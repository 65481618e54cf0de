"""The `pictree` command: its verbs, and how it ends."""

import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

from pictree._cli.commands import audit, edit, export, label, make, use
from pictree._cli.commands.change import add, name, refit, relink, rename, report, serve, sync
from pictree._cli.options import spread
from pictree._cli.terminal import print_text
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.version import VERSION

_INTERRUPTED = 130
_COMMANDS = {
    "Make a model": (make.demo, make.scan, make.fit, make.attributes),
    "Use it": (use.show, export.export, use.place, use.tag, use.score, use.search),
    "Change it": (serve, refit, add, sync, name, rename, relink, report),
    "Label and clean it": (use.select, label.label, audit.audit),
    "Check a classifier or a batch": (label.evaluate, use.compare),
}

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["--help", "-h"]}
)
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(spread(_command))
app.add_typer(edit.app, name="edit", rich_help_panel="Change it")


def _print_version(wanted: bool) -> None:
    if wanted:
        print_text(f"pictree {VERSION}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Turn a folder of pictures into a browsable tree of subjects. Try `pictree demo`."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for a mistake or a fault, 2 for a bad option, 130 after Ctrl-C."""
    if arguments is None and not sys.argv[1:]:
        arguments = ["--help"]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell(str(message))
            return app(arguments, prog_name="pictree", standalone_mode=False) or 0
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        _tell(f"Error: {' '.join(error.format_message().split())}")
        _tell(f"See `{context.command_path if context else 'pictree'} --help`.")
        return error.exit_code
    except PictreeError as error:
        _tell(f"Error: {error}")
    except OSError as error:
        _tell(f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
    except MemoryError:
        _tell("Error: There is not enough memory. Fewer --jobs or a smaller --size need less.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 1


def _tell(message: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print(printable(message, keep="\n"), file=sys.stderr, flush=True)
