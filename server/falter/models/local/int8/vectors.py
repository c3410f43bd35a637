"""A vector of float32 for numba, which LLVM maps onto the processor's registers.

Loads and stores take a flat array and an index, and check no bounds.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from falter.models.local.int8.processor import target

# Six sums, the weights and an input must fit the registers: 32 of 16 lanes, or 16 of 8, or 32 of 4.
WIDTH = 64 if target().register == 16 else 16

Kernel = Callable[..., Any]
_INDEX = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_WHOLES = ir.VectorType(_INDEX, WIDTH)
_HALVES = ir.VectorType(ir.HalfType(), WIDTH)
_STORED = {types.float32: _FLOATS, types.uint16: _HALVES}


def kernel(function: Kernel, **options: Any) -> Kernel:
    """Compiles without reference counts, over which threads would fight."""
    compiled: Kernel = njit(nogil=True, error_model="numpy", _nrt=False, **options)(function)
    return compiled


def inlined(function: Kernel) -> Kernel:
    """A kernel that only other kernels call, and that may take and return vectors."""
    return kernel(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def primitive(typer: Kernel) -> Kernel:
    """`typer` takes the types of the arguments, and returns a signature and a code generator."""
    defined: Kernel = intrinsic(typer)
    return defined


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR, LANES = _VectorType("FalterVector"), _VectorType("FalterLanes")
register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(
        manager, kind, _WHOLES if kind == LANES else _FLOATS
    )
)


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def read(builder: Any, pointer: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1, typ=kind)


def write(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)


def pick(builder: Any, first: Any, second: Any, indexes: Iterable[int]) -> Any:
    """These elements of the two vectors, laid end to end."""
    wanted = list(indexes)
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(wanted))(wanted))


def repeat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, _INDEX(0))
    return pick(builder, first, first, [0] * count)


def call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **options)


@primitive
def load(typing: Any, array: Any, index: Any) -> Any:
    """From float32, or float16 held as uint16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = _STORED[array.dtype]
        value = read(builder, address(context, builder, array, *arguments), stored)
        return value if stored is _FLOATS else builder.fpext(value, _FLOATS)

    return _VECTOR(array, types.intp), generate


@primitive
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        stored = _STORED[array.dtype]
        pointer = address(context, builder, array, *arguments[:2])
        vector = arguments[2] if stored is _FLOATS else builder.fptrunc(arguments[2], stored)
        write(builder, pointer, vector)

    return types.void(array, types.intp, _VECTOR), generate


@primitive
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Into the second-level cache. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(address(context, builder, array, *arguments), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INDEX(0), _INDEX(2), _INDEX(1))

    return types.void(array, types.intp), generate


@primitive
def splat(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return repeat(builder, arguments[0], WIDTH)

    return _VECTOR(types.float32), generate


@primitive
def item(typing: Any, array: Any, index: Any) -> Any:
    """`array[index]`, without the test for a negative index that would slow an inner loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, array, *arguments))

    return array.dtype(array, types.intp), generate


@primitive
def to_floats(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(arguments[0], _FLOATS)

    return _VECTOR(LANES), generate


@primitive
def fma(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.fma.v{WIDTH}f32", _FLOATS, *arguments)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), generate


@primitive
def total(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(-0.0)
        return call(builder, name, ir.FloatType(), zero, arguments[0], fastmath=("reassoc",))

    return types.float32(_VECTOR), generate


@primitive
def exp(typing: Any, vector: Any) -> Any:
    """As 2^n e^r with |r| <= ln(2) / 2, where seven terms of the series are enough."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def each(value: float) -> Any:
            return _FLOATS([value] * WIDTH)

        x = arguments[0]
        for test, bound in (("<", each(-80.0)), (">", each(80.0))):
            x = builder.select(builder.fcmp_ordered(test, x, bound), bound, x)
        n = call(builder, f"llvm.rint.v{WIDTH}f32", _FLOATS, builder.fmul(x, each(1.44269504)))
        r = call(builder, f"llvm.fma.v{WIDTH}f32", _FLOATS, n, each(-0.69314718), x)
        series = each(1 / 720)
        for factorial in (120, 24, 6, 2, 1, 1):
            series = call(builder, f"llvm.fma.v{WIDTH}f32", _FLOATS, series, r, each(1 / factorial))
        exponent = builder.add(builder.fptosi(n, _WHOLES), _WHOLES([127] * WIDTH))
        power = builder.bitcast(builder.shl(exponent, _WHOLES([23] * WIDTH)), _FLOATS)
        return builder.fmul(series, power)

    return _VECTOR(_VECTOR), generate


def _define(python_operator: Kernel, instruction: str) -> None:
    @primitive
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return _VECTOR(_VECTOR, _VECTOR), generate

    def implement(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        return (lambda left, right: apply(left, right)) if left == right == _VECTOR else None

    overload(python_operator)(implement)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
