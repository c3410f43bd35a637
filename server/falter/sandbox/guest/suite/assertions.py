"""The statement at which a test failed, and the values that it compared."""

from __future__ import annotations

import ast
import linecache
import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import FrameType, TracebackType
from typing import Any

from ..attempt import trail_of

_MOST_TEXT = 300
_OPERATORS = {
    **dict.fromkeys(("Equal", "Equals", "AlmostEqual", "CountEqual", "DictEqual"), "=="),
    **dict.fromkeys(("ListEqual", "SetEqual", "TupleEqual", "SequenceEqual"), "=="),
    **{"MultiLineEqual": "==", "NotEqual": "!=", "Is": "is", "IsNot": "is not", "In": "in"},
    **{"NotIn": "not in", "Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">="},
    **{"IsInstance": "an instance of", "Regex": "a match of"},
}
_OF_ONE = {"True": "True", "False": "False", "IsNone": "None", "IsNotNone": "not None"}
_NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class ')?([\w.]*)|^(\w+) not raised")
_EXPECTS_ERROR = re.compile(r"(\braises|assertRaises\w*)\(")
_WRONG_MESSAGE = (
    re.compile(r"(?i)regex: (?P<wanted>.*)\n +(?:input|actual message): (?P<got>.*)"),
    re.compile(r'^(?P<wanted>".*") does not match (?P<got>".*")$', re.DOTALL),
)


@dataclass(frozen=True)
class Comparison:
    """One that pytest found false."""

    operator: str
    left: str
    right: str
    frame: FrameType
    line: int


def shown(value: object) -> str:
    try:
        return re.sub(r" at 0x[0-9a-f]+", "", repr(value)[:100_000])
    except Exception:
        return f"<{type(value).__name__}>"


def assertion_at(
    place: TracebackType, error: BaseException, compared: Comparison | None
) -> dict[str, Any]:
    """`place` is the test's own step in the error's traceback."""
    file, line = place.tb_frame.f_code.co_filename, place.tb_lineno
    statement = _statement(file, line)
    first, last = (statement.lineno, _head_end(statement)) if statement else (line, line)
    source = textwrap.dedent("".join(linecache.getlines(file)[first - 1 : last])).strip()
    actual, expected = _near_difference(*_values(error, compared, statement))
    return {"source": source, "line": first - 1, "actual": actual, "expected": expected}


def is_failed_check(error: BaseException) -> bool:
    return isinstance(error, AssertionError) or type(error).__name__ == "Failed"


def _values(
    error: BaseException, compared: Comparison | None, statement: ast.stmt | None
) -> tuple[str, str]:
    if not is_failed_check(error):
        return "", ""
    trail, message = list(trail_of(error.__traceback__)), str(error)
    if match := _NOT_RAISED.search(message):
        return "no exception", match[1] or match[2] or "an exception"
    for pattern in _WRONG_MESSAGE:
        if match := pattern.search(message):
            return match["got"], f"a match of {match['wanted']}"
    if compared and (compared.frame, compared.line) == (trail[-1].tb_frame, trail[-1].tb_lineno):
        return _worded(compared.operator, compared.left, compared.right, statement)
    for frame in (each.tb_frame for each in trail if "__unittest" in each.tb_frame.f_globals):
        name = frame.f_code.co_name.removeprefix("assert")
        values = [shown(frame.f_locals.get(each)) for each in frame.f_code.co_varnames[1:3]]
        if name in _OPERATORS:
            return _worded(_OPERATORS[name], values[0], values[1], statement)
        if name in _OF_ONE:
            return values[0], _OF_ONE[name]
    if match := re.search(r"^assert (not )?(.*)", message, re.MULTILINE):
        return match[2], "a false value" if match[1] else "a true value"
    return "", ""


def _worded(operator: str, left: str, right: str, statement: ast.stmt | None) -> tuple[str, str]:
    if operator in ("==", "is"):
        return (right, left) if _starts_with_expected(statement) else (left, right)
    if operator in ("in", "not in") and _starts_with_expected(statement):
        return right, f"something {'with' if operator == 'in' else 'without'} {left}"
    return left, f"{operator} {right}".removeprefix("is ")


def _starts_with_expected(statement: ast.stmt | None) -> bool:
    first: ast.expr | None = None
    if isinstance(statement, ast.Assert) and isinstance(statement.test, ast.Compare):
        first = statement.test.left
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        first = next(iter(statement.value.args), None)
    if isinstance(first, ast.Name):
        return first.id.startswith(("expect", "want"))
    with suppress(ValueError, TypeError):
        ast.literal_eval(first or "_")
        return True
    return False


def _near_difference(actual: str, expected: str) -> tuple[str, str]:
    """Cuts long values so that the place where they part is still shown."""
    shared = next((i for i, (a, b) in enumerate(zip(actual, expected)) if a != b), None)
    shared = min(len(actual), len(expected)) if shared is None else shared
    is_long = max(len(actual), len(expected)) > _MOST_TEXT
    start = max(0, shared - _MOST_TEXT // 3) if is_long else 0
    first, second = (
        "…" * bool(start) + each[start:][:_MOST_TEXT] + "…" * (len(each) > start + _MOST_TEXT)
        for each in (actual, expected)
    )
    return first, second


def _statement(file: str, line: int) -> ast.stmt | None:
    """The innermost statement that holds the line, or the `with` that expects it to raise."""
    found, pending = None, list[ast.AST](tree_of(file).body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0):
            found, pending = node, list(ast.iter_child_nodes(node))
            if any(_EXPECTS_ERROR.search(ast.unparse(e)) for e in getattr(node, "items", ())):
                break
        elif not isinstance(node, (ast.stmt, ast.expr)):
            pending += ast.iter_child_nodes(node)
    return found


def _head_end(statement: ast.stmt) -> int:
    """Its last line. Of a block, only a `with` is shown whole, since it checks what it holds."""
    body = None if isinstance(statement, ast.With) else getattr(statement, "body", None)
    return max(statement.lineno, body[0].lineno - 1 if body else statement.end_lineno or 0)


@cache
def tree_of(file: str) -> ast.Module:
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.Module([], [])
