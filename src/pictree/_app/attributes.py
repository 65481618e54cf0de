"""`attributes`: a model with new attributes, joined to the tree that is there."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pictree._analysis.attributes.fit import PUBLISHED, fit_attributes
from pictree._app.name import Naming, with_names
from pictree._app.plan import Plan, Planner, recipe_of, with_words_learned
from pictree._app.sources import FeatureChoice, Source, merged_words, read_pictures
from pictree._app.stored_patches import stored_patches
from pictree._core.checks import counted, one_of, whole_number
from pictree._core.errors import PictreeError
from pictree._core.patches import Patches, map_pictures
from pictree._core.run import Remarks, Run
from pictree._features.extracted import Extracted
from pictree._records.contents import Contents
from pictree._records.features import NETWORKS, FeatureSettings, View
from pictree._records.pictures import Pictures
from pictree._samplers.posterior_settings import Priors


def attributes_planner(
    source: Source,
    choice: FeatureChoice,
    preset: str = "default",
    seed: int = 0,
    naming: Naming | None = None,
    priors: Priors = None,
    chains: int = 1,
) -> Planner:
    """With an empty `source`, the attributes are of the model's own pictures and features."""
    seed = whole_number("The seed", seed, 0)
    published = one_of("The preset", preset, ("default", "published")) == "published"
    if (priors or chains != 1) and not published:
        raise PictreeError("Only the published preset takes priors and chains.")
    settings = PUBLISHED.with_parameters({"n_chains": chains}).with_parameters(priors)
    remarks = Remarks()
    found = None if source.is_empty else source.find(remarks)

    def plan(earlier: Contents | None, run: Run) -> Plan:
        remarks.tell(run.progress)
        conflict, patches = None, None
        if source.is_empty and earlier is not None:
            if choice != FeatureChoice() or source != Source(images=source.images):
                raise PictreeError("To choose features or add words, name the pictures too.")
            base = replace(earlier, attribute_view=None)
        else:
            features = choice.settings(
                source, FeatureSettings(kind="plain-hog") if published else _features_of(earlier)
            )
            pictures, extracted = read_pictures(found or source.find(), source, features, run)
            if earlier is None or (earlier.tree is None and earlier.pictures.digests != pictures.digests):
                base = Contents(pictures, View(features, extracted.descriptors, extracted.regions, None))
                conflict = "a model of other pictures" if earlier else None
                patches = extracted.patches
            else:
                base, patches = _joined(earlier, pictures, extracted, features, run)
        view = base.attribute_view or base.view
        named = (naming or Naming(False)).begin(view.settings.kind, run, base)
        if patches is None and not published:
            patches = _own_patches(base, run)

        def infer(run: Run) -> Contents:
            from_network = view.settings.kind in NETWORKS
            attributes = fit_attributes(view.descriptors, patches, preset, seed, run, settings, from_network)
            history = [edit for edit in base.history if edit.kind != "rename-attribute"]
            if any(name and name.source == "user" for name in base.attribute_names):
                run.progress.warn("The names that you gave to the old attributes go with them.")
            contents = replace(base, attributes=attributes, attribute_names=[], history=history)
            if earlier and base.view is earlier.view and base.pictures.words == earlier.pictures.words:
                return named(with_names(contents))
            return named(with_words_learned(contents, seed, run))

        inputs = base.pictures.files, base.pictures.words, preset, seed, settings, patches and int(patches.offsets[-1])
        return Plan(recipe_of(view.descriptors, *inputs), infer, conflict)

    return plan


def with_attributes(contents: Contents, seed: int, run: Run, patches: Patches | None = None) -> Contents:
    """`contents` with the default attributes of its own pictures, whose raw `patches` are otherwise fetched."""
    base = replace(contents, attribute_view=None)
    patches = patches or _own_patches(base, run)
    from_network = base.view.settings.kind in NETWORKS
    attributes = fit_attributes(base.view.descriptors, patches, "default", seed, run, from_network=from_network)
    history = [edit for edit in base.history if edit.kind != "rename-attribute"]
    return replace(base, attributes=attributes, attribute_names=[], history=history)


