"""`name`: names for nodes and attributes from the network, on their own or as the last step of a fit."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pictree._analysis.words.seeing import first_look
from pictree._analysis.words.vocabulary import read_vocabulary
from pictree._app.look import look
from pictree._app.refresh import refreshed
from pictree._core.checks import PathLike, absolute, as_path
from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.run import Run
from pictree._features.networks.siglip import RELEASE
from pictree._records.contents import Contents
from pictree._records.features import NETWORKS
from pictree._records.semantics import Vocabulary


def name(
    contents: Contents,
    vocabulary: PathLike | None,
    exact: bool,
    weights: PathLike | None,
    run: Run,
    over_words: bool = False,
) -> Contents:
    """Looks at every picture, unless Ctrl-C stops that.

    The user's own names always stay. Their words come first, unless `over_words` or a vocabulary is given.
    """
    contents = _after_first_look(contents, vocabulary, exact, weights, run, over_words)
    seen = look(contents, run)(contents)
    named = refreshed(contents, run.jobs) if seen is contents else seen
    if worded := sum(name.source == "words" for name in (*named.node_names[1:], *named.attribute_names) if name):
        run.progress.say(f"{worded:,} of the names come from your words; `pictree name --replace` names those too.")
    return named


def _after_first_look(
    contents: Contents, vocabulary: PathLike | None, exact: bool, weights: PathLike | None, run: Run, over_words: bool
) -> Contents:
    """With the weights that were given last time, unless others are."""
    terms, earlier = _read(vocabulary), contents.semantics and contents.semantics.weights
    if terms is not None:
        run.progress.say(f"Terms in {vocabulary}: {len(terms.terms):,} ({', '.join(terms.terms[:3])}, ...).")
    folder = absolute(weights) or (earlier if earlier and Path(earlier).is_dir() else None)
    return replace(contents, semantics=first_look(contents, terms, exact, folder, over_words or bool(terms), run))


@dataclass(frozen=True)
class Naming:
    """Whether a fit names what it finds, and how. By default it does where its features come from a network too."""

    wanted: bool | None = None
    vocabulary: PathLike | None = None
    exact: bool = False
    weights: PathLike | None = None

    def __post_init__(self) -> None:
        """A fault is told before the fit."""
        if self.wanted is False and self._has_options:
            raise PictreeError("--vocabulary, --exact and --name-weights are for naming, which --no-name leaves out.")
        if self.weights is not None and not as_path(self.weights).exists():
            raise PictreeError(f"{self.weights} does not exist.")
        _read(self.vocabulary)

    @property
    def _has_options(self) -> bool:
        return self.vocabulary is not None or self.exact or self.weights is not None

    def begin(self, features: str, run: Run, joined: Contents | None = None) -> Callable[[Contents], Contents]:
        """Start any download, and return the step that gives the first names. No failure of it costs the fit.

        Attributes that are `joined` to a tree are named, by default, if that has been.
        """
        earlier = joined.semantics if joined else None
        usual = earlier is not None if joined and joined.tree else features in NETWORKS
        if not (usual or self._has_options if self.wanted is None else self.wanted):
            return lambda contents: contents
        weights = absolute(self.weights) or (earlier.weights if earlier else None)
        download = _Download(run) if weights is None else None

        def finish(contents: Contents) -> Contents:
            try:
                if download:
                    download.wait()
                if contents.semantics is not None and not self._has_options:
                    return contents
                contents = _after_first_look(contents, self.vocabulary, self.exact, self.weights, run, False)
                return refreshed(contents, run.jobs)
            except PictreeError as error:
                cause = str(error).removesuffix(RELEASE.advice).strip()
                run.progress.warn(f"{cause} Names, keywords and search by any text wait for `pictree name MODEL`.")
                return contents

        return finish


class _Download(threading.Thread):
    """Fetches the network, or checks the copy that is here, while the other work runs."""

    def __init__(self, run: Run) -> None:
        super().__init__(daemon=True)
        self._progress = run.progress
        self._failure: PictreeError | None = None
        self._is_missing = RELEASE.needs_download(None)
        if self._is_missing:
            run.progress.say(f"Naming needs a download of {RELEASE.megabytes} MB, once. --no-name skips it.")
            library("huggingface_hub.utils").disable_progress_bars()  # they would break up those of the fit
        self.start()

    def run(self) -> None:
        try:
            RELEASE.locate(None, self._progress)
        except PictreeError as error:
            self._failure = error

    def wait(self) -> None:
        try:
            if self._is_missing and self.is_alive():
                self._progress.say("Waiting for the download. Ctrl-C finishes the fit without names.")
            self.join()
        except KeyboardInterrupt:
            raise PictreeError("The download was interrupted.") from None
        if self._failure:
            raise self._failure


def _read(vocabulary: PathLike | None) -> Vocabulary | None:
    return None if vocabulary is None else read_vocabulary(as_path(vocabulary))
