"""The steps from each version to today's: first on the JSON documents, and then on the records built from them."""

from dataclasses import replace
from typing import Any

from pictree._core.libraries import library
from pictree._io.store.migration.attributes import with_detector, with_probabilities
from pictree._io.store.migration.folder_labels import with_folder_labels_marked
from pictree._io.store.migration.regions import with_regions, with_stand_ins
from pictree._io.store.migration.version_1 import from_version_1
from pictree._io.store.migration.version_3 import from_version_3
from pictree._records.axes import Damage
from pictree._records.contents import Contents


def migrated(parts: dict[str, Any], version: int) -> dict[str, Any]:
    """Today's parts. Those of version 1 are the `contents` of its manifest."""
    try:
        if version == 1:
            parts = from_version_1(parts)
        from_version_3(parts)
        with_probabilities(parts)
        with_stand_ins(parts)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Damage(f"its contents are incomplete ({error})") from None
    return parts


def completed(contents: Contents) -> Contents:
    """`contents`, which has been checked, with what its version did not store."""
    if contents.tree and contents.tree.is_subject is None:
        with_subjects = library("pictree._io.store.migration.subjects").with_subjects  # which is slow to import
        contents = replace(contents, tree=with_subjects(contents.tree))
    if contents.attributes:
        contents = replace(contents, attributes=with_detector(contents.attributes))
    return with_regions(with_folder_labels_marked(contents))
