"""Turning bytes of unknown encoding into text."""

import json
import os


def decode(data: bytes, legacy: str = "cp1252") -> str:
    """Unicode in any of its forms, with or without a byte order mark, or else the `legacy` encoding."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode(legacy, "replace")
    return text.replace("\0", "")


def readable_name(path: str) -> str:
    """A path from the file system as valid text: a name that is not UTF-8 is read as cp1252."""
    if path.isprintable():
        return path
    try:
        return "/".join(map(decode, os.fsencode(path).split(b"/")))
    except UnicodeEncodeError:  # text already, from a list or another system
        return path
