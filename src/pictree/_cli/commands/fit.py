"""`pictree fit`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pictree._cli import options as o
from pictree._cli.terminal import print_result, resumable, working

if TYPE_CHECKING:
    from pictree._core.run import Run
    from pictree._records.contents import Contents


def fit(
    output: o.Output,
    images: o.Images = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    words: o.Words = None,
    folder_words: o.FolderWords = False,
    file_column: o.FileColumn = None,
    words_column: o.WordsColumn = None,
    features: o.Features = None,
    embeddings: o.Embeddings = None,
    size: o.Size = None,
    weights: o.Weights = None,
    precision: o.Precision = None,
    preset: o.Preset = "default",
    max_depth: o.MaxDepth = None,
    detail: o.Detail = "normal",
    sweeps: o.Sweeps = None,
    prior: o.Priors = None,
    chains: o.Chains = 1,
    seed: o.Seed = 0,
    attributes: Annotated[
        bool, o.option("--attributes/--no-attributes", "Also find the attributes that pictures share.")
    ] = True,
    name: Annotated[
        bool | None,
        o.option("--name/--no-name", "Names, keywords and search (800 MB, once). On with DINOv2.", panel="Naming"),
    ] = None,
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
    """Infer a named tree of the pictures, and their attributes; write the model and its report.

    A first report comes early. The fit then looks at every picture, and Ctrl-C leaves a whole model.
    """
    from pictree._app.fit import tree_planner
    from pictree._app.name import Naming
    from pictree._app.plan import fit_part
    from pictree._app.sources import FeatureChoice, Source
    from pictree._core.checks import as_path
    from pictree._records.features import NETWORKS

    naming = Naming(name, vocabulary, exact, name_weights)
    folder = as_path(output)
    source = Source(images, embeddings, words, folder_words, file_column, words_column)
    choice = FeatureChoice(features, size, weights, precision)
    planner = tree_planner(source, choice, preset, max_depth, detail, seed, sweeps, naming, prior, chains, attributes)
    with working(quiet, jobs, device, scheduler) as run, resumable(run):
        contents = fit_part("tree", planner, folder, overwrite, resume, run).contents
        print_result(contents, folder)
        if name is False or (name is None and contents.view.settings.kind not in NETWORKS):
            _hint_at_naming(contents, folder, run)


def _hint_at_naming(contents: Contents, folder: Path, run: Run) -> None:
    from pictree._io.store.manifest import quoted

    if not any(contents.pictures.words) and contents.semantics is None and contents.pictures.folders:
        run.progress.say(
            f"For names, keywords and search by text, run `pictree name {quoted(folder)}` (800 MB download)."
        )
