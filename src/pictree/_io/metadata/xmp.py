"""Reading an XMP packet, embedded or in a sidecar."""

import math
import re
from collections import defaultdict
from xml.etree import ElementTree
from xml.parsers import expat

from pictree._core.errors import PictreeError
from pictree._core.text import clean
from pictree._io.encoding import decode
from pictree._io.metadata.record import TREE_TOP, Metadata, camera_of, place_of, rating_of
from pictree._io.metadata.times import CREATED, TAKEN, moments_of
from pictree._io.words.text import split_tags

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "pictree": "urn:pictree:xmp:1.0/",
}
# The lists of keywords, each with the sign that joins the levels of a hierarchy.
KEYWORD_LISTS = {"dc:subject": "", "lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
ADDED = "pictree:Added"  # lists the entries that pictree put into those

_READ_ONLY = {
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
}
_PREFIXES = {f"{{{address}": prefix for prefix, address in (NAMESPACES | _READ_ONLY).items()}
_RDF = f"{{{NAMESPACES['rdf']}}}"
_TIMES = {
    **dict.fromkeys(("exif:DateTimeOriginal", "photoshop:DateCreated"), TAKEN),
    **dict.fromkeys(("xmp:CreateDate", "exif:DateTimeDigitized"), CREATED),
}
_PLACE_NAMES = {
    "location": ("Iptc4xmpCore:Location", "Iptc4xmpExt:Sublocation"),
    "city": ("photoshop:City", "Iptc4xmpExt:City"),
    "state": ("photoshop:State", "Iptc4xmpExt:ProvinceState"),
    "country": ("photoshop:Country", "Iptc4xmpExt:CountryName"),
}
_PLACES = ("Iptc4xmpExt:LocationShown", "Iptc4xmpExt:LocationCreated")  # whose fields are the picture's own
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]")
_CODE_PAGE = re.compile(rb"(?i)encoding=.(windows-125[0-8]|iso-8859-(?:[1-9]|15)|koi8-r|shift_jis|gbk|big5)\b")
_NUMBER = re.compile(r"(\d{1,12}(?:\.\d+)?)(?:/([1-9]\d{0,12}))?")


def packet_text(packet: bytes) -> str:
    """Without the characters that XML forbids and careless writers leave in."""
    declared = _CODE_PAGE.search(packet[:100])
    text = _NOT_XML.sub("", decode(packet, declared[1].decode() if declared else "cp1252"))
    if "<!ENTITY" in text:
        raise PictreeError("XML entities are not allowed.")
    return text.strip()


def parse_xml(packet: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(packet_text(packet) or "<empty/>")
    except ElementTree.ParseError as error:
        raise PictreeError(f"line {error.position[0]} is not valid XML: {expat.ErrorString(error.code)}.") from None


def read_xmp(packet: bytes) -> Metadata:
    """What the user and the camera said. The keywords that pictree added are passed over."""
    values = _properties(parse_xml(packet))

    def first(name: str) -> str:
        return clean(next(iter(values[name]), ""))

    added = {*values[ADDED]}
    plain, lightroom, digikam = (
        [item for item in values[name] if not is_added(name, item, added)] for name in KEYWORD_LISTS
    )
    # A keyword such as "AC/DC" has one level, which digiKam's list can only show as "AC|DC".
    known = {*plain, *(item.replace("|", "/") for item in lightroom)}
    paths = [item.split("|") for item in lightroom]
    paths += [[level.replace("|", "/") for level in item.split("/")] for item in digikam if item not in known]
    return Metadata(
        keywords=[*filter(None, map(clean, plain))],
        branches=[branch for path in paths if (branch := tuple(filter(None, map(clean, path))))],
        captions=values["dc:description"],
        moments=[moment for name, of in _TIMES.items() for moment in moments_of(first(name), of)],
        place=place_of(
            *(_degrees(first(name), first(f"{name}Ref")) for name in ("exif:GPSLatitude", "exif:GPSLongitude"))
        ),
        camera=camera_of(first("tiff:Make"), first("tiff:Model")),
        rating=rating_of(first("xmp:Rating")),
        place_names={name: text for name, (old, new) in _PLACE_NAMES.items() if (text := first(old) or first(new))},
    )


def is_added(name: str, item: str, added: set[str]) -> bool:
    """Whether pictree wrote this item of a list. A branch with one of its plain keywords is the user's own."""
    return item in added and (not KEYWORD_LISTS[name] or item.startswith(TREE_TOP))


def _properties(root: ElementTree.Element) -> dict[str, list[str]]:
    """The values of the picture's own properties, and not of those nested in others, such as a collage's parts."""
    values: dict[str, list[str]] = defaultdict(list)
    blocks = [*next(root.iter(f"{_RDF}RDF"), [root])]
    blocks += [inner for block in blocks for one in block if _name(one.tag) in _PLACES for inner in one.iter()]
    for block in blocks:
        found: list[tuple[str, list[str], str]] = [(tag, [], value) for tag, value in block.attrib.items()]
        found += [(one.tag, [*map(_text, one.iter(f"{_RDF}li"))], _text(one)) for one in block]
        for tag, items, whole in found:
            name = _name(tag)
            values[name] += filter(None, items or (split_tags(whole) if name == "dc:subject" else [whole.strip()]))
    return values


def _name(tag: str) -> str:
    address, _, local = tag.partition("}")
    return f"{_PREFIXES.get(address)}:{local}"


def _text(element: ElementTree.Element) -> str:
    """A value may come with qualifiers, which are left out."""
    return (next(element.iter(f"{_RDF}value"), element).text or "").strip()


def _degrees(text: str, side: str) -> float:
    """XMP has `48,51.5N`, but programs also write a signed number, fractions, or the side in a property of its own."""
    if not 1 <= len(parts := _NUMBER.findall(text)) <= 3:
        return math.nan
    degrees = sum(float(above) / float(below or 1) / 60**power for power, (above, below) in enumerate(parts))
    written = re.search(r"(?<![A-Za-z])[NSEW]", text)
    return (
        -degrees
        if text.startswith("-") or (written[0] if written else side).upper().startswith(("S", "W"))
        else degrees
    )
