"""The flat dictionary beside SPAMS and scikit-learn; the coding kernel; threads; and streaming."""

import json
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common import features_of, fresh_process, print_table, timed
from pictree._core.patches import ArrayPatches, Patches
from pictree._core.run import Run
from pictree._core.threads import serial_blas

ATOMS, THREADS, PER_PICTURE, HELD_OUT = 256, 2, 64, 6400
SKLEARN_BATCHES = 50
STREAMED_PICTURES = 100_000


def tokens(data: Path) -> np.ndarray:
    """DINOv2 tokens as the tree sees them, at unit length, with the pictures in random order."""
    from pictree._features.projection import learn_projection, projected
    from pictree._records.features import FeatureSettings

    extracted = features_of(data, "aerial")
    with projected(extracted.patches, learn_projection(extracted, FeatureSettings(), Run()), Run()) as patches:
        order = np.random.default_rng(0).permutation(len(patches.offsets) - 1)
        return unit_rows(np.concatenate([patches.read(picture, picture + 1) for picture in order]))


def colour_patches(data: Path) -> np.ndarray:
    """6 x 6 colour patches, less their mean, at unit length, with the pictures in random order."""
    from pictree._io.pictures.discover import discover
    from pictree._io.pictures.loader import load_picture

    rng, found, patches = np.random.default_rng(0), discover(data / "aerial" / "images"), []
    for picture in rng.permutation(len(found)):
        pixels = np.asarray(load_picture(found[picture].path).image)
        windows = np.lib.stride_tricks.sliding_window_view(pixels, (6, 6, 3))[:, :, 0]
        rows, columns = rng.integers(windows.shape[:2], size=(PER_PICTURE, 2)).T
        patches.append(windows[rows, columns].reshape(PER_PICTURE, -1))
    values = np.concatenate(patches, dtype=np.float32)
    return unit_rows(values - values.mean(axis=1, keepdims=True))


