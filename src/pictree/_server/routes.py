"""What the server answers. Every address lies below the token, and names pictures by their ids."""

import io
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from pictree._app.label import progress_of
from pictree._app.look import seen_note
from pictree._app.search import search_for
from pictree._app.select import selected
from pictree._core.errors import PictreeError
from pictree._core.run import Progress
from pictree._io.limits import in_units
from pictree._io.pictures.loader import load_original
from pictree._records.pictures import Pictures
from pictree._render.report.packing import as_json
from pictree._server import edits
from pictree._server.guard import Guard
from pictree._server.served import Served

_MOST_ALIKE = 100
_WORTH_LABELLING = 24
_LARGEST_BODY = 256 << 20
_FRESH = {"Cache-Control": "no-store"}
_KEPT = {"Cache-Control": "private, max-age=3600"}  # the page puts its revision in the address of a picture
_searching = Lock()  # one network at a time


def application(served: Served, port: int, token: str) -> Starlette:
    routes = [
        Route("/", _page),
        Route("/changes", _changes),
        Route("/edit", _edit, methods=["POST"]),
        Route("/thumbnail/{id}", _thumbnail),
        Route("/picture/{id}", _picture),
        Route("/search", _search_text),
        Route("/search", _search_picture, methods=["POST"]),
        Route("/labelling", _progress),
        Route("/labelling", _worth_labelling, methods=["POST"]),
    ]
    app = Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        middleware=[Middleware(Guard, port=port, token=token)],
        exception_handlers=dict.fromkeys((PictreeError, OSError, msgspec.DecodeError), _explain),
    )
    app.state.served = served
    return app


def _served(request: Request) -> Served:
    return request.app.state.served


def _json(value: Any) -> Response:
    return Response(as_json(value), media_type="application/json", headers=_FRESH)


def _explain(request: Request, error: Exception) -> Response:
    text = f"{error.strerror or error}." if isinstance(error, OSError) else str(error)
    return PlainTextResponse(text.encode(errors="replace"), 400, _FRESH)


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_BODY:
            raise HTTPException(413, f"That is larger than {in_units(_LARGEST_BODY)}.")
    return bytes(body)


def _page(request: Request) -> Response:
    return HTMLResponse(_served(request).page(), headers=_FRESH)


def _changes(request: Request) -> Response:
    return _json(_served(request).changes(request.query_params.get("since", "")))


async def _edit(request: Request) -> Response:
    asked = msgspec.json.decode(await _body(request), type=edits.Request)
    return _json(await run_in_threadpool(_served(request).edit, asked))


def _asked_for(request: Request) -> tuple[Pictures, int]:
    pictures = _served(request).state.contents.pictures
    number = re.fullmatch(r"[0-9]{1,10}", request.path_params["id"])
    row = int(pictures.rows_of([int(number[0])])[0]) if number else -1
    if row < 0:
        raise HTTPException(404, "The model has no such picture.")
    return pictures, row


def _thumbnail(request: Request) -> Response:
    pictures, row = _asked_for(request)
    return Response(pictures.thumbnails[row], media_type="image/jpeg", headers=_KEPT)


def _picture(request: Request) -> Response:
    """The whole picture, upright, as a JPEG whatever the format of its file."""
    image = load_original(*_asked_for(request))
    if image is None:
        raise HTTPException(404, "The file has moved or changed. `pictree relink` or `pictree sync` finds it again.")
    stream = io.BytesIO()
    image.save(stream, "jpeg", quality=92, subsampling=0)
    return Response(stream.getvalue(), media_type="image/jpeg", headers=_KEPT)


def _found(served: Served, text: str | None, image: Path | None) -> Response:
    """Every match of a text, or the pictures that are most like an example."""
    contents = served.current().visible
    with _searching:
        run = replace(served.run, progress=Progress())
        table = search_for(contents, text, image, _MOST_ALIKE if image else None, not image, None, None, run)
    return _json({"files": [row[0] for row in table.rows], "note": "" if image else seen_note(contents)})


def _search_text(request: Request) -> Response:
    return _found(_served(request), request.query_params.get("text", ""), None)


async def _search_picture(request: Request) -> Response:
    """The body is a picture file. Of its name only the ending is used, by which raw formats are told apart."""
    ending = re.search(r"\.[A-Za-z0-9]{1,5}\Z", request.query_params.get("name", ""))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"example{ending[0] if ending else '.jpg'}")
        file.write_bytes(await _body(request))
        return await run_in_threadpool(_found, _served(request), None, file)


def _progress(request: Request) -> Response:
    return _json(progress_of(_served(request).current().visible))


async def _worth_labelling(request: Request) -> Response:
    """The body lists the ids of the pictures that the user has passed over."""
    served, passed = _served(request), msgspec.json.decode(await _body(request), type=list[edits.Id])

    def files() -> list[str]:
        contents = served.current().visible
        rows = contents.pictures.rows_of(passed)
        chosen = selected(contents, _WORTH_LABELLING, served.run, passed=rows[rows >= 0].tolist())
        return [contents.pictures.files[row] for row in chosen]

    return _json({"files": await run_in_threadpool(files)})
