"""Integer products for numba. A lane of 32 bits holds a group of small integers, or their sum.

This is the only code that differs between instruction sets.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types

from falter.models.local.int8 import BLOCK, LONGEST
from falter.models.local.int8.processor import target
from falter.models.local.int8.vectors import (
    LANES,
    WIDTH,
    address,
    call,
    pick,
    primitive,
    read,
    repeat,
    write,
)

_TARGET = target()
GROUP = _TARGET.group
OFFSET = _TARGET.offset
SPANS = 2 if _TARGET.has_short_sums else 1  # parts of a block, each with running sums of its own

_WHOLE, _SHORT, _BYTE = ir.IntType(32), ir.IntType(16), ir.IntType(8)
_SMALL = ir.IntType(_TARGET.bits)
_REAL = ir.FloatType()
_LANES = ir.VectorType(_WHOLE, WIDTH)
_SHORT_SUM = (16, 8, 4, 1)  # the strides between the inputs of one sum of 16 bits


@primitive
def load_lanes(typing: Any, weights: Any, index: Any) -> Any:
    """The index counts lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, at = arguments
        stored = ir.VectorType(_BYTE, WIDTH * GROUP)
        pointer = address(context, builder, weights, values, builder.mul(at, at.type(GROUP)))
        small = read(builder, pointer, stored)
        if _SMALL != _BYTE:
            small = builder.sext(small, ir.VectorType(_SMALL, stored.count))
        return builder.bitcast(small, _LANES)

    return LANES(weights, types.intp), generate


