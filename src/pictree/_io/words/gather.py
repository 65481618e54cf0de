"""Adding up each picture's words and other facts from every source."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pictree._core.checks import as_path
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._io.datasets.boxes import BoxReader, CocoFiles, has_boxes, listed_splits
from pictree._io.datasets.companions import sidecars_of
from pictree._io.datasets.folders import read_folders, split_of
from pictree._io.encoding import readable_name
from pictree._io.limits import MAX_WORDS_FILE_BYTES
from pictree._io.matching import Matches, a_few, check_some_match, match_names, matcher
from pictree._io.metadata.embedded import read_embedded
from pictree._io.metadata.record import PLACE_NAMES, Metadata
from pictree._io.metadata.sidecars import read_sidecar
from pictree._io.pictures.discover import Found
from pictree._io.pictures.files import Unreadable, list_files, open_file, read_file
from pictree._io.tables.reader import read_table
from pictree._io.words.annotations import as_records
from pictree._io.words.listing import Entry, faults_named, listing_name, open_listing, read_entries
from pictree._io.words.text import joined_classes, one_spelling
from pictree._records.columns import Column

FACTS = ("taken", "latitude", "longitude", "camera", "rating", *PLACE_NAMES)  # columns from a file or its sidecars
MAX_TAG_LENGTH = 1_000
MAX_PICTURE_WORDS = 10_000  # different words of one picture, from one source
MAX_WORDS = 1_000_000  # different words in all

_TABLES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
_NAMED_FAULTS = 5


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
    sources.faults += joined_classes(own[0] for own in sources.listed if len(own) == 1)
    sources.faults = list(dict.fromkeys(sources.faults))  # a sidecar may serve two pictures
    for fault in sources.faults[:_NAMED_FAULTS]:
        run.progress.warn(fault)
    if len(sources.faults) > _NAMED_FAULTS:
        run.progress.warn(f"{len(sources.faults) - _NAMED_FAULTS} more files have words that could not be used.")
    facts = [sources.stored[index] for index in range(len(found))]
    words = one_spelling(listed + own.words() for listed, own in zip(sources.listed, facts, strict=True))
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
        self.faults: list[str] = []
        self.named = as_path(choice.table) if isinstance(choice.table, str | os.PathLike) else None

    def add_named(self) -> None:
        choice, label = self.choice, listing_name(self.choice.table)
        base = self.named and self.named.parent
        with faults_named(choice.table):
            table = open_listing(choice.table)
            listing = read_entries(table, choice.file_column, choice.words_column, matcher(self.everyone, base))
            _check_entries(listing.entries)
        if not listing.entries:
            raise PictreeError(f"There are no pictures listed in {label}.")
        matches = match_names((entry.name for entry in listing.entries), self.found, base)
        if not choice.partial:
            check_some_match(matches, self.found, label)
        self._add(listing.entries, matches, range(len(self.found)))
        for line in listing.remarks:
            self.run.progress.say(line)
        for line in self._unmatched(matches, label):
            self.run.progress.warn(line)

    def add_tables(self) -> None:
        """The metadata files of each folder that has pictures in it or below it, and the annotations of a data set."""
        below: dict[tuple[Path, str], list[int]] = defaultdict(list)
        coco: dict[tuple[Path, Path], list[int]] = defaultdict(list)
        near = CocoFiles()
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
                if name.lower() in _TABLES and not (self.named and location.resolve() == self.named.resolve()):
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
                    sidecar = _checked(read_sidecar(location, boxes))
                    (self.last if location.suffix.lower() == ".json" else self.stored)[index].add(sidecar)

    def add_embedded(self) -> None:
        present = self._with_files()
        with self.run.progress.task("Reading words", len(present)) as advance:
            for index in present:
                own, picture, complaints = self.stored[index], self.found[index], list[str]()
                # A picture that is unreadable is named when it is loaded.
                with self._warning_of(picture.file), suppress(Unreadable), open_file(picture.path) as file:
                    own.add(_checked(read_embedded(file, complaints.append)[0]))
                    if complaints:
                        raise PictreeError(complaints[0])
                advance(1)
        for index, last in self.last.items():
            self.stored[index].add(last)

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
        entries = read_entries(read_table(read_file(location, MAX_WORDS_FILE_BYTES)), *columns).entries
        _check_entries(entries)
        local = [replace(self.found[i], file=readable_name(self.found[i].relative[len(prefix) :])) for i in pictures]
        matches = match_names((entry.name for entry in entries), local, location.parent)
        self._add(entries, matches, pictures)
        self.faults += self._unmatched(matches, printable(readable_name(prefix + location.name)))

    def _add_coco(self, location: Path, pictures: list[int]) -> None:
        """A file such as `instances_val.json` also gives the split of the pictures that it lists."""
        entries = read_entries(read_table(read_file(location, MAX_WORDS_FILE_BYTES), as_records)).entries
        entries = [entry._replace(split=split_of(location.name) or "") for entry in entries]
        _check_entries(entries)
        self._add(
            entries, match_names((entry.name for entry in entries), [self.found[at] for at in pictures]), pictures
        )

    def _add(self, entries: list[Entry], matches: Matches, pictures: Sequence[int]) -> None:
        for name, words, split in entries:
            if name in matches.picture:
                index = pictures[matches.picture[name]]
                self.listed[index] += words
                self.splits[index] = self.splits[index] or split.lower()

    @contextmanager
    def _warning_of(self, file: str) -> Iterator[None]:
        try:
            yield
        except PictreeError as error:
            self.faults.append(printable(f"Cannot read the words of {file}: {' '.join(str(error).splitlines())}"))

    def _unmatched(self, matches: Matches, label: str) -> list[str]:
        lines = []
        if (count := len(matches.missing)) and not self.choice.partial:
            verb = "name matches" if count == 1 else "names match"
            lines.append(f"In {label}, {count} {verb} no picture: {a_few(matches.missing)}.")
        if count := len(matches.ambiguous):
            verb = "name is" if count == 1 else "names are"
            few = a_few(matches.ambiguous)
            lines.append(f"In {label}, {count} {verb} ambiguous without folder or extension: {few}.")
        return lines


def _name_beside(picture: Found, location: Path) -> str:
    return readable_name(location.as_posix().removeprefix(f"{picture.folder.as_posix()}/"))


def _checked(metadata: Metadata) -> Metadata:
    _check_words(metadata.words(), "it")
    return metadata


def _check_entries(entries: list[Entry]) -> None:
    for entry in entries:
        _check_words(entry.words, entry.name)


def _check_words(words: list[str], owner: str) -> None:
    if max(map(len, words), default=0) > MAX_TAG_LENGTH:
        raise PictreeError(f"{a_few([owner])} has a tag longer than the limit of {MAX_TAG_LENGTH:,} characters.")
    if len(words) > MAX_PICTURE_WORDS and len(set(words)) > MAX_PICTURE_WORDS:
        raise PictreeError(f"{a_few([owner])} has more words than the limit of {MAX_PICTURE_WORDS:,} for one picture.")
