"""A whole forward pass of a Llama-shaped model, which several threads enter at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from falter.models.local.int8 import BLOCK
from falter.models.local.int8.matmul import multiply
from falter.models.local.int8.sharing import take, take_next
from falter.models.local.int8.store import Shape, Weights
from falter.models.local.int8.vectors import (
    WIDTH,
    exp,
    fma,
    inlined,
    kernel,
    load,
    prefetch,
    splat,
    store,
    total,
)
from falter.models.local.runner import Floats, Integers
from falter.models.local.slots import Batch

PHASES_PER_LAYER = 7
Cache = NDArray[np.uint16]  # float16: [layer, key or value head, slot * head size]


class Work(NamedTuple):
    """The activations of one step, each as [block, row, 64]."""

    residual: Floats
    normal: Floats
    projected: Floats  # queries, keys and values
    attended: Floats
    inner: Floats
    logits: Floats
    cosines: Floats  # [row, half a head]
    sines: Floats
    scratch: Floats  # [thread, room]


@inlined
def _fill(array: Floats, start: int, length: int) -> None:
    for index in range(start, start + length, WIDTH):
        store(array, index, splat(0.0))


@inlined
def _at(feature: int, row: int, rows: int) -> int:
    return (feature // BLOCK * rows + row) * BLOCK + feature % BLOCK


@kernel
def _normalise(
    shape: Shape, gains: Floats, source: Floats, row: int, rows: int, out: Floats, to: int, of: int
) -> None:
    size = shape.hidden * BLOCK
    squares = splat(0.0)
    for feature in range(0, size, WIDTH):
        value = load(source, _at(feature, row, rows))
        squares = fma(value, value, squares)
    factor = splat(1 / math.sqrt(total(squares) / size + shape.epsilon))
    for feature in range(0, size, WIDTH):
        value = load(source, _at(feature, row, rows))
        store(out, _at(feature, to, of), value * factor * load(gains, feature))


@kernel
def _finish_head(
    shape: Shape, batch: Batch, work: Work, biases: Floats, head: int, cache: NDArray[np.uint16]
) -> None:
    """Adds the bias, rotates queries and keys by position, and caches keys and values."""
    rows, size = len(batch.tokens), shape.head * BLOCK
    half, first, values = size // 2, head * size, work.projected
    for row in range(rows):
        for feature in range(first, first + size, WIDTH):
            at = _at(feature, row, rows)
            store(values, at, load(values, at) + load(biases, feature))
        if head < shape.heads + shape.key_heads:
            for index in range(half):
                low, high = _at(first + index, row, rows), _at(first + half + index, row, rows)
                cosine, sine = work.cosines[row * half + index], work.sines[row * half + index]
                a, b = values[low], values[high]
                values[low], values[high] = a * cosine - b * sine, b * cosine + a * sine
        if head >= shape.heads:
            slot = batch.slots[batch.starts[row] + batch.positions[row]]
            for feature in range(0, size, WIDTH):
                value = load(values, _at(first + feature, row, rows))
                store(cache[head - shape.heads], slot * size + feature, value)


@kernel
def _attend(
    shape: Shape, batch: Batch, work: Work, head: int, row: int, cache: Cache, scores: Floats
) -> None:
    rows, size = len(batch.tokens), shape.head * BLOCK
    group = head // (shape.heads // shape.key_heads)
    keys, values = cache[group], cache[shape.key_heads + group]
    seen = batch.slots[batch.starts[row] : batch.starts[row] + batch.positions[row] + 1]
    scale = np.float32(1 / math.sqrt(size))
    highest = np.float32(-np.inf)
    for index, slot in enumerate(seen):
        products = splat(0.0)
        for feature in range(0, size, WIDTH):
            query = load(work.projected, _at(head * size + feature, row, rows))
            products = fma(query, load(keys, slot * size + feature), products)
        for line in range(0, size, 32):
            prefetch(values, slot * size + line)
        scores[index] = total(products) * scale
        highest = max(highest, scores[index])
    store(scores, len(seen), splat(-np.inf))
    weights = splat(0.0)
    for index in range(0, len(seen), WIDTH):
        weight = exp(load(scores, index) - splat(highest))
        store(scores, index, weight)
        weights = weights + weight
    for feature in range(0, size, WIDTH):
        mixed = splat(0.0)
        for index, slot in enumerate(seen):
            mixed = fma(splat(scores[index]), load(values, slot * size + feature), mixed)
        store(work.attended, _at(head * size + feature, row, rows), mixed / splat(total(weights)))


@kernel
def _gate(gate: Floats, inner: Floats, at: int, length: int) -> None:
    for index in range(0, length, WIDTH):
        value = load(gate, index)
        silu = value / (splat(1.0) + exp(splat(0.0) - value))
        store(inner, at + index, silu * load(inner, at + index))


def _forward(
    thread: int,
    counters: Integers,
    shape: Shape,
    weights: Weights,
    cache: Cache,
    batch: Batch,
    work: Work,
    start: int,
    layers: int,
) -> None:
    """Runs the blocks from `start` to `layers`, and after the last, the wanted rows' logits."""
    rows, hidden, size = len(batch.tokens), shape.hidden, shape.hidden * BLOCK
    panel = rows * BLOCK
    heads, attended = shape.heads + 2 * shape.key_heads, shape.heads * shape.head
    wide, own = work.scratch[thread, : BLOCK * BLOCK], work.scratch[thread, BLOCK * BLOCK :]
    block = start * hidden * (heads * shape.head + attended + 3 * shape.inner)
    for layer in range(start, layers):
        phases = counters[layer * PHASES_PER_LAYER :]
        gains = weights.norms[2 * layer * size :]
        row = take(phases[0], thread, rows)
        while row >= 0:
            _normalise(shape, gains, work.residual, row, rows, work.normal, row, rows)
            row = take_next(phases[0], thread, rows)

        head = take(phases[1], thread, heads)
        while head >= 0:
            for part in range(head * shape.head, (head + 1) * shape.head):
                _fill(work.projected, part * panel, panel)
                first = block + part * hidden
                multiply(
                    weights, first, hidden, work.normal, rows, work.projected, part * panel, wide
                )
            biases = weights.biases[layer * heads * shape.head * BLOCK :]
            _finish_head(shape, batch, work, biases, head, cache[layer])
            head = take_next(phases[1], thread, heads)
        block += heads * shape.head * hidden

        item = take(phases[2], thread, shape.heads * rows)
        while item >= 0:
            _attend(shape, batch, work, item // rows, item % rows, cache[layer], own)
            item = take_next(phases[2], thread, shape.heads * rows)

        part = take(phases[3], thread, hidden)
        while part >= 0:
            first = block + part * attended
            multiply(
                weights, first, attended, work.attended, rows, work.residual, part * panel, wide
            )
            part = take_next(phases[3], thread, hidden)
        block += hidden * attended

        row = take(phases[4], thread, rows)
        while row >= 0:
            _normalise(shape, gains[size:], work.residual, row, rows, work.normal, row, rows)
            row = take_next(phases[4], thread, rows)

        part = take(phases[5], thread, shape.inner)
        while part >= 0:
            first = block + 2 * part * hidden
            _fill(own, 0, panel)
            _fill(work.inner, part * panel, panel)
            multiply(weights, first, hidden, work.normal, rows, own, 0, wide)
            multiply(
                weights, first + hidden, hidden, work.normal, rows, work.inner, part * panel, wide
            )
            _gate(own, work.inner, part * panel, panel)
            part = take_next(phases[5], thread, shape.inner)
        block += 2 * shape.inner * hidden

        part = take(phases[6], thread, hidden)
        while part >= 0:
            first = block + part * shape.inner
            multiply(
                weights, first, shape.inner, work.inner, rows, work.residual, part * panel, wide
            )
            part = take_next(phases[6], thread, hidden)
        block += hidden * shape.inner

    wanted = len(batch.wanted)
    if layers < shape.layers or not wanted:
        return
    phases, gains = counters[layers * PHASES_PER_LAYER :], weights.norms[2 * layers * size :]
    row = take(phases[0], thread, wanted)
    while row >= 0:
        _normalise(shape, gains, work.residual, batch.wanted[row], rows, work.normal, row, wanted)
        row = take_next(phases[0], thread, wanted)
    part = take(phases[1], thread, shape.vocabulary)
    while part >= 0:
        at = part * wanted * BLOCK
        _fill(work.logits, at, wanted * BLOCK)
        multiply(weights, block + part * hidden, hidden, work.normal, wanted, work.logits, at, wide)
        part = take_next(phases[1], thread, shape.vocabulary)


forward = kernel(_forward, cache=True)
