"""Makes the functions that are not written yet say so when they are entered."""

from __future__ import annotations

import ast

from . import names

HOOK = "__falter_stub__"


def mark(statement: ast.stmt, spared: range) -> None:
    """Each stub outside the `spared` lines first calls `HOOK(name, may_be_complete)`."""
    for node in ast.walk(statement):
        if isinstance(node, names.FUNCTIONS) and node.lineno not in spared:
            start = 0 if ast.get_docstring(node, clean=False) is None else 1
            body = node.body[start:]
            if all(map(_is_placeholder, body)):
                is_empty = {type(each) for each in body} == {ast.Pass}
                name, is_init = node.name, node.name == "__init__"
                (call,) = ast.parse(f"{HOOK}({name!r}, {is_init and is_empty})").body
                for each in ast.walk(call):
                    ast.copy_location(each, node.body[-1])
                node.body.insert(start, call)


def _is_placeholder(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant) and statement.value.value is ...
    if isinstance(statement, ast.Raise) and statement.exc:
        return names.root(statement.exc) in ("NotImplementedError", "NotImplemented")
    return isinstance(statement, ast.Pass)
