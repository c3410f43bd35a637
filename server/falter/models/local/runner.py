"""The protocol between the decode loop and whatever computes logits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Feed:
    key: int  # names a sequence from one step to the next
    tokens: Integers  # all of it; the runner skips the part that it has seen
    wanted: int  # logits are returned for this many of the last tokens


class Runner(Protocol):
    weight_bytes: int  # read in each step
    precision: str
    blocks: int  # none where they cannot be told apart
    chunk: int  # tokens of prompt in one step
    cheap_tokens: int  # as many in one step cost little more than one does

    @property
    def description(self) -> str: ...

    def cached(self, tokens: Integers) -> int:
        """How many of the first tokens need no work."""

    def forward(self, feeds: Sequence[Feed]) -> Floats:
        """The wanted logits of every feed, one after another: [position, vocabulary]."""

    def tap(self, feeds: Sequence[Feed], layers: Sequence[int]) -> tuple[Floats, Floats]:
        """As `forward`, with the outputs of these blocks, in order: [position, layer, hidden]."""

    def release(self, key: int) -> None:
        """Ends a sequence. Its work may stay, for requests that start alike."""

    def forget(self) -> None:
        """Drops all cached work."""

    def close(self) -> None: ...


def prefill(runner: Runner, key: int, tokens: Integers, report: Callable[[float], None]) -> int:
    """Reads a prompt up to its last chunk, which joins the next step. Returns that one's length."""
    start = done = runner.cached(tokens)
    steps = max(-(-(len(tokens) - start) // runner.chunk), 1)
    for step in range(1, steps):
        report(step / steps)
        done = start + (len(tokens) - start) * step // steps
        runner.forward([Feed(key, tokens[:done], 0)])
    return len(tokens) - done


def shared_length(first: Integers, second: Integers) -> int:
    length = min(len(first), len(second))
    differs = first[:length] != second[:length]
    return int(differs.argmax()) if differs.any() else length
