"""The arguments and options that several commands share."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from pictree._cli.terminal import print_table

if TYPE_CHECKING:
    from pictree._app.sources import Source
    from pictree._core.run import Run
    from pictree._render.tables.table import Table

_WORDS = "Words"
_FEATURES = "Features"
_TREE = "The tree"
RESEARCH = "Research"
_RUNNING = "Running"


def option(name: str, text: str, value: str | None = None, panel: str | None = None, **more: Any) -> Any:
    return typer.Option(*name.split(), help=text, metavar=value, rich_help_panel=panel, **more)


def _table_file(file: str | None) -> str | None:
    """Checked before the work that fills it."""
    if file is not None and not file.lower().endswith((".csv", ".json", ".parquet")):
        raise typer.BadParameter("its name must end in .csv, .json or .parquet.")
    return file


# Paths stay text until a command checks them, as an empty `Path` would mean the current folder.
Images = Annotated[
    list[str] | None,
    typer.Argument(metavar="IMAGES", help="Folders, searched recursively, or picture files.", show_default=False),
]
ModelFolder = Annotated[str, typer.Argument(metavar="MODEL", help="The folder of a model.", show_default=False)]
Output = Annotated[str, option("--output -o", "The folder for the model and its report.", "MODEL")]
Format = Annotated[Literal["table", "csv", "json"], option("--format", "How to write the rows.")]
To = Annotated[
    str | None, option("--to", "Write the rows to a .csv, .json or .parquet file.", "FILE", callback=_table_file)
]
Overwrite = Annotated[bool, option("--overwrite", "Replace what is there.")]
Resume = Annotated[bool, option("--resume", "Go on from where the same command was interrupted.")]

Words = Annotated[
    str | None, option("--words", "Tags or captions: CSV, Excel, Parquet, JSON, COCO or Label Studio.", "FILE", _WORDS)
]
FileColumn = Annotated[str | None, option("--file-column", "The column that names the picture.", "NAME", _WORDS)]
WordsColumn = Annotated[
    str | None, option("--words-column", "The column of words, or several with commas between.", "NAME", _WORDS)
]
FolderWords = Annotated[bool, option("--folder-words", "Take the names of folders as tags.", panel=_WORDS)]

Features = Annotated[
    Literal["dinov2", "dinov2-base", "hog", "plain-hog", "pixels", "superpixels"] | None,
    option(
        "--features",
        "dinov2 (the default), the larger dinov2-base, or with no download hog, plain-hog, pixels or superpixels.",
        "KIND",
        _FEATURES,
    ),
]
Embeddings = Annotated[
    str | None,
    option("--embeddings", "Your own vectors, per picture or per patch, with file names.", "FILE", _FEATURES),
]
Size = Annotated[
    int | None, option("--size", "The side at which DINOv2 sees a picture; 168 by default.", "PIXELS", RESEARCH)
]
Weights = Annotated[str | None, option("--weights", "The network's files, in place of the download.", "DIR", _FEATURES)]
Precision = Annotated[
    Literal["auto", "int8", "float32"] | None, option("--precision", "Of DINOv2's arithmetic.", panel=RESEARCH)
]

Preset = Annotated[
    Literal["default", "published"],
    option("--preset", "`published` is the plain model of the paper.", panel=RESEARCH),
]
MaxDepth = Annotated[int | None, option("--max-depth", "The most levels below the root.", "N", _TREE, min=1, max=32)]
Detail = Annotated[Literal["coarse", "normal", "fine"], option("--detail", "How finely to divide.", panel=_TREE)]
Sweeps = Annotated[int | None, option("--sweeps", "The number of the sampler's sweeps.", "N", RESEARCH, min=1)]
Priors = Annotated[
    list[str] | None, option("--prior", "Set a prior of the published preset; repeatable.", "NAME=VALUE", RESEARCH)
]
Chains = Annotated[int, option("--chains", "Chains to run with the published preset.", "N", RESEARCH, min=1)]
Seed = Annotated[int, option("--seed", "One seed gives one result, on any number of cores.", "N", _TREE, min=0)]

Vocabulary = Annotated[str | None, option("--vocabulary", "Your own terms to choose names from.", "FILE", "Naming")]
Exact = Annotated[bool, option("--exact", "Look at every picture afresh, before any report.", panel="Naming")]

Jobs = Annotated[int | None, option("--jobs -j", "Threads; all cores by default.", "N", _RUNNING)]
Device = Annotated[Literal["auto", "cpu", "cuda"], option("--device", "Where networks run.", panel=_RUNNING)]
Scheduler = Annotated[str | None, option("--scheduler", "Work on this Dask cluster.", "ADDRESS", _RUNNING)]
Quiet = Annotated[bool, option("--quiet -q", "No progress or notes, only warnings.", panel=_RUNNING)]


class Group:
    """Options that reach a command as one value: what `make` makes of them. They are its parameters, less some."""

    def __init__(self, make: Callable[..., Any], without: tuple[str, ...] = ()) -> None:
        self.make = make
        self.options = [option for option in signature(make).parameters.values() if option.name not in without]


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer wants it, with the options of each `Group` in place of that parameter."""
    groups, options = {}, list[Parameter]()
    for name, parameter in signature(command).parameters.items():
        if isinstance(group := parameter.annotation.__metadata__[0], Group):
            groups[name] = group
        options += group.options if name in groups else [parameter]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        with ExitStack() as stack:
            for name, group in groups.items():
                made = group.make(**{option.name: given.pop(option.name) for option in group.options})
                given[name] = stack.enter_context(made) if isinstance(made, AbstractContextManager) else made
            command(**given)

    call.__signature__ = Signature([one.replace(kind=one.KEYWORD_ONLY) for one in options])  # type: ignore[attr-defined]
    call.__annotations__ = {option.name: option.annotation for option in options}
    return call


class _Rows(NamedTuple):
    format: Format = "table"
    to: To = None

    def print(self, table: "Table") -> None:
        print_table(table, self.format, self.to)


class _WordOptions(NamedTuple):
    words: Words = None
    folder_words: FolderWords = False
    file_column: FileColumn = None
    words_column: WordsColumn = None


def _new_pictures(images: Images = None, embeddings: Embeddings = None) -> "Source":
    from pictree._app.sources import Source

    return Source(images, embeddings)


def working(
    jobs: Jobs = None, device: Device = "auto", scheduler: Scheduler = None, quiet: Quiet = False
) -> AbstractContextManager["Run"]:
    from pictree._core.progress import ShownProgress
    from pictree._core.running import running

    return running(ShownProgress(quiet), jobs, device, scheduler)


Rows = Annotated[_Rows, Group(_Rows)]
WordOptions = Annotated[_WordOptions, Group(_WordOptions)]
NewPictures = Annotated["Source", Group(_new_pictures)]
OnCluster = Annotated["Run", Group(working)]
OnDevice = Annotated["Run", Group(working, without=("scheduler",))]
OnThreads = Annotated["Run", Group(working, without=("scheduler", "device"))]
Plainly = Annotated["Run", Group(working, without=("scheduler", "device", "jobs"))]