def unit_rows(values: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(values, axis=1)
    return values[lengths > 1e-6] / lengths[lengths > 1e-6, None]


def omp_error(atoms: np.ndarray, patches: np.ndarray) -> float:
    """The mean squared error of a patch, coded by scikit-learn's orthogonal matching pursuit with 5 atoms."""
    from sklearn.linear_model import orthogonal_mp_gram

    atoms = unit_rows(atoms.astype(np.float64))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a few patches need fewer than 5
        codes = orthogonal_mp_gram(atoms @ atoms.T, atoms @ patches.T, n_nonzero_coefs=5)
    return float(np.square(patches - codes.T @ atoms).sum(axis=1).mean())


def learner(name: str) -> Callable[[np.ndarray], np.ndarray]:
    """A function from patches to atoms, with its library imported and its compiled code loaded."""
    if name == "SPAMS":
        import spams

        options = {"iter": 1000, "batchsize": 512, "lambda1": 0.15, "posAlpha": True, "verbose": False}
        return lambda X: spams.trainDL(X.T, K=ATOMS, numThreads=THREADS, **options).T
    if name == "pictree":
        from pictree import BetaProcessDictionaryLearning

        model = BetaProcessDictionaryLearning(ATOMS, random_state=0, n_jobs=THREADS)
        BetaProcessDictionaryLearning(2).fit(np.eye(3))
        return lambda X: model.fit(X).components_
    from sklearn.decomposition import MiniBatchDictionaryLearning

    def fit(X: np.ndarray) -> np.ndarray:
        peer = MiniBatchDictionaryLearning(ATOMS, alpha=0.15, fit_algorithm="cd", positive_code=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            for rows in np.random.default_rng(0).integers(len(X), size=(SKLEARN_BATCHES, 512)):
                peer.partial_fit(X[rows])
        return peer.components_

    return fit


def against_peers(files: dict[str, Path]) -> None:
    def rows():
        for kind, file in files.items():
            held_out, results = np.load(file)[-HELD_OUT:], {}
            for name in ("SPAMS", "pictree", f"scikit-learn, {SKLEARN_BATCHES} batches"):
                output, _, megabytes = fresh_process(["-m", "benchmarks.dictionary", name, file])
                seconds, atoms = json.loads(output)
                results[name] = np.array([seconds, omp_error(np.array(atoms), held_out)])
                yield kind, name, *results[name].tolist(), *(results[name] / results["SPAMS"]).tolist(), megabytes

    print_table(["Patches", "Learner", "Seconds", "Held-out error", "Time / SPAMS", "Error / SPAMS", "Peak MB"], rows())


def sweep_seconds(patches: Patches, run: Run, sweeps: int) -> tuple[float, float, dict[str, np.ndarray]]:
    """The time of the start, the median time of a sweep, and the state at the end if the data are small."""
    from pictree._samplers.dictionary.chain import FlatChain
    from pictree._samplers.dictionary.sampler import PatchSampler
    from pictree._samplers.dictionary.settings import DictionarySettings

    sampler = PatchSampler(patches, DictionarySettings(n_components=ATOMS), 0, run)
    chain = FlatChain(sampler)
    with serial_blas():
        start = timed(chain.start)[1]
        seconds = [timed(lambda sweep=sweep: chain.step(sweep))[1] for sweep in range(sweeps)]
    return start, float(np.median(seconds)), sampler.state() if patches.offsets[-1] < 10**6 else {}


def kernel_rates(values: np.ndarray, state: dict[str, np.ndarray]) -> None:
    """One thread. The kernel's one matrix product, D'x, is 2 P K operations a patch."""
    from scipy import sparse

    from pictree._samplers.dictionary.gibbs import Coder

    def best(work: Callable[[], object]) -> float:
        return min(timed(work)[1] for _ in range(10))

    count, square = 4096, np.ones((1024, 1024), np.float32)
    codes = sparse.csr_array((state["weights"], state["indices"], state["starts"]), (len(values), ATOMS))[:count]
    usage = (np.bincount(state["indices"], minlength=ATOMS) + 1 / ATOMS) / len(values)
    coder = Coder.of(state["atoms"], *state["numbers"][:2], np.log(usage / (1 - usage))[None])
    scale = 2.0 ** round(-0.5 * float(np.log2(np.square(values).mean())))  # the sampler's own
    patches, nodes = values[:count] * scale, np.zeros(count, np.int32)
    with serial_blas():
        peak = 2 * len(square) ** 3 / best(lambda: square @ square)
        rate = count / best(lambda: coder.draw(patches, codes, nodes, 0, 0))
    print_table(
        ["Atoms a patch", "Kernel, patches/s on one thread", "Matrix product, GFLOP/s", "Kernel's share of that"],
        [[codes.nnz / count, rate, peak / 1e9, 2 * coder.atoms.size * rate / peak]],
    )


def vectorised_loops() -> None:
    """Compile each kernel afresh, as cached code cannot be inspected, and look for vector forms of its inner steps."""
    import numba

    from pictree import BetaProcessDictionaryLearning
    from pictree._samplers.dictionary import gibbs, pursuit

    BetaProcessDictionaryLearning(2).fit_transform(np.eye(3))
    vector = r"[\w ]*<\d+ x float>"
    steps = {
        gibbs.scan_atoms: {"bound": r"llvm\.sqrt\.v\d+f32", "scan": "fcmp" + vector, "Gram row": "fsub" + vector},
        pursuit.select_atoms: {"gains": "fdiv" + vector, "argmax": r"llvm\.smax\.v\d+i32", "basis": "fsub" + vector},
    }

    def rows():
        for kernel, patterns in steps.items():
            options = {
                name: kernel.targetoptions[name] for name in ("error_model", "fastmath") if name in kernel.targetoptions
            }
            fresh = numba.njit(kernel.signatures[0], **options)(kernel.py_func)
            code = fresh.inspect_llvm(fresh.signatures[0])
            for step, pattern in patterns.items():
                yield kernel.__name__, step, "yes" if re.search(pattern, code) else "NO"

    print_table(["Kernel", "Inner loop", "Vectorised"], rows())


@dataclass(frozen=True)
class Repeated:
    """Many pictures made by going round a few, read afresh each time as if from disk."""

    values: np.ndarray
    offsets: np.ndarray
    dim: int

    def read(self, start: int, stop: int) -> np.ndarray:
        return self.values.take(np.arange(self.offsets[start], self.offsets[stop]), axis=0, mode="wrap")


def sweeps_by_setting(file: Path) -> dict[str, np.ndarray]:
    values = np.load(file)
    patches = ArrayPatches(values, np.append(np.arange(0, len(values), PER_PICTURE), len(values)))
    results = {f"{jobs} threads": sweep_seconds(patches, Run(jobs=jobs), 5) for jobs in (1, THREADS)}
    first = results["1 threads"][2]
    rows = []
    for name, (start, sweep, state) in results.items():
        same = all(np.array_equal(first[part], state[part]) for part in first)
        rows.append([name.replace("1 threads", "1 thread"), start, sweep, len(values) / sweep, "yes" if same else "NO"])
    print_table([f"{len(values):,} tokens on", "Start, s", "Sweep, s", "Patches/s", "Same bits"], rows)
    return first


def streaming(file: Path) -> None:
    output, _, megabytes = fresh_process(["-m", "benchmarks.dictionary", "stream", file])
    count, (start, sweep) = STREAMED_PICTURES * PER_PICTURE, json.loads(output)
    columns = ["Streamed patches", "Start, s", "Sweep, s", "Patches/s", "Peak MB"]
    print_table(columns, [[f"{count:,}", start, sweep, count / sweep, megabytes]])


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {"tokens": Path(folder, "tokens.npy"), "colour": Path(folder, "colour.npy")}
        np.save(files["tokens"], tokens(data))
        np.save(files["colour"], colour_patches(data))
        against_peers(files)
        kernel_rates(np.load(files["tokens"]), sweeps_by_setting(files["tokens"]))
        vectorised_loops()
        streaming(files["tokens"])


def in_child(name: str, file: str) -> list:
    """What runs in a process of its own, so that its peak memory is its own."""
    values = np.load(file)
    if name == "stream":
        patches = Repeated(values, PER_PICTURE * np.arange(STREAMED_PICTURES + 1), values.shape[1])
        return list(sweep_seconds(patches, Run(jobs=THREADS), 1)[:2])
    fit = learner(name)
    start = time.perf_counter()
    atoms = fit(values[:-HELD_OUT])
    return [time.perf_counter() - start, atoms.tolist()]


if __name__ == "__main__":
    print(json.dumps(in_child(*sys.argv[1:])))
