"""The method reads single digits, so any other value is asked about through a digit of it."""

import re
from itertools import count

from falter.inspection import Digit

DERIVATIONS: dict[Digit, str] = {
    "value": "{}",
    "length": "len({})",
    "last digit": "abs({}) % 10",
    "last digit of the length": "len({}) % 10",
    "truth value": "int({})",
}
_SIZED = (str, bytes, list, tuple, set, frozenset, dict)


def digit_of(value: object) -> tuple[Digit, int] | None:
    if type(value) is int:
        return "value" if 0 <= value <= 9 else "last digit", abs(value) % 10
    return ("length", len(value)) if isinstance(value, _SIZED) and len(value) <= 9 else None


def with_digit(code: str, variable: str, digit: Digit) -> tuple[str, str]:
    """Code that binds that digit of the variable, and the name that it binds."""
    if digit == "value":
        return code, variable
    name = unused_name("n", code)
    return f"{code}\n{name} = {DERIVATIONS[digit].format(variable)}", name


def unused_name(wish: str, code: str) -> str:
    taken = set(re.findall(r"\w+", code))
    return next(name for n in count() if (name := f"{wish}{n or ''}") not in taken)


def question(code: str, variable: str) -> str:
    """The paper's prompt."""
    return f'{code}\n# The value of {variable} is "'


def prompt_text(code: str, variable: str) -> str:
    """Models park their attention on the first token, and lose a name that stands there."""
    return "\n" + question(code, variable)


BARE_QUESTION = question("", "x").lstrip()
