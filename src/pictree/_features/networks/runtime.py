"""ONNX Runtime: loading it with its telemetry off, and choosing where and how precisely it computes."""

import functools
import io
import os
from contextlib import redirect_stdout
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pictree._core.checks import one_of
from pictree._core.errors import PictreeError
from pictree._core.libraries import library
from pictree._core.run import Progress
from pictree._core.running import DEVICES

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_GPU_BATCH = 32
_FATAL_ONLY, _WARNINGS = 4, 2  # levels of the runtime's log
_INSTALL = "pip install 'onnxruntime-gpu[cuda,cudnn]'"


class Backend(StrEnum):
    INT8 = "int8"  # in our own loop; the others are run by ONNX Runtime
    FLOAT32 = "float32"
    CUDA = "cuda"  # matrix products and attention in half precision
    CUDA_FLOAT32 = "cuda-float32"

    @property
    def on_gpu(self) -> bool:
        return self.startswith("cuda")

    @property
    def batch(self) -> int:
        """How many pictures or texts a graph takes at once. A core gains nothing from more than one."""
        return _GPU_BATCH if self.on_gpu else 1


@functools.cache
def runtime() -> Any:
    """The only place that imports it, here and on Dask workers. The variable is read as the library starts."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    onnxruntime = library("onnxruntime")
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def choose_backend(device: str, precision: str, progress: Progress | None = None) -> Backend:
    """`cuda` is taken on trust until a graph runs, since the GPUs may all be on a cluster's workers."""
    if one_of("The device", device, DEVICES) == "auto" and _built_for_cuda():
        device = "cuda" if _cuda_starts() else "cpu"
        if device == "cpu" and progress and not _told:
            _told.append(True)
            progress.warn(f"Using the CPU, as CUDA could not start. If you have an NVIDIA GPU: {_INSTALL}")
    if device == "cuda":
        return Backend.CUDA_FLOAT32 if precision == "float32" else Backend.CUDA
    return Backend.FLOAT32 if precision == "float32" else Backend.INT8


def _built_for_cuda() -> bool:
    """Told from the runtime's files, so that a run which finds all in the cache need not load it."""
    spec = find_spec("onnxruntime")
    return bool(spec and spec.origin and any(Path(spec.origin).parent.glob("capi/*providers_cuda*")))


def providers(backend: Backend) -> list[Any]:
    if not backend.on_gpu:
        return [CPU]
    if CUDA not in runtime().get_available_providers():
        raise PictreeError(f"This ONNX Runtime has no CUDA. Use --device cpu, or uninstall it and: {_INSTALL}")
    if not _cuda_starts():
        raise PictreeError(f"CUDA could not start. Use --device cpu, or check the NVIDIA driver and: {_INSTALL}")
    return [(CUDA, {"use_tf32": 0}), CPU]


_told: list[bool] = []  # that the CPU stands in, which is said once for all networks


@functools.cache
def _cuda_starts() -> bool:
    """The provider is listed even without a GPU or CUDA's libraries, so only a session can tell."""
    onnxruntime = runtime()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    try:
        with redirect_stdout(io.StringIO()):  # where it complains, and where a table may be going
            onnxruntime.preload_dlls()
            example = library("onnxruntime.datasets").get_example("sigmoid.onnx")
            return CUDA in onnxruntime.InferenceSession(example, providers=[CUDA, CPU]).get_providers()
    except Exception:  # its errors have no common base
        return False
    finally:
        onnxruntime.set_default_logger_severity(_WARNINGS)
