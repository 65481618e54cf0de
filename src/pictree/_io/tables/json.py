"""JSON and JSON Lines."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pictree._core.errors import PictreeError
from pictree._io.tables.table import Table, file_columns, is_picture

_NEXT_VALUE = re.compile(r"(?<=[}\]])(?=[ \t]*[\r\n]\s*[{\[])")
_OUTLINES = {"segmentation", "keypoints", "bbox"}  # most of a COCO file, and of no use here


def parse_json(text: str) -> list[Any]:
    """The one value of a JSON file, or the value of each line of JSON Lines."""
    try:
        return json.loads(f"[{_NEXT_VALUE.sub(',', text)}]", object_pairs_hook=_record, strict=False)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise PictreeError(f"line {error.lineno} is not valid JSON: {cause}.") from None
    except (RecursionError, ValueError):
        raise PictreeError("the JSON is nested too deep, or has a number that is too long.") from None


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is repeated with other values gets a list of them all, so that none is dropped unseen."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key not in _OUTLINES and record.setdefault(key, value) not in [value]:
            record[key] = [record[key], value]
    return record


def table_of_records(values: list[Any]) -> Table:
    """A column for each key. The records may be in a list, in `{"data": [...]}`, or keyed by the pictures' names."""
    records = [record for value in values for record in (value if isinstance(value, list) else [value])]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise PictreeError(f'record {number} is not an object such as {{"file": "a.jpg", "tags": ["cat"]}}.')
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(values) == 1 and isinstance(values[0], dict):
        named = [values[0][keys[column]] for column in file_columns(keys)]
        if not any(isinstance(name, str) and is_picture(name) for name in named):
            for inner in values[0].values():
                if isinstance(inner, list) and inner and isinstance(inner[0], dict) and file_columns([*inner[0]]):
                    return table_of_records([inner])
            if not named or any(map(is_picture, keys)):
                return table_of_mapping(values[0])
    return Table(keys, enumerate(([*map(record.get, keys)] for record in records), 1), "record")


def table_of_mapping(mapping: Mapping[Any, Any]) -> Table:
    """Two columns without a header: each name, and what is said of it."""
    return Table([], enumerate(([str(name), said] for name, said in mapping.items()), 1), "entry")
