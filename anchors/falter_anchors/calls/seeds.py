"""The arguments that an example gives the function, however the example is dressed."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, bind_call, last_name
from falter_anchors.calls.literals import Expression, is_literal, names_in, parse, read


@dataclass(frozen=True)
class Seed:
    callee: str
    values: dict[str, Any]
    setup: tuple[str, ...]


def seed_of(subject: Callee, example: Call) -> Seed | None:
    """From the last call of the function, which may be in the setup."""
    steps = [*example.setup, example.code]
    for at in reversed(range(len(steps))):
        for node in ast.walk(parse(steps[at]) or ast.Pass()):
            is_ours = isinstance(node, ast.Call) and last_name(node.func) == subject.name
            if isinstance(node, ast.Call) and is_ours:
                bound = bind_call(subject.parameters, node)
                if bound is not None and not _has_local_names(steps[at], node):
                    return _seed(node, bound, steps[:at])
    return None


def _has_local_names(step: str, call: ast.Call) -> bool:
    """As `x` in `[f(x) for x in xs]`."""
    inside = ast.walk(parse(step) or ast.Pass())
    loops = (n.target for n in inside if isinstance(n, ast.For | ast.comprehension))
    return any(names_in(target) & names_in(call) for target in loops)


def _seed(call: ast.Call, bound: dict[str, Any], setup: Sequence[str]) -> Seed:
    constants: dict[str, ast.expr] = {}
    for statement in (each for step in setup if (tree := parse(step)) for each in tree.body):
        match statement:
            case ast.Assign([ast.Name(name)], value) if is_literal(value):
                constants[name] = value
            case _:
                # Whatever mentions a name may have changed its value.
                constants = {k: v for k, v in constants.items() if k not in names_in(statement)}
    needs_setup = isinstance(call.func, ast.Attribute)

    def value_of(node: Any) -> Any:
        nonlocal needs_setup
        if isinstance(node, list):
            return [value_of(each) for each in node]
        if isinstance(node, dict):
            return {name: value_of(each) for name, each in node.items()}
        value = read(constants.get(node.id, node) if isinstance(node, ast.Name) else node)
        needs_setup |= isinstance(value, Expression)
        return value

    values = {name: value_of(node) for name, node in bound.items()}
    return Seed(ast.unparse(call.func), values, tuple(setup) if needs_setup else ())
