"""The whole of report.html: markup, styles, scripts, the model and its thumbnails in one file."""

from __future__ import annotations

import hashlib
import html
from collections.abc import Iterator
from string import Template
from typing import Any

import numpy as np

from pictree._core.run import Run
from pictree._records.contents import Contents
from pictree._render import summary
from pictree._render.report import assets
from pictree._render.report.overlays import overlay_chunks
from pictree._render.report.packing import as_base64, as_json
from pictree._render.report.payload import payload
from pictree._render.report.thumbnails import thumbnail_chunks

_SMALL_FILE = 14_500_000  # bytes, for up to
_SMALL_COLLECTION = 2_000  # pictures; more pictures get as much each, up to
_LARGE_FILE = 95_000_000
_OVERLAY_SHARE = 0.15
_LEAST_THUMBNAIL_SHARE = 0.2
_STRONGEST = 12


def render(contents: Contents, run: Run, limit: int | None = None, coordinates: bool = False) -> str:
    """The page, in ASCII. Thumbnails and overlays give way to keep it within `limit` bytes."""
    order = summary.typical_order(contents)
    limit = limit or min(_LARGE_FILE, int(_SMALL_FILE * max(1, len(order) / _SMALL_COLLECTION)))
    head, foot = _frame(contents, payload(contents, run, coordinates), "img-src data: file:")
    priority = _priority(contents, order)
    overlays, overlay_note = overlay_chunks(contents, priority, int(_OVERLAY_SHARE * limit))
    taken = len(head) + len(foot) + sum(map(len, overlays)) + len(order) + 10_000  # with the markup
    budget = max(limit - taken, int(_LEAST_THUMBNAIL_SHARE * limit))
    thumbnails, thumbnail_note = thumbnail_chunks(contents.pictures, priority, budget, run)
    return "".join([head, *_elements([thumbnail_note, overlay_note], thumbnails=thumbnails, overlays=overlays), foot])


def render_served(contents: Contents, served: dict[str, Any], run: Run) -> str:
    """The same page with the editor, which starts from `served`. It asks the server for its thumbnails."""
    model = {**payload(contents, run, coordinates=True), "served": served}
    head, foot = _frame(contents, model, "img-src 'self' data: blob:; connect-src 'self'", "editor")
    priority = _priority(contents, summary.typical_order(contents))
    overlays, note = overlay_chunks(contents, priority, int(_OVERLAY_SHARE * _LARGE_FILE))
    return "".join([head, *_elements([note], overlays=overlays), foot])


def _frame(contents: Contents, model: dict[str, Any], sources: str, *folders: str) -> tuple[str, str]:
    """The markup and the model, and the scripts that end the page. `folders` hold further scripts and styles.

    Only these scripts and styles run, no text can become markup, and nothing is fetched except from `sources`.
    """
    text = as_json(model)
    nonce, style = _digest(text), assets.styles(*folders)  # no text inside the model can know its digest
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'sha256-{_digest(style)}'; {sources}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head, foot = assets.read("page.html").split("<!-- data and script -->")
    title = html.escape(summary.title(contents)).encode("ascii", "xmlcharrefreplace").decode()
    head = Template(head).substitute(policy=policy, title=title, style=f"<style>{style}</style>")
    return f'{head}<script type="application/json" id="model">{text}</script>\n', assets.scripts(nonce, *folders) + foot


def _elements(notes: list[str | None], **kinds: list[str]) -> Iterator[str]:
    yield f'<script type="application/json" id="notes">{as_json([note for note in notes if note])}</script>\n'
    for name, chunks in kinds.items():
        for index, text in enumerate(chunks):
            yield from (f'<script type="text/plain" id="{name}-{index}">', text, "</script>\n")


def _priority(contents: Contents, order: np.ndarray) -> np.ndarray:
    """All pictures, those that a visitor meets soonest first."""
    first = [order[: len(order) // 100 + 200]]
    if contents.attributes is not None:
        first += [np.argsort(-column)[:_STRONGEST] for column in contents.attributes.strengths.T]
    if contents.tree is not None:
        examples = contents.tree.dictionary.examples[..., 0].ravel()
        first.append(examples[examples >= 0])
    listed = np.concatenate(first)
    listed = listed[np.sort(np.unique(listed, return_index=True)[1])]
    return np.concatenate([listed, order[~np.isin(order, listed)]])


def _digest(text: str) -> str:
    return as_base64(hashlib.sha256(text.encode()).digest())
