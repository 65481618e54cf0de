"""Running the server, on the loopback address only."""

import errno
import secrets
import socket
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from time import sleep

import uvicorn

from pictree._core.checks import whole_number
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._server.looking import looking
from pictree._server.routes import application
from pictree._server.served import Served

_LAST_PORT = 65535


def serve(folder: Path, port: int, open_browser: bool, tell: Callable[[str], None], run: Run) -> None:
    """Tell the address, and serve the model until the user interrupts."""
    with serving(folder, port, run) as address, suppress(KeyboardInterrupt):
        tell(address)
        run.progress.say("Every change is saved at once. Press Ctrl-C to stop.")
        if open_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            sleep(3600)


@contextmanager
def serving(folder: Path, port: int, run: Run) -> Iterator[str]:
    """The address of a server that runs in a thread of its own, so that a notebook's event loop is no obstacle."""
    served, token = Served(folder, run), secrets.token_urlsafe(24)
    with _listening(port) as listener, looking(served):
        port = listener.getsockname()[1]
        app = application(served, port, token)
        quiet = {"log_config": None, "log_level": "error", "access_log": False, "server_header": False}
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", proxy_headers=False, **quiet))  # type: ignore[arg-type]
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}/{token}/"
        finally:
            server.should_exit = True
            thread.join()
    served.close()


def _listening(port: int) -> socket.socket:
    if whole_number("The port", port, 0) > _LAST_PORT:
        raise PictreeError(f"The port can be {_LAST_PORT} at most.")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise PictreeError(
            f"Port {port} {cause}. Choose another with --port, or leave that out for a free one."
        ) from None
