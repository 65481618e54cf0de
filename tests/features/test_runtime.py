"""Telemetry, the choice of device, and the GPU's graphs, which are run here by the CPU."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from pictree._core.errors import PictreeError
from pictree._core.run import Run
from pictree._features.extract import extract
from pictree._features.networks import graph, runtime, session
from pictree._features.networks.runtime import CPU, CUDA, choose_backend
from pictree._records.features import FeatureSettings
from tests.features.samples import Heard, everything, picture, tokens, write_pictures, write_tiny_dinov2

SPY = """
import os
print("variable", os.environ["ORT_DISABLE_TELEMETRY"])
disable_telemetry_events = lambda: print("disabled")
get_available_providers = lambda: print("used") or []
"""


def test_telemetry_is_off_before_the_runtime_loads(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(SPY)
    program = (
        "from pictree._features.networks import dinov2, runtime, siglip; runtime.runtime().get_available_providers()"
    )
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["variable 1", "disabled", "used"]


@pytest.fixture
def install(monkeypatch, tmp_path):
    """Make the runtime list CUDA. It `starts` only if its libraries were loaded first."""
    onnxruntime, loaded = runtime.runtime(), []

    def gpu_build(starts):
        def start(model, providers):
            print("EP Error")
            if starts == "raises":
                raise RuntimeError("no driver")
            return SimpleNamespace(get_providers=lambda: [CUDA, CPU] if starts and loaded else [CPU])

        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
        (tmp_path / "capi" / "libonnxruntime_providers_cuda.so").touch()
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: loaded.append(True))
        monkeypatch.setattr(onnxruntime, "InferenceSession", start)

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CPU])
    (tmp_path / "capi").mkdir()
    monkeypatch.setattr(runtime, "find_spec", lambda name: SimpleNamespace(origin=tmp_path / "__init__.py"))
    monkeypatch.setattr(runtime, "_told", [])
    runtime._cuda_starts.cache_clear()
    yield gpu_build
    runtime._cuda_starts.cache_clear()


def test_auto_takes_a_gpu_that_starts(install):
    heard = Heard()
    assert choose_backend("auto", "int8", heard) == "int8"
    install(starts=True)
    assert [choose_backend("auto", precision, heard) for precision in ("int8", "float32")] == ["cuda", "cuda-float32"]
    assert (choose_backend("cpu", "int8", heard), heard.lines) == ("int8", [])


def test_pictures_that_are_in_the_cache_need_no_runtime(tmp_path):
    settings = FeatureSettings(size=56, weights=write_tiny_dinov2(tmp_path / "weights"), precision="float32")
    extract(write_pictures(tmp_path / "pictures", 2), settings, Run())
    program = (
        "import sys; from pictree._app.sources import *;"
        f"assert len(extract(discover('pictures'), {settings!r}, Run()).found) == 2;"
        "assert not {'onnx', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.parametrize("starts", [False, "raises"])
def test_auto_falls_back_to_the_cpu_and_says_so_once(starts, install, capsys):
    install(starts)
    heard = Heard()
    assert [choose_backend("auto", "int8", heard) for _ in range(2)] == ["int8", "int8"]
    assert len(heard.lines) == 1 and "Using the CPU" in heard.lines[0]
    assert capsys.readouterr().out == ""


def test_a_gpu_that_is_demanded_and_missing_gets_a_plain_message(install, tmp_path):
    weights = write_tiny_dinov2(tmp_path / "weights")
    with pytest.raises(PictreeError, match=r"has no CUDA.*onnxruntime-gpu"):
        tokens(weights, 56, "cuda", picture(0))
    install(starts=False)
    with pytest.raises(PictreeError, match=r"could not start.*--device cpu"):
        tokens(weights, 56, "cuda", picture(0))


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 5e-3)])
def test_the_batched_graph_gives_each_picture_its_own_features(precision, tolerance, tmp_path, monkeypatch):
    found = write_pictures(tmp_path / "pictures", 40)
    found[7].path.write_bytes(found[7].path.read_bytes()[:200])
    weights, sizes, run = write_tiny_dinov2(tmp_path / "weights"), [], session.Network.run
    exact = extract(found, FeatureSettings(size=56, weights=weights, precision="float32"), Run(device="cpu"))
    for module in (session, graph):
        monkeypatch.setattr(module, "providers", lambda backend: [CPU])
    monkeypatch.setattr(session.Network, "run", lambda self, inputs: sizes.append(len(inputs)) or run(self, inputs))

    settings = FeatureSettings(size=56, weights=weights, precision=precision)
    batched = extract(found, settings, Run(jobs=2, device="cuda"))
    assert sorted(sizes) == [8, 31] and batched.skipped == exact.skipped != []
    ours, theirs = (extracted.descriptors.astype(np.float32) for extracted in (batched, exact))
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    assert (1e-4 if precision == "int8" else 0) <= error < tolerance  # half precision does round

    expected = everything(batched)[20:21]
    monkeypatch.setenv("PICTREE_CACHE", str(tmp_path / "another cache"))
    assert everything(extract(found[21:22], settings, Run(device="cuda"))) == expected
