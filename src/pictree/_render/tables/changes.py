"""What `sync` found."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from pictree._render.tables.table import Table

if TYPE_CHECKING:
    from pictree._analysis.identity.changes import Changes


def changes_table(changes: Changes | None) -> Table:
    """`was` is the earlier name of a picture that has moved, or that is back after it was missing."""
    rows: list[tuple[str, str, str]] = []
    if changes:
        before, after = changes.before.files, changes.after.files
        rows += [(file.file, "new", "") for file in changes.new]
        rows += [(after[row], "new", before[row]) for row in changes.returned]
        rows += [(after[row], "changed", "") for row in changes.changed if row not in changes.moved]
        rows += [(after[row], "moved", before[row]) for row in sorted(changes.moved) if row < changes.own]
        rows += [(before[row], "deleted", "") for row in changes.deleted]
    return Table(("file", "change", "was"), rows)


def changes_line(table: Table) -> str:
    if not len(table):
        return "No file has changed."
    counts = Counter(change for _, change, _ in table.rows)
    line = ", ".join(f"{counts[change]:,} {change}" for change in ("new", "changed", "moved", "deleted")) + "."
    if back := sum(change == "new" and was != "" for _, change, was in table.rows):
        line += f" Back after being missing, with all that you had said: {back:,}."
    return line
