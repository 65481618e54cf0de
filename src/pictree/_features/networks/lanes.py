"""Rows of 16 floats as values in Numba, which the compiler keeps in vector registers, and their matrix products.

Nothing is left for the compiler to fuse or reorder, so processors round alike. Numba's cache does not notice a change
to this file or to `products.py`. After one, delete the cache of `int8.py`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy._core._multiarray_umath import __cpu_features__

from pictree._features.networks.packing import STRIP
from pictree._features.networks.products import (
    INSTRUCTIONS,
    PLAIN,
    ROWS,
    Instructions,
    call,
    pick,
    product_function,
    repeated,
)

LANES = 16

_INT, _INDEX, _FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()
_INTS, _FLOATS = ir.VectorType(_INT, LANES), ir.VectorType(_FLOAT, LANES)
_ROUNDER = _FLOATS([1.5 * 2**23] * LANES)
_POWER_OF_TWO = (0.9999246, 0.6931367, 0.2426395, 0.0558383)  # a cubic for -0.5 to 0.5

intrinsic: Any = extending.intrinsic  # whose annotations count the typing context as an argument
binding.initialize_native_asmparser()


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _instructions(context: Any) -> Instructions:
    """For the processor that Numba compiles for. LLVM leaves ARM's dot products out of its features; NumPy knows."""
    features = context.codegen().magic_tuple()[2].split(",") + ["+dotprod"] * __cpu_features__.get("ASIMDDP", False)
    return next((found for name, found in INSTRUCTIONS.items() if f"+{name}" in features), PLAIN)


def _times_plus(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, a, b, c)


def _rounded(builder: Any, values: Any) -> Any:
    """Adding `_ROUNDER` leaves the nearest integer in the low bits of a float. The high ones are to be cut off."""
    return builder.bitcast(builder.fadd(values, _ROUNDER), _INTS)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """`emit(builder, *values)`, with each plain number among the arguments repeated in all lanes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            value if kind == _lanes else repeated(builder, context.cast(builder, value, kind, types.float32), LANES)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return emit(builder, *values)

    return lower


def _define(sign: Any, instruction: str) -> None:
    type_callable(sign)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(sign, *kinds)(_lowering(lambda builder, a, b: getattr(builder, instruction)(a, b)))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b, flags=["nnan", "nsz"]), a, b, flags=["nnan", "nsz"])


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b, flags=["nnan", "nsz"]), a, b, flags=["nnan", "nsz"])


def _lane_by_lane(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b: (_lanes(a, b), _lowering(emit)))


def _over_the_lanes(join: Callable[..., Any]) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        while half := a.type.count // 2:
            a = join(builder, pick(builder, a, range(half)), pick(builder, a, range(half, 2 * half)))
        return builder.extract_element(a, _INT(0))

    return intrinsic(lambda typing, a: (types.float32(a), _lowering(emit)))


larger, smaller = map(_lane_by_lane, (_larger, _smaller))
highest, lowest, total = map(_over_the_lanes, (_larger, _smaller, ir.IRBuilder.fadd))


@intrinsic
def times_plus(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    return _lanes(a, b, c), _lowering(_times_plus)


@intrinsic
def filled(typing: Any, number: Any) -> Any:
    return _lanes(number), _lowering(lambda builder, value: value)


@intrinsic
def exp2(typing: Any, powers: Any) -> Any:
    """For powers from -126 to 127, to four digits."""

    def emit(builder: Any, x: Any) -> Any:
        whole = _rounded(builder, x)
        part = builder.fsub(x, builder.fsub(builder.bitcast(whole, _FLOATS), _ROUNDER))
        result = _FLOATS([_POWER_OF_TWO[-1]] * LANES)
        for term in _POWER_OF_TWO[-2::-1]:
            result = _times_plus(builder, result, part, _FLOATS([term] * LANES))
        exponent = builder.shl(whole, _INTS([23] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(result, _INTS), exponent), _FLOATS)

    return _lanes(powers), _lowering(emit)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any], target: Any) -> Any:
    item = cgutils.get_item_pointer(context, builder, kind, context.make_array(kind)(context, builder, array), index)
    return builder.bitcast(item, target.as_pointer())


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + LANES]`, of float32."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1:], _FLOATS), align=4)

    return _lanes(array, types.intp, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    """The reverse of `load`. An array of integers gets the nearest ones, which must fit. Bytes are for `product`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = arguments[3]
        if array.dtype != types.float32:
            value = builder.trunc(_rounded(builder, value), ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES))
        if array.dtype == types.uint8 and _instructions(context).signed:
            value = builder.xor(value, value.type([128] * LANES))
        builder.store(value, _address(context, builder, array, arguments[0], arguments[1:3], value.type), align=1)

    return types.void(array, types.intp, types.intp, _lanes), lower


@intrinsic
def store_pairs(typing: Any, array: Any, row: Any, column: Any, even: Any, odd: Any) -> Any:
    """`store` for an array of int32, with two int16 in each lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        low, high = (_rounded(builder, value) for value in arguments[3:])
        pairs = builder.or_(builder.and_(low, _INTS([0xFFFF] * LANES)), builder.shl(high, _INTS([16] * LANES)))
        builder.store(pairs, _address(context, builder, array, arguments[0], arguments[1:3], _INTS), align=4)

    return types.void(array, types.intp, types.intp, _lanes, _lanes), lower


@intrinsic
def product(typing: Any, left: Any, row: Any, right: Any, first: Any, steps: Any, tile: Any) -> Any:
    """Fill `tile` with ROWS rows of `left` from `row` on, times the strip at `right[first]`. See `products.py`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lefts, row, rights, first, steps, tiles = arguments
        rows, strip, result = (
            _address(context, builder, kind, array, [index, _INDEX(0)], ir.IntType(8))
            for kind, array, index in ((left, lefts, row), (right, rights, first), (tile, tiles, _INDEX(0)))
        )
        stride = builder.extract_value(context.make_array(left)(context, builder, lefts).strides, 0)
        # Weights come from main memory, so each tile asks for a sixteenth of a strip, from the end of this one on.
        share = builder.add(_INDEX(4 * STRIP), builder.mul(_INDEX(16), builder.udiv(row, _INDEX(ROWS))))
        function = product_function(builder.module, _instructions(context), left.dtype == types.uint8)
        builder.call(function, [rows, stride, strip, steps, result, builder.gep(strip, [builder.mul(steps, share)])])

    return types.void(left, types.intp, right, types.intp, types.intp, tile), lower
