"""One fact about every picture, such as its split, its label or when it was taken."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

import numpy as np

from pictree._records.axes import need_indices, need_shape

_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """Numbers are floats, and times are seconds since 1970 on the camera's clock; both are NaN where unknown.

    Text is an index into `texts`, or -1 where unknown.
    """

    kind: Literal["number", "text", "time"]
    values: np.ndarray
    texts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        need_shape("a column", self.values, None)
        if self.kind == "text":
            need_indices("a column of text", self.values, -1, len(self.texts))

    @classmethod
    def of_numbers(cls, numbers: Sequence[float | None] | np.ndarray) -> Column:
        return cls("number", np.array(numbers, np.float64))

    @classmethod
    def of_texts(cls, texts: Sequence[str | None]) -> Column:
        known = sorted({text for text in texts if text})
        index: dict[str | None, int] = {text: number for number, text in enumerate(known)}
        return cls("text", np.array([index.get(text, -1) for text in texts], np.int32), known)

    @classmethod
    def of_times(cls, times: Sequence[datetime | None]) -> Column:
        seconds = [time and (time.replace(tzinfo=None) - _EPOCH).total_seconds() for time in times]
        return cls("time", np.array(seconds, np.float64))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def known(self) -> np.ndarray:
        return self.values >= 0 if self.kind == "text" else ~np.isnan(self.values)

    def cells(self) -> list[str | float | None]:
        """The values as a table shows them: times in ISO 8601, and None where unknown."""
        show = {
            "number": float,
            "text": self.texts.__getitem__,
            "time": lambda seconds: (_EPOCH + timedelta(seconds=seconds)).isoformat(timespec="seconds"),
        }[self.kind]
        pairs = zip(self.values.tolist(), self.known.tolist(), strict=True)
        return [show(value) if known else None for value, known in pairs]  # type: ignore[operator]

    def take(self, rows: np.ndarray) -> Column:
        """The row -1 is unknown."""
        return replace(self, values=np.append(self.values, -1 if self.kind == "text" else np.nan)[rows])

    def tidied(self) -> Column:
        """Without the texts that no picture has."""
        if self.kind != "text":
            return self
        used = np.unique(self.values[self.known])
        values = np.where(self.known, np.searchsorted(used, self.values), -1).astype(np.int32)
        return Column("text", values, [self.texts[number] for number in used.tolist()])

    def join(self, other: Column) -> Column:
        if self.kind == "text":
            return Column.of_texts([*self.cells(), *other.cells()])  # type: ignore[list-item]
        return replace(self, values=np.concatenate([self.values, other.values]))


def joined(first: Mapping[str, Column], before: int, second: Mapping[str, Column], after: int) -> dict[str, Column]:
    """The columns of `before` pictures and then of `after` more. What one side lacks is unknown there."""
    return {
        name: first.get(name, column.take(np.full(before, -1))).join(second.get(name, column.take(np.full(after, -1))))
        for name, column in {**first, **second}.items()
    }
