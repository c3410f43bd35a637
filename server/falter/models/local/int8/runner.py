"""Prepares each step's buffers, and sends the threads into the compiled forward pass."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from falter.models.backend import Monitor
from falter.models.local.int8 import BLOCK
from falter.models.local.int8.attention import QUERIES, Cache
from falter.models.local.int8.forward import Work, forward
from falter.models.local.int8.matmul import Quantised
from falter.models.local.int8.processor import kernel_folder, target
from falter.models.local.int8.program import Kind
from falter.models.local.int8.sharing import new_counters
from falter.models.local.int8.store import Packed
from falter.models.local.runner import Feed, Floats, Integers
from falter.models.local.slots import Batch, SlotRunner

_ALIGNMENT = 16  # floats in a cache line
_compiled: set[int] = set()  # the bits of the products whose kernels this process has


class Int8Runner(SlotRunner):
    precision = "int8"
    chunk = 96
    cheap_tokens = 6

    def __init__(self, packed: Packed, threads: int, monitor: Monitor) -> None:
        super().__init__()
        self._packed, self._shape = packed, packed.facts.shape
        self.product = packed.product
        rotations = packed.facts.rotations
        self._frequencies = np.array([[each.frequencies] for each in rotations], np.float32)
        self._rotation_scales = np.array([[[each.scale]] for each in rotations], np.float32)
        kinds = packed.weights.program["kind"]
        # The phase at which each half of each block starts, and then the final normalisation.
        self._halves = [0, *(np.flatnonzero(kinds == Kind.MERGE) + 1).tolist()]
        self._last_cached = int(np.flatnonzero(kinds == Kind.PROJECT)[-1]) + 1
        self._end = len(kinds)
        self._threads = threads
        self.blocks = self._shape.layers
        self._helpers = ThreadPoolExecutor(max(threads - 1, 1), "falter-int8")
        self._cache = self._new_cache()
        self._arena = np.zeros(0, np.float32)
        self.weight_bytes = packed.weights.blocks.nbytes + packed.weights.scales.nbytes
        self._compile(monitor)

    @property
    def description(self) -> str:
        rounding = "coarse" if self.product.has_short_sums else "fine"
        return f"int8, {rounding} rounding, {target()}, {self._threads} threads"

    def _compile(self, monitor: Monitor) -> None:
        if (bits := self.product.bits) in _compiled:
            return
        marker = kernel_folder() / f"{bits}-bit"  # numba's files do not say which product they hold
        if not marker.exists():
            monitor.status("loading", "Compiling kernels for this processor (once)")
        nothing = Batch(*(np.zeros(1, np.int64) for _ in Batch._fields))
        try:
            self._run(nothing, self._prepare(nothing), 0, 0)
        except Exception:  # a damaged cache of kernels can raise anything
            shutil.rmtree(kernel_folder(), ignore_errors=True)
            self._run(nothing, self._prepare(nothing), 0, 0)
        _compiled.add(bits)
        with suppress(OSError):
            marker.touch()

    def tap(self, feeds: Sequence[Feed], layers: Sequence[int]) -> tuple[Floats, Floats]:
        if list(layers) != sorted(set(layers) & set(range(self.blocks))):
            raise IndexError(f"{layers} are not blocks of this model, in order")
        with self._table.placing(feeds) as batch:
            self._make_room()
            work = self._prepare(batch)
            shape = (len(batch.wanted), len(layers), self._shape.hidden * BLOCK)
            states, done = np.empty(shape, np.float32), 0
            for index, layer in enumerate(layers):
                start, done = done, self._halves[2 * layer + 2]
                self._run(batch, work, start, done)
                states[:, index] = _by_row(work.residual, self._shape.hidden)[batch.wanted]
            # Of a prompt's early tokens, nothing is read after the last keys and values.
            end = self._end if len(batch.wanted) else max(self._last_cached, done)
            self._run(batch, work, done, end)
        return self._logits(work), states

    def slots(self, tokens: Integers, more: int) -> tuple[Integers, Integers]:
        """The slots of a running sequence, and free ones to use until the next `forward`."""
        own, free = self._table.longest_prefix(tokens), self._table.free(more)
        self._make_room()
        return own, free

    def copy_slot(self, source: int, to: int, layers: int) -> None:
        """Copies one token's keys and values, in the first `layers` blocks."""
        by_slot = self._by_slot(self._cache)
        by_slot[:layers, :, to] = by_slot[:layers, :, source]

    def embed(self, tokens: Integers) -> Floats:
        scale = np.float32(self._packed.facts.embedding_scale)
        return self._packed.embeddings[tokens].astype(np.float32) * scale

    def sublayer(self, batch: Batch, residual: Floats, layer: int, is_attention: bool) -> Floats:
        """The residual stream, as [row, feature], after one half of a block."""
        work, half = self._prepare(batch, residual), 2 * layer + (not is_attention)
        self._run(batch, work, self._halves[half], self._halves[half + 1])
        return _by_row(work.residual, self._shape.hidden)

    def unembed(self, residual: Floats) -> Floats:
        """The final normalisation, and then the logits."""
        zeros = np.zeros(len(residual), np.int64)
        batch = Batch(zeros, zeros, zeros, zeros, np.arange(len(residual)))
        work = self._prepare(batch, residual)
        self._run(batch, work, self._halves[-1], self._end)
        return self._logits(work)

    def close(self) -> None:
        self._helpers.shutdown()

    def _logits(self, work: Work) -> Floats:
        return _by_row(work.logits, self._shape.vocabulary)[:, : self._packed.facts.vocabulary_size]

    def _new_cache(self) -> Cache:
        shape = self._shape
        size = (shape.layers, shape.key_heads, 2 * self._table.capacity * shape.head * BLOCK)
        memory = np.full(np.prod(size) + BLOCK, 0, np.uint16)  # touched now, so that use adds none
        skip = -memory.ctypes.data % BLOCK // 2
        return memory[skip : skip + np.prod(size)].reshape(size)

    def _by_slot(self, cache: Cache) -> Cache:
        """A view, as [layer, keys or values of a head, slot, feature]."""
        return cache.reshape(self.blocks, 2 * self._shape.key_heads, -1, self._shape.head * BLOCK)

    def _make_room(self) -> None:
        old = self._by_slot(self._cache)
        if old.shape[2] < self._table.capacity:
            self._cache = self._new_cache()
            self._by_slot(self._cache)[:, :, : old.shape[2]] = old

    def _run(self, batch: Batch, work: Work, start: int, end: int) -> None:
        """Runs the phases from `start` to `end`."""
        if not len(batch.tokens):
            return
        # Fresh counters let a helper that wakes late find every phase done, and touch nothing.
        counters = new_counters(end - start, self._threads)
        shared = (counters, self._shape, self._packed.weights, self._cache, batch, work, start)
        for thread in range(1, self._threads if end > start else 1):
            self._helpers.submit(forward, thread, *shared)
        forward(0, *shared)

    def _prepare(self, batch: Batch, residual: Floats | None = None) -> Work:
        shape, rows, threads = self._shape, len(batch.tokens), self._threads
        inner = max(shape.heads * shape.head, shape.inner)
        projected = (shape.heads + 2 * shape.key_heads) * shape.head
        attending = QUERIES * (shape.head + int(batch.positions.max(initial=0)) // BLOCK + 3)
        blocks = [n * rows for n in (shape.hidden, shape.hidden, projected)]
        blocks.append(shape.vocabulary * len(batch.wanted))
        blocks.append(threads * max(shape.hidden, 2 * rows, attending))
        sizes = [n * BLOCK for n in blocks]
        fields = (BLOCK // self.product.group, 1, self.product.spans)
        sizes += [n * rows * each for n in (shape.hidden, inner) for each in fields]
        stream, update, heads, logits, scratch, *parts = self._buffers(sizes)
        normal, inside = (
            Quantised(values.view(f"int{self.product.bits}"), scales, starts.view(np.int32))
            for values, scales, starts in (parts[:3], parts[3:])
        )

        entering = self.embed(batch.tokens) if residual is None else residual
        by_block = entering.reshape(rows, shape.hidden, BLOCK).swapaxes(0, 1)
        stream.reshape(shape.hidden, rows, BLOCK)[:] = by_block
        angles = batch.positions.astype(np.float32)[:, None] * self._frequencies
        return Work(
            residual=stream,
            update=update,
            projected=heads,
            logits=logits,
            normal=normal,
            inner=inside,
            cosines=np.cos(angles) * self._rotation_scales,
            sines=np.sin(angles) * self._rotation_scales,
            scratch=scratch.reshape(threads, -1),
        )

    def _buffers(self, sizes: Sequence[int]) -> list[Floats]:
        """Cuts buffers that each start a cache line. The next step uses the same memory."""
        starts = np.cumsum([0, *(size + -size % _ALIGNMENT for size in sizes)]).tolist()
        if len(self._arena) < starts[-1]:
            memory = np.empty(starts[-1] + _ALIGNMENT, np.float32)
            self._arena = memory[-memory.ctypes.data // 4 % _ALIGNMENT :]
        return [self._arena[start : start + n] for start, n in zip(starts, sizes, strict=False)]


def _by_row(blocked: Floats, blocks: int) -> Floats:
    """A copy, as [row, feature]."""
    rows = len(blocked) // (blocks * BLOCK)
    return blocked.reshape(blocks, rows, BLOCK).swapaxes(0, 1).copy().reshape(rows, blocks * BLOCK)
