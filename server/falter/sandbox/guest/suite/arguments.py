"""Writes the call that a test has just made as source text, for the function's own module."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import math
from collections.abc import Iterable
from types import FrameType
from typing import Any

from .tracing import Tracer

_MOST_TEXT, _MOST_ITEMS, _MOST_DEPTH = 400, 40, 5
_LITERALS = (type(None), bool, int, float, str, bytes, range)
_BUILT_FROM_TEXT = ("Decimal", "Fraction", "PosixPath", "PurePosixPath", "UUID")
_GENERATES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class _Unwritable(Exception):
    pass


def call_at(frame: FrameType, spelling: dict[str, str], tracer: Tracer) -> str:
    """The call that made the frame, or "" if an argument cannot be written."""
    code, writer = frame.f_code, _Writer(frame.f_globals, tracer)
    if code.co_flags & _GENERATES and frame.f_lineno - 1 in tracer.seen.visited:
        return ""  # it only goes on
    try:
        names, given = inspect.getargs(code), frame.f_locals
        values = [given[each] for each in names.args[: code.co_argcount]]
        values += given[names.varargs] if names.varargs else ()
        named = {each: given[each] for each in names.args[code.co_argcount :]}
        named.update(given[names.varkw] if names.varkw else {})
        kind, callee = spelling["kind"], spelling["callee"]
        receiver = values.pop(0) if kind != "function" else None
        if kind in ("method", "property"):
            callee = f"{writer.write(receiver)}.{callee}"
        text = callee if kind == "property" else writer.call(callee, values, named, 0)
    except Exception:
        return ""
    return text if len(text) <= _MOST_TEXT else ""


class _Writer:
    def __init__(self, scope: dict[str, Any], tracer: Tracer) -> None:
        self._scope, self._tracer = scope, tracer

    def call(self, callee: str, values: Iterable[object], named: dict[str, Any], depth: int) -> str:
        parts = self._each(values, depth)
        parts += map("{}={}".format, named, self._each(named.values(), depth))
        return f"{callee}({', '.join(parts)})"

    def write(self, value: Any, depth: int = 0) -> str:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if kind in _LITERALS:
            return self._bounded(repr(value))
        if kind in (list, tuple, set, frozenset, dict):
            return self._collection(value, depth)
        if isinstance(value, type):
            return self._name(value)
        if isinstance(value, enum.Enum) and str(value.name).isidentifier():
            return f"{self._name(kind)}.{value.name}"
        if kind.__name__ in _BUILT_FROM_TEXT:
            name = self._name(kind.__mro__[1] if "Path" in kind.__name__ else kind)
            return f"{name}({self.write(str(value))})"
        if kind.__module__ == "datetime" and not getattr(value, "tzinfo", None):
            return self._name(kind) + repr(value).removeprefix(f"datetime.{kind.__name__}")
        return self.call(self._name(kind), (), _constructor_arguments(value), depth + 1)

    def _collection(self, value: Any, depth: int) -> str:
        parts = self._each(value, depth + 1)
        if type(value) is dict:
            parts = list(map("{}: {}".format, parts, self._each(value.values(), depth + 1)))
        inner = ", ".join(sorted(parts) if isinstance(value, (set, frozenset)) else parts)
        forms: dict[type, str] = {list: "[%s]", dict: "{%s}"}
        forms[tuple] = "(%s,)" if len(parts) == 1 else "(%s)"
        forms.update({set: "{%s}" if parts else "set(%s)", frozenset: "frozenset([%s])"})
        return self._bounded(forms[type(value)] % inner)

    def _each(self, values: Any, depth: int) -> list[str]:
        if depth > _MOST_DEPTH or len(values) > _MOST_ITEMS:
            raise _Unwritable
        return [self.write(each, depth) for each in values]

    def _bounded(self, text: str) -> str:
        """A path into the tests' folders would mean nothing later."""
        if len(text) > _MOST_TEXT or self._tracer.prefix.rsplit("/", 2)[0] + "/" in text:
            raise _Unwritable
        return text

    def _name(self, kind: type) -> str:
        if kind.__module__ == "builtins" and kind.__name__ in self._scope["__builtins__"]:
            return kind.__name__
        for name, value in list(self._scope.items()):
            if value is kind:
                return name
            if type(value) is type(enum) and vars(value).get(kind.__name__) is kind:
                return f"{name}.{kind.__name__}"
        raise _Unwritable


def _constructor_arguments(value: Any) -> dict[str, Any]:
    """Those that would build the object again, if its whole state is what they were set to."""
    if isinstance(value, tuple):
        return dict(value._asdict())  # type: ignore[attr-defined]
    if dataclasses.is_dataclass(value):
        state = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    else:
        state = {name.lstrip("_"): each for name, each in vars(value).items()}
    parameters = inspect.signature(type(value)).parameters
    if state.keys() != parameters.keys():
        raise _Unwritable
    return {
        name: state[name] for name, each in parameters.items() if state[name] is not each.default
    }
