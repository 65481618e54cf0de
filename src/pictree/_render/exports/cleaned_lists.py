"""A file with an entry for each of some pictures, read so that it can be written again with other entries."""

import io
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._io.encoding import decode
from pictree._io.pictures.files import read_file
from pictree._io.pictures.formats import suffix_of
from pictree._io.tables.delimited import read_delimited
from pictree._io.tables.json import parse_json
from pictree._io.tables.table import file_columns, is_picture


class Entry(NamedTuple):
    name: str  # of the picture
    rest: Any  # the rest of its line; its row; or its image and annotations
    is_path: bool = False  # whether the name must lead from the list to the picture
    label: str | None = None  # a new one


@dataclass(frozen=True)
class Listing:
    kind: Literal["lines", "table", "coco"]
    head: Any  # a table's ending and its column of names, or all of a COCO file
    entries: list[Entry]

    def take_in(self, arrivals: list[tuple["Listing", Entry]]) -> None:
        """Add entries of other lists. Those of COCO get free ids, and this file's ids for their classes."""
        if self.kind != "coco":
            self.entries.extend(entry for _, entry in arrivals)
            return
        categories = self.head.setdefault("categories", [])
        ids = {category["name"]: category["id"] for category in categories}
        image_ids = _FreeIds(image for image, _ in (entry.rest for entry in self.entries))
        annotation_ids = _FreeIds(one for _, own in (entry.rest for entry in self.entries) for one in own)
        for source in {id(source): source for source, _ in arrivals}.values():
            for category in source.head.get("categories", []):
                if category["name"] not in ids:
                    categories.append(_FreeIds(categories).give(category))
                    ids[category["name"]] = categories[-1]["id"]
            new = {category["id"]: ids[category["name"]] for category in source.head.get("categories", [])}
            for entry in (entry for own, entry in arrivals if own is source):
                image = image_ids.give(entry.rest[0])
                annotations = [_renumbered(annotation_ids.give(one), image["id"], new) for one in entry.rest[1]]
                self.entries.append(entry._replace(rest=(image, annotations)))

    def to_bytes(self) -> bytes:
        if self.kind == "lines":
            return "".join(f"{entry.name}{entry.rest}\n" for entry in self.entries).encode()
        if self.kind == "coco":
            images = [{**entry.rest[0], "file_name": entry.name} for entry in self.entries]
            annotations = [one for entry in self.entries for one in entry.rest[1]]
            return json.dumps({**self.head, "images": images, "annotations": annotations}).encode()
        ending, column = self.head
        rows = [{**one.rest, column: one.name, **({"label": one.label} if one.label else {})} for one in self.entries]
        if ending == ".jsonl":
            return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
        frame = library("pandas").DataFrame(rows)
        return bytes(frame.to_parquet(index=False) if ending == ".parquet" else frame.to_csv(index=False).encode())


def read_listing(file: Path) -> Listing | None:
    """None for a file of another shape."""
    ending = suffix_of(file.name)
    try:
        data = read_file(file)
        if ending == ".txt":
            return Listing("lines", None, [_line(line.strip()) for line in decode(data).splitlines() if line.strip()])
        return _coco(parse_json(decode(data))[0]) if ending == ".json" else _table(data, ending)
    except (KeyError, IndexError, TypeError, AttributeError):
        return None
    except (PictreeError, ValueError) as error:
        raise PictreeError(f"Cannot read {file}, so nothing was written: {str(error).rstrip('.')}.") from None


def _line(line: str) -> Entry:
    """YOLO's lists have a path on each line. Pascal VOC's have a stem, perhaps with a number after it."""
    name = line if is_picture(line) else line.split()[0]
    return Entry(name, line[len(name) :], is_path=is_picture(name))


def _coco(document: dict[str, Any]) -> Listing:
    own = defaultdict(list)
    for annotation in document.get("annotations", []):
        own[str(annotation["image_id"])].append(annotation)
    entries = [Entry(image["file_name"], (image, own[str(image["id"])])) for image in document["images"]]
    return Listing("coco", document, entries)


def _table(data: bytes, ending: str) -> Listing:
    if ending == ".parquet":
        rows = library("pyarrow.parquet").read_table(io.BytesIO(data)).to_pylist()
    elif ending == ".jsonl":
        rows = parse_json(decode(data))
    else:
        table = read_delimited(decode(data))
        rows = [dict(zip(table.header, cells, strict=False)) for _, cells in table.rows]
    column = list(rows[0])[file_columns(list(rows[0]))[0]]
    return Listing("table", (ending, column), [Entry(str(row.get(column, "")), row) for row in rows])


class _FreeIds:
    def __init__(self, records: Any) -> None:
        self._taken = {record.get("id") for record in records}
        self._next = max((one for one in self._taken if isinstance(one, int)), default=0) + 1

    def give(self, record: dict[str, Any]) -> dict[str, Any]:
        """`record` with its own id if that is free, or else with a new one."""
        if "id" in record and record["id"] in self._taken:
            while self._next in self._taken:
                self._next += 1
            record = {**record, "id": self._next}
        self._taken.add(record.get("id"))
        return record


def _renumbered(annotation: dict[str, Any], image: Any, categories: dict[Any, Any]) -> dict[str, Any]:
    own = annotation.get("category_id")
    return {**annotation, "image_id": image, **({"category_id": categories[own]} if own in categories else {})}