def with_attributes_of(earlier: Contents, contents: Contents, patches: Patches, run: Run) -> Contents:
    """A new fit's `contents` with the attributes of the `earlier` model in its folder, if they are to be kept."""
    if earlier.attributes is None or earlier.pictures.digests != contents.pictures.digests:
        return contents
    view = earlier.attribute_view or earlier.view
    shared = view.settings == contents.view.settings and np.array_equal(view.descriptors, contents.view.descriptors)
    return replace(
        contents,
        attributes=earlier.attributes,
        attribute_view=None if shared else replace(view, projection=None),
        attribute_names=earlier.attribute_names,
        history=contents.history + [edit for edit in earlier.history if edit.kind == "rename-attribute"],
    )


def _features_of(earlier: Contents | None) -> FeatureSettings | None:
    """The features of the tree that is joined, where they can be computed."""
    usable = earlier is not None and earlier.tree is not None and earlier.view.settings.kind != "embeddings"
    return earlier.view.settings if earlier and usable else None


def _own_patches(contents: Contents, run: Run) -> Patches | None:
    """None, with a warning, where they are no longer to be had."""
    if contents.tree is None and contents.view.settings.kind == "embeddings":
        return None
    try:
        patches = stored_patches(contents, None, None, run)
        with run.progress.task("Reading pictures", len(contents.pictures)) as advance:
            map_pictures(lambda _, offsets, __: advance(len(offsets) - 1), patches, run.jobs)
    except PictreeError as error:
        run.progress.warn(f"The attributes are of whole pictures, with no heat maps, for want of patches. {error}")
        return None
    return patches


def _joined(
    earlier: Contents, given: Pictures, extracted: Extracted, features: FeatureSettings, run: Run
) -> tuple[Contents, Patches | None]:
    """`earlier` with the words of `given`, and with a view of its own for the attributes if they need one.

    Also the patches of all its pictures, if `given` has them all.
    """
    own = earlier.pictures
    rows = _matches(given, own)
    if -1 in rows:
        raise PictreeError(
            f"The model's tree lacks {rows.count(-1):,} of these pictures, such as {given.files[rows.index(-1)]}.\n"
            "Put them in with `pictree add` first, or choose another folder."
        )
    contents = replace(earlier, pictures=replace(own, words=merged_words(own.words, rows, given.words)))
    back = _matches(own, given)
    patches = None if -1 in back else extracted.take(back).patches
    if features == earlier.view.settings and features.kind != "embeddings":
        if len(rows) < len(own.files):
            run.progress.say(f"The attributes are of all the model's {counted(len(own.files), 'picture')}.")
        return replace(contents, attribute_view=None), patches
    if -1 in back:
        raise PictreeError(
            f"Attributes on other features need all the model's pictures, and {own.files[back.index(-1)]} "
            "is not among these. Name every folder that the model was made from."
        )
    view = View(features, extracted.descriptors[back], extracted.regions.take(back), None)
    shared = features == earlier.view.settings and np.array_equal(view.descriptors, earlier.view.descriptors)
    return replace(contents, attribute_view=None if shared else view), patches


def _matches(wanted: Pictures, among: Pictures) -> list[int]:
    """For each of `wanted`, its row in `among` or -1. A vector without a picture is known by its name."""
    by_file = {file: row for row, file in enumerate(among.files)}
    by_digest = {digest: row for row, digest in enumerate(among.digests)}
    rows = []
    for file, digest, folder in zip(wanted.files, wanted.digests, wanted.folder, strict=True):
        row = by_file.get(file, -1)
        named = row >= 0 and (among.digests[row] == digest or folder < 0 or among.folder[row] < 0)
        rows.append(row if named else by_digest.get(digest, -1))
    return rows
