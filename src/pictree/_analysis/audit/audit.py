"""The whole audit of a model: every kind of finding, worked out when it is first asked for."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pictree._analysis.audit import bursts, groups, labels, splits
from pictree._analysis.audit.finding import ISSUES, LOOK, REMOVE, Finding
from pictree._analysis.audit.inspection import inspected, inspection_of, uninspected
from pictree._analysis.audit.leaks import leaks
from pictree._analysis.audit.quality import measures_of, poor_pictures
from pictree._analysis.audit.redundant import Holdings, redundant_copies
from pictree._analysis.audit.stated import classes_of, marks_of, split_ranks
from pictree._analysis.labels.graph import Graph
from pictree._core.run import Run
from pictree._records.columns import Column
from pictree._records.contents import Contents

_MOST_OUTLIERS = 5, 0.01  # in a small collection, and as a share of a larger one


class Audit:
    """Of a model without its dropped pictures.

    Without `inspect` it goes by the pixels looked at so far, and without `judge` it doubts only the labels of copies.
    """

    def __init__(self, contents: Contents, run: Run, inspect: bool = True, judge: bool = True) -> None:
        self.contents = inspected(contents, run) if inspect else contents
        self._inspection, self._judges = inspection_of(self.contents), judge
        self.marks, self.ranks = marks_of(contents), split_ranks(contents)
        self.has_splits = len(np.unique(self.ranks[self.ranks >= 0])) > 1
        self.links, self._jobs = groups.Links.of(self.contents, self._inspection, run.jobs), run.jobs

    @cached_property
    def findings(self) -> list[Finding]:
        """Worst first. A picture has at most one of each issue."""
        found = [
            *leaks(self.ranks, self.copies, self.links, self.classes.values, self.redundant),
            *self._label_findings(),
            *self._copy_findings(),
            *self._poor,
        ]
        found += self._outliers([finding.picture for finding in found])
        firsts = {(finding.picture, finding.issue): finding for finding in reversed(found)}
        order = list(ISSUES)
        return sorted(firsts.values(), key=lambda one: (-round(one.score, 3), order.index(one.issue), one.picture))

    @cached_property
    def suggested_labels(self) -> dict[int, str]:
        return {one.picture: one.suggestion for one in self.findings if one.issue == "label"}

    @cached_property
    def classes(self) -> Column:
        return classes_of(self.contents)

    @cached_property
    def copies(self) -> list[groups.CopyGroup]:
        return groups.copy_groups(self.contents, self.links, self._holdings.count if self._holdings else lambda row: 0)

    @cached_property
    def redundant(self) -> dict[int, int]:
        """Each copy that certainly adds nothing, with the row that has all that it has."""
        if self._holdings is None:
            return {}
        return redundant_copies(self.contents, self.copies, self.links, self._holdings, self.ranks)

    @cached_property
    def bursts(self) -> list[list[int]]:
        """Each with its sharpest first."""
        numbers = bursts.burst_numbers(self.contents, self.links, self.copies)
        return bursts.by_focus(numbers, self.links.keys, self._inspection, self._measures["sharpness"])

    @cached_property
    def families(self) -> np.ndarray:
        """A number for each picture, which it shares with those that a split must not part it from."""
        return bursts.families(self.contents, self.links)

    @cached_property
    def class_findings(self) -> list[labels.ClassFinding]:
        if self._judged is None:
            return []
        given, names = self._checked, self.classes.texts
        found = [
            *labels.confused_classes(given, names, self._judged),
            *labels.double_classes(self._graph, np.where(self._judged.chance > labels.WRONG, -1, given), names),
        ]
        return sorted(found, key=lambda one: -one.score)

    @cached_property
    def subjects(self) -> np.ndarray:
        """The row of each picture's subject, or -1."""
        tree = self.contents.tree
        if tree is None:
            return np.full(len(self.ranks), -1)
        subjects = tree.subjects()[tree.pictures.node]
        return np.where(tree.is_subject[subjects], subjects, -1)

    @cached_property
    def gaps(self) -> list[tuple[str, splits.Gap]]:
        """The subjects and the classes that a split lacks, the largest first."""
        kinds = ("subject", self.subjects), ("class", self.classes.values)
        found = [(kind, gap) for kind, numbers in kinds for gap in splits.gaps(self.ranks, numbers)]
        return sorted(found, key=lambda one: -one[1].expected)

    @cached_property
    def _holdings(self) -> Holdings | None:
        """These take a walk through the folders, so they wait for the look at the pixels."""
        return None if uninspected(self.contents) else Holdings(self.contents, self.classes)

    @cached_property
    def _measures(self) -> dict[str, np.ndarray]:
        return measures_of(self._inspection, self.links.keys)

    @cached_property
    def _poor(self) -> list[Finding]:
        return list(poor_pictures(self.contents.pictures.sizes, self._measures))

    @cached_property
    def _checked(self) -> np.ndarray:
        """The class of each picture whose label can be checked, or -1. A poor picture looks like other poor ones."""
        given = self.classes.values.copy()
        given[[finding.picture for finding in self._poor]] = -1
        return labels.checkable(given)

    @cached_property
    def _graph(self) -> Graph:
        tree = self.contents.tree
        return Graph.of(tree) if tree else Graph.learn(self.contents.view.descriptors, self._jobs)

    @cached_property
    def _judged(self) -> labels.Judged | None:
        return labels.judge(self._graph, self._checked) if self._judges and (self._checked >= 0).any() else None

    def _label_findings(self) -> Iterator[Finding]:
        judged = self._judged
        likeliest = judged.likeliest if judged else np.full(len(self.ranks), -1)
        conflicts = list(labels.conflicting_copies(self.copies, self.classes, likeliest))
        yield from conflicts
        if judged:
            examples = {finding.related for finding in conflicts}
            wrong = labels.wrong_labels(self._graph, self.classes, judged)
            yield from (finding for finding in wrong if finding.picture not in examples)

    def _copy_findings(self) -> Iterator[Finding]:
        for group in self.copies:
            for row, likeness, reason in list(zip(*group, strict=True))[1:]:
                advice = REMOVE if row in self.redundant else LOOK
                yield Finding(row, "copy", likeness, self.redundant.get(row, group.rows[0]), advice, reason)

    def _outliers(self, explained: list[int]) -> list[Finding]:
        """The tree's most isolated outliers, but for those that another finding explains."""
        tree = self.contents.tree
        if tree is None:
            return []
        spacing = tree.geometry.spacing
        rows = np.setdiff1d(np.flatnonzero(tree.pictures.outlier), explained)
        most = max(_MOST_OUTLIERS[0], int(_MOST_OUTLIERS[1] * len(spacing)))
        rows = rows[np.argsort(-spacing[rows], kind="stable")[:most]]
        times = np.sqrt(np.maximum(spacing[rows] / max(float(np.median(spacing)), 1e-9), 1))
        reason = "the pictures most like it are {:.1f} times as far from it as is usual here"
        return [
            Finding(row, "outlier", 1 - 1 / far, int(tree.neighbours[row, 0]), LOOK, reason.format(far))
            for row, far in zip(rows.tolist(), times.tolist(), strict=True)
        ]
