"""`fit`: a model with a new tree, its names and its attributes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pictree._analysis.regions.find import with_regions
from pictree._analysis.words.names import with_names
from pictree._app.attributes import with_attributes, with_attributes_of
from pictree._app.name import Naming
from pictree._app.origins import with_origins
from pictree._app.plan import Plan, Planner, recipe_of, with_words_learned
from pictree._app.sources import FeatureChoice, Source, merged_words, read_pictures
from pictree._app.trees import TreeSettings, fit_tree
from pictree._core.checks import counted, whole_number
from pictree._core.errors import PictreeError
from pictree._core.patches import map_pictures
from pictree._core.run import Remarks, Run
from pictree._features.projection import learn_projection, projected
from pictree._records.contents import Contents
from pictree._records.features import View
from pictree._records.pictures import Pictures
from pictree._samplers.settings import Priors

_NO_GROUPS = "No groups were found, as the pictures are too few or nothing clearly divides them"


def tree_planner(
    source: Source,
    choice: FeatureChoice,
    preset: str = "default",
    max_depth: int | None = None,
    detail: str = "normal",
    seed: int = 0,
    sweeps: int | None = None,
    naming: Naming | None = None,
    priors: Priors = None,
    chains: int = 1,
    attributes: bool = False,
) -> Planner:
    """Checks the options and finds the pictures at once, before any folder is made."""
    features = choice.settings(source)
    seed = whole_number("The seed", seed, 0)
    depth = None if max_depth is None else whole_number("The greatest depth", max_depth, 1)
    length = None if sweeps is None else whole_number("The number of sweeps", sweeps, 1)
    settings = TreeSettings.of(preset, depth, detail, length, priors, chains)
    remarks = Remarks()
    found = source.find(remarks)
    if found is not None:
        _require_two([picture.file for picture in found])

    def plan(earlier: Contents | None, run: Run) -> Plan:
        remarks.tell(run.progress)
        if earlier and (edits := sum(edit.kind != "rename-attribute" for edit in earlier.history)):
            run.progress.warn(
                f"This discards {counted(edits, 'edit')} of yours once it has finished; `pictree refit` would keep "
                f"{'it' if edits == 1 else 'them'}. Ctrl-C leaves the model as it is."
            )
        named = (naming or Naming(False)).begin(features.kind, run)
        pictures, extracted = read_pictures(found, source, features, run)
        pictures = with_origins(pictures, extracted.found, source)
        _require_two(pictures.files)
        same = earlier is not None and _are_same(earlier.pictures, pictures)
        # Taken before the words of a model that is joined, so that it is the same once the fit has finished.
        inputs = [pictures.files, pictures.digests, pictures.words, settings, seed]
        if features.kind == "embeddings":  # whose patches do not follow from the pictures
            inputs += [recipe_of(extracted.patches.offsets), *map_pictures(_recipe_of_block, extracted.patches, 1)]
        recipe = recipe_of(extracted.descriptors, *inputs)
        if earlier and same and earlier.tree is None:
            words = merged_words(pictures.words, range(len(pictures.files)), earlier.pictures.words)
            pictures = replace(pictures, words=words)

        def infer(run: Run) -> Contents:
            projection = learn_projection(extracted, features, run)
            words = pictures.words if any(pictures.words) else None
            view = View(features, extracted.descriptors, extracted.regions, projection)
            with projected(extracted.patches, projection, run) as patches:
                tree = fit_tree(patches, extracted.descriptors, words, settings, seed, run)
                tree = with_regions(tree, view, extracted.patches, patches, view.regions, run)
            if len(tree.parent) == 1:
                run.progress.say(_NO_GROUPS + ("." if settings.detail == "fine" else "; --detail fine looks harder."))
            contents = Contents(pictures, view, tree)
            if earlier:
                contents = with_attributes_of(earlier, contents, extracted.patches, run)
                contents = replace(contents, inspection=earlier.inspection if same else None)
            return named(with_words_learned(contents, seed, run))

        def add_attributes(contents: Contents) -> Contents:
            own = extracted.patches if _are_same(contents.pictures, pictures) else None
            return with_names(with_attributes(contents, seed, run, own))

        conflict = "attributes of other pictures" if earlier and not same else None
        return Plan(recipe, infer, conflict, add_attributes if attributes else None)

    return plan


def _recipe_of_block(values: np.ndarray, offsets: np.ndarray, pictures: slice) -> str:
    return recipe_of(values)


def _require_two(files: list[str]) -> None:
    if len(files) < 2:
        raise PictreeError(f"A tree needs at least two pictures, and {Path(files[0]).name} is the only one.")


def _are_same(one: Pictures, other: Pictures) -> bool:
    return one.files == other.files and one.digests == other.digests
