import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding

from pictree._core.errors import PictreeError
from pictree._core.run import Progress
from pictree._core.threads import in_order
from pictree._features.describer import Describer
from pictree._features.networks.dinov2 import RELEASES, Dinov2
from pictree._features.networks.packing import pack, rotate
from pictree._features.networks.runtime import Backend
from pictree._features.networks.transformer import Block, Linear, Transformer
from pictree._features.tokens import patches_of, stored_tokens, tokens_of
from pictree._records.features import NETWORKS, FeatureSettings
from tests.features.samples import picture, tokens, write_tiny_dinov2


@pytest.fixture
def weights(tmp_path):
    return write_tiny_dinov2(tmp_path / "weights")


@pytest.mark.parametrize("width", [15, 384])
def test_the_rotation_keeps_means_and_angles_and_spreads_a_spike(width):
    matrix = rotate(np.eye(width))
    np.testing.assert_allclose(matrix @ matrix.T, np.eye(width), atol=1e-5)
    np.testing.assert_allclose(matrix.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(rotate(matrix, back=True), np.eye(width), atol=1e-5)
    assert np.abs(matrix).max() < 4 / width**0.5


@pytest.mark.parametrize(("size", "hidden"), [(28, 512), (98, 200), (168, 512)])  # 5 to 145 tokens
def test_int8_stays_close_to_float32(size, hidden, tmp_path):
    weights = write_tiny_dinov2(tmp_path / "weights", width=128, hidden=hidden)
    exact, quick = (tokens(weights, size, backend, picture(0)) for backend in ("float32", "int8"))
    assert 0 < np.linalg.norm(quick - exact) / np.linalg.norm(exact) < 0.03


def test_int8_gives_the_same_bits_on_any_thread_and_after_any_picture(weights):
    network = Dinov2(weights, 84, Backend.INT8, Progress())
    squares = [[np.asarray(picture(seed, (84, 84)))] for seed in range(12)]
    forward = [patches for [(_, patches)] in map(network, squares)]
    backward = [patches for [(_, patches)] in in_order(network, squares[::-1], 3)]
    assert np.array_equal(forward, backward[::-1])


def test_a_processor_with_avx2_alone_gives_the_same_bits(weights, tmp_path):
    features = binding.get_host_cpu_features()
    if not (features.get("avx512vnni") or features.get("avxvnni")):
        pytest.skip("this processor has no VNNI to compare AVX2 with")
    program = (
        "import sys; from tests.features.samples import *;"
        "sys.stdout.buffer.write(tokens(sys.argv[1], 84, 'int8', picture(0)).tobytes())"
    )
    plain = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "PICTREE_CACHE": str(tmp_path / "other")}
    there = subprocess.check_output([sys.executable, "-c", program, weights], env=os.environ | plain)
    assert there == tokens(weights, 84, "int8", picture(0)).tobytes()


def test_layers_that_would_write_past_the_arrays_are_refused():
    block = Block(
        *(Linear(np.ones(shape), np.ones(shape[1])) for shape in [(64, 192), (64, 64), (64, 256), (256, 128)])
    )
    with pytest.raises(PictreeError, match="differ in width"):
        pack(Transformer(np.ones((5, 64)), None, [block], 1, 1e-6, "gelu"), 1)


def test_heads_of_another_width_are_run_in_float32(tmp_path):
    weights = write_tiny_dinov2(tmp_path / "weights", width=32)
    assert np.array_equal(*(tokens(weights, 56, backend, picture(0)) for backend in ("int8", "float32")))


@pytest.mark.parametrize(("across", "kept"), [(12, 12), (24, 16)])
def test_tokens_are_stored_in_bytes_and_pooled_by_area(across, kept):
    grid = np.random.default_rng(0).normal(size=(across, across, 5)).astype(np.float32)
    entry = stored_tokens(grid.reshape(-1, 5))
    fine = grid.repeat(48 // across, axis=0).repeat(48 // across, axis=1)
    for found, side in ((tokens_of(entry), kept), (patches_of(entry), 8)):
        means = fine.reshape(side, 48 // side, side, 48 // side, 5).mean(axis=(1, 3))
        np.testing.assert_allclose(found, means.reshape(-1, 5), atol=0.02)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "lacks model.safetensors"),
        ("model.safetensors", "cut short", "Cannot read the weights"),
        ("config.json", "[", "not a network's configuration"),
        ("config.json", '{"model_type": "siglip"}', "type siglip, but dinov2"),
        ("config.json", '{"model_type": "dinov2", "use_swiglu_ffn": true}', "not supported"),
        ("config.json", '{"model_type": "dinov2", "num_attention_heads": 5}', "do not fit"),
    ],
)
def test_a_wrong_folder_of_weights_gets_a_plain_message(weights, tmp_path, file, content, message):
    path = tmp_path / "weights" / file
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(PictreeError, match=message):
        tokens(weights, 56, "int8", picture(0))


def test_every_network_that_can_be_named_has_a_backbone_and_a_cache_of_its_own():
    assert tuple(RELEASES) == NETWORKS
    assert len({str(Describer(FeatureSettings(kind), "cpu", Progress()).identity) for kind in NETWORKS}) == len(
        NETWORKS
    )
