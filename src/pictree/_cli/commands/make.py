"""The commands that make a model, or show what it would be made of."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pictree._cli import options as o
from pictree._cli.terminal import print_result, resumable
from pictree._core.checks import as_path

if TYPE_CHECKING:
    from pictree._core.run import Run
    from pictree._records.contents import Contents


def demo(
    *, output: o.Output = "pictree-demo", features: o.Features = None, overwrite: o.Overwrite = False, run: o.OnDevice
) -> None:
    """Fit a tree and attributes to sample photographs, to see what pictree does."""
    from pictree._app.demo import demo

    print_result(demo(as_path(output), features, overwrite, run).contents, as_path(output))


def scan(*, images: o.Images = None, words: o.WordOptions, rows: o.Rows, run: o.OnThreads) -> None:
    """List the pictures and words that would be read, without fitting."""
    from pictree._app.scan import scan
    from pictree._app.sources import Source

    rows.print(scan(Source(images, None, *words), run))


def fit(
    *,
    output: o.Output,
    images: o.Images = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    words: o.WordOptions,
    features: o.Features = None,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    max_depth: o.MaxDepth = None,
    detail: o.Detail = "normal",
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
    size: o.Size = None,
    precision: o.Precision = None,
    preset: o.Preset = "default",
    sweeps: o.Sweeps = None,
    prior: o.Priors = None,
    chains: o.Chains = 1,
    run: o.OnCluster,
) -> None:
    """Infer a named tree of the pictures, and their attributes; write the model and its report.

    A first report comes early. The fit then looks at every picture, and Ctrl-C leaves a whole model.
    """
    from pictree._app.fit import tree_planner
    from pictree._app.name import Naming
    from pictree._app.plan import fit_part
    from pictree._app.sources import FeatureChoice, Source
    from pictree._records.features import NETWORKS

    naming = Naming(name, vocabulary, exact, name_weights)
    folder = as_path(output)
    source = Source(images, embeddings, *words)
    choice = FeatureChoice(features, size, weights, precision)
    planner = tree_planner(source, choice, preset, max_depth, detail, seed, sweeps, naming, prior, chains, attributes)
    with resumable(run):
        contents = fit_part("tree", planner, folder, overwrite, resume, run).contents
        print_result(contents, folder)
        if name is False or (name is None and contents.view.settings.kind not in NETWORKS):
            _hint_at_naming(contents, folder, run)


def _hint_at_naming(contents: "Contents", folder: Path, run: "Run") -> None:
    from pictree._io.store.manifest import quoted

    if not any(contents.pictures.words) and contents.semantics is None and contents.pictures.folders:
        run.progress.say(
            f"For names, keywords and search by text, run `pictree name {quoted(folder)}` (800 MB download)."
        )


def attributes(
    *,
    output: o.Output,
    images: o.Images = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    words: o.WordOptions,
    features: o.Features = None,
    embeddings: o.Embeddings = None,
    weights: o.Weights = None,
    name: Annotated[
        bool | None,
        o.option("--name/--no-name", "Name them. On if the tree is named, or with DINOv2 and no tree."),
    ] = None,
    seed: o.Seed = 0,
    size: o.Size = None,
    precision: o.Precision = None,
    preset: o.Preset = "default",
    prior: o.Priors = None,
    chains: o.Chains = 1,
    run: o.OnCluster,
) -> None:
    """Infer attributes that cut across the tree.

    They join a tree that is in MODEL already, on its features unless you choose others; IMAGES may then be left out.
    """
    from pictree._app.attributes import attributes_planner
    from pictree._app.name import Naming
    from pictree._app.plan import fit_part
    from pictree._app.sources import FeatureChoice, Source

    folder = as_path(output)
    source = Source(images, embeddings, *words)
    choice = FeatureChoice(features, size, weights, precision)
    planner = attributes_planner(source, choice, preset, seed, Naming(name), prior, chains)
    with resumable(run):
        print_result(fit_part("attributes", planner, folder, overwrite, resume, run).contents, folder)
