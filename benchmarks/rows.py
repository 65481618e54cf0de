"""A million rows of `--embeddings` against 100,000, and `add` to a large model. It needs 6 GB of temporary files."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.adding import ADDED, seconds_to_add
from benchmarks.common import fresh_process, print_table
from pictree._io.store.reader import read_model

COLUMNS, GROUPS = 384, 500
SIZES = (2_000, 100_000, 1_000_000)


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        models = [Path(scratch, str(count)) for count in SIZES]
        print_table(["Rows", "Seconds", "Peak MB", "NMI of the leaves"], map(fitted, models, SIZES))
        write_rows(Path(scratch, "more.npy"), ADDED)
        seconds = seconds_to_add(*models[:2], ["--embeddings", Path(scratch, "more.npy")])
        print_table([f"`add` of {ADDED} rows to {count:,}, s" for count in SIZES[:2]], [seconds])


def fitted(model: Path, count: int) -> list:
    groups = write_rows(model.with_suffix(".npy"), count)
    _, *figures = fresh_process(["-m", "pictree", "fit", "--embeddings", model.with_suffix(".npy"), "-o", model])
    contents = read_model(model).contents
    rows = [int(file.rpartition("/")[2]) for file in contents.pictures.files]
    return [f"{count:,}", *figures, normalized_mutual_info_score(groups[rows], contents.tree.pictures.node)]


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
