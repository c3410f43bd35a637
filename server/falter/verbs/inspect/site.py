"""From a place in a Python file to the value that the user means."""

import ast
from dataclasses import dataclass
from typing import Literal

from falter.errors import Slip
from falter.sandbox.guest import names
from falter_anchors.calls.callee import find_callee, last_name
from falter_anchors.calls.literals import parse
from falter_anchors.positions import readable
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.syntax.tree import Syntax

# The value is bound by the statement, read in it, or returned by its function.
Use = Literal["bound", "read", "returned"]


@dataclass(frozen=True)
class ValueSite:
    line: int
    module: ast.Module
    function: ast.FunctionDef | None
    statement: ast.stmt
    value: ast.expr
    use: Use


def cannot_ask(line: int, reason: str, remedy: str) -> Slip:
    return Slip(f"Falter cannot ask about the value at line {line}: {reason}. {remedy}.")


def find_site(syntax: Syntax, offset: int) -> ValueSite:
    """The variable or call at `offset`, or else what its statement binds or returns."""
    line = syntax.lines.line_of(offset) + 1
    cursor = (line, offset - syntax.lines.around(offset).start)
    if syntax.language.name != PYTHON.name:
        raise cannot_ask(line, "its probes know only Python", "Choose a Python file")
    module = parse(readable(syntax.source).removeprefix("\ufeff"))
    if module is None:
        raise cannot_ask(line, "the file does not parse", "Correct its syntax first")
    around = [
        node
        for node in ast.walk(module)
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    found = _value_of(statement := _innermost(around, cursor), cursor) if around else None
    if found is None:
        raise cannot_ask(
            line,
            "it binds and returns nothing",
            "Choose an assignment, a call, or a `return` with a value",
        )
    scopes = [each for each in around if isinstance(each, names.DEFINITIONS)]
    function = _callable(scopes[-1], syntax, line) if scopes else None
    return ValueSite(line, module, function, statement, *found)


def _innermost(statements: list[ast.stmt], cursor: tuple[int, int]) -> ast.stmt:
    """Of several on one line, the one at the cursor, or else the last."""
    own = [each for each in statements if _holds(each, cursor)]
    is_at_head = not own or (own[-1].lineno, own[-1].col_offset) == cursor or not cursor[1]
    return statements[-1] if is_at_head or own[-1].lineno < cursor[0] else own[-1]


def _holds(node: ast.stmt | ast.expr, cursor: tuple[int, int]) -> bool:
    end = (node.end_lineno or 0, node.end_col_offset or 0)
    return (node.lineno, node.col_offset) <= cursor <= end


def _callable(scope: ast.stmt, syntax: Syntax, line: int) -> ast.FunctionDef:
    subject = find_callee(syntax.source, syntax.lines.span(scope.lineno - 1).start)
    remedy = "Choose a line of a plain function or method, or of the top level"
    if not isinstance(scope, ast.FunctionDef):
        kind = "a class's body" if isinstance(scope, ast.ClassDef) else "an async function"
        raise cannot_ask(line, f"it is in {kind}", remedy)
    if subject is None:
        raise cannot_ask(line, f"`{scope.name}` cannot be called from outside", remedy)
    if subject.role in ("constructor", "setter"):
        raise cannot_ask(line, f"it is in a {subject.role}", remedy)
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in names.in_scope(scope.body)):
        raise cannot_ask(line, "it is in a generator", remedy)
    return scope


def _value_of(statement: ast.stmt, cursor: tuple[int, int]) -> tuple[ast.expr, Use] | None:
    pointed = _pointed_at(statement, cursor)
    match statement:
        case ast.Return(ast.expr() as value) if pointed in (None, value):
            return value, "returned"
        case _ if pointed:
            is_bound = isinstance(pointed, ast.Name) and isinstance(pointed.ctx, ast.Store)
            return pointed, "bound" if is_bound else "read"
        case (
            ast.Assign([target, *_]) | ast.AugAssign(target) | ast.AnnAssign(target, _, ast.expr())
        ):
            while isinstance(target, ast.Tuple | ast.List) and target.elts:
                target = target.elts[0]
            return target.value if isinstance(target, ast.Starred) else target, "bound"
        case ast.Expr(ast.Call(ast.Attribute(owner))) if names.changed([statement]):
            return owner, "bound"
        case ast.Expr(ast.Call(ast.Name("print"), arguments)):
            shown = (each for each in arguments if not isinstance(each, ast.Constant | ast.Starred))
            return next(((each, "read") for each in shown), None)
        case ast.Expr(ast.Call() | ast.Name() as value) | ast.Assert(ast.Compare(value)):
            return value, "read"
    return None


def _pointed_at(statement: ast.stmt, cursor: tuple[int, int]) -> ast.expr | None:
    """A variable, or a call by its name. The start of a statement stands for all of it."""
    if cursor <= (statement.lineno, statement.col_offset):
        return None
    own = [each for each in ast.iter_child_nodes(statement) if isinstance(each, ast.expr)]
    nodes = [each for each in names.in_scope(own) if isinstance(each, ast.expr)]
    for node in nodes:
        if isinstance(node, ast.Call) and (name := last_name(node.func)):
            line, end = node.func.end_lineno or 0, node.func.end_col_offset or 0
            if (line, end - len(name.encode())) <= cursor <= (line, end):
                return None if name == "print" else node
    return next((n for n in nodes if isinstance(n, ast.Name) and _holds(n, cursor)), None)
