"""Reads a project's test: its text, whose result it checks, and whether code is tailored to it."""

import ast
import builtins
import textwrap
from collections.abc import Iterable
from functools import lru_cache

from falter_anchors.behaviour import Outcome, ProjectTest
from falter_anchors.calls.callee import Function, find_callee, last_name
from falter_anchors.calls.literals import is_literal, names_in, parse, parse_file

# Calls of these only look at a value that came from elsewhere.
_PLUMBING = {
    *dir(builtins),
    *(name for kind in (str, list, dict) for name in dir(kind)),
    *("approx", "raises", "warns"),
}
_ORDINARY = {"None", "True", "False", "0", "1", "-1", "''", "[]", "()", "{}"}


def definitions_in(source: bytes) -> dict[range, str]:
    """The text of each function in a file of tests, with its decorators, by its rows."""
    text, module = parse_file(source)
    lines = text.split("\n")
    spans = (
        range(min(each.lineno for each in (node, *node.decorator_list)) - 1, node.end_lineno or 0)
        for node in ast.walk(module or ast.Pass())
        if isinstance(node, Function)
    )
    return {rows: textwrap.dedent("\n".join(lines[rows.start : rows.stop])) for rows in spans}


def points_at(name: str, test: ProjectTest, failure: Outcome) -> bool:
    """Whether the failure arose in the function of this name, or in a check of its result.

    A test runs many functions, and one fault makes it fail for all of them.
    """
    if failure.kind != "value" and failure.line is not None:
        return not failure.raised_in
    if failure.raised_in or failure.assertion is None:
        return False
    first = failure.assertion.source.strip().partition("\n")[0].strip()
    lines = test.source.split("\n")
    steps = [
        each for each in ast.walk(parse(test.source) or ast.Pass()) if isinstance(each, ast.stmt)
    ]
    check = next((each for each in steps if lines[each.lineno - 1].strip() == first), None)
    if check is None:
        return f"{name}(" in failure.assertion.source
    earlier = [
        each
        for each in steps
        if isinstance(each, ast.Assign | ast.AnnAssign | ast.Expr) and each.lineno < check.lineno
    ]
    return _comes_from(name, check, sorted(earlier, key=lambda each: each.lineno))


def _comes_from(name: str, step: ast.stmt, earlier: list[ast.stmt]) -> bool:
    """Follows a statement's variables back, as far as the first call of something else."""
    used = (each for each in ast.walk(step) if isinstance(each, ast.Call | ast.Attribute))
    if name in map(last_name, used):
        return True
    called = (last_name(each) for each in ast.walk(step) if isinstance(each, ast.Call))
    if any(each not in _PLUMBING and not each.startswith("assert") for each in called):
        return False
    for index in reversed(range(len(earlier))):
        if _changed_by(earlier[index]) & names_in(step) - {"self"}:
            return _comes_from(name, earlier[index], earlier[:index])
    return False


def _changed_by(step: ast.stmt) -> set[str]:
    if isinstance(step, ast.Assign):
        return {name for target in step.targets for name in names_in(target)}
    return names_in(step.target if isinstance(step, ast.AnnAssign) else step)


def special_cases(source: bytes, offset: int, tests: Iterable[ProjectTest], known: str) -> set[str]:
    """The places where a function hands back a constant for a test's very values.

    A value that occurs in `known`, such as the rest of the file, is part of the task.
    """
    if (callee := find_callee(source, offset)) is None:
        return set()
    theirs = {text for test in tests for text in _values_in(test.source)}

    def is_theirs(node: ast.expr) -> bool:
        text = ast.unparse(node)
        return text in theirs and text not in _ORDINARY and text.strip("'\"") not in known

    def is_answer(guard: ast.expr, result: ast.expr | None) -> bool:
        compared = (each for each in ast.walk(guard) if isinstance(each, ast.Compare))
        asked = [
            each
            for comparison in compared
            if isinstance(comparison.ops[0], ast.Eq | ast.In)
            for each in _literals(comparison)
            if is_theirs(each)
        ]
        if not (asked and result and is_literal(result)):
            return False
        # One word may well name a mode that only the tests tell of.
        return is_theirs(result) or not all(ast.unparse(e).strip("'").isidentifier() for e in asked)

    found = set()
    for node in ast.walk(callee.node):
        match node:
            case ast.If(guard, [ast.Return(result)]) | ast.IfExp(guard, result):
                found |= {ast.unparse(guard)} if is_answer(guard, result) else set()
    match callee.node.body[ast.get_docstring(callee.node) is not None :]:
        case [ast.Return(ast.expr() as result)] if callee.parameters and is_literal(result):
            found.add(ast.unparse(result))
    return found


@lru_cache(maxsize=256)
def _values_in(test: str) -> frozenset[str]:
    return frozenset(map(ast.unparse, _literals(parse(test) or ast.Pass())))


def _literals(node: ast.AST) -> list[ast.expr]:
    return [each for each in ast.walk(node) if isinstance(each, ast.expr) and is_literal(each)]
