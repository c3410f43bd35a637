"""Code with known values in it, and generated programs of that kind."""

import builtins
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from falter.calibration.digits.families import FAMILIES, Program, plain_bindings

PLAIN = "Plain bindings"
_ATTEMPTS = 150  # some configurations cannot give some digits


@dataclass(frozen=True)
class Snippet:
    id: str
    family: str  # for real code: which digit of the result is asked about
    code: str
    # By variable; the last is the one that the task is about. Real code may have more digits.
    digits: dict[str, int]
    size: int = 0
    other: str | None = None  # a real value that is no natural number, whose digit is then -1

    @property
    def function(self) -> str:
        """For real code: what the question is about."""
        return self.id.rpartition("-")[0]

    @property
    def variable(self) -> str:
        return list(self.digits)[-1]

    @property
    def answer(self) -> int:
        return self.digits[self.variable]


def tasks(count: int, split: str) -> list[Snippet]:
    """Generates tasks of each family, size and structure in turn. Fewer are the first of more."""
    found = []
    for number in range(count):
        turn, index = divmod(number, len(FAMILIES))
        family, size, structure = list(FAMILIES)[index], turn % 3, turn // 3 % 3
        write = FAMILIES[family]
        axes = (structure, size, (turn // 9 + size + structure) % 3)
        found.append(_snippet(f"{split}-{number}", family, size, partial(_with, write, axes)))
    return found


def training_snippets(count: int) -> list[Snippet]:
    """Generates two tasks, then one snippet of plain bindings, and so on."""
    own = iter(tasks(count, "training"))
    return [
        _snippet(f"plain-{number}", PLAIN, 0, plain_bindings) if number % 3 == 2 else next(own)
        for number in range(count)
    ]


def _with(write: Callable[..., None], axes: tuple[int, ...], program: Program) -> None:
    write(program, *axes)


def _snippet(name: str, family: str, size: int, write: Callable[[Program], None]) -> Snippet:
    """Writes programs until one gives a random digit, so that answers are spread evenly."""
    random = Random(name)
    while True:
        wanted = random.randrange(10)
        for _ in range(_ATTEMPTS):
            write(program := Program(random))
            code = "\n".join(program.lines)
            values = values_of(code)
            if values[program.variables[-1]] == wanted:
                digits = {n: values[n] for n in program.variables if 0 <= values[n] <= 9}
                return Snippet(name, family, code, digits, size)


def values_of(code: str) -> dict[str, int]:
    """Runs a program of `families` and returns its integers. Falter's own text needs no sandbox."""
    names: dict[str, object] = {
        "__builtins__": {"__build_class__": builtins.__build_class__, "int": int},
        "__name__": "task",
    }
    exec(code, names)
    return {name: value for name, value in names.items() if type(value) is int}
