"""`audit`: the findings as tables, the user's marks, and the cleaned set."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.cleaning import Cleaned, cleaned
from pictree._analysis.audit.finding import ISSUES, Finding
from pictree._analysis.audit.inspection import inspected
from pictree._analysis.audit.stated import MARKS, Mark
from pictree._app.label_sources import read_sheet
from pictree._app.sync import up_to_date
from pictree._core.checks import PathLike, counted, one_of, whole_number
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._io.datasets.folders import SPLITS
from pictree._io.matching import a_few
from pictree._io.tables.table import key_of
from pictree._io.words.labels import read_labels
from pictree._io.words.listing import open_listing
from pictree._records.contents import Contents
from pictree._records.edits import Edit, latest_texts
from pictree._render.exports.cleaned import export_cleaned
from pictree._render.exports.folders import empty_destination
from pictree._render.tables import audit as tables
from pictree._render.tables.table import Table

_NO_MARK = "none"
_TABLES = {
    "copies": tables.copies_table,
    "bursts": tables.bursts_table,
    "classes": tables.classes_table,
    "splits": tables.gaps_table,
    "marks": tables.marks_table,
}


@dataclass(frozen=True)
class Cleaning:
    """How the cleaned set is made. `split` has the shares of train and test, or of train, val and test."""

    split: Sequence[float] | str | None = None
    marked_only: bool = False
    seed: int = 0
    follow: Sequence[str] | str = ()  # the issues to act on although that is not certain to be right

    def shares(self) -> dict[str, float] | None:
        if self.split is None:
            return None
        try:
            numbers = list(map(float, self.split.split("/") if isinstance(self.split, str) else self.split))
        except (TypeError, ValueError):
            numbers = []
        if len(numbers) not in (2, 3) or not all(0 < number < math.inf for number in numbers):
            raise PictreeError(f"A split is two or three shares, such as 80/20 or 80/10/10, not {self.split!r}.")
        return dict(zip(SPLITS if len(numbers) == 3 else SPLITS[::2], numbers, strict=True))

    def of(self, audit: Audit) -> Cleaned:
        followed = issues_named(self.follow)
        if followed and self.marked_only:
            raise PictreeError("--marked-only follows nothing but your marks, so it does not go with --follow.")
        if len(followed) == len(ISSUES):  # an outlier has nothing wrong with it, so it must be named
            followed.remove("outlier")
        return cleaned(audit, self.marked_only, followed, self.shares(), whole_number("The seed", self.seed, 0))


def current_audit(contents: Contents, run: Run, is_gate: bool = False) -> Audit:
    """Of the folders as they are now. A gate raises where it cannot see them."""
    return Audit(inspected(up_to_date(contents, run, strict=is_gate), run).visible(), run)


def issues_named(names: Sequence[str] | str) -> list[str]:
    """Names may also be joined by commas, and `any` stands for all."""
    listed = [name.strip() for text in ([names] if isinstance(names, str) else names) for name in text.split(",")]
    checked = [one_of("An issue", name, [*ISSUES, "any"]) for name in listed]
    return list(ISSUES) if "any" in checked else checked


def audit_table(audit: Audit, what: str, issues: Sequence[str] | str, cleaning: Cleaning, run: Run) -> Table:
    if one_of("The table", what, ["findings", *_TABLES, "cleaned"]) != "findings" and issues:
        raise PictreeError("Issues are chosen only among the findings.")
    if what == "findings":
        wanted = issues_named(issues) or ISSUES
        return tables.findings_table(audit, [finding for finding in audit.findings if finding.issue in wanted])
    return tables.cleaned_table(audit, _announced(audit, cleaning, run)) if what == "cleaned" else _TABLES[what](audit)


def failures(audit: Audit, issues: Sequence[str]) -> list[Finding]:
    """The findings of these issues on pictures that are not marked `keep`. A check that could not fail is an error."""
    if len(issues) < len(ISSUES):
        if "leak" in issues and not audit.has_splits:
            raise PictreeError("Leaks need two splits. Fit on folders named train, val or test.")
        if "label" in issues and not audit.classes.texts:
            raise PictreeError("This model has no labels to check. Fit with --folder-words, or use `pictree label`.")
    return [one for one in audit.findings if one.issue in issues and audit.marks.get(one.picture) != Mark("keep")]


def clean(audit: Audit, folder: PathLike, cleaning: Cleaning, copy: bool, run: Run) -> None:
    empty_destination(folder)
    count = export_cleaned(audit.contents, _announced(audit, cleaning, run), folder, copy, run)
    run.progress.say(f"{folder} has {counted(count, 'picture')}.")


def _announced(audit: Audit, cleaning: Cleaning, run: Run) -> Cleaned:
    result = cleaning.of(audit)
    for line in tables.outcome(audit, result):
        run.progress.say(line)
    return result


def mark(contents: Contents, marks: Mapping[int, str]) -> Contents:
    """Mark pictures, by their ids, `keep`, `remove` or `relabel:LABEL`. An empty text takes a mark back."""
    if (contents.pictures.rows_of(list(marks)) < 0).any():
        raise PictreeError("Some of these pictures are no longer in the model.")
    said, given = latest_texts(contents.history, "mark"), {int(one): _checked(text) for one, text in marks.items()}
    new = {picture: one for picture, one in given.items() if str(one) != said.get(picture, "")}
    if not new:
        return contents
    pictures, actions = counted(len(new), "picture"), {one.action for one in new.values()}
    summary = f"Marked {pictures}" if any(actions) else f"Took back the marks of {pictures}"
    summary += f" to {min(actions)}" if len(actions) == 1 and any(actions) else ""
    edit = Edit("mark", summary, pictures=list(new), texts=list(map(str, new.values())))
    return replace(contents, history=[*contents.history, edit])


def _checked(text: str) -> Mark:
    action, label = Mark.of(text)
    if text and (one_of("A mark", action, MARKS) == "relabel") != bool(label):
        raise PictreeError(f"A relabel needs its new label, as in relabel:dog, and no other mark has one: {text!r}.")
    return Mark(action, label)


def mark_from(contents: Contents, table: Any, run: Run) -> Contents:
    """`table` maps files to marks, or has the columns `file`, `mark` and perhaps `label`.

    A relabel without a label takes the one that is suggested now, and keeps it.
    """
    visible, is_mapping = contents.visible(), isinstance(table, Mapping)
    sheet = read_sheet(visible.pictures, table, None, None if is_mapping else "mark", run, "the marks")
    marks = {row: Mark.of("" if text.lower() == _NO_MARK else text) for row, text in sheet.items()}
    if bare := [row for row, one in marks.items() if one == Mark("relabel")]:
        labels: dict[int, str] = {}
        if not is_mapping and "label" in map(key_of, open_listing(table).header) and read_labels(table, None, "label"):
            labels |= read_sheet(visible.pictures, table, None, "label", run, "the marks")
        if not labels.keys() >= {*bare}:
            labels = Audit(visible, run).suggested_labels | labels
        if lacking := [visible.pictures.files[row] for row in bare if not labels.get(row)]:
            raise PictreeError(f"No label is suggested for {a_few(lacking)}. Give one in a column `label`.")
        marks |= {row: Mark("relabel", labels[row]) for row in bare}
    return mark(contents, {int(visible.pictures.ids[row]): str(one) for row, one in marks.items()})
