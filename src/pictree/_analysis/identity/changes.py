"""All that has happened to a model's pictures."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from operator import ne

import numpy as np

from pictree._analysis.identity.folders import Arrival
from pictree._io.pictures.discover import Found
from pictree._records.pictures import Pictures


@dataclass
class Changes:
    """Pictures appear by their rows in `before` and `after`, where the missing ones follow the model's `own`."""

    before: Pictures
    after: Pictures  # with the names, words and facts that their files have now
    own: int
    found: dict[int, Arrival] = field(default_factory=dict)
    moved: set[int] = field(default_factory=set)  # those of the found that are at another place
    edited: set[int] = field(default_factory=set)  # or have other bytes
    deleted: list[int] = field(default_factory=list)  # gone, or replaced by another picture under their names
    new: list[Found] = field(default_factory=list)
    backups: dict[Found, int] = field(default_factory=dict)  # those of the new that are a picture before retouching
    unreadable: list[Found] = field(default_factory=list)  # at the place of a picture, which stays as it is
    copies_of_dropped: int = 0

    def __bool__(self) -> bool:
        """Whether more has changed than the times of files."""
        return bool(self.new or self.moved or self.changed or self.deleted or self.returned)

    @cached_property
    def changed(self) -> list[int]:
        """The pictures with other bytes, words or facts."""
        rows, before, after = [row for row in self.found if row < self.own], self.before, self.after
        changed = {row for row in rows if row in self.edited or before.words[row] != after.words[row]}
        at = np.array(rows, np.int64)
        for name, column in after.columns.items():
            earlier = before.columns[name].take(at).cells() if name in before.columns else [None] * len(rows)
            changed.update(compress(rows, map(ne, earlier, column.take(at).cells())))
        return sorted(changed)

    @property
    def returned(self) -> list[int]:
        return [row for row in self.found if row >= self.own]

    @property
    def to_place(self) -> list[int]:
        """The known pictures whose features are needed: those that are back, and those that were retouched."""
        return [row for row, arrival in self.found.items() if row >= self.own or arrival.is_retouched]

    def names(self) -> list[str]:
        """Of all the pictures that the model is to have."""
        rows = sorted({*range(self.own), *self.returned} - set(self.deleted))
        return [*(self.after.files[row] for row in rows), *(file.file for file in self.new)]
