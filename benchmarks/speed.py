"""Whole fits beside their peers in one run. Commands are fresh processes, timed from the start of Python.

A cold fit has no pictures in its cache, and runs once. A warm one is the median of three turns.
"""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.common import fresh_process, print_table
from benchmarks.features import AVX2_ONLY
from benchmarks.library import fit_until
from pictree._io.store.reader import read_model

TURNS = 3


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        caches = {"PICTREE_CACHE": f"{scratch}/cache", "NUMBA_CACHE_DIR": f"{scratch}/kernels"}
        with mock.patch.dict(os.environ, caches):
            print_table(["Work", "Ratio", "Ours", "The peer"], rows(data, Path(scratch)))


def compared(work, ours, theirs):
    return [work, ours[0] / theirs[0], *("{:.1f} s, {:,.0f} MB".format(*one) for one in (ours, theirs))]


def rows(data, scratch):
    things, everyday = data / "things" / "images", data / "everyday" / "images"
    model, vectors = scratch / "model", scratch / "vectors.npy"

    def fit(*arguments):
        shutil.rmtree(model, ignore_errors=True)
        return fresh_process(["-m", "pictree", "fit", *arguments, "-o", model])[1:]

    def peer(method, source):
        return fresh_process(["-m", "benchmarks.peers", method, source])[1:]

    def forget_pictures():
        for part in [model, *(scratch / "cache").iterdir()]:
            if not part.name.startswith("networks"):
                shutil.rmtree(part, ignore_errors=True)

    first = fit(everyday)
    forget_pictures()
    second = fit(everyday)
    yield compared("The first run after installing, against the second, on `everyday`", first, second)
    yield compared("A cold `fit` of `everyday`, all seen, against SigLIP alone", second, peer("siglip", everyday))

    fit(things, "--no-name", "--no-attributes")
    contents = read_model(model).contents
    np.save(vectors, contents.view.descriptors)
    np.savez(named := scratch / "named.npz", files=contents.pictures.files, embeddings=contents.view.descriptors)
    peer("evoc", vectors)  # which fills its cache of compiled code
    turns = [
        [
            fit(things, "--no-name", "--no-attributes"),
            fit("--embeddings", named, "--no-attributes"),
            peer("hdbscan", vectors),
            peer("evoc", vectors),
        ]
        for _ in range(TURNS)
    ]
    warm, bare, *peers = np.median(turns, axis=0).tolist()
    for name, theirs in zip(("UMAP + HDBSCAN", "EVoC"), peers, strict=True):
        yield compared(f"A warm `fit --no-name --no-attributes` of `things`, against {name}", warm, theirs)
    yield compared("`fit --embeddings --no-attributes` of the peers' own input, against EVoC", bare, peers[1])

    with mock.patch.dict(os.environ, AVX2_ONLY):
        fit(*sorted(everyday.iterdir())[:60])  # which compiles for that processor
        forget_pictures()
        work = "With AVX2 alone, a cold `fit` of `things` to its first report, against PyTorch + UMAP + HDBSCAN"
        yield compared(work, fit_until(things, model, "A first report"), peer("hdbscan", things))
