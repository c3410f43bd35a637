"""Writes a call as it would have been written for an earlier signature."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, Parameter, bind_call, last_name, write_arguments
from falter_anchors.calls.classes import constructor
from falter_anchors.calls.literals import Expression, parse, parse_expression
from falter_anchors.calls.scopes import home_scope


@dataclass(frozen=True)
class _Signature:
    name: str
    parameters: Sequence[Parameter]

    @property
    def form(self) -> list[object]:
        return [self.name, *((each.name, each.passing) for each in self.parameters)]


class _Unfit(Exception):
    """The earlier signature cannot say the same."""


class EarlierCalls(ast.NodeTransformer):
    """Follows a function's new name, and its own and its file's constructors' new parameters."""

    def __init__(self, now: Callee, before: Callee) -> None:
        old = {each.name: each for each in _constructors(before)}
        pairs = [(each, old[each.name]) for each in _constructors(now) if each.name in old]
        if now.role != "constructor":
            pairs.append((_Signature(now.name, now.parameters), _signature_of(before)))
        self._changed = {new.name: (new, old) for new, old in pairs if new.form != old.form}

    def of(self, call: Call) -> Call | None:
        """None if it passes what the earlier signature lacks, or lacks what that requires."""
        if not self._changed:
            return call
        try:
            *setup, code = (
                ast.unparse(self.visit(parse(each) or ast.Pass()))
                for each in (*call.setup, call.code.strip())
            )
        except _Unfit:
            return None
        return Call(code, tuple(setup))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name | ast.Attribute) and last_name(node) in self._changed:
            new, old = self._changed[last_name(node)]
            bound, names = bind_call(new.parameters, node), _earlier_names(new, old)
            if bound is None or bound.keys() - names.keys():
                raise _Unfit
            values = {names[name]: _written(value) for name, value in bound.items()}
            if any(each.is_required and each.name not in values for each in old.parameters):
                raise _Unfit
            callee = ast.unparse(node.func).removesuffix(new.name) + old.name
            return parse_expression(f"{callee}({write_arguments(old.parameters, values)})") or node
        return node


def _signature_of(callee: Callee) -> _Signature:
    return _Signature(callee.name, callee.parameters)


def _constructors(callee: Callee) -> Iterator[_Signature]:
    classes = home_scope(callee.module, None).classes
    return (_Signature(name, constructor(node, classes)[0]) for name, node in classes.items())


def _earlier_names(new: _Signature, old: _Signature) -> dict[str, str]:
    """A parameter is the one of its name, or else a renaming of that in its place and type."""
    now, before = ({each.name for each in side.parameters} for side in (new, old))
    renamed = {
        own.name: other.name
        for own, other in zip(new.parameters, old.parameters, strict=False)
        if own.name not in before and other.name not in now and len(now) == len(before)
        if (own.passing, _text(own.hint)) == (other.passing, _text(other.hint))
    }
    return {name: name for name in now & before} | renamed


def _text(node: ast.expr | None) -> str:
    return ast.unparse(node) if node else ""


def _written(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_written, value)]
    if isinstance(value, dict):
        return {name: _written(each) for name, each in value.items()}
    return Expression(ast.unparse(value))
