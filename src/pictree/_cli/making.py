"""The commands that make a model: demo, scan, fit and attributes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pictree._cli import options as o
from pictree._cli.terminal import print_outline, print_table, print_text, working
from pictree._errors import PictreeError

if TYPE_CHECKING:
    from pictree._model.contents import Contents
    from pictree._run import Run


def demo(
    output: o.Output = "pictree-demo",
    features: o.Features = None,
    overwrite: o.Overwrite = False,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    quiet: o.Quiet = False,
) -> None:
    """Fit a tree and attributes to sample photographs, to see what pictree does."""
    from pictree._model.checks import as_path
    from pictree._model.demo import demo

    folder = as_path(output)
    with working(quiet, jobs, device) as run:
        print_result(demo(folder, features, overwrite, run).contents, folder)


def scan(
    images: o.Images = None,
    words: o.Words = None,
    folder_words: o.FolderWords = False,
    format: o.Format = "table",
    jobs: o.Jobs = None,
    quiet: o.Quiet = False,
) -> None:
    """List the pictures and words that would be read, without fitting."""
    from pictree._inputs.scan import scan

    with working(quiet, jobs) as run:
        print_table(scan(images or [], words, folder_words, run), format)


def fit(
    output: o.Output,
    images: o.Images = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    words: o.Words = None,
    folder_words: o.FolderWords = False,
    features: o.Features = None,
    embeddings: o.Embeddings = None,
    size: o.Size = None,
    weights: o.Weights = None,
    precision: o.Precision = None,
    preset: o.Preset = "default",
    max_depth: o.MaxDepth = None,
    detail: o.Detail = "normal",
    sweeps: o.Sweeps = None,
    seed: o.Seed = 0,
    name: Annotated[bool, o.option("--name", "Then run `pictree name` (an 800 MB download).", panel="Naming")] = False,
    vocabulary: o.Vocabulary = None,
    exact: o.Exact = False,
    name_weights: Annotated[
        str | None, o.option("--name-weights", "SigLIP's files, in place of the download.", "DIR", "Naming")
    ] = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Infer a tree of the pictures; write the model and its report."""
    from pictree._model import editing, storing
    from pictree._model.checks import as_path
    from pictree._model.fit_tree import tree_planner
    from pictree._model.fitting import fit_part
    from pictree._model.reading import FeatureChoice, Source

    _check_naming(name, vocabulary, exact, name_weights)
    folder = as_path(output)
    source, choice = Source(images, embeddings, words, folder_words), FeatureChoice(features, size, weights, precision)
    planner = tree_planner(source, choice, preset, max_depth, detail, seed, sweeps)
    with working(quiet, jobs, device, scheduler) as run, _resumable(run):
        contents = fit_part("tree", planner, folder, overwrite, resume, run).contents
        if name and contents.semantics is None:
            # A change of its own, so that a failed download does not cost the tree.
            run.progress.say(f"The tree is saved in {folder}; naming it.")
            named = storing.change(folder, lambda old: editing.name(old, vocabulary, exact, name_weights, run), run)
            contents = named.contents
        print_result(contents, folder)
        _hint_at_naming(contents, folder, run)


def attributes(
    output: o.Output,
    images: o.Images = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    words: o.Words = None,
    folder_words: o.FolderWords = False,
    features: o.Features = None,
    embeddings: o.Embeddings = None,
    size: o.Size = None,
    weights: o.Weights = None,
    precision: o.Precision = None,
    preset: o.Preset = "default",
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    scheduler: o.Scheduler = None,
    quiet: o.Quiet = False,
) -> None:
    """Infer attributes that cut across the tree.

    They join a tree that is in MODEL already, on its features unless you choose others; IMAGES may then be left out.
    """
    from pictree._model.checks import as_path
    from pictree._model.fit_attributes import attributes_planner
    from pictree._model.fitting import fit_part
    from pictree._model.reading import FeatureChoice, Source

    folder = as_path(output)
    source, choice = Source(images, embeddings, words, folder_words), FeatureChoice(features, size, weights, precision)
    planner = attributes_planner(source, choice, preset, seed)
    with working(quiet, jobs, device, scheduler) as run, _resumable(run):
        print_result(fit_part("attributes", planner, folder, overwrite, resume, run).contents, folder)


def print_result(contents: Contents, folder: Path) -> None:
    from pictree._store.manifest import REPORT

    print_outline(contents, brief=True)
    print_text(f"\nReport: {folder / REPORT}")


@contextmanager
def _resumable(run: Run) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        run.progress.warn("The work so far is kept: repeat the command with --resume to go on.")
        raise


def _check_naming(name: bool, vocabulary: str | None, exact: bool, weights: str | None) -> None:
    from pictree._model.checks import as_path

    for flag, value in (("--vocabulary", vocabulary), ("--exact", exact), ("--name-weights", weights)):
        if value and not name:
            raise PictreeError(f"{flag} is for naming, so it needs --name.")
        if isinstance(value, str) and not as_path(value).exists():
            raise PictreeError(f"{value} does not exist.")
    if vocabulary is not None:  # so that a fault in it is told before the fit
        from pictree._naming.vocabulary import read_vocabulary

        read_vocabulary(as_path(vocabulary))


def _hint_at_naming(contents: Contents, folder: Path, run: Run) -> None:
    from pictree._store.manifest import quoted

    if not any(contents.pictures.words) and contents.semantics is None and contents.pictures.folders:
        run.progress.say(
            f"To name the groups and search by text, run `pictree name {quoted(folder)}` (800 MB download)."
        )
