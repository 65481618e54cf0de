"""What becomes of each picture in the cleaned set: by the user's marks, by what is certain, and as asked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.finding import REMOVE
from pictree._analysis.audit.leaks import without_leaks
from pictree._analysis.audit.splits import new_split
from pictree._io.datasets.folders import SPLITS
from pictree._records.columns import Column


@dataclass(frozen=True)
class Cleaned:
    """Each list has one entry for each picture."""

    kept: list[bool]
    labels: list[str | None]
    splits: list[str | None]
    reasons: list[list[str]]  # "marked", or the issues that changed it


def cleaned(
    audit: Audit, marked_only: bool, followed: Collection[str], shares: Mapping[str, float] | None, seed: int
) -> Cleaned:
    """A mark overrules every finding on its picture. With `shares`, the pictures that are left are split anew."""
    count, given = len(audit.ranks), audit.contents.pictures.columns.get("split")
    splits: list[str | None] = _texts(given) if given else [None] * count
    result = Cleaned([True] * count, _texts(audit.classes), splits, [[] for _ in range(count)])
    for row, (action, label) in audit.marks.items():
        result.kept[row], result.reasons[row] = action != REMOVE, ["marked"]
        if action == "relabel":
            result.labels[row] = label or audit.suggested_labels.get(row) or result.labels[row]
    if not marked_only:
        _follow(audit, followed, result)
    if shares:
        rows = np.flatnonzero(result.kept)
        strata = Column.of_texts(result.labels).values if audit.classes.texts else audit.subjects
        chosen = dict(zip(rows.tolist(), new_split(audit.families[rows], strata[rows], shares, seed), strict=True))
        splits[:] = map(chosen.get, range(count))
    elif not marked_only:
        _move_leaks(audit, "leak" in followed, result)
    return result


def _follow(audit: Audit, followed: Collection[str], result: Cleaned) -> None:
    for row, issue, _, _, suggestion, _ in audit.findings:
        if row in audit.marks or issue == "leak":
            continue
        if issue == "label" and issue in followed:
            result.labels[row] = suggestion
        elif issue != "label" and (suggestion == REMOVE or issue in followed):
            result.kept[row] = False
        else:
            continue
        result.reasons[row].append(issue)
    for group in audit.copies:  # no rule takes the last copy of a picture, unless there is nothing to see in it
        ruled = [row for row in group.rows if row not in audit.marks and "blank" not in result.reasons[row]]
        if ruled and not any(result.kept[row] for row in group.rows):
            best = min(ruled, key=lambda row: len(set(result.reasons[row]) - {"copy", "label"}))
            result.kept[best], result.reasons[best] = True, ["label"] * ("label" in result.reasons[best])


def _move_leaks(audit: Audit, at_any_cost: bool, result: Cleaned) -> None:
    """That ends a leak and loses no picture. Unasked, it is not done where a split would lose most of its pictures."""
    ranks = np.where(result.kept, audit.ranks, -1)
    mended = without_leaks(ranks, audit.copies, audit.links)
    stays = [row for row, mark in audit.marks.items() if mark.action == "keep"]
    mended[stays] = ranks[stays]
    before, after = (np.bincount(some + 1, minlength=len(SPLITS) + 1) for some in (ranks, mended))
    if at_any_cost or (2 * after >= before).all():
        spellings = dict(zip(audit.ranks.tolist(), result.splits, strict=True))
        for row in np.flatnonzero(mended != ranks).tolist():
            result.splits[row] = spellings[mended[row]]
            result.reasons[row].append("leak")


def _texts(column: Column) -> list[str | None]:
    return [column.texts[index] if index >= 0 else None for index in column.values.tolist()]
