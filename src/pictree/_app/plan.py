"""What fitting a tree and fitting attributes have in common: joining, replacing, resuming and writing."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from pictree._analysis.tags.tagger import fit_tagger
from pictree._app.look import look_if_possible, looked, unseen
from pictree._app.refresh import refreshed
from pictree._app.storing import change, commit
from pictree._core.checks import counted
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.version import VERSION
from pictree._io.store.checkpoints import FolderCheckpoints
from pictree._io.store.manifest import REPORT
from pictree._io.store.reader import Stored, read_if_finished
from pictree._io.store.writer import Writer, writing
from pictree._records.contents import Contents

_QUICK = 200  # pictures, up to which the attributes take no longer than an early report would


@dataclass(frozen=True)
class Plan:
    """A fit whose inputs have been read."""

    recipe: str  # a digest of all that decides the result
    infer: Callable[[Run], Contents]
    conflict: str | None = None  # what it would destroy besides the part that it fits, as a phrase
    add_attributes: Callable[[Contents], Contents] | None = None  # which the first report does not wait for


Planner = Callable[[Contents | None, Run], Plan]
"""Takes what the folder holds already."""


def fit_part(part: str, planner: Planner, output: Path | None, overwrite: bool, resume: bool, run: Run) -> Stored:
    """Fit the `part` "tree" or "attributes", and write the model to `output` if there is one.

    A first report comes as soon as it can. The attributes and the unseen pictures follow, and Ctrl-C then ends the fit
    with a whole model. While it looks at the pictures, the model can be edited.
    """
    if output is None:
        if resume:
            raise PictreeError("A fit can be resumed only from its output folder; give that too.")
        plan = planner(None, run)
        contents, goes_on = _with_attributes(plan, plan.infer(run), run)
        return Stored(looked(contents, run) if goes_on else contents, {part: plan.recipe}, "")
    with writing(output, run.progress) as writer:
        stored, goes_on = _fit_into(writer, output, part, planner, overwrite, resume, run)
    if goes_on and unseen(stored.contents):
        return change(output, look_if_possible(stored.contents, run), run, held=stored)
    return stored


def _fit_into(
    writer: Writer, output: Path, part: str, planner: Planner, overwrite: bool, resume: bool, run: Run
) -> tuple[Stored, bool]:
    earlier = earlier_model(output, overwrite)
    taken = earlier is not None and getattr(earlier.contents, part) is not None
    holding = "a tree" if taken and part == "tree" else None
    if holding and not (overwrite or resume):
        raise _occupied(output, holding + _with_edits(earlier))
    plan = planner(earlier.contents if earlier else None, run)
    checkpoints = FolderCheckpoints(output, part, plan.recipe, resume, run.progress)
    recipes = earlier.recipes if earlier else {}
    if resume and earlier and taken and not overwrite and recipes.get(part) == plan.recipe:
        contents = earlier.contents
        checkpoints.clear()
        if contents.attributes is not None or plan.add_attributes is None:
            if not unseen(contents):
                run.progress.say(f"This fit has finished already; {output} is unchanged.")
            return earlier, True
    else:
        # A checkpoint shows that the interrupted command had been allowed to replace what is there.
        if (lost := holding or plan.conflict) and not overwrite and not (resume and checkpoints.exist()):
            raise _occupied(output, lost)
        _tell_about(checkpoints, run)
        contents = plan.infer(replace(run, checkpoints=checkpoints))
        recipes = {name: recipe for name, recipe in recipes.items() if getattr(contents, name, None) is not None}
        recipes[part] = plan.recipe
    if "attributes" in recipes:  # the user has fitted them by a command of their own
        plan = replace(plan, add_attributes=None)
    is_early = plan.add_attributes is not None and len(contents.pictures) > _QUICK
    if is_early:
        commit(writer, contents, recipes, run)
        run.progress.say(f"A first report is ready: {output / REPORT}")
    contents, goes_on = _with_attributes(plan, contents, run)
    stored = commit(writer, contents, recipes, run)
    checkpoints.clear()
    if not is_early and unseen(contents):
        run.progress.say(f"A first report is ready: {output / REPORT}")
    return stored, goes_on


def _with_attributes(plan: Plan, contents: Contents, run: Run) -> tuple[Contents, bool]:
    """Also whether the user has let the work go on."""
    try:
        return plan.add_attributes(contents) if plan.add_attributes else contents, True
    except KeyboardInterrupt:
        run.progress.warn("Stopped before the attributes were found. The tree is whole, and --resume does the rest.")
        return contents, False


def earlier_model(folder: Path, overwrite: bool) -> Stored | None:
    try:
        return read_if_finished(folder)
    except PictreeError:
        if overwrite:
            return None
        raise


def recipe_of(values: np.ndarray, *inputs: Any) -> str:
    digest = xxhash.xxh3_128(json.dumps([VERSION, *inputs], default=repr).encode())
    digest.update(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def seed_of(contents: Contents) -> int:
    """The seed of the model's fit, for the changes that follow it."""
    part = contents.tree.sampling if contents.tree else contents.attributes
    seed = part.settings.get("seed") if part else None
    return seed if isinstance(seed, int) else 0


def with_words_learned(contents: Contents, seed: int, run: Run) -> Contents:
    """`contents` with a tagger and names that follow its pictures' words."""
    tagger = fit_tagger(contents.view.descriptors, contents.kept_words(), seed, run)
    return refreshed(replace(contents, tagger=tagger), run.jobs)


def _with_edits(earlier: Stored | None) -> str:
    edits = len(earlier.contents.history) if earlier else 0
    return f" with {counted(edits, 'edit')} of yours, which `pictree refit` would keep" if edits else ""


def _occupied(folder: Path, holding: str) -> PictreeError:
    return PictreeError(f"{folder} already holds {holding}. Pass --overwrite to fit anew, or choose another folder.")


def _tell_about(checkpoints: FolderCheckpoints, run: Run) -> None:
    if checkpoints.resume and checkpoints.exist():
        run.progress.say("Going on from the last checkpoint.")
    elif checkpoints.resume and checkpoints.others_exist():
        run.progress.warn("The interrupted fit had other pictures, words or settings, so this one starts afresh.")
    elif checkpoints.exist():
        run.progress.say("Starting afresh; --resume would go on from where this fit was interrupted.")
