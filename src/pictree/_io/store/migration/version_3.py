"""From the parts of versions 2 and 3, whose tree was one flat record, to those of version 4."""

from typing import Any

_MOVED = {
    "atoms": "dictionary.atoms",
    "usage": "dictionary.usage",
    "node_atoms": "dictionary.marking",
    "atom_examples": "dictionary.examples",
    "placing.node_centres": "geometry.node_centres",
    **{name: f"sampling.{name}" for name in ("settings", "trace", "burn_in", "chain_traces", "draws")},
}


def from_version_3(parts: dict[str, Any]) -> None:
    if tree := parts.get("tree"):
        tree["geometry"] = tree.pop("placing")
        tree["geometry"]["spacing"] = tree["geometry"].pop("reach")
        for name in _MOVED.keys() & tree.keys():
            record, field = _MOVED[name].split(".")
            tree.setdefault(record, {})[field] = tree.pop(name)
    for edit in parts.get("history", []):
        for node in edit.get("before", {}).get("nodes", []):
            node["values"] = {_MOVED.get(name, name): values for name, values in node["values"].items()}
