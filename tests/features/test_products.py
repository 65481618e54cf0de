"""Each processor's instructions against NumPy. Only those that this one has can be run."""

import ctypes

import numpy as np
import pytest
from llvmlite import binding, ir
from numpy._core._multiarray_umath import __cpu_features__

from pictree._features.networks.packing import quantise
from pictree._features.networks.products import INSTRUCTIONS, LANES, PLAIN, emit_sums

STEPS, ROWS = 24, 5
IS_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))
FEATURES = {"dotprod": __cpu_features__.get("ASIMDDP")} if IS_ARM else binding.get_host_cpu_features()
HERE = [name for name in INSTRUCTIONS if FEATURES.get(name)]

binding.initialize_native_target()
binding.initialize_native_asmprinter()
binding.initialize_native_asmparser()


def module_for(using, in_bytes):
    """A function `sums(left, strip, result)`."""
    word, index, module = ir.IntType(32), ir.IntType(64), ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [word.as_pointer()] * 3), "sums")
    builder, (left, strip, result) = ir.IRBuilder(function.append_basic_block()), function.args
    rows = [builder.gep(left, [index(row * STEPS)]) for row in range(ROWS)]
    for row, sums in enumerate(emit_sums(builder, using, in_bytes, rows, strip, index(STEPS), strip)):
        builder.store(sums, builder.bitcast(builder.gep(result, [index(row * LANES)]), sums.type.as_pointer()), align=4)
    builder.ret_void()
    return binding.parse_assembly(str(module))


def product(name, left, right):
    using, in_bytes = INSTRUCTIONS.get(name, PLAIN), left.dtype == np.uint8
    strip = right.reshape(STEPS, -1, LANES).swapaxes(1, 2).tobytes() + (128 * right.sum(axis=0, dtype="i4")).tobytes()
    machine = binding.Target.from_default_triple().create_target_machine(features=f"+{name}" * (name != "plain"))
    engine = binding.create_mcjit_compiler(module_for(using, in_bytes), machine)
    engine.finalize_object()
    result, stored = np.zeros((ROWS, LANES), np.int32), left ^ 128 if in_bytes and using.signed else left
    sums = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(engine.get_function_address("sums"))
    sums(stored.tobytes(), strip, result.ctypes.data)
    return result


@pytest.mark.parametrize("name", [*HERE, "plain"])
def test_sums_are_exact_even_at_the_extremes(name):
    rng = np.random.default_rng(0)
    matrix, left = rng.normal(size=(4 * STEPS, LANES)), rng.integers(256, size=(ROWS, 4 * STEPS), dtype=np.uint8)
    matrix[:, 0], matrix[:, 1], left[0], left[1] = 1, -1, 255, 0
    levels = quantise(matrix)[0]
    np.testing.assert_array_equal(product(name, left, levels), left.astype(int) @ levels)
    left, right = (rng.integers(-5000, 5001, shape, np.int16) for shape in [(ROWS, 2 * STEPS), (2 * STEPS, LANES)])
    np.testing.assert_array_equal(product(name, left, right), left.astype(int) @ right)


@pytest.mark.skipif("avx2" not in HERE, reason="needs AVX2")
def test_control_weights_that_use_all_eight_bits_do_overflow_with_avx2():
    left, levels = np.full((ROWS, 4 * STEPS), 255, np.uint8), np.full((4 * STEPS, LANES), 127, np.int8)
    assert (product("avx2", left, levels) < left.astype(int) @ levels).all()
