"""All that edits can change in a page, and the difference between two such states."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from pictree._analysis.labels.columns import known_classes
from pictree._io.store.reader import Stored
from pictree._records.contents import Contents
from pictree._records.edits import Edit, latest_texts
from pictree._render.report.labels import label_columns
from pictree._render.report.nodes import node_list, placement
from pictree._render.report.packing import packed


@dataclass(frozen=True)
class State:
    """One revision of the model. Rows are those of the stored model, in which dropped pictures remain."""

    stored: Stored

    @property
    def contents(self) -> Contents:
        return self.stored.contents

    @cached_property
    def visible(self) -> Contents:
        return self.contents.visible()

    @cached_property
    def nodes(self) -> dict[int, dict[str, Any]]:
        return {node["id"]: node for node in node_list(self.contents)}

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        contents = self.contents
        dropped = (~contents.kept()).astype(np.uint8)
        return {**placement(contents), **label_columns(contents), "dropped": dropped}

    def head(self) -> dict[str, Any]:
        """What the page is told with every answer."""
        history, labels = self.contents.history, self.contents.pictures.columns.get("label")
        return {
            "revision": self.stored.checksum,
            "fit": self.stored.recipes.get("tree", ""),
            "edits": len(history),
            "history": history_digest(history),
            "lastEdit": history[-1].summary if history else "",
            "labels": labels.texts if labels else [],
            "classNames": known_classes(self.contents),
            "marks": latest_texts(history, "mark"),
        }

    def changes_since(self, earlier: "State | None") -> dict[str, Any]:
        """What a page that shows `earlier` needs in order to show this state. It may have to load afresh."""
        if earlier is None or not _same_fit(earlier.contents, self.contents):
            return {"reload": True}
        differs = [earlier.columns[name] != column for name, column in self.columns.items()]
        rows = np.flatnonzero(np.any(differs, axis=0))
        columns = {"ids": self.contents.pictures.ids.astype(np.int32), **self.columns}
        return {
            **self.head(),
            "pictures": {name: packed(column[rows]) for name, column in columns.items()},
            "nodes": [node for key, node in self.nodes.items() if node != earlier.nodes.get(key)],
            "gone": list(earlier.nodes.keys() - self.nodes.keys()),
        }


def history_digest(history: list[Edit]) -> str:
    """Equal for two histories only if they say the same."""
    said = [(edit.kind, edit.node, edit.others, edit.pictures, edit.texts) for edit in history]
    return xxhash.xxh3_64_hexdigest(ascii(said).encode())


def _same_fit(one: Contents, other: Contents) -> bool:
    """Whether no more than edits lie between the two."""

    def inferred(contents: Contents) -> list[np.ndarray | list[int]]:
        tree, attributes, inspection = contents.tree, contents.attributes, contents.inspection
        return [
            contents.pictures.ids,
            tree.dictionary.atoms if tree else [],
            attributes.components if attributes else [],
            inspection.keys if inspection else [],
        ]

    same_pictures = one.pictures.files == other.pictures.files and one.pictures.digests == other.pictures.digests
    return same_pictures and all(map(np.array_equal, inferred(one), inferred(other)))
