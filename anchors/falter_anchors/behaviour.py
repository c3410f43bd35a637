"""Calls to try on a function, and what came of them."""

from dataclasses import dataclass
from typing import Literal

# "stopped": it hit a cap on steps, time, memory, output or processes, read input, or exited.
# "blocked": it needs what the sandbox lacks or refuses: a package, a file, the network.
# "random": the same call gave two results. The last two say nothing about the code.
Kind = Literal["value", "raised", "stopped", "blocked", "random"]


@dataclass(frozen=True)
class Call:
    """Source text, evaluated where the names of the function's module are visible."""

    code: str  # one expression
    setup: tuple[str, ...] = ()  # statements to run first
    # What a docstring promises, as written: a value, printed text, or a traceback.
    expected: str | None = None


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    text: str  # short, for people: the value, the exception, or why it did not finish
    key: str  # equal for outcomes that a caller could not tell apart
    error: str | None = None  # the exception's class
    line: int | None = None  # the function's line that raised, was stopped, or returned; from 0
    visited: frozenset[int] = frozenset()  # the function's lines that ran; from 0
    meets: bool | None = None  # whether it is what was expected; none if that cannot be told
    is_deliberate: bool = False  # raised by a `raise` or `assert` of the function's own file

    @property
    def is_evidence(self) -> bool:
        return self.kind not in ("blocked", "random")


@dataclass(frozen=True)
class CouldNotRun:
    reason: str  # completes "It could not be run: ..."
