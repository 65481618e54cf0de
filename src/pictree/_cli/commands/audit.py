"""`pictree audit`."""

from typing import Annotated, Literal

import typer

from pictree._cli import options as o
from pictree._cli.terminal import changed
from pictree._core.checks import as_path, counted
from pictree._core.errors import PictreeError

FOUND = 3  # the exit status of --fail-on, so that a script can tell it from a mistake

What = Literal["findings", "copies", "bursts", "classes", "splits", "marks", "cleaned"]

_WHAT = "findings (the default), copies, bursts, classes, splits, marks or cleaned."
_ISSUE = "List only these: copy, leak, label, blurred, dark, bright, blank, tiny or outlier."
_FAIL = f"End with status {FOUND} if any of these is found; `any` means all."
_FOLLOW = "Also act on these uncertain findings: remove, or relabel. `any` means all but outliers."
_CLEANING = "The cleaned set"


def audit(
    *,
    model: o.ModelFolder,
    what: Annotated[What | None, o.option("--what", _WHAT, "TABLE")] = None,
    issues: Annotated[list[str] | None, o.option("--issue", _ISSUE, "ISSUE")] = None,
    fail_on: Annotated[list[str] | None, o.option("--fail-on", _FAIL, "ISSUE")] = None,
    rows: o.Rows,
    marks: Annotated[
        str | None, o.option("--marks", "First save these marks: a table of file, mark and label.", "FILE")
    ] = None,
    folder: Annotated[
        str | None,
        o.option("--clean", "Build it here, without redundant copies, blanks and what you marked.", "DIR", _CLEANING),
    ] = None,
    copy: Annotated[bool, o.option("--copy", "Copies in place of links.", panel=_CLEANING)] = False,
    split: Annotated[str | None, o.option("--split", "Split anew, as 80/20 or 80/10/10.", "SHARES", _CLEANING)] = None,
    marked_only: Annotated[bool, o.option("--marked-only", "Follow only your marks.", panel=_CLEANING)] = False,
    follow: Annotated[list[str] | None, o.option("--follow", _FOLLOW, "ISSUE", _CLEANING)] = None,
    seed: Annotated[int, o.option("--seed", "Of the new split.", "N", _CLEANING, min=0)] = 0,
    run: o.OnThreads,
) -> None:
    """List copies, leaks, wrong labels and bad pictures, worst first. Your files are never changed."""
    from pictree._app import audit as verbs
    from pictree._app import storing
    from pictree._render.tables.audit import overview

    cleaning, fatal = verbs.Cleaning(split, marked_only, seed, follow or ()), verbs.issues_named(fail_on or ())
    if copy and folder is None:
        raise PictreeError("--copy goes with --clean DIR.")
    if cleaning != verbs.Cleaning() and folder is None and what != "cleaned":
        raise PictreeError("--split, --follow, --marked-only and --seed go with --clean DIR or --what cleaned.")
    if marks is not None:
        changed(model, lambda old: verbs.mark_from(old, marks, run), run)
    found = verbs.current_audit(storing.open_inspected(as_path(model), run), run, is_gate=bool(fatal))
    failures = verbs.failures(found, fatal)
    if folder is not None:
        verbs.clean(found, as_path(folder), cleaning, copy, run)
    if folder is None or what or rows.to or issues:
        rows.print(verbs.audit_table(found, what or "findings", issues or (), cleaning, run))
    if folder is None and what in (None, "findings"):
        for line in overview(found):
            run.progress.say(line)
    if failures:
        kinds = ", ".join(sorted({finding.issue for finding in failures}))
        run.progress.warn(f"The audit fails on {counted(len(failures), 'finding')}: {kinds}.")
        raise typer.Exit(FOUND)
