"""The table of speed targets. Each figure is a ratio to a peer in the same run, and the median of three turns.

Commands are fresh processes, timed from the start of Python. It takes about 40 minutes, and 6 GB of temporary files.
"""

import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.adding import ADDED, seconds_to_add
from benchmarks.common import fresh_process, print_table, timed
from benchmarks.photos import against_small
from pictree._io.store.reader import read_model
from tests.render.report.browser import headless, new_page, open_report

TURNS, COLUMNS, GROUPS = 3, 384, 500
Timed = tuple[float, float]  # seconds, and peak megabytes
Row = tuple[str, str, str, str]


def main(data: Path) -> None:
    def rows(scratch: Path) -> Iterator[Row]:
        yield from fits(data / "things" / "images", scratch)
        for kind, ratio in against_small(data).items():
            yield f"A JPEG of {kind}, against a small one", f"{ratio:.2f}", "2", ""
        yield from large(scratch)

    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Work", "Measured", "Target", "Behind the ratio"], rows(Path(scratch)))


def in_turns(*works: Callable[[], Timed]) -> list[Timed]:
    """The median seconds and the highest memory of each, taking turns so that all meet the same machine."""
    runs = zip(*([work() for work in works] for _ in range(TURNS)), strict=True)
    return [(statistics.median(run[0] for run in own), max(run[1] for run in own)) for own in runs]


def compared(work: str, ours: Timed, theirs: Timed, target: str, more: str = "") -> Row:
    figures = "{:.1f} s and {:,.0f} MB, against {:.1f} s and {:,.0f} MB".format(*ours, *theirs)
    return work, f"{ours[0] / theirs[0]:.2f}", target, figures + more


def fits(images: Path, scratch: Path) -> Iterator[Row]:
    model, cache, kernels, vectors = (scratch / name for name in ("model", "cache", "kernels", "vectors.npy"))

    def fit(*arguments: str | Path, emptied: tuple[Path, ...] = ()) -> Timed:
        for folder in (model, *emptied):
            shutil.rmtree(folder, ignore_errors=True)
        env = {"PICTREE_CACHE": str(cache), "NUMBA_CACHE_DIR": str(kernels)}
        return fresh_process(["-m", "pictree", "fit", *arguments, "-o", model], env)[1:]

    def cold() -> Timed:
        return fit(images, emptied=tuple(part for part in cache.iterdir() if not part.name.startswith("networks")))

    def peer(method: str, source: Path) -> Callable[[], Timed]:
        return lambda: fresh_process(["-m", "benchmarks.peers", method, source])[1:]

    first, second, theirs = in_turns(lambda: fit(images, emptied=(cache, kernels)), cold, peer("hdbscan", images))
    yield compared("A cold, named `fit` of `things`, against PyTorch + UMAP + HDBSCAN", second, theirs, "below 1")
    yield "The first run, against the second", f"{first[0] - second[0]:.1f} s more", "10 s", f"{first[0]:.1f} s"

    fitted = read_model(model).contents
    np.save(vectors, fitted.view.descriptors)
    vectors.with_suffix(".txt").write_text("\n".join(fitted.pictures.files))
    peer("evoc", vectors)()  # which fills its cache of compiled code
    ours = (lambda: fit(images, "--no-name")), (lambda: fit("--embeddings", vectors))
    warm, stored, hdbscan, evoc = in_turns(*ours, peer("hdbscan", vectors), peer("evoc", vectors))
    yield compared("A warm `fit --no-name`, against UMAP + HDBSCAN on stored descriptors", warm, hdbscan, "0.5")
    yield compared("The same, against EVoC", warm, evoc, "")
    yield compared("`fit --embeddings` of those descriptors, against UMAP + HDBSCAN", stored, hdbscan, "")


def large(scratch: Path) -> Iterator[Row]:
    sizes = 2_000, 100_000, 1_000_000
    groups = {count: write_rows(scratch / f"{count}.npy", count) for count in (ADDED, *sizes)}
    small, middle, huge = (scratch / str(count) for count in sizes)

    def fit(model: Path) -> Timed:
        shutil.rmtree(model, ignore_errors=True)
        return fresh_process(["-m", "pictree", "fit", "--embeddings", model.with_suffix(".npy"), "-o", model])[1:]

    fit(small)
    tenth, whole = in_turns(lambda: fit(middle), lambda: fit(huge))
    few, many = seconds_to_add(small, middle, ["--embeddings", scratch / f"{ADDED}.npy"])
    figures = f"{many:.1f} s against {few:.1f} s"
    yield f"`add` of {ADDED} rows to 100,000, against adding them to 2,000", f"{many / few:.2f}", "3", figures

    with headless() as browser:
        page = new_page(browser, 1280, 760)
        _, opening = timed(lambda: open_report(page, huge / "report.html"))
    contents = read_model(huge).contents
    rows = [int(file.rpartition("/")[2]) for file in contents.pictures.files]
    found = normalized_mutual_info_score(groups[sizes[-1]][rows], contents.tree.pictures.node)
    more = f". The leaves match the groups with an NMI of {found:.3f}, and the report opens in {opening:.1f} s."
    yield compared("1,000,000 rows of `--embeddings`, against 100,000", whole, tenth, "12, in 8 GB", more)


def write_rows(file: Path, count: int) -> np.ndarray:
    """Rows in a tree of 10 x 10 x 5 groups, whose sizes differ a hundredfold. Returns their groups."""
    rng, centres = np.random.default_rng(0), np.zeros((1, COLUMNS))
    for children, step in ((10, 0.6), (10, 0.5), (5, 0.4)):
        centres = centres.repeat(children, axis=0) + rng.normal(0, step, (len(centres) * children, COLUMNS))
    shares, rng = 1 / (5 + rng.permutation(GROUPS)), np.random.default_rng(count)
    groups = rng.choice(GROUPS, count, p=shares / shares.sum())
    rows = rng.standard_normal((count, COLUMNS), np.float32)
    rows += centres.astype(np.float32)[groups]
    np.save(file, rows)
    file.with_suffix(".txt").write_text("".join(f"{count}/{row}\n" for row in range(count)))
    return groups
