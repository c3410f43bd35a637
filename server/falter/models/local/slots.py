"""Bookkeeping for a preallocated key-value cache, in which each token takes one slot.

Sequences that start alike share slots, so samples, branches and later requests
pay for a prefix once.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from falter.models.local.runner import Feed, Floats, Integers, Runner, shared_length

INITIAL_SLOTS = 2048
_REMEMBERED = 24  # ended sequences
_NOTHING: Integers = np.zeros(0, np.int64)


@dataclass(frozen=True)
class _Sequence:
    tokens: Integers
    slots: Integers


class Batch(NamedTuple):
    """One step's work, with a row for each token that is not cached."""

    tokens: Integers
    positions: Integers
    starts: Integers  # where the row's sequence starts in `slots`
    slots: Integers  # of every feed's whole sequence, one after another
    wanted: Integers  # the rows whose logits are wanted


class SlotTable:
    def __init__(self, capacity: int = INITIAL_SLOTS) -> None:
        self.capacity = capacity  # grows when the running sequences alone need more
        self._running: dict[int, _Sequence] = {}
        self._ended: deque[_Sequence] = deque(maxlen=_REMEMBERED)

    def longest_prefix(self, tokens: Integers) -> Integers:
        """The slots of as many of the first tokens as are known."""
        best = _NOTHING
        for entry in (*self._running.values(), *self._ended):
            if len(entry.tokens) > len(best):
                length = shared_length(entry.tokens, tokens)
                best = entry.slots[:length] if length > len(best) else best
        return best

    @contextmanager
    def placing(self, feeds: Sequence[Feed]) -> Iterator[Batch]:
        """Gives slots to the new tokens, which the caller then fills.

        A feed may use slots that an earlier feed of the same step is about to fill.
        """
        try:
            parts = []
            rows = start = 0
            for feed in feeds:
                known, slots = self._place(feed)
                positions = np.arange(known, len(slots))
                rows += len(positions)
                wanted = np.arange(rows - feed.wanted, rows)
                starts = np.full(len(positions), start)
                parts.append((feed.tokens[known:], positions, starts, slots, wanted))
                start += len(slots)
            yield Batch(*map(np.concatenate, zip(*parts, strict=True)))
        except BaseException:
            self.forget()  # the slots may be half filled
            raise

    def _place(self, feed: Feed) -> tuple[int, Integers]:
        known = self.longest_prefix(feed.tokens[: len(feed.tokens) - feed.wanted])
        self._running[feed.key] = _Sequence(feed.tokens[: len(known)], known)
        slots = np.concatenate([known, self.free(len(feed.tokens) - len(known))])
        self._running[feed.key] = _Sequence(feed.tokens, slots)
        return len(known), slots

    def release(self, key: int) -> None:
        if key in self._running:
            self._ended.append(self._running.pop(key))

    def forget(self) -> None:
        self._running.clear()
        self._ended.clear()

    def free(self, count: int) -> Integers:
        """Finds slots that no sequence has. They stay free only until the next is placed."""
        while True:
            taken = np.zeros(self.capacity, bool)
            for entry in (*self._running.values(), *self._ended):
                taken[entry.slots] = True
            free = np.flatnonzero(~taken)
            if len(free) >= count:
                return free[:count]
            if self._ended:
                self._ended.popleft()
            else:
                self.capacity += INITIAL_SLOTS // 2


class SlotRunner(Runner):
    """What the runners whose cache lies in slots have in common."""

    def __init__(self) -> None:
        self._table = SlotTable()

    def cached(self, tokens: Integers) -> int:
        return len(self._table.longest_prefix(tokens))

    def forward(self, feeds: Sequence[Feed]) -> Floats:
        return self.tap(feeds, ())[0]

    def release(self, key: int) -> None:
        self._table.release(key)

    def forget(self) -> None:
        self._table.forget()
