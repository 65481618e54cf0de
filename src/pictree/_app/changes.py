"""What some files mean for a model: which pictures they are, and what those are now called and tagged."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._analysis.identity.changes import Changes
from pictree._analysis.identity.folders import Differences, place_of, places_of
from pictree._analysis.identity.matching import Arrival, Matches, match
from pictree._app.extend import free_names
from pictree._app.origins import source_of
from pictree._app.sources import merged_words
from pictree._core.checks import counted
from pictree._core.run import Remarks, Run
from pictree._core.space import spread_rows
from pictree._core.text import fold
from pictree._core.threads import in_order
from pictree._features.extracted import Extracted
from pictree._io.datasets.folders import read_folders
from pictree._io.pictures.discover import Found
from pictree._io.pictures.files import Unreadable, read_file
from pictree._io.words.gather import FACTS, Gathered, gather
from pictree._records.columns import joined
from pictree._records.contents import Contents
from pictree._records.edits import dropped_ids
from pictree._records.pictures import UNKNOWN, Pictures

_WITNESSES = 50


def find_changes(
    contents: Contents,
    differences: Differences,
    digests: list[str],
    decode: Callable[[list[Found]], Extracted],
    run: Run,
) -> Changes:
    """`digests` are those of the files that differ. `decode` gives the thumbnails of those that are still in doubt."""
    known, own = contents.known_pictures(), len(contents.pictures)
    matches = match(known, own, np.isin(known.ids, dropped_ids(contents.history)), differences, digests, decode)
    places = places_of(known)
    moved = {row for row, arrival in matches.found.items() if place_of(arrival.file) != places[row]}
    edited = {row for row, arrival in matches.found.items() if arrival.digest != known.digests[row]}
    changes = Changes(known, _relocated(known, own, matches, moved), own, matches, moved, edited)
    remarks = Remarks()
    changes = _read_again(changes, replace(run, progress=remarks))
    remarks.tell(run.progress)
    return changes


def digests_of(pictures: Pictures, differences: Differences, run: Run) -> list[str]:
    """A file is not read if it has the name, size and time of the picture at its place, or of just one that is gone."""
    stamps = pictures.whole().stamps
    assert stamps is not None
    candidates: dict[tuple[str, int, int], set[str]] = defaultdict(set)
    for row in differences.gone:
        size, time = stamps[row].tolist()
        candidates[pictures.relative[row].rpartition("/")[2], size, time].add(pictures.digests[row])

    def digest(index: int) -> str:
        advance(1)
        file, row = differences.files[index], differences.rows[index]
        if row >= 0 and stamps[row].tolist() == [file.size, file.modified]:
            return pictures.digests[row]
        if len(known := candidates.get((file.relative.rpartition("/")[2], file.size, file.modified), ())) == 1:
            return min(known)
        try:
            return hashlib.sha256(read_file(file.path)).hexdigest()
        except Unreadable:
            return ""

    count = len(differences.files)
    with run.progress.task(f"Checking {counted(count, 'file')}", count) as advance:
        return list(in_order(digest, range(count), run.jobs))


def _relocated(known: Pictures, own: int, matches: Matches, moved: set[int]) -> Pictures:
    """`known` with the places, names and stamps of the files. A retouched one has its old bytes until it is read."""
    assert known.stamps is not None and known.sidecars is not None
    files, relative, digests = list(known.files), list(known.relative), list(known.digests)
    folder, stamps, sidecars = known.folder.copy(), known.stamps.copy(), known.sidecars.copy()
    for row, arrival in matches.found.items():
        file = arrival.file
        relative[row], folder[row], sidecars[row] = (
            file.relative,
            known.folders.index(str(file.folder)),
            arrival.sidecars,
        )
        if not arrival.is_retouched:
            digests[row], stamps[row] = arrival.digest, (file.size, file.modified)
    renamed = [row for row in matches.found if row in moved or row >= own]
    leaving = {*renamed, *matches.gone, *matches.replaced}
    found = {row: matches.found[row].file for row in renamed}
    wanted = [file if row in moved else replace(file, file=files[row]) for row, file in found.items()]
    staying = [file for row, file in enumerate(files[:own]) if row not in leaving]
    for row, name in zip(renamed, free_names(wanted, staying), strict=True):
        files[row] = name
    return replace(
        known, files=files, relative=relative, digests=digests, folder=folder, stamps=stamps, sidecars=sidecars
    )


def _read_again(changes: Changes, run: Run) -> Changes:
    """Pictures take the words and facts that their files, sidecars and folders have now. Words from tables stay."""
    before, after, found = changes.before, changes.after, changes.matches.found
    assert before.sidecars is not None
    by_folder = defaultdict(list)
    for row, arrival in found.items():
        if row in changes.moved or row in changes.edited or arrival.sidecars != max(before.sidecars[row], 0):
            by_folder[int(after.folder[row])].append(row)
    if not by_folder:
        return changes
    names = tuple(changes.names())
    for folder, rows in by_folder.items():
        source = replace(source_of(after.origin(folder)), beside=names)
        gathered = gather([replace(found[row].file, file=after.files[row]) for row in rows], source.word_choice, run)
        after = _with_facts(changes, _with_words(changes, after, rows, gathered, run), rows, gathered)
    return replace(changes, after=after)


def _with_words(changes: Changes, after: Pictures, rows: list[int], gathered: Gathered, run: Run) -> Pictures:
    before, origin = changes.before, after.origin(int(after.folder[rows[0]]))
    assert before.file_words is not None and after.file_words is not None and before.sidecars is not None
    words, file_words = list(after.words), list(after.file_words)
    folders = read_folders(before.files) if origin.folder_words and changes.moved else None
    # A model of an older format does not say which words came from the files. If some pictures have others, all stay.
    unknown = {row for row in rows if before.file_words[row] is None and row in changes.edited}
    all_from_files = bool(unknown) and not _has_other_words(changes, run)
    for row, now in zip(rows, gathered.file_words, strict=True):
        stale = [*folders[row].words] if folders and row in changes.moved else []
        if not _left_its_sidecars(changes, row):
            stale += before.file_words[row] or (words[row] if all_from_files and row in unknown else [])
            file_words[row] = now
        withdrawn = {*map(fold, stale)}
        words[row] = [word for word in words[row] if fold(word) not in withdrawn]
    words = merged_words(words, rows, gathered.words)
    for row in rows:  # so that words that are as they were keep their order and their spelling
        if {*map(fold, words[row])} == {*map(fold, before.words[row])}:
            words[row] = before.words[row]
    return replace(after, words=words, file_words=file_words)


def _with_facts(changes: Changes, after: Pictures, rows: list[int], gathered: Gathered) -> Pictures:
    """A split may have come from a table, so only a picture that moves takes another."""
    count, columns = len(after), dict(after.columns)
    both = joined(after.columns, count, gathered.columns, len(rows))
    for name in both.keys() & {*FACTS, "split"}:
        order, known = np.arange(count), both[name].known[count:]
        for index, row in enumerate(rows):
            if (row in changes.moved and known[index]) if name == "split" else not _left_its_sidecars(changes, row):
                order[row] = count + index
        columns[name] = both[name].take(order)
    return replace(after, columns={name: columns[name] for name in both if name in columns})


def _left_its_sidecars(changes: Changes, row: int) -> bool:
    """A file that is moved without its sidecars keeps what they said."""
    arrival: Arrival = changes.matches.found[row]
    had = UNKNOWN if changes.before.sidecars is None else changes.before.sidecars[row]
    return row in changes.moved and row not in changes.edited and not arrival.sidecars and had != 0


def _has_other_words(changes: Changes, run: Run) -> bool:
    """Whether any of a few pictures that are as they were has a word that reading it again does not give."""
    pictures, matches = changes.before, changes.matches
    changed = {*changes.moved, *changes.edited, *matches.gone, *matches.replaced}
    rows = [row for row in range(changes.own) if pictures.words[row] and pictures.folder[row] >= 0]
    rows = [row for row in rows if row not in changed]
    rows = [rows[index] for index in spread_rows(len(rows), _WITNESSES)]
    for folder in {int(pictures.folder[row]) for row in rows}:
        inside = [row for row in rows if pictures.folder[row] == folder]
        files = [Found(pictures.files[row], Path(pictures.folders[folder]), pictures.relative[row]) for row in inside]
        source = replace(source_of(pictures.origin(folder)), beside=tuple(pictures.files))
        read = gather(files, source.word_choice, run).words
        if any({*map(fold, pictures.words[row])} - {*map(fold, now)} for row, now in zip(inside, read, strict=True)):
            return True
    return False
