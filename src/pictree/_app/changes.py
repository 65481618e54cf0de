"""What some files mean for a model: which pictures they are, and what those are now called and tagged."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from posixpath import basename

import numpy as np

from pictree._analysis.identity.changes import Changes
from pictree._analysis.identity.folders import Arrival, Differences
from pictree._analysis.identity.matching import match
from pictree._analysis.identity.pixels import digest_of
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
from pictree._io.words.gather import FACTS, Gathered, gather
from pictree._records.columns import joined
from pictree._records.contents import Contents
from pictree._records.edits import dropped_ids
from pictree._records.pictures import Pictures

_WITNESSES = 50


def find_changes(
    contents: Contents, differences: Differences, decode: Callable[[list[Found]], Extracted], run: Run
) -> Changes:
    """`differences` have their digests. `decode` gives the thumbnails of the files that those leave in doubt."""
    known, remarks = contents.known_pictures(), Remarks()
    changes = match(
        known, len(contents.pictures), np.isin(known.ids, dropped_ids(contents.history)), differences, decode
    )
    changes.after = _relocated(changes)
    _read_again(changes, replace(run, progress=remarks))
    remarks.tell(run.progress)
    return changes


def with_digests(pictures: Pictures, differences: Differences, run: Run) -> Differences:
    """A file is not read if it has the name, size and time of the picture at its place, or of just one that is gone."""
    stamps = pictures.whole().stamps
    assert stamps is not None
    candidates: dict[tuple[object, ...], set[str]] = defaultdict(set)
    for row in differences.gone:
        candidates[basename(pictures.relative[row]), *stamps[row].tolist()].add(pictures.digests[row])

    def with_digest(arrival: Arrival) -> Arrival:
        advance(1)
        file, row = arrival.file, arrival.row
        if row >= 0 and stamps[row].tolist() == [file.size, file.modified]:
            return replace(arrival, digest=pictures.digests[row])
        known = candidates.get((basename(file.relative), file.size, file.modified), set())
        return replace(arrival, digest=min(known) if len(known) == 1 else digest_of(file.path))

    count = len(differences.arrivals)
    with run.progress.task(f"Checking {counted(count, 'file')}", count) as advance:
        return Differences(list(in_order(with_digest, differences.arrivals, run.jobs)), differences.gone)


def _relocated(changes: Changes) -> Pictures:
    """With the places, names and stamps of the files. A retouched picture has its old bytes until it is read."""
    known = changes.before
    assert known.stamps is not None and known.sidecars is not None
    files, relative, digests = list(known.files), list(known.relative), list(known.digests)
    folder, stamps, sidecars = known.folder.copy(), known.stamps.copy(), known.sidecars.copy()
    wanted = {}
    for row, arrival in changes.found.items():
        file, sidecars[row] = arrival.file, arrival.sidecars
        relative[row], folder[row] = file.relative, known.folders.index(str(file.folder))
        if not arrival.is_retouched:
            digests[row], stamps[row] = arrival.digest, (file.size, file.modified)
        if row in changes.moved or row >= changes.own:
            wanted[row] = file if row in changes.moved else replace(file, file=files[row])
    staying = [files[row] for row in set(range(changes.own)).difference(wanted, changes.deleted)]
    for row, name in zip(wanted, free_names([*wanted.values()], staying), strict=True):
        files[row] = name
    return replace(
        known, files=files, relative=relative, digests=digests, folder=folder, stamps=stamps, sidecars=sidecars
    )


def _read_again(changes: Changes, run: Run) -> None:
    """Pictures take the words and facts that their files, sidecars and folders have now. Words from tables stay."""
    had, by_folder, bereft = changes.before.sidecars, defaultdict(list), set()
    assert had is not None
    for row, arrival in changes.found.items():
        if row in changes.moved or row in changes.edited or arrival.sidecars != max(had[row], 0):
            by_folder[int(changes.after.folder[row])].append(row)
        if row in changes.moved and row not in changes.edited and not arrival.sidecars and had[row] != 0:
            bereft.add(row)  # a file that is moved without its sidecars keeps what they said
    for folder, rows in by_folder.items():
        source = replace(source_of(changes.after.origin(folder)), beside=tuple(changes.names()))
        files = [replace(changes.found[row].file, file=changes.after.files[row]) for row in rows]
        gathered = gather(files, source.word_choice, run)
        changes.after = _with_words(changes, rows, bereft, gathered, run)
        changes.after = _with_facts(changes, rows, bereft, gathered)


def _with_words(changes: Changes, rows: list[int], bereft: set[int], gathered: Gathered, run: Run) -> Pictures:
    before, after = changes.before, changes.after
    assert before.file_words is not None and after.file_words is not None
    words, file_words = list(after.words), list(after.file_words)
    folders = read_folders(before.files) if after.origin(after.folder[rows[0]]).folder_words and changes.moved else None
    # A model of an older format does not say which words came from the files. If some pictures have others, all stay.
    unknown = {row for row in rows if before.file_words[row] is None and row in changes.edited}
    all_from_files = bool(unknown) and not _has_other_words(changes, run)
    for row, now in zip(rows, gathered.file_words, strict=True):
        stale = [*folders[row].words] if folders and row in changes.moved else []
        if row not in bereft:
            stale += before.file_words[row] or (words[row] if all_from_files and row in unknown else [])
            file_words[row] = now
        withdrawn = {*map(fold, stale)}
        words[row] = [word for word in words[row] if fold(word) not in withdrawn]
    words = merged_words(words, rows, gathered.words)
    for row in rows:  # so that words that are as they were keep their order and their spelling
        if {*map(fold, words[row])} == {*map(fold, before.words[row])}:
            words[row] = before.words[row]
    return replace(after, words=words, file_words=file_words)


def _with_facts(changes: Changes, rows: list[int], bereft: set[int], gathered: Gathered) -> Pictures:
    """A split may have come from a table, so only a picture that moves takes another."""
    count, columns = len(changes.after), dict(changes.after.columns)
    both = joined(columns, count, gathered.columns, len(rows))
    for name in both.keys() & {*FACTS, "split"}:
        order, known = np.arange(count), both[name].known[count:]
        for index, row in enumerate(rows):
            if (row in changes.moved and known[index]) if name == "split" else row not in bereft:
                order[row] = count + index
        columns[name] = both[name].take(order)
    return replace(changes.after, columns={name: columns[name] for name in both if name in columns})


def _has_other_words(changes: Changes, run: Run) -> bool:
    """Whether any of a few pictures that are as they were has a word that reading it again does not give."""
    pictures, changed = changes.before, {*changes.moved, *changes.edited, *changes.deleted}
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
