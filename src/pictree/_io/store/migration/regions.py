"""The regions of format versions 1 to 3, which came from prototypes of the patches."""

from dataclasses import replace
from typing import Any

import numpy as np

from pictree._records.blobs import Blobs
from pictree._records.contents import Contents
from pictree._records.features import NETWORKS


def with_stand_ins(parts: dict[str, Any]) -> None:
    """Arrays cannot be read yet. So others of the right length stand in for what `with_regions` makes."""
    if tree := parts.get("tree"):
        old, view = tree["regions"], parts["view"]
        if tree["sampling"]["settings"]["preset"] == "published":  # whose levels were those that its sampler drew
            tree["dictionary"]["levels"] = old["levels"]
        tree["regions"] = {
            "layouts": view["regions"],
            **{name: old.get(name) or old["levels"] for name in ("levels", "probabilities", "evidence")},
            "summaries": view["descriptors"],
            **dict.fromkeys(("scales", "salience"), tree["parent"]),
        }


def with_regions(contents: Contents) -> Contents:
    """Regions that have evidence are kept. Others were little better than chance, and are left to be worked out."""
    tree, view = contents.tree, contents.view
    if tree is None or tree.regions is None:
        return contents
    old, projection = tree.regions, view.projection
    if projection is None or np.diff(old.levels.offsets).max(initial=0) <= 1:
        return replace(contents, tree=replace(tree, regions=None))
    levels, evidence = (np.frombuffer(b"".join(own), np.uint8) for own in (old.levels, old.evidence))
    if np.array_equal(levels, evidence):  # which stood in for it
        zeros = Blobs(np.zeros_like(levels), old.levels.offsets)
        old = replace(old, probabilities=zeros, evidence=zeros)
    else:
        old = replace(old, evidence=Blobs(evidence * (levels > 0), old.levels.offsets))

    # The mean patch, which added pictures are compared with, ends the descriptors of networks and of patch vectors.
    raw, width = len(projection.mean), len(projection.axes)
    summaries, salience = np.zeros((len(old.levels), width), np.float16), np.zeros(width, np.float32)
    if view.settings.kind in (*NETWORKS, "embeddings") and view.descriptors.shape[1] >= raw:
        summaries[:] = projection.apply(view.descriptors[:, -raw:].astype(np.float32))
    if view.settings.kind in NETWORKS:  # whose patches stand out as far as they are unlike the mean
        unusual = -projection.axes @ projection.mean
        salience = unusual / max((summaries @ unusual).std(), 1e-20)
    regions = replace(old, summaries=summaries, scales=np.ones(width, np.float32), salience=salience)
    return replace(contents, tree=replace(tree, regions=regions))
