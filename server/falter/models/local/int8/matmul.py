"""Multiplies quantised activations by one panel of a matrix: 64 outputs, over all inputs.

Every path adds in the same order, so a row's result does not depend on the rows beside it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from falter.models.local.int8 import BLOCK
from falter.models.local.int8.lanes import (
    add_sums,
    dot,
    group,
    offset,
    round_block,
    spans,
    splat_lane,
)
from falter.models.local.int8.program import Weights
from falter.models.local.int8.vectors import (
    WIDTH,
    Kernel,
    fma,
    inlined,
    item,
    kernel,
    load,
    prefetch,
    splat,
    store,
    to_floats,
)
from falter.models.local.runner import Floats

_SUMS = 6  # vectors of running sums that fit the registers
_AHEAD = 2 * BLOCK * BLOCK  # bytes of weights to fetch in advance
_LINE = 64  # bytes


class Quantised(NamedTuple):
    """Activations, by [block, row]."""

    values: NDArray[np.int8 | np.int16]
    scales: Floats
    starts: NDArray[np.int32]  # what the sums of each span start from


@kernel
def quantise(source: Floats, at: int, x: Quantised, index: int) -> None:
    scale = round_block(source, at, x.values, x.starts, index)
    x.scales[index] = scale / BLOCK  # mixing both sides has multiplied their product by that


def _tile(rows: int) -> Kernel:
    """A kernel for this many rows. With few rows, the spare sums take more columns."""
    columns = max(n for n in (1, 2, 4) if n * rows <= _SUMS and n * WIDTH <= BLOCK)
    sums = rows * columns
    # Narrow registers with one or two rows read so evenly that the processor fetches better alone.
    fetches = rows > 2 or columns == 1

    @inlined
    def start(n: int, x: Quantised, row: int, span: int) -> Any:
        at = (row + n // columns) * spans(x.values) + span
        return splat_lane(item(x.starts, at) if offset(x.values) and n < sums else 0)

    @inlined
    def term(n: int, values: Any, at: int, x: Quantised, x_at: int, running: Any) -> Any:
        if n >= sums:
            return running
        lane = x_at + n // columns * (BLOCK // group(x.values))
        return dot(values, at + n % columns * WIDTH, x.values, lane, running)

    @inlined
    def add(
        n: int, scales: Any, at: int, x: Quantised, row: int, out: Floats, to: int, running: Any
    ) -> None:
        if n < sums:
            target = to + n // columns * BLOCK + n % columns * WIDTH
            own = splat(item(x.scales, row + n // columns))
            scale = load(scales, at + n % columns * WIDTH) * own
            store(out, target, fma(to_floats(running), scale, load(out, target)))

    @inlined
    def run_span(
        weights: Weights, block: int, column: int, x: Quantised, row: int, span: int, totals: Any
    ) -> Any:
        a, b, c = start(0, x, row, span), start(1, x, row, span), start(2, x, row, span)
        d, e, f = start(3, x, row, span), start(4, x, row, span), start(5, x, row, span)
        values, ahead = weights.blocks, (block * BLOCK + column) * BLOCK + _AHEAD
        steps, stride = BLOCK // group(x.values), columns * WIDTH * group(x.values)
        length = steps // spans(x.values)
        for k in range(span * length, (span + 1) * length):
            if fetches:
                for byte in range(0, stride, _LINE):
                    prefetch(values, ahead + k * stride + byte)
            line, x_at = (block * steps + k) * BLOCK + column, row * steps + k
            a = term(0, values, line, x, x_at, a)
            b = term(1, values, line, x, x_at, b)
            c = term(2, values, line, x, x_at, c)
            d = term(3, values, line, x, x_at, d)
            e = term(4, values, line, x, x_at, e)
            f = term(5, values, line, x, x_at, f)
        a, b = add_sums(x.values, totals[0], a), add_sums(x.values, totals[1], b)
        c, d = add_sums(x.values, totals[2], c), add_sums(x.values, totals[3], d)
        e, f = add_sums(x.values, totals[4], e), add_sums(x.values, totals[5], f)
        return a, b, c, d, e, f

    @inlined
    def tile(weights: Weights, block: int, x: Quantised, row: int, out: Floats, at: int) -> None:
        for column in range(0, BLOCK, columns * WIDTH):
            zero = splat_lane(0)
            totals = run_span(
                weights, block, column, x, row, 0, (zero, zero, zero, zero, zero, zero)
            )
            if spans(x.values) > 1:
                totals = run_span(weights, block, column, x, row, 1, totals)
            scales, scale, to = weights.scales, block * BLOCK + column, at + column
            add(0, scales, scale, x, row, out, to, totals[0])
            add(1, scales, scale, x, row, out, to, totals[1])
            add(2, scales, scale, x, row, out, to, totals[2])
            add(3, scales, scale, x, row, out, to, totals[3])
            add(4, scales, scale, x, row, out, to, totals[4])
            add(5, scales, scale, x, row, out, to, totals[5])

    return tile


_one, _two, _three, _four, _five, _six = map(_tile, range(1, _SUMS + 1))


@kernel
def multiply(
    weights: Weights, phase: Any, panel: int, x: Quantised, rows: int, out: Floats, at: int
) -> None:
    """Writes to `out`, from `at`, one panel of the phase's matrix times `x`, plus its bias."""
    for column in range(0, BLOCK, WIDTH):
        bias = load(weights.floats, phase.bias + panel * BLOCK + column)
        for row in range(rows):
            store(out, at + row * BLOCK + column, bias)
    for step in range(phase.depth):
        block, first = phase.block + panel * phase.depth + step, step * rows
        prefetch(weights.scales, (block + 2) * BLOCK)
        prefetch(weights.scales, (block + 2) * BLOCK + BLOCK // 2)
        for row in range(0, rows, _SUMS):
            left, to = rows - row, at + row * BLOCK
            if left == 1:
                _one(weights, block, x, first + row, out, to)
            elif left == 2:
                _two(weights, block, x, first + row, out, to)
            elif left == 3:
                _three(weights, block, x, first + row, out, to)
            elif left == 4:
                _four(weights, block, x, first + row, out, to)
            elif left == 5:
                _five(weights, block, x, first + row, out, to)
            else:
                _six(weights, block, x, first + row, out, to)
