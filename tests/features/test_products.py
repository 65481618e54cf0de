"""Each processor's instructions against NumPy. Only those that this one has can be run."""

import ctypes

import numpy as np
import pytest
from llvmlite import binding, ir
from numpy._core._multiarray_umath import __cpu_features__

from pictree._features.networks.packing import STRIP, as_strips, quantise
from pictree._features.networks.products import INSTRUCTIONS, PLAIN, ROWS, product_function

STEPS = 24
IS_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))
FEATURES = {"dotprod": __cpu_features__.get("ASIMDDP")} if IS_ARM else binding.get_host_cpu_features()
HERE = [name for name in INSTRUCTIONS if FEATURES.get(name)]

binding.initialize_native_target()
binding.initialize_native_asmprinter()
binding.initialize_native_asmparser()


def product(name, left, right):
    using, in_bytes, module = INSTRUCTIONS.get(name, PLAIN), left.dtype == np.uint8, ir.Module()
    function = product_function(module, using, in_bytes)
    strip = as_strips(right) if in_bytes else right.reshape(STEPS, -1, STRIP).swapaxes(1, 2)
    machine = binding.Target.from_default_triple().create_target_machine(features=f"+{name}" * (name != "plain"))
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    result, stored = np.zeros((ROWS, STRIP), np.float32), left ^ 128 if in_bytes and using.signed else left
    sums = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 6)(engine.get_function_address(function.name))
    sums(stored.tobytes(), stored.strides[0], strip.tobytes(), STEPS, result.ctypes.data, None)
    return result


@pytest.mark.parametrize("name", [*HERE, "plain"])
def test_sums_are_exact_even_at_the_extremes(name):
    rng = np.random.default_rng(0)
    matrix, left = rng.normal(size=(4 * STEPS, STRIP)), rng.integers(256, size=(ROWS, 4 * STEPS), dtype=np.uint8)
    matrix[:, 0], matrix[:, 1], left[0], left[1] = 1, -1, 255, 0
    matrix[:, 2], matrix[:, 3] = np.resize([1, 1, 0, 0, -1, 0, 0, 0], 4 * STEPS), np.resize([1, -1], 4 * STEPS)
    levels = quantise(matrix)[0]
    np.testing.assert_array_equal(product(name, left, levels), left.astype(int) @ levels)
    left, right = (rng.integers(-5000, 5001, shape, np.int16) for shape in [(ROWS, 2 * STEPS), (2 * STEPS, STRIP)])
    np.testing.assert_array_equal(product(name, left, right), (left.astype(int) @ right).astype(np.float32))


@pytest.mark.skipif("avx2" not in HERE, reason="needs AVX2")
def test_control_slightly_larger_weights_do_overflow_with_avx2():
    left, levels = np.full((ROWS, 4 * STEPS), 255, np.uint8), np.full((4 * STEPS, STRIP), 33, np.int8)
    assert (product("avx2", left, levels) < left.astype(int) @ levels).all()
