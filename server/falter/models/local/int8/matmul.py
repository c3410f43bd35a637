"""Multiplies quantised activations by one panel of a matrix: 64 outputs, over all inputs.

Every path adds in the same order, so a row's result does not depend on the rows beside it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from falter.models.local.int8 import BLOCK
from falter.models.local.int8.lanes import (
    GROUP,
    RAISED,
    dot,
    load_lanes,
    round_block,
    splat_lane,
    store_lanes,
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

Lanes = NDArray[np.int32]
STEPS = BLOCK // GROUP  # lanes in one block of one row
AREA = STEPS * BLOCK  # lanes in one block of weights
_SUMS = 6  # vectors of running sums that fit the registers
_AHEAD = BLOCK * BLOCK  # bytes of weights to fetch in advance
_LINE = 64  # bytes


class Quantised(NamedTuple):
    """Activations, by [block, row]."""

    lanes: Lanes
    scales: Floats
    starts: Lanes  # what each sum starts from
    levels: float  # the largest integer


@kernel
def quantise(source: Floats, at: int, x: Quantised, index: int) -> None:
    scale, total = round_block(source, at, x.lanes, index * STEPS, x.levels)
    x.scales[index] = scale / BLOCK  # mixing both sides has multiplied their product by that
    if RAISED:
        x.starts[index] = -RAISED * total


def _tile(rows: int, fetches: bool = True) -> Kernel:
    """A kernel for this many rows. With few rows, the spare sums take more columns."""
    columns = max(n for n in (1, 2, 4) if n * rows <= _SUMS and n * WIDTH <= BLOCK)
    sums, stride = rows * columns, columns * WIDTH * GROUP

    @inlined
    def start(n: int, x: Quantised, row: int) -> Any:
        return splat_lane(item(x.starts, row + n // columns) if RAISED and n < sums else 0)

    @inlined
    def term(n: int, values: Any, at: int, x: Quantised, x_at: int, running: Any) -> Any:
        if n >= sums:
            return running
        inputs = splat_lane(item(x.lanes, x_at + n // columns * STEPS))
        return dot(load_lanes(values, at + n % columns * WIDTH), inputs, running)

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
    def tile(
        values: Any,
        at: int,
        weights: Weights,
        block: int,
        x: Quantised,
        row: int,
        out: Floats,
        out_at: int,
    ) -> None:
        for column in range(0, BLOCK, columns * WIDTH):
            a, b, c = start(0, x, row), start(1, x, row), start(2, x, row)
            d, e, f = start(3, x, row), start(4, x, row), start(5, x, row)
            ahead = (block * BLOCK + column) * BLOCK + _AHEAD
            for k in range(STEPS):
                if fetches:
                    for byte in range(0, stride, _LINE):
                        prefetch(weights.blocks, ahead + k * stride + byte)
                line, x_at = at + k * BLOCK + column, row * STEPS + k
                a = term(0, values, line, x, x_at, a)
                b = term(1, values, line, x, x_at, b)
                c = term(2, values, line, x, x_at, c)
                d = term(3, values, line, x, x_at, d)
                e = term(4, values, line, x, x_at, e)
                f = term(5, values, line, x, x_at, f)
            scales, scale, to = weights.scales, block * BLOCK + column, out_at + column
            add(0, scales, scale, x, row, out, to, a)
            add(1, scales, scale, x, row, out, to, b)
            add(2, scales, scale, x, row, out, to, c)
            add(3, scales, scale, x, row, out, to, d)
            add(4, scales, scale, x, row, out, to, e)
            add(5, scales, scale, x, row, out, to, f)

    return tile


_one, _two, _three, _four, _five, _six = map(_tile, range(1, _SUMS + 1))
_six_widened = _tile(_SUMS, fetches=False)


@kernel
def multiply(
    weights: Weights,
    phase: Any,
    panel: int,
    x: Quantised,
    rows: int,
    out: Floats,
    at: int,
    wide: Lanes,
) -> None:
    """Writes to `out`, from `at`, one panel of the phase's matrix times `x`, plus its bias."""
    for column in range(0, BLOCK, WIDTH):
        bias = load(weights.floats, phase.bias + panel * BLOCK + column)
        for row in range(rows):
            store(out, at + row * BLOCK + column, bias)
    blocks = weights.blocks
    # With many rows it pays to convert a block once, and keep it in the first-level cache.
    widened = rows // _SUMS * _SUMS if rows >= 2 * _SUMS else 0
    for step in range(phase.depth):
        block = phase.block + panel * phase.depth + step
        start, first = block * AREA, step * rows
        prefetch(weights.scales, (block + 2) * BLOCK)
        prefetch(weights.scales, (block + 2) * BLOCK + BLOCK // 2)
        if widened:
            for index in range(0, AREA, WIDTH):
                store_lanes(wide, index, load_lanes(blocks, start + index))
            share = -(-_AHEAD // _LINE // (widened // _SUMS)) * _LINE
            for row in range(0, widened, _SUMS):
                for byte in range(row // _SUMS * share, (row // _SUMS + 1) * share, _LINE):
                    prefetch(blocks, start * GROUP + _AHEAD + byte)
                _six_widened(wide, 0, weights, block, x, first + row, out, at + row * BLOCK)
        for row in range(widened, rows, _SUMS):
            left, to = rows - row, at + row * BLOCK
            if left == 1:
                _one(blocks, start, weights, block, x, first + row, out, to)
            elif left == 2:
                _two(blocks, start, weights, block, x, first + row, out, to)
            elif left == 3:
                _three(blocks, start, weights, block, x, first + row, out, to)
            elif left == 4:
                _four(blocks, start, weights, block, x, first + row, out, to)
            elif left == 5:
                _five(blocks, start, weights, block, x, first + row, out, to)
            else:
                _six(blocks, start, weights, block, x, first + row, out, to)
