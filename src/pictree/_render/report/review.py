"""The audit as the review page shows it: for each kind, cards of pictures that stand side by side."""

from typing import Any

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.finding import LOOK, REMOVE, Finding
from pictree._analysis.audit.inspection import uninspected
from pictree._analysis.audit.review import doubtful_tags
from pictree._core.run import Run
from pictree._io.datasets.folders import SPLITS
from pictree._records.contents import Contents
from pictree._render.tables.audit import gap_name

_EXAMPLES = 4
_MOST_JUDGED = 200_000  # pictures; checking the labels of more takes minutes and gigabytes
_OF_LABELS = "label", "classes"

Shot = tuple[int, str, str]  # a picture, what to say under it, and the mark that its list's button gives it
Card = tuple[str, list[Shot]]


def review_payload(contents: Contents, run: Run) -> dict[str, Any]:
    audit = Audit(contents, run, inspect=False, judge=len(contents.pictures) <= _MOST_JUDGED)
    lacking = {
        ("leak", "splits"): not audit.has_splits,
        _OF_LABELS: not audit.classes.texts,
        ("blurred", "dark", "bright", "blank", "tiny"): not len(contents.pictures.thumbnails.data),
    }
    cards: dict[str, list[Card]] = {
        "copy": [("", [_copy(audit, row, why) for row, _, why in zip(*group, strict=True)]) for group in audit.copies],
        "burst": [
            ("", [(row, _split(audit, row) or "the sharpest" * (row == burst[0]), "") for row in burst])
            for burst in audit.bursts
        ],
        "classes": [
            (
                f"{' and '.join(filter(None, (one.label, one.other)))}: {one.reason}",
                _sides(one.sides, one.label, one.other),
            )
            for one in audit.class_findings
        ],
        "splits": [
            (
                f'{gap.split} has none of the {kind} "{gap_name(audit, kind, gap)}", of {len(gap.rows)} pictures',
                [(row, _split(audit, row), "") for row in gap.rows[:_EXAMPLES]],
            )
            for kind, gap in audit.gaps
        ],
    }
    for finding in audit.findings:
        if finding.issue != "copy":
            cards.setdefault(finding.issue, []).append(_card(audit, finding))
    return {
        "review": cards,
        "unchecked": [kind for kinds, lacks in lacking.items() if lacks for kind in kinds],
        "tooMany": _OF_LABELS if audit.classes.texts and len(contents.pictures) > _MOST_JUDGED else (),
        "uninspected": uninspected(contents),
        "savedMarks": [(row, str(mark)) for row, mark in sorted(audit.marks.items())],
        "doubtful": [[int(picture), word, round(float(p), 3)] for picture, word, p in doubtful_tags(contents, run)],
        "skipped": contents.pictures.skipped,
    }


def _copy(audit: Audit, row: int, reason: str) -> Shot:
    return (row, f"{reason}; adds nothing", REMOVE) if row in audit.redundant else (row, reason or "the best", "")


def _card(audit: Audit, finding: Finding) -> Card:
    row, issue, _, related, suggestion, reason = finding
    if issue == "label":
        labels = audit.classes.texts[audit.classes.values[row]], suggestion
        return reason, [(row, f"{labels[0]} → {labels[1]}", f"relabel:{suggestion}"), (related, labels[1], "")]
    if issue == "leak":
        return reason, [(row, _split(audit, row), REMOVE * (suggestion != LOOK)), (related, _split(audit, related), "")]
    return reason, [(row, "", REMOVE * (issue != "outlier")), *[(related, "the most like it", "")] * (related >= 0)]


def _sides(sides: tuple[list[int], list[int]], label: str, other: str) -> list[Shot]:
    notes = (label, other) if other else ("one part", "the other")
    return [(row, note, "") for side, note in zip(sides, notes, strict=True) for row in side[:_EXAMPLES]]


def _split(audit: Audit, row: int) -> str:
    return (*SPLITS, "")[audit.ranks[row]]
