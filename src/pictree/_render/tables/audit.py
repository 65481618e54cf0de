"""An audit as tables, and in a few lines."""

from collections import Counter
from itertools import compress

import numpy as np

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.cleaning import Cleaned
from pictree._analysis.audit.finding import ISSUES, Finding
from pictree._analysis.audit.leaks import without_leaks
from pictree._analysis.audit.splits import Gap
from pictree._core.checks import counted
from pictree._io.datasets.folders import SPLITS, split_of
from pictree._records.contents import tree_of
from pictree._render.summary import node_label
from pictree._render.tables.table import Answers, Table

_LEFT_OUT = {"marked": "marked by you", "copy": "copies"}


def findings_table(audit: Audit, findings: list[Finding]) -> Table:
    files, marks = [*audit.contents.pictures.files, None], {row: mark.action for row, mark in audit.marks.items()}
    rows = [
        (files[row], issue, round(score, 3), files[related], suggestion, reason, marks.get(row))
        for row, issue, score, related, suggestion, reason in findings
    ]
    return Table(("file", "issue", "score", "related", "suggestion", "reason", "mark"), rows, _saved_marks(audit))


def copies_table(audit: Audit) -> Table:
    pictures = audit.contents.pictures
    rows = [
        (
            pictures.files[row],
            number,
            *pictures.sizes[row].tolist(),
            row == group.rows[0],
            reason,
            row in audit.redundant,
        )
        for number, group in enumerate(audit.copies)
        for row, reason in zip(group.rows, group.reasons, strict=True)
    ]
    return Table(("file", "group", "width", "height", "keep", "reason", "redundant"), rows)


def bursts_table(audit: Audit) -> Table:
    files, splits = audit.contents.pictures.files, [*SPLITS, None]
    rows = [
        (files[row], number, row == burst[0], splits[audit.ranks[row]])
        for number, burst in enumerate(audit.bursts)
        for row in burst
    ]
    return Table(("file", "burst", "sharpest", "split"), rows)


def classes_table(audit: Audit) -> Table:
    files = audit.contents.pictures.files
    rows = [
        (label, issue, round(score, 3), other, reason, [files[side[0]] for side in sides if side])
        for issue, label, other, score, sides, reason in audit.class_findings
    ]
    return Table(("label", "issue", "score", "related", "reason", "examples"), rows)


def gaps_table(audit: Audit) -> Table:
    rows = [
        (
            gap_name(audit, kind, gap),
            kind,
            gap.split,
            round(gap.expected, 1),
            *np.bincount(audit.ranks[gap.rows], minlength=len(SPLITS)).tolist(),
            int(tree_of(audit.contents).ids[gap.group]) if kind == "subject" else None,
        )
        for kind, gap in audit.gaps
    ]
    return Table(("name", "kind", "missing_from", "expected", *SPLITS, "node"), rows)


def gap_name(audit: Audit, kind: str, gap: Gap) -> str:
    return node_label(audit.contents, gap.group) if kind == "subject" else audit.classes.texts[gap.group]


def marks_table(audit: Audit) -> Table:
    files = audit.contents.pictures.files
    rows = [(files[row], action, label or None) for row, (action, label) in sorted(audit.marks.items())]
    return Table(("file", "mark", "label"), rows, _saved_marks(audit))


def _saved_marks(audit: Audit) -> Answers:
    said = {audit.contents.pictures.files[row]: mark for row, mark in audit.marks.items()}
    unmarked = ((file, "none") for file in audit.contents.pictures.files if file not in said)
    return Answers(
        "mark", {*((file, text) for file, mark in said.items() for text in (mark.action, str(mark))), *unmarked}
    )


def cleaned_table(audit: Audit, result: Cleaned) -> Table:
    files = audit.contents.pictures.files
    return Table.of_columns(
        {"file": files, "keep": result.kept, "label": result.labels, "split": result.splits, "reasons": result.reasons}
    )


def outcome(audit: Audit, result: Cleaned) -> list[str]:
    """What the cleaned set has, and how it came to differ."""
    kept, before = np.array(result.kept), audit.classes.cells()
    reasons = Counter(why[0] for why, stays in zip(result.reasons, result.kept, strict=True) if not stays)
    relabelled = sum(old != new for old, new in compress(zip(before, result.labels, strict=True), kept))
    moved = sum("leak" in why for why in result.reasons)
    splits = Counter(filter(None, compress(result.splits, kept)))
    shares = ", ".join(f"{count:,} in {split}" for split, count in splits.most_common())
    lines = [f"The cleaned set has {kept.sum():,} of {counted(len(kept), 'picture')}{shares and ': '}{shares}."]
    lines += [f"{count:>7,} left out: {_LEFT_OUT.get(why, why)}" for why, count in reasons.most_common()]
    lines += [f"{relabelled:>7,} relabelled"] * bool(relabelled)
    lines += [f"{moved:>7,} moved to the split with which they share pixels"] * bool(moved)
    if lost := sum(not kept[group.rows].any() and "marked" in result.reasons[group.rows[0]] for group in audit.copies):
        lines.append(f"Your marks remove every copy of {counted(lost, 'picture')}.")
    ranks = np.array([SPLITS.index(split) if (split := split_of(text or "")) else -1 for text in result.splits])
    ranks[~kept] = -1
    if leaking := np.count_nonzero(without_leaks(ranks, audit.copies, audit.links) != ranks):
        lines.append(f"Leaks that remain: {leaking:,}. --follow leak moves them, and --split makes new splits.")
    return lines


def overview(audit: Audit) -> list[str]:
    counts, total = Counter(finding.issue for finding in audit.findings), len(audit.ranks)
    flagged = len({finding.picture for finding in audit.findings})
    lines = [f"{flagged:,} of {counted(total, 'picture')} have a finding{':' if flagged else '.'}"]
    lines += [f"{counts[issue]:>7,} {issue:<8} {meaning}" for issue, meaning in ISSUES.items() if counts[issue]]
    others = (
        ("bursts", len(audit.bursts), "groups of similar shots"),
        ("classes", len(audit.class_findings), "classes that are confused, or are really two"),
        ("splits", len(audit.gaps), "subjects and classes that a split lacks"),
    )
    lines += [f"--what {what} lists the {meaning}: {count:,}." for what, count, meaning in others if count]
    if flagged:
        lines.append("--clean leaves out only those whose suggestion is `remove`; --what cleaned shows its outcome.")
    unchecked = [*["leaks, as there are no splits"] * (not audit.has_splits), *["labels"] * (not audit.classes.texts)]
    if unchecked:
        lines.append(f"Not checked: {'; '.join(unchecked)}. Both can come from folders; see `fit --folder-words`.")
    return lines
