"""What `pictree add` costs as the model grows, and whether classes that are new to it get new nodes."""

import os
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import pictree
from benchmarks.common import fresh_process, print_table, read_rows
from pictree._core.run import Progress
from pictree._io.store.writer import writing
from pictree._records import axes
from pictree._records.contents import Contents

ADDED, LARGE, SEEDS = 100, 100_000, (0, 1, 2)


def main(data: Path) -> None:
    images = data / "aerial" / "images"
    labels = {images / row["file"]: row["label"] for row in read_rows(data / "aerial" / "labels.csv")}
    with tempfile.TemporaryDirectory() as scratch:
        rows = timings(labels, data / "aerial" / "captions.csv", Path(scratch))
        print_table([f"Adding {ADDED}", "To 1,950, s", f"To {LARGE:,}, s", "Ratio"], rows)
    print("Added pictures that end in new nodes.\n")
    titles = [f"Of {which}{size}" for size in ("", f", at {LARGE:,}") for which in ("those", "the known classes")]
    print_table(["Classes held back", *titles], (held_back(labels, seed) for seed in SEEDS))


def seconds_to_add(small: Path, large: Path, arguments: Sequence[str | Path]) -> tuple[float, float]:
    """The median of three `pictree add MODEL ARGUMENTS`, each on a fresh copy, after one that fills the caches."""

    def once(model: Path) -> float:
        with tempfile.TemporaryDirectory(dir=model.parent) as scratch:
            copy = shutil.copytree(model, Path(scratch, "model"))
            os.sync()
            return fresh_process(["-m", "pictree", "add", copy, *arguments])[1]

    once(small)
    turns = [(once(small), once(large)) for _ in range(3)]
    return statistics.median(turn[0] for turn in turns), statistics.median(turn[1] for turn in turns)


def timings(labels: dict[Path, str], captions: Path, scratch: Path) -> list[tuple[str, float, float, float]]:
    """Half of the added pictures are of a class that the model lacks, so that a branch is opened and named."""
    files = list(labels)
    unseen = [file for file in files if labels[file] == labels[files[0]]]
    known = [file for file in files if file not in unseen]
    added = unseen[: ADDED // 2] + known[:: len(known) // (ADDED // 2)][: ADDED // 2]
    model = pictree.fit([file for file in known if file not in added], words=captions, progress=False)
    small = model._contents
    vectors = model.add(added)._contents.view.descriptors.astype(np.float32)
    for name, rows in (("old", vectors[:-ADDED]), ("new", vectors[-ADDED:])):
        np.savez(scratch / name, files=[f"{name}{row}" for row in range(len(rows))], embeddings=rows)
    cases = {
        "Pictures with captions, features cached": (small, [*added, "--words", captions]),
        "Rows of `--embeddings`": (
            pictree.fit(embeddings=scratch / "old.npz", progress=False)._contents,
            ["--embeddings", scratch / "new.npz"],
        ),
    }
    rows = []
    for number, (title, (contents, arguments)) in enumerate(cases.items()):
        folders = [stored(one, scratch / f"{number}-{len(one.pictures)}") for one in (contents, enlarged(contents))]
        seconds = seconds_to_add(*folders, arguments)
        rows.append((title, *seconds, seconds[1] / seconds[0]))
    return rows


def stored(contents: Contents, folder: Path) -> Path:
    with writing(folder, Progress()) as writer:
        writer.commit(contents, {}, "")
    return folder


def enlarged(contents: Contents, count: int = LARGE) -> Contents:
    """The model repeated to `count` pictures. Each round has its own leaves and neighbours, and a little noise."""
    tree, size, rng = contents.tree, len(contents.pictures), np.random.default_rng(0)
    turn, rows = np.divmod(np.arange(count), size)
    leaves = np.setdiff1d(np.arange(len(tree.parent)), tree.parent)
    nodes = np.append(np.arange(len(tree.parent)), np.tile(leaves, turn[-1]))
    ends = tree.pictures.node[rows]
    later = len(tree.parent) + (turn - 1) * len(leaves) + np.searchsorted(leaves, ends)
    ends = np.where((turn > 0) & np.isin(ends, leaves), later, ends).astype(np.int32)
    neighbours = tree.neighbours[rows] + size * turn[:, None]

    def noisy(values: np.ndarray) -> np.ndarray:
        return (values * (1 + 0.02 * rng.standard_normal(values.shape, np.float32))).astype(values.dtype)

    large = axes.take(contents.take(rows), axes.NODES, nodes, len(tree.parent))
    tree, files = large.tree, [f"{round_}/{file}" for round_, file in zip(turn, large.pictures.files, strict=True)]
    return replace(
        large,
        pictures=replace(large.pictures, files=files, digests=[f"{row:064x}" for row in range(count)], next_id=0),
        view=replace(large.view, descriptors=noisy(large.view.descriptors)),
        tree=replace(
            tree,
            ids=np.arange(len(nodes)),
            next_id=len(nodes),
            pictures=replace(tree.pictures, node=ends),
            neighbours=np.where(neighbours < count, neighbours, -1).astype(np.int32),
            geometry=replace(tree.geometry, vectors=noisy(tree.geometry.vectors), distinct=np.arange(count)),
            regions=replace(tree.regions, summaries=noisy(tree.regions.summaries)) if tree.regions else None,
        ),
        node_names=[contents.node_names[node] for node in nodes],
    )


def held_back(labels: dict[Path, str], seed: int) -> list[str]:
    """Fit four fifths of 15 classes, and add the rest of them together with the other 6."""
    files, classes = np.array(list(labels)), np.array(list(labels.values()))
    unseen = np.isin(classes, np.random.default_rng(seed).permutation(np.unique(classes))[:6])
    fitted = ~unseen & (np.arange(len(files)) % 5 > 0)
    model = pictree.fit(list(files[fitted]), seed=seed, name=False, progress=False)
    shares = []
    for contents in (model._contents, enlarged(model._contents)):
        grown = model._become(contents).add(list(files[~fitted]))._contents
        ends = dict(zip(grown.pictures.files, grown.tree.pictures.node, strict=True))
        is_apart = np.array([ends.get(file.name, 0) >= len(contents.tree.parent) for file in files])
        shares += [f"{is_apart[some].mean():.0%}" for some in (unseen, ~unseen & ~fitted)]
    return [", ".join(np.unique(classes[unseen])), *shares]
