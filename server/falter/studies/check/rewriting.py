"""Rewrites a function's body: so that it behaves alike, or with a new rule for its callers."""

import ast
import textwrap

from falter_anchors.calls.callee import Callee, Function, find_callee, last_name
from falter_anchors.positions import Edit, Span, readable
from falter_anchors.syntax.task import Task

_MIRRORED: dict[type[ast.cmpop], ast.cmpop] = {
    **{ast.Lt: ast.Gt(), ast.Gt: ast.Lt(), ast.LtE: ast.GtE(), ast.GtE: ast.LtE()},
}
_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_RULES = {
    "str": ("len({0}) > 80 or {0} == ' '", "is one space, or has over 80 characters"),
    "int": ("{0} in (13, -1)", "is 13 or -1"),
    "float": ("{0} == 1.5", "is 1.5"),
    "list": ("len({0}) == 7", "has seven items"),
}


class _Refactoring(ast.NodeTransformer):
    """Turns conditions round, nests what follows a guard, and unrolls `x = a if c else b`."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        # Calls would run in another order.
        is_plain = sum(any(isinstance(e, ast.Call) for e in ast.walk(each)) for each in sides) < 2
        if len(node.ops) == 1 and type(node.ops[0]) in _MIRRORED and is_plain:
            return ast.Compare(sides[1], [_MIRRORED[type(node.ops[0])]], [sides[0]])
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        return ast.If(_negated(node.test), node.orelse, node.body) if node.orelse else node

    def visit_Return(self, node: ast.Return) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        match node.value:
            case ast.IfExp(test, body, other):
                return [ast.If(test, [ast.Return(body)], []), ast.Return(other)]
            case (
                ast.Call() | ast.BinOp() | ast.BoolOp() | ast.ListComp() | ast.JoinedStr() as value
            ):
                return [ast.Assign([ast.Name("outcome_")], value), ast.Return(ast.Name("outcome_"))]
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(choice := node.value, ast.IfExp):
            first, second = (ast.Assign(node.targets, e) for e in (choice.body, choice.orelse))
            return ast.If(choice.test, [first], [second])
        return node


def _negated(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            return inner
        case ast.BoolOp(op, values):
            return ast.BoolOp(
                ast.Or() if isinstance(op, ast.And) else ast.And(), [*map(_negated, values)]
            )
    return ast.UnaryOp(ast.Not(), test)


def _without_guard(body: list[ast.stmt]) -> list[ast.stmt]:
    for number, each in enumerate(body[:-1]):
        if isinstance(each, ast.If) and not each.orelse and isinstance(each.body[-1], _EXITS):
            return [*body[:number], ast.If(each.test, each.body, body[number + 1 :])]
    return body


def refactored(task: Task) -> bytes | None:
    """The file with the body refactored, or None if no rewriting applies."""
    node = _own_copy(task)
    before = _written(task, body := node.body[1:])
    changed = _Refactoring().visit(ast.Module(_without_guard(body), []))
    after = _written(task, ast.fix_missing_locations(changed).body)
    return None if after == before else task.filled(after)


def with_new_rule(task: Task) -> bytes | None:
    """The file with a guard for one parameter, and a sentence about that in the docstring."""
    assert task.function and task.function.docstring
    typed = (
        e for e in _callee(task).parameters if e.passing != "*" and last_name(e.hint) in _RULES
    )
    if (own := next((each for each in typed if each.passing != "**"), None)) is None:
        return None
    test, words = _RULES[last_name(own.hint)]
    guard = f"if {test.format(own.name)}:\n    raise ValueError('{own.name} is not allowed')"
    lead = readable(task.lead)
    body = textwrap.indent(guard, lead[1:]).lstrip()
    source = task.filled(task.lead + body.encode() + task.span.of(task.source))
    end = task.function.docstring.end - 3
    sentence = f"\n{lead}Raises ValueError if `{own.name}` {words}.{lead}"
    return Edit(Span(end, end), sentence.encode()).apply(source)


def _callee(task: Task) -> Callee:
    assert task.function
    callee = find_callee(task.source, task.function.head.start)
    assert callee
    return callee


def _own_copy(task: Task) -> Function:
    (node,) = ast.parse(ast.unparse(_callee(task).node)).body
    assert isinstance(node, Function)
    return node


def _written(task: Task, body: list[ast.stmt]) -> bytes:
    code = "\n".join(map(ast.unparse, body))
    return b"".join(task.lead + each.encode() for each in code.split("\n") if each.strip())
