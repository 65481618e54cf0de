"""XMP sidecars with each picture's path and keywords, for photo managers."""

import os
import shutil
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from pictree._analysis.tags.tagger import suggest_own
from pictree._analysis.words.keywords import SURE, keywords
from pictree._analysis.words.names import with_names
from pictree._analysis.words.seeing import seen_note
from pictree._core.checks import PathLike, counted
from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.run import Run
from pictree._core.text import fold
from pictree._io.limits import MAX_SIDECAR_BYTES
from pictree._io.matching import a_few
from pictree._io.metadata.embedded import read_embedded
from pictree._io.metadata.record import Metadata
from pictree._io.metadata.xmp import read_xmp
from pictree._io.pictures.files import archive_of, open_file, read_file
from pictree._records.contents import Contents, tree_of
from pictree._records.names import Name
from pictree._records.pictures import Pictures
from pictree._render.exports import destination as out
from pictree._render.exports.xmp_packet import Additions, merged_packet, withdrawn_packet
from pictree._render.exports.xmp_places import Sidecars, sidecars_of
from pictree._render.names import mark, padded

MOST_TAGS = 5
LEAST_PROBABILITY = 0.5
LEAST_EXAMPLES = 3  # pictures that must have a word before it is suggested for others,
MOST_SPREAD = 5  # and how many others it may go to for each of them
_NAMED_FAULTS = 10

Change = Callable[[int, bytes | None, Metadata], bytes | None]
"""From a picture's row, its packet and what that hides, to the new packet. None stands for no sidecar."""


def export_xmp(
    contents: Contents, folder: PathLike, overwrite: bool, run: Run, guesses: bool, subjects: bool, withdraw: bool
) -> None:
    """`overwrite` also merges into a sidecar that is read-only or a link.

    `guesses` lets in the names that are guesses, and `subjects` ends each path at the picture's subject. `withdraw`
    takes pictree's keywords out again, and deletes the sidecars that it made for nothing else.
    """
    if withdraw:
        _rewrite(contents.pictures, folder, lambda row, *packet: withdrawn_packet(*packet), overwrite, run)
        return
    contents = contents.visible()
    if contents.semantics and not contents.semantics.scale.all():  # an older format, whose names have fillers
        contents = with_names(contents)
    additions = list(_additions(contents, guesses, subjects, run))

    def merged(row: int, earlier: bytes | None, hidden: Metadata) -> bytes:
        return merged_packet(earlier or b"", additions[row], hidden).encode()

    _rewrite(contents.pictures, folder, merged, overwrite, run)


def _rewrite(pictures: Pictures, folder: PathLike, change: Change, overwrite: bool, run: Run) -> None:
    root, faults = out.destination(folder), []
    with out.writing(root):
        sidecars = sidecars_of(pictures, root)
        out.check_targets(root, [path for own in sidecars for path in own.targets], True, True)
        with run.progress.task("Writing sidecars", len(pictures)) as advance:
            for row, own in enumerate(sidecars):
                try:
                    if own.targets:
                        _rewrite_one(own, pictures.location(row), row, change, overwrite)
                except PictreeError as error:
                    faults.append(printable(f"Wrote no keywords for {pictures.files[row]}: {error}"))
                advance(1)
    for fault in faults[:_NAMED_FAULTS]:
        run.progress.warn(fault)
    if len(faults) > _NAMED_FAULTS:
        run.progress.warn(f"{len(faults) - _NAMED_FAULTS:,} more pictures got no keywords.")
    for obstacle, count in Counter(own.obstacle for own in sidecars if own.obstacle).items():
        run.progress.warn(printable(f"Left out {counted(count, 'picture')} {obstacle}."))
    locations = (pictures.location(row) if own.targets else None for row, own in enumerate(sidecars))
    if gone := [pictures.files[row] for row, location in enumerate(locations) if location and _is_gone(location)]:
        run.progress.warn(f"Cannot find {a_few(gone)}, so the keywords inside them are not in their sidecars.")


