"""Compiling ahead of the first fit."""

import os
import subprocess
import sys
from types import SimpleNamespace

from pictree._subjects.compiling import _is_missing

SIGNATURES = """
import gc
import numpy as np
from numba.core.dispatcher import Dispatcher
from pictree._core.patches import ArrayPatches
from pictree._core.run import Run
from pictree._subjects import compiling
from pictree._subjects.fit import fit_tree
from pictree._subjects.settings import TreeSettings

def signatures():
    kernels = (one for one in gc.get_objects() if isinstance(one, Dispatcher))
    return {(one.__name__, kinds) for one in kernels for kinds in one.signatures if "pictree" in one.__module__}

for exercise, _ in compiling._EXERCISES.values():
    exercise()
before, rng = signatures(), np.random.default_rng(0)
patches = ArrayPatches.of([rng.normal(size=(8, 16)) + 5 * np.eye(16)[m % 3] for m in range(40)])
fit_tree(patches, patches.values[::8], [["a"], ["b"]] * 20, TreeSettings.of(n_components=8, n_sweeps=2), 0, Run(1))
print(len(before) > 10, signatures() - before)
"""


def test_a_default_fit_needs_no_kernel_that_was_not_compiled_ahead():
    done = subprocess.run([sys.executable, "-c", SIGNATURES], capture_output=True, text=True)
    assert done.stdout.strip() == "True set()", done.stderr


def test_a_kernel_is_missing_until_it_has_been_cached_since_the_installation(tmp_path):
    stats = SimpleNamespace(cache_path=str(tmp_path))
    kernel = SimpleNamespace(stats=stats, py_func=_is_missing, signatures=[], __name__="move")
    assert _is_missing(kernel)
    (index := tmp_path / "moves.move-12.py311.nbi").touch()
    assert not _is_missing(kernel)
    os.utime(index, (0, 0))
    assert _is_missing(kernel)
    stats.cache_path = None
    assert not _is_missing(kernel)
