"""Runs the phases of a forward pass. Several threads enter at once."""

import math
from typing import Any, NamedTuple

from falter.models.local.int8 import BLOCK
from falter.models.local.int8.attention import Cache, attend, tiles
from falter.models.local.int8.matmul import Quantised, multiply, quantise
from falter.models.local.int8.program import ABSENT, Kind, ModelShape, Weights
from falter.models.local.int8.sharing import take, take_next
from falter.models.local.int8.vectors import (
    WIDTH,
    exp,
    fma,
    inlined,
    kernel,
    load,
    splat,
    store,
    total,
)
from falter.models.local.runner import Floats, Integers
from falter.models.local.slots import Batch

# GELU's tanh form is x * sigmoid(a x + b x^3), as SiLU is with a = 1 and b = 0.
_GELU_A = 2 * math.sqrt(2 / math.pi)
_GELU_B = 0.044715 * _GELU_A


class Work(NamedTuple):
    """The activations of one step, each as [block, row, 64]."""

    residual: Floats
    update: Floats  # what attention or the MLP adds to it
    projected: Floats  # queries, keys and values
    logits: Floats
    normal: Quantised
    inner: Quantised  # within attention or the MLP
    cosines: Floats  # [rotation, row, frequency]
    sines: Floats
    scratch: Floats  # [thread, room]


