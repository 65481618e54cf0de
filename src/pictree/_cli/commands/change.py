"""The commands that bring a model up to date, or give it names."""

import signal
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pictree._cli import options as o
from pictree._cli.terminal import changed, opened, print_result, print_text
from pictree._core.checks import as_path
from pictree._core.errors import PictreeError

if TYPE_CHECKING:
    from pictree._records.contents import Contents


def serve(
    *,
    model: o.ModelFolder,
    port: Annotated[int, o.option("--port", "By default, any that is free.", "N", min=0, show_default=False)] = 0,
    no_open: Annotated[bool, o.option("--no-open", "Only print the address; do not open a browser.")] = False,
    run: o.OnDevice,
) -> None:
    """Explore, correct and label the model in your browser."""
    from pictree._server import serving

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too leaves the report up to date
    serving.serve(as_path(model), port, not no_open, print_text, run)


def refit(
    *,
    model: o.ModelFolder,
    seed: Annotated[int | None, o.option("--seed", "Another seed than the fit's.", "N", min=0)] = None,
    detail: Annotated[Literal["coarse", "normal", "fine"] | None, o.option("--detail", "How finely to divide.")] = None,
    max_depth: o.MaxDepth = None,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    run: o.OnCluster,
) -> None:
    """Infer the tree again, keeping your edits and learning from them."""
    from pictree._app.refit import refit, what_changed

    def change(earlier: "Contents") -> "Contents":
        contents = refit(earlier, seed, detail, max_depth, embeddings, weights, run)
        run.progress.say(what_changed(earlier, contents))
        return contents

    print_result(changed(model, change, run), as_path(model))


def add(
    *,
    model: o.ModelFolder,
    images: o.Images = None,
    words: o.WordOptions,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    run: o.OnCluster,
) -> None:
    """Add pictures, opening new branches where they fit nowhere.

    Node ids and earlier pictures' paths stay. Pictures that the model has already can only gain words.
    """
    from pictree._app import storing
    from pictree._app.add import add, what_was_added
    from pictree._app.sources import Source

    summary = ""

    def edit(earlier: "Contents") -> "Contents":
        nonlocal summary
        contents = add(earlier, Source(images, embeddings, *words), weights, run)
        summary = what_was_added(earlier, contents)
        return contents

    storing.take_in(as_path(model), edit, run)
    print_text(summary)


def sync(
    *,
    model: o.ModelFolder,
    dry_run: Annotated[bool, o.option("--dry-run", "Only print what has changed.")] = False,
    force: Annotated[bool, o.option("--force", "Go on even if most of a folder's pictures are missing.")] = False,
    rows: o.Rows,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    run: o.OnCluster,
) -> None:
    """Follow the model's folders: new, changed, moved and deleted files.

    Labels and edits stay with their pictures, even with one that is missing for a while. Pictures that the
    naming network has yet to see are looked at too.
    """
    from pictree._analysis.identity.folders import survey_folders
    from pictree._io.store.reader import read_model
    from pictree._render.tables.changes import changes_line, changes_table

    stored, changes = read_model(as_path(model), quick=True), None
    differences, semantics = survey_folders(stored.contents, force, run), stored.contents.semantics
    if differences or (semantics and not semantics.seen[stored.contents.kept()].all()):
        from pictree._app.storing import take_in
        from pictree._app.sync import changes_in, sync
        from pictree._render.exports.destination import require_own

        def follow(contents: "Contents") -> "Contents":
            nonlocal changes
            # Another command may have changed the model meanwhile.
            now = differences if contents is stored.contents else survey_folders(contents, force, run)
            contents, changes = sync(contents, changes_in(contents, now, force, weights, run), embeddings, weights, run)
            return contents

        if dry_run:
            changes = changes_in(stored.contents, differences, force, weights, run)
        else:
            if rows.to:  # first, as the changes can be listed only once
                require_own(as_path(rows.to))
            take_in(as_path(model), follow, run, held=stored)
    table = changes_table(changes)
    if len(table) or rows.format != "table" or rows.to:
        rows.print(table)
    line = changes_line(table) + (" The model is unchanged." if dry_run and len(table) else "")
    (print_text if rows.format == "table" else run.progress.say)(line)


def name(
    *,
    model: o.ModelFolder,
    vocabulary: o.Vocabulary = None,
    exact: o.Exact = False,
    replace: Annotated[bool, o.option("--replace", "Also replace names made from your tags.", panel="Naming")] = False,
    weights: Annotated[
        str | None, o.option("--weights", "SigLIP's files, in place of the download.", "DIR", "Naming")
    ] = None,
    run: o.OnDevice,
) -> None:
    """Look at every picture, for names, keywords and search by any text.

    `fit` does this by default. It downloads the SigLIP network, about 800 MB, once.
    """
    from pictree._app.name import name

    print_result(changed(model, lambda old: name(old, vocabulary, exact, weights, run, replace), run), as_path(model))


def rename(
    *,
    model: o.ModelFolder,
    number: Annotated[int, typer.Argument(metavar="ID", help="The id that `pictree show` prints.", min=0)],
    text: Annotated[str, typer.Argument(metavar="NAME", help='The new name; "" takes yours back.')],
    attribute: Annotated[bool, o.option("--attribute", "ID is an attribute's, not a node's.")] = False,
    run: o.Plainly,
) -> None:
    """Give a node a name of your own, which `add` and `name` leave alone."""
    from pictree._app import edit
    from pictree._app.refresh import refreshed
    from pictree._records.contents import tree_of

    contents = changed(model, lambda old: refreshed(edit.rename(old, number, text, attribute)), run)
    name = contents.attribute_names[number] if attribute else contents.node_names[tree_of(contents).row_of(number)]
    state = f'is now "{name.text}"' if name else "now has no name"
    run.progress.say(f"{'Attribute' if attribute else 'Node'} {number} {state}.")


def relink(
    *,
    model: o.ModelFolder,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where the pictures are now.")],
    run: o.Plainly,
) -> None:
    """Tell a model where its pictures have moved to."""
    from pictree._app.relink import relink

    changed(model, lambda old: relink(old, folder, run), run)


def report(
    *,
    model: o.ModelFolder,
    output: Annotated[str | None, o.option("--output -o", "Write it here, not into the model.", "FILE")] = None,
    coordinates: Annotated[bool, o.option("--coordinates", "With -o: include where pictures were taken.")] = False,
    overwrite: o.Overwrite = False,
    run: o.OnThreads,
) -> None:
    """Write the report again."""
    from pictree._app import storing
    from pictree._app.excerpt import with_tagger_caught_up
    from pictree._io.store.manifest import REPORT

    if coordinates and output is None:
        raise PictreeError("--coordinates goes with -o FILE, as the report in a model never holds them.")
    if output is None:
        storing.renew_report(as_path(model), run, lambda old: with_tagger_caught_up(old, run))
        file = as_path(model) / REPORT
    else:
        file = storing.write_report(opened(model, quick=False), as_path(output), overwrite, run, coordinates)
    print_text(f"Report: {file}")
