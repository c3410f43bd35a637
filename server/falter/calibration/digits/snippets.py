"""Code with known digits in it: generated programs, and real calls from MBPP."""

import ast
import builtins
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from random import Random

from falter.calibration.data import load_problems
from falter.calibration.digits.families import FAMILIES, Program, plain_bindings
from falter.verbs.inspect.digits import DERIVATIONS, digit_of, with_digit

PLAIN = "Plain bindings"
_ATTEMPTS = 150  # some configurations cannot give some digits
_LONGEST_CODE, _LONGEST_CALL = 110, 45  # characters


@dataclass(frozen=True)
class Snippet:
    id: str
    family: str  # for real code: which digit of the result is asked about
    code: str
    digits: dict[str, int]  # by variable; the last is the one that the task is about
    size: int = 0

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
        "__builtins__": {"__build_class__": builtins.__build_class__},
        "__name__": "task",
    }
    exec(code, names)
    return {name: value for name, value in names.items() if type(value) is int}


def real_calls(folder: Path | None, count: int) -> list[Snippet]:
    """Short MBPP functions with one of their published calls. Kinds and digits take turns."""
    piles: dict[str, dict[int, list[Snippet]]] = {kind: defaultdict(list) for kind in DERIVATIONS}
    for problem in load_problems("mbpp", folder, 10**6):
        for snippet in _calls_of(problem.id, problem.solution, problem.tests):
            piles[snippet.family][snippet.answer].append(snippet)
    by_kind = [_in_turns([pile[digit] for digit in sorted(pile)]) for pile in piles.values()]
    return _in_turns(by_kind)[:count]


def _in_turns(lists: list[list[Snippet]]) -> list[Snippet]:
    return list(filter(None, chain.from_iterable(zip_longest(*lists))))


def _calls_of(name: str, solution: str, tests: str) -> Iterator[Snippet]:
    with warnings.catch_warnings(action="ignore"):
        code, assertions = ast.unparse(ast.parse(solution)), ast.parse(tests).body
    for number, assertion in enumerate(assertions if len(code) <= _LONGEST_CODE else []):
        match assertion:
            case ast.Assert(ast.Compare(ast.Call() as call, [ast.Eq()], [result])):
                try:
                    known = digit_of(ast.literal_eval(result))
                except ValueError:
                    continue
                if known and len(text := ast.unparse(call)) <= _LONGEST_CALL:
                    asked, variable = with_digit(f"{code}\nresult = {text}", "result", known[0])
                    yield Snippet(f"{name}-{number}", known[0], asked, {variable: known[1]})
