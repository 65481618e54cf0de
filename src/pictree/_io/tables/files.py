"""Reading a file that the user names, within limits."""

import zipfile
from pathlib import Path
from typing import BinaryIO

from pictree._core.errors import PictreeError
from pictree._io.limits import expansion_limit, in_units


def read_limited(path: Path, limit: int) -> bytes:
    """A file or a pipe. An error's message reads on from the file's name and a colon."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size if path.is_file() else limit
            if size <= limit and len(data := file.read(size + 1)) <= limit:
                return data
    except FileNotFoundError:
        raise PictreeError("there is no such file.") from None
    except OSError as error:
        raise PictreeError(f"{(error.strerror or 'cannot be read').lower()}.") from None
    raise PictreeError(f"the file is larger than the limit of {in_units(limit)}.")


def check_expansion(size: int, unpacked: int) -> None:
    if unpacked > (limit := expansion_limit(size)):
        raise PictreeError(
            f"it unpacks to {unpacked / 2**30:,.1f} GB, over the limit of {in_units(limit)} for its size."
        )


def check_zip(file: BinaryIO) -> None:
    """Refuse a workbook or a .npz from its list of members, before any is inflated."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    check_expansion(sum(member.compress_size for member in members), sum(member.file_size for member in members))
    file.seek(0)
