"""The `<<16-3=13>>` notes in GSM8K's solutions, as exact arithmetic. Nothing is run."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

NOTE = re.compile(r"<<([^<>]*)>>")
_ARITHMETIC = re.compile(r"(?!.*(?:\.\.|[\d.)] *\(|\( *\)))([\d.+\-*/() ]{1,200})=([\d.]{1,30})")
_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@dataclass(frozen=True)
class Calculation:
    expression: ast.expr
    result: Fraction


def read_calculations(solution: str) -> list[Calculation] | None:
    """Parses a solution's notes. None if one is not plain arithmetic, or its result is rounded."""
    steps = []
    for note in NOTE.findall(solution):
        parts = _ARITHMETIC.fullmatch(note)
        if not parts:
            return None
        try:
            step = Calculation(ast.parse(parts[1].strip(), mode="eval").body, Fraction(parts[2]))
        except (SyntaxError, ValueError):
            return None
        if evaluate(step.expression, {}) != step.result:
            return None
        if not isinstance(step.expression, ast.Constant):  # <<5=5>> only repeats a number
            steps.append(step)
    return steps


def operands(expression: ast.expr) -> list[Fraction]:
    return [Fraction(str(n.value)) for n in ast.walk(expression) if isinstance(n, ast.Constant)]


def evaluate(expression: ast.expr, changes: Mapping[Fraction, Fraction]) -> Fraction | None:
    """Evaluates with numbers changed. None where a part is negative, or is not arithmetic."""
    match expression:
        case ast.Constant(int() | float() as number):
            value = Fraction(str(number))
            return changes.get(value, value)
        case ast.BinOp(first, sign, second) if type(sign) in _OPERATORS:
            left, right = evaluate(first, changes), evaluate(second, changes)
            if left is None or right is None or (isinstance(sign, ast.Div) and not right):
                return None
            value = _OPERATORS[type(sign)](left, right)
            return value if value >= 0 else None
    return None
