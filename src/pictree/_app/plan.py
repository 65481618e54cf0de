"""What fitting a tree and fitting attributes have in common: joining, replacing, resuming and writing."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from pictree._analysis.tags.tagger import fit_tagger
from pictree._app.refresh import refreshed
from pictree._app.storing import commit
from pictree._core.checks import counted
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.version import VERSION
from pictree._io.store.checkpoints import FolderCheckpoints
from pictree._io.store.reader import Stored, read_if_finished
from pictree._io.store.writer import writing
from pictree._records.contents import Contents


@dataclass(frozen=True)
class Plan:
    """A fit whose inputs have been read."""

    recipe: str  # a digest of all that decides the result
    infer: Callable[[Run], Contents]
    conflict: str | None = None  # what it would destroy besides the part that it fits, as a phrase


Planner = Callable[[Contents | None, Run], Plan]
"""Takes what the folder holds already."""


def fit_part(part: str, planner: Planner, output: Path | None, overwrite: bool, resume: bool, run: Run) -> Stored:
    """Fit the `part` "tree" or "attributes", and write the model to `output` if there is one."""
    if output is None:
        if resume:
            raise PictreeError("A fit can be resumed only from its output folder; give that too.")
        plan = planner(None, run)
        return Stored(plan.infer(run), {part: plan.recipe}, "")
    with writing(output, run.progress) as writer:
        earlier = earlier_model(output, overwrite)
        taken = earlier is not None and getattr(earlier.contents, part) is not None
        holding = ("a tree" if part == "tree" else part) if taken else None
        if holding and not (overwrite or resume):
            raise _occupied(output, holding + _with_edits(earlier, part))
        plan = planner(earlier.contents if earlier else None, run)
        checkpoints = FolderCheckpoints(output, part, plan.recipe, resume, run.progress)
        recipes = earlier.recipes if earlier else {}
        if resume and earlier and taken and not overwrite and recipes.get(part) == plan.recipe:
            run.progress.say(f"This fit has finished already; {output} is unchanged.")
            checkpoints.clear()
            return earlier
        # A checkpoint shows that the interrupted command had been allowed to replace what is there.
        if (lost := holding or plan.conflict) and not overwrite and not (resume and checkpoints.exist()):
            raise _occupied(output, lost)
        _tell_about(checkpoints, run)
        contents = plan.infer(replace(run, checkpoints=checkpoints))
        kept = {name: recipe for name, recipe in recipes.items() if getattr(contents, name, None) is not None}
        stored = commit(writer, contents, {**kept, part: plan.recipe}, run)
        checkpoints.clear()
        return stored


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
    tagger = fit_tagger(contents.view.descriptors, contents.pictures.words, contents.tree, seed, run)
    return refreshed(replace(contents, tagger=tagger))


def _with_edits(earlier: Stored | None, part: str) -> str:
    edits = len(earlier.contents.history) if earlier and part == "tree" else 0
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
