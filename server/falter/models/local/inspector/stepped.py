"""Patches on the int8 runner, which is stepped half a block at a time.

A branch costs only the layers from its patch on: until there it is the unpatched run.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from falter.models.local.inspector.patches import UNPATCHED, Component, NextToken, Patch
from falter.models.local.int8.runner import Int8Runner
from falter.models.local.runner import Feed, Floats, Integers, prefill
from falter.models.local.slots import Batch

_KEY = -2  # the engine's sequences count from 0
_HALVES: tuple[Component, Component] = ("attention", "mlp")


class Int8PatchRunner:
    def __init__(self, runner: Int8Runner, checkpoint: Callable[[], None]) -> None:
        self._runner, self._checkpoint = runner, checkpoint

    def unembed(self, states: Floats) -> Floats:
        return self._runner.unembed(states)

    def branch(
        self, tokens: Integers, patches: Sequence[Patch], most: int, choose: NextToken
    ) -> None:
        with self._slots(tokens, len(patches) + 1, most) as slots:
            rows, last = list(range(len(patches))), len(tokens) - 1
            states = self._part_ways(tokens, patches, slots)
            for position in range(last + 1, last + most + 1):
                chosen = zip(rows, map(choose, rows, self.unembed(states)), strict=True)
                going = {row: token for row, token in chosen if token is not None}
                if not going or position == last + most:
                    return
                rows = list(going)
                batch = _batch(slots[rows], position)
                lasting = [patches[row] if patches[row].lasts else UNPATCHED for row in rows]
                states = self._runner.embed(np.array(list(going.values())))
                for layer in range(self._runner.blocks):
                    states = self._block(batch, states, layer, lasting)

    def _part_ways(self, tokens: Integers, patches: Sequence[Patch], slots: Integers) -> Floats:
        """Every branch's final state at the last token. The last row is the unpatched trunk."""
        trunk, last = len(patches), len(tokens) - 1
        patches = [*patches, UNPATCHED]
        states = self._runner.embed(np.full(len(patches), tokens[-1]))
        rows = [trunk]

        def leave_trunk(layer: int, after_block: bool) -> None:
            for row, patch in enumerate(patches[:trunk]):
                if patch.layer == layer and (patch.part == "block") == after_block:
                    self._runner.copy_slot(
                        slots[trunk, last], slots[row, last], layer + after_block
                    )
                    states[row] = _patched(states[trunk], patch) if after_block else states[trunk]
                    rows.append(row)

        for layer in range(self._runner.blocks):
            leave_trunk(layer, after_block=False)
            batch = _batch(slots[rows], last)
            states[rows] = self._block(batch, states[rows], layer, [patches[row] for row in rows])
            leave_trunk(layer, after_block=True)
        return states[:trunk]

    def _block(self, batch: Batch, states: Floats, layer: int, patches: list[Patch]) -> Floats:
        self._checkpoint()
        own = [(row, patch) for row, patch in enumerate(patches) if patch.layer == layer]
        for half in _HALVES:
            before = states
            states = self._runner.sublayer(batch, before, layer, half == "attention")
            for row, patch in own:
                if patch.part == half:
                    states[row] = before[row] + _patched(states[row] - before[row], patch)
        for row, patch in own:
            if patch.part == "block":
                states[row] = _patched(states[row], patch)
        return states

    @contextmanager
    def _slots(self, tokens: Integers, rows: int, steps: int) -> Iterator[Integers]:
        """Slots for the branches, as [row, position]. From the last token on they are borrowed."""
        runner, prefix = self._runner, tokens[:-1]
        try:
            prefill(runner, _KEY, prefix, lambda _: self._checkpoint())
            self._checkpoint()
            runner.forward([Feed(_KEY, prefix, 0)])
            shared, free = runner.slots(prefix, rows * steps)
            yield np.hstack([np.tile(shared, (rows, 1)), free.reshape(rows, steps)])
        finally:
            runner.release(_KEY)


def _patched(output: Floats, patch: Patch) -> Floats:
    return np.asarray(patch.keep * output + patch.add, np.float32)


def _batch(slots: Integers, position: int) -> Batch:
    rows, width = slots.shape
    no_tokens = np.zeros(rows, np.int64)
    return Batch(
        no_tokens, np.full(rows, position), np.arange(rows) * width, slots.ravel(), no_tokens[:0]
    )
