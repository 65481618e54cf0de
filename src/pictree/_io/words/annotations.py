"""The JSON of annotation tools, COCO and Label Studio, as plain records."""

import re
from collections import defaultdict
from typing import Any

from pictree._core.errors import PictreeError
from pictree._io.tables.table import is_picture, text_of
from pictree._io.words.cells import word_columns


def as_records(values: list[Any]) -> list[Any]:
    """Other JSON is left as it is."""
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if not all(isinstance(item, dict) for item in items):
        return values
    if all({"images", "annotations"} <= _lowered(item).keys() for item in items):
        return [[record for document in items for record in _coco(_lowered(document))]]
    if all(isinstance(item.get("data"), dict) and "annotations" in item for item in items):
        return [[_label_studio(task) for task in items]]
    return values


def _label_studio(task: dict[str, Any]) -> dict[str, Any]:
    """What people chose or typed, and not a model's predictions or a task that was skipped."""
    texts = [value for value in task["data"].values() if isinstance(value, str)]
    name = task["data"].get("image") or next(filter(is_picture, texts), next(iter(texts), ""))
    done = [annotation for annotation in _section(task, "annotations") if not annotation.get("wascancelled")]
    values = [result.get("value") for annotation in done for result in _section(annotation, "result")]
    return {"file": name, "tags": [value for value in values if isinstance(value, dict) and word_columns([*value])]}


def _coco(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Captions, instances or panoptic segments, joined by their ids and never by position."""
    files, categories = _by_id(document, "images", "filename"), _by_id(document, "categories", "name")
    records: dict[str, dict[str, Any]] = defaultdict(lambda: {"caption": [], "tags": []})
    for number, annotation in enumerate(_section(document, "annotations"), 1):
        own = records[_id(annotation, "imageid", f"annotation {number}")]
        own["caption"].append(annotation.get("caption"))
        for thing in _section(annotation, "segmentsinfo") or [annotation]:
            if thing.get("categoryid") is None:
                continue
            category = _id(thing, "categoryid", f"annotation {number}")
            if category not in categories:
                raise PictreeError(f"annotation {number} has category_id {category}, which `categories` does not list.")
            own["tags"].append(categories[category])
    return [{"file": files.get(image, f"(image_id {image})"), **records[image]} for image in {**files, **records}]


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("_", "").replace(" ", ""): value for key, value in record.items()}


def _section(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    records = document.get(key) or []
    records = [records] if isinstance(records, dict) else records
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise PictreeError(f"`{key}` is not a list of objects.")
    return [_lowered(record) for record in records]


def _id(record: dict[str, Any], key: str, where: str) -> str:
    """The same id may be written as 7, 7.0 or "7"."""
    if not (value := text_of(record.get(key)).strip()):
        raise PictreeError(f"{where} needs one {key if key == 'id' else key[:-2] + '_id'}.")
    return value if value.isdecimal() else re.sub(r"^(\d+)\.0+$", r"\1", value)


def _by_id(document: dict[str, Any], section: str, field: str) -> dict[str, str]:
    named: dict[str, str] = {}
    for number, record in enumerate(_section(document, section), 1):
        where = f"entry {number} of `{section}`"
        key, name = _id(record, "id", where), text_of(record.get(field, record.get("cocourl")))
        if not name:
            raise PictreeError(f"{where} needs one {field.replace('filename', 'file_name')}.")
        if named.setdefault(key, name) != name:
            raise PictreeError(f"`{section}` gives the id {key} to both {named[key]} and {name}.")
    return named
