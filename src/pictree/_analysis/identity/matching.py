"""Which of some files are pictures that a model knows: by their bytes, by their pixels, or as retouched ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from posixpath import basename, dirname, splitext

import numpy as np

from pictree._analysis.identity.changes import Changes
from pictree._analysis.identity.folders import Arrival, Differences, place_of, places_of
from pictree._analysis.identity.pixels import fingerprint, pixel_digest
from pictree._analysis.identity.retouching import coarse, is_retouched, look_alike
from pictree._features.extracted import Extracted
from pictree._io.pictures.discover import Found
from pictree._records.pictures import Pictures


def match(
    known: Pictures, own: int, dropped: np.ndarray, differences: Differences, decode: Callable[[list[Found]], Extracted]
) -> Changes:
    """The first `own` of the `known` pictures are in the model. `dropped` has a boolean for each of them all.

    A picture is given to a file elsewhere only if it has left its own place. Only files in doubt are decoded.
    """
    changes = Changes(known, known, own)
    matcher = _Matcher(changes, differences)
    places = matcher.places

    matcher.pair_by_bytes(lambda place: place)
    matcher.decode(decode, any_dropped=bool(dropped.any()))
    # A file that is edited in place keeps its picture, even if the editor has left the old bytes in a backup.
    matcher.pair(
        lambda row: (places[row], matcher.fingerprint(row)),
        lambda one: (place_of(one.file), fingerprint(one.size, one.thumbnail)),
    )
    matcher.keep_from_backups()
    for part in (basename, dirname, lambda place: ""):  # of several exact copies, each goes to the likeliest file
        matcher.pair_by_bytes(part)
    matcher.pair_by_pixels()
    for row, arrival in matcher.at_old_places():
        matcher.try_retouched(row, arrival)

    copies = _copies_of_dropped(known, dropped, own, [*matcher.waiting.values()])
    changes.new, changes.copies_of_dropped = [file for file in matcher.waiting if file not in copies], len(copies)
    changes.deleted = sorted(row for row in matcher.free if row < own)
    return changes


class _Matcher:
    def __init__(self, changes: Changes, differences: Differences) -> None:
        self.changes, self.known, self.places = changes, changes.before, places_of(changes.before)
        self.waiting = {arrival.file: arrival for arrival in differences.arrivals}
        # The rows that may be given to a file, the likeliest first.
        left = [arrival.row for arrival in differences.arrivals if arrival.row >= 0]
        self.free = dict.fromkeys([*left, *differences.gone, *reversed(range(changes.own, len(self.known)))])
        self._leave_alone(arrival for arrival in differences.arrivals if not arrival.digest)

    def fingerprint(self, row: int) -> int:
        return fingerprint(self.known.sizes[row].tolist(), self.known.thumbnails[row])

    def pair(self, of_row: Callable[[int], Hashable], of_arrival: Callable[[Arrival], Hashable]) -> None:
        """Give each waiting file a free row with its key."""
        rows = defaultdict(list)
        for row in reversed(self.free) if self.waiting else ():
            rows[of_row(row)].append(row)
        for arrival in [*self.waiting.values()]:
            if fitting := rows.get(of_arrival(arrival)):
                self._give(fitting.pop(), arrival)

    def pair_by_bytes(self, part: Callable[[str], str]) -> None:
        digests, places = self.known.digests, self.places
        self.pair(lambda row: (digests[row], part(places[row])), lambda one: (one.digest, part(place_of(one.file))))

    def pair_by_pixels(self) -> None:
        """The old file is gone, so its thumbnail has to serve. It does not where two pictures share one."""
        seen = {fingerprint(one.size, one.thumbnail): one for one in self.waiting.values() if one.thumbnail}
        rows = rows_like(self.known, [one.thumbnail for one in seen.values()])
        kinds = Counter(key for key, _ in {(self.fingerprint(row), self.known.digests[row]) for row in rows})
        for row in rows:
            arrival = seen.get(key := self.fingerprint(row))
            if arrival and row in self.free and arrival.file in self.waiting and kinds[key] == 1:
                earlier = pixel_digest(None, self.known.digests[row])
                if earlier is None or earlier == pixel_digest(arrival.file.path, arrival.digest):
                    self._give(row, arrival)

    def decode(self, decode: Callable[[list[Found]], Extracted], any_dropped: bool) -> None:
        """Those files that their bytes do not explain, if there is any picture that they could be."""
        explained = {"", *(self.known.digests[row] for row in self.free)}
        doubtful = {one.file.path: one for one in self.waiting.values() if one.digest not in explained}
        if doubtful and (self.free or any_dropped):
            seen = decode([arrival.file for arrival in doubtful.values()])
            for index, file in enumerate(seen.found):
                if arrival := doubtful.pop(file.path, None):
                    arrival.size, arrival.thumbnail = seen.sizes[index].tolist(), seen.thumbnails[index]
            self._leave_alone(doubtful.values())

    def at_old_places(self) -> list[tuple[int, Arrival]]:
        """The decoded files that lie where a free picture did, perhaps in another format. The likeliest come first."""
        rows = defaultdict(list)
        for row in self.free:
            rows[splitext(self.places[row])[0]].append(row)
        decoded = (arrival for arrival in self.waiting.values() if arrival.thumbnail)
        pairs = [(row, one) for one in decoded for row in rows[splitext(place_of(one.file))[0]]]
        return sorted(pairs, key=lambda pair: pair[0] != pair[1].row)

    def try_retouched(self, row: int, arrival: Arrival) -> bool:
        if row not in self.free or arrival.file not in self.waiting or not self.known.thumbnails[row]:
            return False
        same_size = arrival.size == self.known.sizes[row].tolist()
        arrival.is_retouched = is_retouched(self.known.thumbnails[row], arrival.thumbnail, same_size)
        if arrival.is_retouched:
            self._give(row, arrival)
        return arrival.is_retouched

    def keep_from_backups(self) -> None:
        """A retouched `a.jpg` keeps its picture when its old bytes turn up as `a_original.jpg` or `old/a.jpg`."""
        strangers = {arrival.digest: arrival for arrival in self.waiting.values() if arrival.row < 0}
        for row, arrival in self.at_old_places():
            backup, stem = strangers.get(self.known.digests[row]), splitext(basename(self.places[row]))[0]
            is_backup = backup and row == arrival.row and basename(backup.file.relative).startswith(stem)
            if backup and is_backup and self.try_retouched(row, arrival):
                self.changes.backups[backup.file] = row

    def _give(self, row: int, arrival: Arrival) -> None:
        self.changes.found[row] = arrival
        if place_of(arrival.file) != self.places[row]:
            self.changes.moved.add(row)
        if arrival.digest != self.known.digests[row]:
            self.changes.edited.add(row)
        del self.free[row], self.waiting[arrival.file]

    def _leave_alone(self, unreadable: Iterable[Arrival]) -> None:
        for arrival in unreadable:
            if arrival.row >= 0:
                self.changes.unreadable.append(arrival.file)
                del self.waiting[arrival.file]
                self.free.pop(arrival.row, None)


def rows_like(pictures: Pictures, thumbnails: list[bytes]) -> list[int]:
    """The rows whose thumbnail is one of these."""
    wanted = set(thumbnails) - {b""}
    rows = np.flatnonzero(np.isin(np.diff(pictures.thumbnails.offsets), list(map(len, wanted))))
    return [row for row in rows.tolist() if pictures.thumbnails[row] in wanted]


def _copies_of_dropped(known: Pictures, dropped: np.ndarray, own: int, arrivals: list[Arrival]) -> set[Found]:
    """The files with the pixels of a dropped picture. One of which a copy was kept does not count."""
    if not (arrivals and dropped.any()):
        return set()
    kept = {known.digests[row] for row in np.flatnonzero(~dropped[:own]).tolist()}
    rows = [row for row in np.flatnonzero(dropped).tolist() if known.digests[row] not in kept]
    digests, sizes = {known.digests[row] for row in rows}, {tuple(arrival.size) for arrival in arrivals}
    rows = [row for row in rows if tuple(known.sizes[row].tolist()) in sizes and known.thumbnails[row]]
    views = np.array([coarse(known.thumbnails[row]) for row in rows])
    means = np.array([view.reshape(9, -1).mean(axis=1) for view in views])  # which rule out most at little cost

    def has_pixels_of(row: int, arrival: Arrival) -> bool:
        if earlier := pixel_digest(known.location(row), known.digests[row]):
            return earlier == pixel_digest(arrival.file.path, arrival.digest)
        return (arrival.size, arrival.thumbnail) == (known.sizes[row].tolist(), known.thumbnails[row])

    def is_copy(arrival: Arrival) -> bool:
        if arrival.digest in digests or not (rows and arrival.thumbnail):
            return arrival.digest in digests
        view = coarse(arrival.thumbnail)
        near = np.flatnonzero(look_alike(means, view.reshape(9, -1).mean(axis=1)))
        return any(has_pixels_of(rows[index], arrival) for index in near[look_alike(views[near], view)])

    return {arrival.file for arrival in arrivals if arrival.digest not in kept and is_copy(arrival)}
