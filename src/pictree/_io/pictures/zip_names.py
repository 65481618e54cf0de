"""The names in a zip file. Older programs write them in their system's code page, and do not say which."""

import re
import struct
import zipfile
import zlib
from contextlib import suppress

_UTF8_FLAG, _UNICODE_PATH = 0x800, 0x7075
# Code pages, each with the letters that its names are written in. Any other name is in cp437, as the format says.
_CODE_PAGES = {
    "cp932": "\u3000-\u30ff\u4e00-\u9fff\uff01-\uff5e①-⑳",
    "euc_kr": "\uac00-\ud7a3",
    "gb2312": "\u3000-\u3011\u4e00-\u9fff\uff01-\uff5e",
    "cp866": "А-яЁё№",
}


def named_members(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """The files, and not the folders."""
    names = {member: _unicode_name(member) for member in archive.infolist()}
    code_page = _code_page(b"/".join(_stored_name(member) for member, name in names.items() if name is None))
    named = ((name or _stored_name(member).decode(code_page), member) for member, name in names.items())
    return [(name, member) for name, member in named if not name.endswith(("/", "\\"))]


def _stored_name(member: zipfile.ZipInfo) -> bytes:
    """From `orig_filename`, as on Windows `filename` has lost the backslashes that are half of some Japanese signs."""
    return member.orig_filename.encode("cp437")


def _unicode_name(member: zipfile.ZipInfo) -> str | None:
    """macOS and Linux write UTF-8 without saying so, and some programs add it with the old name's checksum."""
    if member.flag_bits & _UTF8_FLAG:
        return member.orig_filename
    stored, extra = _stored_name(member), member.extra
    while len(extra) >= 4:
        kind, length = struct.unpack("<HH", extra[:4])
        field, extra = extra[4 : 4 + length], extra[4 + length :]
        if kind == _UNICODE_PATH and field[5:] and field[:5] == struct.pack("<BL", 1, zlib.crc32(stored)):
            return field[5:].decode(errors="replace")
    with suppress(UnicodeError):
        return stored.decode()
    return None


def _code_page(names: bytes) -> str:
    """The first in which all names are written in its letters. A Western name gives single ones, amid Latin letters."""
    for code_page, letters in _CODE_PAGES.items():
        with suppress(UnicodeError):
            text = names.decode(code_page)
            run = f"(?<![A-Za-z{letters}])[{letters}]++(?![A-Za-z])|[{letters}]{{3}}"
            if re.fullmatch(f"[ -~{letters}]+", text) and re.search(run, text):
                return code_page
    return "cp437"
