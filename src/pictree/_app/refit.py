"""`refit`: the tree inferred again, with what the user has said as constraints."""

from typing import Any

import numpy as np

from pictree._analysis.editing.keeping import Kept, carried_over
from pictree._analysis.editing.rearrange import without_empty_nodes
from pictree._analysis.regions.find import with_regions
from pictree._app.plan import seed_of, with_words_learned
from pictree._app.stored_patches import stored_patches
from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.checks import PathLike, counted, whole_number
from pictree._core.errors import PictreeError
from pictree._core.patches import SomePatches
from pictree._core.run import Run
from pictree._features.projection import projected
from pictree._records import axes
from pictree._records.contents import Contents, tree_of
from pictree._subjects.grow import grow


def refit(
    contents: Contents,
    seed: int | None,
    detail: str | None,
    max_depth: int | None,
    embeddings: PathLike | None,
    weights: PathLike | None,
    run: Run,
) -> Contents:
    """Settings that are None stay as they were."""
    is_published = tree_of(contents).sampling.settings["preset"] == "published"
    afresh = is_published or (seed, detail, max_depth) != (None, None, None)
    seed = seed_of(contents) if seed is None else whole_number("The seed", seed, 0)
    settings, kept = _settings(contents, detail, max_depth, run), Kept.of(contents, afresh)
    present, dropped = np.flatnonzero(contents.kept()), np.flatnonzero(~contents.kept())
    if len(present) < 2:
        raise PictreeError("A tree needs at least two pictures, and all others have been dropped.")
    view, words = contents.view, [contents.pictures.words[row] for row in present]
    assert view.projection is not None
    raw, descriptors = stored_patches(contents, embeddings, weights, run), view.descriptors[present]
    with projected(raw, view.projection, run) as patches:
        own = SomePatches.of(patches, present)
        tree = fit_tree(own, descriptors, words, settings, seed, run, constraints=kept.constraints)
        if len(dropped):  # they take no part, but need a place for `undo`
            tree = grow(tree, descriptors, SomePatches.of(patches, dropped), view.descriptors[dropped], None, seed, run)
            tree = axes.take(
                tree, axes.PICTURES, np.argsort(np.concatenate([present, dropped])), len(contents.pictures)
            )
        tree = with_regions(tree, view, raw, patches, view.regions, run)
    spoken = tree_of(contents).ids[kept.rows[kept.spoken]].tolist()
    return with_words_learned(without_empty_nodes(carried_over(contents, tree, kept), spoken), seed, run)


def what_changed(earlier: Contents, refitted: Contents) -> str:
    old, new = tree_of(earlier), tree_of(refitted)
    before, after = (tree.ids[tree.subjects()[tree.pictures.node]] for tree in (old, new))
    moved, same = int((before != after)[earlier.kept()].sum()), int(np.isin(new.ids, old.ids).sum())
    return (
        f"Kept {counted(len(earlier.history), 'edit')}. {counted(moved, 'picture')} changed subject, "
        f"and {same:,} of the {len(new.ids):,} nodes have their earlier ids."
    )


def _settings(contents: Contents, detail: str | None, max_depth: int | None, run: Run) -> TreeSettings:
    earlier: dict[str, Any] = tree_of(contents).sampling.settings
    if earlier["preset"] == "published":
        run.progress.say("The published model has no constraints, so the refit uses the default preset.")
        earlier = {}
    depth = earlier.get("max_depth") if max_depth is None else whole_number("The greatest depth", max_depth, 1)
    return TreeSettings.of(
        max_depth=depth, detail=detail or earlier.get("detail"), n_sweeps=earlier.get("n_sweeps") or None
    )
