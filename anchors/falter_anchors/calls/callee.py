"""The function to be called: its signature, its docstring and its class."""

import ast
import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

from falter_anchors.calls.literals import Expression, parse_file, write
from falter_anchors.positions import LINE_END, Lines

Function = ast.FunctionDef | ast.AsyncFunctionDef
Role = Literal["function", "method", "class", "static", "property", "setter", "constructor"]
Passing = Literal["position", "either", "keyword", "*", "**"]

_ROLES: dict[str, Role] = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "property",
    "cached_property": "property",
    "setter": "setter",
}
_parse_file = lru_cache(maxsize=4)(parse_file)


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing
    hint: ast.expr | None = None
    default: ast.expr | None = None

    @property
    def is_required(self) -> bool:
        return self.default is None and self.passing not in ("*", "**")


@dataclass(frozen=True)
class Callee:
    text: str
    module: ast.Module
    node: Function
    owners: tuple[ast.ClassDef, ...]  # outermost first

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def owner_name(self) -> str:
        return ".".join(owner.name for owner in self.owners)

    @cached_property
    def role(self) -> Role:
        if not self.owners:
            return "function"
        if self.name in ("__init__", "__new__", "__post_init__"):
            return "constructor"
        names = map(last_name, self.node.decorator_list)
        return next((_ROLES[name] for name in names if name in _ROLES), "method")

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return parameters_of(self.node, is_bound=self.role not in ("function", "static"))

    @cached_property
    def docstrings(self) -> tuple[str, ...]:
        """The docstring as typed, then as Python reads it, since `"a\\nb"` is seldom raw there."""
        for statement in self.node.body:
            match statement:
                case ast.Expr(ast.Constant(str(text)) as node):
                    readings = dict.fromkeys([self._as_typed(node) or text, text])
                    return tuple(map(inspect.cleandoc, readings))
        return ("",)

    def _as_typed(self, node: ast.expr) -> str | None:
        lines = self.text.split("\n")[node.lineno - 1 : node.end_lineno]
        typed = "\n".join(lines).encode()[node.col_offset :].decode()
        match = re.match(r"(\"{3}|'{3})((?:\\.|[^\\])*?)\1", typed, re.DOTALL)
        if match is None:
            return None
        return re.sub(r"\\(\\|\n)", lambda escape: escape[1].strip(), match[2])


def find_callee(source: bytes, offset: int) -> Callee | None:
    """The function at `offset`. None if the file is broken, or it cannot be called from outside."""
    text, module = _parse_file(source)
    if module is None or not 0 <= offset <= len(source):
        return None
    line = len(LINE_END.findall(source[:offset])) + 1
    for node, owners in _functions(module.body, ()):
        first = min(each.lineno for each in (node, *node.decorator_list))
        last = node.end_lineno or node.lineno
        if first <= line <= last:
            inner = (n for n in ast.walk(node) if isinstance(n, Function) and n is not node)
            if any(n.lineno <= line <= (n.end_lineno or 0) for n in inner):
                return None
            return Callee(text, module, node, owners)
    return None


def function_offsets(source: bytes) -> list[int]:
    """Where each function and method starts that can be called from outside, overloads aside."""
    module, lines = _parse_file(source)[1], Lines(source)
    return [
        lines.span(node.lineno - 1).start + node.col_offset
        for node, _ in _functions(module.body if module else (), ())
        if "overload" not in map(last_name, node.decorator_list)
    ]


def _functions(
    body: Sequence[ast.stmt], owners: tuple[ast.ClassDef, ...]
) -> Iterator[tuple[Function, tuple[ast.ClassDef, ...]]]:
    for statement in statements(body):
        if isinstance(statement, Function):
            yield statement, owners
        elif isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body, (*owners, statement))


def statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of one scope, looking inside `if` and `try`."""
    for statement in body:
        if isinstance(statement, ast.If | ast.Try):
            yield from statements([*statement.body, *statement.orelse])
            for handler in getattr(statement, "handlers", ()):
                yield from statements(handler.body)
        else:
            yield statement


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c`, `a.c(1)` or `c[int]`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Call(inner) | ast.Subscript(inner):
            return last_name(inner)
    return ""


def parameters_of(node: Function, is_bound: bool) -> tuple[Parameter, ...]:
    head = node.args
    ordered = [*head.posonlyargs, *head.args]
    defaults = [*[None] * (len(ordered) - len(head.defaults)), *head.defaults]
    found = [
        Parameter(arg.arg, "either" if arg in head.args else "position", arg.annotation, default)
        for arg, default in zip(ordered, defaults, strict=True)
    ][is_bound:]
    if head.vararg:
        found.append(Parameter(head.vararg.arg, "*", head.vararg.annotation))
    for arg, default in zip(head.kwonlyargs, head.kw_defaults, strict=True):
        found.append(Parameter(arg.arg, "keyword", arg.annotation, default))
    if head.kwarg:
        found.append(Parameter(head.kwarg.arg, "**", head.kwarg.annotation))
    return tuple(found)


def bind(
    parameters: Sequence[Parameter], ordered: Sequence[Any], named: Mapping[str, Any]
) -> dict[str, Any] | None:
    """Arguments by parameter, as Python would match them, or None if it would refuse."""
    slots = [each.name for each in parameters if each.passing in ("position", "either")]
    rest = {each.passing: each.name for each in parameters}
    bound = dict(zip(slots, ordered, strict=False))
    if len(ordered) > len(slots):
        if "*" not in rest:
            return None
        bound[rest["*"]] = list(ordered[len(slots) :])
    nameable = {each.name for each in parameters if each.passing in ("either", "keyword")}
    for name, value in named.items():
        if name in nameable and name not in bound:
            bound[name] = value
        elif name not in nameable and "**" in rest:
            bound.setdefault(rest["**"], {})[name] = value
        else:
            return None
    return bound if all(each.name in bound for each in parameters if each.is_required) else None


def bind_call(parameters: Sequence[Parameter], call: ast.Call) -> dict[str, Any] | None:
    named = {each.arg: each.value for each in call.keywords if each.arg}
    if len(named) < len(call.keywords) or any(isinstance(a, ast.Starred) for a in call.args):
        return None
    return bind(parameters, call.args, named)


def write_arguments(
    parameters: Sequence[Parameter], values: Mapping[str, Any], by_name: bool = False
) -> str:
    """The text between a call's parentheses. Optional arguments are named where they can be."""
    unnamed = [
        index
        for index, each in enumerate(parameters)
        if each.name in values and each.passing in ("position", "*")
    ]
    parts = []
    for index, each in enumerate(parameters):
        must_be_placed = bool(unnamed) and index <= unnamed[-1]
        if each.name not in values:
            if must_be_placed and each.default:
                parts.append(write(Expression(ast.unparse(each.default))))
        elif each.passing == "*":
            parts += map(write, values[each.name])
        elif each.passing == "**":
            parts += [f"{name}={write(value)}" for name, value in values[each.name].items()]
        elif must_be_placed or (each.passing == "either" and each.is_required and not by_name):
            parts.append(write(values[each.name]))
        else:
            parts.append(f"{each.name}={write(values[each.name])}")
    return ", ".join(parts)
