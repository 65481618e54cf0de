"""All that has happened to a model's pictures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pictree._analysis.identity.matching import Matches
from pictree._records.pictures import Pictures


@dataclass(frozen=True)
class Changes:
    """Pictures appear by their rows in `before` and `after`, where the missing ones follow the model's `own`."""

    before: Pictures
    after: Pictures  # with the names, words and facts that their files have now
    own: int
    matches: Matches
    moved: set[int]  # to another place
    edited: set[int]  # to other bytes

    def __bool__(self) -> bool:
        """Whether more has changed than the times of files."""
        return bool(self.matches.new or self.moved or self.changed or self.deleted or self.returned)

    @cached_property
    def changed(self) -> list[int]:
        """The pictures with other bytes, words or facts."""
        rows = np.array([row for row in self.matches.found if row < self.own], np.int64)
        differs = np.array(
            [row in self.edited or self.before.words[row] != self.after.words[row] for row in rows], bool
        )
        for name, column in self.after.columns.items():
            earlier = (
                self.before.columns[name].take(rows).cells() if name in self.before.columns else [None] * len(rows)
            )
            differs |= np.array([*map(lambda old, new: old != new, earlier, column.take(rows).cells())], bool)
        return sorted(rows[differs].tolist())

    @property
    def deleted(self) -> list[int]:
        return sorted([*self.matches.gone, *self.matches.replaced])

    @property
    def returned(self) -> list[int]:
        return [row for row in self.matches.found if row >= self.own]

    @property
    def to_place(self) -> list[int]:
        """The known pictures whose features are needed: those that are back, and those that were retouched."""
        return [row for row, arrival in self.matches.found.items() if row >= self.own or arrival.is_retouched]

    def names(self) -> list[str]:
        """Of all the pictures that the model is to have."""
        rows = sorted({*range(self.own), *self.returned} - set(self.deleted))
        return [*(self.after.files[row] for row in rows), *(file.file for file in self.matches.new)]
