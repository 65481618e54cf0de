"""Products of small integers in each processor's own instructions. All of them give the same sums.

A step multiplies 32 bits from each of a few rows with the 32 bits of each of 64 lanes, and adds the products up: four
unsigned bytes meet four signed ones, or two int16 meet two.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils

LANES = 64

_BYTE, _SHORT, _INT, _INDEX = (ir.IntType(bits) for bits in (8, 16, 32, 64))
Step = Callable[[Any, Any, Any, Any], Any]  # (builder, sums, left, right) gives the new sums, all in one register


@dataclass(frozen=True)
class Instructions:
    register: int  # lanes in one
    at_once: int  # lanes in one pass over the steps, so that the sums of five rows stay in registers
    of_bytes: Step
    of_shorts: Step
    signed: bool = False  # whether the unsigned bytes must be stored less 128


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def pick(builder: Any, first: Any, places: Sequence[int], second: Any = None) -> Any:
    return builder.shuffle_vector(first, second or first, ir.VectorType(_INT, len(places))(list(places)))


def repeated(builder: Any, number: Any, count: int = LANES) -> Any:
    return pick(builder, builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT(0)), [0] * count)


def _as(builder: Any, element: Any, register: Any) -> Any:
    return builder.bitcast(register, ir.VectorType(element, 32 * register.type.count // element.width))


def _assembly(text: str, constraint: str, builder: Any, *registers: Any) -> Any:
    """LLVM would split its intrinsics for VNNI into slower instructions, and often does not know what an ARM has."""
    kind = ir.FunctionType(registers[0].type, [register.type for register in registers])
    return builder.asm(kind, text, f"={constraint},0,{constraint},{constraint}", registers, side_effect=False)


def _x86_shorts(name: str, builder: Any, sums: Any, left: Any, right: Any) -> Any:
    return builder.add(sums, call(builder, name, sums.type, _as(builder, _SHORT, left), _as(builder, _SHORT, right)))


def _x86_bytes(name: str, of_shorts: Step, builder: Any, sums: Any, left: Any, right: Any) -> Any:
    """Two products are first added in 16 bits, and `quantise` sees to it that they fit."""
    shorts = ir.VectorType(_SHORT, 2 * sums.type.count)
    pairs = call(builder, name, shorts, _as(builder, _BYTE, left), _as(builder, _BYTE, right))
    return of_shorts(builder, sums, builder.bitcast(pairs, sums.type), sums.type([0x10001] * sums.type.count))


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
    of_shorts = partial(_x86_shorts, f"llvm.x86.{for_shorts}")
    return partial(_x86_bytes, f"llvm.x86.{for_bytes}", of_shorts), of_shorts


_SDOT = partial(_assembly, ".arch armv8.4-a\nsdot $0.4s, $2.16b, $3.16b", "w")

# By the feature that they need, the quickest first.
INSTRUCTIONS = {
    "avx512vnni": Instructions(16, 64, *_vnni("", "v")),
    "avxvnni": Instructions(8, 16, *_vnni("{vex} ", "x")),
    "avx2": Instructions(8, 16, *_x86("avx2.pmadd.ub.sw", "avx2.pmadd.wd")),
    "ssse3": Instructions(4, 8, *_x86("ssse3.pmadd.ub.sw.128", "sse2.pmadd.wd")),
    "dotprod": Instructions(4, 16, _SDOT, partial(_plain, _SHORT), signed=True),
}
PLAIN = Instructions(4, 8, partial(_plain, _BYTE), partial(_plain, _SHORT), signed=True)


def emit_sums(
    builder: Any, using: Instructions, in_bytes: bool, rows: list[Any], strip: Any, steps: Any, ahead: Any
) -> list[Any]:
    """LANES sums for each of `rows`, against `steps` rows of `strip`. Both are pointers to int32.

    A strip of bytes has one more row, with 128 times the sum of each lane. Such strips come from main memory, so a
    share of the next one is asked for, from the address `ahead` on.
    """
    register, whole = ir.VectorType(_INT, using.register), ir.VectorType(_INT, LANES)
    add = using.of_bytes if in_bytes else using.of_shorts
    results = [cgutils.alloca_once(builder, whole) for _ in rows]
    places = [_INDEX(place) for place in range(0, using.at_once, using.register)]

    def register_at(start: Any, *offsets: Any) -> Any:
        for offset in offsets:
            start = builder.gep(start, [offset])
        return builder.bitcast(start, register.as_pointer())

    def of_strip(step: Any, lane: Any) -> list[Any]:
        row = builder.mul(step, _INDEX(LANES))
        return [builder.load(register_at(strip, row, lane, place), align=4) for place in places]

    with cgutils.for_range_slice(builder, _INDEX(0), _INDEX(LANES), _INDEX(using.at_once)) as (lane, _):
        first = of_strip(steps, lane) if in_bytes and using.signed else [register(None)] * len(places)
        sums = [[cgutils.alloca_once_value(builder, value) for value in first] for _ in rows]
        with cgutils.for_range(builder, steps) as loop:
            if in_bytes:
                soon = cgutils.pointer_add(builder, ahead, builder.mul(loop.index, _INDEX(16)), cgutils.voidptr_t)
                call(builder, "llvm.prefetch.p0", ir.VoidType(), soon, _INT(0), _INT(2), _INT(1))
            shared = of_strip(loop.index, lane)
            for row, held in zip(rows, sums, strict=True):
                own = repeated(builder, builder.load(builder.gep(row, [loop.index])), using.register)
                for right, one in zip(shared, held, strict=True):
                    builder.store(add(builder, builder.load(one), own, right), one)
        for result, held in zip(results, sums, strict=True):
            for place, one in zip(places, held, strict=True):
                target = register_at(builder.bitcast(result, _INT.as_pointer()), lane, place)
                builder.store(builder.load(one), target, align=4)
    return [builder.load(result) for result in results]
