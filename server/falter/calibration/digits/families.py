"""The six task families of the brewing paper, as short programs with random names.

Each has three structures, three sizes and a third axis, all numbered 0 to 2.
"""

from collections.abc import Callable
from random import Random
from textwrap import indent

_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_VERBS = ("run", "step", "apply", "fetch", "relay", "work", "take", "make", "pick", "send", "calc")


class Program:
    """Lines of code. The last variable to be bound holds the answer."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.lines: list[str] = []
        self.variables: list[str] = []  # at the top level
        self._letters = random.sample(_LETTERS, len(_LETTERS))
        self._verbs = random.sample(_VERBS, len(_VERBS))

    def name(self) -> str:
        return self._letters.pop()

    def digit(self, low: int = 0, high: int = 9) -> int:
        return self.random.randint(low, high)

    def bind(self, value: object) -> str:
        self.variables.append(name := self.name())
        self.lines.append(f"{name} = {value}")
        return name

    def block(self, head: str, *body: str) -> None:
        self.lines += [f"{head}:", *(indent(line, "    ") for line in body)]

    def define(self, parameters: list[str], *body: str) -> str:
        self.block(f"def {(name := self._verbs.pop())}({', '.join(parameters)})", *body)
        return name

    def call(self, function: str, first: str, irrelevant: int = 0) -> str:
        return f"{function}({', '.join([first, *(str(self.digit()) for _ in range(irrelevant))])})"


def _value_tracking(p: Program, structure: int, size: int, irrelevant: int) -> None:
    own, *others = parameters = [p.name() for _ in range(irrelevant + 1)]
    if structure == 0:
        function = p.define(parameters, f"return {own}")
        for _ in range(size):
            function = p.define(parameters, f"return {p.call(function, own, irrelevant)}")
        p.bind(p.call(function, p.bind(p.digit()), irrelevant))
    elif structure == 1:
        held, path = own, ""
        for _ in range(size + 1):
            if p.random.random() < 0.5:
                held, path = f"[{held}]", f"[0]{path}"
            else:
                key = repr(p.name())
                held, path = f"{{{key}: {held}}}", f"[{key}]{path}"
        function = p.define(parameters, f"{(box := p.name())} = {held}", f"return {box}{path}")
        p.bind(p.call(function, p.bind(p.digit()), irrelevant))
    else:
        keeps = f"def put({', '.join(['self', own, *others])}):\n    self.{own} = {own}"
        passes = ["def keep(self):\n    return self"] * bool(size)
        p.block("class Box", f"{keeps}\n    return self", *passes)
        p.bind(f"{p.call('Box().put', p.bind(p.digit()), irrelevant)}{'.keep()' * size}.{own}")


def _computing(p: Program, structure: int, size: int, operators: int) -> None:
    signs = [p.random.choice(("+", "+-", "+*")[operators]) for _ in range(size + 2)]
    steps = [(sign, p.digit(1, 2) if sign == "*" else p.digit(0, 3)) for sign in signs]
    own = p.name()
    if structure == 0:
        function = p.define([own], f"return {own} " + " ".join(f"{s} {n}" for s, n in steps))
        p.bind(p.call(function, p.bind(p.digit())))
    elif structure == 1:
        other = p.name()
        by_sign = {s: p.define([own, other], f"return {own} {s} {other}") for s in sorted({*signs})}
        value = p.bind(p.digit())
        for sign, number in steps:
            value = f"{by_sign[sign]}({value}, {number})"
        p.bind(value)
    else:
        total = p.bind(p.bind(p.digit()))
        p.lines += [f"{total} {sign}= {number}" for sign, number in steps]


def _conditional(p: Program, structure: int, size: int, kind: int) -> None:
    given = p.name()
    flags = [p.name() for _ in range(size + 1)] if kind == 2 else []
    tests = flags or [
        f"{given} in ({p.digit()}, {p.digit()})" if kind else f"{given} > {p.digit(1, 8)}"
        for _ in range(size + 1)
    ]
    if structure == 0:
        heads = [f"{'elif' if n else 'if'} {test}" for n, test in enumerate(tests)]
        body = [f"{head}:\n    return {p.digit()}" for head in [*heads, "else"]]
    elif structure == 1:
        body = [*(f"if {test}:\n    return {p.digit()}" for test in tests), f"return {p.digit()}"]
    else:
        state = p.name()
        changes = (f"if {test}:\n    {state} += {p.digit(1, 3)}" for test in tests)
        body = [f"{state} = {p.digit()}", *changes, f"return {state}"]
    function = p.define(flags or [given], *body)
    arguments = ", ".join(str(p.random.random() < 0.5) for _ in flags) or p.bind(p.digit())
    p.bind(p.call(function, arguments))


def _function_call(p: Program, structure: int, size: int, irrelevant: int) -> None:
    own, *_ = parameters = [p.name() for _ in range(irrelevant + 1)]
    value = own
    for _ in range(size + 1):
        changed = f"{value} {p.random.choice('+-')} {p.digit(1, 3)}"
        guarded = f"{changed} if {own} > {p.digit(0, 5)} else {own}"
        function = p.define(
            parameters, "return " + (changed, f"[{changed}][0]", guarded)[structure]
        )
        value = p.call(function, own, irrelevant)
    p.bind(p.call(function, p.bind(p.digit()), irrelevant))


def _loop(p: Program, structure: int, size: int, start: int, is_unrolled: bool = False) -> None:
    item, items = p.name(), [p.digit(0, 9 if structure == 1 else 3) for _ in range(size + 2)]
    other = p.bind(p.digit(1, 8) if structure == 1 else p.digit(0, 3)) if structure else ""
    total = p.bind(p.digit(*((0, 0), (1, 2), (3, 4))[start]))

    def step(value: object) -> list[str]:
        if structure == 1:
            return [f"if {value} > {other}:", f"    {total} += 1"]
        return [f"{total} += {other or value}", *([f"{other} = {value}"] if other else [])]

    if is_unrolled:
        p.lines += [line for value in items for line in step(value)]
    else:
        p.block(f"for {item} in {items}", *step(item))


def _loop_unrolled(p: Program, structure: int, size: int, start: int) -> None:
    _loop(p, structure, size, start, is_unrolled=True)


def plain_bindings(p: Program) -> None:
    """Binds six variables. Not one of the paper's families, it gives many values for few tokens."""
    for _ in range(6):
        earlier = p.random.choice(p.variables or [p.digit()])
        changed = f"{earlier} {p.random.choice('+-')} {p.digit(1, 3)}"
        p.bind(p.random.choice([p.digit(), p.digit(), earlier, changed]))


FAMILIES: dict[str, Callable[[Program, int, int, int], None]] = {
    "Value tracking": _value_tracking,
    "Computing": _computing,
    "Conditional": _conditional,
    "Function call": _function_call,
    "Loop": _loop,
    "Loop unrolled": _loop_unrolled,
}