@primitive
def splat_lane(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeat(builder, arguments[0], WIDTH)

    return LANES(types.int32), generate


@primitive
def dot(typing: Any, weights: Any, inputs: Any, sums: Any) -> Any:
    """In each lane, the running sums plus the products of the two groups."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _by_register(builder, _dot, arguments)

    return LANES(LANES, LANES, LANES), generate


@primitive
def add_sums(typing: Any, totals: Any, sums: Any) -> Any:
    """In each lane, a total of 32 bits plus the running sums."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, sums = arguments
        if _TARGET.has_short_sums:
            sums = _by_register(builder, _widen, [sums])
        return builder.add(totals, sums)

    return LANES(LANES, LANES), generate


def _by_register(builder: Any, operation: Callable[..., Any], vectors: Sequence[Any]) -> Any:
    size = _TARGET.register
    parts = [
        operation(builder, *(pick(builder, v, v, range(start, start + size)) for v in vectors))
        for start in range(0, WIDTH, size)
    ]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [pick(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
    return parts[0]


def _dot(builder: Any, weights: Any, inputs: Any, sums: Any) -> Any:
    lanes, name = sums.type.count, f"llvm.{_TARGET.product}"
    if "vpdpbusd" in name:  # as lanes, the only form that LLVM takes before version 22
        return call(builder, name, sums.type, sums, weights, inputs)
    small = [builder.bitcast(v, ir.VectorType(_SMALL, lanes * GROUP)) for v in (weights, inputs)]
    if _TARGET.has_short_sums:  # they may wrap on the way, since only their end must fit
        shorts = ir.VectorType(_SHORT, 2 * lanes)
        added = builder.add(builder.bitcast(sums, shorts), call(builder, name, shorts, *small))
        return builder.bitcast(added, sums.type)
    if _TARGET.product:
        return call(builder, name, sums.type, sums, *small)
    wide = (builder.sext(each, ir.VectorType(_WHOLE, lanes * GROUP)) for each in small)
    return builder.add(sums, _fold(builder, builder.add, builder.mul(*wide), 1))


def _widen(builder: Any, sums: Any) -> Any:
    """Adds each lane's two short sums. LLVM makes one instruction of this."""
    count = 2 * sums.type.count
    shorts = builder.bitcast(sums, ir.VectorType(_SHORT, count))
    return _fold(builder, builder.add, builder.sext(shorts, ir.VectorType(_WHOLE, count)), 1)


def _fold(builder: Any, combine: Callable[..., Any], vector: Any, *strides: int) -> Any:
    """Halves the vector for each stride, the largest first, by combining elements so far apart."""
    for stride in strides:
        firsts = [n for n in range(vector.type.count) if not n & stride]
        sides = (pick(builder, vector, vector, (n + d for n in firsts)) for d in (0, stride))
        vector = combine(*sides)
    return vector


@primitive
def round_block(typing: Any, source: Any, at: Any, lanes: Any, starts: Any, index: Any) -> Any:
    """Mixes 64 floats, and stores them as block `index` of small integers. Returns their scale.

    `starts` gets what each span's sums start from, which undoes the weights' offset.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def put(kind: Any, array: Any, lanes_a_block: int, value: Any) -> None:
            to = builder.mul(arguments[4], arguments[4].type(lanes_a_block))
            write(builder, address(context, builder, kind, array, to), value)

        floats, name = ir.VectorType(_REAL, BLOCK), f"v{BLOCK}f32"
        x = read(builder, address(context, builder, source, *arguments[:2]), floats)
        for stride in (1 << bit for bit in range(BLOCK.bit_length() - 1)):
            signs = floats([-1.0 if n & stride else 1.0 for n in range(BLOCK)])
            partners = pick(builder, x, x, (n ^ stride for n in range(BLOCK)))
            x = call(builder, f"llvm.fma.{name}", floats, x, signs, partners)
        scale = _scale(builder, x)
        inverse = builder.fdiv(_REAL(1.0), scale)
        scaled = builder.fmul(x, repeat(builder, inverse, BLOCK))
        nearest = call(builder, f"llvm.rint.{name}", floats, scaled)
        rounded = builder.fptosi(nearest, ir.VectorType(_WHOLE, BLOCK))
        small = builder.trunc(rounded, ir.VectorType(_SMALL, BLOCK))
        put(lanes, arguments[2], BLOCK // GROUP, small)
        if OFFSET:
            strides = _SHORT_SUM if _TARGET.has_short_sums else (32, 16, 8, 4, 2, 1)
            sums = _fold(builder, builder.add, rounded, *strides)
            undone = builder.mul(sums, sums.type([-OFFSET] * sums.type.count))
            if _TARGET.has_short_sums:
                undone = builder.trunc(undone, ir.VectorType(_SHORT, sums.type.count))
            put(starts, arguments[3], SPANS, undone)
        return scale

    return types.float32(source, types.intp, lanes, starts, types.intp), generate


def _scale(builder: Any, x: Any) -> Any:
    """The finest at which no integer, product or sum of this block can overflow."""

    def largest(vector: Any) -> Any:
        # Sizes compare as their bits do, and that way a NaN wins and is not lost.
        count = vector.type.count
        sizes = call(builder, f"llvm.fabs.v{count}f32", vector.type, vector)
        bits = builder.bitcast(sizes, ir.VectorType(_WHOLE, count))
        found = call(builder, f"llvm.vector.reduce.smax.v{count}i32", _WHOLE, bits)
        return builder.bitcast(found, _REAL)

    levels = _REAL(2 ** (_TARGET.bits - 1) - 1)
    # Below the first of these, the squares would underflow.
    bounds = [_REAL(1e-18), builder.fdiv(largest(x), levels)]
    if _SMALL == _BYTE:
        # vpmaddubsw saturates the sum of two neighbours' products, and a weight may be 255.
        bounds.append(builder.fdiv(largest(_fold(builder, builder.fadd, x, 1)), levels))
        squares = largest(_fold(builder, builder.fadd, builder.fmul(x, x), *_SHORT_SUM))
        bounds.append(builder.fdiv(call(builder, "llvm.sqrt.f32", _REAL, squares), _REAL(LONGEST)))
    together = ir.VectorType(_REAL, len(bounds))(None)
    for index, bound in enumerate(bounds):
        together = builder.insert_element(together, bound, _WHOLE(index))
    return largest(together)
