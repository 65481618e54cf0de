"""Changing some properties of an XMP packet, and leaving the rest of it as it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from xml.dom import XMLNS_NAMESPACE, minidom
from xml.sax.saxutils import escape, quoteattr

from pictree._core.errors import PictreeError
from pictree._io.metadata.xmp import KEYWORD_LISTS, NAMESPACES, is_added

_RDF = NAMESPACES["rdf"]
BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="pictree">
 <rdf:RDF xmlns:rdf="{_RDF}">
 </rdf:RDF>
</x:xmpmeta>"""
# minidom would write these references out as white space, which the next reader changes. They pass through it masked.
_WHITE_SPACE, _MASK = re.compile(r"&(?=#(?:x0*[9ad]|0*(?:9|10|13));)", re.IGNORECASE), "\ufdd0"
NOT_XML = re.compile(f"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff\ud800-\udfff{_MASK}]")


class Document:
    """A document, with the properties of all its description blocks. Their names have the prefixes of `NAMESPACES`."""

    def __init__(self, text: str) -> None:
        self.document = minidom.parseString(_WHITE_SPACE.sub(_MASK, text))
        roots = self.document.getElementsByTagNameNS(_RDF, "RDF")
        if not roots:
            raise PictreeError("it is not XMP.")
        self.root = roots[0]

    def has(self, name: str) -> bool:
        return any(self._elements(name)) or any(block.hasAttributeNS(*_split(name)) for block in _children(self.root))

    def names(self) -> set[str]:
        """Of all the properties. One in a namespace that pictree does not know has no prefix."""
        prefixes = {address: prefix for prefix, address in NAMESPACES.items()}
        nodes = [node for block in _children(self.root) for node in (*_children(block), *block.attributes.values())]
        own = (node for node in nodes if node.namespaceURI not in (_RDF, XMLNS_NAMESPACE))
        return {f"{prefixes.get(node.namespaceURI or '', '')}:{node.localName}" for node in own}

    def take(self, name: str) -> list[str]:
        """Remove a property, and return the items of its list, or else its one value."""
        values = []
        for block in _children(self.root):
            if block.hasAttributeNS(*_split(name)):
                values.append(block.getAttributeNS(*_split(name)))
                block.removeAttributeNS(*_split(name))
        for element in list(self._elements(name)):
            values += filter(None, map(_text, element.getElementsByTagNameNS(_RDF, "li") or [element]))
            _remove(element)
        return values

    def sift(self, name: str, added: set[str]) -> tuple[list[str], list[str]]:
        """Remove pictree's items from a list of keywords. Returns them, and the others."""
        ours, kept = [], []
        for element in self._elements(name):
            for item in element.getElementsByTagNameNS(_RDF, "li"):
                if is_added(name, _text(item), added):
                    ours.append(_text(item))
                    _remove(item)
                else:
                    kept.append(_text(item))
        return ours, kept

    def extend(self, name: str, words: list[str]) -> None:
        lists = [inner for element in self._elements(name) for inner in _children(element)]
        if words and not lists:
            self.take(name)  # it may be there as plain text, whose words are among the user's
            self.add({name: container("Seq" if name.startswith("digiKam") else "Bag", words)})
            return
        for word in words:
            item = self.document.createElementNS(_RDF, f"{lists[0].prefix}:li" if lists[0].prefix else "li")
            item.appendChild(self.document.createTextNode(NOT_XML.sub("", word)))
            self._append(lists[0], item, "\n     ")

    def add(self, properties: Mapping[str, str]) -> None:
        """A new block with these properties, each given as XML."""
        about = next((block.getAttributeNS(_RDF, "about") for block in _children(self.root)), "")
        prefixes = dict.fromkeys(["rdf", *(name.partition(":")[0] for name in properties)])
        declared = " ".join(f'xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in prefixes)
        inner = "".join(f"\n   <{name}>{value}</{name}>" for name, value in properties.items())
        block = f"<rdf:Description rdf:about={quoteattr(about)} {declared}>{inner}\n  </rdf:Description>"
        made = minidom.parseString(block).getElementsByTagName("rdf:Description")[0]
        self._append(self.root, self.document.importNode(made, deep=True), "\n  ")

    def text(self) -> str:
        """Without empty lists of keywords, which would hide those inside the picture."""
        for element in [element for name in KEYWORD_LISTS for element in self._elements(name)]:
            if _children(element) and not any(_children(one) or _text(one) for one in _children(element)):
                _remove(element)
        for block in _children(self.root):
            if not _children(block) and all(re.match("xmlns|.*:about$", name) for name, _ in block.attributes.items()):
                _remove(block)
        return "".join(f"{node.toxml()}\n" for node in self.document.childNodes).replace(_MASK, "&")

    def _elements(self, name: str) -> Iterator[minidom.Element]:
        everything = (element for block in _children(self.root) for element in _children(block))
        return (element for element in everything if (element.namespaceURI, element.localName) == _split(name))

    def _append(self, parent: minidom.Element, child: minidom.Element, indentation: str) -> None:
        last = parent.lastChild if isinstance(parent.lastChild, minidom.Text) else None
        parent.insertBefore(self.document.createTextNode(indentation), last)
        parent.insertBefore(child, last)


def _split(name: str) -> tuple[str, str]:
    prefix, _, local = name.partition(":")
    return NAMESPACES[prefix], local


def _children(element: minidom.Element) -> list[minidom.Element]:
    return [node for node in element.childNodes if isinstance(node, minidom.Element)]


def _text(item: minidom.Element) -> str:
    value = next(iter(item.getElementsByTagNameNS(_RDF, "value")), item)
    return "".join(node.data for node in value.childNodes if isinstance(node, minidom.Text)).strip()


def _remove(element: minidom.Element) -> None:
    """With the indentation before it."""
    parent, before = element.parentNode, element.previousSibling
    assert isinstance(parent, minidom.Element)
    if isinstance(before, minidom.Text) and before.data.isspace():
        parent.removeChild(before)
    parent.removeChild(element)


def escaped(text: str) -> str:
    return escape(NOT_XML.sub("", text))


def container(kind: str, words: Sequence[str]) -> str:
    items = "".join(f"\n     <rdf:li>{escaped(word)}</rdf:li>" for word in words)
    return f"\n    <rdf:{kind}>{items}\n    </rdf:{kind}>\n   "
