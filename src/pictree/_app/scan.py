"""What a fit would read, without fitting."""

from pictree._app.sources import Source
from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._core.threads import in_order
from pictree._io.pictures.discover import Found
from pictree._io.pictures.loader import NEEDS_HEIC, Unreadable, load_picture, say_bands, warn_skipped
from pictree._io.words.gather import gather
from pictree._render.tables.table import Table


def scan(source: Source, run: Run) -> Table:
    """One row for each picture. All are decoded, as only that shows a truncated file."""
    if not (found := source.find(run.progress) if source.has_images else None):
        raise PictreeError("No pictures were given: name a folder or some picture files.")
    gathered = gather(found, source.word_choice, run)
    facts = [column.cells() for column in gathered.columns.values()]
    rows, skipped, banded = [], [], 0
    with run.progress.task("Checking pictures", len(found)) as advance:
        checked = in_order(_check, found, run.jobs)
        for picture, own, (width, height, status, more_bands), *known in zip(
            found, gathered.words, checked, *facts, strict=True
        ):
            rows.append([picture.file, width, height, own, status, *known])
            if status != "ok":
                skipped.append([picture.file, status])
            banded += more_bands
            advance(1)

    say_bands(banded, run)
    warn_skipped([[file, reason] for file, reason in skipped if reason == NEEDS_HEIC], run)
    if skipped:
        run.progress.say(f"{len(skipped)} of {len(rows)} pictures would be skipped; `status` gives the reason.")
    return Table(["file", "width", "height", "words", "status", *gathered.columns], rows)


def _check(picture: Found) -> tuple[int | None, int | None, str, bool]:
    try:
        loaded = load_picture(picture.path, at_least=32)
        return (*loaded.size, "ok", loaded.more_bands)
    except Unreadable as error:
        return None, None, error.reason, False
