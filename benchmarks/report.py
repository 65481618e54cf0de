"""The report's size, the cost of writing it, and how it behaves in Chromium, from 2,100 pictures to 1,000,000 rows."""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import fresh_process, peak_megabytes, print_table, timed
from pictree._core.run import Run
from pictree._io.store.reader import read_model
from pictree._records.contents import Contents
from pictree._render.report.page import render
from tests.render.report.browser import headless, new_page, open_report
from tests.render.report.synthetic import planted, planted_regions, random_parents, without_thumbnails, without_words

LARGE, ROWS = 100_000, 1_000_000

# Each resolves to milliseconds, counted up to the frame after the one that shows the change.
_PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_USABLE = f"""async () => {{
    await Promise.all([...document.querySelectorAll('.mosaic img')].map(image => image.decode()));
    await {_PAINTED};
    return performance.now();
}}"""
_NAVIGATE = f"""async ([address, selector]) => {{
    const start = performance.now();
    await new Promise(done => {{ addEventListener('hashchange', done, {{ once: true }}); location.hash = address; }});
    do await {_PAINTED}; while (!document.querySelector(selector));
    return performance.now() - start;
}}"""
_SCROLL = """async () => {
    const frames = [];
    scrollTo(0, document.documentElement.scrollHeight / 3);
    for (let last = await new Promise(requestAnimationFrame); frames.length < 240; ) {
        scrollBy(0, 50);
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model, aerial = Path(scratch, "model"), data / "aerial"
        for verb in ("fit", "attributes"):
            fresh_process(["-m", "pictree", verb, aerial / "images", "--words", aerial / "captions.csv", "-o", model])
        measure(model)
    rows_of_vectors()


def measure(model: Path) -> None:
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        for title, count in {"aerial, with captions": 0, f"{LARGE:,} planted, with its thumbnails": LARGE}.items():
            file = Path(scratch, f"{count}.html")
            written = json.loads(fresh_process(["-m", "benchmarks.report", model, str(count), file])[0])
            columns[title] = written | _browse(file)
    rows = next(iter(columns.values()))
    print_table(["", *columns], ([row, *(column[row] for column in columns.values())] for row in rows))


def _rows(count: int) -> Contents:
    """A planted model as from `--embeddings`, with neighbours that do not compress."""
    contents = without_thumbnails(without_words(planted(count, random_parents(count // 10), 0, [b""], grid=1)))
    neighbours = np.random.default_rng(0).integers(count, size=(count, 12), dtype=np.int32)
    return replace(contents, tree=replace(contents.tree, neighbours=neighbours))


def rows_of_vectors(count: int = ROWS) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file, contents = Path(scratch, "report.html"), _rows(count)
        _, seconds = timed(lambda: file.write_text(render(contents, Run()), encoding="ascii"))
        figures = {"File, MB": file.stat().st_size / 1e6, "Writing, s": seconds} | _browse(file)
    print_table(["", f"{count:,} planted rows of vectors"], figures.items())


def _enlarged(real: Contents, count: int) -> Contents:
    """A planted model with the real one's thumbnails and words, and overlays and neighbours that do not compress."""
    contents = planted(count, random_parents(600), 60, list(real.pictures.thumbnails), grid=8)
    tree, rng = contents.tree, np.random.default_rng(0)
    assert tree is not None
    levels = rng.integers(4, size=(count, 144), dtype=np.uint8)
    tree = replace(
        tree,
        regions=planted_regions(levels, 12),
        neighbours=rng.integers(count, size=(count, 12), dtype=np.int32),
    )
    words = [real.pictures.words[picture % len(real.pictures.words)] for picture in range(count)]
    return replace(contents, tree=tree, pictures=replace(contents.pictures, words=words))


def _write(model: Path, count: int, file: Path) -> dict[str, float]:
    contents = read_model(model).contents
    if count:
        contents = _enlarged(contents, count)
    before, cpu, wall = peak_megabytes(), time.process_time(), time.perf_counter()
    file.write_text(render(contents, Run()), encoding="ascii")
    plain = len(contents.pictures.thumbnails.data) * 4 / 3
    return {
        "File, MB": file.stat().st_size / 1e6,
        "File / a bare page of every stored thumbnail": file.stat().st_size / plain,
        "Writing, s": time.perf_counter() - wall,
        "Writing, s of CPU": time.process_time() - cpu,
        "Peak memory before writing, MB": before,
        "Peak memory, MB": peak_megabytes(),
    }


def _browse(file: Path) -> dict[str, float]:
    with headless() as browser:
        page = new_page(browser)
        open_report(page, file)
        figures = {"From opening to a painted mosaic, s": page.evaluate(_USABLE) / 1000}
        frames = page.evaluate(_SCROLL)
        figures["Scrolling 50 pixels a frame, median frame, ms"] = float(np.median(frames))
        figures["The same, 95th percentile, ms"] = float(np.percentile(frames, 95))
        for title, step in {
            "Drilling down, ms": ["#/node/1", "#main .crumbs"],
            "Searching, ms": ["#/node/0?q=cars", ".chip.active"],
            "Filtering by an attribute, ms": ["#/node/0?with=0", ".facts"],
            "Opening a picture, ms": ["#/node/0?with=0&picture=7", ".picture"],
        }.items():
            figures[title] = float(page.evaluate(_NAVIGATE, step))
    return figures


if __name__ == "__main__":
    print(json.dumps(_write(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))))
