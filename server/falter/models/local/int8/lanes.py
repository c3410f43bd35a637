"""Integer products for numba. A lane of 32 bits holds a group of small integers, or their sum.

This is the only code that differs between instruction sets. The type of the array of `activations`
chooses the product, so numba compiles the kernels once for each that a process uses.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from falter.models.local.int8 import BLOCK, LONGEST, SHORT_SUM
from falter.models.local.int8.processor import Product, target
from falter.models.local.int8.vectors import (
    LANES,
    WIDTH,
    Kernel,
    address,
    call,
    pick,
    primitive,
    read,
    repeat,
    write,
)

_TARGET = target()
_PRODUCTS = {each.bits: each for each in (_TARGET.fine, _TARGET.coarse) if each}

_WHOLE, _SHORT, _BYTE = ir.IntType(32), ir.IntType(16), ir.IntType(8)
_REAL = ir.FloatType()
_LANES = ir.VectorType(_WHOLE, WIDTH)


def _product(activations: Any) -> Product:
    return _PRODUCTS[activations.dtype.bitwidth]


def _constant(name: str) -> Kernel:
    """Gives a kernel this property of its product."""

    @primitive
    def get(typing: Any, activations: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return context.get_constant(types.intp, getattr(_product(activations), name))

        return types.intp(activations), generate

    return get


group, offset, spans = map(_constant, ("group", "offset", "spans"))


@primitive
def splat_lane(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeat(builder, arguments[0], WIDTH)

    return LANES(types.int32), generate


@primitive
def dot(typing: Any, weights: Any, at: Any, activations: Any, index: Any, sums: Any) -> Any:
    """The running sums, plus each lane of weights times one of activations. Indexes count lanes."""
    product = _product(activations)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def load(kind: Any, array: Any, lane: Any, stored: Any) -> Any:
            first = builder.mul(lane, lane.type(product.group))
            return read(builder, address(context, builder, kind, array, first), stored)

        inputs = repeat(builder, load(activations, arguments[2], arguments[3], _WHOLE), WIDTH)
        stored = ir.VectorType(_BYTE, WIDTH * product.group)
        small = load(weights, arguments[0], arguments[1], stored)
        if product.bits == 16:
            small = builder.sext(small, ir.VectorType(_SHORT, small.type.count))
        vectors = [builder.bitcast(small, _LANES), inputs, arguments[4]]
        return _by_register(builder, partial(_dot, product), vectors)

    return LANES(weights, types.intp, activations, types.intp, LANES), generate


@primitive
def add_sums(typing: Any, activations: Any, totals: Any, sums: Any) -> Any:
    """In each lane, a total of 32 bits plus the running sums."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, totals, sums = arguments
        if _product(activations).has_short_sums:
            sums = _by_register(builder, _widen, [sums])
        return builder.add(totals, sums)

    return LANES(activations, LANES, LANES), generate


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


def _dot(product: Product, builder: Any, weights: Any, inputs: Any, sums: Any) -> Any:
    count, name = sums.type.count * product.group, f"llvm.{product.intrinsic}"
    if "vpdpbusd" in name:  # as lanes, the only form that LLVM takes before version 22
        return call(builder, name, sums.type, sums, weights, inputs)
    narrow = ir.VectorType(ir.IntType(product.bits), count)
    small = [builder.bitcast(each, narrow) for each in (weights, inputs)]
    if "pmadd" in name:  # short sums may wrap on the way, since only their end must fit
        pairs = ir.VectorType(ir.IntType(2 * product.bits), count // 2)
        added = builder.add(builder.bitcast(sums, pairs), call(builder, name, pairs, *small))
        return builder.bitcast(added, sums.type)
    if product.intrinsic:
        return call(builder, name, sums.type, sums, *small)
    wide = (builder.sext(each, ir.VectorType(_WHOLE, count)) for each in small)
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
def round_block(
    typing: Any, source: Any, at: Any, activations: Any, starts: Any, index: Any
) -> Any:
    """Mixes 64 floats, and stores them as block `index` of small integers. Returns their scale.

    `starts` gets what each span's sums start from, which undoes the weights' offset.
    """
    product = _product(activations)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def put(kind: Any, array: Any, items_a_block: int, value: Any) -> None:
            to = builder.mul(arguments[4], arguments[4].type(items_a_block))
            write(builder, address(context, builder, kind, array, to), value)

        floats, name = ir.VectorType(_REAL, BLOCK), f"v{BLOCK}f32"
        x = read(builder, address(context, builder, source, *arguments[:2]), floats)
        for stride in (1 << bit for bit in range(BLOCK.bit_length() - 1)):
            signs = floats([-1.0 if n & stride else 1.0 for n in range(BLOCK)])
            partners = pick(builder, x, x, (n ^ stride for n in range(BLOCK)))
            x = call(builder, f"llvm.fma.{name}", floats, x, signs, partners)
        scale = _scale(product, builder, x)
        inverse = builder.fdiv(_REAL(1.0), scale)
        scaled = builder.fmul(x, repeat(builder, inverse, BLOCK))
        nearest = call(builder, f"llvm.rint.{name}", floats, scaled)
        rounded = builder.fptosi(nearest, ir.VectorType(_WHOLE, BLOCK))
        small = builder.trunc(rounded, ir.VectorType(ir.IntType(product.bits), BLOCK))
        put(activations, arguments[2], BLOCK, small)
        if product.offset:
            strides = SHORT_SUM if product.has_short_sums else (32, 16, 8, 4, 2, 1)
            sums = _fold(builder, builder.add, rounded, *strides)
            undone = builder.mul(sums, sums.type([-product.offset] * sums.type.count))
            if product.has_short_sums:
                undone = builder.trunc(undone, ir.VectorType(_SHORT, sums.type.count))
            put(starts, arguments[3], product.spans, undone)
        return scale

    return types.float32(source, types.intp, activations, starts, types.intp), generate


def _scale(product: Product, builder: Any, x: Any) -> Any:
    """The finest at which no integer, product or sum of this block can overflow."""

    def largest(vector: Any) -> Any:
        # Sizes compare as their bits do, and that way a NaN wins and is not lost.
        count = vector.type.count
        sizes = call(builder, f"llvm.fabs.v{count}f32", vector.type, vector)
        bits = builder.bitcast(sizes, ir.VectorType(_WHOLE, count))
        found = call(builder, f"llvm.vector.reduce.smax.v{count}i32", _WHOLE, bits)
        return builder.bitcast(found, _REAL)

    levels = _REAL(2 ** (product.bits - 1) - 1)
    # Below the first of these, the squares would underflow.
    bounds = [_REAL(1e-18), builder.fdiv(largest(x), levels)]
    if product.has_short_sums:
        # vpmaddubsw saturates the sum of two neighbours' products, and a weight may be 255.
        bounds.append(builder.fdiv(largest(_fold(builder, builder.fadd, x, 1)), levels))
        squares = largest(_fold(builder, builder.fadd, builder.fmul(x, x), *SHORT_SUM))
        bounds.append(builder.fdiv(call(builder, "llvm.sqrt.f32", _REAL, squares), _REAL(LONGEST)))
    together = ir.VectorType(_REAL, len(bounds))(None)
    for index, bound in enumerate(bounds):
        together = builder.insert_element(together, bound, _WHOLE(index))
    return largest(together)
