"""Integer products for numba. A lane of 32 bits holds a group of small integers, or their sum.

This is the only code that differs between instruction sets.
"""

from typing import Any

from llvmlite import ir
from numba import types

from falter.models.local.int8 import BLOCK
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
# VNNI wants one side unsigned. So weights are raised by this much, and sums start that much lower.
RAISED = 128 if "vpdpbusd" in _TARGET.product else 0

_WHOLE, _SMALL, _BYTE = ir.IntType(32), ir.IntType(_TARGET.bits), ir.IntType(8)
_LANES = ir.VectorType(_WHOLE, WIDTH)


@primitive
def load_lanes(typing: Any, array: Any, index: Any) -> Any:
    """From lanes, or from int8 weights. The index counts lanes in both."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, at = arguments
        if array.dtype == types.int32:
            return read(builder, address(context, builder, array, values, at), _LANES)
        stored = ir.VectorType(_BYTE, WIDTH * GROUP)
        pointer = address(context, builder, array, values, builder.mul(at, at.type(GROUP)))
        weights = read(builder, pointer, stored)
        if _SMALL != _BYTE:
            weights = builder.sext(weights, ir.VectorType(_SMALL, stored.count))
        elif RAISED:
            weights = builder.xor(weights, stored([-RAISED] * stored.count))
        return builder.bitcast(weights, _LANES)

    return LANES(array, types.intp), generate


@primitive
def store_lanes(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        write(builder, address(context, builder, array, *arguments[:2]), arguments[2])

    return types.void(array, types.intp, LANES), generate


@primitive
def splat_lane(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeat(builder, arguments[0], WIDTH)

    return LANES(types.int32), generate


@primitive
def dot(typing: Any, weights: Any, inputs: Any, sums: Any) -> Any:
    """In each lane, the sum plus the products of the two groups."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = _TARGET.register
        parts = [
            _dot(builder, *(pick(builder, v, v, range(start, start + size)) for v in arguments))
            for start in range(0, WIDTH, size)
        ]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [pick(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
        return parts[0]

    return LANES(LANES, LANES, LANES), generate


def _dot(builder: Any, weights: Any, inputs: Any, sums: Any) -> Any:
    """For one register."""
    count, name = sums.type.count * GROUP, f"llvm.{_TARGET.product}"
    if RAISED:  # as lanes, the only form that LLVM takes before version 22
        return call(builder, name, sums.type, sums, weights, inputs)
    small = [builder.bitcast(each, ir.VectorType(_SMALL, count)) for each in (weights, inputs)]
    if _SMALL == _BYTE:
        return call(builder, name, sums.type, sums, *small)
    if _TARGET.product:
        return builder.add(sums, call(builder, name, sums.type, *small))
    products = builder.mul(*(builder.sext(each, ir.VectorType(_WHOLE, count)) for each in small))
    halves = (pick(builder, products, products, range(n, n + count // 2)) for n in (0, count // 2))
    return builder.add(sums, call(builder, "llvm.aarch64.neon.addp.v4i32", sums.type, *halves))


@primitive
def round_block(typing: Any, source: Any, at: Any, lanes: Any, to: Any, levels: Any) -> Any:
    """Mixes 64 floats, and stores them as integers up to `levels`. Returns their scale and sum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        real = ir.FloatType()
        floats, name = ir.VectorType(real, BLOCK), f"v{BLOCK}f32"
        x = read(builder, address(context, builder, source, *arguments[:2]), floats)
        for stride in (1 << bit for bit in range(BLOCK.bit_length() - 1)):
            signs = floats([-1.0 if n & stride else 1.0 for n in range(BLOCK)])
            partners = pick(builder, x, x, (n ^ stride for n in range(BLOCK)))
            x = call(builder, f"llvm.fma.{name}", floats, x, signs, partners)
        # Sizes compare as their bits do, and that way a NaN wins and is not lost.
        wholes = ir.VectorType(_WHOLE, BLOCK)
        sizes = builder.bitcast(call(builder, f"llvm.fabs.{name}", floats, x), wholes)
        largest = call(builder, f"llvm.vector.reduce.smax.v{BLOCK}i32", _WHOLE, sizes)
        scale = builder.fdiv(builder.bitcast(largest, real), arguments[4])
        inverse = builder.fdiv(real(1.0), builder.fadd(scale, real(1e-35)))
        scaled = builder.fmul(x, repeat(builder, inverse, BLOCK))
        rounded = builder.fptosi(call(builder, f"llvm.rint.{name}", floats, scaled), wholes)
        small = builder.trunc(rounded, ir.VectorType(_SMALL, BLOCK))
        write(builder, address(context, builder, lanes, *arguments[2:4]), small)
        total = call(builder, f"llvm.vector.reduce.add.v{BLOCK}i32", _WHOLE, rounded)
        return context.make_tuple(builder, signature.return_type, [scale, total])

    result = types.Tuple([types.float32, types.int32])
    return result(source, types.intp, lanes, types.intp, types.float32), generate
