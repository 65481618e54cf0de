"""The networks beside transformers on PyTorch and beside the processor's peak, with all it has and with AVX2 alone.

Each contender runs on one thread in a process of its own, from the bytes of files to vectors, after a warm-up. The
quickest of several turns counts, as other users of a machine can halve the speed of any one.
"""

import os
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from benchmarks.common import fresh_process, print_table, timed
from pictree._core.run import Run
from pictree._features.describer import Describer
from pictree._features.extract import extract
from pictree._features.networks import dinov2, siglip
from pictree._io.pictures.discover import discover
from pictree._records.features import FeatureSettings

AVX2_ONLY = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
PEER, BATCH = "transformers", 16
COUNTS, TURNS = {"DINOv2": 16, "SigLIP": 4}, 12
SIZES = {"DINOv2": (145, 384), "SigLIP": (196, 768)}  # tokens and width, in each of 12 blocks


def main(data: Path) -> None:
    rows = []
    for processor, variables in (("As it is", {}), ("AVX2 alone", AVX2_ONLY)):
        peak = _contender("peak", "pictree", data, variables)[1]
        for network, (tokens, width) in SIZES.items():
            (ours, seconds), (theirs, peer) = (_contender(network, by, data, variables) for by in ("pictree", PEER))
            cosines = (ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
            products = 12 * tokens * width * (12 * width + 2 * tokens)
            figures = [1e3 * seconds, 1e3 * peer, peer / seconds, f"{products * peak / seconds:.0%}"]
            rows.append([processor, network, *figures, f"{cosines.mean():.4f}"])
    print_table(["Processor", "Network", "CPU ms", "PyTorch", "Times as fast", "Share of peak", "Mean cosine"], rows)
    print_table(["Dask workers", "DINOv2, pictures/s", "SigLIP", "Client's CPU ms, DINOv2", "SigLIP"], _scaling(data))


def _contender(work: str, by: str, data: Path, variables: dict[str, str]) -> tuple[np.ndarray, float]:
    """The vectors, and the CPU seconds for each."""
    variables = variables | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "vectors.npy")
        seconds = float(fresh_process(["-m", "benchmarks.features", work, by, data, file], variables)[0])
        return np.load(file).astype(np.float32), seconds


def _scaling(data: Path):
    """Workers of one thread each, on this machine."""
    from distributed import Client

    found, network = discover(data / "everyday" / "images")[:192], siglip.Siglip(None, Run())
    files = [(row, picture.path.read_bytes()) for row, picture in enumerate(found[:48])]

    def rates(run: Run) -> list[float]:
        def describe() -> int:
            with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, PICTREE_CACHE=scratch):
                return len(extract(found, FeatureSettings(), run).found)

        figures = []
        for work in (describe, lambda: len(list(network.embed_files(files, run)))):
            work()
            start = time.process_time()
            count, seconds = timed(work)
            figures.append([count / seconds, 1e3 * (time.process_time() - start) / count])
        return np.ravel(figures, "F").tolist()

    for workers in sorted({1, 2, Run().jobs}):
        with Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
            yield [workers, *rates(Run(jobs=1, client=client))]


def scores(descriptors: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    from scipy.cluster.hierarchy import fcluster, linkage
    from sklearn.metrics import adjusted_mutual_info_score

    from pictree._core.neighbours import nearest
    from pictree._core.space import Space

    vectors = Space.learn(descriptors).embed(descriptors)
    groups = fcluster(linkage(vectors, "ward"), len(set(labels)), "maxclust")
    precision = (labels[nearest(vectors, 5, 1)[0]] == labels[:, None]).mean()
    return float(precision), float(adjusted_mutual_info_score(labels, groups))


def by_pictree(network: str) -> Callable[[list[bytes]], list]:
    if network == "SigLIP":
        return siglip.Siglip(None, Run(jobs=1, device="cpu"))
    describer = Describer(FeatureSettings(), "cpu")
    return lambda files: [entry["descriptor"] for entry in describer(files)]


def by_transformers(network: str) -> Callable[[list[bytes]], np.ndarray]:
    import torch
    import transformers

    release, side = (dinov2.RELEASE, FeatureSettings().size) if network == "DINOv2" else (siglip.RELEASE, 224)
    mean, spread = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]) if network == "DINOv2" else (0.5, 0.5)
    model = transformers.AutoModel.from_pretrained(release.locate(None, Run().progress))

    @torch.inference_mode()
    def embed(files: list[bytes]) -> torch.Tensor:
        squares = [Image.open(BytesIO(file)).convert("RGB").resize((side, side)) for file in files]
        pixels = torch.tensor((np.array(squares) / 255 - mean) / spread, dtype=torch.float32).permute(0, 3, 1, 2)
        if network == "SigLIP":
            return model.vision_model(pixels).pooler_output
        tokens = model(pixels).last_hidden_state
        return torch.hstack([tokens[:, 0], tokens[:, 1:].mean(dim=1)])

    return lambda files: torch.vstack([embed(files[at : at + BATCH]) for at in range(0, len(files), BATCH)]).numpy()


def _peak() -> float:
    """CPU seconds for one product of bytes, in the networks' own instructions, on numbers that stay in the cache."""
    import numba

    from pictree._features.networks.int8 import _aligned
    from pictree._features.networks.lanes import product
    from pictree._features.networks.packing import STRIP
    from pictree._features.networks.products import ROWS

    @numba.njit
    def repeat(left, right, tile, times):
        for turn in range(times):
            product(left, turn % 2, right, 0, 96, tile)

    arrays = _aligned(ROWS + 1, 384, np.uint8), _aligned(97, 4 * STRIP, np.int8), _aligned(ROWS, STRIP)
    repeat(*arrays, 1)
    return _quickest(lambda: repeat(*arrays, 10**5), 10 * TURNS) / (10**5 * ROWS * STRIP * 384)


def _quickest(work: Callable[[], object], turns: int) -> float:
    return min(timeit.Timer(work, timer=time.process_time).repeat(turns, 1))


def _contend(work: str, by: str, data: str, output: str) -> None:
    if work == "peak":
        np.save(output, [])
        return print(_peak())
    files = [picture.path.read_bytes() for picture in discover(Path(data, "everyday", "images"))[: COUNTS[work]]]
    embed = by_transformers(work) if by == PEER else by_pictree(work)
    np.save(output, embed(files))
    print(_quickest(lambda: embed(files), TURNS) / len(files))


if __name__ == "__main__":
    _contend(*sys.argv[1:])
