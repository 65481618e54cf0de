"""The methods of `Model` that audit and clean a collection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.inspection import inspected
from pictree._app.audit import Cleaning, audit_table, clean, current_audit, mark_from
from pictree._core.checks import PathLike, as_path
from pictree._core.run import Run

if TYPE_CHECKING:
    import pandas as pd


from pictree._api.base import ModelBase


class Auditing(ModelBase):
    def audit(
        self,
        what: str = "findings",
        *,
        issues: Sequence[str] | str = (),
        split: Sequence[float] | str | None = None,
        marked_only: bool = False,
        follow: Sequence[str] | str = (),
        seed: int = 0,
    ) -> pd.DataFrame:
        """What is wrong in the folders as they are now, worst first, or one of the audit's other tables.

        They are "copies", "bursts", "classes", "splits", "marks" and "cleaned". The last takes the options of `clean`,
        and shows what that would do. `issues` lists only the findings of those kinds.
        """
        with self._options.run(cluster=False) as run:
            cleaning = Cleaning(split, marked_only, seed, follow)
            return audit_table(self._audit(run), what, issues, cleaning, run).to_frame()

    def mark(self, marks: PathLike | pd.DataFrame | Mapping[str, str]) -> Self:
        """Mark files "keep", "remove" or "relabel:LABEL", which overrules the audit. "none" takes a mark back."""
        with self._options.run(cluster=False) as run:
            return self._become(mark_from(self._contents, marks, run))

    def clean(
        self,
        folder: PathLike,
        *,
        split: Sequence[float] | str | None = None,
        marked_only: bool = False,
        follow: Sequence[str] | str = (),
        seed: int = 0,
        copy: bool = False,
    ) -> None:
        """Build the collection without redundant copies, blanks and what you have marked, as links or as copies.

        `follow` names further issues to act on, such as "blurred" or "label", and `marked_only` follows nothing but
        your marks. `split=(80, 10, 10)` splits the set anew, and `seed` gives another such split.
        """
        with self._options.run(cluster=False) as run:
            clean(self._audit(run), as_path(folder), Cleaning(split, marked_only, seed, follow), copy, run)

    def _audit(self, run: Run) -> Audit:
        return current_audit(self._become(inspected(self._contents, run))._contents, run)
