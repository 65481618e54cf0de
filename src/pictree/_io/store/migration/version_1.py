"""From version 1, whose whole contents stood in the manifest, to the parts of version 2."""

from typing import Any


def from_version_1(contents: Any) -> dict[str, Any]:
    """A node's id was its row, as it is by default."""
    parts = _with_floats(contents)
    if tree := parts.get("tree"):
        tree["regions"] = {"levels": {"data": tree.pop("patch_levels"), "offsets": tree.pop("patch_offsets")}}
    parts["history"] = [
        *_renames(parts, "node_names", "rename"),
        *_renames(parts, "attribute_names", "rename-attribute"),
    ]
    return dict(parts)


def _renames(parts: dict[str, Any], names: str, kind: str) -> list[dict[str, Any]]:
    """Version 1 kept the user's names among the inferred ones, and had no history."""
    return [
        {"kind": kind, "summary": f'Named {number} "{name["text"]}"', "node": number, "texts": [name["text"]]}
        for number, name in enumerate(parts.get(names, []))
        if name and name["source"] == "user"
    ]


def _with_floats(value: Any) -> Any:
    """Version 1 wrote a float that is not finite as {"float": "inf"}. Only dictionaries held floats."""
    if not isinstance(value, dict):
        return value
    return float(value["float"]) if list(value) == ["float"] else {key: _with_floats(v) for key, v in value.items()}
