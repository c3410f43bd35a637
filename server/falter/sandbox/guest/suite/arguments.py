"""Writes the call that a test has just made as source text, for the function's own module."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import FrameType
from typing import Any

from .tracing import Tracer

_MOST_TEXT, _MOST_ITEMS, _MOST_DEPTH, _MOST_OBJECTS = 400, 40, 5, 200
_NAMEABLE = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_LITERALS = (type(None), bool, int, float, str, bytes, range)
_BUILT_FROM_TEXT = ("Decimal", "Fraction", "PosixPath", "PurePosixPath", "UUID")
_GENERATES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class _Unwritable(Exception):
    pass


def _arguments_of(frame: FrameType) -> tuple[list[Any], dict[str, Any]]:
    """Those that the frame has just been given: by position, and by name."""
    names, given = inspect.getargs(frame.f_code), frame.f_locals
    values = [given[each] for each in names.args[: frame.f_code.co_argcount]]
    values += given[names.varargs] if names.varargs else ()
    named = {each: given[each] for each in names.args[frame.f_code.co_argcount :]}
    return values, {**named, **(given[names.varkw] if names.varkw else {})}


class Constructions:
    """The arguments that each of a test's objects was built from."""

    def __init__(self) -> None:
        self._made: dict[int, tuple[Any, list[Any], dict[str, Any]]] = {}

    def note(self, frame: FrameType) -> None:
        with suppress(Exception):
            (made, *values), named = _arguments_of(frame)
            if len(self._made) < _MOST_OBJECTS:  # holding the object keeps its id its own
                self._made.setdefault(id(made), (made, values, named))

    def of(self, value: Any) -> dict[str, Any] | None:
        if id(value) not in self._made:
            return None
        _, values, named = self._made[id(value)]
        signature = inspect.signature(type(value))
        given = signature.bind(*values, **named).arguments
        if any(signature.parameters[each].kind not in _NAMEABLE for each in given):
            return None
        return {n: e for n, e in given.items() if e is not signature.parameters[n].default}


def call_at(frame: FrameType, spelling: dict[str, str], tracer: Tracer, made: Constructions) -> str:
    """The call that made the frame, or "" if an argument cannot be written."""
    writer = _Writer(frame.f_globals, tracer, made)
    if frame.f_code.co_flags & _GENERATES and frame.f_lineno - 1 in tracer.seen.visited:
        return ""  # it only goes on
    try:
        values, named = _arguments_of(frame)
        kind, callee = spelling["kind"], spelling["callee"]
        receiver = values.pop(0) if kind != "function" else None
        if kind in ("method", "property"):
            callee = f"{writer.write(receiver)}.{callee}"
        text = callee if kind == "property" else writer.call(callee, values, named, 0)
    except Exception:
        return ""
    return text if len(text) <= _MOST_TEXT else ""


def text_of(value: object, frame: FrameType, tracer: Tracer) -> str:
    """An expression for the value, or "" if it cannot be written."""
    with suppress(Exception):
        text = _Writer(frame.f_globals, tracer, Constructions()).write(value)
        return text if len(text) <= _MOST_TEXT else ""
    return ""


class _Writer:
    def __init__(self, scope: dict[str, Any], tracer: Tracer, made: Constructions) -> None:
        self._scope, self._tracer, self._made = scope, tracer, made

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
        if isinstance(value, type) or inspect.isroutine(value):
            owner = value.__self__ if inspect.ismethod(value) else None
            if owner is not None:
                return f"{self.write(owner, depth + 1)}.{value.__name__}"
            return self._name(value)
        if isinstance(value, enum.Enum) and str(value.name).isidentifier():
            return f"{self._name(kind)}.{value.name}"
        if kind.__name__ in _BUILT_FROM_TEXT:
            name = self._name(kind.__mro__[1] if "Path" in kind.__name__ else kind)
            return f"{name}({self.write(str(value))})"
        if kind.__module__ == "datetime" and not getattr(value, "tzinfo", None):
            return self._name(kind) + repr(value).removeprefix(f"datetime.{kind.__name__}")
        return self._object(value, depth)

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

    def _name(self, kind: Any) -> str:
        if kind.__module__ == "builtins" and kind.__name__ in self._scope["__builtins__"]:
            return str(kind.__name__)
        for name, value in list(self._scope.items()):
            if value is kind:
                return name
            if type(value) is type(enum) and vars(value).get(own := kind.__name__) is kind:
                return f"{name}.{own}"
        home = sys.modules.get(kind.__module__)
        is_of_tests = self._tracer.is_test_code(str(getattr(home, "__file__", "")))
        is_reachable = getattr(home, kind.__name__, None) is kind and not is_of_tests
        if kind.__name__ in self._scope or not is_reachable or "mock" in kind.__module__:
            raise _Unwritable
        return f"__import__({kind.__module__!r}, fromlist='_').{kind.__name__}"

    def _object(self, value: Any, depth: int) -> str:
        """From its state, if that is just its arguments. Or else as it was first built."""
        name, own = self._name(type(value)), _state_as_arguments(value)
        arguments = self._made.of(value) if own is None else own
        if arguments is None:
            raise _Unwritable
        return self.call(name, (), arguments, depth + 1)


def _state_as_arguments(value: Any) -> dict[str, Any] | None:
    if isinstance(value, tuple):
        return dict(value._asdict())  # type: ignore[attr-defined]
    if dataclasses.is_dataclass(value):
        fields = (each.name for each in dataclasses.fields(value) if each.init)
        state = {name: getattr(value, name) for name in fields}
    else:
        state = {name.lstrip("_"): each for name, each in getattr(value, "__dict__", {}).items()}
    parameters = inspect.signature(type(value)).parameters
    if state.keys() != parameters.keys():
        return None
    return {
        name: state[name] for name, each in parameters.items() if state[name] is not each.default
    }
