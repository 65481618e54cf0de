"""Adding up each picture's words and other facts from every source."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pictree._core.checks import absolute
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._core.threads import blocks, in_order
from pictree._io.datasets.boxes import BoxReader, CocoFiles, has_boxes, listed_splits
from pictree._io.datasets.companions import sidecars_of
from pictree._io.datasets.folders import read_folders, split_of
from pictree._io.encoding import readable_name
from pictree._io.limits import MAX_WORDS_FILE_BYTES
from pictree._io.matching import Matcher, Matches
from pictree._io.metadata.embedded import BARE_HEAD, is_bare_jpeg, read_embedded
from pictree._io.metadata.record import PLACE_NAMES, Metadata
from pictree._io.metadata.sidecars import read_sidecar
from pictree._io.pictures.discover import Found
from pictree._io.pictures.files import Unreadable, head_of, list_files, open_file, read_file
from pictree._io.tables.reader import read_table
from pictree._io.words.annotations import as_records
from pictree._io.words.listing import (
    Entry,
    checked_words,
    faults_named,
    listing_folder,
    listing_name,
    open_listing,
    read_entries,
)
from pictree._io.words.text import joined_classes, one_spelling
from pictree._records.columns import Column

FACTS = ("taken", "latitude", "longitude", "camera", "rating", *PLACE_NAMES)  # columns from a file or its sidecars
MAX_WORDS = 1_000_000  # different words in all

_TABLES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
_NAMED_FAULTS = 5
_BLOCK = 256  # pictures that a thread looks into at a time


@dataclass(frozen=True)
class WordChoice:
    """What the user said about words."""

    table: Any = None  # the path of a file, a data frame, or a mapping from names to words
    folder_words: bool = False
    file_column: str | None = None
    words_column: str | None = None
    partial: bool = False  # the pictures are only some of those that tables list, so other names are no fault
    beside: tuple[str, ...] = ()  # the names of the others, whose folders tell what the folders of these mean


@dataclass(frozen=True)
class Gathered:
    words: list[list[str]]  # distinct, for each picture
    file_words: list[list[str]]  # those of them that only the picture's file or its sidecars have
    columns: dict[str, Column]  # only those that are known for some picture


def gather(found: Sequence[Found], choice: WordChoice, run: Run) -> Gathered:
    """A fault in the table named is an error, raised before the slower work. One in any other source is a warning."""
    sources = _Sources(found, choice, run)
    if choice.table is not None:
        sources.add_named()
    sources.add_tables()
    sources.add_sidecars()
    sources.add_embedded()
    sources.add_folder_names()
    faults = [*dict.fromkeys(sources.faults), *joined_classes(own[0] for own in sources.listed if len(own) == 1)]
    for fault in faults[:_NAMED_FAULTS]:
        run.progress.warn(fault)
    if len(faults) > _NAMED_FAULTS:
        run.progress.warn(f"{len(faults) - _NAMED_FAULTS} more files have words that could not be used.")
    nothing = Metadata()
    facts = [sources.stored.get(index, nothing) for index in range(len(found))]
    words = one_spelling(
        listed if own is nothing else listed + own.words() for listed, own in zip(sources.listed, facts, strict=True)
    )
    if len({word for own in words for word in own}) > MAX_WORDS:
        raise PictreeError(f"The pictures have more different words than the limit of {MAX_WORDS:,}.")
    run.progress.say(f"Found words for {sum(map(bool, words))} of {len(found)} pictures.")
    columns = {
        "split": Column.of_texts(sources.splits),
        "taken": Column.of_times([own.taken for own in facts]),
        "latitude": Column.of_numbers([own.place and own.place[0] for own in facts]),
        "longitude": Column.of_numbers([own.place and own.place[1] for own in facts]),
        "camera": Column.of_texts([own.camera for own in facts]),
        "rating": Column.of_numbers([own.rating for own in facts]),
        **{name: Column.of_texts([own.place_names.get(name) for own in facts]) for name in PLACE_NAMES},
    }
    in_files = [own[len({*map(fold, listed)}) :] for own, listed in zip(words, sources.listed, strict=True)]
    return Gathered(words, in_files, {name: column for name, column in columns.items() if column.known.any()})


class _Sources:
    def __init__(self, found: Sequence[Found], choice: WordChoice, run: Run) -> None:
        self.found, self.choice, self.run = found, choice, run
        files = {picture.file for picture in found} if choice.beside else ()
        self.everyone = [*found, *(Found(file, Path(), file) for file in choice.beside if file not in files)]
        self.listed: list[list[str]] = [[] for _ in found]  # from tables and folders' names
        self.stored = defaultdict[int, Metadata](Metadata)  # from sidecars, and then from inside the picture
        self.last = defaultdict[int, Metadata](Metadata)  # from Takeout, whose times are in UTC and not the camera's
        self.inside = defaultdict[tuple[Path, str], list[int]](list)  # the pictures of each folder
        for index, picture in enumerate(found):
            self.inside[picture.folder, picture.relative[: picture.relative.rfind("/") + 1]].append(index)
        self.splits: list[str | None] = [None] * len(found)
        self.faults: list[str] = []  # with repeats, as a sidecar may serve two pictures

    def add_named(self) -> None:
        choice, title, base = self.choice, listing_name(self.choice.table), listing_folder(self.choice.table)
        remarks: list[str] = []
        with faults_named(choice.table):
            table, matcher = open_listing(choice.table), Matcher(self.everyone, base)
            entries = read_entries(table, choice.file_column, choice.words_column, matcher, remarks.append)
        if not entries:
            raise PictreeError(f"There are no pictures listed in {title}.")
        matches = self._add(entries, range(len(self.found)), Matcher(self.found, base) if choice.beside else matcher)
        if not choice.partial:
            matches.require_some(self.found, title)
        for line in remarks:
            self.run.progress.say(line)
        for line in matches.faults(title, choice.partial):
            self.run.progress.warn(line)

    def add_tables(self) -> None:
        """The metadata files of each folder that has pictures in it or below it, and the annotations of a data set."""
        below: dict[tuple[Path, str], list[int]] = defaultdict(list)
        coco: dict[tuple[Path, Path], list[int]] = defaultdict(list)
        near, named = CocoFiles(), isinstance(self.choice.table, str | os.PathLike) and absolute(self.choice.table)
        for (root, prefix), pictures in self.inside.items():
            for cut in [0, *(at + 1 for at, sign in enumerate(prefix) if sign == "/")]:
                below[root, prefix[:cut]] += pictures
            for file in near(root / prefix) if self.choice.table is None else ():
                if file.is_relative_to(root) and has_boxes(file):
                    coco[root, file] += pictures
            if splits := listed_splits(root / prefix):
                for index in pictures:
                    self.splits[index] = self.splits[index] or splits.get(self.found[index].path.stem)
        for (root, prefix), pictures in below.items():
            for name in list_files(root / prefix, _TABLES):
                location = root / prefix / name
                if name.lower() in _TABLES and absolute(location) != named:
                    with self._warning_of(prefix + name):
                        self._add_table(location, prefix, sorted(pictures))
        for (root, file), pictures in coco.items():
            with self._warning_of(file.relative_to(root).as_posix()):
                self._add_coco(file, sorted(pictures))

    def add_sidecars(self) -> None:
        boxes = BoxReader()
        for index, locations in enumerate(sidecars_of(self.found)):
            for location in locations:
                with self._warning_of(_name_beside(self.found[index], location)):
                    sidecar = read_sidecar(location, boxes)
                    checked_words(sidecar.words())
                    (self.last if location.suffix.lower() == ".json" else self.stored)[index].add(sidecar)

    def add_embedded(self) -> None:
        """Threads take the first look into each file, which in a large library is mostly a wait for the disk."""
        present = self._with_files()
        parts = [present[block] for block in blocks(len(present), _BLOCK)]
        with self.run.progress.task("Reading words", len(present)) as advance:
            for part, others in zip(parts, in_order(self._not_bare, parts, self.run.jobs), strict=True):
                for index in others:
                    self._add_inside(index)
                advance(len(part))
        for index, last in self.last.items():
            self.stored[index].add(last)

    def _not_bare(self, pictures: list[int]) -> list[int]:
        paths = {at: f"{self.found[at].folder}/{self.found[at].relative}" for at in pictures}
        return [at for at, path in paths.items() if not is_bare_jpeg(head_of(path, BARE_HEAD))]

    def _add_inside(self, index: int) -> None:
        """A picture that is unreadable is named when it is loaded."""
        picture, complaints = self.found[index], list[str]()
        with self._warning_of(picture.file), suppress(Unreadable), open_file(picture.path) as file:
            inside, _ = read_embedded(file, complaints.append)
            checked_words(inside.words())
            self.stored[index].add(inside)
            if complaints:
                raise PictreeError(complaints[0])

    def _with_files(self) -> list[int]:
        """Rows of vectors have only names. One listing of each folder is much quicker than a try at each."""
        present = []
        for (root, prefix), pictures in self.inside.items():
            files = None if self.found[pictures[0]].size else set(list_files(root / prefix))
            present += [at for at in pictures if files is None or self.found[at].relative[len(prefix) :] in files]
        return sorted(present)

    def add_folder_names(self) -> None:
        """Two splits side by side are taken as such even where folders' names are not asked for."""
        files = [picture.file for picture in self.everyone]
        folders = read_folders(files)
        if len({own.split for own in folders} - {""}) > 1 or self.choice.folder_words:
            self.splits = [split or own.split for split, own in zip(self.splits, folders, strict=False)]
        # Splits may also be given one by one, as `data/train data/test`.
        roots = list({root for root, _ in self.inside})
        given = dict(zip(roots, read_folders([f"{root.name}/" for root in roots]), strict=True))
        if len(roots) > 1 or self.choice.folder_words:
            self.splits = [split or given[own.folder].split for split, own in zip(self.splits, self.found, strict=True)]
        if self.choice.folder_words:
            for words, own in zip(self.listed, folders, strict=False):
                words += own.words

    def _add_table(self, location: Path, prefix: str, pictures: list[int]) -> None:
        """Its names are relative to its own folder, and reach no picture outside that."""
        columns = (self.choice.file_column, self.choice.words_column) if self.choice.table is None else ()
        entries = read_entries(read_table(read_file(location, MAX_WORDS_FILE_BYTES)), *columns)
        local = [replace(self.found[i], file=readable_name(self.found[i].relative[len(prefix) :])) for i in pictures]
        matches = self._add(entries, pictures, Matcher(local, location.parent))
        self.faults += matches.faults(printable(readable_name(prefix + location.name)), self.choice.partial)

    def _add_coco(self, location: Path, pictures: list[int]) -> None:
        """A file such as `instances_val.json` also gives the split of the pictures that it lists."""
        entries = read_entries(read_table(read_file(location, MAX_WORDS_FILE_BYTES), as_records))
        entries = [entry._replace(split=split_of(location.name) or "") for entry in entries]
        self._add(entries, pictures, Matcher([self.found[at] for at in pictures]))

    def _add(self, entries: list[Entry], pictures: Sequence[int], matcher: Matcher) -> Matches:
        """`matcher` knows just these `pictures`."""
        matches = matcher.match(entry.name for entry in entries)
        for name, words, split in entries:
            if name in matches.picture:
                index = pictures[matches.picture[name]]
                self.listed[index] += words
                self.splits[index] = self.splits[index] or split.lower()
        return matches

    @contextmanager
    def _warning_of(self, file: str) -> Iterator[None]:
        try:
            yield
        except PictreeError as error:
            self.faults.append(printable(f"Cannot read the words of {file}: {' '.join(str(error).splitlines())}"))


def _name_beside(picture: Found, location: Path) -> str:
    return readable_name(location.as_posix().removeprefix(f"{picture.folder.as_posix()}/"))
