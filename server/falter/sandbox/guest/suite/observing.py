"""Follows one of a test's calls of the function to its end, whatever its arguments are."""

from __future__ import annotations

import dis
import inspect
import random
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from types import CodeType, FrameType, FunctionType
from typing import Any

from .. import values
from ..attempt import is_deliberate
from ..reaching import USES_CHANCE
from .tracing import Tracer
from .verdicts import Fields

_MOST_ITEMS, _MOST_VALUES, _LONGEST_WORD = 40, 120, 30
_STAMP = re.compile(r"\d{9,}|\d+\.\d{4,}|[0-9a-f-]{32,36}|datetime\([\d, ]+")
_ENDS_OF_ITERATION = (StopIteration, StopAsyncIteration)
_CHANCE = random.getstate  # bound now, since a test may patch `random`


class Keys:
    """Leaves out what differs between two runs of one test: its folders."""

    def __init__(self, request: dict[str, Any]) -> None:
        folders = map(re.escape, (request["root"], request["scratch"]))
        self._varying = re.compile("|".join([*folders, r"pytest-\d+"]))

    def of(self, text: str) -> str:
        return values.key(self._varying.sub("", text))

    def of_arguments(self, given: dict[str, Any]) -> str:
        """Also without what looks like a time or an id, which the call may well not use."""
        return self.of(_STAMP.sub("", values.canonical([*given.values()])))


class Observation:
    def __init__(self, frame: FrameType, tracer: Tracer, keys: Keys) -> None:
        self._frame, self._tracer, self._keys = frame, tracer, keys
        self._given = parameters_of(frame)
        self._before = {path: _both_keys(each) for path, each in self._parts()}
        self._chance = _CHANCE()
        self._visited: set[int] = set()
        self._values: list[Any] = []
        self._errors: list[BaseException] = []  # the handled ones too
        self._is_raising = False
        self._value: Any = None
        self.yielded: list[Any] = []
        self.escaped: list[BaseException] = []  # several, where it is unknown which one did

    def see(self, frame: FrameType, event: str, arg: Any) -> bool:
        """Whether the call has ended. A frame is also left when it yields or waits."""
        if event == "line":
            self._visited.add(frame.f_lineno - 1)
        if frame is not self._frame:
            return False
        was_raising, self._is_raising = self._is_raising, event == "exception"
        if self._is_raising:
            self._errors.append(arg[1].with_traceback(arg[2]))
            return arg[0] is GeneratorExit
        if event != "return":
            return False
        self._values = [*islice(self._met(), _MOST_VALUES)]  # the frame may be gone later
        code, at = frame.f_code, frame.f_lasti
        step, following = (dis.opname[each] for each in (code.co_code[at:] + bytes(2))[:4:2])
        if step.startswith("RETURN_"):
            self._value = arg
        elif was_raising:
            self.escaped = self._errors[-1:]
        elif step in ("YIELD_VALUE", "RESUME") or following == "YIELD_FROM":
            self.yielded += [arg] * bool(code.co_flags & inspect.CO_GENERATOR)
            return False
        else:  # raised again, as after a `finally`. Each `await` ends with a StopIteration.
            raised = (e for e in self._errors if not isinstance(e, _ENDS_OF_ITERATION))
            self.escaped = [*{id(each): each for each in raised}.values()] or self._errors
        return True

    def functions(self) -> list[CodeType]:
        """Those that it returned, alone or in a collection."""
        value = self._value
        items = [*value.values()] if type(value) is dict else value
        items = items if type(items) in (list, tuple) else [items]
        return [each.__code__ for each in items if isinstance(each, FunctionType)]

    def drain(self) -> None:
        """Takes the items of a returned iterator, which only a fork may use up."""
        if values.is_lazy(self._value):
            self.yielded, self._value = [*islice(self._value, _MOST_VALUES)], None

    def outcome(self, printed: str = "", slept: float = 0) -> Fields:
        if _CHANCE() != self._chance:
            return dict(zip(("kind", "text"), USES_CHANCE))
        seen = {"visited": sorted(self._visited), "values": self._values}
        if not self.escaped:
            return {**seen, **self._returned(printed, slept)}
        (error,) = self.escaped
        name = type(error).__name__
        return {
            **seen,
            "kind": "raised",
            "text": values.show_error(error),
            "key": f"raises {name}",
            "error": name,
            "line": self._frame.f_lineno - 1,
            "is_deliberate": is_deliberate(error, self._tracer.is_project_code),
        }

    def _returned(self, printed: str, slept: float) -> Fields:
        result = [self.yielded, self._value, printed, slept]
        shown = values.Yielded(self.yielded) if self.yielded else self._value
        key, public = values.canonical(result), values.public(result)
        texts = [values.show(shown), *[f"prints {values.show(printed)}"] * bool(printed)]
        texts += [f"sleeps {slept:g} s"] * bool(slept)
        for path, each in sorted(self._parts(), key=lambda part: part[0]):
            before, after = self._before.get(path, ("", "")), _both_keys(each)
            if after[0] != before[0]:
                texts.append(f"{path} becomes {values.show(each)}")
                key += f" {path}{{{path.rpartition('.')[2]!r}:{after[0]}}}"  # as `layout` reads it
            if after[1] != before[1] and "._" not in path:
                public += f" {path}={after[1]}"
        return {
            "kind": "value",
            "text": ", ".join(texts),
            "key": self._keys.of(key),
            "public": self._keys.of(public),
            "layout": values.layout(key),
        }

    def _parts(self) -> Iterator[tuple[str, Any]]:
        for name, value in self._given.items():
            fields = values.attributes(value)
            if fields is None or isinstance(value, (Mapping, list, tuple)):
                yield name, value
            else:
                yield from ((f"{name}.{field}", each) for field, each in fields.items())

    def _met(self) -> Iterator[Any]:
        """The words and numbers that the call worked with, which its conditions may ask for."""
        frame = self._frame
        named = [frame.f_globals[e] for e in frame.f_code.co_names if e in frame.f_globals]
        for each in (*frame.f_locals.values(), *named):
            yield from _leaves(each, 2)


