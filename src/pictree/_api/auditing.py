"""The methods of `Model` that audit and clean a collection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

from pictree._analysis.audit.audit import Audit
from pictree._analysis.audit.inspection import inspected
from pictree._app.audit import Cleaning, audit_table, clean, mark_from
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
        seed: int = 0,
    ) -> pd.DataFrame:
        """What is wrong in the collection, worst first, or one of the audit's other tables.

        They are "copies", "bursts", "classes", "splits", "marks" and "cleaned", which takes the options of `clean`.
        """
        with self._options.run(cluster=False) as run:
            return audit_table(self._audit(run), what, issues, Cleaning(split, marked_only, seed)).to_frame()

    def mark(self, marks: PathLike | pd.DataFrame | Mapping[str, str]) -> Self:
        """Mark files "keep" or "remove", which overrules the audit's suggestions. "none" takes a mark back."""
        with self._options.run(cluster=False) as run:
            return self._become(mark_from(self._contents, marks, run))

    def clean(
        self,
        folder: PathLike,
        *,
        split: Sequence[float] | str | None = None,
        marked_only: bool = False,
        seed: int = 0,
        copy: bool = False,
    ) -> None:
        """Build the set that is left after the audit, as links or copies. `split=(80, 10, 10)` splits it anew."""
        with self._options.run(cluster=False) as run:
            clean(self._audit(run), as_path(folder), Cleaning(split, marked_only, seed), copy, run)

    def _audit(self, run: Run) -> Audit:
        return Audit(self._become(inspected(self._contents, run))._visible, run)
