"""The statements and branches of a function's body that some calls did not run."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from falter_anchors.behaviour import Outcome
from falter_anchors.calls.callee import Function, find_callee


@dataclass(frozen=True)
class Coverage:
    statements: int = 0
    not_run: tuple[int, ...] = ()  # the first row of each
    one_sided: tuple[int, ...] = ()  # the rows of conditions that ran, and went only one way


def coverage_of(source: bytes, offset: int, outcomes: Sequence[Outcome]) -> Coverage:
    """`offset` lies in the function's head. A function within another is not measured."""
    callee = find_callee(source, offset)
    if callee is None:
        return Coverage()
    visited = {row for each in outcomes for row in each.visited}
    arcs = {arc for each in outcomes for arc in each.arcs}
    statements = [each for each in _statements(callee.node) if not _does_nothing(each)]
    ran = [each for each in statements if not visited.isdisjoint(_rows(each))]

    def is_one_sided(branch: ast.If) -> bool:
        head = range(branch.lineno - 1, branch.body[0].lineno - 1)
        body = range(head.stop, branch.body[-1].end_lineno or 0)
        ways = {end in body for start, end in arcs if start in head and end not in head}
        return len(ways) == 1

    return Coverage(
        len(statements),
        tuple(each.lineno - 1 for each in statements if each not in ran),
        tuple(each.lineno - 1 for each in ran if isinstance(each, ast.If) and is_one_sided(each)),
    )


def _statements(node: ast.AST) -> list[ast.stmt]:
    """Those within it, in order. Inner functions run in frames of their own, and are left out."""
    found = []
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, Function | ast.ClassDef | ast.expr):
            found += [child] if isinstance(child, ast.stmt) else []
            found += _statements(child)
    return found


def _does_nothing(statement: ast.stmt) -> bool:
    """Whether Python may compile it to no instruction, so that it is never seen to run."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None) | ast.Global() | ast.Nonlocal():
            return True
    return False


def _rows(statement: ast.stmt) -> range:
    return range(statement.lineno - 1, statement.end_lineno or statement.lineno)
