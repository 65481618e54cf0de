"""pictree.json, and the rule that says which one counts while a change is under way.

A change writes its arrays and parts, then `NEXT_REPORT`, then `NEXT_MANIFEST`. Moving `NEXT_REPORT` onto the report is
the one step that makes it happen: from then on `NEXT_MANIFEST` is the model, even before it has been moved onto
`MANIFEST`. So the report and the model never disagree. A change that leaves the report for later only replaces
`MANIFEST`, which then says that the report is out of date.
"""

import json
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

from pictree._core.errors import PictreeError
from pictree._core.version import VERSION as RELEASE
from pictree._io.store.files import ARRAY_NAME, ARRAYS, MANIFEST
from pictree._records.axes import Damage

VERSION = 4

REPORT = "report.html"
NEXT_MANIFEST = ".pictree-next-manifest"
NEXT_REPORT = ".pictree-next-report"

_FORMAT = "pictree model"


def manifest_text(fields: dict[str, Any]) -> tuple[bytes, str]:
    """The bytes of a manifest with these fields, and its checksum."""
    manifest = {"format": _FORMAT, "version": VERSION, "written_by": RELEASE, **fields}
    checksum = _checksum(manifest)
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in {**manifest, "checksum": checksum}.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode("ascii"), checksum


def current_text(folder: Path) -> bytes:
    """The bytes of the manifest that counts."""
    with suppress(FileNotFoundError):
        pending = (folder / NEXT_MANIFEST).read_bytes()
        # Read twice: a writer that gives up takes away its manifest first and then its report.
        if not (folder / NEXT_REPORT).exists() and pending == (folder / NEXT_MANIFEST).read_bytes():
            return pending
    try:
        return (folder / MANIFEST).read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        raise Damage(f"{MANIFEST} is missing") from None


def parse(text: bytes, folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError):
        raise Damage(f"{MANIFEST} is not whole JSON") from None
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT or type(manifest.get("version")) is not int:
        raise Damage(f"{MANIFEST} does not state pictree's format and its version")
    if manifest["version"] > VERSION:
        raise PictreeError(
            f"{folder} was written by a newer pictree (model format {manifest['version']}; this one reads {VERSION}). "
            "Upgrade pictree to open it."
        )
    if manifest.get("checksum") != _checksum({key: value for key, value in manifest.items() if key != "checksum"}):
        raise Damage(f"{MANIFEST} does not match its checksum")
    return manifest


def is_model(folder: Path) -> bool:
    """Whether pictree made `folder`, whatever state it is in now."""
    if any(ARRAY_NAME.fullmatch(file.name) for file in (folder / ARRAYS).glob("*.npy")):
        return (folder / MANIFEST).is_file() or (folder / REPORT).is_file()
    try:
        with (folder / MANIFEST).open("rb") as stream:
            return json.dumps(_FORMAT).encode() in stream.read(200)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return False


def quoted(path: Path) -> str:
    """`path` as it would be typed in a command."""
    return shlex.quote(path.as_posix())


def _checksum(manifest: dict[str, Any]) -> str:
    """Taken from the values, so that other line endings or indentation do no harm."""
    return xxhash.xxh3_128_hexdigest(json.dumps(manifest, sort_keys=True, separators=(",", ":")).encode("ascii"))
