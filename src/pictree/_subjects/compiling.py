"""Compiling the default sampler in other processes while the pictures are read, on the first run after installing.

Each process runs its kernels on a few made-up pictures, which leaves them in Numba's cache. Whatever goes wrong here,
the fit still compiles what it does not find there.
"""

import gc
import os
import subprocess
import sys
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from scipy import sparse

from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._records.shape import Shape
from pictree._samplers.dictionary.gibbs import scan_atoms
from pictree._samplers.dictionary.sampler import DictionarySettings, NodePrior, PatchSampler
from pictree._subjects.channels import blank_channel, evidence_of
from pictree._subjects.node_atoms import node_atoms_of
from pictree._subjects.shape.moves import PICTURE, attempt
from pictree._subjects.shape.sampler import ShapeSampler, first_scales
from pictree._subjects.shape.target import Rules
from pictree._subjects.ward import ward


def _moves() -> None:
    evidence = evidence_of([blank_channel(2)], sparse.csr_array((2, 2)))
    shapes = ShapeSampler(Shape(np.array([-1]), np.zeros(2, np.int64)), evidence, Rules(first_scales(1, 1), 1, 2, 1))
    shapes.move(PICTURE, 1, np.random.default_rng(0))


def _atoms() -> None:
    patches, paths = ArrayPatches.of([np.eye(4)] * 2), np.zeros((2, 1), np.int32)
    with PatchSampler(patches, DictionarySettings(n_atoms=2, warm_up_batches=1), 0, Run(1)) as sampler:
        sampler.start()
        halves = np.full((1, 2), np.log(0.5))
        sampler.sweep(0, NodePrior(halves, halves, paths, np.zeros((2, 1))))
        node_atoms_of(sampler.codes(), patches.offsets, paths, np.array([-1]))
    ward(np.eye(2))


_EXERCISES: dict[str, tuple[Callable[[], None], Any]] = {"moves": (_moves, attempt), "atoms": (_atoms, scan_atoms)}


class Compilation:
    """Starts at once, and stops when it is no longer referred to."""

    def __init__(self, preset: str, run: Run) -> None:
        self._progress = run.progress
        needed = list(_EXERCISES) if preset == "default" else ["atoms"]
        missing = [name for name in needed if sys.executable and run.jobs > 1 and _is_missing(_EXERCISES[name][1])]
        self._processes = [
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, name],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for name in missing
        ]
        weakref.finalize(self, _stop, self._processes)

    def wait(self) -> None:
        if any(process.poll() is None for process in self._processes):
            self._progress.say("Compiling the sampler. Later runs skip this.")
        for process in self._processes:
            process.wait()


def _is_missing(kernel: Any) -> bool:
    """Whether Numba can cache `kernel`, and has not done so since either was installed."""
    folder, source = kernel.stats.cache_path, Path(kernel.py_func.__code__.co_filename)
    if folder is None or kernel.signatures:
        return False
    installed = max(file.stat().st_mtime for file in (source, Path(numba.__file__)))
    return all(index.stat().st_mtime < installed for index in Path(folder).glob(f"*.{kernel.__name__}-*.nbi"))


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.kill()
        process.wait()


if __name__ == "__main__":
    gc.disable()  # the compiler makes millions of objects, and collecting them takes a tenth of its time
    _EXERCISES[sys.argv[1]][0]()
    os._exit(0)
