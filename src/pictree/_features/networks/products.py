"""Products of small integers in each processor's own instructions. All of them give the same sums.

A step multiplies 32 bits from each of a few rows with the 32 bits of each of 64 lanes, and adds the products up: four
unsigned bytes meet four signed ones, or two int16 meet two.

A strip has a row for each step. One of bytes has a further row, with 128 times the sum of each lane.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from pictree._features.networks.packing import RUN, STRIP

ROWS = 5  # of a product at once. Their sums fill most of the registers, and 145 tokens make whole tiles.

_BYTE, _SHORT, _INT, _INDEX = (ir.IntType(bits) for bits in (8, 16, 32, 64))
Step = Callable[[Any, Any, Any, Any], Any]  # (builder, sums, left, right) gives the new sums, all in one register


@dataclass(frozen=True)
class Instructions:
    register: int  # lanes in one
    at_once: int  # lanes in one pass over the steps, so that the sums stay in registers
    of_bytes: Step
    of_shorts: Step
    signed: bool = False  # whether the unsigned bytes must be stored less 128
    narrow: bool = False  # whether `of_bytes` gives two sums of 16 bits in each lane


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def pick(builder: Any, first: Any, places: Sequence[int], second: Any = None) -> Any:
    return builder.shuffle_vector(first, second or first, ir.VectorType(_INT, len(places))(list(places)))


def repeated(builder: Any, number: Any, count: int) -> Any:
    return pick(builder, builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT(0)), [0] * count)


def _as(builder: Any, element: Any, register: Any) -> Any:
    return builder.bitcast(register, ir.VectorType(element, 32 * register.type.count // element.width))


def _assembly(text: str, constraint: str, builder: Any, *registers: Any) -> Any:
    """LLVM would split its intrinsics for VNNI into slower instructions, and often does not know what an ARM has."""
    kind = ir.FunctionType(registers[0].type, [register.type for register in registers])
    return builder.asm(kind, text, f"={constraint},0,{constraint},{constraint}", registers, side_effect=False)


def _x86_shorts(name: str, builder: Any, sums: Any, left: Any, right: Any) -> Any:
    return builder.add(sums, call(builder, name, sums.type, _as(builder, _SHORT, left), _as(builder, _SHORT, right)))


def _x86_bytes(name: str, builder: Any, sums: Any, left: Any, right: Any) -> Any:
    shorts = _as(builder, _SHORT, sums)
    pairs = call(builder, name, shorts.type, _as(builder, _BYTE, left), _as(builder, _BYTE, right))
    return builder.bitcast(builder.add(shorts, pairs), sums.type)


def _plain(element: Any, builder: Any, sums: Any, left: Any, right: Any) -> Any:
    each = 32 // element.width
    wide = ir.VectorType(_INT, each * sums.type.count)
    products = builder.mul(*(builder.sext(_as(builder, element, side), wide) for side in (left, right)))
    for first in range(each):
        sums = builder.add(sums, pick(builder, products, range(first, wide.count, each)))
    return sums


def _vnni(prefix: str, constraint: str) -> tuple[Step, Step]:
    of_bytes, of_shorts = (f"{prefix}{name} $3, $2, $0" for name in ("vpdpbusd", "vpdpwssd"))
    return partial(_assembly, of_bytes, constraint), partial(_assembly, of_shorts, constraint)


def _x86(for_bytes: str, for_shorts: str) -> tuple[Step, Step]:
    return partial(_x86_bytes, f"llvm.x86.{for_bytes}"), partial(_x86_shorts, f"llvm.x86.{for_shorts}")


_SDOT = partial(_assembly, ".arch armv8.4-a\nsdot $0.4s, $2.16b, $3.16b", "w")

# By the feature that they need, the quickest first.
INSTRUCTIONS = {
    "avx512vnni": Instructions(16, 64, *_vnni("", "v")),
    "avxvnni": Instructions(8, 16, *_vnni("{vex} ", "x")),
    "avx2": Instructions(8, 16, *_x86("avx2.pmadd.ub.sw", "avx2.pmadd.wd"), narrow=True),
    "ssse3": Instructions(4, 8, *_x86("ssse3.pmadd.ub.sw.128", "sse2.pmadd.wd"), narrow=True),
    "dotprod": Instructions(4, 16, _SDOT, partial(_plain, _SHORT), signed=True),
}
PLAIN = Instructions(4, 8, partial(_plain, _BYTE), partial(_plain, _SHORT), signed=True)


def product_function(module: Any, using: Instructions, in_bytes: bool) -> Any:
    """A function of `module` that writes ROWS rows of STRIP sums, as float32.

    Its arguments are the first row and the bytes between rows, the strip and its steps, where to write, and an address
    from which it asks the memory for 16 bytes a step. It is never inlined: its loop needs all the registers, and the
    compiler would rather keep a caller's constants in them.
    """
    bytes_at, name = cgutils.voidptr_t, f"product_of_{'bytes' if in_bytes else 'shorts'}"
    kind = ir.FunctionType(ir.VoidType(), [bytes_at, _INDEX, bytes_at, _INDEX, bytes_at, bytes_at])
    function = cgutils.get_or_insert_function(module, kind, name)
    if function.is_declaration:
        function.attributes.add("noinline")
        function.attributes.alignstack = 64  # or a sum that waits on the stack may straddle two lines of the cache
        function.linkage = "linkonce_odr"
        _emit(ir.IRBuilder(function.append_basic_block()), using, in_bytes)
    return function


def _emit(builder: Any, using: Instructions, in_bytes: bool) -> None:
    left, stride, strip, steps, result, ahead = builder.function.args
    register, narrow = ir.VectorType(_INT, using.register), in_bytes and using.narrow
    add, run = using.of_bytes if in_bytes else using.of_shorts, RUN if narrow else 1

    def at(start: Any, index: Any, size: int, kind: Any = _BYTE) -> Any:
        return cgutils.pointer_add(builder, start, builder.mul(index, _INDEX(size)), kind.as_pointer())

    def registers(rows: Any, row: Any) -> list[Any]:
        first = at(at(rows, row, 4 * STRIP), lane, 4, register)
        return [builder.gep(first, [_INDEX(place)]) for place in range(using.at_once // using.register)]

    def loaded(rows: Any, row: Any) -> list[Any]:
        return [builder.load(place, align=4) for place in registers(rows, row)]

    with cgutils.for_range_slice(builder, _INDEX(0), _INDEX(STRIP), _INDEX(using.at_once)) as (lane, _):
        results = [registers(result, _INDEX(row)) for row in range(ROWS)]
        zeros = [register(None)] * len(results[0])
        first = loaded(strip, steps) if in_bytes and using.signed else zeros
        sums = [[cgutils.alloca_once_value(builder, value) for value in first] for _ in results]
        with cgutils.for_range(builder, builder.udiv(steps, _INDEX(run))) as loop:
            if in_bytes:
                soon = at(ahead, loop.index, 16 * run)
                call(builder, "llvm.prefetch.p0", ir.VoidType(), soon, _INT(0), _INT(2), _INT(1))
            shared = [loaded(at(strip, loop.index, 4 * STRIP * run), _INDEX(step)) for step in range(run)]
            for row, held in enumerate(sums):
                totals = zeros if narrow else [builder.load(one) for one in held]
                for step, rights in enumerate(shared):
                    word = at(at(at(left, stride, row), loop.index, 4 * run), _INDEX(step), 4, _INT)
                    own = repeated(builder, builder.load(word), using.register)
                    totals = [add(builder, total, own, right) for total, right in zip(totals, rights, strict=True)]
                for total, one in zip(totals, held, strict=True):
                    if narrow:
                        ones = register([0x10001] * using.register)
                        total = using.of_shorts(builder, builder.load(one), total, ones)
                    builder.store(total, one)
        for one, target in zip(chain(*sums), chain(*results), strict=True):
            value = builder.sitofp(builder.load(one), ir.VectorType(ir.FloatType(), using.register))
            builder.store(builder.bitcast(value, register), target, align=4)
    builder.ret_void()
