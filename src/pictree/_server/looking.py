"""While the server runs, the naming network goes on to the pictures that it has not seen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread
from typing import Any

from pictree._app.look import look, unseen
from pictree._core.errors import PictreeError
from pictree._core.run import Progress
from pictree._server.served import Served

_FEWEST = 256  # pictures at a time, as the names are worked out again after each lot
_LOTS = 50


class _Until(Progress):
    """Shows nothing, and interrupts the work once `stop` is set."""

    def __init__(self, stop: Event) -> None:
        self._stop = stop

    @contextmanager
    def task(self, *_: Any, **__: Any) -> Iterator[Callable[[int], None]]:
        yield self._advance

    def warn(self, message: str) -> None:
        pass

    def _advance(self, _: int) -> None:
        if self._stop.is_set():
            raise KeyboardInterrupt


@contextmanager
def looking(served: Served) -> Iterator[None]:
    stop = Event()
    run = replace(served.run, progress=_Until(stop), jobs=max(1, served.run.jobs - 1))  # one is left for the page

    def look_at_all() -> None:
        with suppress(PictreeError, OSError):  # without the network the estimates stay, as each search says
            before = None
            while not stop.is_set():
                contents = served.current().contents
                if (left := unseen(contents)) in (0, before):
                    return
                served.change(look(contents, run, max(_FEWEST, len(contents.pictures) // _LOTS)))
                before = left

    thread = Thread(target=look_at_all, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
