"""Putting pictree's keywords into an XMP packet, and taking them out again.

A photo manager reads one source, and one of its three lists of keywords. So what the user has said is carried into the
lists that pictree starts, and over from the sources that the packet hides. A manager also writes only its own list, so
each thing is carried once, and the packet notes it. What the user removes then stays removed.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from xml.parsers.expat import ExpatError

import xxhash

from pictree._core.errors import PictreeError
from pictree._core.printable import printable
from pictree._core.text import clean, fold
from pictree._io.metadata.record import TAGS_TOP, TREE_TOP, Metadata
from pictree._io.metadata.xmp import ADDED, KEYWORD_LISTS, NAMESPACES, packet_text, read_xmp
from pictree._render.exports.xmp_document import BLANK, NOT_XML, Document, container, escaped

# These two hold hashes, so that a keyword that the user has removed is not left behind in them.
_CARRIED = "pictree:Carried"  # what the user had said when pictree last wrote
_REFUSED = "pictree:Refused"  # pictree's own keywords that the user has removed
_FIELDS = "pictree:Path", "pictree:Probability"
_CAPTION, _RATING = "dc:description", "xmp:Rating"


@dataclass(frozen=True)
class Additions:
    """What pictree says of one picture."""

    path: Sequence[str] = ()  # the names of its nodes, from the top down
    tags: Sequence[str] = ()
    fields: Mapping[str, str] = field(default_factory=dict)  # properties in pictree's own namespace
    lists: Collection[str] = ()  # the names that list several kinds, and so are not true of the picture by themselves


def merged_packet(earlier: bytes, additions: Additions, hidden: Metadata) -> str:
    """`earlier`, which may be empty, with `additions` in place of the last ones. `hidden` is what it would hide."""
    own = read_xmp(earlier)
    with _damage_told():
        packet = Document(packet_text(earlier) or BLANK)
        had = {name: packet.has(name) for name in KEYWORD_LISTS}
        was_written, knows_carried = packet.has(ADDED), packet.has(_CARRIED)
        refused = {*" ".join(packet.take(_REFUSED)).split()}
        present, removed = _without_additions(packet)
        refused |= removed

        theirs = [own.users_own(), hidden.users_own()]
        said = {_mark(*branch) for source in theirs for branch in _branches(source, "|")}
        said |= {_mark(word) for source in theirs for word in source.keywords}
        facts = _facts(hidden)
        said |= {_mark(name, value) for name, value in facts.items()}
        carried = {*" ".join(packet.take(_CARRIED)).split()} - {"none"} if knows_carried or not was_written else said
        # At first, a packet with keywords speaks for the picture. Later, what is new in either is carried.
        sources = theirs if knows_carried else theirs[:1] if theirs[0].keywords else theirs[1:]

        ours: list[str] = []
        for name, joint in KEYWORD_LISTS.items():
            branches = [branch for source in sources for branch in _branches(source, joint)]
            is_open = knows_carried or not (had[name] and (present[name] or theirs[0].keywords))
            users = [_joined(branch, joint) for branch in branches if is_open and _mark(*branch) not in carried]
            users = [word for word in dict.fromkeys(users) if word not in {*map(clean, present[name])}]
            taken = {*map(fold, present[name] + users)}
            new = [word for word in _items(additions, refused, joint) if fold(word) not in taken]
            packet.extend(name, users + new)
            ours += new
        if facts := {name: one for name, one in facts.items() if not (packet.has(name) or _mark(name, one) in carried)}:
            packet.add(facts)
        notes = {_CARRIED: " ".join(sorted(carried | said)) or "none"}
        notes |= {_REFUSED: " ".join(sorted(refused))} if refused else {}
        fields = {f"pictree:{name}": escaped(value) for name, value in additions.fields.items()}
        packet.add({**fields, ADDED: container("Bag", ours), **notes})
        return packet.text()


def withdrawn_packet(earlier: bytes | None, hidden: Metadata) -> bytes | None:
    """`earlier` without pictree's keywords. None if pictree made it and it would then only repeat what is `hidden`."""
    if earlier is None or NAMESPACES["pictree"] not in packet_text(earlier):
        return earlier
    with _damage_told():
        packet = Document(packet_text(earlier))
        _without_additions(packet)
        packet.take(_REFUSED)
        text = packet.text()
        is_plain = 'x:xmptk="pictree"' in text and packet.names() <= {*KEYWORD_LISTS, _CAPTION, _RATING, _CARRIED}
    own = read_xmp(text.encode())
    same = {*own.words()} == {*hidden.words()} and own.captions[:1] == hidden.captions[:1]
    return None if is_plain and same and own.rating == hidden.rating else text.encode()


def _without_additions(packet: Document) -> tuple[dict[str, list[str]], set[str]]:
    """Remove what pictree added. Returns each list's other items, and the marks of those that were gone already."""
    added, present, found = set(packet.take(ADDED)), {}, set()
    for name in _FIELDS:
        packet.take(name)
    for name in KEYWORD_LISTS:
        ours, present[name] = packet.sift(name, added)
        found.update(ours)
    return present, {_mark(item) for item in added - found}


def _items(additions: Additions, refused: set[str], joint: str) -> list[str]:
    """For the list whose levels have this `joint`. What the user has removed from one list is left out of all."""
    path = [_level(name) for name in additions.path]
    tags = [_level(tag) for tag in additions.tags if _mark(_level(tag)) not in refused]
    branches = [[TREE_TOP, *path]] * bool(path) + [[TAGS_TOP, tag] for tag in tags]
    branches = [branch for branch in branches if refused.isdisjoint(_mark(_joined(branch, sign)) for sign in "|/")]
    if joint:
        return list(dict.fromkeys(_joined(branch, joint) for branch in branches))
    words = (word for branch in branches for word in branch[1:] if word not in additions.lists)
    return list(dict.fromkeys(word for word in words if _mark(word) not in refused))


def _branches(source: Metadata, joint: str) -> list[Sequence[str]]:
    if not joint:
        return [[word] for word in source.keywords]
    return [[part for level in branch for part in level.split("|")] for branch in source.branches]


def _joined(branch: Sequence[str], joint: str) -> str:
    """Where "/" joins the levels, one inside a level becomes "|". Immich does the same, as with AC/DC."""
    return joint.join(level.replace("/", "|") if joint == "/" else level for level in branch)


def _level(text: str) -> str:
    """Without the sign that joins levels, or a character that XML cannot hold."""
    return NOT_XML.sub("", printable(text)).replace("|", "/").strip()


def _facts(hidden: Metadata) -> dict[str, str]:
    """The caption and the rating as XML. Dates, places and develop settings stay where they are."""
    facts = {} if hidden.rating is None else {_RATING: f"{hidden.rating:g}"}
    if hidden.captions:
        facts[_CAPTION] = f'<rdf:Alt><rdf:li xml:lang="x-default">{escaped(hidden.captions[0])}</rdf:li></rdf:Alt>'
    return facts


def _mark(*texts: str) -> str:
    return xxhash.xxh32_hexdigest(fold("\n".join(texts)).encode(errors="replace"))


@contextmanager
def _damage_told() -> Iterator[None]:
    try:
        yield
    except (RecursionError, ExpatError):
        raise PictreeError("its XML is nested too deep or is damaged.") from None
