"""`attributes`: a model with new attributes, joined to the tree that is there."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pictree._analysis.attributes.fit import PUBLISHED, fit_attributes, kind_of_rows
from pictree._analysis.attributes.named import are_alike, heirs_of, listed, named_by_user, to_keep
from pictree._analysis.attributes.score import score
from pictree._analysis.words.names import with_names
from pictree._app.name import Naming
from pictree._app.plan import Plan, Planner, recipe_of, with_words_learned
from pictree._app.sources import FeatureChoice, Source, merged_words, read_pictures
from pictree._app.stored_patches import stored_patches
from pictree._core.checks import counted, one_of, whole_number
from pictree._core.errors import PictreeError
from pictree._core.patches import Patches, map_pictures
from pictree._core.run import Remarks, Run
from pictree._features.extracted import Extracted
from pictree._records.attributes import Attributes
from pictree._records.contents import Contents, attributes_of
from pictree._records.edits import Edit
from pictree._records.features import NETWORKS, FeatureSettings, View
from pictree._records.names import Name
from pictree._records.pictures import Pictures
from pictree._samplers.factors.fit import FEWEST_ROWS
from pictree._samplers.factors.settings import FactorSettings
from pictree._samplers.settings import Priors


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
    settings = replace(PUBLISHED, n_chains=chains).with_priors(priors, hidden=["thin"])
    remarks = Remarks()
    found = None if source.is_empty else source.find(remarks)

    def plan(earlier: Contents | None, run: Run) -> Plan:
        remarks.tell(run.progress)
        conflict, patches, before = None, None, earlier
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
                before = earlier and with_attributes_of(earlier, base, patches, run)
            else:
                base, patches = _joined(earlier, pictures, extracted, features, run)
        view = base.attribute_view or base.view
        named = (naming or Naming(False)).begin(view.settings.kind, run, base)
        if patches is None and not published:
            patches = _own_patches(base, run)

        def infer(run: Run) -> Contents:
            contents = _with_new(base, patches, preset, seed, run, settings, before)
            _warn_if_none(attributes_of(contents), run)
            if earlier and base.view is earlier.view and base.pictures.words == earlier.pictures.words:
                return named(with_names(contents))
            return named(with_words_learned(contents, seed, run))

        inputs = base.pictures.files, base.pictures.words, preset, seed, settings, patches and int(patches.offsets[-1])
        return Plan(recipe_of(view.descriptors, *inputs), infer, conflict)

    return plan


def with_attributes(contents: Contents, seed: int, run: Run, patches: Patches | None = None) -> Contents:
    """`contents` with the default attributes of its own pictures, whose raw `patches` are otherwise fetched.

    Earlier attributes stay in their place if they are of another kind and the user has named some.
    """
    base = replace(contents, attribute_view=None)
    patches = patches or _own_patches(base, run)
    if named_by_user(contents) and not to_keep(contents, base.view, patches, "default"):
        return contents
    return _with_new(base, patches, "default", seed, run, PUBLISHED, contents)


def with_attributes_of(earlier: Contents, contents: Contents, patches: Patches, run: Run) -> Contents:
    """A new fit's `contents` with the attributes of the `earlier` model in its folder, where they still apply.

    If the user has named some, they apply as long as the features and some of the pictures are the same.
    """
    attributes, view = earlier.attributes, earlier.attribute_view or earlier.view
    if attributes is None:
        return contents
    alike, old, new = are_alike(view, contents.view), earlier.pictures, contents.pictures
    if old.digests == new.digests:
        shared = alike and np.array_equal(view.descriptors, contents.view.descriptors)
        contents = replace(contents, attribute_view=None if shared else replace(view, projection=None))
    elif not (named := named_by_user(earlier)):
        return contents
    elif (
        alike
        and attributes.settings.get("rows", "pictures") in ("pictures", kind_of_rows(patches, "default"))
        and {*old.digests, *old.files} & {*new.digests, *new.files}
    ):
        attributes = replace(attributes, **vars(score(attributes, contents.view.descriptors, patches, run.jobs)))
    else:
        run.progress.warn(f"This is a model of other pictures or features, so it lacks your {listed(named.values())}.")
        return contents
    renames = [edit for edit in earlier.history if edit.kind == "rename-attribute"]
    history = contents.history + renames
    return replace(contents, attributes=attributes, attribute_names=earlier.attribute_names, history=history)


def _with_new(
    contents: Contents,
    patches: Patches | None,
    preset: str,
    seed: int,
    run: Run,
    published: FactorSettings,
    earlier: Contents | None,
) -> Contents:
    """`contents` with new attributes, among which are those that the user named in `earlier`, of the same pictures."""
    view = contents.attribute_view or contents.view
    kept = to_keep(earlier, view, patches, preset) if earlier else None
    from_network = view.settings.kind in NETWORKS
    attributes = fit_attributes(view.descriptors, patches, preset, seed, run, published, from_network, kept)
    heirs = heirs_of(earlier, attributes) if earlier else {}
    names: list[Name | None] = [None] * len(attributes.components) if heirs else []
    history = [edit for edit in contents.history if edit.kind != "rename-attribute"]
    for k, name in heirs.items():
        names[k] = name
        history.append(Edit("rename-attribute", f'Named attribute {k} "{name.text}"', k, texts=[name.text]))
    return replace(contents, attributes=attributes, attribute_names=names, history=history)


def _warn_if_none(attributes: Attributes, run: Run) -> None:
    different = attributes.settings["pictures_sampled"]
    if different in range(FEWEST_ROWS):
        run.progress.warn(f"Attributes need at least {FEWEST_ROWS} different pictures, and there are {different}.")
    elif not len(attributes.components):
        run.progress.warn("No attributes were found: nothing that several pictures share stands out from the noise.")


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
