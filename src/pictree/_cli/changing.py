"""The commands that change a model: add, name, rename, relink and report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from pictree._cli import options as o
from pictree._cli.making import print_result
from pictree._cli.terminal import opened, print_text, working

if TYPE_CHECKING:
    from pictree._model.contents import Contents


def add(
    model: o.ModelFolder,
    images: o.Images = None,
    words: o.Words = None,
    folder_words: o.FolderWords = False,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Add pictures, opening new branches where they fit nowhere.

    Node ids and earlier pictures' paths stay. Pictures that the model has already can only gain words.
    """
    from pictree._model import growing, storing
    from pictree._model.checks import as_path
    from pictree._model.reading import Source

    summary = ""

    def edit(earlier: Contents) -> Contents:
        nonlocal summary
        contents = growing.add(earlier, Source(images, embeddings, words, folder_words), weights, run)
        summary = growing.summary(earlier, contents)
        return contents

    with working(quiet, jobs, device, scheduler) as run:
        storing.change(as_path(model), edit, run)
    print_text(summary)


def name(
    model: o.ModelFolder,
    vocabulary: o.Vocabulary = None,
    exact: o.Exact = False,
    replace: Annotated[bool, o.option("--replace", "Also replace names made from your tags.", panel="Naming")] = False,
    weights: Annotated[
        str | None, o.option("--weights", "SigLIP's files, in place of the download.", "DIR", "Naming")
    ] = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
) -> None:
    """Name nodes and attributes without tags, and allow search by any text.

    Downloads the SigLIP network, about 800 MB, once.
    """
    from pictree._model import editing, storing
    from pictree._model.checks import as_path

    folder = as_path(model)
    with working(quiet, jobs, device) as run:
        stored = storing.change(folder, lambda old: editing.name(old, vocabulary, exact, weights, run, replace), run)
    print_result(stored.contents, folder)


def rename(
    model: o.ModelFolder,
    number: Annotated[int, typer.Argument(metavar="ID", help="The id that `pictree show` prints.", min=0)],
    text: Annotated[str, typer.Argument(metavar="NAME", help='The new name; "" takes yours back.')],
    attribute: Annotated[bool, o.option("--attribute", "ID is an attribute's, not a node's.")] = False,
    quiet: o.Quiet = False,
) -> None:
    """Give a node a name of your own, which `add` and `name` leave alone."""
    from pictree._model import editing, storing
    from pictree._model.checks import as_path

    with working(quiet) as run:
        stored = storing.change(as_path(model), lambda old: editing.rename(old, number, text, attribute), run)
        name = (stored.contents.attribute_names if attribute else stored.contents.node_names)[number]
        state = f'is now "{name.text}"' if name else "now has no name"
        run.progress.say(f"{'Attribute' if attribute else 'Node'} {number} {state}.")


def relink(
    model: o.ModelFolder,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where the pictures are now.")],
    quiet: o.Quiet = False,
) -> None:
    """Tell a model where its pictures have moved to."""
    from pictree._model import editing, storing
    from pictree._model.checks import as_path

    with working(quiet) as run:
        storing.change(as_path(model), lambda old: editing.relink(old, folder, run), run)


def report(
    model: o.ModelFolder,
    output: Annotated[str | None, o.option("--output -o", "Write it here, not into the model.", "FILE")] = None,
    overwrite: o.Overwrite = False,
    jobs: o.Jobs = None,
    quiet: o.Quiet = False,
) -> None:
    """Write the report again."""
    from pictree._model import storing
    from pictree._model.checks import as_path
    from pictree._store.manifest import REPORT

    with working(quiet, jobs) as run:
        if output is None:
            storing.change(as_path(model), lambda contents: contents, run, always=True)
            file = as_path(model) / REPORT
        else:
            file = storing.write_report(opened(model, quick=False), as_path(output), overwrite, run)
    print_text(f"Report: {file}")
