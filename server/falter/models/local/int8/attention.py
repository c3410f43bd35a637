"""Attention, for up to four queries at once, so that a key or value is read once for all four.

Each query adds in the same order, whichever queries are beside it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from falter.models.local.int8 import BLOCK
from falter.models.local.int8.matmul import Quantised, quantise
from falter.models.local.int8.program import ABSENT, ModelShape
from falter.models.local.int8.vectors import (
    WIDTH,
    Kernel,
    exp,
    fma,
    inlined,
    item,
    kernel,
    load,
    prefetch,
    splat,
    store,
    total,
)
from falter.models.local.runner import Floats, Integers
from falter.models.local.slots import Batch

QUERIES = 4
Cache = NDArray[np.uint16]  # float16: [layer, key head, (keys, then values) * slot * head size]
_LINE = 32  # float16s


def _products(count: int) -> tuple[Kernel, Kernel]:
    """Kernels for this many queries. `scores` is [query, room], and `heads` [query, size]."""

    @inlined
    def term(n: int, heads: Floats, at: int, size: int, key: Any, running: Any) -> Any:
        return fma(load(heads, n * size + at), key, running) if n < count else running

    @inlined
    def weigh(n: int, scores: Floats, at: int, room: int, value: Any, running: Any) -> Any:
        return fma(splat(item(scores, n * room + at)), value, running) if n < count else running

    @inlined
    def score(
        heads: Floats, size: int, keys: Cache, seen: Integers, scores: Floats, room: int
    ) -> None:
        for index in range(len(seen)):
            start = item(seen, index) * size
            a = b = c = d = splat(0.0)
            for feature in range(0, size, WIDTH):
                key = load(keys, start + feature)
                a = term(0, heads, feature, size, key, a)
                b = term(1, heads, feature, size, key, b)
                c = term(2, heads, feature, size, key, c)
                d = term(3, heads, feature, size, key, d)
            for line in range(0, size, _LINE):
                prefetch(keys, len(keys) // 2 + start + line)
            scores[index] = total(a)
            if count > 1:
                scores[room + index] = total(b)
                scores[2 * room + index] = total(c)
                scores[3 * room + index] = total(d)

    @inlined
    def mix(
        heads: Floats, size: int, values: Cache, seen: Integers, scores: Floats, room: int
    ) -> None:
        for feature in range(0, size, WIDTH):
            a = b = c = d = splat(0.0)
            for index in range(len(seen)):
                value = load(values, item(seen, index) * size + feature)
                a = weigh(0, scores, index, room, value, a)
                b = weigh(1, scores, index, room, value, b)
                c = weigh(2, scores, index, room, value, c)
                d = weigh(3, scores, index, room, value, d)
            store(heads, feature, a)
            if count > 1:
                store(heads, size + feature, b)
                store(heads, 2 * size + feature, c)
                store(heads, 3 * size + feature, d)

    return score, mix


_score_one, _mix_one = _products(1)
_score_four, _mix_four = _products(QUERIES)


@inlined
def _softmax(scores: Floats, start: int, end: int, length: int) -> None:
    """Over the part that this query may see. The rest, up to `length`, gets no weight."""
    highest = np.float32(-np.inf)
    for index in range(start, end):
        highest = max(highest, item(scores, index))
    store(scores, end, splat(-np.inf))
    weights = splat(0.0)
    for index in range(start, end, WIDTH):
        weight = exp(load(scores, index) - splat(highest))
        store(scores, index, weight)
        weights = weights + weight
    share = splat(1 / total(weights))
    for index in range(start, end, WIDTH):
        store(scores, index, load(scores, index) * share)
    for index in range(start):
        scores[index] = 0
    for index in range(end, length):
        scores[index] = 0


@inlined
def _earliest(position: int, window: int) -> int:
    return 0 if window == ABSENT else max(position + 1 - window, 0)


@inlined
def tiles(shape: ModelShape, rows: int) -> int:
    """For one key head. Its queries are numbered by row, and then by head."""
    return -(-rows * (shape.heads // shape.key_heads) // QUERIES)


@kernel
def attend(
    shape: ModelShape,
    window: int,
    batch: Batch,
    projected: Floats,
    number: int,
    cache: Cache,
    out: Quantised,
    scratch: Floats,
) -> None:
    """One tile of queries."""
    rows, size, group = len(batch.tokens), shape.head * BLOCK, shape.heads // shape.key_heads
    key_head, tile = divmod(number, tiles(shape, rows))
    both = cache[key_head]
    heads, scores = scratch[: QUERIES * size], scratch[QUERIES * size :]
    room, scale = len(scores) // QUERIES, splat(shape.attention_scale)
    first, last = tile * QUERIES, min((tile + 1) * QUERIES, rows * group)
    while first < last:
        # Only rows of one sequence have their keys in common.
        sequence, end = batch.starts[first // group], first + 1
        while end < last and batch.starts[end // group] == sequence:
            end += 1
        since = _earliest(batch.positions[first // group], window)
        seen = batch.slots[sequence + since : sequence + batch.positions[(end - 1) // group] + 1]

        for n in range(QUERIES):
            row, head = divmod(min(first + n, end - 1), group)
            for part in range(shape.head):
                block = ((key_head * group + head) * shape.head + part) * rows + row
                for lane in range(0, BLOCK, WIDTH):
                    query = load(projected, block * BLOCK + lane) * scale
                    store(heads, n * size + part * BLOCK + lane, query)
        if end - first == 1:
            _score_one(heads, size, both, seen, scores, room)
        else:
            _score_four(heads, size, both, seen, scores, room)
        for n in range(end - first):
            position = batch.positions[(first + n) // group]
            start = _earliest(position, window) - since
            _softmax(scores[n * room :], start, position + 1 - since, len(seen))
        if end - first == 1:
            _mix_one(heads, size, both[len(both) // 2 :], seen, scores, room)
        else:
            _mix_four(heads, size, both[len(both) // 2 :], seen, scores, room)

        for n in range(end - first):
            row, head = divmod(first + n, group)
            for part in range(shape.head):
                block = ((key_head * group + head) * shape.head + part) * rows + row
                quantise(heads, n * size + part * BLOCK, out, block)
        first = end