@inlined
def _at(feature: int, row: int, rows: int) -> int:
    return (feature // BLOCK * rows + row) * BLOCK + feature % BLOCK


@kernel
def _normalise(
    shape: ModelShape, gains: Floats, source: Floats, size: int, row: int, rows: int, out: Floats
) -> None:
    """RMS norm of one row's first `size` features, which `out` gets side by side."""
    squares = splat(0.0)
    for feature in range(0, size, WIDTH):
        value = load(source, _at(feature, row, rows))
        squares = fma(value, value, squares)
    factor = splat(1 / math.sqrt(total(squares) / size + shape.epsilon))
    for feature in range(0, size, WIDTH):
        store(out, feature, load(source, _at(feature, row, rows)) * factor * load(gains, feature))


@kernel
def _finish_head(
    shape: ModelShape,
    weights: Weights,
    phase: Any,
    batch: Batch,
    work: Work,
    head: int,
    cache: Cache,
    own: Floats,
) -> None:
    """Normalises and rotates queries and keys, and caches keys and values."""
    rows, size = len(batch.tokens), shape.head * BLOCK
    values, half = work.projected[head * size * rows :], work.cosines.shape[2]
    is_query, is_value = head < shape.heads, head >= shape.heads + shape.key_heads
    for row in range(rows):
        if phase.gains != ABSENT and not is_value:
            gains = weights.floats[phase.gains + (0 if is_query else size) :]
            _normalise(shape, gains, values, size, row, rows, own)
        else:
            for feature in range(0, size, WIDTH):
                store(own, feature, load(values, _at(feature, row, rows)))
        if phase.rotation != ABSENT and not is_value:
            cosines, sines = work.cosines[phase.rotation, row], work.sines[phase.rotation, row]
            for index in range(half):
                a, b, cosine, sine = own[index], own[half + index], cosines[index], sines[index]
                own[index], own[half + index] = a * cosine - b * sine, b * cosine + a * sine
        if is_query:
            for feature in range(0, size, WIDTH):
                store(values, _at(feature, row, rows), load(own, feature))
        else:
            both = cache[(head - shape.heads) % shape.key_heads]
            slot = batch.slots[batch.starts[row] + batch.positions[row]]
            for feature in range(0, size, WIDTH):
                at = is_value * len(both) // 2 + slot * size + feature
                store(both, at, load(own, feature))
                # An overflow becomes NaN, which is reported. An infinite key could pass unseen.
                kept = load(both, at)
                store(both, at, kept - (kept - kept))


@inlined
def _gate(shape: ModelShape, own: Floats, length: int) -> None:
    """`own` holds the gates, and then what they let through. The result replaces the gates."""
    a, b = (_GELU_A, _GELU_B) if shape.has_gelu else (1.0, 0.0)
    for index in range(0, length, WIDTH):
        x = load(own, index)
        activated = x / (splat(1.0) + exp(x * fma(splat(-b) * x, x, splat(-a))))
        store(own, index, activated * load(own, length + index))


@inlined
def _merge(
    shape: ModelShape, weights: Weights, phase: Any, work: Work, row: int, rows: int, own: Floats
) -> None:
    size, is_normalised = shape.hidden * BLOCK, phase.gains != ABSENT
    if is_normalised:
        _normalise(shape, weights.floats[phase.gains :], work.update, size, row, rows, own)
    for feature in range(0, size, WIDTH):
        at = _at(feature, row, rows)
        update = load(own, feature) if is_normalised else load(work.update, at)
        store(work.residual, at, load(work.residual, at) + update)


@inlined
def _count_items(shape: ModelShape, phase: Any, batch: Batch) -> int:
    items = len(batch.tokens)
    if phase.kind == Kind.PROJECT:
        items = shape.heads + 2 * shape.key_heads
    elif phase.kind == Kind.ATTEND:
        items = shape.key_heads * tiles(shape, items)
    elif phase.kind == Kind.GATE:
        items = shape.inner
    elif phase.kind == Kind.OUTPUT or phase.kind == Kind.UNEMBED:
        items = phase.panels
    elif phase.kind == Kind.NORMALISE_WANTED:
        items = len(batch.wanted)
    return items


@inlined
def _do_item(
    shape: ModelShape,
    weights: Weights,
    phase: Any,
    n: int,
    cache: Cache,
    batch: Batch,
    work: Work,
    thread: int,
) -> None:
    rows, wanted, kind = len(batch.tokens), len(batch.wanted), phase.kind
    own, panel = work.scratch[thread], rows * BLOCK
    if kind == Kind.NORMALISE or kind == Kind.NORMALISE_WANTED:
        row, count = (n, rows) if kind == Kind.NORMALISE else (batch.wanted[n], wanted)
        gains = weights.floats[phase.gains :]
        _normalise(shape, gains, work.residual, shape.hidden * BLOCK, row, rows, own)
        for block in range(shape.hidden):
            quantise(own, block * BLOCK, work.normal, block * count + n)
    elif kind == Kind.PROJECT:
        for part in range(n * shape.head, (n + 1) * shape.head):
            multiply(weights, phase, part, work.normal, rows, work.projected, part * panel)
        _finish_head(shape, weights, phase, batch, work, n, cache[phase.layer], own)
    elif kind == Kind.ATTEND:
        attend(shape, phase.window, batch, work.projected, n, cache[phase.layer], work.inner, own)
    elif kind == Kind.GATE:
        for side in range(2):
            part = side * shape.inner + n
            multiply(weights, phase, part, work.normal, rows, own, side * panel)
        _gate(shape, own, panel)
        for row in range(rows):
            quantise(own, row * BLOCK, work.inner, n * rows + row)
    elif kind == Kind.OUTPUT:
        multiply(weights, phase, n, work.inner, rows, work.update, n * panel)
    elif kind == Kind.MERGE:
        _merge(shape, weights, phase, work, n, rows, own)
    else:
        multiply(weights, phase, n, work.normal, wanted, work.logits, n * wanted * BLOCK)


def _forward(
    thread: int,
    counters: Integers,
    shape: ModelShape,
    weights: Weights,
    cache: Cache,
    batch: Batch,
    work: Work,
    start: int,
) -> None:
    """Runs one phase for each row of `counters`, from number `start` on."""
    for step in range(len(counters)):
        phase = weights.program[start + step]
        items = _count_items(shape, phase, batch)
        n = take(counters[step], thread, items)
        while n >= 0:
            _do_item(shape, weights, phase, n, cache, batch, work, thread)
            n = take_next(counters[step], thread, items)


forward = kernel(_forward, cache=True)
