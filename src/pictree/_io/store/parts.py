"""The parts of a model as JSON documents, in which an array stands as the name of its file."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
import numpy as np

from pictree._io.store.files import ARRAYS, PARTS, read_array, read_document, write_array, write_document
from pictree._records.axes import Damage
from pictree._records.contents import Contents

KINDS = get_type_hints(Contents)  # each field of `Contents` is a part


@dataclass(frozen=True)
class Written:
    """A part or an array that is in a model folder, so that a change need not write or even read it again."""

    value: object
    files: list[str]  # relative to the folder: its own, and then those of the arrays that it names


Known = dict[int, Written]  # by the `id` of the value


def write_parts(folder: Path, contents: Contents, earlier: Known) -> tuple[dict[str, str], Known]:
    """Store what `earlier` lacks, and return the file of each part."""
    known: Known = {}

    def reused(value: object) -> Written | None:
        written = known.get(id(value)) or earlier.get(id(value))
        return written if written and all((folder / file).is_file() for file in written.files) else None

    def write(part: object) -> Written:
        arrays: list[str] = []

        def plain(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray):
                raise TypeError(f"A model cannot hold a {type(value).__name__}.")
            known[id(value)] = reused(value) or Written(value, [f"{ARRAYS}/{write_array(folder / ARRAYS, value)}"])
            arrays.extend(known[id(value)].files)
            return Path(arrays[-1]).name

        text = json.dumps(msgspec.to_builtins(part, enc_hook=plain))
        return Written(part, [f"{PARTS}/{write_document(folder / PARTS, text.encode())}", *arrays])

    names = {}
    for field in dataclasses.fields(contents):
        if (part := getattr(contents, field.name)) is not None:
            written = known[id(part)] = reused(part) or write(part)
            names[field.name] = Path(written.files[0]).name
    files = {file for written in known.values() for file in written.files}
    return names, {**{key: kept for key, kept in earlier.items() if _is_array_in(kept, files)}, **known}


def read_documents(folder: Path, names: dict[str, str]) -> dict[str, Any]:
    return {part: read_document(folder / PARTS, name) for part, name in names.items()}


def read_parts(folder: Path, names: dict[str, str], trusted_from: float) -> tuple[Contents, Known]:
    contents, known = build(folder, read_documents(folder, names), trusted_from)
    for part in names.keys() & KINDS.keys():
        if written := known.get(id(getattr(contents, part))):
            written.files.insert(0, f"{PARTS}/{names[part]}")
    return contents, known


def build(folder: Path, documents: dict[str, Any], trusted_from: float) -> tuple[Contents, Known]:
    """Records from JSON values, led by their annotations alone: a file never says what to build."""
    known: Known = {}
    parts = {}

    def fetch(kind: type, name: object) -> np.ndarray:
        array = read_array(folder / ARRAYS, str(name), trusted_from)
        known[id(array)] = Written(array, [f"{ARRAYS}/{name}"])
        arrays.extend(known[id(array)].files)
        return array

    for part, kind in KINDS.items():
        if documents.get(part) is not None:
            arrays: list[str] = []
            try:
                parts[part] = msgspec.convert(documents[part], kind, dec_hook=fetch)
            except msgspec.ValidationError as error:
                raise Damage(f"{part} is invalid ({error})") from None
            known[id(parts[part])] = Written(parts[part], arrays)
    if missing := {"pictures", "view"} - parts.keys():
        raise Damage(f"it has no {min(missing)}")
    return Contents(**parts), known


def _is_array_in(written: Written, files: set[str]) -> bool:
    return isinstance(written.value, np.ndarray) and written.files[0] in files
