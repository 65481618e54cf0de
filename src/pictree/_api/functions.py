"""The functions that make a `Model`, and `scan`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pictree._api.model import Model
from pictree._api.queries import RunOptions
from pictree._app.attributes import attributes_planner
from pictree._app.fit import tree_planner
from pictree._app.name import Naming
from pictree._app.plan import fit_part
from pictree._app.scan import scan as scan_files
from pictree._app.sources import Embeddings, FeatureChoice, Images, Source, Words
from pictree._core.checks import PathLike, as_path
from pictree._core.errors import PictreeError
from pictree._io.store.reader import read_model
from pictree._samplers.settings import Priors
from pictree._samplers.streams import seed_from

if TYPE_CHECKING:
    import pandas as pd


def fit(
    images: Images | None = None,
    *,
    words: Words | None = None,
    folder_words: bool = False,
    file_column: str | None = None,
    words_column: str | None = None,
    features: str | None = None,
    embeddings: Embeddings | None = None,
    size: int | None = None,
    weights: PathLike | None = None,
    precision: str | None = None,
    preset: str = "default",
    max_depth: int | None = None,
    detail: str = "normal",
    sweeps: int | None = None,
    priors: Priors = None,
    chains: int = 1,
    name: bool | None = None,
    vocabulary: PathLike | None = None,
    exact: bool = False,
    name_weights: PathLike | None = None,
    attributes: bool = True,
    seed: int | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    resume: bool = False,
    jobs: int | None = None,
    device: str = "auto",
    scheduler: Any = None,
    progress: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Model:
    """Infer a named tree of pictures, and their attributes.

    `images` is a folder, files, PIL images, a data frame of paths or a Hugging Face data set.
    `embeddings` is a file, or an array with a row for each picture, which may also be given in place of `images`.

    The keywords are the options of `pictree fit`. `words` is a file or a mapping from file names to lists of words,
    and `scheduler` a Dask client or its address. With `output`, the model is also written to that folder, where
    checkpoints let `resume=True` go on after an interruption. `random_state` and `n_jobs` are scikit-learn's
    spellings of `seed` (0 by default) and `jobs` (all cores by default).
    """
    source = Source(images, embeddings, words, folder_words, file_column, words_column)
    choice = FeatureChoice(features, size, weights, precision)
    naming = Naming(name, vocabulary, exact, name_weights)
    planner = tree_planner(
        source, choice, preset, max_depth, detail, _seed(seed, random_state), sweeps, naming, priors, chains, attributes
    )
    run_options = RunOptions(_either("jobs", jobs, "n_jobs", n_jobs), device, scheduler, progress)
    return _fitted("tree", planner, output, overwrite, resume, run_options)


def attributes(
    images: Images | None = None,
    *,
    words: Words | None = None,
    folder_words: bool = False,
    file_column: str | None = None,
    words_column: str | None = None,
    features: str | None = None,
    embeddings: Embeddings | None = None,
    size: int | None = None,
    weights: PathLike | None = None,
    precision: str | None = None,
    preset: str = "default",
    priors: Priors = None,
    chains: int = 1,
    name: bool | None = None,
    seed: int | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    resume: bool = False,
    jobs: int | None = None,
    device: str = "auto",
    scheduler: Any = None,
    progress: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Model:
    """Infer attributes of pictures, with the keywords of `fit`. They join a tree that is in `output` already."""
    source = Source(images, embeddings, words, folder_words, file_column, words_column)
    choice = FeatureChoice(features, size, weights, precision)
    planner = attributes_planner(source, choice, preset, _seed(seed, random_state), Naming(name), priors, chains)
    run_options = RunOptions(_either("jobs", jobs, "n_jobs", n_jobs), device, scheduler, progress)
    return _fitted("attributes", planner, output, overwrite, resume, run_options)


def load(
    folder: PathLike, *, jobs: int | None = None, device: str = "auto", scheduler: Any = None, progress: bool = True
) -> Model:
    """Open a model folder. The keywords say how the model's methods do their work."""
    path = as_path(folder)
    return Model(read_model(path), path, RunOptions(jobs, device, scheduler, progress))


def scan(
    images: Images,
    *,
    words: Words | None = None,
    folder_words: bool = False,
    file_column: str | None = None,
    words_column: str | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """What `fit` would read: each file's upright size, its words, and "ok" or why it cannot be read."""
    with RunOptions(jobs, progress=progress).run() as run:
        return scan_files(Source(images, None, words, folder_words, file_column, words_column), run).to_frame()


def _fitted(
    part: str, planner: Any, output: PathLike | None, overwrite: bool, resume: bool, run_options: RunOptions
) -> Model:
    folder = None if output is None else as_path(output)
    with run_options.run() as run:
        return Model(fit_part(part, planner, folder, overwrite, resume, run), folder, run_options)


def _seed(seed: int | None, random_state: Any) -> int:
    given = _either("seed", seed, "random_state", random_state)
    return 0 if given is None else seed_from(given)


def _either(name: str, value: Any, other_name: str, other: Any) -> Any:
    if value is not None and other is not None:
        raise PictreeError(f"{name} and {other_name} mean the same; give only one of them.")
    return other if value is None else value
