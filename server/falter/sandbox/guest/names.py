"""Which global names a piece of code binds, changes and reads."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*DEFINITIONS, ast.Lambda, *_COMPREHENSIONS)
_MUTATOR = re.compile(
    "add|append|clear|discard|extend|insert|pop|register|remove|reverse|set|sort|update"
)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node, without entering nested scopes."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _SCOPES):
            pending.extend(ast.iter_child_nodes(node))


def bound(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the nodes bind. A star import binds "*"."""
    names = set()
    for node in in_scope(nodes):
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def read(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in in_scope(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign):
            names.add(root(node.target))
        elif isinstance(node, ast.ClassDef):
            names |= read(ast.iter_child_nodes(node))
        elif isinstance(node, _SCOPES):
            names |= read(ast.iter_child_nodes(node)) - local(node)
            names |= read(_evaluated_outside(node))
    return names


def changed(nodes: Iterable[ast.AST]) -> set[str]:
    """The names whose objects are assigned into, or given a method such as `append`."""
    names = set()
    for node in in_scope(nodes):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            names.add(root(node))
        elif isinstance(node, ast.Call):
            if isinstance(node.func, ast.Attribute):
                if _MUTATOR.match(node.func.attr):
                    names.add(root(node.func))
            elif root(node.func) == "setattr" and node.args:
                names.add(root(node.args[0]))
    return names - {""}


def changed_by_calling(definition: ast.AST) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(definition):
        if isinstance(node, FUNCTIONS):
            names |= changed(node.body) - local(node)
        elif isinstance(node, ast.Global):
            names.update(node.names)
    return names


def root(node: ast.AST) -> str:
    """The `a` of `a.b[0](c)`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def local(scope: ast.AST) -> set[str]:
    inside = list(ast.iter_child_nodes(scope))
    globals_ = (node.names for node in in_scope(inside) if isinstance(node, ast.Global))
    return bound(inside).difference(*globals_)


def _evaluated_outside(scope: ast.AST) -> list[ast.AST]:
    if isinstance(scope, _COMPREHENSIONS):
        return [scope.generators[0].iter]
    assert isinstance(scope, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda))
    return [scope.args, *getattr(scope, "decorator_list", ())]
