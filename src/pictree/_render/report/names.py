"""What the page knows of a name: whose it is, and what else was weighed."""

from dataclasses import asdict
from typing import Any

from pictree._records.names import Name


def named(label: str, name: Name | None) -> dict[str, Any]:
    if name is None:
        return {"name": label, "source": None, "guess": False, "candidates": []}
    candidates = [asdict(candidate) for candidate in name.candidates]
    return {"name": label, "source": name.source, "guess": name.guess, "candidates": candidates}
