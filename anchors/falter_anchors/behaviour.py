"""Calls to try on a function, and what came of them."""

from dataclasses import dataclass, field
from typing import Literal

# "stopped": it hit a cap on steps, time, memory or output.
# "blocked": it needs what the sandbox lacks or refuses: a package, a file, the network, input.
# "random": the same call gave two results. The last two say nothing about the code.
Kind = Literal["value", "raised", "stopped", "blocked", "random"]
TOLERANCE = (1e-5, 1e-8)  # relative and absolute: doctestplus's, for FLOAT_CMP


@dataclass(frozen=True)
class Doctest:
    """One entry of a docstring, as its runner takes it."""

    source: str
    want: str = ""
    flags: tuple[str, ...] = ()
    tolerance: tuple[float, float] = TOLERANCE
    docstring: str = ""  # the name of its owner, if that is not the function being tried


@dataclass(frozen=True)
class ProjectTest:
    """One of the project's own tests."""

    id: str  # as pytest names it, from the project's root: "tests/test_cart.py::test_total[2]"
    line: int = 0  # of its definition; from 0
    source: str = field(default="", compare=False, repr=False)  # that definition, if it was read

    @property
    def path(self) -> str:
        return self.id.partition("::")[0]

    @property
    def name(self) -> str:
        """With its case, and without its file and class."""
        function, bracket, case = self.id.partition("[")
        return function.rpartition("::")[2] + bracket + case


@dataclass(frozen=True)
class Assertion:
    """Where a test failed, and the two values if it compared any."""

    source: str  # the test's statement that failed
    line: int  # in the test's file; from 0
    actual: str = ""
    expected: str = ""


@dataclass(frozen=True)
class Call:
    """Source text, evaluated where the names of the function's module are visible."""

    code: str  # one expression
    setup: tuple[str, ...] = ()  # statements to run first
    # What a docstring promises, as written: a value, printed text, or a traceback.
    expected: str | None = None
    # For a doctest, the entries that its runner would have run. The last is the call's own.
    transcript: tuple[Doctest, ...] = field(default=(), compare=False, repr=False)
    test: ProjectTest | None = None  # it is run as a whole, and `code` is only for people
    # Which of that test's calls of the function is meant. `setup` then changes its arguments.
    entry: str = ""


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    text: str  # short, for people: the value, the exception, or why it did not finish
    key: str  # equal for outcomes that a caller could not tell apart
    error: str | None = None  # the exception's class
    line: int | None = None  # the function's line that raised, was stopped, or returned; from 0
    visited: frozenset[int] = frozenset()  # the function's lines that ran; from 0
    meets: bool | None = None  # whether it is what was expected; none if that cannot be told
    is_deliberate: bool = False  # an exit, or a `raise` or `assert` of the project's own
    assertion: Assertion | None = None  # of a project's test that failed
    # Under a project's test: each step from one line to the next, with -1 for leaving the function.
    arcs: frozenset[tuple[int, int]] = frozenset()
    effects: str = ""  # what it printed and changed, where `text` and `key` leave that out
    public: str = ""  # a key with those effects, and without private fields
    layout: str = ""  # a digest of the names of the private fields that `key` holds
    raised_in: str = ""  # under a project's test: the project's other function that raised

    @property
    def is_evidence(self) -> bool:
        return self.kind not in ("blocked", "random")


@dataclass(frozen=True)
class CouldNotRun:
    reason: str  # completes "It could not be run: ..."
