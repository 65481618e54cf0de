"""A model in memory, and how its methods do their work."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pictree._core.progress import ShownProgress
from pictree._core.run import Progress, Run
from pictree._core.running import running
from pictree._io.store.change import changed
from pictree._io.store.reader import Stored
from pictree._records.contents import Contents


@dataclass(frozen=True)
class RunOptions:
    """How a model's methods do their work."""

    jobs: int | None = None
    device: str = "auto"
    scheduler: Any = None
    progress: bool = True

    def run(self, cluster: bool = True) -> AbstractContextManager[Run]:
        progress = ShownProgress() if self.progress else Progress()
        return running(progress, self.jobs, self.device, self.scheduler if cluster else None)


class ModelBase:
    """What all the methods of `Model` share."""

    def __init__(self, stored: Stored, folder: Path | None, run_options: RunOptions) -> None:
        self._stored = stored
        self._folder = folder and folder.resolve()
        self._options = run_options

    @property
    def _contents(self) -> Contents:
        return self._stored.contents

    @property
    def _visible(self) -> Contents:
        return self._contents.visible()

    def _become(self, contents: Contents) -> Self:
        self._stored = changed(self._stored, contents)
        return self
