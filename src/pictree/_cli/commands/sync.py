"""`pictree sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from pictree._cli import options as o
from pictree._cli.terminal import print_table, print_text, working

if TYPE_CHECKING:
    from pictree._records.contents import Contents


def sync(
    model: o.ModelFolder,
    dry_run: Annotated[bool, o.option("--dry-run", "Only print what has changed.")] = False,
    force: Annotated[bool, o.option("--force", "Go on even if most of a folder's pictures are missing.")] = False,
    format: o.Format = "table",
    to: o.To = None,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Follow the model's folders: new, changed, moved and deleted files.

    Labels and edits stay with their pictures, even with one that is missing for a while. Pictures that the
    naming network has yet to see are looked at too.
    """
    from pictree._analysis.identity.folders import survey_folders
    from pictree._core.checks import as_path
    from pictree._io.store.reader import read_model
    from pictree._render.tables.changes import changes_line, changes_table

    with working(quiet, jobs, device, scheduler) as run:
        stored, changes = read_model(as_path(model), quick=True), None
        differences, semantics = survey_folders(stored.contents, force, run), stored.contents.semantics
        if differences or (semantics and not semantics.seen[stored.contents.kept()].all()):
            from pictree._app.storing import take_in
            from pictree._app.sync import changes_in, sync
            from pictree._render.exports.destination import require_own

            def follow(contents: Contents) -> Contents:
                nonlocal changes
                # Another command may have changed the model meanwhile.
                now = differences if contents is stored.contents else survey_folders(contents, force, run)
                contents, changes = sync(
                    contents, changes_in(contents, now, force, weights, run), embeddings, weights, run
                )
                return contents

            if dry_run:
                changes = changes_in(stored.contents, differences, force, weights, run)
            else:
                if to:  # first, as the changes can be listed only once
                    require_own(as_path(to))
                take_in(as_path(model), follow, run, held=stored)
        table = changes_table(changes)
        if len(table) or format != "table" or to:
            print_table(table, format, to)
        line = changes_line(table) + (" The model is unchanged." if dry_run and len(table) else "")
        (print_text if format == "table" else run.progress.say)(line)