def _both_keys(value: Any) -> tuple[str, str]:
    return values.canonical(value), values.public(value)


def _leaves(value: Any, depth: int) -> Iterator[Any]:
    if type(value) is str and 0 < len(value) <= _LONGEST_WORD:
        yield value
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e15:
        yield int(value) if isinstance(value, int) else float(value)
    elif isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        yield from re.findall(r"[^\W\d]{2,30}|[^\w\\()|*+?^$]", value.pattern)
    elif depth and isinstance(value, (list, tuple, set, frozenset, dict)):
        items = sorted(value, key=repr) if isinstance(value, (set, frozenset)) else value
        for each in islice(items, _MOST_ITEMS):
            yield from _leaves(each, depth - 1)


def parameters_of(frame: FrameType) -> dict[str, Any]:
    """What the frame has just been given. The `**kwargs` are a copy, as no caller holds them."""
    names, given = inspect.getargs(frame.f_code), frame.f_locals
    found = {each: given[each] for each in (*names.args, names.varargs) if each}
    return {**found, **({names.varkw: dict(given[names.varkw])} if names.varkw else {})}


def shown_arguments(frame: FrameType) -> list[tuple[str, str, str]]:
    """For each parameter in a call's order: what goes before it, its name, and its value."""
    names, given = inspect.getargs(frame.f_code), parameters_of(frame)
    placed = frame.f_code.co_argcount
    order = [
        *(("", each) for each in names.args[:placed]),
        ("*", names.varargs),
        *((f"{each}=", each) for each in names.args[placed:]),
        ("**", names.varkw),
    ]
    return [(lead, name, values.show(given[name])) for lead, name in order if name]