def _additions(contents: Contents, guesses: bool, subjects: bool, run: Run) -> Iterator[Additions]:
    """A node without a name is left out of the path, as its number means nothing in a photo manager."""
    tree = tree_of(contents)
    names = padded(contents.node_names, len(tree.parent))
    levels = [name.text + mark(name) if name and (guesses or not name.guess) else "" for name in names]
    lists = {name.text + mark(name) for name in names if name and name.source != "user" and ", " in name.text}
    nodes, chances = tree.pictures.node, tree.pictures.probability
    if subjects:
        nodes = tree.subjects()[nodes]
        chances = tree.pictures.subject_probability
    for node, chance, tags in zip(nodes, chances, _tags(contents, run), strict=True):
        yield Additions(
            path=list(dict.fromkeys(filter(None, (levels[step] for step in tree.shape.path(node))))),
            tags=tags,
            lists=lists,
            fields={"Path": "/".join(map(str, tree.path(node))), "Probability": f"{chance:.4f}"},
        )


def _tags(contents: Contents, run: Run) -> Iterator[list[str]]:
    """The user's words that each picture probably lacks, and then what else it surely shows, marked as machine-made."""
    if note := seen_note(contents):
        run.progress.say(note)
    for own, suggested, shown in zip(contents.pictures.words, _suggested(contents), keywords(contents), strict=True):
        known = {*map(fold, own + suggested)}
        sure = (Name(word, "machine") for word, chance in shown if chance >= SURE and fold(word) not in known)
        yield suggested + [name.text + mark(name) for name in sure]


def _suggested(contents: Contents) -> list[list[str]]:
    """Likely words that a picture lacks. A rare word, such as a person's name, goes only to its likeliest pictures."""
    suggested: list[list[str]] = [[] for _ in contents.pictures.files]
    if contents.tagger is None:
        return suggested
    own = [{*map(fold, words)} for words in contents.pictures.words]
    examples = Counter(word for words in own for word in words)
    room = Counter({word: MOST_SPREAD * count for word, count in examples.items() if count >= LEAST_EXAMPLES})
    likely = enumerate(suggest_own(contents, MOST_TAGS))
    for doubt, row, word in sorted((-chance, row, word) for row, words in likely for word, chance in words):
        if -doubt >= LEAST_PROBABILITY and room[key := fold(word)] and key not in own[row]:
            room[key] -= 1
            suggested[row].append(word)
    return suggested


def _rewrite_one(sidecars: Sidecars, location: Path | None, row: int, change: Change, overwrite: bool) -> None:
    """Nothing is written if what a sidecar would hide cannot be read."""
    packets, said = {}, {}
    for path in dict.fromkeys([*filter(os.path.lexists, sidecars.targets), *sidecars.beside]):
        try:
            packets[path] = read_file(path, MAX_SIDECAR_BYTES)
            said[os.path.realpath(path)] = read_xmp(packets[path])
        except PictreeError as error:
            raise PictreeError(f"{path.name} is left as it is, as {str(error).rstrip('.')}.") from None
    inside = Metadata()
    if location and not _is_gone(location):
        try:
            with open_file(location) as file:
                inside = read_embedded(file, _fail)[0]
        except PictreeError as error:
            if not any(one.users_own().keywords for one in said.values()):
                raise PictreeError(f"a sidecar could hide what is inside it ({str(error).rstrip('.')}).") from None
    hidden, own = Metadata(), {os.path.realpath(target) for target in sidecars.targets}
    for other in [*(metadata for path, metadata in said.items() if path not in own), inside]:
        hidden.add(other)
    for target in sidecars.targets:
        try:
            packet = change(row, packets.get(target), hidden)
        except PictreeError as error:
            raise PictreeError(f"{target.name} is left as it is, as {error}") from None
        if packet == packets.get(target):
            continue
        if target in packets and not overwrite and (target.is_symlink() or not target.stat().st_mode & stat.S_IWUSR):
            raise PictreeError(f"{target.name} is left as it is, as it is a link or is read-only. See --overwrite.")
        if packet is None:
            out.discard(target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            out.put(target, partial(_write, packet, target))


def _write(packet: bytes, target: Path, draft: Path) -> None:
    draft.write_bytes(packet)
    if target.exists():
        shutil.copymode(target, draft)


def _is_gone(location: Path) -> bool:
    return not os.path.lexists(archive_of(location) or location)


def _fail(complaint: str) -> NoReturn:
    raise PictreeError(complaint)
